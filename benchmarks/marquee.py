"""Marquees, beside the projections that a script would otherwise do."""

from __future__ import annotations

from functools import partial
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from tools import scenery

from . import levels
from .measure import Results, Row, medians, once

_WIDTH, _HEIGHT = 1920, 1080
_PROJECTION = "NumPy projection"


def overview(api: Any, size: float) -> tuple[Any, Any]:
    """Returns a slanted view that shows a whole square, and the view's matrix to clip space."""
    camera = scenery.camera((0.35 * size, -1.1 * size, 1.1 * size), lens=30, clip_end=5 * size)
    view = api.View.from_camera(camera, _WIDTH, _HEIGHT)
    return view, view.projection.lens @ view.projection.to_view


def _box(left: float, bottom: float, right: float, top: float) -> Any:
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


_HALF = _box(0, 0, _WIDTH / 2, _HEIGHT)
_ANGLES = np.linspace(0, 2 * np.pi, 400, endpoint=False)
LASSO = (_WIDTH / 2, _HEIGHT / 2) + np.c_[1.3 * np.cos(_ANGLES), np.sin(_ANGLES)] * (
    300 + 80 * np.sin(7 * _ANGLES)[:, None]
)


def marquee_of_objects(api: Any) -> Results:
    random = np.random.default_rng(0)
    shared = scenery.ball("Rock", radius=0.6).data
    for location in random.uniform((-100, -100, 0), (100, 100, 0), (9999, 3)):
        scenery.add("Rock", shared, location).rotation_euler = random.uniform(0, 6, 3)
    rocks = list(bpy.data.objects)
    view, to_clip = overview(api, 200)
    matrix = Matrix(to_clip.tolist())

    def project_boxes() -> list[Any]:
        found = []
        for obj in rocks:
            placed = matrix @ obj.matrix_world
            corners = [placed @ Vector((*corner, 1)) for corner in obj.bound_box]
            if min(corner.x / corner.w for corner in corners) < 0:
                found.append(obj)
        return found

    for label in "one mesh", "a mesh each":
        select = partial(api.picker().marquee, view, _HALF)
        count = len(select().objects)
        ours, loop = medians(select, project_boxes)
        yield Row(f"Touch box, {count:,} of 10,000 objects, {label}", ours, loop, "mathutils", 0.1)
        for obj in rocks:
            obj.data = shared.copy()


def marquee_of_instances(api: Any) -> Results:
    view, to_clip = overview(api, levels.meadow(1_000_000))
    picker, matrix = api.picker(), to_clip.astype(np.float32)
    centres = np.random.default_rng(0).uniform(-250, 250, (1_000_000, 3)).astype(np.float32)

    def project() -> Any:
        clip = centres @ matrix[:, :3].T + matrix[:, 3]
        return clip[:, :2] / clip[:, 3:]

    for work, outline, rule, max_ratio in [
        ("Touch box", _HALF, "touch", 5.0),
        ("Touch box", _box(950, 530, 958, 535), "touch", 0.1),
        ("Enclose box", _HALF, "enclose", None),
        ("Center box", _HALF, "center", None),
    ]:
        select = partial(picker.marquee, view, outline, rule)
        count = len(select().instances)
        ours, baseline = medians(select, project, rounds=11)
        yield Row(
            f"{work}, {count:,} of 1,000,000 instances", ours, baseline, _PROJECTION, max_ratio
        )

    def remove_and_evaluate() -> None:
        api.remove_instances(picker.marquee(view, _box(900, 500, 1000, 600)).instances)

    def evaluate_and_index() -> None:
        bpy.data.objects["Ground"].update_tag()
        picker.marquee(view, _HALF)

    plain = once(evaluate_and_index)
    yield Row("Remove a patch of them", once(remove_and_evaluate), plain, "any edit, then a box")


BENCHMARKS = (marquee_of_objects, marquee_of_instances)
