"""Godot: the names of the 3D physics layers in project.godot."""

from __future__ import annotations

import re

from ....core.errors import TussockError
from ...model.groups import MAX_GROUPS
from ...model.layers import Layers, numbered
from .. import decoding
from . import text

FILE = "project.godot"


def parse(data: bytes, file_name: str) -> Layers:
    source = text.read(data, file_name, f"Choose the project's {FILE}, not an exported game's.")
    entries = text.section(source.lines, "layer_names") or []
    names = {}
    for line, key, value in entries:
        if layer := re.fullmatch(r'"?3d_physics/layer_(\d{1,9})"?', key):
            quoted = re.fullmatch(r'&?"((?:[^"\\]|\\.)*)"\s*(;.*)?', value)
            if not quoted or not 1 <= int(layer[1]) <= MAX_GROUPS:
                raise TussockError(
                    f"Line {line} of {file_name} is no quoted name of a layer from 1 to "
                    f"{MAX_GROUPS}. Mend it in Godot's Project Settings > Layer Names."
                )
            names[int(layer[1]) - 1] = text.unescaped(quoted[1])
    bits, notes = numbered({bit: name for bit, name in names.items() if name.strip()}, 1)
    if not bits:
        has_2d = any(key.startswith("2d_physics/") for _, key, _ in entries)
        raise TussockError(
            f"{file_name} names {'only 2D' if has_2d else 'no 3D'} physics layers, so there is "
            "nothing to import. Name some in Godot's Project Settings > Layer Names > 3D Physics."
        )
    notes += decoding.doubts(file_name, source.is_guess, bits)
    notes.append("Godot keeps its masks on each node, so only names are read. Set the matrix here.")
    return Layers("Godot", bits, None, notes)
