"""What an enabled Tussock has put into Blender."""

import bpy
from bl_ui.space_toolsystem_toolbar import VIEW3D_PT_tools_active


def find():
    names = [name for name in dir(bpy.types) if "tussock" in name.lower()]
    for kind in bpy.types.WindowManager, bpy.types.Scene, bpy.types.Object, bpy.types.Collection:
        names += [each.identifier for each in kind.bl_rna.properties]
    lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    menus = [getattr(bpy.types, name) for name in dir(bpy.types) if "_MT_" in name]
    lists += [getattr(getattr(menu, "draw", None), "_draw_funcs", []) for menu in menus]
    names += [
        f"{f.__module__}.{f.__name__}" for each in lists if isinstance(each, list) for f in each
    ]
    configs = bpy.context.window_manager.keyconfigs
    for config in filter(None, (configs.default, configs.addon)):
        names += [item.idname for keymap in config.keymaps for item in keymap.keymap_items]
    names += [repr(VIEW3D_PT_tools_active._tools[mode]) for mode in ("OBJECT", "EDIT_MESH")]
    return [name for name in names if "tussock" in name.lower()]
