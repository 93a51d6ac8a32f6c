"""Names for the array types. Docstrings give the shapes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# For arithmetic written once and run on floats (one ray) and on arrays (many).
Number = Any
Triple = tuple[Number, Number, Number]
