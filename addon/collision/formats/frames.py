"""The units and the up axis of an exported file."""

from __future__ import annotations

import numpy as np

from ...spatial.arrays import Floats

UNITS_PER_METRE = {"m": 1.0, "cm": 100.0}

# From Blender's axes. Both are right-handed, and Y up is glTF's.
AXES: dict[str, Floats] = {
    "Z": np.eye(3),
    "Y": np.array([(1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, -1.0, 0.0)]),
}
