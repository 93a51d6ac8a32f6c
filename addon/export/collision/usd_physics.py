"""Writes a level's bodies, shapes and groups into a USD layer, as UsdPhysics and PhysX prims."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from ...blender import convex_hull
from ...collision.formats import identifiers
from ...collision.formats.records import Records
from ...collision.model.level import Level
from ...collision.settings.resolve import ancestors
from ...core.arrays import Floats
from ..instancers import ExportNode
from ..plan import ExportPlan
from ..writers import usd
from ..writers.usd import put, pxr

_HOME = "TussockPhysics"
_MAX_FILTERED_PAIRS = 20_000


def write(
    plan: ExportPlan,
    level: Level,
    shapes: dict[int, ExportNode],
    actors: dict[int, ExportNode],
    properties: dict[ExportNode, dict[str, Any]],
    layer: Any,
    paths: dict[int, Any],
) -> None:
    """Adds physics to `layer`. `shapes` and `actors` map indices in the level to exported nodes."""
    bodies = {index: layer.GetPrimAtPath(paths[node.number]) for index, node in actors.items()}
    # Ask USD for each body's transform, because any shear was lost in writing the file.
    cache, opened = pxr("UsdGeom").XformCache(), pxr("Usd").Stage.Open(layer)
    body_matrices = {
        index: np.array(cache.GetLocalToWorldTransform(opened.GetPrimAtPath(prim.path))).T
        for index, prim in bodies.items()
    }
    del cache, opened
    # The file has a rigid body's starting pose, but the level has the simulated pose.
    fallen = {o.name_full for o in plan.nodes if any(e.rigid_body for e in (o, *ancestors(o)))}
    for index in bodies:
        if level.actors[index].id in fallen:
            body_matrices[index] = np.vstack([level.actor_matrices[index], (0, 0, 0, 1)])
    home = _define(layer.GetPrimAtPath(usd.ROOT), _HOME, "Scope")
    records, made = Records(level, "mask", np.eye(3), 1.0), {}
    forms = list(records.forms())
    meshes = _Meshes(home, list(records.meshes()))
    for index, node in shapes.items():
        actor, pose = level.shapes[index].actor, np.eye(4)
        pose[:3, :3], pose[:3, 3] = level.fit.rotations[index], level.fit.positions[index]
        made[index] = _add_shape(bodies[actor], forms[index], pose, body_matrices[actor], meshes)
        if properties[node]["trigger"]:
            _apply(made[index], "PhysxTriggerAPI")
        put(made[index], "tussock:id", "string", level.shapes[index].id)
        for name in "simulation", "query":
            put(made[index], f"tussock:{name}", "uint[]", properties[node][name])
    _add_materials(home, level, made)
    _add_scene(plan, home, level)
    _add_bodies(plan, level, bodies, shapes)
    _add_groups(home, level, made)
    _close_aggregates(plan, level, made)


class _Meshes:
    """Writes each mesh once, as a class prim that shapes refer to."""

    def __init__(self, home: Any, meshes: list[dict[str, Any]]) -> None:
        self._home, self._meshes, self._paths = home, meshes, dict[int, Any]()

    def path(self, number: int) -> Any:
        if number not in self._paths:
            points = np.reshape(self._meshes[number]["vertices"], (-1, 3))
            corners = (
                self._meshes[number]["triangles"] or convex_hull.triangles(points).ravel().tolist()
            )
            prim = _define(self._home, f"Mesh{number}", "Mesh")
            prim.specifier, self._paths[number] = pxr("Sdf").SpecifierClass, prim.path
            put(prim, "points", "point3f[]", usd.vectors(points))
            put(prim, "extent", "float3[]", usd.vectors([points.min(axis=0), points.max(axis=0)]))
            put(prim, "faceVertexIndices", "int[]", corners)
            put(prim, "faceVertexCounts", "int[]", [3] * (len(corners) // 3))
            put(prim, "subdivisionScheme", "token", "none", True)
        return self._paths[number]


def _add_shape(
    body: Any, form: dict[str, Any], pose: Floats, body_matrix: Floats, meshes: _Meshes
) -> Any:
    kind = form["type"]
    prim = _define(body, "Collider", {"box": "Cube", "convex": "Mesh"}.get(kind, kind.title()))
    _apply(prim, "PhysicsCollisionAPI")
    put(prim, "purpose", "token", "guide", True)
    if "mesh" in form:
        _apply(prim, "PhysicsMeshCollisionAPI")
        prim.referenceList.Prepend(pxr("Sdf").Reference(primPath=meshes.path(form["mesh"])))
        put(
            prim, "physics:approximation", "token", "none" if kind == "mesh" else "convexHull", True
        )
    else:
        radius, half = form.get("radius", 1.0), form.get("half_height", 0.0)
        half_extents = np.array([radius + half, radius, radius])
        put(prim, "extent", "float3[]", usd.vectors([-half_extents, half_extents]))
        if kind == "box":
            put(prim, "size", "double", 2 * radius)
        else:
            put(prim, "radius", "double", radius)
    if kind == "capsule":
        put(prim, "height", "double", 2 * form["half_height"])
        put(prim, "axis", "token", "X", True)
    world = pose @ np.diag([*form.get("half_extents", form.get("scale", (1, 1, 1))), 1])
    # Nothing can undo a parent that is scaled flat.
    is_flat = np.linalg.cond(body_matrix[:3, :3]) > 1e7
    local = world if is_flat else np.linalg.solve(body_matrix, world)
    put(prim, "xformOp:transform", "matrix4d", pxr("Gf").Matrix4d(local.T.tolist()))
    order = ["!resetXformStack!", "xformOp:transform"] if is_flat else ["xformOp:transform"]
    put(prim, "xformOpOrder", "token[]", order, True)
    return prim


def _add_materials(home: Any, level: Level, shapes: dict[int, Any]) -> None:
    paths = {}
    for material in level.materials:
        prim = _define(home, pxr("Tf").MakeValidIdentifier(f"Material_{material.name}"), "Material")
        _apply(prim, "PhysicsMaterialAPI")
        put(prim, "tussock:material", "string", material.name)
        put(prim, "physics:staticFriction", "float", material.friction)
        put(prim, "physics:dynamicFriction", "float", material.friction)
        put(prim, "physics:restitution", "float", material.bounce)
        paths[material] = prim.path
    for index, prim in shapes.items():
        if own := level.templates[level.shapes[index].template].material:
            _apply(prim, "MaterialBindingAPI")
            _relate(prim, "material:binding:physics", [paths[own]])


def _add_scene(plan: ExportPlan, home: Any, level: Level) -> None:
    scene = _define(home, "Scene", "PhysicsScene")
    if level.broad_phase in ("SAP", "MBP", "GPU"):
        _apply(scene, "PhysxSceneAPI")
        put(scene, "physxScene:broadphaseType", "token", level.broad_phase, True)
    if level.broad_phase in ("MBP", "ABP"):
        plan.notes.append(f"NVIDIA's USD runtime uses PABP in place of {level.broad_phase}.")


def _add_bodies(
    plan: ExportPlan, level: Level, bodies: dict[int, Any], shapes: Iterable[int]
) -> None:
    masks = level.filters.notify_mask
    notifying = {level.shapes[index].actor for index in shapes if np.take(masks, index)}
    reporting = []
    for index, prim in bodies.items():
        actor = level.actors[index]
        if actor.body != "static":
            _apply(prim, "PhysicsRigidBodyAPI")
            put(prim, "physics:kinematicEnabled", "bool", actor.body == "kinematic")
        for name, value in actor.weight.items():
            _apply(prim, "PhysicsMassAPI")
            # USD's density is for a cubic unit of the stage.
            metres = level.metres_per_unit if name == "density" else 1
            put(prim, f"physics:{name}", "float", value * metres**3)
        if actor.body != "static" and index in notifying:
            _apply(prim, "PhysxContactReportAPI")
            put(prim, "physxContactReport:threshold", "float", 0.0)
            reporting.append(actor.id)
    plan.note(
        "USD reports all of a body's contacts, not only the pairs that notify, for", reporting
    )


def _add_groups(home: Any, level: Level, shapes: dict[int, Any]) -> None:
    """Adds the collision groups.

    NVIDIA's runtime keeps one group for each collider, so each set of exceptions gets its own
    group.
    """
    table, scope = level.table, _define(home, "Groups", "Scope")
    members: dict[tuple[int, int], list[Any]] = {(bit, 0): [] for _, bit, _ in table.groups}
    for index, prim in shapes.items():
        own = level.filters.at(index)
        members.setdefault((int(own.bit), int(own.ignored & own.row)), []).append(prim.path)
    names, prims = identifiers.of_groups(table), {}
    for bit, ignored in members:
        title = next(group.name for group in table.groups if group.bit == bit)
        name = names[bit] + (f"_without_{ignored:08x}" if ignored else "")
        prims[bit, ignored] = _define(scope, name, "PhysicsCollisionGroup")
        put(prims[bit, ignored], "tussock:group", "string", title)
    for (bit, ignored), prim in prims.items():
        accepted = table.collide_masks[bit] & ~ignored
        denied = [
            p.path for (b, theirs), p in prims.items() if not accepted >> b & 1 or theirs >> bit & 1
        ]
        _relate(prim, "physics:filteredGroups", denied)
        _relate(prim, "collection:colliders:includes", members[bit, ignored])


def _close_aggregates(plan: ExportPlan, level: Level, shapes: dict[int, Any]) -> None:
    """Turns off self-collision. USD has no aggregates, so the members filter one another."""
    closed: dict[int, list[int]] = {}
    for index in shapes:
        if (aggregate := int(np.take(level.filters.aggregate, index))) >= 0:
            closed.setdefault(aggregate, []).append(index)
    too_large = []
    for aggregate, indices in closed.items():
        if len(indices) * (len(indices) - 1) // 2 > _MAX_FILTERED_PAIRS:
            too_large.append(level.aggregates[aggregate].id)
            continue
        others: dict[int, list[Any]] = {}
        for first, second in combinations(indices, 2):
            if level.shapes[first].actor != level.shapes[second].actor:
                others.setdefault(first, []).append(shapes[second].path)
        for index, paths in others.items():
            _apply(shapes[index], "PhysicsFilteredPairsAPI")
            _relate(shapes[index], "physics:filteredPairs", paths)
    plan.note("Too large to list their pairs in USD, so these collide with themselves", too_large)


def _define(parent: Any, name: str, kind: str) -> Any:
    sdf, given, number = pxr("Sdf"), name, len(parent.nameChildren)
    while given in parent.nameChildren:
        given, number = f"{name}_{number}", number + 1
    return sdf.PrimSpec(parent, given, sdf.SpecifierDef, kind)


def _apply(prim: Any, *schemas: str) -> None:
    """Applies API schemas by name, since Blender's USD does not know PhysX's schemas."""
    known = prim.GetInfo("apiSchemas").GetAddedOrExplicitItems()
    prim.SetInfo("apiSchemas", pxr("Sdf").TokenListOp.Create(prependedItems=[*known, *schemas]))


def _relate(prim: Any, name: str, paths: list[Any]) -> None:
    if paths:
        pxr("Sdf").RelationshipSpec(prim, name, False).targetPathList.explicitItems = paths
