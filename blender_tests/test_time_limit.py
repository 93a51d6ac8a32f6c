import subprocess
import sys

import bpy
import pytest

from tools.locations import ROOT

STUCK = """
import ctypes

def test_stuck_in_c():
    while True:
        ctypes.PyDLL(None).pause()  # Holds the GIL, as Blender does.
"""


@pytest.mark.skipif(bool(bpy.app.binary_path), reason="starts pytest in a new Python")
def test_a_test_that_hangs_in_c_is_ended_and_named(tmp_path, pytestconfig):
    assert pytestconfig.getini("faulthandler_timeout") > 0
    assert pytestconfig.getini("faulthandler_exit_on_timeout")
    (tmp_path / "test_stuck.py").write_text(STUCK)
    settings = "-c", ROOT / "pyproject.toml", "-o", "faulthandler_timeout=5"
    command = sys.executable, "-m", "pytest", *settings, tmp_path
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "in test_stuck_in_c" in result.stderr
