"""Turns surveyed plants into rows of the table: a preset and a rig for each species."""

from __future__ import annotations

from itertools import takewhile
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...scene.instances.sources import InstanceSources
from ...spatial import affine
from ..rig import presets
from ..rig.build import Rig, rigged
from ..rig.presets import STILL
from ..rig.shape import PlantMesh, PlantShape, highest
from . import losses, table
from .survey import PlantKind, Survey
from .table import SpeciesRow

# What the artist chose for a species, by `key_of`: any of "preset", "arch" and the settings.
Choices = dict[str, dict[str, Any]]

_VECTORS = ("arm", "offset", "branch", "leaf")


def key_of(sources: list[Any], name: str) -> str:
    """A species is known by its objects, or by its name if nodes made it. A mesh's key is ""."""
    return "\n".join(sorted({each.name_full for each in sources if each})) or name


def of_scatter(obj: Any, survey: Survey, choices: Choices, unit: float) -> list[SpeciesRow]:
    seen = {part.source for kind in survey.kinds for part in kind.parts}
    unseen = [each for each in InstanceSources().objects(obj) if each not in seen]
    names = _names(survey.kinds)
    guesses = [
        _guess(obj, kind, name, unit) for kind, name in zip(survey.kinds, names, strict=True)
    ]
    if all(each == STILL for each in guesses):
        # The artist asked for foliage, so lumps such as cacti must be the plants.
        guesses = [presets.named(name) or "bush" for name in names]
    rows = [
        _of_kind(kind, name, guess, _chosen(kind, name, choices), losses.reason(obj, kind, unseen))
        for kind, name, guess in zip(survey.kinds, names, guesses, strict=True)
    ]
    return sorted(rows, key=lambda row: str(row.about["name"]))


def of_meshes(
    objects: list[Any], meshes: list[PlantMesh | None], chosen: dict[str, Any], unit: float
) -> list[SpeciesRow]:
    """Returns a row for each object. Several objects are the parts of one plant."""
    about = [{"name": obj.name, "chosen": chosen} for obj in objects]
    if any(each is None for each in meshes):
        preset = chosen.get("preset", "grass")
        values = table.settings_of(preset) | _settings(chosen)
        more = {"preset": preset, "reason": losses.TOO_LARGE}
        return [SpeciesRow(each | more, values) for each in about]
    own = [each for each in meshes if each is not None]
    # In the world's axes and units, but near the origin.
    to_world = [np.array(obj.matrix_world) for obj in objects]
    origin = to_world[0][:3, 3].copy()
    for matrix in to_world:
        matrix[:3, 3] -= origin
    whole = _joined(own, to_world)
    name, shape = objects[0].name, PlantShape(whole)
    guess = presets.of(
        name, shape, unit, whole.points[:, 2].mean() < 0 and presets.named(name) == "vine"
    )
    # The artist asked for foliage, so a lump such as a cactus must be a plant.
    is_named_still = presets.named(name) == STILL and len(whole.roots) == 1
    if guess == STILL and not is_named_still:
        guess = presets.commonest(presets.guessed(shape, unit)) or "bush"
    preset = chosen.get("preset", guess)
    if hangs := preset == "vine":
        whole = _upside_down(whole)
    rig, values = _rigged(whole, preset, chosen)
    rows, first = [], 0
    for mesh, matrix, each in zip(own, to_world, about, strict=True):
        span, undo = slice(first, first := first + len(mesh.points)), np.linalg.pinv(matrix)
        columns = {name: column[span] for name, column in rig._asdict().items()}
        columns |= {name: columns[name] @ undo[:3, :3].T for name in _VECTORS}
        columns |= {
            name: affine.transform_points(undo, columns[name]) for name in ("handle", "pivot")
        }
        size = np.linalg.norm(up := undo[:3, :3] @ whole.axes[0])
        more = {"hangs": hangs, "tall": values["tall"] * size, "up": up / (size or 1)}
        rows.append(
            SpeciesRow(
                each | {"preset": preset},
                values | more,
                (None,),
                mesh.points,
                mesh.edges,
                Rig(**columns),
            )
        )
    return rows


def _chosen(kind: PlantKind, name: str, choices: Choices) -> dict[str, Any]:
    return choices.get(
        key_of([part.source for part in kind.parts if part.first_face >= 0], name), {}
    )


def _of_kind(
    kind: PlantKind, name: str, guess: str, chosen: dict[str, Any], reason: str
) -> SpeciesRow:
    preset, mesh = chosen.get("preset", guess), kind.mesh
    parts = [
        {
            "path": list(part.path),
            "first_face": part.first_face,
            "matrix": part.matrix.ravel().tolist(),
        }
        | ({"source": part.source} if part.source else {})
        for part in sorted(kind.parts, key=lambda part: part.first_face)
        if part.first_face >= 0
    ]
    about = {"name": name, "preset": preset, "chosen": chosen, "parts": parts}
    about |= {
        "reason": "" if preset == STILL else reason,
        "transform": kind.transform.ravel().tolist(),
    }
    values: dict[str, Any] = table.settings_of(preset) | _settings(chosen)
    if mesh is None:
        return SpeciesRow(about, values)
    if preset == "vine" and kind.sky @ mesh.axes[0] > 0:
        mesh = _upside_down(mesh)
    up = mesh.axes[0]
    side = np.cross(up, np.eye(3)[np.abs(up).argmin()])
    values |= {"signature": kind.signature, "up": up, "side": side / np.linalg.norm(side)}
    values["tall"] = max(float(np.ptp(np.nan_to_num(mesh.points[mesh.triangles]) @ up)), 1e-9)
    if reason or preset == STILL:
        return SpeciesRow(about, values, kind.materials)
    rig, more = _rigged(mesh, preset, chosen)
    about["loses_normals"] = bool(more["arches"]) and losses.loses_normals(kind)
    return SpeciesRow(about, values | more, kind.materials, mesh.points, mesh.edges, rig)


def _rigged(mesh: PlantMesh, preset: str, chosen: dict[str, Any]) -> tuple[Rig, dict[str, Any]]:
    shape = PlantShape(mesh)
    rig, lean = rigged(shape, preset)
    tall, up = float(np.median(shape.heights)), mesh.axes[0]
    handles = np.linalg.norm(np.cross(rig.handle - mesh.roots[mesh.plant], up), axis=1)
    values = table.settings_of(preset) | _settings(chosen)
    values |= {"lean": lean, "tall": tall, "wide": handles.max(), "is_tree": preset == "tree"}
    return rig, values | {
        "arches": chosen.get("arch", True) and preset != STILL,
        "opens": preset == "bush" or (preset != "tree" and handles.max() > 0.4 * tall),
        "is_one": len(mesh.roots) == 1,
        "has_limbs": rig.branch.any() or rig.leaf.any(),
    }


def _settings(chosen: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in chosen.items() if key not in ("preset", "arch")}


def _guess(obj: Any, kind: PlantKind, name: str, unit: float) -> str:
    if kind.mesh is None:
        return presets.named(name) or "grass"
    grows = (np.array(obj.matrix_world) @ kind.transform)[:3, :3] @ kind.mesh.axes[0]
    size = float(np.linalg.norm(grows)) * kind.share
    upright = obj.matrix_world.to_3x3().normalized()[2][2]
    hangs = bool(kind.sky @ kind.mesh.axes[0] * upright < -0.7)
    return presets.of(name, PlantShape(kind.mesh), size * unit, hangs)


def _names(kinds: list[PlantKind]) -> list[str]:
    found: list[str] = []
    for kind in kinds:
        name = stem = _name([part.source for part in kind.parts if part.source and part.is_surface])
        if not name:
            name = stem = next((each.name for each in kind.materials if each), "Plant")
        number = 1
        while name in found:
            name = f"{stem} {(number := number + 1)}"
        found.append(name)
    return found


def _name(sources: list[Any]) -> str:
    names = sorted({each.name for each in sources})
    if len(names) < 2:
        return "".join(names)
    # The first and the last in order have least in common.
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(names[0], names[-1], strict=False))
    if len(start := "".join(each for each, _ in pairs).rstrip(" _-.")) > 2:
        return start
    homes = set.intersection(*(set(each.users_collection) for each in sources))
    return str(min((each.name for each in homes if not each.is_embedded_data), default=names[0]))


def _joined(meshes: list[PlantMesh], matrices: list[Floats]) -> PlantMesh:
    firsts = np.cumsum([0, *(len(each.points) for each in meshes)])
    moved = [
        mesh._replace(
            points=affine.transform_points(matrix, mesh.points),
            edges=mesh.edges + first,
            triangles=mesh.triangles + first,
        )
        for mesh, matrix, first in zip(meshes, matrices, firsts, strict=False)
    ]
    # The part that stands knows best which way the plant grows.
    lowest = int(np.argmin([each.points[:, 2].min() for each in moved]))
    axes = meshes[lowest].axes @ matrices[lowest][:3, :3].T
    return PlantMesh(*map(np.concatenate, zip(*moved, strict=True)))._replace(
        roots=affine.transform_points(matrices[lowest], meshes[lowest].roots),
        axes=axes / np.linalg.norm(axes, axis=1, keepdims=True).clip(1e-30),
    )


def _upside_down(mesh: PlantMesh) -> PlantMesh:
    rises = np.einsum("ij,ij->i", mesh.points - mesh.roots[mesh.plant], mesh.axes[mesh.plant])
    tops = highest(mesh.plant, rises, len(mesh.roots))
    return mesh._replace(roots=mesh.roots + mesh.axes * tops[:, None], axes=-mesh.axes)
