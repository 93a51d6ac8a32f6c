"""What the artist can do with the highlighted instances."""

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty

from ... import real_objects
from ...blender import lookup
from ...core.errors import TussockError
from ...editing import remove, stack
from ...scene.index import registry
from ...scene.instances import edit_list, edited, removal_list
from ...scene.instances.ids import codes_of, decoded, matching
from ..operator_base import InObjectMode, amount
from . import highlight, last_outlines, show_removed, tool_keys

# Removing more than this many is clearing a place, which an area does better.
_MANY = 20


def with_edits(context: Any) -> list[Any]:
    """Returns the view layer's own scatters that have edits, areas or removed instances."""
    roles = edit_list.GROUP, removal_list.GROUP
    if not any(role.made(group) for group in bpy.data.node_groups for role in roles):
        return []
    objects = (obj for obj in context.view_layer.objects if obj and obj.modifiers)
    found = (obj for obj in objects if any(role.modifier_of(obj) for role in roles))
    return [obj for obj in found if not (obj.library or obj.override_library)]


class OnInstances(InObjectMode):
    needs_highlight = True

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        if cls.needs_highlight and not highlight.count(context.scene):
            return "Highlight some instances with a marquee or the Pick tool"
        return None

    def remove_highlighted(self, context: Any) -> None:
        again = highlight.marquees_again(context.scene)
        result, in_renders = remove.remove(highlight.shown(context), again)
        highlight.put_codes(context, {})
        more = f", and {in_renders:,} that only renders show" if in_renders else ""
        if result.removed > _MANY and last_outlines.outlines:
            more += ". To keep the place clear under any seed, use Keep Clear > Last Outline"
        self.report({"INFO"}, f"Removed {amount(result.removed, 'instance')}{more}")


class TUSSOCK_OT_delete_key(OnInstances):
    """Remove the highlighted instances instead of the selected objects, and deselect all"""

    bl_idname = "tussock.delete_key"
    bl_label = "Remove Instances"
    bl_options = {"UNDO", "INTERNAL"}
    needs_highlight = False

    def invoke(self, context: Any, event: Any) -> set[Any]:
        is_ours = highlight.exists(context.scene) and tool_keys.would_delete(context, event)
        return self.execute(context) if is_ours else {"PASS_THROUGH"}

    def act(self, context: Any) -> object:
        self.remove_highlighted(context)
        # A marquee also selects the ground under the plants, which a second press would delete.
        for obj in context.selected_objects:
            obj.select_set(False)
        return True


class TUSSOCK_OT_remove_instances(OnInstances):
    """Take the highlighted instances out of their scatters. They can be restored at any time"""

    bl_idname = "tussock.remove_instances"
    bl_label = "Remove Instances"

    def act(self, context: Any) -> object:
        self.remove_highlighted(context)
        return True


class TUSSOCK_OT_make_real(OnInstances):
    """Turn the highlighted instances into objects that share their data"""

    bl_idname = "tussock.make_real"
    bl_label = "Make Instances Real"

    remove: BoolProperty(
        name="Remove from Scatter",
        description="Remove the instances from each scatter that allows removal",
        default=True,
    )

    def act(self, context: Any) -> object:
        rows = highlight.shown(context)
        instancers = lookup.objects.many(rows).values()
        reasons = list(filter(None, map(stack.why_unavailable, instancers))) if self.remove else []
        leaving = {
            obj.session_uid for obj in instancers if self.remove and not stack.why_unavailable(obj)
        }
        made, is_foliage_off = real_objects.make_real(rows, leaving)
        highlight.put(context, {})
        context.view_layer.update()
        for obj in context.selected_objects:
            obj.select_set(False)
        space = context.space_data
        for obj in made:
            if space and space.type == "VIEW_3D" and space.local_view:
                obj.local_view_set(space, True)
            obj.select_set(True)
        own = set(made)
        tops = [obj for obj in made if obj.parent not in own and not obj.hide_viewport]
        context.view_layer.objects.active = (tops or made)[-1]
        self.report({"INFO"}, f"Made {amount(len(made), 'object')}")
        if is_foliage_off:
            self.report(
                {"WARNING"}, "So many objects bend slowly, so their foliage is off in the viewport"
            )
        for reason in reasons:
            self.report({"WARNING"}, f"The instances stay as well. {reason}")
        return True


class OnScatters(OnInstances):
    needs_highlight = False

    scatter: StringProperty(
        name="Scatter",
        description="The scatter object's full name. If empty, every scatter is used",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def scatters(self, context: Any) -> list[Any]:
        return self._named(with_edits(context), "No plant has been edited", "in")

    def with_removals(self, context: Any) -> list[Any]:
        found = [obj for obj in with_edits(context) if len(remove.removed(obj))]
        return self._named(found, "No instance has been removed", "from")

    def _named(self, scatters: list[Any], problem: str, preposition: str) -> list[Any]:
        if found := [obj for obj in scatters if self.scatter in {"", obj.name_full}]:
            return found
        where = f'{preposition} "{self.scatter}"' if self.scatter else "in this view layer"
        raise TussockError(f"{problem} {where}.")


class TUSSOCK_OT_restore_instances(OnScatters):
    """Put removed instances back"""

    bl_idname = "tussock.restore_instances"
    bl_label = "Restore Instances"

    only_highlighted: BoolProperty(
        name="Only Highlighted",
        description="After Show Removed, restore the highlighted instances and hide the rest again",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        if properties.only_highlighted:
            return "Put the highlighted instances back, and hide the other removed instances again"
        return "Put back every instance that was removed"

    def act(self, context: Any) -> object:
        scatters, wanted = self.with_removals(context), {}
        rows, records = highlight.get(context), registry.current().records
        for obj in scatters:
            if not self.only_highlighted:
                wanted[obj] = remove.removed(obj)
            elif (uid := obj.session_uid) in rows:
                wanted[obj] = codes_of(records[uid].keys[rows[uid]])
        count = remove.restore(wanted)
        for obj in scatters:
            edited.show_removed(obj, False)
        self.report({"INFO"}, f"Restored {amount(count, 'instance')}")
        return True


class TUSSOCK_OT_show_removed(OnScatters):
    """Show and highlight the removed instances, to choose some to restore. Renders omit them"""

    bl_idname = "tussock.show_removed"
    bl_label = "Show Removed Instances"

    def act(self, context: Any) -> object:
        listed = {obj: remove.removed(obj) for obj in self.with_removals(context)}
        shows = not all(map(edited.shows_removed, listed))
        for obj in listed:
            edited.show_removed(obj, shows)
            show_removed.note(obj)
        records, rows = registry.current().records, {}
        for obj, codes in listed.items():
            if shows and (record := records.get(obj.session_uid)):
                keys = np.column_stack(decoded(codes))
                rows[obj.session_uid] = matching(record.keys[:, :2], keys)
        highlight.put(context, rows)
        return True


class TUSSOCK_OT_clear_highlight(OnInstances):
    """Stop highlighting every instance"""

    bl_idname = "tussock.clear_highlight"
    bl_label = "Clear Highlight"
    bl_options = {"UNDO"}

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        # Missing instances are not counted, but their highlight still captures the Delete key.
        return None if highlight.exists(context.scene) else super().why_unavailable(context)

    def act(self, context: Any) -> object:
        highlight.put(context, {})
        return True

    def invoke(self, context: Any, event: Any) -> set[Any]:
        """Passes Alt+A on, since the tools share that shortcut with Select None."""
        return self.execute(context) | ({"PASS_THROUGH"} if event.type == "A" else set())


CLASSES = (
    TUSSOCK_OT_delete_key,
    TUSSOCK_OT_remove_instances,
    TUSSOCK_OT_make_real,
    TUSSOCK_OT_restore_instances,
    TUSSOCK_OT_show_removed,
    TUSSOCK_OT_clear_highlight,
)
