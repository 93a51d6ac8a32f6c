"""Several hulls for a concave mesh. CoACD cuts the concave pieces, in a child process."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.errors import TussockError
from . import hulls, simplifying
from .gaps import Ruler
from .model_mesh import ModelMesh
from .solids import Solid

_SCRIPT = Path(__file__).with_name("coacd_process.py")
# CoACD's time grows with the triangles, and a few hulls need no more detail than this.
_MAX_TRIANGLES = 2000
# With more pieces than this, CoACD gets the whole mesh and melts them together.
_MAX_ISLANDS, _MAX_JOBS = 200, 12
# Each round halves the concave parts. A mesh that needs this many would never be done.
_MAX_ROUNDS = 30


def why_unavailable() -> str | None:
    if find_spec("coacd") is None:
        return "Decomposed needs CoACD, which has no build for this system. Choose another shape."
    return None


def of(
    mesh: ModelMesh, tolerance: float, thinnest: float, max_parts: int, max_points: int
) -> Generator[float, None, list[Solid]]:
    """Returns the hulls, largest first. Yields its progress while it waits."""
    if reason := why_unavailable():
        raise TussockError(reason)
    whole, found, concave = mesh.welded, [], []
    pieces = (
        whole.islands() if len(np.unique(whole.island_of_triangles)) <= _MAX_ISLANDS else [whole]
    )
    for piece in pieces:
        hull = hulls.of(piece.points, thinnest)
        if max_parts == 1 or Ruler(piece, [hull]).largest().standing_off <= tolerance:
            found.append(hull)
        else:
            concave.append(piece)
        yield 0.0
    if len(concave) > _MAX_JOBS:
        found, concave = [], [whole]
    for points in (yield from _cut(list(map(_prepared, concave)), tolerance, max_parts)):
        found.append(hulls.of(points, thinnest))
    found = yield from _joined(found, thinnest, max_parts)
    fewer = (hulls.of(each.points, thinnest, max_points) for each in found)
    return sorted(fewer, key=lambda each: -each.volume)


def _prepared(piece: ModelMesh) -> ModelMesh:
    """Closes and thins a mesh. CoACD would remesh an open one into 100,000 triangles."""
    piece = piece.capped
    ratio = _MAX_TRIANGLES / len(piece.triangles)
    return simplifying.decimated(piece, ratio) if ratio < 1 else piece


def _cut(
    pieces: list[ModelMesh], tolerance: float, max_parts: int
) -> Generator[float, None, list[Floats]]:
    """CoACD is ten times quicker on a closed mesh as it is, but may fail on a tangled one."""
    if not pieces:
        return []
    for remeshes_all in False, True:
        with tempfile.TemporaryDirectory(prefix="tussock-") as name:
            folder = Path(name)
            for number, piece in enumerate(pieces):
                is_closed = (piece.faces_at_edges == 2).all() and piece.volume > 0
                np.savez(
                    folder / f"job {number}.npz",
                    points=piece.points,
                    triangles=piece.triangles,
                    # CoACD measures in halves of the longest side.
                    threshold=np.clip(
                        2 * tolerance / np.ptp(piece.points, axis=0).max(), 0.04, 0.3
                    ),
                    max_convex_hull=max_parts,
                    preprocess_mode="off" if is_closed and not remeshes_all else "on",
                )
            if not (status := (yield from _run(folder, len(pieces)))):
                return [
                    p for n, each in enumerate(pieces) for p in _read(folder, n) or [each.points]
                ]
            last = (folder / "log").read_text(errors="replace").strip().rpartition("\n")[2]
    raise TussockError(
        f"CoACD stopped with status {status}: {last[-200:]}. Mend the mesh with Mesh > Clean Up, "
        "or choose another shape."
    )


def _run(folder: Path, count: int) -> Generator[float, None, int]:
    log = folder / "log"
    with log.open("wb") as output, _started(folder, output) as process:
        try:
            while _is_running(process):
                # CoACD cannot know how many rounds it needs.
                rounds = log.read_bytes().rpartition(b"(MCTS)")[2].count(b"waiting pool")
                if rounds > _MAX_ROUNDS:
                    break
                yield 0.9 * (len(list(folder.glob("hulls *.npz"))) + 1 - 0.8**rounds) / count
        finally:
            process.kill()
    return process.returncode


def _read(folder: Path, number: int) -> list[Floats]:
    with np.load(folder / f"hulls {number}.npz") as stored:
        return [points for points in stored.values() if len(points)]


def _started(folder: Path, output: Any) -> subprocess.Popen[bytes]:
    paths = [each for each in sys.path if each]
    # OpenMP's threads would otherwise spin, and take ten times as long on a busy machine.
    variables = os.environ | {"OMP_WAIT_POLICY": "passive"}
    try:
        return subprocess.Popen(
            [sys.executable, "-I", str(_SCRIPT), str(folder), *paths],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=variables,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise TussockError(f"Blender's Python cannot be started for CoACD: {error}.") from error


def _is_running(process: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(0.03)
    return process.returncode is None


def _joined(
    found: list[Solid], thinnest: float, max_parts: int
) -> Generator[float, None, list[Solid]]:
    """Joins hulls, the pair that adds the least volume first, until there are few enough."""
    unions: dict[tuple[Solid, Solid], tuple[float, Solid]] = {}
    bounds = {each: _bounds(each) for each in found}
    while len(found) > max_parts:
        low, high = np.array([bounds[each] for each in found]).transpose(1, 0, 2)
        spans = (np.maximum(high, high[:, None]) - np.minimum(low, low[:, None])).prod(axis=2)
        own = (high - low).prod(axis=1)
        firsts, seconds = np.triu_indices(len(found), 1)
        # Boxes are quick to join, and choose the pairs that are worth a hull.
        likely = (spans - own - own[:, None])[firsts, seconds].argsort()[: 2 * len(found)]
        pairs = [(found[firsts[each]], found[seconds[each]]) for each in likely]
        for a, b in (pair for pair in pairs if pair not in unions):
            union = hulls.of(np.concatenate([a.points, b.points]), thinnest)
            unions[a, b] = union.volume - a.volume - b.volume, union
        pair = min(pairs, key=lambda each: unions[each][0])
        found = [*(each for each in found if each not in pair), unions[pair][1]]
        bounds[found[-1]] = _bounds(found[-1])
        yield 0.95
    return found


def _bounds(solid: Solid) -> tuple[Floats, Floats]:
    return solid.points.min(axis=0), solid.points.max(axis=0)
