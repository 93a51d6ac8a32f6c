"""A job heeds only a real Esc. Simulated events cannot be turned on again, so this sorts last."""

import ctypes
from ctypes import byref, c_int, c_uint, c_ulong, c_void_p

import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from blender_tests.foliage.readings import posed
from blender_tests.viewport.test_foliage_panel import meadow
from tools import plants

_KEY_PRESS, _KEY_RELEASE, _ESCAPE = 2, 3, 0xFF1B


class _KeyEvent(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("serial", c_ulong),
        ("send_event", c_int),
        ("display", c_void_p),
        *((name, c_ulong) for name in ("window", "root", "subwindow", "time")),
        *((name, c_int) for name in ("x", "y", "x_root", "y_root", "state", "keycode", "same")),
        ("padding", c_ulong * 24),
    )


def press_escape():
    """In the window under the virtual screen's pointer."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype, x11.XDefaultRootWindow.restype = c_void_p, c_ulong
    display, window = c_void_p(x11.XOpenDisplay(None)), c_ulong()
    root, unused = c_ulong(x11.XDefaultRootWindow(display)), [byref(c_uint()) for _ in range(5)]
    x11.XQueryPointer(display, root, byref(c_ulong()), byref(window), *unused)
    keycode = x11.XKeysymToKeycode(display, c_ulong(_ESCAPE)) & 0xFF
    for kind in _KEY_PRESS, _KEY_RELEASE:
        event = _KeyEvent(kind, window=window, root=root, keycode=keycode, same=1)
        x11.XSendEvent(display, window, 0, c_ulong(0), byref(event))
    x11.XCloseDisplay(display)


def test_a_cancelled_bake_leaves_the_plants_live(ui):
    with ui.context():
        wind = plants.wind()
    wind.select_set(False)
    yield from meadow(ui)
    grass, scene = bpy.data.objects["Grass"], ui.window.scene
    scene.frame_end, bpy.app.use_event_simulate = 100_000, False
    handlers = list(bpy.app.handlers.frame_change_post)
    with ui.context():
        assert bpy.ops.tussock.bake_foliage("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
    yield 0.3
    press_escape()
    yield from ui.until_idle()
    assert (api.foliage(grass).is_baked, grass.use_simulation_cache) == (False, False)
    assert (list(bpy.app.handlers.frame_change_post), scene.frame_current) == (handlers, 1)
    with ui.context():
        blown, wind.field.strength = posed(grass), 0
        assert np.abs(posed(grass) - blown).max() > 0.02
