"""The octree against `scene.ray_cast`, `BVHTree` and Embree, through the public API."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from importlib import import_module, util
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from tools import scenery, session

from . import levels, memory
from .measure import Results, Row, each, medians, once


def _warm_rays(
    work: str, picker: Any, rays: list[Any], stock_rays: int, max_ratio: float | None
) -> Row:
    ours, stock = each(picker.ray, rays), each(levels.stock_ray_cast(), rays[:stock_rays])
    ours(), stock()
    our_time, stock_time = medians(ours, stock, rounds=5)
    return Row(work, our_time / len(rays), stock_time / stock_rays, levels.STOCK, max_ratio)


def instances(api: Any) -> Results:
    for count, max_ratio, stock_rays in (100_000, 1 / 25, 10), (1_000_000, 1 / 250, 2):
        session.clear_scene()
        size = levels.meadow(count)
        picker, rays = api.picker(), levels.listed(*levels.rays(300, size))
        memory.wake()
        first = once(each(picker.ray, rays[:1])), once(each(levels.stock_ray_cast(), rays[:1]))
        yield _warm_rays(f"Warm ray among {count:,} instances", picker, rays, stock_rays, max_ratio)
    yield Row("First ray among those 1,000,000, reading included", *first, levels.STOCK)
    level = [((-size / 2, y, 0.9), (1, 0.1, 0)) for y in np.linspace(-size / 3, size / 3, 50)]
    yield _warm_rays("Warm ray that skims their tips", picker, level, 2, None)
    ours, stock = medians(
        each(picker.ray, rays[:1]),
        each(levels.stock_ray_cast(), rays[:1]),
        rounds=3,
        before=lambda: (scenery.cube("Added"), levels.evaluate()),
    )
    yield Row("First ray after adding an object to them", ours, stock, levels.STOCK)
    yield f"The index of 1,000,000 instances takes {picker.summary().bytes / 2**20:.0f} MiB."


def objects(api: Any) -> Results:
    random, rock = np.random.default_rng(0), scenery.ball("Rock", detail=3)
    for spot in random.uniform(-150, 150, (9_999, 2)):
        last = scenery.add("Rock", rock.data, (*spot, 0))
        last.rotation_euler, last.scale = random.uniform(0, 6, 3), random.uniform(0.8, 2, 3)
    levels.evaluate()
    # Aimed at objects, since a miss is much cheaper for the octree alone.
    origins, _ = levels.rays(300, 300)
    targets = np.array([obj.location[:] for obj in bpy.data.objects])[
        random.integers(9_999, size=300)
    ]
    picker, rays = api.picker(), levels.listed(origins, targets - origins)
    yield _warm_rays("Warm ray among 10,000 objects", picker, rays, 20, 1 / 5)

    def move() -> None:
        last.location = (*random.uniform(-150, 150, 2), 0)
        levels.evaluate()

    ours, stock = medians(
        each(picker.ray, rays[:1]), each(levels.stock_ray_cast(), rays[:1]), rounds=21, before=move
    )
    yield Row("First ray after moving one of them", ours, stock, levels.STOCK, 1)


def building(api: Any) -> Results:
    rays = levels.listed(*levels.rays(1, 100))

    ours, stock = medians(
        lambda: api.picker().ray(*rays[0]),
        lambda: levels.stock_ray_cast()(*rays[0]),
        rounds=5,
        before=levels.large_terrain,
    )
    first_pick = Row("First pick on that mesh, reading included", ours, stock, levels.STOCK, 1)

    (source,) = import_module(f"{session.EXTENSION}.scene.index.registry").current().surfaces()
    mesh = source.triangle_mesh()
    ours, stock = medians(
        lambda: type(mesh)(mesh.positions, mesh.triangles).build(),
        lambda: BVHTree.FromObject(bpy.data.objects["Ground"], levels.evaluate()),
    )
    yield Row("Build for 1,000,000 triangles", ours, stock, "`BVHTree.FromObject`", 0.5)
    yield first_pick
    mixed = np.random.default_rng(0).permutation(mesh.triangles)
    shuffled = scenery.add("Shuffled", scenery.mesh("Shuffled", mesh.positions.T, mixed))
    ours, stock = medians(
        lambda: type(mesh)(mesh.positions, mixed).build(),
        lambda: BVHTree.FromObject(shuffled, levels.evaluate()),
    )
    bpy.data.objects.remove(shuffled)
    yield Row("Build for the same triangles in random order", ours, stock, "`BVHTree.FromObject`")
    share = mesh.build().nbytes / len(mesh.triangles)
    yield f"That tree takes {share:.1f} bytes a triangle beyond the geometry (target: 25)."


def loading(api: Any) -> Results:
    with tempfile.TemporaryDirectory() as folder:
        picker, path = api.picker(), Path(folder, "index")
        levels.large_terrain()
        picker.save_index(path)
        times = medians(
            lambda: picker.load_index(path), picker.prepare, before=levels.large_terrain
        )
    yield Row("Load that mesh's saved index", times[0], times[1], "building it")


def triangles(api: Any) -> Results:
    ground = levels.large_terrain()
    picker, (origins, directions) = api.picker(), levels.rays(100_000, 100)
    rays = levels.listed(origins, directions)
    yield _warm_rays("One warm ray at that mesh", picker, rays[:3000], 3000, 8)

    tree: Any = BVHTree.FromObject(ground, levels.evaluate())
    works = [lambda: picker.rays(origins, directions), each(tree.ray_cast, rays)]
    if util.find_spec("embreex"):
        works.append(_embree(ground.data, origins, directions))
    ours, loop, *embree = medians(*works)
    yield Row("100,000 rays at it", ours, loop, "`BVHTree` loop", 1)
    yield from (Row("The same rays", ours, time, "Embree", 2.5) for time in embree)


def floors(api: Any) -> Results:
    scenery.quad("Ground", size=100)
    rays = levels.listed(*levels.rays(3000, 100))
    yield _warm_rays("One warm ray at a single quad", api.picker(), rays, 3000, None)


def layers(api: Any) -> Results:
    """Times rays at ten sheets of hills, one above another, of 1,000,000 triangles in all."""
    sheets = [scenery.terrain("Sheet", 224, 100) for _ in range(10)]
    for number, sheet in enumerate(sheets):
        sheet.location.z = -2 * number
    with bpy.context.temp_override(active_object=sheets[0], selected_editable_objects=sheets):
        bpy.ops.object.join()
    if util.find_spec("embreex"):
        origins, directions = levels.rays(100_000, 100)
        aside = scenery.quad("Aside", (1000, 0, 0), 100).location
        ours, floor, embree = medians(
            partial(api.picker().rays, origins, directions),
            partial(api.picker().rays, origins + np.array(aside), directions),
            _embree(sheets[0].data, origins, directions),
        )
        yield Row("100,000 rays at ten layers of hills", ours, embree, "Embree", 2.5)
        yield Row("The floor: those rays at a single quad", floor, embree, "Embree at the layers")


def uneven(api: Any) -> Results:
    """Times rays at a 2 m prop of 327,680 triangles, joined to a terrain 10 km wide."""
    prop = scenery.ball("Prop", (0, 0, 5), detail=8)
    origins, directions = levels.rays(2000, 1.4)
    picker, rays = (
        api.picker(),
        levels.listed(origins + np.array([0, 0, 8]), directions * (0.1, 0.1, 1)),
    )
    work = each(picker.ray, rays)
    work()
    (alone,) = medians(work)
    ground = scenery.terrain("Ground", 300, 10_000)
    with bpy.context.temp_override(active_object=prop, selected_editable_objects=[prop, ground]):
        bpy.ops.object.join()
    work()
    (joined,) = medians(work)
    yield Row(
        "Warm ray at a dense prop joined to a 10 km terrain",
        joined / 2000,
        alone / 2000,
        "the prop alone",
    )


def _embree(mesh: Any, origins: Any, directions: Any) -> Callable[[], Any]:
    scene = import_module("embreex.rtcore_scene").EmbreeScene()
    points, corners = (
        np.empty((len(mesh.vertices), 3), "f"),
        np.empty((len(mesh.loop_triangles), 3), "i"),
    )
    mesh.vertices.foreach_get("co", points.ravel())
    mesh.loop_triangles.foreach_get("vertices", corners.ravel())
    import_module("embreex.mesh_construction").TriangleMesh(scene, points, corners)
    rays = origins.astype("f"), directions.astype("f")
    scene.run(*rays)
    return lambda: scene.run(*rays, output=1)


BENCHMARKS = (instances, objects, building, loading, triangles, floors, layers, uneven)
