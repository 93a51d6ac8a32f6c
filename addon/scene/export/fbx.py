"""FBX: every instance is an object that shares its mesh, and all data is in user properties."""

from __future__ import annotations

from mathutils import Matrix

from . import exporters
from .assembly import PREFIX, Assembly, flat, refuse_past_the_limit
from .options import Options
from .stage import Node

_OPERATOR = "export_scene.fbx"


def obstacle() -> str | None:
    return None if exporters.exists(_OPERATOR) else "Enable the FBX add-on in Preferences."


def write(assembly: Assembly, options: Options) -> None:
    refuse_past_the_limit(
        len(assembly.objects) + sum(len(batch.matrices) for batch in assembly.batches)
    )
    for batch in assembly.batches:
        holder, digits = assembly.objects[batch.node], len(str(len(batch.matrices)))
        for row, matrix in enumerate(batch.matrices.tolist()):
            copy = assembly.add(f"{holder.name[:50]}_{row:0{digits}}", batch.model, holder)
            copy.matrix_parent_inverse = Matrix(matrix)
            for name, values in batch.columns.items():
                copy[PREFIX + name] = flat(values[row].tolist())
    assembly.add("Tussock", None, None, Node(assembly.stage.properties))
    assembly.write_properties()
    with assembly.as_the_scene():
        exporters.run(
            _OPERATOR,
            assembly.stage.path,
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
        )
