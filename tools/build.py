"""Builds and validates the extension's zip, with Blender's own packager."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .locations import DIST, ROOT

_MANIFEST = ROOT / "blender_manifest.toml"


def zip_path() -> Path:
    version = re.search(r'(?m)^version = "(.+)"', _MANIFEST.read_text())
    assert version is not None
    return DIST / f"tussock-{version[1]}.zip"


def build(wheel_python: Path) -> Path:
    scripts = next(wheel_python.parent.parent.glob("lib/*/site-packages/bpy/*/scripts"))
    packager = [str(wheel_python), str(scripts / "addons_core/bl_pkg/cli/blender_ext.py")]
    # Without this, the packager checks no tags.
    tags = f"--valid-tags={scripts / 'modules/_bpy_internal/extensions/tags.py'}"
    DIST.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DIST) as scratch:
        # The manifest must lie beside `__init__.py`, which it cannot do in the repository.
        stage, draft = Path(scratch, "stage"), Path(scratch, "draft.zip")
        shutil.copytree(ROOT / "addon", stage, ignore=shutil.ignore_patterns("__pycache__"))
        for file in _MANIFEST, ROOT / "LICENSE":
            shutil.copy(file, stage)
        for step in (
            ["build", tags, f"--source-dir={stage}", f"--output-filepath={draft}"],
            ["validate", tags, str(draft)],
        ):
            result = subprocess.run([*packager, *step], capture_output=True, text=True)
            if result.returncode:
                raise SystemExit(
                    f"The packager's {step[0]} failed:\n{result.stdout}{result.stderr}"
                )
        draft.replace(zip_path())
    return zip_path()
