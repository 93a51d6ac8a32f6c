"""Editing a million plants, beside one evaluation of the unedited scatter."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from tools import scenery, session

from . import levels
from .measure import Results, Row, medians

_PLANTS, _EDITS, _AREAS, _SIZE = 1_000_000, 10_000, 20, 500
_EVALUATION = "an evaluation"


def _module(name: str) -> Any:
    return import_module(f"{session.EXTENSION}.{name}")


def _hills(name: str, plant: Any, is_stock: bool) -> Any:
    """Blender's Scatter on Surface, or the fewest nodes that give random turns and sizes."""
    ground = scenery.terrain(name, 256, _SIZE)
    density = _PLANTS / sum(each.area for each in ground.data.polygons)
    if is_stock:
        scenery.scatter_on_surface(ground, Object=plant, Density=density, Randomize=True)
    else:
        scenery.scatter_over(ground, density, plant)
    return ground


def _level(is_stock: bool) -> tuple[Any, Any, Any]:
    """Returns a scatter, a hidden twin that stays unedited, and another plant."""
    session.clear_scene()
    kit = scenery.kit("Kit")
    plant, fern = (scenery.add(n, scenery.crossed_cards(n, 2), collection=kit) for n in "AB")
    ground, twin = (_hills(name, plant, is_stock) for name in ("Ground", "Twin"))
    levels.evaluate()
    twin.hide_set(True)
    return ground, twin, fern


def editing_plants(api: Any) -> Results:
    for name, is_stock in ("Scatter on Surface", True), ("Bare nodes", False):
        if not is_stock or bpy.app.version >= (5, 0):
            for row in chain(_events(api, is_stock), _evaluations(api, is_stock)):
                yield row._replace(work=f"{name}: {row.work}")


def _evaluate(scatter: Any) -> None:
    scatter.update_tag(refresh={"DATA"})
    levels.evaluate()


def _some_plants(api: Any, ground: Any, count: int) -> Any:
    camera = scenery.camera((0, 0, 90), type="ORTHO", ortho_scale=_SIZE)
    view = api.View.from_camera(camera, 500, 500)
    whole = [(0, 0), (500, 0), (500, 500), (0, 500)]
    every = api.picker().marquee(view, whole, "origin", include=lambda obj: obj == ground).instances
    return every[np.random.default_rng(0).choice(len(every), count, replace=False)]


def _evaluations(api: Any, is_stock: bool) -> Iterator[Row]:
    ground, twin, fern = _level(is_stock)
    plants, random = _some_plants(api, ground, _EDITS), np.random.default_rng(1)

    def row(work: str, max_ratio: float | None = None) -> Row:
        times = medians(partial(_evaluate, ground), partial(_evaluate, twin), rounds=9)
        return Row(f"evaluate with {work}", times[0], times[1], _EVALUATION, max_ratio)

    api.transform_instances(plants[: _EDITS // 2], Matrix.Translation((0.5, 0, 0)))
    api.remove_instances(plants[_EDITS // 2 :])
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    for middle in random.uniform(-200, 200, (_AREAS, 2)):
        api.keep_clear(ground, middle + 10 * np.c_[np.cos(angles), np.sin(angles)])
    yield row("5,000 moved, 5,000 removed and 20 areas", 1.5)
    places = random.uniform(-200, 200, (1000, 2))
    matrices = [Matrix.Translation((x, y, scenery.hills(x, y))) for x, y in places]
    api.add_instances(ground, fern, matrices)
    yield row("those and 1,000 painted")

    tree, geometry, result = scenery.node_modifier(floor := _hills("Floor", fern, is_stock))
    first = scenery.node(
        tree,
        "FunctionNodeCompare",
        {"A": scenery.node(tree, "GeometryNodeInputIndex"), "B": 0.5},
        operation="LESS_THAN",
    )
    inputs = {"Geometry": geometry, "Selection": first}
    scenery.feed(
        result, scenery.node(tree, "GeometryNodeDeleteGeometry", inputs, domain="INSTANCE")
    )
    times = medians(partial(_evaluate, floor), partial(_evaluate, twin), rounds=9)
    yield Row("the floor, one Delete Geometry node", times[0], times[1], _EVALUATION)


def _events(api: Any, is_stock: bool) -> Iterator[Row]:
    ground, twin, fern = _level(is_stock)
    changes, moves, strokes = map(_module, ("editing.changes", "editing.moves", "editing.strokes"))
    surfaces, index = _module("editing.ground"), _module("scene.index.registry")
    evaluation, hundred = partial(_evaluate, twin), _some_plants(api, ground, 100)
    state: dict[str, Any] = {}

    def begin() -> None:
        rows = _module("editing.targets").rows_of(index.current(), hundred)
        (state["plants"],) = _module("editing.plants").at_rows(rows)
        state["ground"] = surfaces.Ground()

    def drag() -> Any:
        old = state["plants"].matrices
        return moves.following(state["ground"], ground, old, moves.moved(old, np.array([1, 0, 0])))

    def confirm() -> None:
        changes.change([changes.PlantChange(state["plants"], drag())])
        levels.evaluate()

    def row(work: str, ours: Any, max_ratio: float | None, **options: Any) -> Row:
        times = medians(ours, evaluation, **options)
        return Row(work, times[0], times[1], _EVALUATION, max_ratio)

    begin()
    yield row("a drag event, for 100 plants", drag, 0.1)
    yield row("confirm it, with the evaluation", confirm, 2, before=begin)

    def after_an_edit() -> None:
        begin()
        confirm()

    yield row("then read the plants again, for the next edit", begin, None, before=after_an_edit)
    begin()
    planting = strokes.Planting([fern], 2, 0.7, 1, 0, 6, 0, (0.8, 1.2), 0)
    painting = strokes.Painting(state["ground"], ground, planting, 0)
    reaching, xs = strokes.Reaching([ground], (), 2), iter(np.arange(0, 99, 0.5))

    def dabs() -> Any:
        found = state["ground"].cast(np.array([(next(xs), 0, 50.0)]), -surfaces.UP)
        return strokes.Dabs(found.points, found.normals, np.ones(1))

    yield row("a brush event that paints", lambda: painting.paint(dabs()), 0.1)
    yield row("a brush event that erases", lambda: reaching.erase(dabs()), 0.1)

    def store_stroke() -> None:
        changes.add([changes.Addition(ground, [fern], painting.choices, painting.matrices)])
        levels.evaluate()

    yield row("end a stroke, with the evaluation", store_stroke, 2, before=index.current)


BENCHMARKS = (editing_plants,)
