"""The species to which the marquees and the brush are limited, and selecting by species."""

from typing import Any

import bpy
import numpy as np
from bpy.props import StringProperty

from ...blender import lookup
from ...blender.handlers import Handlers
from ...editing import species
from ...editing.targets import InstanceRows, is_scatter
from ...scene.index import registry
from ...scene.instances.contents import ID, NO_ID
from ..operator_base import InObjectMode, amount, redraw
from . import highlight
from .operators import OnInstances

_MAX_LISTED = 60

# Empty for no limit. It is not saved, so that a file never opens with a lasso that seems broken.
names: set[str] = set()


def apply(rows: InstanceRows) -> InstanceRows:
    return species.limited(rows, names)


def draw(layout: Any) -> None:
    row = layout.row(align=True)
    text = f"Only {', '.join(sorted(names))}" if names else "All Species"
    row.operator("tussock.choose_species", text=text, icon="FILTER", depress=bool(names))
    if names:
        row.operator("tussock.limit_species", text="", icon="X")


def _every_plant(context: Any) -> InstanceRows:
    records = registry.current().records
    instancers = lookup.objects.many([uid for uid in records if records[uid].instance_count])
    return {
        uid: np.flatnonzero(records[uid].keys[:, ID] != NO_ID)
        for uid, obj in instancers.items()
        if is_scatter(obj)
        and not obj.hide_select
        and obj.visible_get(view_layer=context.view_layer)
    }


class TUSSOCK_OT_select_similar(OnInstances):
    """Highlight every plant of the same species as the highlighted ones"""

    bl_idname = "tussock.select_similar"
    bl_label = "Select Similar Plants"

    def act(self, context: Any) -> object:
        wanted = species.names_in(highlight.shown(context))

        def find() -> InstanceRows:
            return species.limited(_every_plant(bpy.context), wanted)

        highlight.change(context, "SET", find(), find)
        self.report({"INFO"}, f"Highlighted {amount(highlight.count(context.scene), 'plant')}")
        return True


class TUSSOCK_OT_limit_species(InObjectMode):
    """Add a species to those that the marquees and the brush take, or take it off the list"""

    bl_idname = "tussock.limit_species"
    bl_label = "Limit to Species"
    bl_options = {"INTERNAL"}

    name: StringProperty(
        name="Species",
        description="The species' name. If empty, the limit is lifted",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return str(cls.__doc__) if properties.name else "Take plants of every species again"

    def act(self, context: Any) -> object:
        names.symmetric_difference_update({self.name} if self.name else set(names))
        redraw(context)
        return True


class TUSSOCK_OT_choose_species(InObjectMode):
    """Limit the marquees, and erasing and scaling with the brush, to some species"""

    bl_idname = "tussock.choose_species"
    bl_label = "Limit to Species"
    bl_options: set[Any] = set()

    def act(self, context: Any) -> object:
        # The highlighted species come first, as a level may have more than a menu can list.
        first = species.names_in(highlight.get(context))
        every = list(
            dict.fromkeys([*first, *sorted(names), *species.names_in(_every_plant(context))])
        )
        if not every or bpy.app.background:
            self.report({"INFO"}, ", ".join(every) or "No scatter shows any plants")
            return bool(every)

        def draw_menu(menu: Any, _context: Any) -> None:
            menu.layout.operator("tussock.limit_species", text="All Species")
            menu.layout.separator()
            for name in every[:_MAX_LISTED]:
                icon = "CHECKBOX_HLT" if name in names else "CHECKBOX_DEHLT"
                item = menu.layout.operator(
                    "tussock.limit_species", text=name, icon=icon, translate=False
                )
                item.name = name

        context.window_manager.popup_menu(draw_menu, title="Take Only")
        return True


def register() -> None:
    _HANDLERS.add()


def unregister() -> None:
    _HANDLERS.remove()
    names.clear()


_HANDLERS = Handlers(load_pre=lambda *_: names.clear())
CLASSES = (TUSSOCK_OT_select_similar, TUSSOCK_OT_limit_species, TUSSOCK_OT_choose_species)
