"""Reads a scene's colliders into a `Level`."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import bpy
import numpy as np

from ...blender import progress
from ...blender.temporary import TemporaryEdits, in_scene
from ...blender.units import metres_per_unit
from ...core import collector
from ...scene import render_detail
from ...scene.instances import edited
from ...scene.instances import reading as instances
from ...scene.instances.reading import is_instanced_on_parent
from ...scene.parts import PartReader
from ..model.level import Budget, Level
from ..settings import regions
from ..settings.instance_rules import InstanceRules, PlacedCollider
from ..settings.properties import stored
from ..settings.resolve import Assignments, as_part
from . import placements, skipped
from .builder import Builder
from .evaluate_at_rest import reveal_at_rest
from .followers import Followed, Followers
from .shapes import Bodies, is_in_reach

_COLLIDERS_A_STEP = 250


def read_level(scene: Any, visible_only: bool = False, detail: str = "render") -> Level:
    """Reads the scene's colliders. Hidden colliders count, and excluded colliders do not.

    With `visible_only`, hidden colliders are skipped and no setting is changed, even for a moment.
    """
    return progress.finished(reading_level(scene, visible_only, detail), lambda _share: None)


def reading_level(
    scene: Any, visible_only: bool = False, detail: str = "render"
) -> Generator[float, None, Level]:
    """Does what `read_level` does, and yields the progress. The scene must not change meanwhile."""
    with collector.paused(), in_scene(scene) as view_layer:
        assignments = Assignments(scene)
        settings = stored(scene)
        level = Level(
            assignments.directory.table,
            settings.broad_phase,
            settings.out_of_bounds.lower(),
            metres_per_unit(scene),
            Budget(settings.max_shapes, settings.max_shapes_a_body, settings.max_points_a_body),
        )
        objects = sorted(view_layer.objects, key=lambda obj: obj.name_full)
        objects = [obj for obj in objects if obj.visible_get()] if visible_only else objects
        rules, builder = InstanceRules(assignments), Builder(level)
        colliders = [o for o in objects if assignments.own(o) and not is_instanced_on_parent(o)]
        instancers = list(filter(rules.may_collide, objects))
        everything = objects if visible_only else scene.objects
        boxes = sorted((o for o in everything if stored(o).is_region), key=lambda o: o.name_full)
        placed = set().union(*map(rules.colliders, instancers))
        needed = placed.union(colliders, instancers, boxes)
        moving = placed.union(_with_colliding_instances(instancers, rules))
        involved = needed.union(*map(rules.reach.objects, moving))
        followers = Followers(assignments, rules)
        yield 0.2
        with TemporaryEdits() as changes:
            if not visible_only:
                reveal_at_rest(changes, scene, needed | followers.parts_involved(involved), moving)
            if not visible_only and detail == "render":
                render_detail.apply(changes, scene, involved)
            depsgraph = bpy.context.evaluated_depsgraph_get()
            level.regions = regions.read(boxes, depsgraph)
            bodies = Bodies(assignments, rules, builder, depsgraph, needed, set(instancers))
            adding = progress.between(_adding_own_shapes(bodies, colliders, followers), 0.3, 0.7)
            if changes.has_edits:
                # The window would draw what the artist has hidden or thinned.
                progress.finished(adding)
            else:
                yield from adding
            placements.add_all(bodies, _instances(depsgraph, instancers, rules, followers))
        yield 0.9
        if not visible_only:
            bodies.report_settings(needed)
            skipped.report(bodies, scene, objects, instancers, detail)
        return builder.finish()


def _adding_own_shapes(
    bodies: Bodies, objects: list[Any], followers: Followers
) -> Generator[float, None, None]:
    matrices = np.array([bodies.matrix(obj) for obj in objects]).reshape(-1, 1, 4, 4)
    are_finite, covered = is_in_reach(matrices), bodies.assignments.children.covered(objects)
    for done, (obj, matrix) in enumerate(zip(objects, matrices, strict=True)):
        if done % _COLLIDERS_A_STEP == 0:
            yield done / len(objects)
        collider = bodies.assignments.of(obj)
        assert collider is not None
        own_shape = collider._replace(shape="none") if obj in covered else collider
        template = bodies.template(obj, PlacedCollider(obj, obj, own_shape), None)
        if template and (are_finite or bodies.is_finite(obj, matrix)):
            bodies.builder.add_shapes(
                template, [template.object], [bodies.actor(obj, matrix)], matrix
            )
        for row, part in enumerate(followers.own(obj)):
            placed = PlacedCollider(part, obj, as_part(collider, part))
            own = bodies.assignments.children.offset(obj, part).T @ matrix
            if (template := bodies.template(obj, placed, None)) and bodies.is_finite(obj, own):
                ids, actors = [f"{obj.name_full}/{part.name_full}"], [bodies.actor(obj, matrix)]
                bodies.builder.add_shapes(template, ids, actors, own, [row])


def _with_colliding_instances(instancers: list[Any], rules: InstanceRules) -> list[Any]:
    """Leaves out instancers with no colliding instances, such as a terrain with its grass."""
    return [each for each in instancers if rules.colliders(each) or rules.overrides_settings(each)]


def _instances(
    depsgraph: Any, instancers: list[Any], rules: InstanceRules, followers: Followers
) -> list[tuple[Any, Followed]]:
    instancers, reader = _with_colliding_instances(instancers, rules), PartReader()
    found = zip(instancers, instances.read(depsgraph, instancers, reader), strict=True)
    return [
        (obj, followers.attach(obj, edited.with_names_kept(obj, each), reader))
        for obj, each in found
    ]
