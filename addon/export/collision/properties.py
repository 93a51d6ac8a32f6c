"""Collision's part in Export Level, and the properties that a glTF or FBX node gets."""

from __future__ import annotations

from functools import cache, partial
from typing import Any

import bpy
import numpy as np

from ...collision.formats.records import Records
from ...collision.gather.followers import Followers
from ...collision.gather.level import read_level
from ...collision.io import export_json
from ...collision.model.collider import Collider
from ...collision.model.level import Geometry, Level
from ...collision.model.rules import LAYOUTS
from ...collision.settings.instance_rules import InstanceRules
from ...collision.settings.resolve import Assignments
from ...core import arguments, collector
from ...core.arrays import Floats
from ..feature_data import FeatureData
from ..instancers import ExportNode
from ..plan import ExportPlan
from . import usd_physics


class Properties:
    """Makes a level's custom properties. `axes` maps Blender's axes to the file's mesh axes."""

    def __init__(self, level: Level, layout: str, axes: Floats) -> None:
        self._level, self._layout = level, layout
        self._records = Records(level, layout, np.eye(3), 1.0)

        @cache
        def settings(collider: Collider, kind: str, geometry: Geometry) -> dict[str, Any]:
            return self._records.settings(collider) | {
                "shape": kind,
                "bounds": _bounds(geometry.bounds, axes),
            }

        self._of_templates = [
            settings(each.collider, each.kind, each.geometry) for each in level.templates
        ]

    def of_level(self) -> dict[str, Any]:
        groups = list(self._records.groups())
        return {"layout": self._layout, "groups": groups, "broad_phase": self._level.broad_phase}

    def of_actor(self, index: int) -> dict[str, Any]:
        actor = self._level.actors[index]
        found: dict[str, Any] = {"actor": actor.id, "body": actor.body} | actor.weight
        if actor.aggregate is not None:
            aggregate = self._level.aggregates[actor.aggregate]
            found |= {"aggregate": aggregate.id, "self_collision": aggregate.self_collision}
        return found

    def of_shape(self, index: int) -> dict[str, Any]:
        shape = self._level.shapes[index]
        settings = self._of_templates[shape.template]
        found = {key: settings[key] for key in ("group", "shape", "bounds", "trigger")}
        words = {key: list(settings[key]) for key in ("simulation", "query")}
        if material := self._level.templates[shape.template].material:
            found |= {
                "material": material.name,
                "friction": material.friction,
                "bounce": material.bounce,
            }
        return {"id": shape.id} | found | words | self.of_actor(shape.actor)


class CollisionExport:
    def __init__(self, is_on: Any, layout: Any) -> None:
        self._is_on = arguments.flag(is_on, "collision")
        self.layout = arguments.choice(layout, "layout", LAYOUTS)

    def objects_in(self, scene: Any) -> set[Any]:
        """Returns the colliders and their instancers, which are written even if hidden."""
        if not self._is_on:
            return set()
        assignments = Assignments(scene)
        instancers = filter(InstanceRules(assignments).may_collide, scene.objects)
        return {*filter(assignments.own, bpy.data.objects), *instancers}

    def followers_in(self, plan: ExportPlan) -> Followers | None:
        """Returns what adds the parts' rows to a plan, whose parts are then evaluated."""
        if not self._is_on:
            return None
        assignments = Assignments(plan.scene)
        followers = Followers(assignments, InstanceRules(assignments))
        plan.changes.reveal(followers.parts_involved(bpy.data.objects), with_collections=True)
        return followers

    def level_of(self, plan: ExportPlan) -> Level | None:
        return read_level(plan.scene, detail=plan.options.detail) if self._is_on else None


@collector.paused()
def data_for(plan: ExportPlan, level: Level, layout: str) -> FeatureData:
    """Gives each collider and body its properties, and a node where it is an instance."""
    properties = Properties(level, layout, plan.mesh_axes)
    shapes = shape_nodes(plan, level)
    actors = actor_nodes(plan, level, {level.shapes[each].actor for each in shapes})
    data = FeatureData(
        count=len(shapes),
        scene_properties=properties.of_level(),
        node_properties={node: properties.of_shape(index) for index, node in shapes.items()},
        colliders=set(shapes.values()),
    )
    for index, node in actors.items():
        data.node_properties.setdefault(node, {}).update(properties.of_actor(index))
    plan.notes += export_json.losses(level, layout)
    if level.regions:
        plan.notes.append("Broad phase regions are only in the collision JSON. Export that too.")
    if plan.format == "usd" and shapes:
        write = partial(usd_physics.write, plan, level, shapes, actors, data.node_properties)
        data.usd_writers.append(write)
    return data


def shape_nodes(plan: ExportPlan, level: Level) -> dict[int, ExportNode]:
    """Returns the node of each exported shape, by the shape's index."""
    objects, nodes = {obj.name_full: obj for obj in plan.nodes}, {}
    for index, (shape, row) in enumerate(zip(level.shapes, level.shape_rows, strict=True)):
        if obj := objects.get(level.templates[shape.template].object):
            nodes[index] = plan.nodes[obj] if row < 0 else plan.instancers[obj].node(row)
    return nodes


def actor_nodes(plan: ExportPlan, level: Level, indices: set[int]) -> dict[int, ExportNode]:
    # A body can be a parent that is in no scene.
    objects, nodes = {obj.name_full: obj for obj in bpy.data.objects}, {}
    for index in sorted(indices):
        obj, (row, is_top_level) = objects[level.actors[index].object], level.actor_rows[index]
        if row < 0 or obj not in plan.instancers:
            nodes[index] = plan.node_or_parent(obj)
        elif is_top_level:
            nodes[index] = plan.instancers[obj].top_level_node(row)
        else:
            nodes[index] = plan.instancers[obj].node(row)
    return nodes


def _bounds(bounds: Floats, axes: Floats) -> list[float]:
    corners = np.sort(bounds.reshape(2, 3).astype(float) @ axes.T, axis=0)
    return [round(each, 6) + 0.0 for each in corners.ravel().tolist()]
