"""Reads the data that the shader needs for each vertex, and writes it to a mesh."""

from __future__ import annotations

from typing import Any

import numpy as np
from mathutils import kdtree

from ...blender.units import metres_per_unit
from ...core.arrays import Floats
from ...core.errors import TussockError
from ...foliage import readback
from ...foliage.nodes.probes import MARK
from ...foliage.species import table as species
from ...scene.foliage_marks import FORCE
from ...spatial import affine
from .. import vertex_layers
from ..options import MAX_UV_SETS
from ..plan import ExportPlan
from . import engine_layouts
from .engine_layouts import ArchData, VertexData


def is_marked(mesh: Any) -> bool:
    return bool(mesh and mesh.id_type == "MESH" and MARK + "plant" in mesh.attributes)


def owner_of(mesh: Any) -> int | None:
    """Returns the number, from 1, of the marker that marked the mesh, or None if several did."""
    numbers = set(np.unique(readback.column(mesh, MARK + "owner")).tolist()) - {0}
    return numbers.pop() if len(numbers) == 1 else None


def has_moved(mesh: Any) -> bool:
    """Returns whether the mesh was moved or joined after marking, which makes marks wrong."""
    if MARK + "rest" not in mesh.attributes:
        return False
    rest, now, arms = (readback.column(mesh, n) for n in (MARK + "rest", "position", MARK + "arm"))
    return bool(np.abs(rest - now).max() > 0.005 * np.abs(arms).max() + 1e-6 * np.abs(now).max())


def from_marks(mesh: Any, sway: float) -> VertexData:
    def mark(name: str) -> Floats:
        return readback.column(mesh, MARK + name)

    pin: Floats
    arm: Floats
    if MARK + "arm" in mesh.attributes:
        pin, arm = mark("share") * mark("freedom"), mark("arm")
    else:
        # These are realized instances, which turn rigidly.
        pin, arm = mark("freedom"), readback.column(mesh, "position") - mark("root")
    arch = None
    if MARK + "offset" in mesh.attributes:
        limbs = (mark(name) * mark("freedom")[:, None] for name in ("branch", "leaf"))
        phases = readback.column(mesh, MARK + "phases")
        arch = ArchData(mark("offset"), next(limbs), next(limbs), phases, sway)
    return VertexData(
        pin, mark("luck"), mark("pace"), mark("plant"), mark("root"), arm, mark("axis"), arch
    )


def of_a_tilting_mesh(mesh: Any, root: Floats, axis: Floats, pace: float) -> VertexData:
    """Returns data for a mesh that turns rigidly. Its instances carry the rest."""
    arm = readback.column(mesh, "position") - root
    ones = np.ones(len(arm))
    return VertexData(
        ones, ones * 0, ones * pace, ones * 0, np.outer(ones, root), arm, np.outer(ones, axis)
    )


def of_an_arching_mesh(
    mesh: Any, table: Any, row: int, to_plant: Floats, pace: float
) -> VertexData:
    """Returns data for a part of a species. `to_plant` takes the mesh to the species' space."""
    known, _, rig = species.read_rig(table, row)
    points = affine.transform_points(to_plant, readback.column(mesh, "position"))
    tree = kdtree.KDTree(len(known))
    for index, point in enumerate(known.tolist()):
        tree.insert(point, index)
    tree.balance()
    twins = np.array([tree.find(point)[1] for point in points.tolist()])
    beyond, to_mesh = points - known[twins], np.linalg.pinv(to_plant)

    def vectors(column: Floats, factor: float = 1.0) -> Floats:
        """Carries a column on to vertices that the rig lacks, as the nodes do."""
        own = column[twins]
        return np.asarray((own + beyond * factor * own.any(axis=1)[:, None]) @ to_mesh[:3, :3].T)

    sway, up = (species.value(table, row, name) for name in ("sway", "up"))
    arch = ArchData(
        vectors(rig.offset), vectors(rig.branch), vectors(rig.leaf), rig.phases[twins], sway
    )
    rigid = of_a_tilting_mesh(mesh, to_mesh[:3, 3], to_mesh[:3, :3] @ up, pace)
    return rigid._replace(pin=rig.share[twins], arm=vectors(rig.arm, 2), arch=arch)


def unmark(mesh: Any) -> None:
    for name in [name for name in mesh.attributes.keys() if name.startswith((MARK, FORCE))]:  # noqa: SIM118
        mesh.attributes.remove(mesh.attributes[name])


def write(plan: ExportPlan, name: str, mesh: Any, data: VertexData) -> dict[str, Any]:
    """Writes the data to the mesh, and returns the properties that name its UV and colour sets."""
    engine, unit, found = plan.options.engine, metres_per_unit(plan.scene), dict[str, Any]()
    if engine in ("unity", "unreal"):
        pack = engine_layouts.unity if engine == "unity" else engine_layouts.unreal
        color, uvs, arch = pack(data, readback.column(mesh, "position"), unit)
    elif engine == "godot":
        color, uvs, arch = engine_layouts.godot(data, plan.mesh_axes)
        found["reach"] = float(np.linalg.norm(data.arm, axis=1).max(initial=0))
    else:
        color, uvs, arch = engine_layouts.generic(data, plan.mesh_axes)
    if arch:
        found["arch"] = [float(f"{each:.7g}") for each in arch]
    if engine != "generic":
        plan.note(
            f'The plants\' data takes the place of these UV maps of "{name}"',
            vertex_layers.drop_uv_maps(mesh, keep=plan.options.first_uv),
        )
    if len(mesh.uv_layers) + (sets := uvs.shape[1] // 2) > MAX_UV_SETS:
        raise TussockError(
            f'"{name}" has {len(mesh.uv_layers)} UV maps, the plants\' data needs {sets} more, '
            f"and a mesh holds {MAX_UV_SETS}. Remove some, or export without foliage."
        )
    unmark(mesh)
    return found | vertex_layers.add(mesh, plan.format, plan.options, color, uvs)
