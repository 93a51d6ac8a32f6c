"""Installs the Debian packages that Blender and the window tests need."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence

BLENDER_LIBRARIES = (
    "libegl1",
    "libgl1",
    "libgl1-mesa-dri",
    "libegl-mesa0",
    "mesa-vulkan-drivers",
    "libxi6",
    "libxxf86vm1",
    "libxfixes3",
    "libxrender1",
    "libsm6",
    "libxkbcommon0",
)
VIRTUAL_SCREEN = ("xvfb", "xauth")


def as_root(command: Sequence[str]) -> list[str]:
    return list(command) if os.geteuid() == 0 else ["sudo", *command]


def ensure(packages: Sequence[str]) -> None:
    """Install what is missing. Without apt, the user's own packages have to serve."""
    if shutil.which("apt-get") is None:
        return
    missing = [package for package in packages if not _is_installed(package)]
    if not missing:
        return
    print("Installing system packages:", " ".join(missing), flush=True)
    apt = as_root(["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"])
    # An unreachable third-party source fails the update but not the install.
    subprocess.run([*apt, "update"], check=False)
    subprocess.run([*apt, "install", "-y", "--no-install-recommends", *missing], check=True)


def _is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}\n", package]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return "installed" in answer.stdout.split()
