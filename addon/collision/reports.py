"""Check and the pair report, as steps that yield their progress."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

from ..blender import progress
from ..blender.temporary import in_scene
from .gather.level import reading_level
from .generate import last_fit
from .model import checks, pairs
from .model.level import Problem
from .model.pairs import PairReport

# The share of the time that reading the level takes.
_READ = 0.9


def checking(scene: Any) -> Generator[float, None, list[Problem]]:
    level = yield from progress.between(reading_level(scene), 0, _READ)
    yield _READ
    with in_scene(scene):
        return [*checks.check(level), *last_fit.problems(level)]


def counting_pairs(scene: Any) -> Generator[float, None, PairReport]:
    level = yield from progress.between(reading_level(scene), 0, _READ)
    yield _READ
    return pairs.report(level)
