"""Packs the extension's zip with Python alone, and validates it with Blender's packager."""

from __future__ import annotations

import hashlib
import subprocess
import tempfile
import tomllib
import zipfile
from pathlib import Path

from .locations import CACHE, DIST, ROOT

_MANIFEST = ROOT / "blender_manifest.toml"

# The SHA-256 of each wheel that the manifest names.
WHEEL_HASHES = {
    "charset_normalizer-3.5.3-py3-none-any.whl": (
        "96e268b0cbda016ac519513294fcd17032264085b600abaac58b93049477e132"
    ),
    "coacd-1.0.14-cp39-abi3-macosx_11_0_arm64.whl": (
        "4cd9e1f327af766f6364e79e384ebfe152780a3d8dbbd09ce0756ec14f9e1256"
    ),
    "coacd-1.0.14-cp39-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl": (
        "6c135b717af096523bbebf1fd8d326e8950c024237fe9806ad46dedd8b4c31f0"
    ),
    "coacd-1.0.14-cp39-abi3-win_amd64.whl": (
        "6b548f44d9a4694cde594dc8cc8fefa678fb7c88153583be4e8b2c707de8fbbd"
    ),
    "fastjsonschema-2.21.2-py3-none-any.whl": (
        "1c797122d0a86c5cace2e54bf4e819c36223b552017172f32c5c024a6b77e463"
    ),
}


def zip_path() -> Path:
    return DIST / f"tussock-{tomllib.loads(_MANIFEST.read_text())['version']}.zip"


def cached_wheel(python: Path, name: str) -> Path:
    """Returns a bundled wheel, which pip downloads once. Exits if the wheel's hash is wrong."""
    if name not in WHEEL_HASHES:
        raise SystemExit(f"The manifest names {name}. Add its hash to tools/build.py.")
    path = CACHE / "wheels" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        project, version, *_, platforms = name.removesuffix(".whl").split("-")
        pip = [str(python), "-m", "pip", "download", "--quiet", "--no-deps"]
        which = ["--only-binary=:all:", f"--platform={platforms.partition('.')[0]}"]
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            if subprocess.run(
                [*pip, *which, "--dest", scratch, f"{project}=={version}"]
            ).returncode:
                raise SystemExit(f"pip could not download {name}. Copy it to {path.parent}.")
            Path(scratch, name).replace(path)
    if hashlib.sha256(path.read_bytes()).hexdigest() != WHEEL_HASHES[name]:
        raise SystemExit(f"{path} has the wrong hash. Delete it, and build again.")
    return path


def pack(python: Path, root: Path = ROOT, target: Path | None = None) -> Path:
    """Writes the zip. `python` needs pip, to download the wheels that are not yet in the cache."""
    source, manifest, target = root / "addon", root / _MANIFEST.name, target or zip_path()
    paths = (each for each in source.rglob("*") if "__pycache__" not in each.parts)
    files = {each.relative_to(source).as_posix(): each for each in paths if each.is_file()}
    files = {name: path for name, path in files.items() if not path.name.startswith(".")}
    # The manifest must lie beside `__init__.py`, but the repository keeps them apart.
    files |= {each.name: each for each in (manifest, root / "LICENSE")}
    for name in (Path(each).name for each in tomllib.loads(manifest.read_text()).get("wheels", ())):
        files[f"wheels/{name}"] = cached_wheel(python, name)
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        with zipfile.ZipFile(draft := Path(scratch, "draft.zip"), "w") as archive:
            for name in sorted(files):
                # With no dates or modes, the same files give the same zip on every system.
                entry = zipfile.ZipInfo(name)
                entry.create_system, entry.external_attr = 3, 0o644 << 16
                archive.writestr(entry, files[name].read_bytes(), zipfile.ZIP_DEFLATED)
        draft.replace(target)
    return target


def build(wheel_python: Path) -> Path:
    """Packs the zip, and exits unless the packager of this bpy wheel accepts it."""
    folder = wheel_python.parent.parent
    patterns = "lib/*/site-packages/bpy/*/scripts", "Lib/site-packages/bpy/*/scripts"
    scripts = next(each for pattern in patterns for each in folder.glob(pattern))
    packager = [str(wheel_python), str(scripts / "addons_core/bl_pkg/cli/blender_ext.py")]
    # Without this option, the packager checks no tags.
    tags = f"--valid-tags={scripts / 'modules/_bpy_internal/extensions/tags.py'}"
    archive = pack(wheel_python)
    result = subprocess.run([*packager, "validate", tags, archive], capture_output=True, text=True)
    if result.returncode:
        archive.unlink()
        raise SystemExit(f"The packager refuses the zip:\n{result.stdout}{result.stderr}")
    return archive
