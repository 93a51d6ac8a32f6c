"""The sidebar's jobs."""

import bpy
import numpy as np

from tools.window import panels


def test_each_job_shows_its_own_panels_under_the_same_export_button(ui):
    tops, bodies = [], []
    for job in "PLANTS", "FOLIAGE", "COLLISION", "EXPORT":
        yield from panels.show(ui, "Tussock", job)
        with ui.context():
            every = (getattr(bpy.types, name) for name in dir(bpy.types) if "TUSSOCK_PT" in name)
            shown = {
                each.job
                for each in every
                if each.bl_region_type == "UI" and not getattr(each, "bl_parent_id", "")
                if each.poll(bpy.context)
            }
        assert shown == {"", job}
        region = next(each for each in ui.area.regions if each.type == "UI")
        pixels = ui.screenshot(f"sidebar-{job.lower()}")[region.y : region.y + region.height]
        pixels = pixels[::-1, region.x : region.x + region.width - 30]
        # The Export button is under the two rows of jobs.
        tops.append(pixels[62:84])
        bodies.append(pixels[140:].tobytes())
    assert (np.ptp(tops, axis=0).max(), np.ptp(tops[0]) > 100, len(set(bodies))) == (0, True, 4)
