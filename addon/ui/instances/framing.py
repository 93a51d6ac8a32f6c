"""Frame Selected, for the highlighted instances."""

from typing import Any

import numpy as np

from ...scene.index import registry
from . import highlight
from .operators import OnInstances

_MARGIN = 1.2


class TUSSOCK_OT_frame_instances(OnInstances):
    """Move the view to the highlighted plants"""

    bl_idname = "tussock.frame_instances"
    bl_label = "Frame Plants"
    bl_options: set[Any] = set()

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        if not (context.area and context.area.type == "VIEW_3D"):
            return "Use this in a 3D viewport"
        return super().why_unavailable(context)

    def act(self, context: Any) -> object:
        rows, placements = highlight.shown(context), registry.current().placements
        boxes = np.hstack([placements.boxes[:, rows[u] + placements.spans[u].start] for u in rows])
        low, high = np.nanmin(boxes[:3], axis=1), np.nanmax(boxes[3:], axis=1)
        space, region = context.space_data, context.region
        view = context.region_data or space.region_3d
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"
        # A viewport's lens is for a sensor of 72 mm, along the region's longer side.
        sides = (region.width, region.height) if region and region.type == "WINDOW" else (1, 1)
        half_view = np.arctan(36 / space.lens * min(sides) / max(sides))
        radius = max(float(np.linalg.norm(high - low)) / 2, 2 * space.clip_start)
        view.view_location, view.view_distance = (
            (low + high) / 2,
            _MARGIN * radius / np.sin(half_view),
        )
        return True


CLASSES = (TUSSOCK_OT_frame_instances,)
