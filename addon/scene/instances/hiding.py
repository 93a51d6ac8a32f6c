"""Finds which of an object's instances a render hides.

Blender's rules for hiding differ for each way of instancing, so they are not copied here. The
instances are read a second time, while the viewport hides what a render hides.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from ...blender.temporary import TemporaryEdits
from ...core.arrays import Ints
from ..meshes import SURFACE_TYPES
from .contents import Contents

_HASH_FACTORS = np.arange(1, 33, 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)


def hidden_in_renders(blocks: Iterable[Any]) -> set[Any]:
    """Returns the objects and collections that a render hides. Node groups are ignored."""
    hideable = (block for block in blocks if block.id_type != "NODETREE")
    return {block for block in hideable if block.hide_render or _hides_its_own_surface(block)}


def hide_as_in_renders(changes: TemporaryEdits, blocks: Collection[Any]) -> None:
    changes.hide([block for block in blocks if block.hide_render])
    for obj in filter(_hides_its_own_surface, blocks):
        changes.override(obj, "show_instancer_for_viewport", False)


def row_hashes(rows: Contents, numbers: Sequence[int]) -> Ints:
    """Hashes each row by its part and matrix, to match rows after hiding has changed their keys.

    `numbers` has a number for each part, which must be the same in every reading.
    """
    found: Ints = np.array(numbers, np.uint64)[rows.part_indices]
    cells = np.ascontiguousarray(rows.matrices).reshape(-1, 16).view(np.uint32)
    for column, factor in zip(cells.T, _HASH_FACTORS[:, None], strict=True):
        found = (found ^ found >> np.uint64(29)) + column * factor
    return found


def _hides_its_own_surface(block: Any) -> bool:
    is_surface = block.id_type == "OBJECT" and block.type in SURFACE_TYPES
    return is_surface and not block.show_instancer_for_render
