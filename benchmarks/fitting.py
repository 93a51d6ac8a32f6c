"""Fit Collider, beside Blender's Convex Hull operator and CoACD alone."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector, noise

from tools import scenery, session

from .measure import Results, Row, once

_PROPS = 200


def _props() -> list[Any]:
    """Lumpy, turned rocks of 642 vertices, each with a mesh of its own."""
    session.clear_scene()
    random, ball, found = np.random.default_rng(0), scenery.ball("Ball", detail=4), []
    for number in range(_PROPS):
        mesh, shift = ball.data.copy(), random.uniform(0, 99)
        for vertex in mesh.vertices:
            vertex.co *= 1 + 0.15 * noise.noise(vertex.co + Vector((shift,) * 3))
        mesh.transform(
            Matrix.Rotation(number, 4, (1, 2, 3)) @ Matrix.Diagonal((*random.uniform(0.3, 1, 3), 1))
        )
        found.append(scenery.add("Rock", mesh, (3 * number, 0, 0)))
    bpy.data.objects.remove(ball)
    bpy.context.evaluated_depsgraph_get()
    return found


def _stock_hulls(props: list[Any]) -> None:
    context: Any = bpy.context
    for obj in props:
        context.view_layer.objects.active = obj
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.convex_hull()
        bpy.ops.object.mode_set(mode="OBJECT")


def fitting_props(api: Any) -> Results:
    baseline = once(partial(_stock_hulls, _props()))
    for shape in "box", "sphere", "capsule", "cylinder", "convex":
        props = _props()
        ours = once(partial(api.collision().fit_colliders, props, shape))
        yield Row(f"Fit {_PROPS} props: {shape}", ours, baseline, "Convex Hull on each", 5)


def fitting_concave_meshes(api: Any) -> Results:
    coacd = import_module("coacd")
    meshes, hulls, gaps = (
        import_module(f"{session.EXTENSION}.collision.generate.{name}")
        for name in ("model_mesh", "hulls", "gaps")
    )
    coacd.set_log_level("error")
    bpy.ops.mesh.primitive_torus_add(major_segments=32, minor_segments=12, minor_radius=0.3)
    context: Any = bpy.context
    ring, found = context.object, []
    ours = once(lambda: found.append(api.collision().fit_collider(ring, "decomposed")))
    mesh = meshes.read([ring], np.eye(4))
    alone = partial(coacd.run_coacd, coacd.Mesh(mesh.points, mesh.triangles), max_convex_hull=16)
    baseline = once(lambda: found.append(alone()))
    fit, parts = found
    theirs = gaps.Ruler(mesh, [hulls.of(points, 0.001) for points, _ in parts]).largest()
    yield Row("Decompose a ring of 768 triangles", ours, baseline, "CoACD alone")
    yield (
        f"The ring is 2.6 m wide. Tussock gives it {len(fit.objects)} hulls of {fit.points} "
        f"points, with gaps of {100 * fit.sticking_out:.1f} cm out and "
        f"{100 * fit.standing_off:.1f} cm off. CoACD alone gives {len(parts)} of "
        f"{sum(len(points) for points, _ in parts)}, with {100 * theirs[0]:.1f} and "
        f"{100 * theirs[1]:.1f} cm."
    )


BENCHMARKS = (fitting_props, fitting_concave_meshes)
