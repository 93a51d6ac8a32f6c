"""Runs Godot: the one that $GODOT names, or else Debian unstable's."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from . import debian_blender, system_packages

_RELEASE = debian_blender.Release(
    "unstable",
    "sid",
    (
        *("godot", "libgl1-mesa-dri", "libegl1", "libegl-mesa0", "libglx-mesa0", "libgl1"),
        *("mesa-vulkan-drivers", "libxcursor1", "libxinerama1", "libxi6", "libxrandr2"),
        *("libxkbcommon0", "libfontconfig1", "ca-certificates"),
    ),
    "godot",
)
RENDERERS = {
    "Compatibility": ("--rendering-method", "gl_compatibility", "--rendering-driver", "opengl3"),
    "Forward+": ("--rendering-method", "forward_plus", "--rendering-driver", "vulkan"),
}
_SECONDS = 840
# What Godot says about this machine, whatever the project.
_OF_THE_MACHINE = re.compile("V-Sync|RGB8 not supported by hardware")


@cache
def command() -> list[str]:
    system_packages.ensure(system_packages.VIRTUAL_SCREEN)
    if not (own := os.environ.get("GODOT")):
        return debian_blender.command(_RELEASE)
    if found := shutil.which(os.path.expanduser(own)):
        return [os.path.abspath(found)]
    raise SystemExit(f"GODOT={own} is not an executable.")


def version() -> str:
    with tempfile.TemporaryDirectory() as folder:
        return run(Path(folder), "--version").strip().splitlines()[-1]


def run(project: Path, *arguments: str | Path, renderer: str | None = None) -> str:
    """Returns Godot's output. Raises on an error or a warning, after which Godot exits with 0.

    With a renderer, Godot draws on a virtual screen.
    """
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1280x1024x24"] if renderer else []
    mode = [*RENDERERS[renderer], "--audio-driver", "Dummy"] if renderer else ["--headless"]
    with tempfile.TemporaryDirectory(prefix="tussock-") as home:
        variables = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
        done = subprocess.run(
            [*screen, *command(), *mode, "--path", project, *arguments],
            env=variables | {"HOME": home, "GODOT_SILENCE_ROOT_WARNING": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    lines = (line for line in done.stdout.splitlines() if not _OF_THE_MACHINE.search(line))
    if done.returncode or any(re.search(r"\b(ERROR|WARNING)\b", line) for line in lines):
        said = "\n".join(line for line in done.stdout.splitlines() if line and "\x1b[" not in line)
        raise RuntimeError(f"Godot exited with {done.returncode}, and said:\n{said[:8000]}")
    return done.stdout


def new_project(folder: Path, settings: str = "") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "project.godot").write_text(f"config_version=5\n{settings}")
    return folder
