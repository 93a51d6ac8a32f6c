"""Shows panels for the window tests. Python cannot open one, so open copies get a tab."""

from contextlib import contextmanager

import bpy


@contextmanager
def copied(*names):
    copies = [_copy(getattr(bpy.types, f"TUSSOCK_PT_{name}")) for name in names]
    for each in copies:
        bpy.utils.register_class(each)
    try:
        yield
    finally:
        for each in copies:
            bpy.utils.unregister_class(each)


def show(ui, tab="Test"):
    ui.space.show_region_ui = True
    yield from ui.settle()
    next(region for region in ui.area.regions if region.type == "UI").active_panel_category = tab
    yield from ui.settle()


def _copy(panel):
    members = {
        name: getattr(panel, name) for name in ("draw", "form", "fill") if hasattr(panel, name)
    }
    place = {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": "Test"}
    name = panel.__name__.replace("TUSSOCK", "TEST")
    return type(name, (bpy.types.Panel,), members | place | {"bl_label": panel.bl_label})
