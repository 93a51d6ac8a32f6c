"""The forces that are Tussock's own: shock waves, blowers and force textures."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Node, Socket, Tree
from ..settings import SETTINGS
from . import VERSION

TEXTURE_KEYS = ("texture", "projector", "texture_strength", "frame_offset", "loop_frames")
BLOWER_DRIVEN = {"Cone": "data.spot_size", "Blend": "data.spot_blend"}

_ZERO = (0.0, 0.0, 0.0)


def _object_info(obj: Socket) -> tuple[Node, Socket]:
    """Returns an Object Info node, and whether the object exists. A missing one has no scale."""
    info = obj.tree.node("ObjectInfo", {"Object": obj})
    return info, info["Scale"].length() > 0.0


def _strength(tree: Tree, default: float) -> Socket:
    return tree.input(
        "Strength", "Float", default_value=default, description="In force field units"
    )


def _length(tree: Tree, name: str, default: float, description: str) -> Socket:
    return tree.input(
        name,
        "Float",
        default_value=default,
        min_value=0.001,
        subtype="DISTANCE",
        description=description,
    )


def _build_shock_wave(tree: Tree) -> None:
    info, exists = _object_info(tree.input("Object", "Object"))
    start = tree.input("Frame", "Float", default_value=1.0, description="When the ring sets off")
    strength = _strength(tree, 12.0)
    speed = tree.input(
        "Speed",
        "Float",
        default_value=10.0,
        min_value=0.001,
        description="How far the ring spreads in a second",
    )
    width = _length(tree, "Width", 2.5, "From the ring's front to its back")
    reach = _length(tree, "Reach", 20.0, "The force has faded away at this distance")

    time = tree.node("InputSceneTime")
    # Frame 0 alone does not tell the frame rate.
    step = f.switch(time["Frame"].then("ABSOLUTE") > 0.0, time["Seconds"] / time["Frame"], 1 / 24)
    front = speed * (time["Frame"] - start) * step
    offset = f.position(tree) - info["Location"]
    distance = offset.length()
    ring = f.ramp((distance - (front - width / 2.0)).then("ABSOLUTE"), 0.0, width / 2.0, 1.0, 0.0)
    force = offset.unit() * (ring * f.ramp(distance, 0.0, reach, strength, 0.0))
    is_passing = exists & (front > 0.0) & (front < reach + width)
    tree.output("Force", "Vector", f.switch(is_passing, force, _ZERO, "VECTOR"))


def _build_blower(tree: Tree) -> None:
    info, exists = _object_info(tree.input("Object", "Object"))
    strength = _strength(tree, 6.0)
    reach = _length(tree, "Reach", 30.0, "The force has faded away at this distance")
    cone, blend = (tree.input(name, "Float") for name in BLOWER_DRIVEN)

    offset = f.position(tree) - info["Location"]
    # In the light's own space, so that its scale squashes the cone.
    facing = f.turned(offset, f.inverse(info["Transform"])).unit().dot((0.0, 0.0, -1.0))
    outer = (cone / 2.0).then("COSINE")
    inner = outer + ((1.0 - outer) * blend).at_least(1e-5)
    share = f.ramp(facing, outer, inner) * f.ramp(offset.length(), 0.0, reach, strength, 0.0)
    tree.output("Force", "Vector", f.switch(exists, offset.unit() * share, _ZERO, "VECTOR"))


class Projector:
    """Lays an image over an object's X and Y from -1 to 1. `uv` is the root's, from 0 to 1."""

    def __init__(self, obj: Socket) -> None:
        tree, (self._info, self._exists) = obj.tree, _object_info(obj)
        with tree.frame("Where the root is in the image"):
            # The image has no depth, so a projector that is scaled flat serves too.
            info = self._info
            self._frame = f.matrix(tree, Translation=info["Location"], Rotation=info["Rotation"])
            local = f.moved(f.position(tree), f.inverse(self._frame)) / info["Scale"]
            x, y, _ = f.parts(local.then("ABSOLUTE"))
            self.uv, self._is_inside = local * 0.5 + 0.5, x.at_least(y) <= 1.0

    def force(self, image: Socket, uv: Socket, number: Socket, strength: Socket) -> Socket:
        """Returns the force that the image has at `uv`. `number` chooses the file of a sequence."""
        with image.tree.frame("Decode it. A missing image has no alpha, and so no force"):
            inputs = {"Image": image, "Vector": uv, "Frame": number}
            texel = image.tree.node("ImageTexture", inputs, extension="EXTEND")
            signs = ((self._info["Scale"] + 1e-20).unit() * 1e30).clamped(-1.0, 1.0)
            direction = f.turned((texel["Color"] * 2.0 - 1.0) * signs, self._frame)
            force = direction * (texel["Alpha"] * strength * self._is_inside)
        return f.switch(self._exists, force, _ZERO, "VECTOR")


def _build_texture(tree: Tree) -> None:
    image, obj, strength, offset, loop = (
        tree.input(SETTINGS[key].name, SETTINGS[key].kind) for key in TEXTURE_KEYS
    )
    projector = Projector(obj)
    with tree.frame("Which frame"):
        number = tree.node("InputSceneTime")["Frame"].then("FLOOR")
        number = f.switch(loop > 0.5, (number - 1.0).then("FLOORED_MODULO", loop) + 1.0, number)
        number = number + offset
    tree.output("Force", "Vector", projector.force(image, projector.uv, number, strength))


SHOCK_WAVE = NodeGroupSpec(
    "foliage shock wave", VERSION, ".Tussock Shock Wave", _build_shock_wave, shipped_in="sources"
)
BLOWER = NodeGroupSpec(
    "foliage blower", VERSION, ".Tussock Blower", _build_blower, shipped_in="sources"
)
TEXTURE = NodeGroupSpec(
    "foliage texture", VERSION, ".Tussock Force Texture", _build_texture, shipped_in="foliage"
)
