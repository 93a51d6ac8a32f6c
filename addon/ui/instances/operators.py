"""What the artist can do with the highlighted instances."""

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty

from ... import real_objects
from ...blender import lookup
from ...core.errors import TussockError
from ...editing import remove, targets, thinning
from ...editing.nodes.removal import SPEC
from ...scene import renumbering
from ...scene.index import registry
from ...scene.instances.ids import codes_of, decoded, matching
from ..operator_base import InObjectMode, amount
from . import delete_keys, highlight, show_removed

UNSTABLE = (
    "seems to count or share its ids, so other instances may go missing after an edit. "
    "Give each layer its own Seed, or lasting ids with Set ID."
)


def with_removals(context: Any) -> list[Any]:
    if not any(map(SPEC.made, bpy.data.node_groups)):
        return []
    found = (obj for obj in context.view_layer.objects if obj and SPEC.modifier_of(obj))
    return [obj for obj in found if not (obj.library or obj.override_library)]


class _OnInstances(InObjectMode):
    needs_highlight = True

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        if cls.needs_highlight and not highlight.count(context.scene):
            return "Highlight some instances with a marquee or the Pick tool"
        return None

    def warn_of(self, unstable: list[str]) -> None:
        for name in unstable:
            self.report({"WARNING"}, f'"{name}" {UNSTABLE}')

    def remove_highlighted(self, context: Any) -> None:
        rows = _highlighted(context)
        again = highlight.marquees_again(context.scene)
        render_only = thinning.compare(remove.removable(rows), again)
        result = remove.remove(_highlighted(context), render_only)
        highlight.put(context, {})
        count = sum(map(len, render_only.codes.values()))
        more = f", and {count:,} that only renders show" if count else ""
        self.report({"INFO"}, f"Removed {amount(result.removed, 'instance')}{more}")
        renumbered = {obj.name for obj in render_only.renumbered}
        self.warn_of([name for name in result.unstable if name not in renumbered])
        for name in sorted(renumbered):
            self.report({"WARNING"}, f'"{name}" {renumbering.WARNING}')


class TUSSOCK_OT_delete_key(_OnInstances):
    """Remove the highlighted instances instead of the selected objects, and deselect all"""

    bl_idname = "tussock.delete_key"
    bl_label = "Remove Instances"
    bl_options = {"UNDO", "INTERNAL"}
    needs_highlight = False

    def invoke(self, context: Any, event: Any) -> set[Any]:
        is_ours = highlight.exists(context.scene) and delete_keys.would_delete(context, event)
        return self.execute(context) if is_ours else {"PASS_THROUGH"}

    def act(self, context: Any) -> object:
        self.remove_highlighted(context)
        # A marquee also selects the ground under the plants, which a second press would delete.
        for obj in context.selected_objects:
            obj.select_set(False)
        return True


class TUSSOCK_OT_remove_instances(_OnInstances):
    """Take the highlighted instances out of their scatters. They can be restored at any time"""

    bl_idname = "tussock.remove_instances"
    bl_label = "Remove Instances"

    def act(self, context: Any) -> object:
        self.remove_highlighted(context)
        return True


class TUSSOCK_OT_make_real(_OnInstances):
    """Turn the highlighted instances into objects that share their data"""

    bl_idname = "tussock.make_real"
    bl_label = "Make Instances Real"

    remove: BoolProperty(
        name="Remove from Scatter",
        description="Remove the instances from each scatter that allows removal",
        default=True,
    )

    def act(self, context: Any) -> object:
        rows = _highlighted(context)
        instancers = lookup.objects.many(rows).values()
        reasons = list(filter(None, map(remove.why_unavailable, instancers))) if self.remove else []
        leaving = {
            obj.session_uid for obj in instancers if self.remove and not remove.why_unavailable(obj)
        }
        made, result, is_foliage_off = real_objects.make_real(rows, leaving)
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
        self.warn_of(result.unstable)
        if is_foliage_off:
            self.report(
                {"WARNING"}, "So many objects bend slowly, so their foliage is off in the viewport"
            )
        for reason in reasons:
            self.report({"WARNING"}, f"The instances stay as well. {reason}")
        return True


class _OnScatters(_OnInstances):
    needs_highlight = False

    scatter: StringProperty(
        name="Scatter",
        description="The scatter object's full name. If empty, every scatter is used",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def scatters(self, context: Any) -> list[Any]:
        found = [obj for obj in with_removals(context) if self.scatter in {"", obj.name_full}]
        if not found:
            where = f'from "{self.scatter}"' if self.scatter else "in this view layer"
            raise TussockError(f"No instance has been removed {where}.")
        return found


class TUSSOCK_OT_restore_instances(_OnScatters):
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
        scatters, wanted = self.scatters(context), {}
        rows, records = highlight.get(context), registry.current().records
        for obj in scatters:
            if not self.only_highlighted:
                wanted[obj] = remove.removed(obj)
            elif (uid := obj.session_uid) in rows:
                wanted[obj] = codes_of(records[uid].keys[rows[uid]])
        count = remove.restore(wanted)
        for modifier in filter(None, map(SPEC.modifier_of, scatters)):
            modifier.show_viewport = True
        self.report({"INFO"}, f"Restored {amount(count, 'instance')}")
        return True


class TUSSOCK_OT_show_removed(_OnScatters):
    """Show and highlight the removed instances, to choose some to restore. Renders omit them"""

    bl_idname = "tussock.show_removed"
    bl_label = "Show Removed Instances"

    def act(self, context: Any) -> object:
        listed = {obj: remove.removed(obj) for obj in self.scatters(context)}
        shows = any(SPEC.modifier_of(obj).show_viewport for obj in listed)
        for obj in listed:
            SPEC.modifier_of(obj).show_viewport = not shows
            show_removed.note(obj)
        records, rows = registry.current().records, {}
        for obj, codes in listed.items():
            if shows and (record := records.get(obj.session_uid)):
                keys = np.column_stack(decoded(codes))
                rows[obj.session_uid] = matching(record.keys[:, :2], keys)
        highlight.put(context, rows)
        return True


class TUSSOCK_OT_clear_highlight(_OnInstances):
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


def _highlighted(context: Any) -> targets.InstanceRows:
    """Returns the highlighted instances that this viewport shows. Raises an error if none."""
    rows = highlight.get(context)
    rows = {u: rows[u] for u, obj in lookup.objects.many(rows).items() if obj.visible_get()}
    if not rows:
        raise TussockError(
            "The highlighted instances are hidden or gone. Highlight some again, or clear the "
            "highlight with Alt+A."
        )
    return rows


CLASSES = (
    TUSSOCK_OT_delete_key,
    TUSSOCK_OT_remove_instances,
    TUSSOCK_OT_make_real,
    TUSSOCK_OT_restore_instances,
    TUSSOCK_OT_show_removed,
    TUSSOCK_OT_clear_highlight,
)
