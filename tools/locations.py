"""Where the tooling reads and writes."""

from __future__ import annotations

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
BUILD = ROOT / "build"

# Each Blender takes a gigabyte, so clones share them.
CACHE = Path(
    os.environ.get("TUSSOCK_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tussock"
)
