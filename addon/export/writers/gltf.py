"""glTF: Blender writes each mesh once, and the properties, colours and copies are added after."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...blender.units import metres_per_unit
from ...core.arrays import Floats
from ...core.errors import TussockError
from ...scene.instances.attributes import INTEGER_TYPES
from ...spatial import rotations
from ...spatial.rotations import Y_UP
from ..instancers import ExportNode
from ..instances import Batch, by_name
from ..materials.surfaces import UNLIT
from ..options import ExportOptions
from ..temporary_scene import NUMBER, PREFIX, TemporaryScene
from ..vertex_layers import COLOR_ATTRIBUTE
from . import gltf_nodes, operators
from .gltf_file import IMAGE_FOLDER, GltfFile, json_in

_OPERATOR, _INSTANCING = "export_scene.gltf", "EXT_mesh_gpu_instancing"
_UNLIT = "KHR_materials_unlit"
_USUAL_NODES, _MAX_NODES = 50_000, 1_000_000
_UNSIGNED_BYTE = 5121
# Y_UP only swaps and flips axes, which is quicker than multiplying by it.
_Y_UP_AXES, _Y_UP_SIGNS = abs(Y_UP).argmax(axis=1), Y_UP.sum(axis=1)


def why_unavailable() -> str | None:
    return None if operators.exists(_OPERATOR) else "Enable the glTF 2.0 add-on in Preferences."


def properties_in(path: Path) -> dict[str, Any]:
    extras = json_in(path)["scenes"][0]["extras"]
    return {key.removeprefix(PREFIX): extras[key] for key in extras if key.startswith(PREFIX)}


def write(temporary: TemporaryScene, options: ExportOptions) -> None:
    plan, copies = temporary.plan, sum(len(batch.matrices) for batch in temporary.batches)
    if options.instances == "nodes" and copies > _MAX_NODES:
        raise TussockError(
            f"That would write {copies:,} nodes for instances, and the most is {_MAX_NODES:,}. "
            "Write them for the GPU instead."
        )
    is_packed = options.instances == "gpu" or (
        options.instances == "auto" and copies > _USUAL_NODES
    )
    if is_packed and options.instances == "auto":
        plan.notes.append(
            f"The {copies:,} instances use {_INSTANCING}, which the engine must read. Godot "
            "refuses such a file, and Unity's glTFast makes an object of each. Choose your engine."
        )
    if metres_per_unit(plan.scene) != 1:
        plan.notes.append("glTF takes a unit to be a metre, so the scene's Unit Scale is lost.")
    if is_packed:
        plan.note(
            "GPU instancing holds floats, which round the large numbers in",
            _attributes_too_large(temporary),
        )
    file = exported(temporary)

    def add_instances(entries: dict[ExportNode, Any]) -> None:
        for batch in (each for each in temporary.batches if each.node in entries):
            entry = entries[batch.node]
            if "mesh" in (drawn := file.content["nodes"][entry["children"][0]]):
                (_pack if is_packed else _unpack)(file, drawn, entry, batch)

    finish(file, temporary, add_instances)


def exported(temporary: TemporaryScene, **settings: Any) -> GltfFile:
    """Runs Blender's exporter. Each batch's node gets one child, which shows the batch's mesh."""
    plan, animation = temporary.plan, temporary.plan.options.animation
    for batch in temporary.batches:
        temporary.add(batch.prototype.name, batch.prototype, temporary.objects[batch.node])
    temporary.number_nodes()
    usual = {
        "export_format": "GLB" if plan.path.suffix == ".glb" else "GLTF_SEPARATE",
        "use_active_scene": True,
        # Without this, the exporter follows children into other scenes.
        "use_selection": True,
        "export_texture_dir": IMAGE_FOLDER,
        "export_apply": True,
        "export_extras": True,
        "export_attributes": True,
        "export_lights": True,
        "export_cameras": True,
        "export_current_frame": True,
        "export_rest_position_armature": animation,
        "export_animations": animation,
    }
    with temporary.as_the_scene():
        operators.run(_OPERATOR, plan.path, **usual | settings)
    file = GltfFile(plan.path)
    gltf_nodes.add(file.content, temporary)
    return file


def finish(
    file: GltfFile, temporary: TemporaryScene, add_data: Callable[[dict[ExportNode, Any]], None]
) -> None:
    """Adds the properties, calls `add_data` with each node's entry in the file, and saves."""
    content, plan = file.content, temporary.plan
    nodes, numbered = content.get("nodes", []), {}
    for entry in *nodes, *content["scenes"]:
        extras = entry.get("extras", {})
        extras.pop("tussock_collision", None)
        numbered[extras.pop(NUMBER, -1)] = entry
    colors = [
        _name_color(content, mesh, plan.options.color_first) for mesh in content.get("meshes", ())
    ]
    batches, entries = {batch.node for batch in temporary.batches}, {}
    for node, name in temporary.names().items():
        if (entry := numbered.get(node.number)) is None:
            if node.properties.keys() - {"hidden"}:
                raise TussockError(f'Blender\'s exporter left out "{name}". Check its parent.')
            continue
        entry["name"] = plan.names.get(node, entry["name"])
        drawn = nodes[entry["children"][0]] if node in batches else entry
        if "mesh" in drawn and (color := colors[drawn["mesh"]]) is not None:
            node.properties["color_set"] = color
        entry.setdefault("extras", {}).update(_prefixed(node.properties))
        entries[node] = entry
    add_data(entries)
    for entry in nodes:
        if entry.get("extras") == {}:
            del entry["extras"]
    for mesh in content.get("meshes", ()):
        mesh["name"] = plan.mesh_names.get(mesh["name"], mesh["name"])
    _mark_unlit(content)
    written = [image.get("name", "") for image in content.get("images", ())]
    plan.note(
        "Blender's glTF exporter leaves out these UDIM images, so bake each to a single image",
        (name for stem, name in plan.tiled_images.items() if not any(stem in n for n in written)),
    )
    file.place_side_files(plan.side_files)
    scene, own = content["scenes"][0], _prefixed(plan.properties | plan.side_files.properties())
    scene.update(name=plan.scene.name, extras=scene.get("extras", {}) | own)
    file.save()


def _mark_unlit(content: dict[str, Any]) -> None:
    for material in content.get("materials", ()):
        if material.get("extras", {}).pop(UNLIT, False):
            material.setdefault("extensions", {})[_UNLIT] = {}
            _list_extension(content, "extensionsUsed", _UNLIT)
            if not material["extras"]:
                del material["extras"]


def _list_extension(content: dict[str, Any], key: str, name: str) -> None:
    content[key] = list(dict.fromkeys([*content.get(key, ()), name]))


def _attributes_too_large(temporary: TemporaryScene) -> Iterator[str]:
    for batch in temporary.batches:
        for attribute, values in batch.attributes.items():
            if attribute.data_type in INTEGER_TYPES and abs(values).max() > 2**24:
                yield attribute.name


def _name_color(content: dict[str, Any], mesh: dict[str, Any], is_first: bool) -> int | None:
    """Turns the data's attribute into a colour set, and returns the set's index."""
    every = [
        each["attributes"] for each in mesh["primitives"] if COLOR_ATTRIBUTE in each["attributes"]
    ]
    if not every:
        return None
    # Blender pads with a white set of bytes, which the data may replace.
    is_padding = all(
        "COLOR_0" in each
        and content["accessors"][each["COLOR_0"]]["componentType"] == _UNSIGNED_BYTE
        for each in every
    )
    count = max(sum(name.startswith("COLOR_") for name in each) for each in every)
    index = 0 if is_padding or is_first else count
    for attributes in every:
        data = attributes.pop(COLOR_ATTRIBUTE)
        sets = [attributes.get(f"COLOR_{number}", data) for number in range(count)]
        if is_padding:
            sets[index] = data
        else:
            sets.insert(index, data)
        attributes |= {f"COLOR_{number}": each for number, each in enumerate(sets)}
    return index


def _pack(file: GltfFile, drawn: dict[str, Any], _parent: dict[str, Any], batch: Batch) -> None:
    arrays = {name.upper(): values for name, values in _transforms(batch).items()}
    arrays |= {f"_{PREFIX}{name}".upper(): values for name, values in batch.columns.items()}
    arrays |= {f"_{name}": each[1] for name, each in by_name(batch.attributes, str.upper).items()}
    attributes = {name: file.add_accessor(values) for name, values in arrays.items()}
    drawn.setdefault("extensions", {})[_INSTANCING] = {"attributes": attributes}
    for key in "extensionsUsed", "extensionsRequired":
        _list_extension(file.content, key, _INSTANCING)


def _unpack(file: GltfFile, drawn: dict[str, Any], parent: dict[str, Any], batch: Batch) -> None:
    def rows(arrays: dict[str, Floats]) -> Iterator[dict[str, Any]]:
        lists = {name: values.astype(float).round(7).tolist() for name, values in arrays.items()}
        return ({k: each[row] for k, each in lists.items()} for row in range(len(batch.matrices)))

    nodes, shared = file.content["nodes"], drawn.get("extras", {})
    made = [
        {"name": f"{batch.name}_{row}", "mesh": drawn["mesh"], **pose, "extras": shared | data}
        for row, (pose, data) in enumerate(
            zip(rows(_transforms(batch)), rows(_prefixed(batch.columns)), strict=True)
        )
    ]
    for name, values in batch.listed_attributes().items():
        for node, value in zip(made, values, strict=True):
            node["extras"][name] = value
    drawn.update(made[0])
    parent["children"] += range(len(nodes), len(nodes) + len(made) - 1)
    nodes += made[1:]


def _transforms(batch: Batch) -> dict[str, Floats]:
    count = len(batch.matrices)
    turns, scales = np.empty((count, 4), np.float32), np.empty((count, 3), np.float32)
    for part in (slice(n, n + rotations.CHUNK) for n in range(0, count, rotations.CHUNK)):
        linear = batch.matrices[part][:, _Y_UP_AXES][:, :, _Y_UP_AXES] * np.outer(
            _Y_UP_SIGNS, _Y_UP_SIGNS
        )
        frames, scales[part], _ = rotations.decomposed(linear)
        turns[part] = rotations.quaternions(frames)
    return {"translation": batch.matrices[:, :3, 3] @ Y_UP.T, "rotation": turns, "scale": scales}


def _prefixed(properties: dict[str, Any]) -> dict[str, Any]:
    return {PREFIX + key: value for key, value in properties.items()}
