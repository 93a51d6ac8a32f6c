"""Debian 13's Blender: the packaged executable that has both a window and extensions."""

from __future__ import annotations

import platform
import subprocess
import tempfile
from pathlib import Path

from . import system_packages
from .locations import CACHE, ROOT

# Set inside the unpacked Debian, where the machine's own programs cannot be run.
SANDBOXED = "TUSSOCK_SANDBOXED"

_PACKAGES = (
    "blender",
    "python3-numpy",
    "libgl1-mesa-dri",
    "libegl1",
    "libegl-mesa0",
    "libglx-mesa0",
    "libgl1",
)


def command() -> list[str]:
    """On another system, this unpacks Debian 13 into the cache and runs Blender inside it."""
    release = platform.freedesktop_os_release()
    if (release.get("ID"), release.get("VERSION_ID")) == ("debian", "13"):
        system_packages.ensure(_PACKAGES)
        return ["/usr/bin/blender"]
    system_packages.ensure(["mmdebstrap", "bubblewrap", "debian-archive-keyring"])
    root = CACHE / "debian-13"
    if not root.exists():
        _unpack(root)
    sandbox = ["bwrap", "--die-with-parent", "--dev", "/dev", "--proc", "/proc"]
    sandbox += ["--setenv", SANDBOXED, "1"]
    for name in "usr", "etc", "var", "bin", "lib", "lib64":
        sandbox += ["--ro-bind-try", str(root / name), f"/{name}"]
    shared = ROOT.parent / "shared"
    for folder in shared, shared.resolve():
        sandbox += ["--ro-bind-try", str(folder), str(folder)]
    for folder in Path("/tmp"), Path(tempfile.gettempdir()), CACHE, ROOT:
        sandbox += ["--bind", str(folder), str(folder)]
    return [*sandbox, "/usr/bin/blender"]


def _unpack(root: Path) -> None:
    print(f"Setting up Debian 13's Blender in {root}", flush=True)
    draft = root.with_suffix(".partial")
    root.parent.mkdir(parents=True, exist_ok=True)
    bootstrap = ["mmdebstrap", "--quiet", "--variant=apt", f"--include={','.join(_PACKAGES)}"]
    for step in (
        ["rm", "-rf", "--one-file-system", str(draft)],
        [*bootstrap, "trixie", str(draft)],
        ["mv", str(draft), str(root)],
    ):
        subprocess.run(system_packages.as_root(step), check=True)
