"""The index row, triangle and depth at each pixel of a patch."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from ..spatial.projection import Patch


class IdBuffer(NamedTuple):
    """(height, width) arrays, bottom row first. An empty pixel holds -1, -1 and inf."""

    rows: Ints
    triangles: Ints
    depths: Floats

    @classmethod
    def empty(cls, patch: Patch) -> IdBuffer:
        shape = patch.height, patch.width
        return cls(np.full(shape, -1), np.full(shape, -1), np.full(shape, np.inf, np.float32))
