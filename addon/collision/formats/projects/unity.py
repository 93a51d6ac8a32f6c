"""Unity: the layers' names in TagManager.asset, and their matrix in DynamicsManager.asset."""

from __future__ import annotations

import re
import struct
from itertools import combinations_with_replacement

from ....core.errors import TussockError
from ...model.groups import MAX_GROUPS
from ...model.layers import Layers, numbered
from .. import decoding
from . import text
from .text import Source

NAMES_FILE, MATRIX_FILE = "TagManager.asset", "DynamicsManager.asset"

_IF_BINARY = "In Unity, set Project Settings > Editor > Asset Serialization to Force Text."
_MATRIX_DIGITS = MAX_GROUPS * 8


def read(data: bytes, file_name: str) -> Source:
    return text.read(data, file_name, _IF_BINARY)


def holds_names(asset: Source) -> bool:
    return any(line.strip() == "TagManager:" for line in asset.lines)


def holds_matrix(asset: Source) -> bool:
    return any(line.strip() == "PhysicsManager:" for line in asset.lines)


def parse(tags: Source, dynamics: Source | None) -> Layers:
    bits, notes = numbered(_names(tags.lines), 0)
    notes += decoding.doubts(NAMES_FILE, tags.is_guess, bits)
    if dynamics is None:
        notes.append(f"There is no {MATRIX_FILE} beside the names, so the matrix is not read.")
        return Layers("Unity", bits, None, notes)
    rows, ignored = _rows(dynamics.lines), set()
    for first, second in combinations_with_replacement(bits, 2):
        there, back = rows[bits[first]] >> bits[second] & 1, rows[bits[second]] >> bits[first] & 1
        if there != back:
            notes.append(f'The matrix has "{first}" with "{second}" on one way only. It is off.')
        if not there & back:
            ignored.add(frozenset((first, second)))
    return Layers("Unity", bits, ignored, notes)


def _names(tags: list[str]) -> dict[int, str]:
    stripped = [line.strip() for line in tags]
    if "layers:" in stripped:
        items = []
        for line in filter(None, stripped[stripped.index("layers:") + 1 :]):
            if not line.startswith(("-", "#")):
                break
            if line.startswith("-"):
                items.append(line[1:])
        names = dict(enumerate(items))
    else:
        # Unity 4 wrote a key for each layer.
        found = (re.fullmatch(r"(?:Builtin|User) Layer (\d{1,2}):(.*)", line) for line in stripped)
        names = {int(each[1]): each[2] for each in found if each}
    if sorted(names) != list(range(MAX_GROUPS)):
        raise TussockError(
            f"{NAMES_FILE} lists {len(names)} layers, where Unity writes {MAX_GROUPS}. It is "
            "damaged: save the project again."
        )
    return {bit: name for bit, value in names.items() if (name := _scalar(value.strip())).strip()}


def _scalar(value: str) -> str:
    if double := re.fullmatch(r'"(.*)"', value):
        return text.unescaped(double[1])
    single = re.fullmatch(r"'(.*)'", value)
    return single[1].replace("''", "'") if single else value


def _rows(dynamics: list[str]) -> tuple[int, ...]:
    for key, _, value in (line.strip().partition(":") for line in dynamics):
        if key == "m_LayerCollisionMatrix":
            digits = _scalar(value.strip())
            if re.fullmatch(f"[0-9A-Fa-f]{{{_MATRIX_DIGITS}}}", digits):
                return struct.unpack(f"<{MAX_GROUPS}I", bytes.fromhex(digits))
    raise TussockError(
        f"{MATRIX_FILE} has no m_LayerCollisionMatrix of {_MATRIX_DIGITS} hex digits. It is "
        "damaged: save the project again."
    )
