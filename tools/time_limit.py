"""Ends a run that hangs. Each test has the whole limit, so a slow machine only takes longer."""

from __future__ import annotations

import faulthandler
import os
import tomllib

from .locations import ROOT

_SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["pytest"]["ini_options"]
# pytest redirects the original.
_STDERR = os.dup(2)


def restart() -> None:
    """For what pytest does not time. This works even while Blender's C code holds the GIL."""
    faulthandler.dump_traceback_later(_SETTINGS["faulthandler_timeout"], exit=True, file=_STDERR)
