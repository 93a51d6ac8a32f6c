"""The real window, driven by simulated events. Methods that send events are generators."""

from __future__ import annotations

import os
import struct
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from .. import scenery, session
from ..locations import BUILD

SCREENSHOTS = BUILD / "screenshots" / "{}.{}".format(*bpy.app.version)
_PATIENCE = 120

# Each step gives way to Blender: for one turn of its event loop, or for this many seconds.
Steps = Iterator[float | None]
Pixel = tuple[int, int]


class Window:
    mouse = (700, 500)

    @property
    def window(self) -> Any:
        context: Any = bpy.context
        return context.window_manager.windows[0]

    @property
    def area(self) -> Any:
        areas = [area for area in self.window.screen.areas if area.type == "VIEW_3D"]
        return max(areas, key=lambda area: area.width)

    @property
    def space(self) -> Any:
        return self.area.spaces.active

    @property
    def region(self) -> Any:
        return [region for region in self.area.regions if region.type == "WINDOW"][-1]

    @property
    def selected(self) -> list[str]:
        return sorted(obj.name for obj in self.window.view_layer.objects if obj.select_get())

    def context(self, area: Any = None, region: Any = None) -> Any:
        area = area or self.area
        region = region or [each for each in area.regions if each.type == "WINDOW"][-1]
        return bpy.context.temp_override(window=self.window, area=area, region=region)

    def reset(self) -> Steps:
        context: Any = bpy.context
        preferences = context.preferences.addons[session.EXTENSION].preferences
        self.settings, self.marquee = preferences.pick, preferences.marquee
        self.collision = preferences.collision
        for settings in self.settings, self.marquee, self.collision:
            for each in settings.bl_rna.properties:
                if each.is_runtime:
                    settings.property_unset(each.identifier)
        # Closes the splash screen, or a menu that a failed test left open.
        yield from self.press("ESC")
        session.clear_scene()
        yield from self.settle()
        yield from self.use_tool()

    def use_tool(self, name: str = "pick") -> Steps:
        with self.context():
            bpy.ops.wm.tool_set_by_id(name=f"tussock.{name}_tool")
        yield from self.settle()

    def settle(self) -> Steps:
        for area in self.window.screen.areas:
            area.tag_redraw()
        for _ in range(3):
            yield None

    def until(self, is_done: Callable[[], object]) -> Steps:
        """For work whose length depends on the machine. Only a failure waits long."""
        end = time.monotonic() + _PATIENCE
        while not is_done():
            assert time.monotonic() < end, f"still waiting after {_PATIENCE} seconds"
            yield 0.1

    def until_idle(self) -> Steps:
        yield from self.until(lambda: not self.window.modal_operators)

    def look(
        self, eye: Any, target: Any = (0, 0, 0), kind: str = "PERSP", area: Any = None
    ) -> Steps:
        view = (area or self.area).spaces.active.region_3d
        offset = Vector(eye) - Vector(target)
        view.view_perspective, view.view_location = kind, target
        view.view_rotation, view.view_distance = offset.to_track_quat("Z", "Y"), offset.length
        yield from self.settle()

    def pixel_of(self, location: Any, region: Any = None) -> Pixel:
        """In the window, by Blender's own projection."""
        region = region or self.region
        with self.context(
            next(a for a in self.window.screen.areas if region in a.regions[:]), region
        ):
            context: Any = bpy.context
            pixel = location_3d_to_region_2d(region, context.region_data, location)
        return region.x + int(pixel.x), region.y + int(pixel.y)

    def send(self, kind: str, value: str, **keys: bool) -> None:
        self.window.event_simulate(kind, value, x=self.mouse[0], y=self.mouse[1], **keys)

    def move(self, pixel: Pixel) -> Steps:
        # The first move only tells Blender which region the mouse is in.
        for self.mouse in (pixel[0] + 1, pixel[1]), pixel:
            self.send("MOUSEMOVE", "NOTHING")
            yield None
        yield None

    def press(self, kind: str, **keys: bool) -> Steps:
        for value in "PRESS", "RELEASE":
            self.send(kind, value, **keys)
            yield None
        yield None

    def hold(self, pixels: Sequence[Pixel], **keys: bool) -> Steps:
        """Press at the first pixel and move through the rest."""
        yield from self.move(pixels[0])
        # Two presses in quick succession would be a double click.
        yield 0.1
        # A drag takes its keys from the last keyboard event.
        self.send("LEFT_SHIFT", "PRESS" if keys else "RELEASE", **keys)
        self.send("LEFTMOUSE", "PRESS", **keys)
        yield None
        yield from self.glide(pixels[1:], **keys)

    def glide(self, pixels: Sequence[Pixel], **keys: bool) -> Steps:
        for self.mouse in pixels:
            self.send("MOUSEMOVE", "NOTHING", **keys)
            yield None
        yield None

    def release(self, **keys: bool) -> Steps:
        self.send("LEFTMOUSE", "RELEASE", **keys)
        self.send("LEFT_SHIFT", "RELEASE")
        yield from self.settle()

    def drag(self, locations: Iterable[Any], **keys: bool) -> Steps:
        pixels = [self.pixel_of(location) for location in locations]
        yield from self.hold(pixels, **keys)
        yield from self.release(**keys)

    def undo(self, **keys: bool) -> Steps:
        yield from self.press("Z", ctrl=True, **keys)
        yield from self.settle()

    def hover(self, location: Any, region: Any = None) -> Steps:
        yield from self.settle()
        yield from self.move(self.pixel_of(location, region))
        yield 0.15

    def click(self, location: Any, region: Any = None, **keys: bool) -> Steps:
        yield from self.hover(location, region)
        yield from self.press("LEFTMOUSE", **keys)

    def expect(self, location: Any, *names: str, region: Any = None) -> Steps:
        """A first click there selects just these."""
        for obj in self.window.view_layer.objects:
            obj.select_set(False)
        yield from self.click(location, region)
        assert self.selected == list(names), f"{self.selected} is selected, not {names}"

    def screenshot(self, name: str | None = None) -> Any:
        """(height, width, 3) bytes, bottom row first. With a name, it is also saved."""
        dump = Path(os.environ["BLENDER_USER_RESOURCES"], "Xvfb_screen0").read_bytes()
        width, height = struct.unpack_from(">2I", dump, 16)
        pixels = np.frombuffer(dump[-4 * width * height :], np.uint8).reshape(height, width, 4)
        pixels = pixels[::-1, :, 2::-1]
        if name:
            SCREENSHOTS.mkdir(parents=True, exist_ok=True)
            image = scenery.image(name, np.dstack([pixels / 255, np.ones((height, width))]))
            image.save(filepath=str(SCREENSHOTS / f"{name}.png"))
            bpy.data.images.remove(image)
        return pixels
