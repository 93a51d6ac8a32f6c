"""Adds the plain nodes to a glTF file, as copies of the models that Blender has written."""

from __future__ import annotations

from itertools import count
from typing import Any

from mathutils import Matrix

from ...core import collector
from ...core.arrays import Floats
from ..temporary_scene import NUMBER, TemporaryScene

_AT_REST = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}


@collector.paused()
def add(content: dict[str, Any], temporary: TemporaryScene) -> None:
    if not temporary.plain:
        return
    nodes, scene = content.setdefault("nodes", []), content["scenes"][0]
    places = {entry.get("extras", {}).get(NUMBER): index for index, entry in enumerate(nodes)}
    # The first copy of each model takes its place, so no other node's index changes.
    free: dict[Any, int] = {
        prototype: places[node.number] for prototype, node in temporary.models.items()
    }
    models = {prototype: nodes[index] for prototype, index in free.items()}
    scene["nodes"] = sorted({*scene.get("nodes", ())} - {*free.values()})
    own_names, poses = temporary.plan.names, dict[int, dict[str, Any]]()
    taken = {
        *own_names.values(),
        *(entry["name"] for n, entry in enumerate(nodes) if n not in free.values()),
    }
    for name, node, prototype, _, matrix in temporary.plain:
        if id(matrix) not in poses:
            poses[id(matrix)] = _pose(matrix)
        model = models[prototype] if prototype else {}
        extras = model.get("extras", {}) | node.attributes | {NUMBER: node.number}
        entry = model | poses[id(matrix)]
        entry["name"], entry["extras"] = own_names.get(node) or _numbered(name, taken), extras
        places[node.number] = index = free.pop(prototype, len(nodes))
        nodes[index : index + 1] = [entry]
    changed = {id(scene["nodes"]): scene["nodes"]}
    for each in temporary.plain:
        parent = each.parent and nodes[places[each.parent.number]]
        siblings = parent.setdefault("children", []) if parent else scene["nodes"]
        changed.setdefault(id(siblings), siblings).append(places[each.node.number])
    for siblings in changed.values():
        siblings.sort(key=lambda index: nodes[index]["name"].lower())


def _pose(matrix: Floats) -> dict[str, Any]:
    """Splits a matrix as Blender's exporter does, and leaves out the parts that do nothing."""
    parts: Any = Matrix(matrix.tolist()).decompose()
    (x, y, z), turn, (wide, deep, tall) = parts
    w, i, j, k = turn.normalized()
    pose = {"translation": [x, z, 0 - y], "rotation": [i, k, 0 - j, w], "scale": [wide, tall, deep]}
    return {name: values for name, values in pose.items() if values != _AT_REST[name]}


def _numbered(name: str, taken: set[str]) -> str:
    numbers = (f"{name}.{number:03}" for number in count(1))
    given = next(each for each in numbers if each not in taken) if name in taken else name
    taken.add(given)
    return given
