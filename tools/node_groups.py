"""`make node-groups`: builds the node groups that the zip has ready-made."""

from __future__ import annotations

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy

from . import session
from .locations import ROOT

OLDEST = 4, 2
FOLDER = ROOT / "addon/blender/nodes/ready_made"
NAMES = "edits", "foliage", "probes", "sources"


def build(file: str) -> dict[str, Any]:
    """Builds one file's groups in an empty scene. Returns them and their inner groups, by key."""
    groups: Any = import_module(f"{session.EXTENSION}.blender.nodes.groups")
    modules = [each for name, each in sys.modules.items() if name.startswith(session.EXTENSION)]
    values = (value for module in modules for value in vars(module).values())
    specs = {each.key: each for each in values if isinstance(each, groups.NodeGroupSpec)}
    session.clear_scene()
    # Otherwise one shipped group would append another from the old file.
    bring, groups.bring = groups.bring, lambda _: None
    try:
        for key in sorted(key for key in specs if specs[key].shipped_in == file):
            specs[key].shared()
    finally:
        groups.bring = bring
    for spec in (each for each in specs.values() if each.shipped_in not in ("", file)):
        if group := spec.existing():
            group[groups.shipped.WHOLE_IN] = spec.shipped_in
            inner = {each.node_tree.session_uid for each in group.nodes if each.type == "GROUP"}
            group.nodes.clear()
            for uid in inner:
                groups.drop_by_uid(uid)
    return {f"{each[groups.ROLE]} {each[groups.VERSION]}": each for each in bpy.data.node_groups}


def main(_arguments: list[str]) -> int:
    if bpy.app.version[:2] != OLDEST:
        raise SystemExit("Only Blender 4.2 may write the groups, as it cannot read newer ones.")
    session.install()
    FOLDER.mkdir(exist_ok=True)
    for name in NAMES:
        _write(FOLDER / f"{name}.blend")
    return 0


def _write(path: Path) -> None:
    shipped: Any = import_module(f"{session.EXTENSION}.blender.nodes.shipped")
    built = build(path.stem)
    for key, group in built.items():
        group[shipped.NAME], group.name, group.use_fake_user = group.name, key, True
    # `libraries.write` would flag the groups as clipboard data, which Blender 5 warns of.
    path.unlink(missing_ok=True)
    for area in (area for screen in bpy.data.screens for area in screen.areas):
        for space in (each for each in area.spaces if each.type == "FILE_BROWSER"):
            # It would store the home folder's path.
            if params := getattr(space, "params", None):
                params.directory = b"//"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True, copy=True)
    print(f"Wrote {len(built)} groups to {path.relative_to(ROOT)}")
