"""The id pass and the compute rays, on whatever renderer this machine has."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from mathutils.bvhtree import BVHTree

from tools import scenery, session

from . import levels
from .measure import Results, Row, each, medians


def gpu_pixels(api: Any) -> Results:
    picker, hybrid_times = api.picker(), []
    for count in 100_000, 1_000_000:
        session.clear_scene()
        size = levels.meadow(count)
        # The same height at both sizes, so that each pick looks through as many plants.
        view = api.View.from_camera(scenery.camera((0, -size / 2, 25), (0, 50 - size / 2, 0)))
        pixels = [(x, y) for x in range(100, 1920, 180) for y in range(50, 700, 70)]
        hybrid = each(lambda x, y, view=view: picker.pick(view, x, y, "hybrid"), pixels)
        hybrid()
        hybrid_times.append(medians(hybrid)[0] / len(pixels))
        if count == 100_000:
            yield from _beside_others(picker, view, pixels, hybrid)
    fewer, more = hybrid_times
    yield Row("Warm hybrid pick among 1,000,000", more, fewer, "among 100,000", 2)
    yield f"The renderer is {import_module(f'{session.EXTENSION}.picking.gpu.context').renderer()}."


def _beside_others(picker: Any, view: Any, pixels: list[Any], hybrid: Any) -> Results:
    works = (
        hybrid,
        lambda: picker.id_image(view, "gpu"),
        each(levels.stock_ray_cast(), [view.ray(*pixel) for pixel in pixels[:10]]),
        each(lambda x, y: picker.pick(view, x, y, "octree"), pixels),
    )
    medians(*works, rounds=1)
    ours, full, stock, octree = medians(*works, rounds=3)
    ours /= len(pixels)
    yield Row("Warm hybrid pick among 100,000", ours, full, "a 1920x1080 id pass", 1 / 50)
    yield Row("The same pick", ours, stock / 10, levels.STOCK, 1 / 5)
    yield Row("The same pick", ours, octree / len(pixels), "by the octree")
    small = [lambda m=m: picker.id_image(view, m, step=6) for m in ("hybrid", "octree")]
    by_hybrid, by_octree = medians(*small, rounds=3)
    yield Row("A 320x180 hybrid id image of them", by_hybrid, by_octree, "by the octree")


def gpu_rays(api: Any) -> Results:
    ground = levels.large_terrain()
    picker, (origins, directions) = api.picker(), levels.rays(1_000_000, 100)
    tree: Any = BVHTree.FromObject(ground, levels.evaluate())
    works = (
        lambda: picker.rays(origins, directions, method="gpu"),
        each(tree.ray_cast, levels.listed(origins, directions)),
        lambda: picker.rays(origins, directions, method="octree"),
    )
    works[0]()
    ours, loop, octree = medians(*works, rounds=3)
    yield Row("1,000,000 compute rays at 1,000,000 triangles", ours, loop, "`BVHTree` loop", 1)
    yield Row("The same rays", ours, octree, "by the octree")


BENCHMARKS = (gpu_pixels, gpu_rays)
