"""Reads meshes in Edit Mode into arrays, and writes their selection."""

from __future__ import annotations

import re
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import bmesh
import bpy
import numpy as np

from ...blender import compat, mesh_arrays
from ...core.arrays import Bools, Floats, Ints
from ...scene.index.records import make_record
from ...scene.index.scene_index import Index
from ...scene.index.visibility import Presence, member
from ...scene.instances.contents import NO_ID, Reading, moved, single, transposed
from ...scene.meshes import CopiedMesh, mesh_of
from ...scene.parts import Display, Part

# The element types, in the order of `mesh_select_mode`.
VERTEX, EDGE, FACE = range(3)

# Modifiers that only move vertices, or that put new vertices after the edit mesh's vertices.
_KEEP_VERTICES = re.compile(
    "ARMATURE|CAST|CURVE|DISPLACE|HOOK|LATTICE|MESH_CACHE|MIRROR|SHRINKWRAP|SUBSURF|WARP|WAVE"
    "|.*DEFORM|.*SMOOTH"
)


@dataclass(frozen=True, eq=False)
class EditMesh:
    """A mesh in Edit Mode, as arrays.

    `matrix` is (3, 4). `mesh` has only the triangles of unhidden faces, and may have none. Face i
    has the corners face_starts[i] : face_starts[i + 1]. `shown` and `selected` are indexed by
    element type.
    """

    uid: int
    matrix: Floats
    mesh: CopiedMesh
    edges: Ints
    face_starts: Ints
    corner_vertices: Ints
    corner_edges: Ints
    shown: tuple[Bools, Bools, Bools]
    selected: tuple[Bools, Bools, Bools]


def edited_objects() -> list[Any]:
    """Returns one object per mesh in Edit Mode, preferring the active object for a shared mesh."""
    layer: Any = bpy.context.view_layer
    objects = [obj for obj in layer.objects if obj and obj.type == "MESH" and obj.mode == "EDIT"]
    objects.sort(key=lambda obj: obj == layer.objects.active)
    return list({obj.data: obj for obj in objects}.values())


def read(obj: Any) -> EditMesh:
    # The copy is outside the file, so reading changes nothing and triggers no update.
    with compat.temp_data() as scratch:
        copy = scratch.meshes.new("Edit Mesh")
        bmesh.from_edit_mesh(obj.data).to_mesh(copy)
        elements = copy.vertices, copy.edges, copy.polygons
        shown = [~_flags(copy, f".hide_{n}", len(k)) for n, k in zip(_NAMES, elements, strict=True)]
        chosen = [
            _flags(copy, f".select_{n}", len(k)) for n, k in zip(_NAMES, elements, strict=True)
        ]
        mesh = CopiedMesh(copy)
        mesh.reshape(_as_shown(obj, mesh.positions), shown[FACE])
        starts = mesh_arrays.read(copy.polygons, "loop_start", 1, np.uint32)[:, 0]
        return EditMesh(
            obj.session_uid,
            np.array(obj.matrix_world, np.float32)[:3],
            mesh,
            mesh_arrays.edges(copy),
            np.append(starts, np.intp(len(copy.loops))).astype(np.intp),
            _numbers(copy, ".corner_vert"),
            _numbers(copy, ".corner_edge"),
            (shown[VERTEX], shown[EDGE], shown[FACE]),
            (chosen[VERTEX], chosen[EDGE], chosen[FACE]),
        )


def index_of(edit_meshes: list[EditMesh], objects: list[Any]) -> Index:
    """Returns an index of the edit meshes' faces as occluders, without modifiers or materials."""
    index, blocks = Index(), {}
    for edited, obj in zip(edit_meshes, objects, strict=True):
        if edited.mesh.has_faces:
            part = Part(edited.mesh, (), Display.SURFACE, "MESH", edited.uid)
            placed = moved(single(part, NO_ID, 0), transposed(obj.matrix_world))
            reading = Reading(placed, frozenset())
            record, blocks[edited.uid] = make_record(
                reading, Display.SURFACE, index.prototypes, None
            )
            index.records[edited.uid], index.members[edited.uid] = (
                record,
                member(obj, Presence.SHOWN),
            )
    index.placements.update(blocks)
    return index


def select(obj: Any, edited: EditMesh, element_type: int, wanted: Bools, only: bool) -> bool:
    """Selects exactly the `wanted` elements of one type. `only` deselects everything else.

    Returns whether anything had to be written.
    """
    editable: Any = bmesh.from_edit_mesh(obj.data)
    elements, current = (
        (editable.verts, editable.edges, editable.faces),
        edited.selected[element_type],
    )
    writes = [(element_type, current & ~wanted, False), (element_type, wanted & ~current, True)]
    modes = bpy.context.scene.tool_settings.mesh_select_mode  # type: ignore[union-attr]
    if only and any(modes[:element_type]):
        finest = list(modes).index(True)
        writes = [(finest, edited.selected[finest], False), (element_type, wanted, True)]
    if not any(flags.any() for _, flags, _ in writes):
        return False
    for level, flags, value in writes:
        sequence = elements[level]
        sequence.ensure_lookup_table()
        for number in np.flatnonzero(flags).tolist():
            sequence[number].select = value
    editable.select_flush_mode()
    editable.select_history.validate()
    if hasattr(editable, "uv_select_sync_valid"):
        editable.uv_select_sync_valid = False
    bmesh.update_edit_mesh(obj.data, loop_triangles=False, destructive=False)
    return True


_NAMES = ("vert", "edge", "poly")


def _flags(mesh: Any, name: str, count: int) -> Bools:
    attribute = mesh.attributes.get(name)
    if attribute is None:
        return np.zeros(count, bool)
    return mesh_arrays.read(attribute.data, "value", 1, np.bool_)[:, 0]


def _numbers(mesh: Any, name: str) -> Ints:
    if not len(mesh.loops):
        return np.empty(0, np.int32)
    return mesh_arrays.read(mesh.attributes[name].data, "value", 1, np.int32)[:, 0]


def _as_shown(obj: Any, positions: Floats) -> Floats:
    """Returns the vertex positions after the On Cage modifiers, or `positions` if unknown."""
    stack = [each for each in obj.modifiers if each.show_viewport and each.show_in_editmode]
    on_cage = max((index + 1 for index, each in enumerate(stack) if each.show_on_cage), default=0)
    if not on_cage or not all(_KEEP_VERTICES.fullmatch(each.type) for each in stack[:on_cage]):
        return positions
    # Python cannot read the On Cage result, so the later modifiers are turned off for a moment.
    with ExitStack() as undo:
        for each in stack[on_cage:]:
            undo.callback(setattr, each, "show_in_editmode", True)
            each.show_in_editmode = False
        with mesh_of(obj.evaluated_get(bpy.context.evaluated_depsgraph_get())) as mesh:
            moved_to = mesh_arrays.positions(mesh)
    count = positions.shape[1]
    return moved_to[:, :count].copy() if moved_to.shape[1] >= count else positions
