"""`make stress`: the same artist for longer, watching memory. Takes the steps and the seed."""

import gc
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.memory import resident
from tools import session

_MAX_GROWTH, _DEFAULTS = 0.05, (10_000, 2)


def main(arguments):
    session.install()
    session.clear_scene()
    steps, seed = (*map(int, arguments), *_DEFAULTS[len(arguments) :])
    readings = []
    with tempfile.TemporaryDirectory() as folder:
        artist = import_module("blender_tests.stress.artist").Artist(seed, Path(folder))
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
    return int(max(growths) > _MAX_GROWTH)
