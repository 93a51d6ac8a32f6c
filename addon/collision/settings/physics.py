"""Physics materials, which are Blender materials so that they travel with a kit, and masses."""

from __future__ import annotations

from typing import Any

import bpy

from ...core import arguments
from ...core.errors import InvalidArgumentError, TussockError
from ..model.level import PhysicsMaterial
from .properties import editable, stored

MAX_FRICTION, LEAST_WEIGHT, MOST_WEIGHT = 100.0, 1e-4, 1e9
_MAX_NAME_BYTES = 63


def materials() -> list[Any]:
    return [each for each in bpy.data.materials if stored(each).is_physics]


def described(material: Any) -> PhysicsMaterial:
    own = stored(material)
    friction, bounce = round(own.friction, 6), round(own.bounce, 6)
    return PhysicsMaterial(name=material.name_full, friction=friction, bounce=bounce)


def named(name: Any) -> Any:
    found = next((each for each in materials() if name in (each.name, each.name_full)), None)
    if found is None:
        raise TussockError(f'There is no physics material "{name}". Add it first.')
    return found


def set_material(name: Any, friction: Any, bounce: Any) -> Any:
    """Makes a physics material, or changes the local material of that name."""
    if not (arguments.is_text(name) and 0 < len(name.encode()) <= _MAX_NAME_BYTES and name.strip()):
        raise InvalidArgumentError(f"A material's name needs 1 to {_MAX_NAME_BYTES} bytes of text.")
    friction = arguments.number(friction, "friction", 0, MAX_FRICTION)
    bounce = arguments.number(bounce, "bounce", 0, 1)
    data: Any = bpy.data
    if (material := data.materials.get((name, None))) is None:
        material = data.materials.new(name)
        material.use_fake_user = True
    own = editable(material)
    own.is_physics, own.friction, own.bounce = True, friction, bounce
    return material


def material_of(*objects: Any) -> PhysicsMaterial | None:
    """Returns the material of the first object that has one."""
    material = next(filter(None, (stored(obj).material for obj in objects)), None)
    return described(material) if material else None


def weight_of(body: str, *objects: Any) -> tuple[float | None, float | None]:
    """Returns a dynamic body's mass or density, from the first object that has either."""
    own = next((each for each in map(stored, objects) if each.weight != "NONE"), None)
    if body != "dynamic" or own is None:
        return None, None
    value = float(f"{getattr(own, own.weight.lower()):.6g}")
    return (value, None) if own.weight == "MASS" else (None, value)
