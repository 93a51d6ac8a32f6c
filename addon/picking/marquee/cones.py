"""Selection from a camera's frustum or a spot light's cone."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ...blender.lookup import uid_of
from ...core import arguments
from ...core.arrays import Floats, Ints
from ...core.errors import InvalidArgumentError, TussockError
from ...spatial import affine
from ...spatial.projection import Patch, Projection
from .. import backends
from ..query import Query, QueryOptions
from ..view import View
from . import outlines
from .search import Marquee, MarqueeOptions, MarqueeResult, polygon_of

_CLIP_START = 1e-3
_UNLIMITED = 1e9
# A perspective view cannot cover a hemisphere, and a very wide view is too coarse in the middle.
_MAX_ANGLE = math.radians(179.8)
_MAX_ANGLE_IN_ONE_PASS = math.radians(120)
# Rotations from the light to the cube map faces that look ahead and to each side.
_FACES = np.array(
    [
        [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(0, 0, 1), (0, 1, 0), (-1, 0, 0)],
        [(0, 0, -1), (0, 1, 0), (1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, -1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
    ]
)


def has_a_cone(obj: Any) -> bool:
    try:
        is_object = isinstance(obj, bpy.types.Object)
        return is_object and (
            obj.type == "CAMERA" or (obj.type, _data_type(obj)) == ("LIGHT", "SPOT")
        )
    except ReferenceError:
        return False


def find(
    obj: Any, options: QueryOptions, marquee_options: MarqueeOptions, method: str, resolution: int
) -> MarqueeResult:
    if not has_a_cone(obj):
        raise InvalidArgumentError(f"This needs a camera or a spot light, not {obj!r:.80}.")
    size = int(arguments.number(resolution, "resolution", 16, 8192))
    marquee_options = marquee_options.checked()._replace(wires=False)
    if marquee_options.visible_only:
        rendered = _rendered_objects()
        options = _with_filter(
            options, lambda each: not each.hide_render and each.session_uid in rendered
        )
    if obj.type == "LIGHT":
        return _Spot(obj, size).find(options, marquee_options, method)
    if marquee_options.visible_only:
        options = _with_filter(options, lambda each: each.visible_camera)
    camera_view = View.from_camera(obj)
    scale = size / max(camera_view.width, camera_view.height)
    width, height = (
        max(round(side * scale), 1) for side in (camera_view.width, camera_view.height)
    )
    lens = camera_view.projection
    view = View(
        Projection(lens.to_world, lens.lens, width, height, lens.near, lens.far), camera_view.camera
    )
    polygon = polygon_of(view, outlines.box((0, 0), (width, height)))
    return Marquee(view, options, marquee_options, method).find(polygon)


class _Spot:
    def __init__(self, obj: Any, size: int) -> None:
        evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
        matrix, light = evaluated.matrix_world, evaluated.data
        self._to_world = np.array(matrix.normalized(), float)
        if not abs(affine.determinant(self._to_world[:3])) > 1e-6:
            raise TussockError(f'"{obj.name}" has a scale of zero. Clear its scale.')
        # Scaling a spot squashes its cone.
        scales = np.abs(matrix.to_scale())
        self._slopes = math.tan(min(light.spot_size, _MAX_ANGLE) / 2) * scales[:2] / scales[2]
        self._cutoff = light.cutoff_distance if light.use_custom_distance else _UNLIMITED
        self._uid, self._size, self._casts_shadows = uid_of(obj), size, light.use_shadow

    def find(
        self, options: QueryOptions, marquee_options: MarqueeOptions, method: str
    ) -> MarqueeResult:
        view, half = self._view(np.eye(3), self._slopes), self._size / 2
        polygon = polygon_of(view, outlines.stroke((half, half), (half, half), half, sides=256))
        if not self._casts_shadows:
            marquee_options = marquee_options._replace(visible_only=False)

        def lit(query: Query) -> Ints:
            found = self._lit(query, method)
            shown = np.unique(query.index.placements.owners.take(found[found >= 0])).tolist()
            if all(query.objects[uid].visible_shadow for uid in shown):
                return found
            # Light passes through objects that cast no shadow.
            solid = _with_filter(
                options._replace(against="surface"), lambda each: each.visible_shadow
            )
            behind = self._lit(Query(solid, view), method)
            return np.concatenate([found, behind[behind != found]])

        return Marquee(view, options, marquee_options, method).find(
            polygon, lit, self._cutoff_planes()
        )

    def _cutoff_planes(self) -> Floats | None:
        """Returns planes tangent to the sphere of the light's custom distance, or None."""
        if self._cutoff == _UNLIMITED:
            return None
        rim = math.atan(self._slopes.max())
        tilts, turns = np.array([(t / 3, n / (7 * t)) for t in (1, 2, 3) for n in range(7 * t)]).T
        tilts, turns = tilts * rim, turns * 2 * np.pi
        outwards = np.sin(tilts) * [np.cos(turns), np.sin(turns)]
        local = np.c_[-outwards.T, np.cos(tilts), np.full(len(tilts), self._cutoff)]
        planes: Floats = local @ np.linalg.inv(self._to_world)
        return planes

    def _lit(self, query: Query, method: str) -> Ints:
        """Returns the row at each sample of the depth pass that is within the cone."""
        passes = [(_FACES[0], self._slopes)]
        if self._slopes.max() > math.tan(_MAX_ANGLE_IN_ONE_PASS / 2):
            passes = [(face, np.ones(2)) for face in _FACES]
        found = []
        for rotation, slopes in passes:
            view = self._view(rotation, slopes)
            layer = backends.front_layer(query, view, Patch(0, 0, self._size, self._size), method)
            lines, columns = np.indices(layer.rows.shape) + 0.5
            ahead = np.array([*view.projection.sideways(columns, lines), -np.ones_like(lines)])
            x, y, z = np.tensordot(rotation, ahead, 1)
            in_range = layer.depths * np.linalg.norm(ahead, axis=0) <= self._cutoff
            in_cone = np.hypot(x / self._slopes[0], y / self._slopes[1]) <= -z
            found.append(np.where(in_range, layer.rows, -1)[in_cone])
        return np.concatenate(found)

    def _view(self, rotation: Floats, slopes: Floats) -> View:
        to_world, lens = self._to_world.copy(), np.zeros((4, 4))
        to_world[:3, :3] = to_world[:3, :3] @ rotation
        lens[0, 0], lens[1, 1], lens[3, 2] = *(1 / slopes), -1
        far = max(self._cutoff, 2 * _CLIP_START)
        return View(Projection(to_world, lens, self._size, self._size, _CLIP_START, far), self._uid)


def _rendered_objects() -> set[int]:
    """Returns the uids of the objects in at least one collection that renders."""
    context: Any = bpy.context
    layers, scene = [context.view_layer.layer_collection], context.scene
    while scene := scene.background_set:
        layers.append(scene.view_layers[0].layer_collection)
    found: set[int] = set()
    for layer in layers:
        if not layer.collection.hide_render:
            layers += layer.children
            if not layer.exclude:
                found.update(map(uid_of, layer.collection.objects))
    return found


def _data_type(obj: Any) -> Any:
    return getattr(obj.data, "type", None)


def _with_filter(options: QueryOptions, test: Callable[[Any], bool]) -> QueryOptions:
    include = options.include
    if include is not None and not callable(include):
        return options
    return options._replace(include=lambda obj: test(obj) and (not include or include(obj)))
