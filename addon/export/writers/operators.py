"""Runs one of Blender's exporters, and turns its failure into an error."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ...core.errors import TussockError


def exists(name: str) -> bool:
    """Returns whether Blender has an operator, such as "wm.usd_export"."""
    try:
        _operator(name).get_rna_type()
    except KeyError:
        return False
    return True


def run(name: str, path: Path, **settings: Any) -> None:
    """Runs an export operator, without the settings that this version of Blender lacks."""
    operator = _operator(name)
    known = operator.get_rna_type().properties.keys()
    try:
        result = operator(filepath=str(path), **{k: v for k, v in settings.items() if k in known})
    except RuntimeError as error:
        lines = [
            line for line in str(error).splitlines() if line and not line.startswith("Location")
        ]
        reason = lines[-1].removeprefix("Error: ").rstrip(".")
        raise TussockError(f"Blender's exporter failed: {reason}.") from error
    if result != {"FINISHED"} or not path.is_file():
        raise TussockError("Blender's exporter wrote nothing. The console may say why.")


def _operator(name: str) -> Any:
    module, _, short = name.partition(".")
    return getattr(getattr(bpy.ops, module), short)
