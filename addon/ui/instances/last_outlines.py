"""The marquees that last took plants, for Keep Clear to lay on the ground."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ...blender.handlers import Handlers
from ...core.arrays import Floats
from ...editing.ground import Ground, own_grounds
from ...picking.view import View

# In pixels. An edge gets a corner this often, so that it follows the hills.
_STEP = 6.0
_MAX_CORNERS = 2000


class DrawnOutline(NamedTuple):
    """A marquee's (n, 2) pixels. With a `radius`, they are the path of a circle.

    `scatters` has the uids of those that it took plants from, and `roots` the (3,) middle of those
    plants. `reach` is the distance to the farthest plant.
    """

    view: View
    pixels: Floats
    radius: float
    scatters: Collection[int]
    roots: Floats
    reach: float

    def on_ground(self, scatters: Collection[Any]) -> tuple[Floats, Floats]:
        """Returns (n, 3) points of the world under the outline, and the circle's radius at each."""
        path = self.pixels if self.radius else np.concatenate([self.pixels, self.pixels[:1]])
        along = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
        step = max(_STEP, along[-1] / _MAX_CORNERS)
        stops = np.union1d(np.arange(0, along[-1], step), along if self.radius else along[:-1])
        rays = [
            self.view.ray(*each)
            for each in zip(*(np.interp(stops, along, p) for p in path.T), strict=True)
        ]
        origins, directions = np.array(rays).transpose(1, 0, 2)
        ground = Ground()
        found = ground.cast(origins, directions, owners=set().union(*map(own_grounds, scatters)))
        missed = np.flatnonzero(~found.is_hit)
        found.improve(missed, ground.cast(origins[missed], directions[missed]))
        # Past the ground's edge, the outline lies level with the plants, and ends behind them.
        with np.errstate(divide="ignore", invalid="ignore"):
            level = (self.roots[2] - origins[:, 2]) / directions[:, 2]
        eye = np.linalg.norm(origins - self.roots, axis=1) + self.reach
        level = np.where(level > 0, np.minimum(level, 2 * eye), 2 * eye)
        points = origins + directions * np.where(found.is_hit, found.distances, level)[:, None]
        projection = self.view.projection
        sizes = projection.pixel_size(projection.depths(points.T))
        return points, np.broadcast_to(self.radius * sizes, len(points))


outlines: list[DrawnOutline] = []


def note(mode: str, outline: DrawnOutline | None) -> None:
    """Records a marquee. Only those that set or extend the highlight can become an area."""
    if mode != "ADD":
        outlines.clear()
    if outline and mode in {"SET", "ADD"}:
        outlines.append(outline)


def register() -> None:
    _HANDLERS.add()


def unregister() -> None:
    _HANDLERS.remove()
    outlines.clear()


_HANDLERS = Handlers(load_pre=lambda *_: outlines.clear())
