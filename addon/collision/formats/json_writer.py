"""Writes a level as JSON, one item to a line. level.schema.json describes the format."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from ..model.level import Level
from .axes import AXES, UNITS_PER_METRE
from .records import Records

FORMAT, FORMAT_VERSION = "tussock-collision", 2

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


def chunks(level: Level, layout: str, up: str, units: str, notes: list[str]) -> Iterator[bytes]:
    factor, table = level.metres_per_unit * UNITS_PER_METRE[units], level.table
    writer = Records(level, layout, AXES[up], factor)
    is_new = bool(level.materials) or any(each.weight for each in level.actors)
    head = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION if is_new else 1,
        "layout": layout,
        "units": units,
        "up_axis": up,
        "broad_phase": level.broad_phase,
        "out_of_bounds": level.out_of_bounds,
    }
    lists: dict[str, Iterable[Any]] = {
        "notes": notes,
        "groups": writer.groups(),
        "matrix": ([table.between(a.bit, b.bit) for b in table.groups] for a in table.groups),
        "regions": writer.regions(),
        "aggregates": (each._asdict() for each in level.aggregates),
        "actors": writer.actors(),
        "shapes": writer.shapes(),
        "meshes": writer.meshes(),
    }
    if is_new:
        lists["materials"] = map(asdict, level.materials)
    yield (
        "{\n" + ",\n".join(f' "{key}": {_encode(value)}' for key, value in head.items())
    ).encode()
    for key, items in lists.items():
        yield f',\n "{key}": ['.encode()
        for index, item in enumerate(items):
            # A lone surrogate in a name comes out as a JSON escape.
            comma = "," if index else ""
            yield f"{comma}\n  {_encode(item)}".encode(errors="backslashreplace")
        yield b"\n ]"
    yield b"\n}\n"
