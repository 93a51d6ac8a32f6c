"""Inside Blender: installing the built zip, and leaving."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import bpy

from .build import zip_path

EXTENSION = "bl_ext.user_default.tussock"


def install(archive: Path | None = None) -> Any:
    """Install and enable the zip as an artist would. Returns its `api` module."""
    if not os.environ.get("BLENDER_USER_RESOURCES"):
        raise SystemExit("This needs a scratch profile. Run it through make.")
    blender: Any = bpy
    archive = archive or zip_path()
    blender.ops.extensions.package_install_files(
        filepath=str(archive), repo="user_default", enable_on_install=True
    )
    if EXTENSION not in blender.context.preferences.addons:
        raise SystemExit(f"{archive} did not install.")
    return import_module(f"{EXTENSION}.api")


def clear_scene() -> None:
    # `read_factory_settings` would disable the extension.
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def leave(status: int) -> NoReturn:
    """Blender 4's wheels can hang or crash in their own shutdown, so skip it."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
