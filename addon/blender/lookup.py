"""Finds data-blocks by `session_uid`, so that no cache has to hold a Blender reference."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from ..core.errors import InvalidArgumentError
from . import mesh_arrays

# Blender's lists are linked lists, so beyond this many look-ups a single pass is cheaper.
_FEW = 32


class Finder:
    """Finds data-blocks in a list of `bpy.data`, through cached indices that are checked on use."""

    def __init__(self, list_name: str) -> None:
        self._list_name = list_name
        self._indices: dict[int, int] = {}

    def one(self, uid: int) -> Any:
        """Returns the data-block, or None if it has been deleted."""
        blocks = getattr(bpy.data, self._list_name)
        try:
            block = blocks[self._indices[uid]]
            if block.session_uid == uid:
                return block
        except (KeyError, IndexError):
            pass
        uids = mesh_arrays.read(blocks, "session_uid", 1, np.int32)[:, 0]
        self._indices = dict(zip(uids.tolist(), range(len(uids)), strict=True))
        return blocks[self._indices[uid]] if uid in self._indices else None

    def many(self, uids: Collection[int]) -> dict[int, Any]:
        """Returns the data-blocks that still exist, by uid."""
        if len(uids) <= _FEW:
            return {uid: block for uid in uids if (block := self.one(uid)) is not None}
        everything = self.everything()
        return {uid: everything[uid] for uid in uids if uid in everything}

    def everything(self) -> dict[int, Any]:
        return {block.session_uid: block for block in getattr(bpy.data, self._list_name)}


class ObjectsByUid(dict[int, Any]):
    """Caches the objects that a query needs. Holds references, so must not outlive the query."""

    def __missing__(self, uid: int) -> Any:
        if len(self) == _FEW:
            self.update(objects.everything())
        return self.setdefault(uid, self.get(uid) or objects.one(uid))


objects = Finder("objects")
materials = Finder("materials")
images = Finder("images")


def uid_of(block: Any) -> int:
    """Returns the original's `session_uid`, as evaluated copies have none. Returns 0 for None."""
    return 0 if block is None else int(block.original.session_uid)


def checked(value: Any, block_type: Any, name: str) -> Any:
    """Checks that the argument `name` is a data-block of a type, and returns its original."""
    if not isinstance(value, block_type):
        noun = block_type.__name__.lower()
        article = "an" if noun[0] in "aeiou" else "a"
        raise InvalidArgumentError(f"{name} must be {article} {noun}, not {value!r:.80}.")
    try:
        return value.original
    except ReferenceError:
        raise InvalidArgumentError(f"{name} has been deleted.") from None


def checked_object(value: Any, name: str) -> Any:
    return checked(value, bpy.types.Object, name)


def checked_source(value: Any, name: str) -> Any:
    """Checks that the argument `name` is an object or a collection, and returns its original."""
    if not isinstance(value, bpy.types.Object | bpy.types.Collection):
        raise InvalidArgumentError(f"{name} must be an object or a collection, not {value!r:.80}.")
    source = checked(value, bpy.types.ID, name)
    if source.is_embedded_data:
        raise InvalidArgumentError(f"{name} is a scene's own collection. Choose one inside it.")
    return source
