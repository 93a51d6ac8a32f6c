"""The index file: octree layouts, keyed by a fingerprint of the geometry in each tree.

docs/formats.md describes the bytes. Bounds are not stored, but fitted to the real geometry on
loading, so any layout that passes `Layout.fits` gives correct results.
"""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Iterator, Mapping

import numpy as np

from ...core.errors import UnusableIndexError
from .topology import Layout

MAGIC = b"TUSSOCK-INDEX\r\n\x1a"
FORMAT_VERSION = 1

_HEADER = struct.Struct("<16sII")
_TREE = struct.Struct("<32sI")
_LENGTH = struct.Struct("<I")
_CHECKSUM_SIZE = 32


def fingerprint(*arrays: np.ndarray) -> bytes:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(_LENGTH.pack(array.size))
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()


def encode(layouts: Mapping[bytes, Layout]) -> Iterator[bytes]:
    checksum = hashlib.sha256()
    for chunk in _chunks(layouts):
        checksum.update(chunk)
        yield chunk
    yield checksum.digest()


def decode(data: bytes) -> dict[bytes, Layout]:
    if len(data) < _HEADER.size or not data.startswith(MAGIC):
        raise UnusableIndexError("the file is not a Tussock index")
    _, version, count = _HEADER.unpack_from(data)
    if version != FORMAT_VERSION:
        raise UnusableIndexError(
            f"the file has format version {version}, "
            f"and this Tussock reads version {FORMAT_VERSION}"
        )
    body = memoryview(data)[:-_CHECKSUM_SIZE]
    if hashlib.sha256(body).digest() != data[-_CHECKSUM_SIZE:]:
        raise UnusableIndexError("the file is damaged or cut short")
    layouts, offset = {}, _HEADER.size
    try:
        for _ in range(count):
            key, array_count = _TREE.unpack_from(body, offset)
            offset += _TREE.size
            arrays = []
            for _ in range(array_count):
                (length,) = _LENGTH.unpack_from(body, offset)
                stored = np.frombuffer(body, "<i4", length, offset + _LENGTH.size)
                arrays.append(stored.astype(np.int32))
                offset += _LENGTH.size + stored.nbytes
            order, leaves, *levels = arrays
            layouts[key] = Layout(order, leaves, tuple(levels))
    except (struct.error, ValueError) as error:
        raise UnusableIndexError("the file is damaged") from error
    return layouts


def _chunks(layouts: Mapping[bytes, Layout]) -> Iterator[bytes]:
    yield _HEADER.pack(MAGIC, FORMAT_VERSION, len(layouts))
    for key, layout in sorted(layouts.items()):
        arrays = (layout.order, layout.leaves, *layout.levels)
        yield _TREE.pack(key, len(arrays))
        for array in arrays:
            yield _LENGTH.pack(len(array))
            yield array.astype("<i4").tobytes()
