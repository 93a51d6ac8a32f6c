"""Debian's Blenders: the packaged executables that have both a window and extensions."""

from __future__ import annotations

import platform
import subprocess
import tempfile
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Release:
    version: str
    suite: str
    packages: tuple[str, ...]
    program: str = "blender"


# By the name that `BLENDER=` takes.
RELEASES = {
    "debian": Release("13", "trixie", _PACKAGES),
    # Its Blender imports these two without depending on them.
    "debian-unstable": Release(
        "unstable", "sid", (*_PACKAGES, "python3-cattr", "python3-requests")
    ),
}


def command(release: Release) -> list[str]:
    """On another system, this unpacks the release into the cache and runs its program there."""
    system = platform.freedesktop_os_release()
    if (system.get("ID"), system.get("VERSION_ID")) == ("debian", release.version):
        system_packages.ensure(release.packages)
        return [f"/usr/bin/{release.program}"]
    system_packages.ensure(["mmdebstrap", "bubblewrap", "debian-archive-keyring"])
    root = CACHE / f"debian-{release.version}"
    if release.program != "blender":
        root = root.with_name(f"{root.name}-{release.program}")
    if not root.exists():
        _unpack(release, root)
    sandbox = ["bwrap", "--die-with-parent", "--dev", "/dev", "--proc", "/proc"]
    sandbox += ["--setenv", SANDBOXED, "1"]
    for name in "usr", "etc", "var", "bin", "lib", "lib64":
        sandbox += ["--ro-bind-try", str(root / name), f"/{name}"]
    shared = ROOT.parent / "shared"
    for folder in shared, shared.resolve():
        sandbox += ["--ro-bind-try", str(folder), str(folder)]
    for folder in Path("/tmp"), Path(tempfile.gettempdir()), CACHE, ROOT:
        sandbox += ["--bind", str(folder), str(folder)]
    return [*sandbox, f"/usr/bin/{release.program}"]


def _unpack(release: Release, root: Path) -> None:
    print(f"Setting up Debian {release.version}'s {release.program.title()} in {root}", flush=True)
    draft = root.with_suffix(".partial")
    root.parent.mkdir(parents=True, exist_ok=True)
    bootstrap = ["mmdebstrap", "--quiet", "--variant=apt"]
    bootstrap.append(f"--include={','.join(release.packages)}")
    if release.suite == "sid":
        # Its index expires in a week, and a mirror may lag more. The signature is still checked.
        bootstrap.append('--aptopt=Acquire::Check-Valid-Until "false"')
    for step in (
        ["rm", "-rf", "--one-file-system", str(draft)],
        [*bootstrap, release.suite, str(draft)],
        ["mv", str(draft), str(root)],
    ):
        subprocess.run(system_packages.as_root(step), check=True)
