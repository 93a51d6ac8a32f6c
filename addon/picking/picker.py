"""`Picker`: the ray, pixel and marquee queries that scripts call."""

from __future__ import annotations

import os
from collections.abc import Iterator

import bpy
from mathutils import Vector
from numpy.typing import ArrayLike

from ..blender import files
from ..blender.progress import Progress, on_cursor
from ..core import arguments
from ..core.errors import InvalidArgumentError
from ..scene.index import registry
from ..spatial.rays import checked_ray, checked_rays
from . import backends, id_image, index_io, summary
from .backends import ordered_intersections
from .gpu.resources import kept
from .hit_details import batch_hits, surface_hit
from .hits import Hit, Hits
from .id_image import IdImage
from .index_io import LoadReport
from .marquee import cones
from .marquee.elements import ElementMarquee, Elements
from .marquee.search import Marquee, MarqueeOptions, polygon_of
from .marquee.selection import Selection
from .query import Include, Query, QueryOptions
from .summary import IndexSummary
from .under_pixel import IndexedHit, PickRadius, under_pixel
from .view import View

WIRE_RADIUS = 5.0


class Picker:
    """Queries the context's view layer. Each call sees the scene's current state.

    The queries share these options:

    - `alpha`: surfaces with a lower alpha are skipped. None turns the test off.
    - `include`: a function that takes the object to select and returns whether to consider it. The
      function runs before any exact test, and must not change the scene.
    - `skip_glass`: skips surfaces that are mostly glass.
    - `against`: "surface", or "box" or "sphere" for one coarse hit on each object's bounds.
    - `method`, where offered: "auto", "octree", "gpu" or "hybrid".
    """

    def ray(
        self,
        origin: Vector | ArrayLike,
        direction: Vector | ArrayLike,
        max_distance: float | None = None,
        *,
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
    ) -> Hit | None:
        """Returns the nearest hit along a ray, or None.

        `origin` and `direction` are in world space, and `direction` may have any length but zero.
        `max_distance` limits the ray, in world units. `Picker` describes the other options.
        """
        ray = checked_ray(origin, direction, max_distance)
        query = Query(QueryOptions(alpha, include, skip_glass, against))
        intersection = next(ordered_intersections(query, ray), None)
        return intersection and surface_hit(query, ray, intersection)

    def ray_all(
        self,
        origin: Vector | ArrayLike,
        direction: Vector | ArrayLike,
        max_distance: float | None = None,
        *,
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
    ) -> list[Hit]:
        """Returns a hit for each surface along a ray, nearest first.

        Takes the same arguments as `ray`. An edge shared by two faces counts once.
        """
        ray = checked_ray(origin, direction, max_distance)
        query = Query(QueryOptions(alpha, include, skip_glass, against))
        return [
            surface_hit(query, ray, intersection)
            for intersection in ordered_intersections(query, ray)
        ]

    def ray_any(
        self,
        origin: Vector | ArrayLike,
        direction: Vector | ArrayLike,
        max_distance: float | None = None,
        *,
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
    ) -> bool:
        """Returns whether a ray hits anything. Takes the same arguments as `ray`."""
        ray = checked_ray(origin, direction, max_distance)
        query = Query(QueryOptions(alpha, include, skip_glass, against))
        return next(ordered_intersections(query, ray), None) is not None

    def rays(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: float | None = None,
        *,
        method: str = "auto",
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
    ) -> Hits:
        """Returns the nearest hit of each of many rays, as arrays.

        `origins` and `directions` are (n, 3), in world space. `max_distance` limits every ray.
        `Picker` describes the other options.
        """
        rays = checked_rays(origins, directions, max_distance)
        backends.prepare(method, against)
        query = Query(QueryOptions(alpha, include, skip_glass, against))
        return batch_hits(query, rays, backends.nearest_intersections(query, rays, method))

    def pick(
        self,
        view: View,
        x: float,
        y: float,
        method: str = "auto",
        *,
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
        wire_radius: float = WIRE_RADIUS,
        radius: float = 0.0,
        prefer_thin: bool = False,
    ) -> Hit | None:
        """Returns the hit that a click at pixel (x, y) of `view` would select, or None.

        Objects with no surface count within `wire_radius` pixels, and 0 leaves them out. A click on
        nothing moves to the nearest covered pixel within `radius`. With `prefer_thin`, a click on a
        broad surface, such as the ground, also moves to a thin object in front. `Picker` describes
        the other options.
        """
        options = QueryOptions(alpha, include, skip_glass, against)
        radii = PickRadius(wire_radius, radius, prefer_thin)
        found = next(find(view, x, y, method, options, radii, nearest_only=True), None)
        return found and found.hit

    def pick_all(
        self,
        view: View,
        x: float,
        y: float,
        method: str = "auto",
        *,
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
        wire_radius: float = WIRE_RADIUS,
        radius: float = 0.0,
        prefer_thin: bool = False,
    ) -> list[Hit]:
        """Returns every hit under a pixel, nearest first. Takes the same arguments as `pick`."""
        options = QueryOptions(alpha, include, skip_glass, against)
        radii = PickRadius(wire_radius, radius, prefer_thin)
        return [found.hit for found in find(view, x, y, method, options, radii, nearest_only=False)]

    def id_image(
        self,
        view: View,
        method: str = "auto",
        *,
        region: tuple[float, float, float, float] | None = None,
        step: float = 1,
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
    ) -> IdImage:
        """Returns the object, instance, face and depth at each pixel of `view`.

        `region` limits the image to (left, bottom, right, top), in pixels. A `step` of 4 takes one
        sample for each 4 by 4 pixels. `Picker` describes the other options.
        """
        patch = id_image.patch_of(_checked_view(view), region, step)
        backends.prepare(method, against)
        return id_image.render(
            Query(QueryOptions(alpha, include, skip_glass, against), view), view, patch, method
        )

    def marquee(
        self,
        view: View,
        outline: ArrayLike,
        rule: str = "touch",
        visible_only: bool = False,
        *,
        method: str = "auto",
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
        min_pixels: int = 2,
        whole_instances: bool = False,
        wires: bool = True,
    ) -> Selection:
        """Returns the objects and instances inside an outline, without selecting them.

        `outline` is a polygon of (n, 2) pixels of `view`, filled by the even-odd rule. `rule` is
        "touch", "enclose", "center" or "origin". `against="box"` tests bounding boxes instead of
        geometry.

        `visible_only` keeps only what shows in at least `min_pixels` pixels of the outline. With
        `whole_instances`, the sub-instances of a top-level instance are tested and returned
        together. `wires=False` leaves out objects with no surface. `Picker` describes the other
        options.
        """
        options = QueryOptions(alpha, include, skip_glass, against)
        marquee_options = MarqueeOptions(rule, visible_only, min_pixels, whole_instances, wires)
        polygon = polygon_of(_checked_view(view), outline)
        result = Marquee(view, options, marquee_options, method).find(polygon)
        return Selection(registry.current(), result)

    def in_cone(
        self,
        camera_or_spot: bpy.types.Object,
        rule: str = "touch",
        visible_only: bool = False,
        *,
        resolution: int = 1024,
        method: str = "auto",
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
        min_pixels: int = 2,
        whole_instances: bool = False,
    ) -> Selection:
        """Returns the objects and instances in a camera's frame or a spot light's cone.

        `visible_only` keeps only what the camera sees or the spot lights, using a depth pass that
        is `resolution` pixels across. The other arguments are as for `marquee`.
        """
        options = QueryOptions(alpha, include, skip_glass, against)
        marquee_options = MarqueeOptions(rule, visible_only, min_pixels, whole_instances)
        result = cones.find(camera_or_spot, options, marquee_options, method, resolution)
        return Selection(registry.current(), result)

    def marquee_elements(
        self,
        view: View,
        outline: ArrayLike,
        rule: str = "touch",
        visible_only: bool = False,
        *,
        skip_back_faces: bool = False,
        method: str = "auto",
        alpha: float | None = 0.5,
        skip_glass: bool = False,
        min_pixels: int = 2,
    ) -> list[Elements]:
        """Returns the vertices, edges and faces inside an outline, for each mesh in Edit Mode.

        `skip_back_faces` leaves out faces that point away from the view, and the vertices and edges
        that only such faces use. The other arguments are as for `marquee`.
        """
        options, marquee_options = (
            QueryOptions(alpha, None, skip_glass),
            MarqueeOptions(rule, visible_only, min_pixels),
        )
        polygon = polygon_of(_checked_view(view), outline)
        return ElementMarquee(view, options, marquee_options, method, skip_back_faces).elements(
            polygon
        )

    def set_gpu_budget(self, size: int) -> None:
        """Limits the GPU memory that is kept between queries to `size` bytes."""
        kept.budget = int(arguments.number(size, "size", 0))
        kept.trim()

    def invalidate(self) -> None:
        """Makes the next query read the scene again, for changes that Blender does not report."""
        registry.invalidate()

    def prepare(self, progress: Progress | None = None) -> IndexSummary:
        """Builds the full index now, instead of as queries need it, and returns its size.

        `progress` is called with the fraction done, from 0 to 1.
        """
        if progress is not None and not callable(progress):
            raise InvalidArgumentError(f"progress must be a function, not {progress!r}.")
        with on_cursor() as default:
            return summary.summarize(index_io.build_all(progress or default))

    def summary(self) -> IndexSummary:
        """Returns the size of the index, without building any more trees."""
        return summary.summarize(registry.current())

    def unreadable_materials(self) -> dict[str, str]:
        """Returns the reason, by name, for each material whose alpha cannot be read.

        These materials count as opaque.
        """
        index = registry.current()
        for material in index.used_materials():
            index.materials.description(material)
        return summary.unreadable_materials(index)

    def save_index(self, path: str | os.PathLike[str]) -> None:
        """Builds every tree of the index, and writes the trees to the file at `path`."""
        with on_cursor() as progress:
            index_io.save(files.resolve(path), progress)

    def load_index(self, path: str | os.PathLike[str]) -> LoadReport:
        """Loads the trees that `save_index` wrote to `path`, and returns a report.

        Missing, stale or damaged trees are rebuilt, and counted in the report. A path that cannot
        be read raises a `TussockError`.
        """
        with on_cursor() as progress:
            return index_io.load(files.resolve(path), progress)


def find(
    view: View,
    x: float,
    y: float,
    method: str,
    options: QueryOptions,
    radii: PickRadius,
    *,
    nearest_only: bool,
) -> Iterator[IndexedHit]:
    """Yields the hits of `Picker.pick_all` with their rows, which the highlight needs."""
    x, y = arguments.number(x, "x"), arguments.number(y, "y")
    radii = PickRadius(
        arguments.number(radii.wires, "wire_radius", 0, 1000),
        arguments.number(radii.surfaces, "radius", 0, 1000),
        arguments.flag(radii.prefer_thin, "prefer_thin"),
    )
    backends.prepare(method, options.against)
    query = Query(options, _checked_view(view))
    return under_pixel(query, view, x, y, method, radii, nearest_only)


def _checked_view(view: View) -> View:
    if not isinstance(view, View):
        raise InvalidArgumentError(
            f"view must come from View.from_camera or View.from_context, not {view!r:.80}."
        )
    return view
