"""Keeps batches, textures and shaders between picks, within a budget."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Collection, Hashable
from typing import Any, NamedTuple

import numpy as np

from ...blender.handlers import Handlers
from ...core.arrays import Floats
from ...core.errors import GpuError
from . import context
from .context import gpu

DEFAULT_BUDGET = 512 * 2**20
# Arrays are stored row by row in textures of this width.
ROW_LENGTH = 4096


class _Entry(NamedTuple):
    resource: Any
    nbytes: int
    owner: Callable[[], object]


class Resources:
    """A least-recently-used cache. A running pick keeps its resources, even over the budget."""

    def __init__(self) -> None:
        self.budget = DEFAULT_BUDGET
        self.nbytes = 0
        self.uploads = 0
        self._entries: dict[tuple[Hashable, ...], _Entry] = {}
        self._orphans: list[tuple[Hashable, ...]] = []

    def get(
        self, key: tuple[Hashable, ...], make: Callable[[], tuple[Any, int]], owner: object = None
    ) -> Any:
        """Returns the cached resource, or calls `make` for the resource and its size in bytes.

        The resource is dropped after `owner` is garbage collected.
        """
        self.trim()
        key = (*key, id(owner))
        entry = self._entries.pop(key, None)
        if entry is None:
            resource, nbytes = make()
            # The owner may be collected with no GPU context, so `trim` frees the resource later.
            watch = weakref.ref(
                self if owner is None else owner, lambda _: self._orphans.append(key)
            )
            entry = _Entry(resource, nbytes, watch)
            self.nbytes += nbytes
            self.uploads += 1
        self._entries[key] = entry
        self.trim()
        return entry.resource

    def keep_only(self, category: str, names: Collection[Hashable]) -> None:
        """Drops each resource keyed (category, name) whose name is not in `names`."""
        for key in [key for key in self._entries if key[0] == category and key[1] not in names]:
            self._drop(key)

    def trim(self) -> None:
        while self._orphans:
            self._drop(self._orphans.pop())
        while self.nbytes > self.budget:
            self._drop(next(iter(self._entries)))

    def clear(self) -> None:
        self._entries.clear()
        self._orphans.clear()
        self.nbytes = 0

    def _drop(self, key: tuple[Hashable, ...]) -> None:
        if entry := self._entries.pop(key, None):
            self.nbytes -= entry.nbytes


kept = Resources()


def register() -> None:
    _HANDLERS.add()


def unregister() -> None:
    _free_all()
    _HANDLERS.remove()


def _free_all(*_: Any) -> None:
    kept.clear()


def texture(values: Floats, texture_format: str = "RGBA32F") -> Any:
    """Creates a texture from (height, width) or (height, width, 4) floats."""
    height, width = values.shape[:2]
    if max(height, width) > context.max_texture_size():
        raise GpuError(
            f"This needs a texture of {width} by {height}, and the GPU's limit is "
            f'{context.max_texture_size()}. Use method="octree".'
        )
    flat = np.ascontiguousarray(values, np.float32).reshape(-1)
    return blank((width, height), texture_format, data=gpu.types.Buffer("FLOAT", len(flat), flat))


def blank(size: tuple[int, int], texture_format: str, **content: Any) -> Any:
    try:
        return gpu.types.GPUTexture(size, format=texture_format, **content)
    except RuntimeError as error:
        raise GpuError(f'The GPU has no room for this ({error}). Use method="octree".') from error


def table(texels: Floats) -> tuple[Any, int]:
    """Returns a texture of (n, 4) floats for the shaders' `FETCH`, and its size in bytes."""
    count = max(len(texels), 1)
    padded = np.zeros((-(-count // ROW_LENGTH), min(count, ROW_LENGTH), 4), np.float32)
    padded.reshape(-1, 4)[: len(texels)] = texels
    return texture(padded), padded.nbytes


def array_of(buffer: Any, dtype: type) -> np.ndarray:
    # Before 5.0, NumPy misreads a buffer of several dimensions.
    buffer.dimensions = int(np.prod(buffer.dimensions))
    return np.frombuffer(buffer, dtype)


_HANDLERS = Handlers(load_pre=_free_all)
