"""`make node-groups`: builds the node groups that the zip has ready-made."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any

import bpy

from . import session
from .locations import ROOT

OLDEST = 4, 2
FILE = ROOT / "addon/blender/nodes/shipped.blend"


def build() -> dict[str, Any]:
    """Builds the shipped groups in an empty file. Returns them and their inner groups, by key."""
    groups: Any = import_module(f"{session.EXTENSION}.blender.nodes.groups")
    modules = [each for name, each in sys.modules.items() if name.startswith(session.EXTENSION)]
    values = (value for module in modules for value in vars(module).values())
    specs = {each.key: each for each in values if isinstance(each, groups.NodeGroupSpec)}
    session.clear_scene()
    # Otherwise one shipped group would append another from the old file.
    bring, groups.bring = groups.bring, lambda _: None
    try:
        for key in sorted(key for key in specs if specs[key].is_shipped):
            specs[key].shared()
    finally:
        groups.bring = bring
    return {f"{each[groups.ROLE]} {each[groups.VERSION]}": each for each in bpy.data.node_groups}


def main(_arguments: list[str]) -> int:
    if bpy.app.version[:2] != OLDEST:
        raise SystemExit("Only Blender 4.2 may write the groups, as it cannot read newer ones.")
    session.install()
    shipped: Any = import_module(f"{session.EXTENSION}.blender.nodes.shipped")
    built = build()
    for key, group in built.items():
        group[shipped.NAME], group.name, group.use_fake_user = group.name, key, True
    # `libraries.write` would flag the groups as clipboard data, which Blender 5 warns of.
    FILE.unlink(missing_ok=True)
    for area in (area for screen in bpy.data.screens for area in screen.areas):
        for space in (each for each in area.spaces if each.type == "FILE_BROWSER"):
            # It would store the home folder's path.
            if params := getattr(space, "params", None):
                params.directory = b"//"
    bpy.ops.wm.save_as_mainfile(filepath=str(FILE), compress=True, copy=True)
    print(f"Wrote {len(built)} groups to {FILE.relative_to(ROOT)}")
    return 0
