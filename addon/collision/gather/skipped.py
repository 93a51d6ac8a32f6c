"""Reports the colliders that an artist would expect in the level, and that a reading cannot see."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ...core.messages import quoted
from ...scene import missing, render_detail
from ...scene.instances.reading import is_instanced_on_parent
from ..settings.resolve import Assignments
from .shapes import Bodies


def report(bodies: Bodies, scene: Any, objects: list[Any], placing: list[Any], detail: str) -> None:
    """`objects` are the view layer's, and `placing` those whose instances may collide."""
    builder, placers = bodies.builder, bodies.placers
    for message, users in missing.libraries(scene, objects, placers.reach).items():
        builder.report("error", "missing_library", message, *users)
    nesting = missing.Nesting(placers.reach)
    for placer in placing:
        deep = nesting.too_deep(placer)
        lost = (
            deep
            if placers.overrides_settings(placer)
            else list(filter(bodies.assignments.own, deep))
        )
        if lost:
            message = (
                f'"{placer.name_full}" nests eight collection instances, and Blender places '
                f"nothing that deep, so these are left out: {_quoted(_by_name(lost))}. Nest fewer."
            )
            builder.report("error", "too_deep", message, placer)
    read = set(objects).union(*map(placers.colliders, placing))
    if names := _colliders(bodies.assignments, [o for o in scene.objects if o not in read]):
        message = f"Excluded from the view layer and placed nowhere, so left out: {_quoted(names)}."
        builder.report("warning", "excluded", message, *names)
    background = scene.background_set
    if background and (names := _colliders(Assignments(background), background.objects)):
        message = f"In the background scene, so left out: {_quoted(names)}. Export that one too."
        builder.report("warning", "excluded", message, *names)
    for placer, twins in placers.twins.items():
        message = (
            f'"{placer.name_full}" places a mesh that could be any of {_quoted(twins)}, whose '
            "settings differ. Turn on As Instance in its Object Info nodes."
        )
        builder.report("error", "twin_sources", message, placer, *twins)
    with_shapes = {piece.object for piece in builder.level.pieces if piece.source != piece.object}
    for placer in placing:
        if not placers.colliders(placer) and not placers.overrides_settings(placer):
            continue
        reasons = []
        if detail == "viewport" and any(render_detail.by_object(scene, [placer])):
            reasons.append("the viewport shows it in less detail than a render")
        if placer.name_full not in with_shapes and _is_realized(bodies, placer):
            reasons.append("its nodes realize instances, and it has no group")
        for reason in reasons:
            message = (
                f'"{placer.name_full}" may place colliders that are left out, since {reason}. '
                "Change that, or set its Instances to No Collision."
            )
            builder.report("warning", "unplaced", message, placer)


def _is_realized(bodies: Bodies, placer: Any) -> bool:
    """A placer that is a collider has its realized instances in its own shape."""
    trees = (each for each in bodies.placers.reach(placer) if isinstance(each, bpy.types.NodeTree))
    kinds = (node.bl_idname for tree in trees for node in tree.nodes if not node.mute)
    return not bodies.assignments.own(placer) and "GeometryNodeRealizeInstances" in kinds


def _colliders(assignments: Assignments, objects: Any) -> list[Any]:
    found = (obj for obj in objects if assignments.own(obj) and not is_instanced_on_parent(obj))
    return _by_name(found)


def _by_name(objects: Iterable[Any]) -> list[Any]:
    return sorted(objects, key=lambda obj: obj.name_full)


def _quoted(objects: list[Any]) -> str:
    return quoted(obj.name_full for obj in objects)
