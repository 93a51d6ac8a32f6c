import re
import shlex

import bpy
import pytest
from bl_ext.user_default.tussock import api, cli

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


def test_the_command_lines_examples_run(picker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bpy.ops.tussock.add_example_level()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    (tmp_path / "game").mkdir()
    (tmp_path / "game/project.godot").write_text('[layer_names]\n3d_physics/layer_20="Ghost"')
    lines = re.findall(r"(?m)^tussock (.*)", (ROOT / "docs/command-line.md").read_text())
    assert [cli.main(shlex.split(line)) for line in lines] == [0] * 7
    made = {"level.json", "level.h", "level.glb", "wind.json", "wind.png", "grouped.blend"}
    assert made < {path.name for path in tmp_path.iterdir()}


def test_every_link_leads_to_a_file_and_a_heading():
    links = 0
    for page in ROOT / "README.md", *(ROOT / "docs").glob("*.md"):
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target, links = page.parent / file if file else page, links + 1
            assert target.exists(), (page, file)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
    assert links > 40
