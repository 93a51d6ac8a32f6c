"""Keep Clear areas: objects in a collection, which a scatter's edits read through a mask."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ..blender import compat, mesh_arrays
from ..blender.nodes.groups import ROLE, VERSION, NodeGroupSpec, drop_if_unused
from ..core.arrays import Floats, Ints
from ..core.errors import TussockError
from ..scene.index import registry
from ..scene.instances import edit_list, edited
from ..scene.instances.edit_list import AREA_ROLE, AREAS, MASK_ROLE
from ..spatial import affine
from . import records, stack
from .ground import Ground
from .nodes import area as area_nodes
from .nodes.clearing import MASK
from .stack import Edits

MAX_CORNERS = 100_000
PATH_TYPES = ("CURVE", "CURVES")
_SOLID_TYPES = (*PATH_TYPES, "MESH", "FONT", "SURFACE", "META")


def of(scatter: Any) -> list[Any]:
    """Returns the scatter's areas, oldest first."""
    modifier = edit_list.GROUP.modifier_of(scatter)
    return sorted(_areas_of(modifier and compat.modifier_input(modifier, AREAS)), key=_order)


def modifier_of(area: Any) -> Any:
    return area_nodes.SPEC.modifier_of(area)


def newest_at(scatter: Any, points: Floats) -> Ints:
    """Returns the order of the newest area over each (n, 3) point, or 0 for none."""
    orders, depsgraph = np.zeros(len(points), np.int32), bpy.context.evaluated_depsgraph_get()
    for area in of(scatter):
        evaluated = area.evaluated_get(depsgraph)
        if not len(evaluated.data.polygons):
            continue
        corners = mesh_arrays.positions(evaluated.data).T
        corners = (
            affine.transform_points(np.array(evaluated.matrix_world), corners) * area_nodes.FLAT
        )
        margin = mesh_arrays.values(evaluated.data.attributes[area_nodes.FACE_MARGIN]).max() + 1e-3
        flat, triangles = points * area_nodes.FLAT, mesh_arrays.faces(evaluated.data).vertices
        low, high = corners.min(axis=0) - margin, corners.max(axis=0) + margin
        if len(near := np.flatnonzero(((flat >= low) & (flat <= high)).all(axis=1))):
            tree: Any = BVHTree.FromPolygons(corners.tolist(), triangles.tolist())
            is_over = [tree.find_nearest(each, margin)[0] is not None for each in flat[near]]
            orders[near[is_over]] = _order(area)
    return orders


class AreaShape(NamedTuple):
    """An area to make: a line through (n, 3) points of the world, and its modifier's inputs."""

    name: str
    points: Floats
    inputs: dict[str, Any]
    narrowing: Floats | None = None


def has_shape(obj: Any) -> bool:
    return obj.type in _SOLID_TYPES or obj.instance_type == "COLLECTION"


def outline(corners: Floats) -> AreaShape:
    """Returns the inside of (n, 3) corners, as seen from above."""
    if not 3 <= len(corners) <= MAX_CORNERS:
        raise TussockError(f"An outline needs 3 to {MAX_CORNERS:,} corners, not {len(corners):,}.")
    if np.linalg.matrix_rank(corners[:, :2] - corners[0, :2]) < 2:
        raise TussockError("The outline is a straight line from above. Draw it around an area.")
    return AreaShape("Clear Area", corners, {area_nodes.IS_FILLED: True})


def outline_on_ground(scatter: Any, corners: Floats) -> AreaShape:
    """Returns an outline of (n, 2) corners, at the heights of the scatter's ground."""
    shape = outline(np.c_[corners, np.full(len(corners), scatter.matrix_world.translation.z)])
    return shape._replace(points=np.c_[corners, Ground().under(scatter, shape.points).points[:, 2]])


def stroke(points: Floats, radii: Floats) -> AreaShape:
    """Returns a path through (n, 3) points, with a radius at each."""
    if len(points) == 1:
        # A single vertex would be no line.
        points, radii = points + np.outer((0, 1e-3 * radii[0]), (1, 0, 0)), radii.repeat(2)
    width = 2 * float(radii.max())
    return AreaShape("Clear Stroke", points, {area_nodes.WIDTH: width}, 1 - 2 * radii / width)


def of_object(obj: Any, width: float, margin: float) -> AreaShape:
    """Returns a curve with a width, or a solid with a margin around it."""
    if not has_shape(obj):
        raise TussockError(f'"{obj.name}" has no shape. Choose a curve, a mesh or a prop.')
    size = {area_nodes.WIDTH: width} if obj.type in PATH_TYPES else {area_nodes.MARGIN: margin}
    inputs = {area_nodes.SHAPE: obj} | size
    return AreaShape(f"Clear {obj.name}", np.empty((0, 3)), inputs)


def scatters_within(scatters: Iterable[Any], points: Floats, reach: float) -> list[Any]:
    """Returns the scatters whose bounds come within `reach` of the points', as seen from above."""
    placements, found = registry.current().placements, []
    low, high = points.min(axis=0)[:2] - reach, points.max(axis=0)[:2] + reach
    for scatter in scatters:
        if span := placements.spans.get(scatter.session_uid):
            boxes = placements.boxes[:, span.start : span.stop]
            own_low, own_high = (
                np.fmin.reduce(boxes[:2], axis=1),
                np.fmax.reduce(boxes[3:5], axis=1),
            )
            found += [scatter] if ((own_low <= high) & (own_high >= low)).all() else []
    return found


def add(scatters: Sequence[Any], shapes: Sequence[AreaShape]) -> list[bpy.types.Object]:
    """Makes an area of each shape, which all the scatters keep clear. Returns the areas."""
    for obj in filter(None, (shape.inputs.get(area_nodes.SHAPE) for shape in shapes)):
        for scatter in (each for each in scatters if stack.depends_on(obj, each)):
            raise TussockError(
                f'"{obj.name}" is or reads "{scatter.name}", so it cannot clear that scatter too. '
                "Apply its Shrinkwrap or other such modifier first."
            )
    every = [records.opened(scatter) for scatter in scatters]
    orders = [_order(obj) for obj in bpy.data.objects if modifier_of(obj)]
    order = max(orders + [int(edits.rows["order"].max(initial=0)) for edits in every]) + 1
    with ExitStack() as undo:
        made = [_new_area(shape, order, undo) for shape in shapes]
        # An area over several tiles must not move with one of them.
        if len(scatters) == 1:
            for area in made:
                _parent(area, scatters[0])
        for edits in every:
            collection, _ = _own_collection(edits, undo)
            for area in made:
                collection.objects.link(area)
                undo.callback(collection.objects.unlink, area)
        stack.store(every)
        undo.pop_all()
    return made


def remove(scatter: Any, area: Any) -> None:
    """Takes an area from a scatter. The area is deleted unless another scatter has it too."""
    edits = Edits(scatter)
    with ExitStack() as undo:
        collection, copies = _own_collection(edits, undo)
        area = copies.get(area, area)
        is_last = _areas_of(edits.mask) == [area]
        mask, edits.mask = edits.mask, None if is_last else edits.mask
        stack.store([edits])
        undo.pop_all()
    for holder in (collection, *collection.children_recursive):
        if area in holder.objects[:]:
            holder.objects.unlink(area)
    _drop(area)
    if is_last:
        _drop(mask)
        if not collection.all_objects:
            bpy.data.collections.remove(collection)


def _areas_of(mask: Any) -> list[Any]:
    collection = _collection_of(mask)
    return list(filter(modifier_of, collection.all_objects if collection else ()))


def _new_area(shape: AreaShape, order: int, undo: ExitStack) -> Any:
    area, points = _new_helper(shape.name, AREA_ROLE, area_nodes.SPEC), shape.points
    undo.callback(_drop, area)
    edges = np.column_stack([np.arange(len(points)), np.roll(np.arange(len(points)), -1)])
    if len(points):
        area.location = middle = points.mean(axis=0)
        is_closed = shape.inputs.get(area_nodes.IS_FILLED)
        area.data.from_pydata(points - middle, (edges if is_closed else edges[:-1]).tolist(), [])
    if shape.narrowing is not None:
        narrowing = area.data.attributes.new(area_nodes.NARROWING, "FLOAT", "POINT")
        mesh_arrays.set_values(narrowing, shape.narrowing)
    # An object's area lies on that object, and must not take its clicks.
    area.display_type, area.hide_select, area.show_in_front = (
        "WIRE",
        not len(points),
        bool(len(points)),
    )
    for name, value in (shape.inputs | {area_nodes.ORDER: order}).items():
        compat.set_modifier_input(modifier_of(area), name, value)
    return area


def _own_collection(edits: Edits, undo: ExitStack) -> tuple[Any, dict[Any, Any]]:
    """Returns a collection of areas that only this scatter reads, and any areas that were copied.

    A copy of a scatter shares the original's mask until either of them gets other areas.
    """
    scatter, shared = edits.scatter, edits.mask
    collection, copies = _collection_of(shared), dict[Any, Any]()
    if collection and shared.users == 1 and _owner(shared) == scatter and not shared.library:
        return collection, copies
    collection = bpy.data.collections.new(f"{scatter.name} Keep Clear")
    undo.callback(bpy.data.collections.remove, collection)
    scene: Any = bpy.context.scene
    scene.collection.children.link(collection)
    for area in _areas_of(shared):
        copies[area] = area
        if _owner(shared) != scatter:
            copies[area] = copy = area.copy()
            undo.callback(_drop, copy)
            copy.parent, copy.data = None, area.data.copy()
            to_copy = scatter.matrix_world @ shared.matrix_world.inverted_safe()
            copy.matrix_basis = to_copy @ area.matrix_world
            _parent(copy, scatter)
        collection.objects.link(copies[area])
        undo.callback(collection.objects.unlink, copies[area])
    edits.mask = mask = _new_helper(f"{scatter.name} Areas", MASK_ROLE, MASK)
    undo.callback(_drop, mask)
    # It stands exactly where the scatter does, and stays there if the scatter is deleted.
    # As a child, it would be left behind when the scatter's transform is applied.
    mask.hide_viewport, mask.matrix_basis = True, scatter.matrix_world
    mask.constraints.new("COPY_TRANSFORMS").target = scatter
    compat.set_modifier_input(MASK.modifier_of(mask), AREAS, collection)
    return collection, copies


def _owner(mask: Any) -> Any:
    return next((each.target for each in mask.constraints), None)


def _new_helper(name: str, role: str, spec: NodeGroupSpec) -> Any:
    group, mesh = spec.shared(), bpy.data.meshes.new(name)
    mesh[ROLE], mesh[VERSION] = role, edit_list.FORMAT_VERSION
    obj: Any = bpy.data.objects.new(name, mesh)
    obj.hide_render = True
    modifier = obj.modifiers.new(spec.name, "NODES")
    modifier.node_group, modifier.show_group_selector = group, False
    return obj


def _parent(area: Any, scatter: Any) -> None:
    area.parent, area.matrix_parent_inverse = scatter, scatter.matrix_world.inverted_safe()


def _drop(helper: Any) -> None:
    """Deletes an area or a mask that nothing uses."""
    if helper is None or helper.users or helper.library:
        return
    modifier = modifier_of(helper) or MASK.modifier_of(helper)
    group = modifier and modifier.node_group
    if modifier:
        compat.set_modifier_input(modifier, AREAS if MASK.made(group) else area_nodes.SHAPE, None)
    edited.drop_if_unused(helper)
    drop_if_unused(group)


def _collection_of(mask: Any) -> Any:
    modifier = mask and MASK.modifier_of(mask)
    return modifier and compat.modifier_input(modifier, AREAS)


def _order(area: Any) -> int:
    return int(compat.modifier_input(modifier_of(area), area_nodes.ORDER) or 0)
