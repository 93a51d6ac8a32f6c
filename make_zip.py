"""Builds the zip: `python make_zip.py`, or `blender --background --python make_zip.py`."""

import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    raise SystemExit("This needs Python 3.11. Or run: blender --background --python make_zip.py")

# Blender does not look beside a script for its imports.
sys.path.insert(0, str(Path(__file__).resolve().parent))

from tools.build import pack

print(f"Built {pack(Path(sys.executable))}. Drop it on Blender's window.")
