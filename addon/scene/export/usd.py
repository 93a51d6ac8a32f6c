"""USD: Blender writes the scene, and point instancers and the features' prims are added after."""

from __future__ import annotations

import re
from importlib import import_module
from typing import Any

import bpy
import numpy as np

from ...spatial import rotations
from ...spatial.errors import TussockError
from ..units import metres_per_unit
from . import exporters
from .assembly import NUMBER, PREFIX, Assembly, flat
from .options import Options
from .stand_ins import Batch

ROOT = "/root"

_OPERATOR, _USERS = "wm.usd_export", "userProperties:"


def pxr(module: str) -> Any:
    """One of OpenUSD's modules. Raises `ImportError` where Blender has none."""
    try:
        return import_module(f"pxr.{module}")
    except ImportError:
        # The bpy wheel keeps it off the path until it is asked.
        getattr(bpy.utils, "expose_bundled_modules", lambda: None)()
        return import_module(f"pxr.{module}")


def obstacle() -> str | None:
    try:
        if exporters.exists(_OPERATOR) and pxr("Sdf"):
            return None
    except ImportError:
        pass
    return "This Blender was built without USD's Python module. Use one from blender.org, or glTF."


def put(prim: Any, name: str, kind: str, value: Any, is_uniform: bool = False) -> None:
    """An attribute of a prim in a layer. `kind` is its type as a .usda file spells it."""
    sdf = pxr("Sdf")
    variability = sdf.VariabilityUniform if is_uniform else sdf.VariabilityVarying
    known = prim.attributes.get(name)
    spec = known or sdf.AttributeSpec(prim, name, sdf.ValueTypeNames.Find(kind), variability)
    spec.default = value


def vectors(values: Any, kind: str = "Vec3f") -> Any:
    return getattr(pxr("Vt"), f"{kind}Array").FromNumpy(np.ascontiguousarray(values, np.float32))


def write(assembly: Assembly, options: Options) -> None:
    stage = assembly.stage
    for batch in assembly.batches:
        assembly.add(batch.model.name, batch.model, assembly.objects[batch.node])
    _part_from_parents(assembly)
    assembly.number_nodes()
    assembly.write_properties()
    with assembly.as_the_scene():
        exporters.run(
            _OPERATOR,
            stage.path,
            # A render's evaluation would leave out the colliders that are hidden from it.
            evaluation_mode="VIEWPORT",
            root_prim_path=ROOT,
            export_custom_properties=True,
            export_animation=options.animation,
            export_textures=True,
            # A curve's surface is written as a mesh, which is what a game draws.
            export_curves=False,
            export_points=False,
            export_volumes=False,
            convert_world_material=False,
            allow_unicode=True,
        )
    try:
        _finish(assembly)
    except pxr("Tf").ErrorException as error:
        raise TussockError(f"USD could not finish the file: {str(error).strip()}") from error


def _part_from_parents(assembly: Assembly) -> None:
    """Blender would write a child and its parent's data as one prim, if USD spells them alike."""
    for obj in assembly.objects.values():
        data = obj.parent and obj.parent.data
        if data and _letters(data.name) == _letters(obj.name):
            block, prefix = (obj, "Object") if data.library else (data, "Data")
            assembly.stage.changes.set(block, "name", f"{prefix} {block.name}")


def _letters(name: str) -> str:
    return re.sub(r"^\d|[\W_]", "", name)


def _finish(assembly: Assembly) -> None:
    # An anonymous layer is never cached under the file's name, and does not hold the file open.
    stage, sdf = assembly.stage, pxr("Sdf")
    layer = sdf.Layer.OpenAsAnonymous(str(stage.path))
    prims, paths = list(layer.rootPrims), {}
    for prim in prims:
        prims += prim.nameChildren.values()
        if marker := prim.attributes.get(_USERS + NUMBER):
            paths[marker.default] = prim.path
            prim.RemoveProperty(marker)
    for node, obj in assembly.objects.items():
        if node.number not in paths and node.properties.keys() - {"hidden"}:
            raise TussockError(f'Blender\'s exporter left out "{obj.name}". Rename it.')
        if node.number in paths and node.properties.get("hidden"):
            for child in layer.GetPrimAtPath(paths[node.number]).nameChildren:
                if child.typeName != "Xform":
                    put(child, "visibility", "token", "invisible")
    for batch in assembly.batches:
        _make_instancer(layer.GetPrimAtPath(paths[batch.node.number]), batch)
    for key, value in stage.properties.items():
        put(layer.GetPrimAtPath(ROOT), _USERS + PREFIX + key, "string", flat(value))
    layer.pseudoRoot.SetInfo("metersPerUnit", metres_per_unit(stage.scene))
    for writer in stage.usd_writers:
        writer(layer, paths)
    if not layer.Export(str(stage.path)):
        raise OSError(0, "USD could not save it")


def _make_instancer(prim: Any, batch: Batch) -> None:
    frames, scales, _ = rotations.decomposed(batch.matrices[:, :3, :3])
    prim.typeName, vt = "PointInstancer", pxr("Vt")
    prototypes = pxr("Sdf").RelationshipSpec(prim, "prototypes", False)
    prototypes.targetPathList.explicitItems = [prim.nameChildren[0].path]
    put(prim, "protoIndices", "int[]", vt.IntArray(len(scales)))
    put(prim, "positions", "point3f[]", vectors(batch.matrices[:, :3, 3]))
    put(prim, "scales", "float3[]", vectors(scales))
    turns = rotations.quaternions(frames)
    # Older readers know only the first, which holds halves.
    put(prim, "orientations", "quath[]", vt.QuathArray.FromNumpy(turns.astype(np.float16)))
    put(prim, "orientationsf", "quatf[]", vectors(turns, "Quatf"))
    for name, values in batch.columns.items():
        put(prim, f"primvars:{PREFIX}{name}", "float4[]", vectors(values, "Vec4f"))
        prim.attributes[f"primvars:{PREFIX}{name}"].SetInfo("interpolation", "vertex")
