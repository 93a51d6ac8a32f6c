import re

import bpy
import pytest
from bl_ext.user_default.tussock import api

from tools.locations import ROOT

EXAMPLES = {
    f"{page.name} {number}": code
    for page in (ROOT / "README.md", ROOT / "docs" / "scripting.md")
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}


@pytest.mark.parametrize("code", EXAMPLES.values(), ids=EXAMPLES)
def test_an_example_runs(code, tmp_path):
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    exec(code, {"api": api, "bpy": bpy, "folder": tmp_path})
