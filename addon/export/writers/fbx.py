"""FBX: every instance is an object that shares its mesh, and all data is in user properties."""

from __future__ import annotations

import json
import mmap
import re
from pathlib import Path
from typing import Any

from mathutils import Matrix

from ..instancers import ExportNode
from ..options import ExportOptions
from ..temporary_scene import PREFIX, TemporaryScene, flat, refuse_past_the_limit
from . import operators

_OPERATOR = "export_scene.fbx"
# Matches a text user property: the name, type, label and flags, and then the value's length.
_PROPERTY = re.compile(rb"tussock_(files|bends)S.{4}KStringS.{4}S.{4}[A+]*US(.{4})", re.DOTALL)


def why_unavailable() -> str | None:
    return None if operators.exists(_OPERATOR) else "Enable the FBX add-on in Preferences."


def properties_in(path: Path) -> dict[str, Any]:
    """Reads the properties that list an FBX file's side files."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = [(m[1], m.end(), int.from_bytes(m[2], "little")) for m in _PROPERTY.finditer(data)]
        return {key.decode(): json.loads(data[at : at + length]) for key, at, length in found}


def write(temporary: TemporaryScene, options: ExportOptions, **settings: Any) -> None:
    refuse_past_the_limit(
        len(temporary.objects) + sum(len(batch.matrices) for batch in temporary.batches)
    )
    for batch in temporary.batches:
        parent, digits = temporary.objects[batch.node], len(str(len(batch.matrices)))
        attributes = batch.listed_attributes()
        for row, matrix in enumerate(batch.matrices.tolist()):
            copy = temporary.add(f"{parent.name[:50]}_{row:0{digits}}", batch.prototype, parent)
            copy.matrix_parent_inverse = Matrix(matrix)
            for name, values in batch.columns.items():
                copy[PREFIX + name] = flat(values[row].tolist())
            for name, listed in attributes.items():
                copy[name] = listed[row]
    plan = temporary.plan
    temporary.add("Tussock", None, None, ExportNode(plan.properties | plan.side_files.properties()))
    temporary.write_properties()
    with temporary.as_the_scene():
        operators.run(
            _OPERATOR,
            plan.path,
            use_custom_props=True,
            # The default leaves a scale of 100 on every root.
            apply_scale_options="FBX_SCALE_ALL",
            mesh_smooth_type="FACE",
            add_leaf_bones=False,
            # The file is drafted elsewhere, so a relative path to an image would be wrong.
            path_mode="COPY",
            embed_textures=True,
            bake_anim=options.animation,
            bake_anim_use_all_actions=False,
            bake_anim_use_nla_strips=False,
            **settings,
        )
