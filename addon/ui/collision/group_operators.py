"""The operators that edit a scene's groups and presets."""

from itertools import count
from typing import Any

from bpy.props import IntProperty, StringProperty

from ...collision.io import presets
from ...collision.settings import edit_groups
from ...collision.settings.group_refs import Directory
from ...collision.world import CollisionWorld
from ..operator_base import amount, tell
from .base import OnGroups, chosen_group, group_property


def _choose(context: Any, world: CollisionWorld, name: str) -> None:
    context.scene.tussock_collision.active_index = world.group_names().index(name)


class TUSSOCK_OT_add_collision_group(OnGroups):
    """Add a group that collides with everything, on the lowest free bit"""

    bl_idname = "tussock.add_collision_group"
    bl_label = "Add Collision Group"

    name: StringProperty(name="Name", description="The group's name", options={"SKIP_SAVE"})

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        taken = world.group_names()
        name = self.name or next(n for i in count(len(taken)) if (n := f"Group {i}") not in taken)
        world.add_group(name)
        _choose(context, world, name)


class TUSSOCK_OT_remove_collision_group(OnGroups):
    """Remove the group and free its bit. No other group moves"""

    bl_idname = "tussock.remove_collision_group"
    bl_label = "Remove Collision Group"

    group: group_property()
    move_to: StringProperty(
        name="Move Them To",
        description="The new group for the members. If empty, Check reports them",
        options={"SKIP_SAVE"},
        search=lambda self, context, _text: [
            name for name in Directory(context.scene).table.by_name if name != self.group
        ],
    )

    def invoke(self, context: Any, _event: Any) -> Any:
        self.group = chosen_group(context, self.group)
        if self.group not in edit_groups.names_in_use(context.scene):
            return self.execute(context)
        return context.window_manager.invoke_props_dialog(self, width=340, confirm_text="Remove")

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.label(text=f'Colliders use "{self.group}".', translate=False)
        layout.prop(self, "move_to")

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        world.remove_group(chosen_group(context, self.group), self.move_to or None)


class TUSSOCK_OT_move_collision_group(OnGroups):
    """Move the group up or down the list, without changing its bit"""

    bl_idname = "tussock.move_collision_group"
    bl_label = "Move Collision Group"

    group: group_property()
    steps: IntProperty(
        name="Steps", description="How far down the list to move the group", default=1
    )

    def act_on(self, context: Any, world: CollisionWorld) -> bool:
        names, name = world.group_names(), chosen_group(context, self.group)
        old = names.index(name) if name in names else 0
        world.move_group(name, max(0, min(old + self.steps, len(names) - 1)))
        _choose(context, world, name)
        return world.group_names() != names


class TUSSOCK_OT_apply_collision_preset(OnGroups):
    """Replace the groups and the matrix. Groups that are in use stay"""

    bl_idname = "tussock.apply_collision_preset"
    bl_label = "Apply Collision Preset"

    name: StringProperty(name="Preset", description="The preset's name", default="Starter")

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        result = world.apply_preset(self.name)
        tell(self, f"{self.name}: {amount(result.groups, 'group')}", result.notes)


class TUSSOCK_OT_save_collision_preset(OnGroups):
    """Save the groups and the matrix, for use in any file"""

    bl_idname = "tussock.save_collision_preset"
    bl_label = "Save Collision Preset"
    bl_options = set()
    bl_property = "name"

    name: StringProperty(name="Name", description="The preset's name", default="My Game")

    def invoke(self, context: Any, _event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Save")

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.prop(self, "name")
        if self.name in presets.saved_names():
            layout.label(text="This replaces the preset of that name.", icon="ERROR")

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        world.save_preset(self.name)


class TUSSOCK_OT_remove_collision_preset(OnGroups):
    """Delete this saved preset"""

    bl_idname = "tussock.remove_collision_preset"
    bl_label = "Delete Collision Preset"
    bl_options = {"INTERNAL"}

    name: StringProperty(name="Preset", description="The preset's name")

    def invoke(self, context: Any, event: Any) -> Any:
        message = f'Delete "{self.name}"? This cannot be undone.'
        return context.window_manager.invoke_confirm(self, event, message=message)

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        presets.remove(self.name)


CLASSES = (
    TUSSOCK_OT_add_collision_group,
    TUSSOCK_OT_remove_collision_group,
    TUSSOCK_OT_move_collision_group,
    TUSSOCK_OT_apply_collision_preset,
    TUSSOCK_OT_save_collision_preset,
    TUSSOCK_OT_remove_collision_preset,
)
