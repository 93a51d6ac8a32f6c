"""`View`: a camera's or a viewport's projection, for pixel and marquee queries."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import ArrayLike

from ..blender.lookup import uid_of
from ..core import arguments
from ..core.arrays import Floats
from ..core.errors import InvalidArgumentError, TussockError
from ..spatial import affine
from ..spatial.projection import Projection, clip_ray
from ..spatial.rays import Ray
from .viewport import Viewport

_MAX_PIXELS = 2**20


@dataclass(frozen=True, eq=False)
class View:
    """A snapshot of a camera or a viewport. Make a new view after either moves.

    Pixels count from the bottom left, and a pixel's centre is at +0.5. `camera` is the
    `session_uid` of the object looked through, or 0.
    """

    projection: Projection
    camera: int = 0
    viewport: Viewport | None = None

    @property
    def width(self) -> int:
        """The width in pixels."""
        return self.projection.width

    @property
    def height(self) -> int:
        """The height in pixels."""
        return self.projection.height

    @property
    def clip_planes(self) -> Floats | None:
        """The viewport's clipping region as inward-facing (k, 4) world planes, or None."""
        return self.viewport.clip_planes if self.viewport else None

    def clipped_ray(self, x: float, y: float) -> Ray:
        """Returns the ray through pixel (x, y), limited to the clip range and `clip_planes`."""
        ray = self.projection.ray(x, y)
        return ray if self.clip_planes is None else clip_ray(ray, self.clip_planes)

    @classmethod
    def from_camera(
        cls, camera_object: bpy.types.Object, width: int | None = None, height: int | None = None
    ) -> View:
        """Returns the view of a perspective or orthographic camera, framed as in a render.

        `width` and `height` are in pixels, and default to the scene's render size.
        """
        if not _is_camera(camera_object):
            raise InvalidArgumentError(f"View.from_camera needs a camera object: {camera_object!r}")
        depsgraph: Any = bpy.context.evaluated_depsgraph_get()
        render = depsgraph.scene.render
        evaluated: Any = camera_object.evaluated_get(depsgraph)
        camera = evaluated.data
        if camera.type not in {"PERSP", "ORTHO"}:
            raise TussockError(
                f'"{camera_object.name}" is not a flat camera. Use Perspective or Orthographic.'
            )
        width = _size(width, "width", render.resolution_x * render.resolution_percentage // 100)
        height = _size(height, "height", render.resolution_y * render.resolution_percentage // 100)
        lens = evaluated.calc_matrix_camera(
            depsgraph,
            x=width,
            y=height,
            scale_x=render.pixel_aspect_x,
            scale_y=render.pixel_aspect_y,
        )
        # Blender does not evaluate a camera that is outside the view layer.
        placed = evaluated.is_evaluated or camera_object.parent
        to_world = np.array(
            (evaluated.matrix_world if placed else evaluated.matrix_basis).normalized()
        )
        if not abs(affine.determinant(to_world[:3])) > 1e-6:
            raise TussockError(f'"{camera_object.name}" has a scale of zero. Clear its scale.')
        projection = Projection(
            to_world.astype(float),
            np.array(lens, float),
            width,
            height,
            camera.clip_start,
            camera.clip_end,
        )
        return cls(projection, uid_of(camera_object))

    @classmethod
    def from_context(cls, context: bpy.types.Context, *, selectable_only: bool = True) -> View:
        """Returns the view of the context's 3D viewport, with that viewport's visibility rules.

        Clicks pass through objects that cannot be selected, unless `selectable_only` is False.
        """
        area = getattr(context, "area", None)
        if area is None or area.type != "VIEW_3D":
            raise TussockError(
                "View.from_context needs a 3D viewport. Use context.temp_override(area=...), "
                "or View.from_camera."
            )
        space, region = area.spaces.active, context.region
        if region is None or region.type != "WINDOW":
            region = [each for each in area.regions if each.type == "WINDOW"][-1]
        # A region that was never drawn, as in background mode, has no `data`.
        view = region.data or space.region_3d
        lens = np.array(view.window_matrix, float)
        camera = space.camera if view.view_perspective == "CAMERA" else None
        if lens[3, 3]:
            near, far = (lens[2, 3] + 1) / lens[2, 2], (lens[2, 3] - 1) / lens[2, 2]
        else:
            limits = camera.data if camera and camera.type == "CAMERA" else space
            near, far = lens[2, 3] / (lens[2, 2] - 1), limits.clip_end
        to_world = np.linalg.inv(np.array(view.view_matrix, float))
        return cls(
            Projection(to_world, lens, region.width, region.height, float(near), float(far)),
            camera.session_uid if camera else 0,
            Viewport.take(space, view, context.scene, selectable_only),
        )

    def ray(self, x: float, y: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Returns the world-space origin and unit direction of the ray through pixel (x, y)."""
        ray = self.projection.ray(arguments.number(x, "x"), arguments.number(y, "y"))
        return ray.origin, ray.direction

    def project(self, location: Vector | ArrayLike) -> tuple[float, float] | None:
        """Returns the pixel (x, y) of a world location, or None if nearer than the clip start."""
        projection = self.projection
        world = np.array(arguments.vector(location, "location"))
        point = affine.transform_points(projection.to_view, world)
        if -point[2] < projection.near:
            return None
        x, y = projection.pixels(point).tolist()
        return x, y


def _is_camera(value: Any) -> bool:
    try:
        return isinstance(value, bpy.types.Object) and value.type == "CAMERA"
    except ReferenceError:
        return False


def _size(value: Any, name: str, default: int) -> int:
    if value is None:
        return max(default, 1)
    size = arguments.number(value, name, 1, _MAX_PIXELS)
    if size != int(size):
        raise InvalidArgumentError(f"{name} must be a whole number of pixels, not {value!r}.")
    return int(size)
