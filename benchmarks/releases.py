"""Runs the same work on today's zip and on the first release's, each in a new process."""

from __future__ import annotations

import io
import json
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from tools import blenders, build, session
from tools.locations import CACHE, ROOT

FIRST, FIRST_COMMIT = "0.1.0", "c261958"

# Takes `api` and any arguments, and returns figures by name.
Work = Callable[..., dict[str, Any]]


def today(work: Work, *arguments: float, wheel: str | None = None) -> dict[str, Any]:
    return _run(build.zip_path(), work, arguments, wheel)


def both(work: Work, *arguments: float, wheel: str | None = None) -> list[dict[str, Any]]:
    """Returns today's figures, and then the first release's. `wheel` chooses another Blender."""
    return [_run(each, work, arguments, wheel) for each in (build.zip_path(), _first_zip())]


def _run(archive: Path, work: Work, arguments: Any, wheel: str | None) -> dict[str, Any]:
    blender = blenders.wheel(wheel) if wheel else blenders.Blender([sys.executable])
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        given = archive, result, work.__module__, work.__name__, *arguments
        blender.run(__name__, list(map(str, given)), minutes=20)
        found: dict[str, Any] = json.loads(result.read_bytes())
    return found


def _first_zip() -> Path:
    if not (path := CACHE / f"tussock-{FIRST_COMMIT}.zip").exists():
        packed = subprocess.run(["git", "archive", FIRST_COMMIT], cwd=ROOT, stdout=subprocess.PIPE)
        if packed.returncode:
            raise SystemExit(f"This benchmark needs a clone that has commit {FIRST_COMMIT}.")
        with (
            tempfile.TemporaryDirectory() as folder,
            tarfile.open(fileobj=io.BytesIO(packed.stdout)) as tar,
        ):
            tar.extractall(folder, filter="data")
            build.pack(Path(sys.executable), Path(folder), path)
    return path


def main(arguments: list[str]) -> int:
    """The new process."""
    archive, result, module, name, *numbers = arguments
    api = session.install(Path(archive))
    session.clear_scene()
    found = getattr(import_module(module), name)(api, *map(float, numbers))
    Path(result).write_text(json.dumps(found))
    return 0
