"""The units and the up axis of an exported file."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Floats
from ...spatial.rotations import Y_UP

UNITS_PER_METRE = {"m": 1.0, "cm": 100.0}

AXES: dict[str, Floats] = {"Z": np.eye(3), "Y": Y_UP}
