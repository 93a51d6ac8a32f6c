"""Reads a scene's colliders into a `Level`."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...blender.temporary import TemporaryEdits, in_scene
from ...blender.units import metres_per_unit
from ...scene import render_detail
from ...scene.instances import reading as instances
from ...scene.instances import removal_list
from ...scene.instances.contents import Contents
from ...scene.instances.reading import is_instanced_on_parent
from ...scene.parts import PartReader
from ..model.level import Level
from ..settings import regions
from ..settings.instance_rules import InstanceRules, PlacedCollider
from ..settings.properties import stored
from ..settings.resolve import Assignments
from . import skipped
from .builder import Builder
from .evaluate_at_rest import reveal_at_rest
from .instances import add_instances
from .shapes import Bodies, is_in_reach


def read_level(scene: Any, visible_only: bool = False, detail: str = "render") -> Level:
    """Hidden colliders count and excluded ones do not. `visible_only` changes nothing to read."""
    with in_scene(scene) as view_layer:
        assignments = Assignments(scene)
        settings = stored(scene)
        level = Level(
            assignments.directory.table,
            settings.broad_phase,
            settings.out_of_bounds.lower(),
            metres_per_unit(scene),
        )
        objects = sorted(view_layer.objects, key=lambda obj: obj.name_full)
        objects = [obj for obj in objects if obj.visible_get()] if visible_only else objects
        rules, builder = InstanceRules(assignments), Builder(level)
        colliders = [o for o in objects if assignments.own(o) and not is_instanced_on_parent(o)]
        placing = list(filter(rules.may_collide, objects))
        everything = objects if visible_only else scene.objects
        boxes = sorted((o for o in everything if stored(o).is_region), key=lambda o: o.name_full)
        needed = {*colliders, *placing, *boxes}.union(*map(rules.colliders, placing))
        moving = set(_with_colliding_instances(placing, rules))
        moving = moving.union(*map(rules.colliders, moving))
        involved = needed.union(*map(rules.reach.objects, moving))
        with TemporaryEdits() as changes:
            if not visible_only:
                reveal_at_rest(changes, scene, needed, moving)
            if not visible_only and detail == "render":
                render_detail.apply(changes, scene, involved)
            depsgraph = bpy.context.evaluated_depsgraph_get()
            level.regions = regions.read(boxes, depsgraph)
            bodies = Bodies(assignments, rules, builder, depsgraph, needed, set(placing))
            _add_own_shapes(bodies, colliders)
            for instancer, contents in _instances(depsgraph, placing, rules):
                add_instances(bodies, instancer, contents)
        if not visible_only:
            bodies.report_settings(needed)
            skipped.report(bodies, scene, objects, placing, detail)
        return builder.finish()


def _add_own_shapes(bodies: Bodies, objects: list[Any]) -> None:
    matrices = np.array([bodies.matrix(obj) for obj in objects]).reshape(-1, 1, 4, 4)
    are_finite = is_in_reach(matrices)
    for obj, matrix in zip(objects, matrices, strict=True):
        collider = bodies.assignments.of(obj)
        assert collider is not None
        piece = bodies.piece(obj, PlacedCollider(obj, obj, collider), None)
        if piece and (are_finite or bodies.is_finite(obj, matrix)):
            bodies.builder.add_shapes(piece, [piece.object], [bodies.actor(obj, matrix)], matrix)


def _with_colliding_instances(placing: list[Any], rules: InstanceRules) -> list[Any]:
    """A terrain that keeps its settings to itself may scatter a million plants."""
    return [each for each in placing if rules.colliders(each) or rules.overrides_settings(each)]


def _instances(
    depsgraph: Any, placing: list[Any], rules: InstanceRules
) -> list[tuple[Any, Contents]]:
    placing = _with_colliding_instances(placing, rules)
    found = zip(placing, instances.read(depsgraph, placing, PartReader()), strict=True)
    return [
        (instancer, removal_list.with_gaps_kept(instancer, each).contents)
        for instancer, each in found
    ]
