"""Levels that mix the ways to hide, instance, thin and deform things."""

import random

import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from tools import scenery
from tools.scenery import feed, node


def build(seed):
    chance, scene = random.Random(seed), bpy.context.scene
    # Blender's list of instances garbles its first entry if that is a hidden instancer's.
    scenery.quad("A Floor", (0, 0, -9))
    kits = [_collection(f"Kit {number}") for number in range(3)]
    kits[0].children.link(inner := bpy.data.collections.new("Inner"))
    things = []
    for number, home in enumerate([*kits, kits[0], kits[1], inner, scene.collection]):
        things.append(_moved(chance, _thing(chance, f"Thing {number}", home)))
    things[3].parent = things[0]
    if chance.random() < 0.4:
        things.append(_skinned(chance))
    nested = _placer(chance, "Nested", things[:1], kits[:1], kits[2])
    placers = [_placer(chance, f"Placer {n}", things, kits, scene.collection) for n in range(4)]
    if chance.random() < 0.3:
        scene.render.use_simplify = True
        scene.render.simplify_subdivision, scene.render.simplify_child_particles = 0, 0.5
        scene.render.simplify_subdivision_render = chance.choice((1, 6))
    for obj in chance.sample(things, chance.choice((0, 2))):
        api.collision().assign(obj, "Default", shape="box")
    bpy.context.view_layer.update()
    for obj in *things, nested, *placers:
        obj.select_set(chance.random() < 0.5)
        obj.hide_set(chance.random() < 0.15)
        obj.hide_render = chance.random() < (0.1 if obj in placers else 0.3)
        obj.hide_viewport = chance.random() < 0.2
    for collection in *kits, inner:
        collection.hide_render, collection.hide_viewport = (chance.random() < 0.2 for _ in "rv")
    for layer in bpy.context.view_layer.layer_collection.children:
        layer.exclude, layer.hide_viewport = chance.random() < 0.4, chance.random() < 0.2


def _collection(name):
    bpy.context.scene.collection.children.link(made := bpy.data.collections.new(name))
    return made


def _moved(chance, obj):
    obj.location = [chance.uniform(-9, 9) for _ in "xyz"]
    obj.rotation_euler = [chance.uniform(-3, 3) for _ in "xyz"]
    obj.scale = np.multiply(chance.uniform(0.6, 1.4), (chance.choice((1, 1, -1)), 1, 1))
    return obj


def _thing(chance, name, home):
    if chance.random() < 0.15:
        curve = bpy.data.curves.new(name, "CURVE")
        curve.dimensions, curve.extrude = "3D", 0.2
        spline = curve.splines.new("BEZIER")
        spline.bezier_points.add(1)
        spline.bezier_points[1].co, spline.bezier_points[0].handle_right = (1, 0, 0), (0, 1, 0)
        curve.resolution_u, curve.render_resolution_u = 2, chance.choice((0, 4))
        return scenery.add(name, curve, collection=home)
    corners = [[chance.uniform(-1, 1) for _ in "xyz"] for _ in range(4)]
    mesh = scenery.mesh(name, corners, [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)])
    obj = scenery.add(name, mesh, collection=home)
    if chance.random() < 0.15:
        obj.shape_key_add()
        key = obj.shape_key_add()
        key.data[0].co.x, key.value = 2, 0.5
        return obj
    for kind in chance.sample(("SUBSURF", "ARRAY", "DISPLACE", "SCREW"), chance.choice((0, 1, 2))):
        modifier = obj.modifiers.new(kind, kind)
        modifier.show_viewport, modifier.show_render = (chance.random() < 0.7 for _ in "vr")
        if kind == "SUBSURF":
            modifier.levels, modifier.render_levels = chance.sample(range(3), 2)
        if kind == "SCREW":
            modifier.steps, modifier.render_steps, modifier.angle = 2, 3, 1
    obj.display_type = chance.choice(("TEXTURED", "TEXTURED", "BOUNDS"))
    return obj


def _skinned(chance):
    """A mesh that a posed rig deforms."""
    rig = bpy.context.view_layer.objects.active = scenery.add("Rig", bpy.data.armatures.new("Rig"))
    skin, above = scenery.ball("Skin", detail=1), None
    bpy.ops.object.mode_set(mode="EDIT")
    for number in range(3):
        bone = rig.data.edit_bones.new(f"Bone {2 - number}")
        bone.head.z, bone.tail.z, bone.parent = number, number + 1, above
        above = above or bone
        skin.vertex_groups.new(name=bone.name).add(range(number, 12, 3), 1, "REPLACE")
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        bone.rotation_mode, bone.rotation_euler.x = "XYZ", chance.uniform(-1, 1)
    skin.parent = skin.modifiers.new("Skin", "ARMATURE").object = _moved(chance, rig)
    return skin


def _placer(chance, name, things, kits, home):
    way = chance.choice(("collection", "children", "particles", "nodes", "nodes", "nodes"))
    if way == "collection":
        return _moved(chance, scenery.place(name, chance.choice(kits), collection=home))
    ground = _moved(chance, scenery.terrain(name, 1, 2))
    if home != bpy.context.scene.collection:
        bpy.context.scene.collection.objects.unlink(ground)
        home.objects.link(ground)
    ground.show_instancer_for_render = chance.random() < 0.7
    ground.show_instancer_for_viewport = chance.random() < 0.7
    source = chance.choice(chance.choice((things, kits)))
    if way == "children":
        child = _thing(chance, f"{name} Child", home)
        child.parent, ground.instance_type = ground, chance.choice(("VERTS", "FACES"))
        child.hide_render, child.hide_viewport = (chance.random() < 0.2 for _ in "rv")
    else:
        (_particles if way == "particles" else _nodes)(chance, ground, source, things)
        ground.modifiers[0].show_viewport = chance.random() < 0.8
        ground.modifiers[0].show_render = chance.random() < 0.9
    return ground


def _particles(chance, ground, source, _things):
    settings = ground.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.particle_size = "HAIR", 4, 0.3
    settings.effector_weights.all = 0
    if isinstance(source, bpy.types.Collection):
        settings.render_type, settings.instance_collection = "COLLECTION", source
        settings.use_whole_collection = chance.random() < 0.5
    else:
        settings.render_type, settings.instance_object = "OBJECT", source
        # A render skips the modifiers of a hidden object that only particles place, by a fault.
        source.modifiers.clear()
    settings.display_percentage = chance.choice((100, 40))
    settings.display_method = chance.choice(("RENDER", "RENDER", "NONE"))
    settings.child_type = chance.choice(("NONE", "SIMPLE", "INTERPOLATED"))
    settings.child_percent, settings.rendered_child_count = 1, 2


def _nodes(chance, ground, source, things):
    tree, geometry, result = scenery.node_modifier(ground)

    def unless_in_viewport(kind, usual, instead):
        inputs = {0: node(tree, "GeometryNodeIsViewport"), "False": usual, "True": instead}
        return node(tree, "GeometryNodeSwitch", inputs, input_type=kind)

    density = unless_in_viewport("FLOAT", 1.0, 0.3) if chance.random() < 0.5 else 1.0
    points = node(tree, "GeometryNodeDistributePointsOnFaces", {0: geometry, "Density": density})
    shown, is_picked = scenery.reference(tree, source), chance.random() < 0.5
    if isinstance(source, bpy.types.Collection):
        shown.node.inputs["Separate Children"].default_value = is_picked
    else:
        shown.node.inputs["As Instance"].default_value, is_picked = is_picked, False
    if chance.random() < 0.3:
        shown = unless_in_viewport("GEOMETRY", shown, scenery.reference(tree, things[0]))
    inputs = {0: points, "Instance": shown, "Pick Instance": is_picked}
    placed = node(tree, "GeometryNodeInstanceOnPoints", inputs)
    if chance.random() < 0.15:
        placed = node(tree, "GeometryNodeRealizeInstances", {0: placed})
    feed(result, scenery.join(tree, geometry, placed) if chance.random() < 0.7 else placed)
