"""What every pixel of a view shows, as arrays and as a picture."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..blender import files
from ..core import arguments, image_files
from ..core.arrays import Floats, Ints, grouped
from ..core.errors import InvalidArgumentError
from ..scene.instances.ids import Instances
from ..spatial.projection import Patch
from . import backends
from .hit_details import identities
from .query import Query
from .view import View

_MAX_PIXELS = 2**26
_PICTURES = ("id", "face", "depth")


@dataclass(frozen=True)
class IdImage:
    """The surface at each pixel, as (height, width) arrays with the bottom row first.

    `object` and `source` index `objects`, `instance` indexes `instances`, and `face` is a polygon
    of the evaluated mesh. A missing value is -1. `depth` is measured from the eye along the line of
    sight, and is inf for an empty pixel.
    """

    objects: list[bpy.types.Object]
    instances: Instances
    object: Ints
    source: Ints
    instance: Ints
    face: Ints
    depth: Floats

    def picture(self, of: str = "id") -> Floats:
        """Returns the image as (height, width, 4) RGBA floats. Empty pixels are transparent.

        `of="id"` gives each object and instance a colour, and "face" gives each face a colour.
        "depth" runs from white at the nearest pixel to black at the farthest.
        """
        shows = self.object >= 0
        pixels = np.zeros((*shows.shape, 4), np.float32)
        pixels[shows, 3] = 1
        if arguments.choice(of, "of", _PICTURES) != "depth":
            ids = np.where(self.instance >= 0, self.instance + len(self.objects), self.object)
            ids = ids[shows].astype(np.int64)
            pixels[shows, :3] = _colors(ids * 7919 + self.face[shows] if of == "face" else ids)
        elif shows.any():
            depths = self.depth[shows, None]
            pixels[shows, :3] = 1 - (depths - depths.min()) / (np.ptp(depths) or 1)
        return pixels

    def save(self, path: str | os.PathLike[str], of: str = "id") -> None:
        """Writes `picture(of)` to `path`, which must end in .png."""
        target = files.resolve(path)
        if target.suffix.lower() != ".png":
            raise InvalidArgumentError(f"The picture is a PNG, so {target.name} must end in .png.")
        height, width = self.object.shape
        files.write_atomically(target, image_files.png([self.picture(of)[::-1]], width, height, 8))


def patch_of(view: View, region: Any, step: Any) -> Patch:
    step = arguments.number(step, "step", 1, 2**20)
    try:
        left, bottom, right, top = (0, 0, view.width, view.height) if region is None else region
    except (TypeError, ValueError):
        raise InvalidArgumentError(
            f"region must be (left, bottom, right, top): {region!r}"
        ) from None
    left, right = (arguments.number(x, "region's x", 0, view.width) for x in (left, right))
    bottom, top = (arguments.number(y, "region's y", 0, view.height) for y in (bottom, top))
    width, height = int(np.ceil((right - left) / step)), int(np.ceil((top - bottom) / step))
    if width < 1 or height < 1:
        raise InvalidArgumentError(f"region {region!r} is empty. Give left, bottom, right, top.")
    if width * height > _MAX_PIXELS:
        raise InvalidArgumentError(
            f"{width} by {height} is over {_MAX_PIXELS:,} pixels. Use a region or a larger step."
        )
    return Patch(left, bottom, width, height, step)


def render(query: Query, view: View, patch: Patch, method: str) -> IdImage:
    layer = backends.front_layer(query, view, patch, method)
    rows, index = layer.rows.ravel(), query.index
    face = np.full(len(rows), -1)
    covered = np.flatnonzero(rows >= 0)
    for serial, group in grouped(index.placements.prototypes.take(rows.take(covered))):
        mesh, pixels = index.prototypes.by_serial[serial].surface, covered.take(group)
        if mesh and query.against == "surface":
            face[pixels] = mesh.faces.polygons.take(layer.triangles.take(pixels))
    objects, instances, *columns = identities(query, rows)
    owner, source, instance = (each.reshape(layer.rows.shape) for each in columns)
    return IdImage(
        objects, instances, owner, source, instance, face.reshape(owner.shape), layer.depths
    )


def _colors(numbers: Ints) -> Floats:
    """Returns a colour for each number. Irrational steps make neighbouring numbers differ."""
    shares: Floats = np.outer(numbers + 1, (0.8191725134, 0.6710436067, 0.5497004779)) % 1
    return 0.15 + 0.85 * shares
