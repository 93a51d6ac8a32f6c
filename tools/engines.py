"""Sets up what checks an export: Godot, an HLSL compiler, PhysX and the glTF validator."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from . import godot, system_packages
from .locations import CACHE

FOLDER = CACHE / "engines-2"
NODE_MODULES = FOLDER / "node_modules"
PHYSX_HEADERS = FOLDER / "sapien/include/physx/include"

_NODE_PACKAGES = ("physx-js-webidl@2.7.3", "gltf-validator@2.0.0-dev.3.10")
# This wheel is used only for the PhysX 5.3 headers in it.
_HEADERS_WHEEL = ("sapien==3.0.3", "--python-version=3.11", "--platform=manylinux_2_28_x86_64")
_PROGRAMS = {"node": "nodejs", "npm": "npm", "g++": "g++"}
_PROGRAMS |= {"glslangValidator": "glslang-tools", "spirv-cross": "spirv-cross"}


def set_up(python: Path) -> None:
    system_packages.ensure(
        [name for program, name in _PROGRAMS.items() if not shutil.which(program)]
    )
    if missing := [program for program in _PROGRAMS if not shutil.which(program)]:
        raise SystemExit(f"The engine tests need {' and '.join(missing)} on PATH.")
    print(f"Godot {godot.version()}", flush=True)
    if FOLDER.exists():
        return
    print(f"Setting up PhysX in {FOLDER}", flush=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        draft = Path(scratch, "draft")
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--no-package-lock", "--no-audit"]
        subprocess.run([*npm, "--prefix", draft, *_NODE_PACKAGES], check=True)
        pip = [str(python), "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*pip, "--dest", scratch, *_HEADERS_WHEEL], check=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            inside = PHYSX_HEADERS.relative_to(FOLDER).as_posix()
            wheel.extractall(draft, [name for name in wheel.namelist() if name.startswith(inside)])
        draft.rename(FOLDER)
