"""The location, rotation and scale of the one highlighted plant, to read and to type over."""

from typing import Any, cast

import bpy
import numpy as np
from bpy.props import FloatVectorProperty, PointerProperty
from mathutils import Euler, Matrix

from ...core.errors import TussockError
from ...editing import changes, species
from .. import index_timer
from ..instances import highlight
from ..sidebar import paragraph
from . import chosen

_PARTS = ("location", "rotation", "scale")


class _Shown:
    """What the panel shows. Typed numbers stay as typed, and not as a matrix gives them back."""

    token = 0
    title = error = ""
    plants: Any = None
    values: tuple[Any, ...] = ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (1.0, 1.0, 1.0))


def _matrix(values: tuple[Any, ...]) -> Any:
    return np.array(Matrix.LocRotScale(values[0], Euler(values[1]), values[2]))


def _read(context: Any) -> None:
    every = chosen.get(context)
    matrix, token = every[0].matrices[0], highlight.token(context.scene)
    if not np.allclose(_matrix(_Shown.values), matrix, rtol=1e-5, atol=1e-4):
        location, rotation, scale = Matrix(matrix.tolist()).decompose()
        _Shown.values = location[:], rotation.to_euler()[:], scale[:]
    _Shown.error = _Shown.error if token == _Shown.token else ""
    _Shown.token, _Shown.plants, _Shown.title = token, every, species.name_of_each(every[0])[0]


def _write(part: int, value: Any) -> None:
    context: Any = bpy.context
    try:
        if highlight.count(context.scene) != 1:
            raise TussockError("Highlight one plant to type its numbers.")
        _read(context)
        values = (*_Shown.values[:part], tuple(value), *_Shown.values[part + 1 :])
        changes.change([changes.PlantChange(_Shown.plants[0], _matrix(values)[None])])
        _Shown.values, _Shown.error = values, ""
    except TussockError as error:
        # A property cannot report, so the panel shows the message.
        _Shown.error = str(error)


def _part(index: int, **settings: Any) -> Any:
    return FloatVectorProperty(
        name=_PARTS[index].title(),
        description=f"The highlighted plant's {_PARTS[index]} in the world",
        get=lambda _: _Shown.values[index],
        set=lambda _, value: _write(index, value),
        options=set(),
        **settings,
    )


class TussockPlantNumbers(bpy.types.PropertyGroup):
    """Stores nothing. It belongs to the scene so that Blender adds an undo step for each change."""

    location: _part(0, subtype="TRANSLATION", precision=3)
    rotation: _part(1, subtype="EULER", step=100)
    scale: _part(2, subtype="XYZ", precision=3, step=1)


def draw(layout: Any, context: Any) -> None:
    known = chosen.known(context)
    if (known is None or known is not _Shown.plants) and not index_timer.is_busy(context.window):
        index_timer.later(context, _read)
    if _Shown.token != highlight.token(context.scene):
        return
    layout.label(text=_Shown.title, icon="OUTLINER_OB_POINTCLOUD", translate=False)
    for name in _PARTS:
        layout.column().prop(context.scene.tussock_plant, name)
    if _Shown.error:
        paragraph(layout.box(), context, _Shown.error)


def register() -> None:
    scene_type: Any = bpy.types.Scene
    scene_type.tussock_plant = cast(Any, PointerProperty)(type=TussockPlantNumbers)


def unregister() -> None:
    scene_type: Any = bpy.types.Scene
    del scene_type.tussock_plant
    _Shown.token, _Shown.plants = 0, None


CLASSES = (TussockPlantNumbers,)
