"""The scene picker."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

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
from .marquee.search import Judging, Marquee, polygon_of
from .marquee.selection import Selection
from .query import Include, Query, QueryOptions
from .summary import IndexSummary
from .under_pixel import IndexedHit, PickRadius, under_pixel
from .view import View

WIRE_RADIUS = 5.0


class Picker:
    """Answers for the context's view layer, as it is at each call.

    Every query takes these options:

    - `alpha`: a surface whose alpha is below it is skipped. None turns that off.
    - `include`: a test on the object to select, applied before any exact test.
    - `skip_glass`: skip surfaces that are mostly glass.
    - `against`: "surface", or "box" or "sphere" for one coarse hit on each object's bounds.
    """

    def ray(
        self,
        origin: Any,
        direction: Any,
        max_distance: float | None = None,
        *,
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
    ) -> Hit | None:
        """The nearest hit. The direction need not be a unit vector."""
        ray = checked_ray(origin, direction, max_distance)
        query = Query(QueryOptions(alpha, include, skip_glass, against))
        intersection = next(ordered_intersections(query, ray), None)
        return intersection and surface_hit(query, ray, intersection)

    def ray_all(
        self,
        origin: Any,
        direction: Any,
        max_distance: float | None = None,
        *,
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
    ) -> list[Hit]:
        """One hit for each surface crossed, nearest first."""
        ray = checked_ray(origin, direction, max_distance)
        query = Query(QueryOptions(alpha, include, skip_glass, against))
        return [
            surface_hit(query, ray, intersection)
            for intersection in ordered_intersections(query, ray)
        ]

    def ray_any(
        self,
        origin: Any,
        direction: Any,
        max_distance: float | None = None,
        *,
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
    ) -> bool:
        """Whether anything is in the way."""
        ray = checked_ray(origin, direction, max_distance)
        query = Query(QueryOptions(alpha, include, skip_glass, against))
        return next(ordered_intersections(query, ray), None) is not None

    def rays(
        self,
        origins: Any,
        directions: Any,
        max_distance: float | None = None,
        *,
        method: str = "auto",
        alpha: float | None = 0.5,
        include: Include | None = None,
        skip_glass: bool = False,
        against: str = "surface",
    ) -> Hits:
        """The nearest hit of each ray, for (n, 3) arrays."""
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
        """What a click on that pixel meets.

        Things with no surface count within `wire_radius` pixels; 0 leaves them out. A click on
        nothing moves to the nearest covered pixel within `radius`. With `prefer_thin`, a click
        on something broad, such as the ground, also moves to a thin thing in front of it.
        """
        options = QueryOptions(alpha, include, skip_glass, against)
        reach = PickRadius(wire_radius, radius, prefer_thin)
        found = next(find(view, x, y, method, options, reach, nearest_only=True), None)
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
        """Everything under that pixel, nearest first."""
        options = QueryOptions(alpha, include, skip_glass, against)
        reach = PickRadius(wire_radius, radius, prefer_thin)
        return [found.hit for found in find(view, x, y, method, options, reach, nearest_only=False)]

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
        """The surface that each pixel shows.

        `region` is (left, bottom, right, top). A `step` of 4 samples each 4 by 4 pixels once.
        """
        patch = id_image.patch_of(_checked_view(view), region, step)
        backends.prepare(method, against)
        return id_image.render(
            Query(QueryOptions(alpha, include, skip_glass, against), view), view, patch, method
        )

    def marquee(
        self,
        view: View,
        outline: Any,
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
        """What lies behind a polygon of (n, 2) pixels, filled by the even-odd rule.

        `rule` is "touch", "enclose", "center" or "origin". `against="box"` judges each bounding
        box in place of the geometry. `visible_only` keeps what shows in at least `min_pixels`
        inside. With `whole_instances`, the pieces of an instance are judged and taken together.
        `wires=False` leaves out whatever has no surface.
        """
        options = QueryOptions(alpha, include, skip_glass, against)
        judging = Judging(rule, visible_only, min_pixels, whole_instances, wires)
        polygon = polygon_of(_checked_view(view), outline)
        result = Marquee(view, options, judging, method).find(polygon)
        return Selection(registry.current(), result)

    def in_cone(
        self,
        camera_or_spot: Any,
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
        """`marquee` for all of a camera's frame or a spot light's cone.

        `visible_only` keeps what it sees or lights, in a depth pass `resolution` pixels across.
        """
        options = QueryOptions(alpha, include, skip_glass, against)
        judging = Judging(rule, visible_only, min_pixels, whole_instances)
        result = cones.find(camera_or_spot, options, judging, method, resolution)
        return Selection(registry.current(), result)

    def marquee_elements(
        self,
        view: View,
        outline: Any,
        rule: str = "touch",
        visible_only: bool = False,
        *,
        skip_back_faces: bool = False,
        method: str = "auto",
        alpha: float | None = 0.5,
        skip_glass: bool = False,
        min_pixels: int = 2,
    ) -> list[Elements]:
        """`marquee` for the vertices, edges and faces of each mesh in Edit Mode."""
        options, judging = (
            QueryOptions(alpha, None, skip_glass),
            Judging(rule, visible_only, min_pixels),
        )
        polygon = polygon_of(_checked_view(view), outline)
        return ElementMarquee(view, options, judging, method, skip_back_faces).elements(polygon)

    def set_gpu_budget(self, size: int) -> None:
        """How many bytes may stay on the GPU between picks."""
        kept.budget = int(arguments.number(size, "size", 0))
        kept.trim()

    def invalidate(self) -> None:
        """Read the scene again at the next query, after a change that Blender does not report."""
        registry.invalidate()

    def prepare(self, progress: Progress | None = None) -> IndexSummary:
        """Build now all that queries would build as needed. `progress` is called with 0 to 1."""
        if progress is not None and not callable(progress):
            raise InvalidArgumentError(f"progress must be a function, not {progress!r}.")
        with on_cursor() as default:
            return summary.summarize(index_io.build_all(progress or default))

    def summary(self) -> IndexSummary:
        return summary.summarize(registry.current())

    def unreadable_materials(self) -> dict[str, str]:
        """The scene's materials that count as opaque, by name, each with the reason."""
        index = registry.current()
        for material in index.used_materials():
            index.materials.description(material)
        return summary.unreadable_materials(index)

    def save_index(self, path: str | os.PathLike[str]) -> None:
        with on_cursor() as progress:
            index_io.save(files.resolve(path), progress)

    def load_index(self, path: str | os.PathLike[str]) -> LoadReport:
        """Trees that the file lacks or cannot serve are rebuilt, and the report says so."""
        with on_cursor() as progress:
            return index_io.load(files.resolve(path), progress)


def find(
    view: View,
    x: float,
    y: float,
    method: str,
    options: QueryOptions,
    reach: PickRadius,
    *,
    nearest_only: bool,
) -> Iterator[IndexedHit]:
    """`Picker.pick_all` with each hit's row, by which the viewport highlights it."""
    x, y = arguments.number(x, "x"), arguments.number(y, "y")
    reach = PickRadius(
        arguments.number(reach.wires, "wire_radius", 0, 1000),
        arguments.number(reach.surfaces, "radius", 0, 1000),
        arguments.flag(reach.prefer_thin, "prefer_thin"),
    )
    backends.prepare(method, options.against)
    query = Query(options, _checked_view(view))
    return under_pixel(query, view, x, y, method, reach, nearest_only)


def _checked_view(view: View) -> View:
    if not isinstance(view, View):
        raise InvalidArgumentError(
            f"view must come from View.from_camera or View.from_context, not {view!r:.80}."
        )
    return view
