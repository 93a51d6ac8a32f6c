"""One small image of gradients. A mesh chooses a gradient by U, and a place in it by V."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats, Number

_GRADIENTS = {
    "grass": "1c381c 487024 94a832 ecd468",
    "lush grass": "1c3a20 356628 5f9434 a8c450",
    "dry grass": "33481c 7d8a2c ccb048 f8dc88",
    "plume": "c9a860 f4dcae fff4de",
    "stem": "2c4c1e 6c9436",
    "poppy": "5c0c0c dc2412 ff5420",
    "daisy": "ece6c4 fffdf4",
    "pollen": "d88a10 ffd030",
    "lupin": "4440a0 7c78dc c4c0f8",
    "stone": "383c38 5c5c60 807c78 747c48",
    "bark": "32261e 584030 6c5038",
    "birch bark": "5c5040 d4c8b0 e8dcc4",
    "wood": "54381f 8c6238 c0955c",
    "fur": "b8440e ec7420 f8943c",
    "tail": "d85c16 e46c1c ec7420 f08028 f48c34 fff4e4 fff4e4 fff4e4",
    "white fur": "f0dcc4 fff8ec",
    "sock": "d85c16 8c3812 2c1c18 201614",
    "near hills": "c0b480 98a070 788c6c",
    "middle hills": "f0d0a0 c0b49c 949ca0",
    "far hills": "fcdcac e4c4ac bcb0b8",
}
# Each gradient is wider than it is high, so that mipmaps do not mix it with its neighbours.
_WIDTH, _HEIGHT = 32, 16


def colors(text: str) -> Floats:
    """Returns the sRGB colours of a text such as "ff8000 204060"."""
    return np.frombuffer(bytes.fromhex(text), np.uint8).reshape(-1, 3) / np.float32(255)


def gradient(text: str, at: Number, stops: Sequence[float] | None = None) -> Floats:
    """Blends the colours, which are spread evenly from 0 to 1 unless `stops` places them."""
    listed = colors(text)
    places = np.linspace(0, 1, len(listed)) if stops is None else stops
    return np.stack([np.interp(at, places, channel) for channel in listed.T], -1, dtype=np.float32)


def mix(under: Floats, over: Floats, amount: Floats) -> Floats:
    return under + (over - under) * np.clip(amount, 0, 1)[..., None]


def pixels() -> Floats:
    columns = [gradient(text, np.linspace(0, 1, _HEIGHT)) for text in _GRADIENTS.values()]
    return np.stack(columns, 1).repeat(_WIDTH, axis=1)


def uvs(name: str, across: Number, along: Number) -> Floats:
    """Returns the UVs in a gradient for coordinates from 0 to 1."""
    u = (list(_GRADIENTS).index(name) + 0.45 + 0.1 * across) / len(_GRADIENTS)
    v = (0.5 + np.clip(along, 0, 1) * (_HEIGHT - 1)) / _HEIGHT
    return np.stack(np.broadcast_arrays(u, v), -1)
