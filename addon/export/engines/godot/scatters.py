"""Describes what is drawn: MultiMesh chunks for scatters, meshes that bend, and hidden meshes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ....blender.units import metres_per_unit
from ....core.arrays import Floats, grouped
from ....spatial import affine
from ....spatial.rotations import Y_UP
from ...instancers import ExportNode
from ...instances import Batch
from ...plan import ExportPlan
from ...temporary_scene import NUMBER, TemporaryScene
from ...writers.gltf_file import GltfFile
from . import cells, tints
from .winds import Winds

_CHUNK_METRES = 32.0
# Fewer instances than this are not worth a draw call of their own.
_USUAL_CHUNK = 200
# A plant that lies flat has moved its tip by 1.41 times its length.
_SWING = 1.5
_OF_SPECIES = ("foliage", "arch", "opens")


def describe(
    temporary: TemporaryScene, file: GltfFile, entries: dict[ExportNode, Any], winds: Winds
) -> dict[str, Any]:
    plan, batches = temporary.plan, {batch.node: batch for batch in temporary.batches}
    found: dict[str, list[Any]] = {"hidden": [], "shape_keys": [], "meshes": [], "scatters": []}
    for node, entry in entries.items():
        batch = batches.get(node)
        drawn = file.content["nodes"][entry["children"][0]] if batch else entry
        if "mesh" not in drawn:
            continue
        if node.properties.get("hidden"):
            found["hidden"].append(node.number)
            continue
        if weights := file.content["meshes"][drawn["mesh"]].get("weights"):
            found["shape_keys"].append({"node": node.number, "weights": weights})
        wind, margin = winds.index_of(node), node.properties.get("reach", 0) * _SWING
        common = {"node": node.number, "wind": wind, "margin": margin, "tinted": []}
        if "opens" in node.properties:
            common |= {key: node.properties[key] for key in _OF_SPECIES if key in node.properties}
        if batch:
            # Negative numbers are free, and the importer removes this node.
            drawn.setdefault("extras", {})[NUMBER] = common["mesh_node"] = -1 - node.number
            own = _scatter(plan, file, batch, drawn["mesh"], wind >= 0)
            scale = float(np.sqrt(np.square(batch.matrices[:, :3, :3]).sum(axis=1).max()))
            found["scatters"].append(common | own | {"margin": margin * scale})
        elif single := _single(temporary, file, node, drawn["mesh"]):
            found["scatters"].append(common | {"mesh_node": node.number} | single)
        elif wind >= 0:
            radius = plan.options.chunk_size if "chunk" in node.properties else None
            found["meshes"].append(common | {"draw_distance": _draw_distance(plan, radius)})
    return found


def _scatter(
    plan: ExportPlan, file: GltfFile, batch: Batch, mesh: int, bends: bool
) -> dict[str, Any]:
    usable = {a.name: v for a, v in batch.attributes.items() if v.shape[1] >= 3}
    colors = [each.name for each in batch.attributes if "COLOR" in each.data_type]
    tint = tints.choose(plan, file.content, mesh, batch.prototype.data.materials, usable, colors)
    # Instances inherit the UV maps of their ground, which the artist never asked for.
    names = {each.name for each in batch.attributes if each.data_type != "FLOAT2"}
    plan.note(
        "A MultiMesh has room for only a tint, so these attributes of instances are left out",
        sorted(names - {tint.attribute}),
    )
    data = None
    if tint.attribute is not None or bends:
        values = None if tint.attribute is None else usable[tint.attribute]
        data = _instance_data(len(batch.matrices), values, batch.columns.get("plant"))
    chunks = list(_chunks(plan, file, batch, data))
    return {"tinted": tint.surfaces, "has_data": data is not None, "chunks": chunks}


def _single(
    temporary: TemporaryScene, file: GltfFile, node: ExportNode, mesh: int
) -> dict[str, Any] | None:
    """Returns a MultiMesh of one, for an object that shares its mesh but has data of its own."""
    plant, tint = node.properties.get("plant"), tints.InstanceTint(None, [])
    if usable := [name for name, values in node.attributes.items() if np.size(values) >= 3]:
        materials = temporary.materials_of(node)
        tint = tints.choose(temporary.plan, file.content, mesh, materials, usable)
    if plant is None and tint.attribute is None:
        return None
    values = None if tint.attribute is None else np.array([node.attributes[tint.attribute]])
    data = _instance_data(1, values, None if plant is None else np.array([plant]))
    view = file.add_view(np.append(np.eye(4)[:3], data).astype("<f4").tobytes())
    chunk = {"name": "Copy", "count": 1, "view": view, "position": (0, 0, 0)}
    chunks = [chunk | {"is_mirrored": False, "draw_distance": 0}]
    return {"tinted": tint.surfaces, "has_data": True, "chunks": chunks}


def _draw_distance(plan: ExportPlan, radius: float | None) -> float:
    """Godot measures to a chunk's middle, and the chunk's nearest plant must not vanish early."""
    if radius is None or not plan.options.draw_distance:
        return 0
    return (plan.options.draw_distance + radius) * metres_per_unit(plan.scene)


def _instance_data(count: int, colors: Floats | None, plants: Floats | None) -> Floats:
    """Returns (n, 8): a colour, then the plant's phase, pace and freedom, and 1 if it has those."""
    data = np.zeros((count, 8), np.float32)
    data[:, :4] = 1
    if colors is not None:
        data[:, :3] = colors[:, :3]
    if plants is not None:
        data[:, 4:7], data[:, 7] = plants[:, 1:], 1
    return data


def _chunks(
    plan: ExportPlan, file: GltfFile, batch: Batch, data: Floats | None
) -> Iterator[dict[str, Any]]:
    unit, options = metres_per_unit(plan.scene), plan.options
    in_world = affine.transform_points(batch.to_world, batch.matrices[:, :3, 3])
    size = options.chunk_size or _CHUNK_METRES / unit
    usual_count = 0 if options.chunk_size or options.draw_distance else _USUAL_CHUNK
    for cell, members in cells.of(in_world[:, :2], size, usual_count):
        matrices = Y_UP @ batch.matrices[members, :3]
        matrices[:, :, :3] = matrices[:, :, :3] @ Y_UP.T
        for is_mirrored, indices in grouped(np.linalg.det(matrices[:, :, :3]) < 0):
            own, rows = matrices[indices], members[indices]
            middle = ((own[:, :, 3].min(axis=0) + own[:, :, 3].max(axis=0)) / 2).astype(np.float32)
            own[:, :, 3] -= middle
            buffer = (-own if is_mirrored else own).reshape(-1, 12)
            if data is not None:
                buffer = np.hstack([buffer, data[rows]])
            radius = float(np.linalg.norm(np.ptp(in_world[rows], axis=0))) / 2
            yield {
                "name": f"Chunk_{cell}_mirrored" if is_mirrored else f"Chunk_{cell}",
                "count": len(rows),
                "view": file.add_view(buffer.astype("<f4").tobytes()),
                "position": middle.tolist(),
                "is_mirrored": is_mirrored,
                "draw_distance": _draw_distance(plan, radius),
            }
