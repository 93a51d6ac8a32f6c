"""Reports the colliders that an artist would expect in the level, and that a reading cannot see."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ...core.messages import quoted
from ...scene import lost_edits, missing, render_detail
from ...scene.instances.reading import is_instanced_on_parent
from ..settings.resolve import Assignments
from .shapes import Bodies


def report(
    bodies: Bodies, scene: Any, objects: list[Any], instancers: list[Any], detail: str
) -> None:
    """`objects` are the view layer's. `instancers` are the objects whose instances may collide."""
    builder, rules = bodies.builder, bodies.rules
    for message, users in missing.libraries(scene, objects, rules.reach).items():
        builder.report("error", "missing_library", message, *users)
    nesting = missing.Nesting(rules.reach)
    for instancer in instancers:
        deep = nesting.too_deep(instancer)
        lost = (
            deep
            if rules.overrides_settings(instancer)
            else list(filter(bodies.assignments.own, deep))
        )
        if lost:
            message = (
                f'"{instancer.name_full}" nests eight collection instances, and Blender places '
                f"nothing that deep, so these are left out: {_quoted(_by_name(lost))}. Nest fewer."
            )
            builder.report("error", "too_deep", message, instancer)
    read = set(objects).union(*map(rules.colliders, instancers))
    if names := _colliders(bodies.assignments, [o for o in scene.objects if o not in read]):
        message = f"Excluded from the view layer and placed nowhere, so left out: {_quoted(names)}."
        builder.report("warning", "excluded", message, *names)
    background = scene.background_set
    if background and (names := _colliders(Assignments(background), background.objects)):
        message = f"In the background scene, so left out: {_quoted(names)}. Export that scene too."
        builder.report("warning", "excluded", message, *names)
    for instancer, twins in rules.twins.items():
        message = (
            f'"{instancer.name_full}" places a mesh that could be any of {_quoted(twins)}, whose '
            "settings differ. Turn on As Instance in its Object Info nodes."
        )
        builder.report("error", "twin_sources", message, instancer, *twins)
    with_shapes = {each.object for each in builder.level.templates if each.source != each.object}
    colliding = [obj for obj in instancers if rules.colliders(obj) or rules.overrides_settings(obj)]
    for instancer, message in lost_edits.warnings(scene, colliding, detail).items():
        builder.report("warning", "renumbered", message, instancer)
    thinned = dict(render_detail.by_object(scene, colliding))
    for instancer in colliding:
        reasons = []
        if instancer in thinned and detail == "viewport":
            reasons.append("the viewport shows it in less detail than a render")
        elif instancer in thinned and render_detail.is_simulating(scene, instancer):
            reasons.append("the viewport shows it in less detail and its simulation is not baked")
        if instancer.name_full not in with_shapes and _is_realized(bodies, instancer):
            reasons.append("its nodes realize instances, and it has no group")
        for reason in reasons:
            message = (
                f'"{instancer.name_full}" may place colliders that are left out, since {reason}. '
                "Change that, or set its Instances to No Collision."
            )
            builder.report("warning", "unplaced", message, instancer)


def _is_realized(bodies: Bodies, instancer: Any) -> bool:
    """Whether realizing loses colliders. An instancer that collides has them in its own shape."""
    trees = (each for each in bodies.rules.reach(instancer) if isinstance(each, bpy.types.NodeTree))
    kinds = (node.bl_idname for tree in trees for node in tree.nodes if not node.mute)
    return not bodies.assignments.own(instancer) and "GeometryNodeRealizeInstances" in kinds


def _colliders(assignments: Assignments, objects: Any) -> list[Any]:
    found = (obj for obj in objects if assignments.own(obj) and not is_instanced_on_parent(obj))
    return _by_name(found)


def _by_name(objects: Iterable[Any]) -> list[Any]:
    return sorted(objects, key=lambda obj: obj.name_full)


def _quoted(objects: list[Any]) -> str:
    return quoted(obj.name_full for obj in objects)
