"""Reports the colliders that an artist would expect in the level, and that a reading cannot see."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

from ..scene.instances.reading import is_instanced_on_parent, may_place
from ..scene.nodes.groups import ROLE
from ..spatial.naming import quoted
from .assignments import Assignments
from .bodies import Bodies


def report(bodies: Bodies, scene: Any, objects: list[Any], placing: list[Any]) -> None:
    """`objects` are the view layer's, and `placing` those whose instances may collide."""
    builder, placers = bodies.builder, bodies.placers
    _report_missing_libraries(bodies, scene, objects)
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
        if not placers.colliders(placer) and not placers.lends(placer):
            continue
        reasons = list(_viewport_savings(placer))
        if placer.name_full not in with_shapes and _is_realized(bodies, placer):
            reasons.append("its nodes realize instances, and it has no group")
        for reason in reasons:
            message = (
                f'"{placer.name_full}" may place colliders that are left out, since {reason}. '
                "Change that, or set its Instances to No Collision."
            )
            builder.report("warning", "unplaced", message, placer)


def _report_missing_libraries(bodies: Bodies, scene: Any, objects: list[Any]) -> None:
    if not bpy.data.libraries:
        return
    reach, users = bodies.placers.reach, dict[Any, list[Any]]()
    for obj in objects:
        for block in obj, obj.data, *(reach(obj) if may_place(obj) else ()):
            if block and block.is_missing:
                users.setdefault(block.library, []).append(obj)
    for collection in scene.collection.children_recursive:
        if collection.is_missing:
            users.setdefault(collection.library, [])
    for library, culprits in users.items():
        message = (
            f'What is linked from "{library.name if library else "another file"}" is missing, '
            "with any colliders in it. Relocate that library in the Outliner."
        )
        bodies.builder.report("error", "missing_library", message, *culprits)


def _viewport_savings(placer: Any) -> Iterator[str]:
    for modifier in placer.modifiers:
        if modifier.type not in ("NODES", "PARTICLE_SYSTEM") or not modifier.show_render:
            continue
        if modifier.type == "NODES" and modifier.node_group and ROLE in modifier.node_group:
            continue
        if not modifier.show_viewport:
            yield f'its modifier "{modifier.name}" is off in the viewport'
        elif modifier.type == "PARTICLE_SYSTEM":
            settings = modifier.particle_system.settings
            is_whole = settings.display_percentage == 100 and settings.display_method == "RENDER"
            if settings.render_type in ("OBJECT", "COLLECTION") and not is_whole:
                yield f'the viewport does not show all of "{modifier.particle_system.name}"'


def _is_realized(bodies: Bodies, placer: Any) -> bool:
    """A placer that is a collider has its realized instances in its own shape."""
    trees = (each for each in bodies.placers.reach(placer) if isinstance(each, bpy.types.NodeTree))
    kinds = (node.bl_idname for tree in trees for node in tree.nodes if not node.mute)
    return not bodies.assignments.own(placer) and "GeometryNodeRealizeInstances" in kinds


def _colliders(assignments: Assignments, objects: Any) -> list[Any]:
    found = (obj for obj in objects if assignments.own(obj) and not is_instanced_on_parent(obj))
    return sorted(found, key=lambda obj: obj.name_full)


def _quoted(objects: list[Any]) -> str:
    return quoted(obj.name_full for obj in objects)
