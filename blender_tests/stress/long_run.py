"""`make stress`: the same artist for 10,000 steps, or as many as are asked for, watching memory."""

import gc
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.memory import resident
from tools import session

_MOST_GROWTH = 0.05


def main(arguments):
    session.install()
    session.clear_scene()
    steps, readings = int(arguments[0]) if arguments else 10_000, []
    with tempfile.TemporaryDirectory() as folder:
        artist = import_module("blender_tests.stress.artist").Artist(2, Path(folder))
        for step in range(1, steps + 1):
            artist.step()
            if not step % (steps // 10):
                gc.collect()
                readings.append((resident(), sys.getallocatedblocks()))
                print(f"Step {step:,}: {resident() / 2**20:,.0f} MiB, {readings[-1][1]:,} blocks")
    print(f"{artist.hits:,} rays hit what brute force did.", artist.done)
    # Caches and the undo stack fill at first.
    growths = [late / early - 1 for early, late in zip(readings[2], readings[-1], strict=True)]
    print(
        "Since the third reading, memory grew {:.1%} and Python's blocks {:.1%}.".format(*growths)
    )
    return int(max(growths) > _MOST_GROWTH)
