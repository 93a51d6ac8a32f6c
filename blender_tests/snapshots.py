"""What a bake or an export must leave as it found it."""

import bpy
from bl_ext.user_default.tussock.blender import animation

_LISTS = "objects", "meshes", "node_groups", "scenes", "collections", "images", "materials"


def names():
    return {name: sorted(each.name_full for each in getattr(bpy.data, name)) for name in _LISTS}


def take():
    context = bpy.context
    context.view_layer.update()
    scene = context.scene, context.window.scene, context.scene.frame_current, context.object
    hidden = [(each.hide_viewport, each.hide_render) for each in bpy.data.collections]
    return names(), scene, hidden, {obj.name_full: _of_object(obj) for obj in bpy.data.objects}


def differences(before, after):
    if isinstance(before, dict) and before.keys() == after.keys():
        return [(k, found) for k in before if (found := differences(before[k], after[k]))]
    if isinstance(before, tuple) and isinstance(after, tuple) and len(before) == len(after):
        return [each for pair in zip(before, after, strict=True) for each in differences(*pair)]
    return [] if before == after else [(before, after)]


def _of_object(obj):
    return (
        (obj.hide_viewport, obj.hide_render, obj.select_get(), obj.users),
        (obj.instance_type, obj.instance_collection, obj.parent, obj.data),
        [
            (each.name, each.show_viewport, each.show_render, each.is_active)
            for each in obj.modifiers
        ],
        sorted(key for key in obj.keys() if key != "tussock_collision"),  # noqa: SIM118
        obj.data.attributes.keys() if obj.type == "MESH" else None,
        [row[:] for row in (*obj.matrix_basis, *obj.matrix_parent_inverse)],
        (obj.parent_type, obj.parent_bone, obj.find_armature(), obj.hide_select),
        obj.animation_data and _of_animation(obj),
    )


def _of_animation(obj):
    data, curves = obj.animation_data, animation.curves(obj)
    drivers = [(each.mute, each.is_valid, each.driver.is_valid) for each in data.drivers]
    return data.action, data.use_nla, [each.mute for each in curves], drivers
