"""Finds the parents among an instance's sub-instances, from their source objects' parents."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.arrays import Floats


def parents(sources: Sequence[Any], matrices: Floats) -> dict[int, int]:
    """Maps each child's index to its parent's index.

    An entry of `sources` may be None. If the parent is instanced twice, the copy that best fits the
    child's position is chosen.
    """
    by_source: dict[Any, list[int]] = {}
    for index, source in enumerate(sources):
        if source:
            by_source.setdefault(source, []).append(index)
    found = {}
    for source, indices in by_source.items():
        if candidates := by_source.get(source.parent):
            offset = source.parent.matrix_world.inverted_safe() @ source.matrix_world.translation
            expected = matrices[candidates] @ np.array((*offset, 1))
            for index in indices:
                gaps = np.abs(expected - matrices[index][:, 3]).sum(axis=1)
                found[index] = candidates[gaps.argmin()]
    return found
