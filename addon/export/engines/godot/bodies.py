"""Describes a level's colliders as Godot's bodies, areas and shapes.

A body there has one layer and one mask, and only a moving body's or an area's own mask counts.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ....collision.formats.records import Records
from ....collision.io import export_json
from ....collision.model import fitting
from ....collision.model.collider import KINDS
from ....collision.model.level import Level, ShapeTemplate
from ....collision.model.rules import DYNAMIC, NO_AGGREGATE, STATIC, Filter
from ....core.arrays import Bools, Floats, Ints, grouped
from ....scene.instances import reading
from ....spatial import rotations
from ....spatial.rotations import Y_UP
from ...collision import properties
from ...instancers import ExportNode
from ...instances import MAX_IN_A_COLLECTION
from ...plan import ExportPlan
from ...writers.gltf_file import GltfFile
from . import cells, losses, masses

# Past this many, static objects share bodies too. Jolt stops at 10,240 bodies by default.
_MAX_STATIC_BODIES = 2000
# Freeing a body takes far longer with more shapes.
_MAX_SHAPES_A_BODY = 1000
_CHUNK_METRES, _USUAL_CHUNK = 64.0, 100
# Our capsules lie along X, and Godot's along Y.
_ONTO_Y = np.array([(0.0, 1.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 1.0)])


class BodyFilter(NamedTuple):
    trigger: bool
    layer: int
    mask: int
    notify_mask: int
    user_word: int
    # The friction and the bounce, if there is a material.
    surface: tuple[float, ...]


class GodotBodies:
    """Made before the plan's instances are split, since a body of its own needs a node."""

    def __init__(self, plan: ExportPlan, level: Level) -> None:
        self._plan, self._level = plan, level
        objects = {obj.name_full: obj for obj in plan.nodes}
        instancers = [objects.get(template.object) for template in level.templates]
        is_written = np.array([obj is not None for obj in instancers], bool)[level.shape_templates]
        self.count = int(is_written.sum())
        self._filters = [_filter_of(template, level) for template in level.templates]
        # Only an aggregate with a body that moves by itself has pairs to leave out.
        filters = level.filters
        aggregates = np.asarray(filters.aggregate)
        moving = np.setdiff1d(aggregates[filters.body == DYNAMIC], NO_AGGREGATE)
        self._aggregates: Ints = np.where(np.isin(aggregates, moving), aggregates, NO_AGGREGATE)
        is_shared = is_written & self._share_bodies(instancers)
        self._shared = np.flatnonzero(is_shared)
        own = np.flatnonzero(is_written & ~is_shared)
        self._actors = {a: own[each] for a, each in grouped(np.asarray(filters.actor)[own])}
        for index in own.tolist():
            if level.shape_rows[index] >= 0 <= level.actor_rows[level.shapes[index].actor][0]:
                plan.instancers[instancers[level.shapes[index].template]].node(
                    level.shape_rows[index]
                )
        self._nodes = properties.actor_nodes(plan, level, set(self._actors))
        plan.notes += export_json.losses(level, "mask")
        losses.of_colliders(plan, level, np.flatnonzero(is_written), len(self._actors))

    def describe(self, file: GltfFile, entries: dict[ExportNode, Any]) -> dict[str, Any]:
        if not self.count:
            return {}
        level, unit = self._level, self._level.metres_per_unit
        records = Records(level, "mask", Y_UP, unit)
        forms = np.array(list(map(_form_row, records.forms())))
        frames = Y_UP @ level.fit.rotations @ Y_UP.T
        is_capsule = level.fit.shape_types == fitting.CAPSULE
        frames[is_capsule] = frames[is_capsule] @ _ONTO_Y
        positions = level.fit.positions @ Y_UP.T * unit
        # The shapes in the order of their rows. Positions and frames become relative to bodies.
        order: list[int] = []
        actors = list(self._describe_actors(entries, positions, frames, order))
        losses.of_unseen_bodies(self._plan, level, file, self._nodes, entries)
        chunks = list(self._describe_chunks(positions, order))
        poses = np.hstack([positions, rotations.quaternions(frames)])
        rows = np.hstack([forms[:, :2], poses, forms[:, 2:]])[order]
        return {
            "meshes": [file.add_view(_points(mesh).tobytes()) for mesh in records.meshes()],
            "shapes": file.add_view(rows.astype("<f4").tobytes()),
            "actors": actors,
            "chunks": chunks,
        }

    def _share_bodies(self, instancers: list[Any]) -> Bools:
        """Returns which shapes join a body for their part of the level."""
        level, filters = self._level, self._level.filters
        is_plain = (filters.body == STATIC) & (filters.trigger == 0)
        is_plain &= self._aggregates == NO_AGGREGATE
        is_scatter = (
            np.bincount(level.shape_templates, minlength=len(instancers)) > MAX_IN_A_COLLECTION
        )
        is_placed = np.array([bool(o and reading.is_collection_instance(o)) for o in instancers])
        # An object's own parts have rows too, but their body is the object's.
        has_own_body = np.array([row >= 0 for row, _ in level.actor_rows], bool)[filters.actor]
        is_scattered = is_scatter[level.shape_templates] & (np.array(level.shape_rows) >= 0)
        is_scattered |= has_own_body & ~is_placed.astype(bool)[level.shape_templates]
        others = np.unique(np.asarray(filters.actor)[is_plain & ~is_scattered])
        return np.asarray(is_plain if len(others) > _MAX_STATIC_BODIES else is_plain & is_scattered)

    def _describe_actors(
        self, entries: dict[ExportNode, Any], positions: Floats, frames: Floats, order: list[int]
    ) -> Iterator[dict[str, Any]]:
        level = self._level
        turns = Y_UP @ rotations.nearest(level.actor_matrices[:, :, :3]) @ Y_UP.T
        origins = level.actor_matrices[:, :, 3] @ Y_UP.T * level.metres_per_unit
        poses = np.hstack([origins, rotations.quaternions(turns)])
        for index, shapes in self._actors.items():
            if (node := self._nodes[index]) not in entries:
                self._plan.note("These bodies are left out", [level.actors[index].id])
                continue
            positions[shapes] = (positions[shapes] - origins[index]) @ turns[index]
            frames[shapes] = turns[index].T @ frames[shapes]
            bodies, weight = [], {}
            if level.actors[index].body == "dynamic":
                mass, center = masses.of(level, index, shapes)
                center = (Y_UP @ center * level.metres_per_unit - origins[index]) @ turns[index]
                weight = {"mass": mass, "center": center.tolist()}
            for own, members in self._by_body(level.actors[index].body, shapes.tolist()).items():
                names = [level.templates[level.shapes[each].template].source for each in members]
                names = [f"{name}_Shape" for name in names]
                bodies.append(own._asdict() | {"first": len(order), "names": names})
                order += members
            yield {
                "node": node.number,
                "body": level.actors[index].body,
                "pose": poses[index].tolist(),
                "aggregate": int(self._aggregates[shapes[0]]),
                "bodies": bodies,
            } | weight

    def _by_body(self, body: str, shapes: list[int]) -> dict[BodyFilter, list[int]]:
        """Sorts an actor's shapes by filter, with the solid shapes first."""
        found: dict[BodyFilter, list[int]] = defaultdict(list)
        for index in shapes:
            found[self._filters[self._level.shapes[index].template]].append(index)
        if body == "dynamic":
            # A rigid body cannot be split, and one with only triggers still has to fall.
            solids = [each for each in found if not each.trigger]
            masks = np.array([(0, 0, 0), *(each[1:4] for each in solids)], np.int64)
            layer, mask, notify_mask = np.bitwise_or.reduce(masks).tolist()
            word = solids[0].user_word if solids else 0
            surface = next((each.surface for each in solids if each.surface), ())
            merged = BodyFilter(False, layer, mask, notify_mask, word, surface)
            found[merged] = [index for each in solids for index in found.pop(each)]
        return dict(sorted(found.items()))

    def _describe_chunks(self, positions: Floats, order: list[int]) -> Iterator[dict[str, Any]]:
        level, distinct = self._level, list(dict.fromkeys(self._filters))
        numbers = np.array(list(map(distinct.index, self._filters)))[level.shape_templates]
        for number, indices in grouped(numbers[self._shared]):
            shapes = self._shared[indices]
            group = level.templates[level.shapes[shapes[0]].template].collider.group
            for cell, inside in cells.of(
                positions[shapes][:, ::2] * (1, -1), _CHUNK_METRES, _USUAL_CHUNK
            ):
                for first in range(0, len(inside), _MAX_SHAPES_A_BODY):
                    members = shapes[inside[first : first + _MAX_SHAPES_A_BODY]]
                    middle = positions[members].mean(axis=0).round()
                    positions[members] -= middle
                    chunk = {"name": f"{group}_{cell}", "position": middle.tolist()}
                    yield (
                        distinct[number]._asdict()
                        | chunk
                        | {"first": len(order), "count": len(members)}
                    )
                    order += members.tolist()


def _filter_of(template: ShapeTemplate, level: Level) -> BodyFilter:
    collider, material = template.collider, template.material
    surface = (material.friction, material.bounce) if material else ()
    own = Filter.of(collider, level.table)
    layer, mask, notify_mask = map(int, (1 << own.bit, own.collide_mask, own.notify_mask))
    return BodyFilter(collider.trigger, layer, mask, notify_mask, collider.user_word, surface)


def _form_row(form: dict[str, Any]) -> list[float]:
    """Returns a shape's type, mesh and three sizes, as shape_table.gd reads them."""
    if "mesh" in form:
        sizes = form["scale"]
    elif "half_extents" in form:
        sizes = [2 * each for each in form["half_extents"]]
    else:
        sizes = [form["radius"], 2 * (form["radius"] + form.get("half_height", 0)), 0]
    return [KINDS.index(form["type"]), form.get("mesh", 0), *sizes]


def _points(mesh: dict[str, Any]) -> Floats:
    """Returns a hull's points, or each triangle's corners in Godot's clockwise order."""
    points = np.array(mesh["vertices"], "<f4").reshape(-1, 3)
    return points[np.reshape(mesh["triangles"], (-1, 3))[:, ::-1]] if mesh["triangles"] else points
