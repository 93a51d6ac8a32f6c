"""Runs the benchmarks whose names contain any of the arguments, and prints a Markdown table."""

from __future__ import annotations

import os
import platform
from typing import Any

import bpy
import numpy as np

from tools import session

from . import (
    collision,
    editing,
    export,
    fitting,
    foliage,
    godot_level,
    gpu_picking,
    large_level,
    marquee,
    picking,
    presence,
    waits,
)

_GROUPS: dict[str, Any] = {
    "A large level": large_level,
    "Other waits": waits,
    "Picking": picking,
    "GPU picking": gpu_picking,
    "Marquee": marquee,
    "Editing plants": editing,
    "Foliage": foliage,
    "Collision": collision,
    "Fitting": fitting,
    "Export": export,
    "Godot": godot_level,
    "While doing something else": presence,
}


def main(arguments: list[str]) -> int:
    api = session.install()
    rows: list[list[str]] = []
    notes: list[str] = []
    for title, group in _GROUPS.items():
        chosen = [b for b in group.BENCHMARKS if any(w in b.__name__ for w in arguments or [""])]
        if chosen:
            rows.append([f"**{title}**", "", "", "", ""])
        for benchmark in chosen:
            print(f"Running {benchmark.__name__}", flush=True)
            session.clear_scene()
            for result in benchmark(api):
                if isinstance(result, str):
                    notes.append(result)
                else:
                    rows.append(result.cells())
    print_table(rows)
    print("", *notes, sep="\n")
    return 0 if rows else 1


def print_table(rows: list[list[str]]) -> None:
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"\nBlender {bpy.app.version_string}, NumPy {np.__version__}, {system}\n")
    for cells in [["Work", "Tussock", "Baseline", "Ratio", "Target"], ["---"] * 5, *rows]:
        print(f"| {' | '.join(cells)} |")
