"""Encodes RGBA data as PNG or EXR.

Blender's own writers would apply colour management and alpha conversion to the values.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from .arrays import Floats

# An image as (rows, width, 4) strips, from the top down.
Strips = Iterable[Floats]

_PNG_RGBA, _PNG_FILTER_UP = 6, 2
_EXR_FLOAT, _EXR_ZIP_EACH_ROW = 2, 2


def png(strips: Strips, width: int, height: int, bits: int) -> Iterator[bytes]:
    """Yields the bytes of a PNG file with 8 or 16 `bits` per channel."""
    yield b"\x89PNG\r\n\x1a\n"
    yield _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, _PNG_RGBA, 0, 0, 0))
    packer, above = zlib.compressobj(3), np.zeros((1, width * bits // 2), np.uint8)
    for strip in strips:
        levels = np.rint(strip.clip(0, 1) * (2**bits - 1)).astype(f">u{bits // 8}")
        rows = levels.reshape(len(strip), -1).view(np.uint8)
        filters = np.full((len(rows), 1), _PNG_FILTER_UP, np.uint8)
        changes, above = np.diff(rows, axis=0, prepend=above), rows[-1:]
        if packed := packer.compress(np.hstack([filters, changes]).tobytes()):
            yield _chunk(b"IDAT", packed)
    yield _chunk(b"IDAT", packer.flush())
    yield _chunk(b"IEND", b"")


def exr(strips: Strips, width: int, height: int) -> Iterator[bytes]:
    """Yields the bytes of an EXR file with 32-bit float channels."""
    window = struct.pack("<4i", 0, 0, width - 1, height - 1)
    channels = b"".join(struct.pack("<2s4i", c.encode(), _EXR_FLOAT, 0, 1, 1) for c in "ABGR")
    attributes = (
        ("channels", "chlist", channels + b"\0"),
        ("compression", "compression", bytes([_EXR_ZIP_EACH_ROW])),
        ("dataWindow", "box2i", window),
        ("displayWindow", "box2i", window),
        ("lineOrder", "lineOrder", b"\0"),
        ("pixelAspectRatio", "float", struct.pack("<f", 1)),
        ("screenWindowCenter", "v2f", bytes(8)),
        ("screenWindowWidth", "float", struct.pack("<f", 1)),
    )
    header = b"v/1\x01\x02\0\0\0"
    for name, type_name, value in attributes:
        header += f"{name}\0{type_name}\0".encode() + struct.pack("<i", len(value)) + value
    rows = [row for strip in strips for row in _exr_rows(strip)]
    lengths = [len(header) + 1 + 8 * height, *(8 + len(row) for row in rows)]
    ends = np.cumsum(lengths, dtype=np.int64)
    yield header + b"\0" + ends[:-1].astype("<u8").tobytes()
    for y, row in enumerate(rows):
        yield struct.pack("<2i", y, len(row)) + row


def _chunk(tag: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + tag + data + struct.pack(">I", zlib.crc32(tag + data))


def _exr_rows(strip: Floats) -> Iterator[bytes]:
    planes = np.ascontiguousarray(strip[:, :, ::-1].transpose(0, 2, 1), "<f4")
    rows = planes.reshape(len(strip), -1).view(np.uint8)
    # EXR's predictor: even bytes, then odd bytes, each stored as a difference from the previous.
    changes = np.diff(np.hstack([rows[:, ::2], rows[:, 1::2]]), prepend=np.uint8(128))
    for row, change in zip(rows, changes + np.uint8(128), strict=True):
        yield min(row.tobytes(), zlib.compress(change.tobytes(), 3), key=len)
