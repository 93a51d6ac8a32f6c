"""The script that Blender runs: `entry.py -- MODULE ARGUMENTS` calls `MODULE.main(ARGUMENTS)`."""

import os
import sys
import traceback
from importlib import import_module
from pathlib import Path


def _run() -> None:
    here = Path(__file__).resolve().parent
    sys.path[:] = [str(here.parent), *(p for p in sys.path if p != str(here))]
    if extra := os.environ.get("TUSSOCK_EXTRA_PACKAGES"):
        sys.path.insert(1, extra)
    module, *arguments = sys.argv[sys.argv.index("--") + 1 :]
    try:
        status = import_module(module).main(arguments)
    except Exception:
        traceback.print_exc()
        status = 1
    # None means that timers carry on in the window.
    if status is not None:
        import_module("tools.session").leave(status)


_run()
