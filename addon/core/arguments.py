"""Checks the arguments that scripts pass. Each error message includes the argument's `name`."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from .arrays import Floats
from .errors import InvalidArgumentError

# Blender stores 32-bit floats, so no coordinate in a scene is larger.
FARTHEST = 1e38


def number(value: Any, name: str, low: float = -FARTHEST, high: float = FARTHEST) -> float:
    try:
        result = math.nan if isinstance(value, str | bytes | bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not low <= result <= high:
        wanted = "a finite number" if low == -FARTHEST else f"a number from {low:g} to {high:g}"
        raise InvalidArgumentError(f"{name} must be {wanted}, not {value!r}.")
    return result


def integer(value: Any, name: str, low: int, high: int) -> int:
    """Returns `value` as an int from `low` to `high`. Refuses floats and bools."""
    if (
        isinstance(value, bool)
        or not isinstance(value, int | np.integer)
        or not low <= value <= high
    ):
        raise InvalidArgumentError(
            f"{name} must be a whole number from {low} to {high}, not {value!r:.80}."
        )
    return int(value)


def is_text(value: Any) -> bool:
    """Returns whether `value` is a string that Blender can store: no NUL and no surrogate."""
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, int | np.bool_):
        raise InvalidArgumentError(f"{name} must be True or False, not {value!r:.80}.")
    return bool(value)


def choice(value: Any, name: str, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise InvalidArgumentError(f"{name} must be one of {listed}, not {value!r}.")
    return value


def vector(value: Any, name: str) -> tuple[float, float, float]:
    try:
        x, y, z = value
        if abs(x) <= FARTHEST and abs(y) <= FARTHEST and abs(z) <= FARTHEST:
            return float(x), float(y), float(z)
    except (TypeError, ValueError):
        pass
    raise InvalidArgumentError(f"{name} must be three finite numbers, not {value!r:.80}.")


def vectors(value: Any, name: str, width: int = 3, limit: float = FARTHEST) -> Floats:
    """Converts (n, width) numbers, each within `limit` of zero, to a (width, n) float64 array."""
    wanted = f"{name} must be an (n, {width}) array of numbers"
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{wanted}.") from error
    if array.shape == (0,):
        return np.empty((width, 0))
    if array.dtype.kind not in "iuf" or array.ndim != 2 or array.shape[1] != width:
        raise InvalidArgumentError(f"{wanted}, not {array.dtype} of shape {array.shape}.")
    columns = np.array(array.T, np.float64, order="C")
    finite = np.abs(columns) <= limit
    if not finite.all():
        row = int(finite.all(axis=0).argmin())
        expected = "finite" if limit == FARTHEST else f"within {limit:g} of zero"
        raise InvalidArgumentError(f"{name}[{row}] must be {expected}, not {array[row].tolist()}.")
    return columns


def matrices(value: Any, name: str) -> Floats:
    """Converts finite 4x4 transforms, with translations in their last columns, to (n, 4, 4)."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        array = np.empty(())
    if array.shape == (0,):
        return np.empty((0, 4, 4))
    if array.dtype.kind not in "iuf" or array.shape[1:] != (4, 4) or not np.isfinite(array).all():
        wanted = "an (n, 4, 4) array" if name.endswith("s") else "a 4x4 matrix"
        raise InvalidArgumentError(f"{name} must be {wanted} of finite numbers.")
    if not np.allclose(array[:, 3], (0, 0, 0, 1), atol=1e-5):
        raise InvalidArgumentError(
            f"{name} must have the last row (0, 0, 0, 1). The translation is the last column."
        )
    return array.astype(np.float64)
