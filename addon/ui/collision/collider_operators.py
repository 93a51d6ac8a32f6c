"""The operators that assign, copy and select colliders."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty

from ...collision.settings import assign
from ...collision.settings.group_refs import Directory, packed, unpacked
from ...collision.settings.properties import editable, is_editable, stored
from ...collision.settings.resolve import can_collide
from ...collision.world import CollisionWorld
from ...core.errors import TussockError
from ..instances import highlight
from ..operator_base import InObjectMode, amount
from . import fit_gaps
from .base import OnWorld, chosen_group, group_property

_OWN_SETTINGS = ("material", "weight", "mass", "density", "radius", "height", "offset")


class _OnSelected(OnWorld, InObjectMode):
    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("Select an object first")
        first = next(iter(context.view_layer.objects.selected), None)
        return bool(first or highlight.active_scatter(context))

    def targets(self, context: Any) -> list[Any]:
        chosen = context.selected_objects
        if not chosen and (scatter := highlight.active_scatter(context)):
            chosen = [fit_gaps.subject(context) or scatter]
        possible = list(filter(can_collide, chosen))
        objects = list(filter(is_editable, possible))
        if not objects:
            if possible:
                # Raises the error that says why the object cannot be edited.
                editable(possible[0])
            raise TussockError("Nothing selected can be a collider. Select a mesh or an empty.")
        if skipped := len(possible) - len(objects):
            self.report({"WARNING"}, f"Skipped {amount(skipped, 'linked object')}")
        return objects


class TUSSOCK_OT_assign_group(_OnSelected):
    """Put the selected objects in the group"""

    bl_idname = "tussock.assign_group"
    bl_label = "Assign to Collision Group"

    group: group_property()

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        world.assign(self.targets(context), chosen_group(context, self.group))


class TUSSOCK_OT_clear_collider(_OnSelected):
    """Take the selected objects out of their groups"""

    bl_idname = "tussock.clear_collider"
    bl_label = "Clear Collision Group"

    use_collection: BoolProperty(
        name="From Collection",
        description="Use the default group of each object's collection, if any",
        options={"SKIP_SAVE"},
    )

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        if self.use_collection:
            world.assign(self.targets(context), None)
        else:
            world.unassign(self.targets(context))


class TUSSOCK_OT_copy_collider(_OnSelected):
    """Give every selected object all of the active collider's settings"""

    bl_idname = "tussock.copy_collider"
    bl_label = "Copy Collider to Selected"

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        source = context.object
        collider = source and world.collider(source)
        if not collider:
            raise TussockError("The active object is not a collider. Assign it to a group first.")
        others = [obj for obj in self.targets(context) if obj != source]
        world.assign(others, **collider._asdict(), instances=stored(source).instances.lower())
        wholes = [obj for obj in others if not stored(obj).is_part]
        own = {name: getattr(stored(source), name) for name in _OWN_SETTINGS}
        assign.write([o for o in wholes if max(stored(o).version, stored(source).version) > 1], own)
        self.report({"INFO"}, f"Copied to {amount(len(others), 'object')}")


class TUSSOCK_OT_select_group(OnWorld, InObjectMode):
    """Select the objects in the group. With Shift, add them to the selection"""

    bl_idname = "tussock.select_group"
    bl_label = "Select Collision Group"

    group: group_property()
    extend: BoolProperty(name="Extend", description="Keep the selection", options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.extend |= event.shift
        return self.execute(context)

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        members = world.members(chosen_group(context, self.group))
        count = select(context, members, self.extend)
        message = f"Selected {amount(count, 'object')}"
        if count < len(members):
            message += f" ({len(members) - count:,} more hidden or locked)"
        self.report({"INFO"}, message)


class TUSSOCK_OT_toggle_listed_group(OnWorld):
    """Add or remove the group in this list"""

    bl_idname = "tussock.toggle_listed_group"
    bl_label = "Toggle Group"
    bl_options = {"UNDO", "INTERNAL"}

    group: group_property()
    field: EnumProperty(
        name="List",
        description="The list to change",
        items=(
            ("IGNORES", "Ignores", "The groups that the active object alone ignores"),
            ("QUERY_GROUPS", "Query Groups", "The groups whose rays hit the active object"),
            ("SELECTING_GROUPS", "Selecting", "The query groups that the selecting tools see"),
        ),
    )

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        owner = context.scene if self.field == "SELECTING_GROUPS" else context.object
        if owner is None:
            raise TussockError("There is no active object. Select a collider first.")
        directory, field = Directory(context.scene), self.field.lower()
        name, old = chosen_group(context, self.group), unpacked(getattr(stored(owner), field))
        rest = [each for each in old if directory.name(each) != name]
        new = rest if rest != old else [*old, directory.reference(name)]
        assign.write([owner], {field: packed(new)})


class TUSSOCK_OT_set_default_group(OnWorld):
    """Give the active collection's objects this group, unless they have their own"""

    bl_idname = "tussock.set_default_group"
    bl_label = "Set Collection's Default Group"

    group: group_property()
    clear: BoolProperty(
        name="Clear", description="Remove the collection's default group", options={"SKIP_SAVE"}
    )

    def act_on(self, context: Any, world: CollisionWorld) -> None:
        group = None if self.clear else chosen_group(context, self.group)
        world.set_default_group(context.collection, group)


def select(context: Any, objects: list[Any], extend: bool = False) -> int:
    """Selects the objects that are visible and selectable, and returns their number."""
    possible = [obj for obj in objects if obj.visible_get() and not obj.hide_select]
    if not extend:
        for obj in context.selected_objects:
            obj.select_set(False)
    for obj in possible:
        obj.select_set(True)
    if possible and context.view_layer.objects.active not in possible:
        context.view_layer.objects.active = possible[0]
    return len(possible)


CLASSES = (
    TUSSOCK_OT_assign_group,
    TUSSOCK_OT_clear_collider,
    TUSSOCK_OT_copy_collider,
    TUSSOCK_OT_select_group,
    TUSSOCK_OT_toggle_listed_group,
    TUSSOCK_OT_set_default_group,
)
