"""Virtual environments, made on demand: one for each bpy wheel and one for the linters."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import system_packages
from .locations import CACHE

TEST_PACKAGES = ("pytest==9.2.0", "hypothesis==6.177.3", "fastjsonschema==2.21.2")
LINT_PACKAGES = (
    "ruff==0.17.8",
    "mypy==2.5.0",
    "import-linter==2.18",
    "gdtoolkit==4.5.*",
    "fake-bpy-module-4.2==20260730",
    "numpy>=2.3,<2.4",
)

# For each Blender version: the Python that its wheel is built for, and what to install.
WHEELS = {
    "5.2": ("3.13", ("bpy==5.2.*", "embreex==4.4.*", "trimesh==4.*", "scipy")),
    "4.5": ("3.11", ("bpy==4.5.*", "numpy<2")),
    "5.3": ("3.13", ("bpy==5.3.*",)),
    "4.2": ("3.11", ("bpy==4.2.*", "numpy<2")),
}


def default_wheel() -> str:
    """Returns the first Blender in WHEELS whose Python is on this machine."""
    for version, (python, _) in WHEELS.items():
        if find_python(python):
            return version
    raise SystemExit("Blender's wheels need Python 3.13 or 3.11. Install one and put it on PATH.")


def wheel_python(version: str) -> Path:
    if version not in WHEELS:
        raise SystemExit(f"No bpy wheel is set up for {version!r}. Choose from {list(WHEELS)}.")
    python, packages = WHEELS[version]
    system_packages.ensure(system_packages.BLENDER_LIBRARIES)
    return _environment(f"bpy-{version}", python, (*packages, *TEST_PACKAGES))


def lint_python() -> Path:
    return _environment("lint", WHEELS[default_wheel()][0], LINT_PACKAGES)


def test_packages_for(python_version: str) -> Path:
    """Returns a folder with pytest and Hypothesis, for the Python inside a Blender executable."""
    folder = CACHE / f"test-packages-{python_version}"
    if not _is_current(folder, TEST_PACKAGES):
        shutil.rmtree(folder, ignore_errors=True)
        options = ["--target", str(folder), "--python-version", python_version]
        _pip_install(wheel_python(default_wheel()), folder, TEST_PACKAGES, options)
    return folder


def find_python(version: str) -> Path | None:
    probe = "import sys; print('%d.%d' % sys.version_info[:2])"
    for candidate in _python_candidates(version):
        answer = subprocess.run([candidate, "-c", probe], capture_output=True, check=False)
        if answer.stdout.decode().strip() == version:
            return candidate
    return None


def _python_candidates(version: str) -> Iterator[Path]:
    yield Path(sys.executable)
    # pyenv's shims refuse to run its inactive versions.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob(f"versions/{version}.*/bin/python"), reverse=True)
    for folder in os.get_exec_path():
        if found := shutil.which(f"python{version}", path=folder):
            yield Path(found)
    yield from CACHE.glob(f"python-{version}/bin/python")


def _obtain_python(version: str) -> Path:
    if found := find_python(version):
        return found
    if shutil.which("micromamba") is None:
        raise SystemExit(f"This Blender needs Python {version}. Install it, or micromamba.")
    prefix = CACHE / f"python-{version}"
    create = ["micromamba", "create", "-yq", "-p", str(prefix), "-c", "conda-forge"]
    subprocess.run([*create, f"python={version}"], check=True)
    return prefix / "bin" / "python"


def _environment(name: str, python_version: str, packages: Sequence[str]) -> Path:
    folder = CACHE / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if python.exists() and _is_current(folder, packages):
        return python
    print(f"Setting up {name} in {folder}", flush=True)
    base = _obtain_python(python_version)
    if subprocess.run([base, "-c", "import ensurepip"], capture_output=True).returncode:
        system_packages.ensure([f"python{python_version}-venv"])
    subprocess.run([base, "-m", "venv", "--clear", folder], check=True)
    _pip_install(python, folder, packages)
    return python


def _pip_install(
    python: Path, folder: Path, packages: Sequence[str], options: Sequence[str] = ()
) -> None:
    pip = [str(python), "-m", "pip", "install", "--quiet", "--only-binary=:all:"]
    subprocess.run([*pip, *options, *packages], check=True)
    _stamp(folder).write_text("\n".join(packages))


def _is_current(folder: Path, packages: Sequence[str]) -> bool:
    return _stamp(folder).exists() and _stamp(folder).read_text() == "\n".join(packages)


def _stamp(folder: Path) -> Path:
    return folder / "installed.txt"
