"""The real window, driven by simulated events. Methods that send events are generators."""

import os
import struct
import time
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from tools import scenery, session
from tools.locations import BUILD

SCREENSHOTS = BUILD / "screenshots"
_PATIENCE = 120


class Window:
    mouse = (700, 500)

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        areas = [area for area in self.window.screen.areas if area.type == "VIEW_3D"]
        return max(areas, key=lambda area: area.width)

    @property
    def space(self):
        return self.area.spaces.active

    @property
    def region(self):
        return [region for region in self.area.regions if region.type == "WINDOW"][-1]

    @property
    def selected(self):
        return sorted(obj.name for obj in self.window.view_layer.objects if obj.select_get())

    def context(self, area=None, region=None):
        area = area or self.area
        region = region or [each for each in area.regions if each.type == "WINDOW"][-1]
        return bpy.context.temp_override(window=self.window, area=area, region=region)

    def reset(self):
        preferences = bpy.context.preferences.addons[session.EXTENSION].preferences
        self.settings, self.marquee = preferences.pick, preferences.marquee
        self.collision = preferences.collision
        for settings in self.settings, self.marquee, self.collision:
            for each in settings.bl_rna.properties:
                settings.property_unset(each.identifier) if each.is_runtime else None
        # Closes the splash screen, or a menu that a failed test left open.
        yield from self.press("ESC")
        session.clear_scene()
        yield from self.settle()
        yield from self.use_tool()

    def use_tool(self, name="pick"):
        with self.context():
            bpy.ops.wm.tool_set_by_id(name=f"tussock.{name}_tool")
        yield from self.settle()

    def settle(self):
        for area in self.window.screen.areas:
            area.tag_redraw()
        for _ in range(3):
            yield

    def until(self, is_done):
        """For work whose length depends on the machine. Only a failure waits long."""
        end = time.monotonic() + _PATIENCE
        while not is_done():
            assert time.monotonic() < end, f"still waiting after {_PATIENCE} seconds"
            yield 0.1

    def until_idle(self):
        yield from self.until(lambda: not self.window.modal_operators)

    def look(self, eye, target=(0, 0, 0), kind="PERSP", area=None):
        view = (area or self.area).spaces.active.region_3d
        offset = Vector(eye) - Vector(target)
        view.view_perspective, view.view_location = kind, target
        view.view_rotation, view.view_distance = offset.to_track_quat("Z", "Y"), offset.length
        yield from self.settle()

    def pixel_of(self, location, region=None):
        """In the window, by Blender's own projection."""
        region = region or self.region
        with self.context(
            next(a for a in self.window.screen.areas if region in a.regions[:]), region
        ):
            x, y = location_3d_to_region_2d(region, bpy.context.region_data, location)
        return region.x + int(x), region.y + int(y)

    def send(self, kind, value, **keys):
        self.window.event_simulate(kind, value, x=self.mouse[0], y=self.mouse[1], **keys)

    def move(self, pixel):
        # The first move only tells Blender which region the mouse is in.
        for self.mouse in (pixel[0] + 1, pixel[1]), pixel:
            self.send("MOUSEMOVE", "NOTHING")
            yield
        yield

    def press(self, kind, **keys):
        for value in "PRESS", "RELEASE":
            self.send(kind, value, **keys)
            yield
        yield

    def hold(self, pixels, **keys):
        """Press at the first pixel and move through the rest."""
        yield from self.move(pixels[0])
        # Two presses in quick succession would be a double click.
        yield 0.1
        # A drag takes its keys from the last keyboard event.
        self.send("LEFT_SHIFT", "PRESS" if keys else "RELEASE", **keys)
        self.send("LEFTMOUSE", "PRESS", **keys)
        yield
        yield from self.glide(pixels[1:], **keys)

    def glide(self, pixels, **keys):
        for self.mouse in pixels:
            self.send("MOUSEMOVE", "NOTHING", **keys)
            yield
        yield

    def release(self, **keys):
        self.send("LEFTMOUSE", "RELEASE", **keys)
        self.send("LEFT_SHIFT", "RELEASE")
        yield from self.settle()

    def drag(self, locations, **keys):
        pixels = [self.pixel_of(location) for location in locations]
        yield from self.hold(pixels, **keys)
        yield from self.release(**keys)

    def undo(self, **keys):
        yield from self.press("Z", ctrl=True, **keys)
        yield from self.settle()

    def hover(self, location, region=None):
        yield from self.settle()
        yield from self.move(self.pixel_of(location, region))
        yield 0.15

    def click(self, location, region=None, **keys):
        yield from self.hover(location, region)
        yield from self.press("LEFTMOUSE", **keys)

    def expect(self, location, *names, region=None):
        """A first click there selects just these."""
        for obj in self.window.view_layer.objects:
            obj.select_set(False)
        yield from self.click(location, region)
        assert self.selected == list(names), f"{self.selected} is selected, not {names}"

    def screenshot(self, name=None):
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
