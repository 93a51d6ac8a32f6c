"""USD: Blender writes the scene, and point instancers and the features' prims are added after."""

from __future__ import annotations

import json
import re
from importlib import import_module
from pathlib import Path, PureWindowsPath
from typing import Any

import bpy
import numpy as np

from ...blender.units import metres_per_unit
from ...core.errors import TussockError
from ...spatial import rotations
from ..instances import Batch, by_name
from ..options import ExportOptions
from ..plan import ExportPlan
from ..temporary_scene import NUMBER, PREFIX, TemporaryScene, flat
from . import operators

ROOT = "/root"

_OPERATOR, _USERS = "wm.usd_export", "userProperties:"
# Where Blender's exporter puts images.
_IMAGE_FOLDER = "textures"
_FOUR_FLOATS = "float4[]", "Vec4f", np.float32
# For each type of attribute: the type of its primvar, that type's array, and the array's numbers.
_PRIMVARS: dict[str, tuple[str, str, type]] = {
    "BOOLEAN": ("bool[]", "Bool", np.bool_),
    "INT8": ("int[]", "Int", np.intc),
    "INT": ("int[]", "Int", np.intc),
    "INT32_2D": ("int2[]", "Vec2i", np.intc),
    "FLOAT": ("float[]", "Float", np.float32),
    "FLOAT2": ("float2[]", "Vec2f", np.float32),
    "FLOAT_VECTOR": ("float3[]", "Vec3f", np.float32),
    "FLOAT_COLOR": ("color4f[]", "Vec4f", np.float32),
    "BYTE_COLOR": ("color4f[]", "Vec4f", np.float32),
    "QUATERNION": _FOUR_FLOATS,
}


def pxr(module: str) -> Any:
    """Imports an OpenUSD module. Raises `ImportError` if Blender was built without USD."""
    try:
        return import_module(f"pxr.{module}")
    except ImportError:
        # The bpy wheel keeps pxr off sys.path until this call.
        getattr(bpy.utils, "expose_bundled_modules", lambda: None)()
        return import_module(f"pxr.{module}")


def why_unavailable() -> str | None:
    try:
        if operators.exists(_OPERATOR) and pxr("Sdf"):
            return None
    except ImportError:
        pass
    return "This Blender was built without USD's Python module. Use one from blender.org, or glTF."


def put(prim: Any, name: str, type_name: str, value: Any, is_uniform: bool = False) -> None:
    """Sets an attribute of a prim in a layer. `type_name` is spelled as in a .usda file."""
    sdf = pxr("Sdf")
    variability = sdf.VariabilityUniform if is_uniform else sdf.VariabilityVarying
    known = prim.attributes.get(name)
    spec = known or sdf.AttributeSpec(prim, name, sdf.ValueTypeNames.Find(type_name), variability)
    spec.default = value


def vectors(values: Any, type_name: str = "Vec3f") -> Any:
    return getattr(pxr("Vt"), f"{type_name}Array").FromNumpy(
        np.ascontiguousarray(values, np.float32)
    )


def properties_in(path: Path) -> dict[str, Any]:
    """Reads the properties that list a USD file's side files."""
    try:
        layer = pxr("Sdf").Layer.OpenAsAnonymous(str(path))
    except pxr("Tf").ErrorException:
        return {}
    names = {key: f"{ROOT}.{_USERS}{PREFIX}{key}" for key in ("files", "bends")}
    found = {key: layer.GetAttributeAtPath(name) for key, name in names.items()}
    return {key: json.loads(each.default) for key, each in found.items() if each}


def write(temporary: TemporaryScene, options: ExportOptions) -> None:
    plan = temporary.plan
    for batch in temporary.batches:
        temporary.add(batch.prototype.name, batch.prototype, temporary.objects[batch.node])
    _rename_clashes_with_parents(temporary)
    temporary.number_nodes()
    temporary.write_properties()
    # An open binary layer keeps its file mapped, and Windows cannot replace such a file.
    unfinished = plan.path.with_stem(f"{plan.path.stem}.unfinished")
    with temporary.as_the_scene():
        operators.run(
            _OPERATOR,
            unfinished,
            # A render's evaluation would leave out the colliders that are hidden from render.
            evaluation_mode="VIEWPORT",
            root_prim_path=ROOT,
            export_custom_properties=True,
            export_animation=options.animation,
            export_textures=True,
            # The default writes the base mesh, and leaves subdividing to the reader.
            export_subdivision="TESSELLATE",
            # A curve's surface is written as a mesh, which is what a game draws.
            export_curves=False,
            export_points=False,
            export_volumes=False,
            convert_world_material=False,
            allow_unicode=True,
        )
    try:
        _finish(temporary, unfinished)
    except pxr("Tf").ErrorException as error:
        raise TussockError(f"USD could not finish the file: {str(error).strip()}") from error
    unfinished.unlink()


def _rename_clashes_with_parents(temporary: TemporaryScene) -> None:
    """Renames a child or its parent's data if USD spells both alike, which would merge them."""
    for obj in temporary.objects.values():
        data = obj.parent and obj.parent.data
        if data and _letters(data.name) == _letters(obj.name):
            block, prefix = (obj, "Object") if data.library else (data, "Data")
            temporary.plan.changes.set(block, "name", f"{prefix} {block.name}")


def _letters(name: str) -> str:
    return re.sub(r"^\d|[\W_]", "", name)


def _finish(temporary: TemporaryScene, unfinished: Path) -> None:
    # An anonymous layer is never cached under the file's name, so the layer closes on return.
    plan, sdf = temporary.plan, pxr("Sdf")
    layer = sdf.Layer.OpenAsAnonymous(str(unfinished))
    prims, paths = list(layer.rootPrims), {}
    for prim in prims:
        prims += prim.nameChildren.values()
        if marker := prim.attributes.get(_USERS + NUMBER):
            paths[marker.default] = prim.path
            prim.RemoveProperty(marker)
    objects = set(paths.values())
    for node, obj in temporary.objects.items():
        if node.number in paths and not plan.options.animation:
            _hold_pose(layer.GetPrimAtPath(paths[node.number]), obj)
        if node.number not in paths and node.properties.keys() - {"hidden"}:
            raise TussockError(f'Blender\'s exporter left out "{obj.name}". Rename it.')
        if node.number in paths and node.properties.get("hidden"):
            for child in layer.GetPrimAtPath(paths[node.number]).nameChildren:
                if child.path not in objects:
                    put(child, "visibility", "token", "invisible")
    for batch in temporary.batches:
        _make_instancer(layer.GetPrimAtPath(paths[batch.node.number]), batch)
    _place_images(plan, [prim for prim in prims if prim.typeName == "Shader"])
    for key, value in (plan.properties | plan.side_files.properties()).items():
        put(layer.GetPrimAtPath(ROOT), _USERS + PREFIX + key, "string", flat(value))
    layer.pseudoRoot.SetInfo("metersPerUnit", metres_per_unit(plan.scene))
    for writer in plan.usd_writers:
        writer(layer, paths)
    if not layer.Export(str(plan.path)):
        raise OSError(0, "USD could not save it")


def _hold_pose(prim: Any, obj: Any) -> None:
    """Writes shape key values and a rig's pose, which Blender writes only as animation."""
    keys = getattr(obj.data, "shape_keys", None)
    for skeleton in (each for each in prim.nameChildren if each.typeName == "Skeleton"):
        if obj.type == "ARMATURE":
            bones = [obj.pose.bones[bone.name] for bone in obj.data.bones]
            local = (
                b.parent.matrix.inverted_safe() @ b.matrix if b.parent else b.matrix for b in bones
            )
            matrices = np.array([each.transposed() for each in local]).reshape(-1, 4, 4)
            posed = pxr("Vt").Matrix4dArray.FromNumpy(matrices.astype(np.float64))
            put(skeleton, "restTransforms", "matrix4d[]", posed, True)
        elif keys:
            values = [0.0 if key.mute else key.value for key in keys.key_blocks[1:]]
            for animation in skeleton.nameChildren:
                put(animation, "blendShapeWeights", "float[]", values)


def _place_images(plan: ExportPlan, shaders: list[Any]) -> None:
    drafted = plan.path.with_name(_IMAGE_FOLDER)
    folder = plan.side_files.place_images(drafted) if drafted.is_dir() else _IMAGE_FOLDER
    for shader in shaders:
        if (file := shader.attributes.get("inputs:file")) and file.default:
            name = PureWindowsPath(file.default.path).name
            file.default = pxr("Sdf").AssetPath(f"./{folder}/{name}")


def _make_instancer(prim: Any, batch: Batch) -> None:
    frames, scales, _ = rotations.decomposed(batch.matrices[:, :3, :3])
    prim.typeName, vt = "PointInstancer", pxr("Vt")
    prototypes = pxr("Sdf").RelationshipSpec(prim, "prototypes", False)
    prototypes.targetPathList.explicitItems = [prim.nameChildren[0].path]
    put(prim, "protoIndices", "int[]", vt.IntArray(len(scales)))
    put(prim, "positions", "point3f[]", vectors(batch.matrices[:, :3, 3]))
    put(prim, "scales", "float3[]", vectors(scales))
    quaternions = rotations.quaternions(frames)
    # Older readers know only `orientations`, which holds half floats.
    put(prim, "orientations", "quath[]", vt.QuathArray.FromNumpy(quaternions.astype(np.float16)))
    put(prim, "orientationsf", "quatf[]", vectors(quaternions, "Quatf"))
    for name, values in batch.columns.items():
        _put_primvar(prim, PREFIX + name, _FOUR_FLOATS, values)
    for name, (attribute, values) in by_name(batch.attributes, _identifier).items():
        _put_primvar(prim, name, _PRIMVARS[attribute.data_type], values)


def _put_primvar(prim: Any, name: str, types: tuple[str, str, type], values: Any) -> None:
    type_name, array, number = types
    numbers: Any = np.ascontiguousarray(values[:, 0] if values.shape[1] == 1 else values, number)
    put(prim, f"primvars:{name}", type_name, getattr(pxr("Vt"), f"{array}Array").FromNumpy(numbers))
    prim.attributes[f"primvars:{name}"].SetInfo("interpolation", "vertex")


def _identifier(name: str) -> str:
    is_valid = pxr("Sdf").Path.IsValidIdentifier(name)
    return name if is_valid else str(pxr("Tf").MakeValidIdentifier(name))
