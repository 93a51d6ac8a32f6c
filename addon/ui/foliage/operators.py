"""Adding, baking and removing foliage, and preparing its images and colours."""

import math
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ...blender import lookup
from ...blender.units import metres_per_unit
from ...core.errors import TussockError
from ...core.messages import quoted
from ...foliage import (
    handle,
    library_overrides,
    modifier,
    multi_object,
    parts,
    simulation_bake,
    upgrade,
)
from ...foliage.force_texture import images
from ...foliage.handle import Foliage
from ...foliage.nodes import probes
from ..operator_base import InObjectMode, amount, run


def active_foliage(context: Any) -> Foliage | None:
    return handle.find(context.object) if context.object else None


class OnFoliage(InObjectMode):
    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        if not active_foliage(context):
            return "The active object has no foliage"
        return (
            "The active object is linked. Use Override Plants" if context.object.library else None
        )


class TUSSOCK_OT_add_foliage(InObjectMode):
    """Make the selected plants bend under force fields and moving objects"""

    bl_idname = "tussock.add_foliage"
    bl_label = "Add Foliage"

    as_one: BoolProperty(
        name="As One Plant",
        description="The selected meshes are parts of one plant, such as its trunk and its leaves",
        options={"SKIP_SAVE"},
    )
    arch: BoolProperty(
        name="Arch",
        description="Let each species curve and sway in its own way. Without, plants tilt alike",
        default=True,
    )

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        objects = _chosen(context)
        if not objects:
            return "Select the plants, or their scatter"
        return (
            modifier.why_unavailable(objects[0])
            if all(map(modifier.why_unavailable, objects))
            else None
        )

    def act(self, context: Any) -> object:
        objects = [obj for obj in _chosen(context) if not modifier.why_unavailable(obj)]
        new = [obj for obj in objects if not handle.find(obj)]
        for plant in [objects] if self.as_one else multi_object.sorted_into_plants(objects):
            if len(plant) > 1:
                multi_object.join(plant)
                self.report({"INFO"}, f"{amount(len(plant), 'object')} bend as one plant")
            else:
                handle.add(plant[0], probes.OF_SURVEY if self.arch else ())
        if self.arch:
            handle.set_bending(new, "arch")
        # An imported plant comes with plain empties, which need no warning.
        skipped = (o for o in _chosen(context) if o.type != "EMPTY" or o.instance_type != "NONE")
        for reason in filter(None, map(modifier.why_unavailable, skipped)):
            self.report({"WARNING"}, reason)
        return True


class TUSSOCK_OT_remove_foliage(OnFoliage):
    """Remove foliage and its bake from the selection, or the overrides that an instance places"""

    bl_idname = "tussock.remove_foliage"
    bl_label = "Remove Foliage"

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        obj = context.object
        if obj and not handle.find(obj) and library_overrides.placed_overrides(obj):
            return None
        return super().why_unavailable(context)

    def act(self, context: Any) -> object:
        objects = _chosen(context)
        if not active_foliage(context):
            objects += library_overrides.placed_overrides(context.object)
        found = list(filter(None, map(handle.find, dict.fromkeys(objects))))
        for foliage in found:
            modifier.removable_modifier(foliage.object)
        for foliage in found:
            foliage.remove()
        return True


class TUSSOCK_OT_update_foliage(OnFoliage):
    """Follow the scene's unit and fields, bend every scatter layer, and use the newest nodes"""

    bl_idname = "tussock.update_foliage"
    bl_label = "Update Foliage"

    def act(self, context: Any) -> object:
        Foliage(context.object).update()
        return True


class TUSSOCK_OT_upgrade_foliage(OnFoliage):
    """Give the selected foliage the newest nodes, and let its plants arch. The motion changes"""

    bl_idname = "tussock.upgrade_foliage"
    bl_label = "Upgrade Foliage"

    def act(self, context: Any) -> object:
        chosen = [obj for obj in _chosen(context) if handle.find(obj) and not obj.library]
        objects = parts.with_others([context.object, *chosen], lambda obj: not obj.library)
        for obj in objects:
            upgrade.check_movable(obj)
            upgrade.check_convertible(obj, metres_per_unit(context.scene))
        for obj in objects:
            Foliage(obj).update()
        handle.set_bending(objects, "arch")
        return True


class TUSSOCK_OT_override_plants(InObjectMode):
    """Give linked plants library overrides with foliage, which feel this level's wind"""

    bl_idname = "tussock.override_plants"
    bl_label = "Override Plants"

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        is_linked = context.object and library_overrides.can_override(context.object)
        return None if is_linked else "Select a linked plant, or an object that places one"

    def act(self, context: Any) -> object:
        was_linked, name = context.object.library, context.object.name
        found = multi_object.override(context.object)
        context.view_layer.update()
        for obj in (each.object for each in found if was_linked and each.object.name == name):
            if obj.visible_get():
                obj.select_set(True)
                context.view_layer.objects.active = obj
        names = quoted(each.object.name for each in found)
        self.report({"INFO"}, f"This level's wind moves {amount(len(found), 'override')}: {names}")
        return True


class TUSSOCK_OT_add_wind(OnFoliage):
    """Add an ordinary Wind field at the 3D cursor, turned to blow along the ground"""

    bl_idname = "tussock.add_wind"
    bl_label = "Add Wind"

    def act(self, context: Any) -> object:
        foliage, selected = Foliage(context.object), context.selected_objects
        modifier.checked_modifier(foliage.object)
        operators: Any = bpy.ops.object
        operators.effector_add(type="WIND", rotation=(0, math.pi / 2, 0))
        wind, home = context.object, foliage.field_collection
        if home and wind not in home.all_objects.values() and not home.library:
            home.objects.link(wind)
        wind.select_set(False)
        for obj in selected:
            obj.select_set(True)
        context.view_layer.objects.active = foliage.object
        foliage.sync()
        return True


class TUSSOCK_OT_set_field_collection(OnFoliage):
    """Choose where this object's force fields come from"""

    bl_idname = "tussock.set_field_collection"
    bl_label = "Set Field Collection"
    bl_options = {"UNDO", "INTERNAL"}

    collection: StringProperty(
        name="Collection", description="Its full name, or none for all", options={"SKIP_SAVE"}
    )

    def act(self, context: Any) -> object:
        known = {each.name_full: each for each in bpy.data.collections}
        if self.collection and self.collection not in known:
            raise TussockError(f'There is no collection "{self.collection}".')
        Foliage(context.object).field_collection = known.get(self.collection)
        return True


class TUSSOCK_OT_new_force_texture(OnFoliage):
    """Make a blank force texture to paint in the Image Editor, and a projector over the plants"""

    bl_idname = "tussock.new_force_texture"
    bl_label = "New Force Texture"

    size: IntProperty(name="Size", default=256, min=1, max=16384, soft_max=2048, subtype="PIXEL")

    def act(self, context: Any) -> object:
        image, _ = Foliage(context.object).new_force_texture(self.size)
        self.report({"INFO"}, f'Paint "{image.name}", and save it with Image > Save')
        return True


class TUSSOCK_OT_open_force_texture(OnFoliage):
    """Use a PNG or EXR file as the force texture. A numbered file with neighbours is a sequence"""

    bl_idname = "tussock.open_force_texture"
    bl_label = "Open Force Texture"
    bl_options = {"UNDO"}

    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(default="*.png;*.exr", options={"HIDDEN"})

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def act(self, context: Any) -> object:
        foliage = Foliage(context.object)
        modifier.checked_modifier(foliage.object)
        image, first = images.load(self.filepath)
        foliage.set_force_texture(image, foliage.projector)
        foliage.frame_offset = max(min(first - 1, 10**6), -1)
        return True


class TUSSOCK_OT_prepare_force_texture(OnFoliage):
    """Set the image's color space and alpha so that it reads as forces, and give it a projector"""

    bl_idname = "tussock.prepare_force_texture"
    bl_label = "Prepare Force Texture"

    def act(self, context: Any) -> object:
        foliage = Foliage(context.object)
        image, projector = foliage.force_texture, foliage.projector
        if image is None:
            raise TussockError("There is no force texture. Open or make one first.")
        foliage.set_force_texture(image, projector)
        return True


class TUSSOCK_OT_write_pin_color(OnFoliage):
    """Store the pinning by height as a color attribute, which you can then paint. Black is fixed"""

    bl_idname = "tussock.write_pin_color"
    bl_label = "Write Pin Color"

    attribute: StringProperty(name="Name", description="Of the new attribute", default="Pin")

    def act(self, context: Any) -> object:
        Foliage(context.object).write_pin_color(self.attribute)
        return True


class TUSSOCK_OT_bake_foliage(OnFoliage):
    """Store the motion for the scene's frames, so that any one of them renders correctly"""

    bl_idname = "tussock.bake_foliage"
    bl_label = "Bake Foliage"
    bl_options = {"UNDO"}

    def act(self, context: Any) -> object:
        Foliage(context.object).bake()
        return True

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        def start() -> None:
            Foliage(context.object).sync()
            simulation_bake.bake(context.object, as_job=not bpy.app.background)

        self._baked, self._coverage = context.object.session_uid, simulation_bake.Coverage()
        self._coverage.handlers.add()
        try:
            result = run(self, start)
        finally:
            is_job = not bpy.app.background and simulation_bake.is_running(context.window)
            if not is_job:
                self._coverage.handlers.remove()
        if not is_job:
            return result
        # Finishing pushes an undo step and may update the scene, which the job is evaluating.
        self._timer = context.window_manager.event_timer_add(0.1, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, _event: Any) -> set[Any]:
        if simulation_bake.is_running(context.window):
            return {"PASS_THROUGH"}
        self.cancel(context)
        obj = lookup.objects.one(self._baked)
        if self._coverage.is_complete(obj, context.scene):
            return {"FINISHED", "PASS_THROUGH"}
        # Past its last frame, part of a bake would hold the plants still.
        simulation_bake.clear(obj)
        self.report({"WARNING"}, "The bake was cancelled, so the plants follow the scene live")
        return {"CANCELLED", "PASS_THROUGH"}

    def cancel(self, context: Any) -> None:
        self._coverage.handlers.remove()
        context.window_manager.event_timer_remove(self._timer)


class TUSSOCK_OT_clear_foliage_bake(OnFoliage):
    """Delete the bake, so that the plants follow the scene live again"""

    bl_idname = "tussock.clear_foliage_bake"
    bl_label = "Clear Foliage Bake"
    bl_options = {"UNDO"}

    def act(self, context: Any) -> object:
        Foliage(context.object).clear_bake()
        return True


def _chosen(context: Any) -> list[Any]:
    """Returns the objects to act on, with the active object first."""
    obj = context.object
    # A button under Placed Plants names an object that is in no scene, and so is not selected.
    if obj and (not context.selected_objects or not obj.users_scene):
        return [obj]
    return sorted(context.selected_objects, key=lambda each: each != obj)


CLASSES = (
    TUSSOCK_OT_add_foliage,
    TUSSOCK_OT_remove_foliage,
    TUSSOCK_OT_update_foliage,
    TUSSOCK_OT_upgrade_foliage,
    TUSSOCK_OT_override_plants,
    TUSSOCK_OT_add_wind,
    TUSSOCK_OT_set_field_collection,
    TUSSOCK_OT_new_force_texture,
    TUSSOCK_OT_open_force_texture,
    TUSSOCK_OT_prepare_force_texture,
    TUSSOCK_OT_write_pin_color,
    TUSSOCK_OT_bake_foliage,
    TUSSOCK_OT_clear_foliage_bake,
)
