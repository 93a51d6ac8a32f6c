"""Starts a GPU context, with or without a screen."""

from __future__ import annotations

import subprocess
import sys
import threading
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import gpu as typed_gpu

from ...core.errors import GpuError
from . import startup

# The `gpu` module's stubs wrongly say that most functions return None.
gpu: Any = typed_gpu

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "basic render")
_TRIAL_SECONDS = 120


def is_ready() -> bool:
    """Returns whether this thread has a GPU context, without starting a context."""
    if threading.current_thread() is not threading.main_thread():
        return False
    try:
        gpu.capabilities.max_texture_size_get()
    except SystemError:
        return False
    return True


def require() -> None:
    """Starts a GPU context if there is none, or raises a `GpuError`."""
    if is_ready():
        return
    if threading.current_thread() is not threading.main_thread():
        raise GpuError('The GPU works only on the main thread. Use method="octree".')
    if _starts_in_a_trial():
        startup.start()
    if not is_ready():
        raise GpuError(
            "Blender cannot start a GPU context here. Install a graphics driver (Mesa will do), "
            'or use method="octree".'
        )


def renderer() -> str:
    return f"{gpu.platform.renderer_get()}, {gpu.platform.backend_type_get()}"


def is_hardware() -> bool:
    return is_ready() and not any(name in renderer().lower() for name in _SOFTWARE)


def max_texture_size() -> int:
    return int(gpu.capabilities.max_texture_size_get())


@cache
def _starts_in_a_trial() -> bool:
    """Tries to start a context in a subprocess, because Blender crashes if there is no driver."""
    script = str(Path(startup.__file__))
    command = [sys.executable, "-P", script]
    if bpy.app.binary_path:
        command = [bpy.app.binary_path, "--factory-startup", "--background", "--python", script]
        if "--gpu-backend" in sys.argv[:-1]:
            command[1:1] = sys.argv[sys.argv.index("--gpu-backend") :][:2]
    try:
        trial = subprocess.run(command, capture_output=True, timeout=_TRIAL_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return startup.STARTED.encode() in trial.stdout
