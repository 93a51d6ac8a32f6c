"""`make stress`: ten seeded artists in turn, watching memory. Takes all their steps and a seed."""

import gc
import sys
import tempfile
from collections import Counter
from importlib import import_module
from pathlib import Path

from benchmarks.memory import resident
from tools import session

_MAX_GROWTH, _DEFAULTS = 0.05, (10_000, 0)
_SEEDS = 10


def main(arguments):
    session.install()
    steps, first = (*map(int, arguments), *_DEFAULTS[len(arguments) :])
    readings, hits, done = [], 0, Counter()
    for seed in range(first, first + _SEEDS):
        session.clear_scene()
        with tempfile.TemporaryDirectory() as folder:
            artist = import_module("blender_tests.stress.artist").Artist(seed, Path(folder))
            for _ in range(steps // _SEEDS):
                artist.step()
        hits, done = hits + artist.hits, done + Counter(artist.done)
        session.clear_scene()
        gc.collect()
        readings.append((resident(), sys.getallocatedblocks()))
        print(f"Seed {seed}: {resident() / 2**20:,.0f} MiB, {readings[-1][1]:,} blocks", flush=True)
    print(f"{hits:,} rays hit what brute force did.", dict(done))
    # Caches and the undo stack fill at first.
    growths = [late / early - 1 for early, late in zip(readings[2], readings[-1], strict=True)]
    print(
        "Since the third reading, memory grew {:.1%} and Python's blocks {:.1%}.".format(*growths)
    )
    return int(max(growths) > _MAX_GROWTH)
