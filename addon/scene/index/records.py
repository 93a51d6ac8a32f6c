"""The index's record of each object, and the prototypes that the records' rows share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ...core.arrays import Floats, Ints
from ...spatial import boxes
from ...spatial.mesh import TriangleMesh
from ...spatial.sphere import BoundingSphere
from ...spatial.top_level import Block
from ...spatial.wires import Wire
from ..instances.contents import ID, NO_ID, Reading
from ..meshes import MeshSource
from ..parts import Display, Part


@dataclass(eq=False)
class Prototype:
    """A shape with its materials' uids. Rows with the same prototype are tested together."""

    serial: int
    shape: MeshSource | Wire
    materials: tuple[int, ...]
    display: Display
    object_type: str

    @cached_property
    def surface(self) -> MeshSource | None:
        return self.shape if isinstance(self.shape, MeshSource) and self.shape.has_faces else None

    @cached_property
    def box(self) -> TriangleMesh:
        return TriangleMesh(boxes.corners(self.shape.bounds).T.copy(), boxes.TRIANGLES)

    @cached_property
    def box_wire(self) -> Wire:
        return Wire(boxes.edges(self.shape.bounds))

    @cached_property
    def sphere(self) -> BoundingSphere:
        assert self.surface is not None
        return BoundingSphere(self.surface.positions)


class Prototypes:
    """Shares equal prototypes. A prototype lives for as long as a record uses it."""

    def __init__(self) -> None:
        self.by_serial: WeakValueDictionary[int, Prototype] = WeakValueDictionary()
        self._by_content: WeakValueDictionary[tuple[Any, ...], Prototype] = WeakValueDictionary()
        self._serials = count()

    def of(self, part: Part, instancer_display: Display) -> Prototype:
        display = min(part.display, instancer_display)
        content = part.shape, part.materials, display, part.object_type
        prototype = self._by_content.get(content)
        if prototype is None:
            prototype = Prototype(next(self._serials) % 2**31, *content)
            self._by_content[content] = self.by_serial[prototype.serial] = prototype
        return prototype


@dataclass
class Record:
    """The rows of one object.

    Row i shows `prototypes[prototype_indices[i]]`, and `sources` has the uid of each prototype's
    source object. `keys[i]` identifies the row's instance.
    """

    prototypes: list[Prototype]
    sources: Ints
    prototype_indices: Ints
    keys: Ints
    # Indexed meshes from the previous reading. An unchanged mesh finds its tree here by
    # fingerprint.
    spare_meshes: list[TriangleMesh]

    @cached_property
    def instance_count(self) -> int:
        return int(np.count_nonzero(self.keys[:, ID] != NO_ID))

    def meshes_to_pass_on(self) -> list[TriangleMesh]:
        loaded = [p.surface.loaded for p in self.prototypes if p.surface and p.surface.loaded]
        return list(dict.fromkeys(loaded + self.spare_meshes))[: len(self.prototypes)]


def make_record(
    reading: Reading, display: Display, prototypes: Prototypes, old: Record | None
) -> tuple[Record, Block]:
    parts, indices, matrices, keys, _ = reading.contents
    used = [prototypes.of(part, display) for part in parts]
    sources = np.array([part.source for part in parts], np.int64)
    serials = np.array([prototype.serial for prototype in used], np.int32)
    bounds = np.array([part.shape.bounds for part in parts], np.float32).reshape(-1, 6)
    block = Block(
        matrices[:, :, :3].transpose(0, 2, 1), serials.take(indices), bounds.take(indices, 0)
    )
    return Record(used, sources, indices, keys, old.meshes_to_pass_on() if old else []), block


def make_alike(
    first: Record, block: Block, uids: list[int], matrices: Floats, old: Mapping[int, Record]
) -> Iterator[tuple[Record, Block]]:
    """Repeats the record of `uids[0]` for each of `uids`. `matrices` are (n, rows, 4, 4)."""
    sources = np.tile(first.sources, (len(uids), 1))
    if len(first.keys) and first.keys[0, ID] == NO_ID:
        sources[:, first.prototype_indices[0]] = uids
    placed = matrices[:, :, :, :3].transpose(0, 1, 3, 2)
    for uid, own, rows in zip(uids, sources, placed, strict=True):
        spare = old[uid].meshes_to_pass_on() if uid in old else []
        record = Record(first.prototypes, own, first.prototype_indices, first.keys, spare)
        record.instance_count = first.instance_count
        yield record, Block(rows, block.prototypes, block.boxes)
