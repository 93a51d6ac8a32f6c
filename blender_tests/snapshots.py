"""What a bake or an export must leave as it found it."""

import bpy

_LISTS = "objects", "meshes", "node_groups", "scenes", "collections", "images", "materials"


def names():
    return {name: sorted(each.name_full for each in getattr(bpy.data, name)) for name in _LISTS}


def take():
    context = bpy.context
    context.view_layer.update()
    scene = context.scene, context.window.scene, context.scene.frame_current, context.object
    hidden = [(each.hide_viewport, each.hide_render) for each in bpy.data.collections]
    return names(), scene, hidden, {obj.name_full: _of_object(obj) for obj in bpy.data.objects}


def assert_unchanged(before):
    *now, objects = take()
    assert now == list(before[:-1]), (now, before[:-1])
    for name, each in objects.items():
        assert each == before[-1][name], (name, each, before[-1][name])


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
        [row[:] for row in obj.matrix_basis],
    )
