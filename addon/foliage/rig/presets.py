"""The kinds of plant, and a guess at which kind a mesh is."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import numpy as np

from ...core.arrays import Ints
from .shape import PlantShape, highest


class Preset(NamedTuple):
    """`bow` has the shares of the plant's bend by which a stem turns at its root and its tip.

    The values after `is_woody` are the first values of a species' settings.
    """

    label: str
    words: str
    bow: tuple[float, float]
    is_woody: bool
    stiffness: float
    damping: float
    max_bend: float
    flutter: float
    sway: float


_RIGHT = math.pi / 2
STILL = "still"
# Files store these keys.
PRESETS = {
    "grass": Preset(
        "Grass", "grass|tuft|blade|weed|fern|lawn", (0.33, 1.36), False, 0.5, 1.0, _RIGHT, 1.0, 0.0
    ),
    "reed": Preset(
        "Reeds",
        "reed|cattail|rush|bulrush|wheat|barley|bamboo|plume|pampas|corn",
        (0.3, 1.33),
        False,
        *(0.45, 0.6, _RIGHT, 0.7, 0.0),
    ),
    "flower": Preset(
        "Flowers",
        "flower|daisy|daisie|poppy|poppie|tulip|rose|lily|lilie|dandelion|lavender|blossom",
        (0.55, 1.25),
        False,
        *(0.53, 0.7, _RIGHT, 1.0, 0.0),
    ),
    "bush": Preset(
        "Bush", "bush|shrub|hedge|bramble", (0.35, 1.1), True, 0.62, 1.4, math.radians(45), 1.0, 1.2
    ),
    "tree": Preset(
        "Tree",
        "tree|sapling|palm|pine|fir|spruce|oak|birch|willow|maple|poplar|aspen|cedar",
        (0.0, 1.4),
        True,
        *(0.72, 0.7, math.radians(12), 0.7, 1.0),
    ),
    "vine": Preset(
        "Hanging Vine", "vine|ivy|liana|creeper", (0.5, 1.3), False, 0.45, 0.5, _RIGHT, 0.8, 0.0
    ),
    STILL: Preset(
        "Still",
        "rock|stone|pebble|boulder|log|stump|twig|fallen|acorn|debris|mushroom|crate|barrel|fence|post",
        (0.0, 0.0),
        False,
        *(0.5, 1.0, 0.0, 0.0, 0.0),
    ),
}
NUMBERS = {key: number for number, key in enumerate(PRESETS)}


def named(name: str) -> str | None:
    """Goes by the last word that it knows, so that Oak_Stump is still and Rock_Fern is grass."""
    for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)[::-1]:
        for key, preset in PRESETS.items():
            if re.fullmatch(f"({preset.words})(s|es)?", word.lower()):
                return key
    return None


def guessed(shape: PlantShape, metres: float) -> Ints:
    """Returns each plant's number in `NUMBERS`. `metres` is the size of the mesh's unit."""
    plants, count, heights = shape.plant_of, len(shape.roots), shape.heights

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(plants, values, count)

    floats, tall = shape.low > 0.1 * heights[plants], heights * metres
    width = 2 * highest(shape.plant, shape.aside, count)
    # A ball's area is 12.6 squared radii, and a stem's far less.
    is_lump = ~shape.is_sheet & (shape.areas > 2.5 * shape.radii**2)
    is_grounded = (total(shape.areas * (is_lump & ~floats)) > 0.6 * total(shape.areas)) & (
        highest(shape.plant, shape.aside * (shape.rise < 0.25 * heights[shape.plant]), count)
        > 0.2 * width
    )
    is_bare = total(shape.is_sheet * shape.areas) < 0.05 * total(shape.areas)
    is_lying = (heights < 0.03 * width) | (is_bare & (heights < 0.4 * width))
    has_wood, hung = total(~shape.is_sheet & ~floats) > 0, total(floats)
    choices = {
        STILL: (is_grounded & is_bare) | is_lying | (total(shape.areas) <= 0),
        "tree": (tall > np.where(has_wood & (hung > 5), 1.6, 2.5))
        & (has_wood | (hung > 5))
        & ((hung > 0) | (width > 0.25 * heights)),
        "bush": (hung > 12) & (width > 0.8 * heights) & (total(shape.areas) > 1.2 * heights**2),
        "flower": hung > 0,
        "reed": (tall > 1.3) & (width < 0.5 * heights),
    }
    return np.select(list(choices.values()), [NUMBERS[key] for key in choices], NUMBERS["grass"])


def commonest(numbers: Ints) -> str | None:
    """Returns the preset of most of the plants that move, or None if all are still."""
    moving = numbers[numbers != NUMBERS[STILL]]
    return list(PRESETS)[int(np.bincount(moving).argmax())] if len(moving) else None


def of(name: str, shape: PlantShape, metres: float, hangs: bool) -> str:
    """Returns the preset that the name gives, unless the shape plainly says otherwise."""
    by_name, by_shape = named(name), commonest(guessed(shape, metres)) or STILL
    if hangs and by_name in (None, "vine", "grass"):
        return "vine"
    # A cherry's blossom is a tree, a pine's cone is none, and kits name ground after its grass.
    is_doubtful = (
        by_name in (None, "vine")
        or (by_name == "flower" and by_shape == "tree")
        or (by_name == "tree" and shape.heights.max() * metres < 0.4)
        or (by_name == "grass" and by_shape == STILL)
    )
    return by_shape if is_doubtful else str(by_name)
