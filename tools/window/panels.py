"""Shows panels for the window tests. Python cannot open one, so open copies get a tab."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import bpy

from .driver import Steps, Window


@contextmanager
def copied(*names: str) -> Iterator[None]:
    copies = [_copy(getattr(bpy.types, f"TUSSOCK_PT_{name}")) for name in names]
    for each in copies:
        bpy.utils.register_class(each)
    try:
        yield
    finally:
        for each in copies:
            bpy.utils.unregister_class(each)


def show(ui: Window, tab: str = "Test", job: str = "PLANTS") -> Steps:
    cast(Any, bpy.context.window_manager).tussock_job = job
    ui.space.show_region_ui = True
    yield from ui.settle()
    next(region for region in ui.area.regions if region.type == "UI").active_panel_category = tab
    yield from ui.settle()


def _copy(panel: Any) -> Any:
    members = {
        name: getattr(panel, name) for name in ("draw", "form", "fill") if hasattr(panel, name)
    }
    place = {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": "Test"}
    name = panel.__name__.replace("TUSSOCK", "TEST")
    return type(name, (bpy.types.Panel,), members | place | {"bl_label": panel.bl_label})
