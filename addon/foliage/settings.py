"""The modifier's inputs. The node group, the API and the panel are all made from this table."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..scene import species_table


class Setting(NamedTuple):
    """An input. `kind` follows "NodeSocket". `choices` pair the API's words with menu items."""

    name: str
    panel: str
    kind: str
    description: str
    default: Any = None
    limits: tuple[float, float] = (0.0, 1.0)
    subtype: str = "FACTOR"
    choices: tuple[tuple[str, str], ...] = ()

    def interface(self) -> dict[str, Any]:
        found: dict[str, Any] = {"description": self.description, "force_non_field": True}
        if self.default is not None:
            found["default_value"] = self.default
        if self.kind in {"Float", "Int"}:
            found |= {"min_value": self.limits[0], "max_value": self.limits[1]}
        return found | ({"subtype": self.subtype} if self.kind in {"Float", "Vector"} else {})


MOTION, PLANTS, PUSHING, TEXTURE, DISPLAY = (
    "Motion",
    "Plants",
    "Pushers",
    "Force Texture",
    "Display",
)

ARCHING, WIND = "Arching", "Wind"

SETTINGS = {
    "stiffness": Setting(
        "Stiffness",
        MOTION,
        "Float",
        "Stiffer plants bend less and spring back sooner. Tall ones bend less anyway",
        0.5,
    ),
    "damping": Setting("Damping", MOTION, "Float", "How soon a plant stops swinging", 0.35),
    "max_bend": Setting(
        "Largest Bend",
        MOTION,
        "Float",
        "How far from its rest a plant can lean",
        math.radians(70),
        (0.0, math.pi / 2),
        "ANGLE",
    ),
    "variation": Setting(
        "Variation", MOTION, "Float", "How much the plants differ in stiffness", 0.4
    ),
    "flutter": Setting(
        "Flutter", MOTION, "Float", "Quick trembling of blades and leaves under a force", 0.4
    ),
    "gusts": Setting("Gusts", MOTION, "Float", "How much a Wind field surges and swirls", 0.6),
    "gust_size": Setting(
        "Gust Size",
        MOTION,
        "Float",
        "The distance from one gust to the next",
        8.0,
        (1e-4, 1e8),
        "DISTANCE",
    ),
    "gust_speed": Setting(
        "Gust Speed", MOTION, "Float", "How far gusts travel in a second", 3.5, (0.0, 1e8), "NONE"
    ),
    "plants": Setting(
        "Plants",
        PLANTS,
        "Menu",
        "What counts as one plant",
        choices=(
            ("auto", "Automatic"),
            ("clumps", "Clumps"),
            ("islands", "Islands"),
            ("one", "One Plant"),
            ("part", "Part of a Plant"),
        ),
    ),
    "root": Setting(
        "Root",
        PLANTS,
        "Vector",
        "For a part: where the whole plant stands, in this object's space",
        (0.0, 0.0, 0.0),
        subtype="TRANSLATION",
    ),
    "height": Setting(
        "Height",
        PLANTS,
        "Float",
        "For a part: how tall the whole plant is",
        5.0,
        (1e-3, 1e6),
        "DISTANCE",
    ),
    "clump_size": Setting(
        "Clump Size",
        PLANTS,
        "Float",
        "Roots nearer than this are one plant. Zero takes the distance from their width",
        0.0,
        (0.0, 1e8),
        "DISTANCE",
    ),
    "id_attribute": Setting(
        "Plant Id",
        PLANTS,
        "String",
        "If the mesh has this attribute, its values say which vertices are one plant",
        "plant_id",
    ),
    "up": Setting(
        "Up",
        PLANTS,
        "Menu",
        "Which way the plants grow: as they stand in the world, or along their own Z",
        choices=(("auto", "Automatic"), ("z", "Object Z")),
    ),
    "pinning": Setting(
        "Pinning",
        PLANTS,
        "Menu",
        "What says how free each vertex is, where 0 is fixed",
        choices=(
            ("height", "Height"),
            ("weight", "Vertex Group"),
            ("red", "Red"),
            ("green", "Green"),
            ("blue", "Blue"),
            ("alpha", "Alpha"),
        ),
    ),
    "pin_attribute": Setting(
        "Pin Attribute", PLANTS, "String", "The vertex group or color attribute to pin by", "Pin"
    ),
    "curve": Setting(
        "Curve",
        PLANTS,
        "Float",
        "More makes a mesh's blades arch rather than tilt, but stretches them",
        0.2,
    ),
    "recovery": Setting(
        "Recovery",
        PUSHING,
        "Float",
        "Seconds until a pushed plant stands again",
        1.5,
        (0.0, 1e4),
        "NONE",
    ),
    "push_height": Setting(
        "Tallest Pushed",
        PUSHING,
        "Float",
        "Taller plants give way less, and those twice as tall not at all",
        2.5,
        (0.0, 1e8),
        "DISTANCE",
    ),
    "texture": Setting(
        "Image",
        TEXTURE,
        "Image",
        "RGB is a direction, with gray for none, and alpha is its strength",
    ),
    "projector": Setting(
        "Projector", TEXTURE, "Object", "The image covers this object's X and Y from -1 to 1"
    ),
    "texture_strength": Setting(
        "Strength", TEXTURE, "Float", "The force at full alpha", 1.0, (-1e6, 1e6), "NONE"
    ),
    "frame_offset": Setting(
        "Frame Offset",
        TEXTURE,
        "Int",
        "Added to the frame to give the number of a sequence's file",
        0,
        (-(10**6), 10**6),
    ),
    "loop_frames": Setting(
        "Loop Frames",
        TEXTURE,
        "Int",
        "Start a sequence again after this many frames. Zero plays the sequence once",
        0,
        (0, 10**6),
    ),
    "show_forces": Setting(
        "Show Forces",
        DISPLAY,
        "Bool",
        "Draw arrows in the viewport. This adds loose vertices, so turn it off to export",
        False,
    ),
    # Blender numbers the inputs in this order, and keys go by those numbers. Add new inputs last.
    "unit_scale": Setting(
        "Unit Scale",
        PLANTS,
        "Float",
        "Meters in one unit, by which a plant's height is judged",
        1.0,
        (1e-6, 1e6),
        "NONE",
    ),
    "bending": Setting(
        "Bending",
        MOTION,
        "Menu",
        "Tilt every plant alike about its root, or let each species arch in its own way",
        choices=(("tilt", "Tilt"), ("arch", "Arch")),
    ),
    "species": Setting(
        species_table.INPUT, ARCHING, "Object", "Holds what Tussock found out about each species"
    ),
    "poses": Setting(
        "Poses",
        ARCHING,
        "Int",
        "Bent meshes that the small plants of a scatter share. More are truer, and slower",
        128,
        (1, 512),
    ),
    "phases": Setting(
        "Tree Phases",
        ARCHING,
        "Int",
        "Bent meshes for each kind of tree in a scatter. Trees that share one sway alike",
        8,
        (1, 64),
    ),
    "own_poses": Setting(
        "Own Poses",
        ARCHING,
        "Int",
        "Scattered plants beside pushers that get a mesh of their own, so that they curve and open",
        48,
        (0, 512),
    ),
    "parting": Setting(
        "Parting", PUSHING, "Float", "How far arching plants lean away before they are touched", 0.6
    ),
    "loop_start": Setting(
        "Loop Start", WIND, "Int", "The loop's first frame", 1, (-(2**20), 2**20)
    ),
    "loop_length": Setting(
        "Loop Length",
        WIND,
        "Int",
        "The motion repeats after this many frames. Zero never repeats",
        0,
        (0, 2**21),
    ),
}
# Lengths whose defaults are in meters.
IN_METERS = ("gust_size", "gust_speed", "push_height")


def number_of(key: str, choice: str) -> int:
    return [word for word, _ in SETTINGS[key].choices].index(choice)
