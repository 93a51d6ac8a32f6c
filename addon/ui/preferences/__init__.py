"""The artist's personal settings, which are kept in the preferences and not in the .blend file."""

from typing import Any, cast

import bpy
from bpy.props import PointerProperty

from ...collision import query_filter
from ...picking.query import QueryOptions
from ...picking.view import View
from ...scene.alpha import solid
from .collision import TussockCollisionSettings
from .marquee import TussockMarqueeSettings
from .pick import TussockPickSettings

_ADDON = __name__.rsplit(".", 2)[0]
_GROUPS = {
    "pick": TussockPickSettings,
    "marquee": TussockMarqueeSettings,
    "collision": TussockCollisionSettings,
}


class TussockPreferences(bpy.types.AddonPreferences):
    bl_idname = _ADDON

    pick: PointerProperty(type=TussockPickSettings)
    marquee: PointerProperty(type=TussockMarqueeSettings)
    collision: PointerProperty(type=TussockCollisionSettings)

    def draw(self, _context: Any) -> None:
        self.layout.label(text="The settings are in the 3D viewport's sidebar, under Tussock.")
        self.layout.label(text="To try it, choose Add > Tussock Example Level there.")


def pick_settings(context: Any) -> TussockPickSettings:
    return cast(TussockPickSettings, _group(context, "pick"))


def marquee_settings(context: Any) -> TussockMarqueeSettings:
    return cast(TussockMarqueeSettings, _group(context, "marquee"))


def collision_settings(context: Any) -> TussockCollisionSettings:
    return cast(TussockCollisionSettings, _group(context, "collision"))


def selecting_options(context: Any, view: View | None) -> QueryOptions:
    """Returns `surface_options`, limited to the scene's query groups if that limit is on."""
    return surface_options(context, view)._replace(limit=query_filter.for_selecting(context.scene))


def surface_options(context: Any, view: View | None) -> QueryOptions:
    """Returns the alpha and glass options for a viewport, or for a render if `view` is None."""
    settings, viewport = pick_settings(context), view.viewport if view else None
    options = QueryOptions(settings.alpha_threshold, skip_glass=settings.skip_glass)
    if settings.alpha_mode == "AUTO" and viewport:
        if not viewport.shows_alpha:
            return options._replace(alpha=None)
        if viewport.is_solid:
            return options._replace(alpha=solid.CUT_OFF, as_solid=True)
    return options._replace(alpha=None) if settings.alpha_mode == "OFF" else options


def register() -> None:
    for name, group in _GROUPS.items():
        bpy.utils.register_class(group)
        setattr(bpy.types.WindowManager, f"tussock_{name}", cast(Any, PointerProperty)(type=group))
    bpy.utils.register_class(TussockPreferences)


def unregister() -> None:
    bpy.utils.unregister_class(TussockPreferences)
    for name, group in _GROUPS.items():
        delattr(bpy.types.WindowManager, f"tussock_{name}")
        bpy.utils.unregister_class(group)


def _group(context: Any, name: str) -> Any:
    entry = context.preferences.addons.get(_ADDON)
    # Registered from a script, Tussock has no entry in the preferences.
    if entry is None:
        return getattr(context.window_manager, f"tussock_{name}")
    return getattr(entry.preferences, name)
