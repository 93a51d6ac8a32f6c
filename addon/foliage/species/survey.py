"""Reads the plants that reach a foliage modifier, from copies in a scene of their own."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender import animation, compat, lookup, mesh_arrays
from ...blender.nodes import groups
from ...blender.temporary import TemporaryEdits, in_scene
from ...core.arrays import Floats, Ints, grouped
from ...core.errors import TussockError
from ...scene import render_detail
from ...scene.instances import reading
from ...scene.instances.contents import ID, NO_ID, PATH, Contents
from ...scene.meshes import MeshSource
from ...scene.parts import PartReader
from ...spatial import affine
from .. import modifier as foliage_modifier
from .. import readback
from ..nodes import probes
from ..nodes.modifier import SPEC
from ..nodes.probes import MARK
from ..rig.shape import PlantMesh

MAX_SPECIES, MAX_VERTICES = 64, 250_000
# On an artist's mesh: the marks that `rig.limbs` reads.
LIMB = "tussock_limb"


class PlantPart(NamedTuple):
    """One thing that an instance shows. `source` is None if the scatter's nodes made it.

    `matrix` takes it to the plant's space, where it has the faces from `first_face` on. `size`
    counts its triangles.
    """

    source: Any
    path: tuple[int, ...]
    is_surface: bool
    matrix: Floats
    size: int
    first_face: int = -1


class PlantKind(NamedTuple):
    """What some instances show. A huge one has no `mesh`.

    `transform` is that of one of them, which is 1 / `share` of their usual size. `sky` is their
    mean of the scatter's Z, in the plant's space.
    """

    parts: list[PlantPart]
    mesh: PlantMesh | None = None
    signature: Any = None
    transform: Floats = np.eye(4)
    materials: tuple[Any, ...] = ()
    share: float = 1.0
    sky: Floats = np.array((0.0, 0.0, 1.0))


class Survey(NamedTuple):
    """A scatter has `kinds`. Other plants have a `mesh`, unless it is too large or has no faces."""

    kinds: list[PlantKind]
    mesh: PlantMesh | None = None


def of(objects: list[Any], scene: Any) -> list[Survey]:
    """Also finds what only a render shows, such as the trees behind a viewport's proxies."""
    if is_editing():
        raise TussockError("Species cannot be found in Edit Mode. Switch to Object Mode first.")
    found = dict(zip(objects, _of(objects, scene, in_detail=False), strict=True))
    if differing := [obj for obj, _ in render_detail.by_object(scene, objects)]:
        for obj, rendered in zip(differing, _of(differing, scene, in_detail=True), strict=True):
            shown = found[obj]
            more = [
                kind
                for kind in rendered.kinds
                if not any(_are_alike(kind, each) for each in shown.kinds)
            ]
            found[obj] = Survey([*shown.kinds, *more][:MAX_SPECIES], rendered.mesh or shown.mesh)
    return list(found.values())


def is_editing() -> bool:
    return bool(bpy.context.mode.startswith("EDIT"))


def _are_alike(first: PlantKind, second: PlantKind) -> bool:
    return first.materials == second.materials and np.array_equal(first.signature, second.signature)


def _of(objects: list[Any], scene: Any, in_detail: bool) -> list[Survey]:
    """The level is not evaluated, and before Blender 4.5 its instances are not listed."""
    with TemporaryEdits() as changes:
        # They stay, as appending takes longer than a survey. With no users, they are not saved.
        groups.bring(probes.OF_SURVEY)
        # A new scene evaluates its animation, which would discard the artist's unkeyed edits.
        for block in animation.blocks():
            changes.callback(animation.restore, block, animation.values(block))
        apart = changes.own(bpy.data.scenes.new("Tussock Survey"))
        apart.frame_current, apart.camera = scene.frame_current, scene.camera
        apart.render.fps, apart.render.fps_base = scene.render.fps, scene.render.fps_base
        pairs = [_probes(changes, obj, apart) for obj in objects]
        if in_detail:
            render_detail.apply(changes, scene, [copy for copy, _ in pairs])
        with in_scene(apart):
            depsgraph = bpy.context.evaluated_depsgraph_get()
            found = reading.read(depsgraph, [copy for copy, _ in pairs], PartReader())
            return [_read(*pair, each.contents) for pair, each in zip(pairs, found, strict=True)]


def _probes(changes: TemporaryEdits, obj: Any, scene: Any) -> tuple[Any, Any]:
    """Returns a marked copy with one instance of each kind, and an object that realizes those."""
    modifier, copy = SPEC.modifier_of(obj), changes.own(obj.copy())
    compat.keep_first_modifiers(copy, copy.modifiers.find(modifier.name))
    copy.hide_viewport, copy.use_simulation_cache = False, False
    if foliage_modifier.setting(modifier, "plants") == "Automatic":
        changes.add_modifier(copy, probes.SAMPLING.shared(), {"Most": MAX_SPECIES})
    inputs = readback.marker_inputs(modifier, 1, bending="Arch", species=None)
    changes.add_modifier(copy, probes.MARKER.shared(), inputs)
    reader = changes.new_object("Reader", changes.own(bpy.data.meshes.new("Reader")))
    inputs = {"Object": copy, "Most Faces": MAX_VERTICES}
    changes.add_modifier(reader, probes.REALIZING.shared(), inputs)
    for each in copy, reader:
        scene.collection.objects.link(each)
    return copy, reader


def _read(copy: Any, reader: Any, contents: Contents) -> Survey:
    mesh = readback.evaluated_mesh(copy) if copy.type == "MESH" else None
    if mesh and MARK + "arm" in mesh.attributes:
        return Survey([], mesh=_own_mesh(mesh) if len(mesh.vertices) <= MAX_VERTICES else None)
    mesh = readback.evaluated_mesh(reader)
    realized = _Realized(mesh) if len(mesh.polygons) else None
    to_local = np.linalg.pinv(np.array(copy.matrix_world))
    kinds = []
    for number, rows in grouped(contents.keys[:, ID]):
        if number != NO_ID:
            parts = [_part(copy, contents, row, to_local) for row in rows]
            shapes = [contents.parts[each].shape for each in contents.part_indices[rows]]
            kinds.append(realized.kind(number, parts, shapes) if realized else PlantKind(parts))
    return Survey(kinds)


def _part(copy: Any, contents: Contents, row: int, to_local: Floats) -> PlantPart:
    part = contents.parts[contents.part_indices[row]]
    source = None if part.source == copy.session_uid else lookup.objects.one(part.source)
    path = tuple(each for each in contents.keys[row, PATH].tolist() if each != NO_ID)
    is_surface = isinstance(part.shape, MeshSource) and part.shape.has_faces
    return PlantPart(
        source,
        path,
        is_surface,
        to_local @ contents.matrices[row].T,
        getattr(part.shape, "size", 0),
    )


def _own_mesh(mesh: Any) -> PlantMesh | None:
    if not len(mesh.polygons):
        return None
    firsts, plant = np.unique(readback.column(mesh, MARK + "plant"), True, True)[1:]
    roots, axes = (readback.column(mesh, MARK + name)[firsts] for name in ("root", "axis"))
    return PlantMesh(
        readback.column(mesh, "position"),
        mesh_arrays.edges(mesh),
        mesh_arrays.faces(mesh).vertices,
        plant,
        roots,
        axes,
        _marks(mesh),
        readback.column(mesh, MARK + "weight") < 1e-3,
    )


def _marks(mesh: Any) -> Ints:
    found = mesh.attributes.get(LIMB)
    if found and (found.domain, found.data_type) == ("POINT", "INT"):
        return readback.column(mesh, LIMB).clip(0, 7)
    return np.zeros(len(mesh.vertices), np.int32)


class _Realized:
    """One instance of each kind, as the nodes realize it."""

    def __init__(self, mesh: Any) -> None:
        self._mesh, self._kind = mesh, readback.column(mesh, MARK + "kind")
        self._points, self._marks = readback.column(mesh, "position"), _marks(mesh)
        self._edges, self._faces = mesh_arrays.edges(mesh), mesh_arrays.faces(mesh)
        self._face_numbers = readback.column(mesh, MARK + "face")

    def kind(self, number: int, parts: list[PlantPart], shapes: list[Any]) -> PlantKind:
        is_own = self._kind == number
        if not (is_drawn := is_own[self._faces.vertices[:, 0]]).any():
            return PlantKind(parts)
        vertices, indices = np.flatnonzero(is_own), is_own.cumsum() - 1

        def of_instance(name: str) -> Any:
            item = self._mesh.attributes[MARK + name].data[int(vertices[0])]
            return np.array(item.vector if hasattr(item, "vector") else item.value, float)

        transform = of_instance("transform").reshape(4, 4)
        undo = np.linalg.pinv(transform)
        up = undo[:3, :3] @ of_instance("axis")
        mesh = PlantMesh(
            self._points[vertices],
            indices[self._edges[is_own[self._edges[:, 0]]]],
            indices[self._faces.vertices[is_drawn]],
            np.zeros(len(vertices), np.int64),
            np.zeros((1, 3)),
            (up / np.linalg.norm(up) if up.any() else np.array((0.0, 0.0, 1.0)))[None],
            self._marks[vertices],
            np.zeros(len(vertices), bool),
        )
        polygons = self._faces.polygons[is_drawn]
        slots = [0] if self._faces.materials is None else self._faces.materials[polygons].tolist()
        listed = [each and each.original for each in self._mesh.materials] or [None]
        parts = [part._replace(matrix=undo @ part.matrix) for part in parts]
        return PlantKind(
            self._with_faces(parts, shapes, mesh, polygons),
            mesh,
            of_instance("kind_signature"),
            transform,
            tuple(
                dict.fromkeys(listed[min(slot, len(listed) - 1)] for slot in dict.fromkeys(slots))
            ),
            float(of_instance("kind_share")),
            of_instance("kind_sky"),
        )

    def _with_faces(
        self, parts: list[PlantPart], shapes: list[Any], mesh: PlantMesh, polygons: Ints
    ) -> list[PlantPart]:
        """Realizing has its own order, so each run of faces takes the part that lies there."""
        is_first = (self._face_numbers[polygons] == 0) & np.r_[True, np.diff(polygons) != 0]
        starts = np.flatnonzero(is_first)
        free = [index for index, part in enumerate(parts) if part.is_surface]
        places = np.array(
            [
                affine.transform_points(
                    parts[each].matrix, shapes[each].positions.T[shapes[each].faces.vertices[0]]
                )
                for each in free
            ]
        ).reshape(-1, 9)
        for start in starts[: len(free)]:
            index = int(np.abs(places - mesh.points[mesh.triangles[start]].ravel()).sum(1).argmin())
            places[index] = np.inf
            first_face = int(polygons[start] - polygons[0])
            parts[free[index]] = parts[free[index]]._replace(first_face=first_face)
        return parts
