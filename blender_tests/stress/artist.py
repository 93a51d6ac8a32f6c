"""An artist who does anything at random, and the checks that each answer is still right."""

import json
import re

import addon_utils
import bmesh
import bpy
import numpy as np
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.scene.index import registry
from mathutils import Matrix

from blender_tests import brute_force, outline_truth, snapshots
from blender_tests.export.gltf_reader import Gltf
from blender_tests.export.writers.test_usd import HAS_USD
from tools import godot, plants, scenery, session

_MAX_OBJECTS, _MAX_PLACED, _MAX_UNDOS = 24, 80, 8


class Artist:
    def __init__(self, seed, folder):
        self.random, self.folder = np.random.default_rng(seed), folder
        self.game = godot.new_project(folder / "game")
        self.undos = self.redos = self.hits = 0
        self.done = dict.fromkeys(self.actions(), 0)
        bpy.data.scenes.new("Other")
        for scene in bpy.data.scenes:
            scene.view_layers.new("Second")
        scenery.cube("Piece", collection=scenery.kit("Kit"))
        scenery.ball("Piece", (7, 7, 7), detail=1)
        plants.wind(2)
        self.picker = api.picker()
        self.start_history()

    @classmethod
    def actions(cls):
        return [name for name in dir(cls) if name.startswith(("do_", "edit_"))]

    def step(self):
        name = self.any(self.actions())
        if bpy.context.mode != "OBJECT" and name not in ("edit_in_edit_mode", "do_frame"):
            name = "edit_mode"
        if getattr(self, name)() is not False:
            self.done[name] += 1
            if name.startswith("edit_") and bpy.context.mode == "OBJECT":
                bpy.ops.ed.undo_push()
                self.undos, self.redos = min(self.undos + 1, _MAX_UNDOS), 0
        # Changes must also add up unseen.
        if self.random.random() < 0.6:
            self.check()

    def check(self):
        self.hits += brute_force.assert_agrees(self.picker, 3, self.random.integers(2**31))
        placed = brute_force.Scene().placed
        eye = scenery.camera((0, -30, 10)) if self.random.random() < 0.2 else None
        if eye:
            view, lens = api.View.from_camera(eye, 64, 48), eye.data
            bpy.data.batch_remove([eye, lens])
            corners = outline_truth.random_outline(self.random, 64, 48)
            outline = outline_truth.Outline(view.projection, corners)
            found = self.picker.marquee(view, corners, include=lambda obj: obj.type == "MESH")
            touched = {
                name
                for name, matrix, triangles, _ in placed
                if bpy.data.objects[name].type == "MESH"
                and outline.holds("touch", triangles @ matrix[:3, :3].T + matrix[:3, 3])
            }
            placers = {found.instances.placers[each] for each in found.instances.placer}
            assert {obj.name for obj in found.objects} | placers == touched

    def any(self, things):
        things = sorted(things, key=lambda each: getattr(each, "name", each))
        return things[self.random.integers(len(things))] if things else None

    def some(self, prefix=""):
        return self.any(obj for obj in bpy.data.objects if obj.name.startswith(prefix))

    def shown(self, prefix):
        return self.any(o for o in bpy.context.visible_objects if o.name.startswith(prefix))

    def spot(self, *count):
        return self.random.uniform(-9, 9, (*count, 3))

    def start_history(self):
        bpy.ops.ed.undo_push()
        self.undos = self.redos = 0

    def edit_add(self):
        kit, piece = bpy.data.collections["Kit"], self.some("Piece")
        if len(bpy.data.objects) >= _MAX_OBJECTS:
            return False
        match self.random.integers(5):
            case 0:
                scenery.place("Placed", kit, self.spot())
            case 1:
                scenery.scatter_at("Scatter", self.spot(3), self.any([kit, piece or kit]))
            case 2 if piece:
                scenery.add("Piece", piece.data, self.spot())
            case number:
                scenery.cube("Piece", self.spot(), collection=kit if number == 3 else None)
        return True

    edit_add_another = edit_add

    def edit_delete(self):
        if len(bpy.data.objects) > 6 and (obj := self.some()).name != "Wind":
            # As Delete does. Blender 4 crashes by itself if a scattered object is removed outright.
            for collection in obj.users_collection:
                collection.objects.unlink(obj)
            for blocks in bpy.data.objects, bpy.data.meshes, bpy.data.node_groups:
                bpy.data.batch_remove([each for each in blocks if not each.users])

    def edit_move(self):
        obj = self.some()
        obj.location, obj.rotation_euler = self.spot(2)
        obj.scale = self.random.uniform(0.5, 2, 3)

    def edit_parent(self):
        child, parent = self.some(), self.some("Piece")
        is_free = child != parent and not child.children and child.name != "Wind"
        child.parent = parent if is_free and parent and not parent.parent else None

    def edit_animate(self):
        if piece := self.some("Piece"):
            plants.move(piece, {1: self.spot(), 20: self.spot()})
            bpy.data.batch_remove([each for each in bpy.data.actions if not each.users])

    def edit_mesh(self):
        if piece := self.some("Piece"):
            piece.data = self.some("Piece").data if self.random.random() < 0.3 else piece.data
            piece.data.vertices[0].co = self.spot() / 5
            piece.data.update()

    def edit_modifier(self):
        if piece := self.some("Piece"):
            piece.modifiers.clear() if piece.modifiers else piece.modifiers.new("", "ARRAY")

    def edit_hide(self):
        obj = self.some()
        if obj.name in bpy.context.view_layer.objects and self.random.random() < 0.5:
            obj.hide_set(self.random.random() < 0.3)
        else:
            obj.hide_viewport = self.random.random() < 0.3

    def edit_kit(self):
        bpy.data.collections["Kit"].instance_offset = self.spot() / 5
        if layer := bpy.context.view_layer.layer_collection.children.get("Kit"):
            layer.exclude = not layer.exclude

    def edit_foliage(self):
        if (scatter := self.scatter()) is None:
            return False
        foliage = api.add_foliage(scatter)
        foliage.stiffness, foliage.bending = (
            self.random.random(),
            self.any(["tilt", "tilt", "arch"]),
        )
        return True

    def edit_instances(self):
        if (scatter := self.scatter()) is None:
            return False
        found = self.plants_of(scatter)
        return api.remove_instances(found) if found else api.restore_instances(scatter)

    def edit_plant(self):
        if (scatter := self.scatter()) is None or not (found := self.plants_of(scatter)):
            return False
        match self.random.integers(3):
            case 0:
                api.transform_instances(found, Matrix.Translation(self.spot() / 3))
            case 1:
                api.swap_instances(found, bpy.data.collections["Kit"])
            case _:
                api.reset_instances(found)
        return True

    def edit_paint(self):
        if (scatter := self.scatter()) is None or len(brute_force.Scene().placed) > _MAX_PLACED:
            return False
        if self.random.random() < 0.25 and len(bpy.data.objects) < _MAX_OBJECTS:
            return api.keep_clear(scatter, self.spot(3)[:, :2])
        return api.add_instances(
            scatter, bpy.data.collections["Kit"], [Matrix.Translation(self.spot())]
        )

    def edit_fit(self):
        piece = self.numbered("Piece", bpy.context.visible_objects)
        if piece is None or len(bpy.data.objects) > _MAX_OBJECTS + 4:
            return False
        return api.collision().fit_collider(piece, self.any(["box", "sphere", "capsule", "convex"]))

    def scatter(self):
        return self.numbered("Scatter", bpy.context.visible_objects)

    def numbered(self, name, objects):
        """Leaves out the fitted parts and the areas, whose names begin with their owner's."""
        return self.any(obj for obj in objects if re.fullmatch(name + r"[.\d]*", obj.name))

    def plants_of(self, scatter):
        """Returns at most one."""
        origins, directions = (
            brute_force.Scene().rays(8, 0) if brute_force.Scene().placed else ((), ())
        )
        hits = (self.picker.ray(*ray) for ray in zip(origins, directions, strict=True))
        found = [hit.instance for hit in hits if hit and hit.instance and hit.object == scatter]
        return found[:1]

    def edit_collider(self):
        world, obj = api.collision(), self.numbered("Piece", bpy.data.objects)
        name = f"Group {self.random.integers(4)}"
        if name not in world.group_names():
            world.add_group(name)
        if obj:
            world.assign(obj, name, self.any(["static", "dynamic"]))
            assert world.group_of(obj) == name

    def edit_mode(self):
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        elif piece := self.shown("Piece"):
            bpy.ops.object.select_all(action="DESELECT")
            bpy.context.view_layer.objects.active = piece
            bpy.ops.object.mode_set(mode="EDIT")

    def edit_in_edit_mode(self):
        if bpy.context.mode == "OBJECT":
            self.edit_mode()
        if bpy.context.mode == "OBJECT":
            return False
        editable = bmesh.from_edit_mesh(bpy.context.object.data)
        next(iter(editable.verts)).co = self.spot() / 5
        bmesh.update_edit_mesh(bpy.context.object.data)
        return True

    def do_undo(self):
        if not self.undos:
            return False
        self.undos, self.redos = self.undos - 1, self.redos + 1
        bpy.ops.ed.undo()
        return True

    def do_redo(self):
        if not self.redos and not self.do_undo():
            return False
        self.check()
        self.undos, self.redos = self.undos + 1, self.redos - 1
        return bpy.ops.ed.redo()

    def do_hover(self):
        """Leaves the index part of the way through an update."""
        self.edit_move()
        registry.advance(2e-4)

    def do_frame(self):
        bpy.context.scene.frame_set(int(self.random.integers(1, 20)))

    def edit_scene(self):
        window = bpy.context.window
        window.scene = self.any(bpy.data.scenes)
        window.view_layer = self.any(window.scene.view_layers)

    def do_reload(self):
        if self.random.random() < 0.5:
            return False
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "level.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(self.folder / "level.blend"))
        return self.start_history()

    def do_disable_and_enable(self):
        if self.random.random() < 0.5:
            return False
        addon_utils.disable(session.EXTENSION, default_set=True)
        self.edit_move()
        bpy.context.view_layer.update()
        addon_utils.enable(session.EXTENSION, default_set=True)
        return self.start_history()

    def do_export(self):
        if self.random.random() < 0.5:
            return False
        before = snapshots.take()
        try:
            result = api.export_level(self.folder / "level.glb")
        except api.TussockError as error:
            assert "nothing to export" in str(error)  # noqa: PT017
        else:
            written = [each.extras.get("tussock_id") for each in Gltf(result.paths[0]).placed]
            api.collision().export(self.folder / "level.json")
            shapes = json.loads((self.folder / "level.json").read_bytes())["shapes"]
            assert {shape["id"] for shape in shapes} <= set(written)
            other = self.any(["fbx", *["usdc"] * HAS_USD])
            assert api.export_level(self.folder / f"level.{other}").shapes == len(shapes)
            engine = self.any(["godot", "unity", "unreal"])
            path = self.game / ("level.glb" if engine == "godot" else "level.fbx")
            assert api.export_level(path, engine=engine).plants == result.plants
        assert snapshots.take() == before, snapshots.differences(before, snapshots.take())
        return True
