"""Writes a level's JSON, its header, or both."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from ...blender import files, progress
from ...core import arguments
from ...core.errors import InvalidArgumentError
from ...scene.render_detail import DETAILS
from ..formats import filter_data, header, json_writer
from ..formats.axes import AXES, UNITS_PER_METRE
from ..gather.level import reading_level
from ..model import checks
from ..model.level import Level
from ..model.rules import LAYOUTS

_HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx")
_MAX_NOTES = 100
# The share of the time that reading the level takes.
_READ = 0.3


class Export(NamedTuple):
    """The result of `CollisionWorld.export`.

    `paths` are the written files, and `shapes` counts the exported shapes. `notes` has a sentence
    for each thing that the files leave out or cannot express.
    """

    paths: list[Path]
    shapes: int
    notes: list[str]


class JsonOptions(NamedTuple):
    layout: str = "mask"
    up: str = "Z"
    units: str = "m"
    ignored_pairs: str = "suppress"
    detail: str = "render"


def steps(
    scene: Any, path: Any, header_path: Any, options: JsonOptions
) -> Generator[float, None, Export]:
    """Exports, and yields the progress. Closing it early changes no file."""
    layout = arguments.choice(options.layout, "layout", LAYOUTS)
    up = arguments.choice(options.up, "up", tuple(AXES))
    units = arguments.choice(options.units, "units", tuple(UNITS_PER_METRE))
    ignored_pairs = arguments.choice(options.ignored_pairs, "ignored_pairs", header.IGNORED_PAIRS)
    detail = arguments.choice(options.detail, "detail", DETAILS)
    paths = [files.resolve(path), *([] if header_path is None else [files.resolve(header_path)])]
    if len(set(paths)) < len(paths):
        raise InvalidArgumentError("The JSON file and the header need different paths.")
    if any(each.suffix.lower() == ".blend" for each in paths):
        raise InvalidArgumentError("That would overwrite a .blend file. End the name in .json.")

    level = yield from progress.between(reading_level(scene, detail=detail), 0, _READ)
    yield _READ
    notes = losses(level, layout)
    contents: dict[Path, Iterable[bytes]] = {}
    header_notes: list[str] = []
    for index, each in enumerate(paths):
        if index > 0 or each.suffix.lower() in _HEADER_SUFFIXES:
            contents[each] = [header.text(level.table, layout, ignored_pairs).encode()]
            header_notes = header.losses(layout, ignored_pairs)
        else:
            contents[each] = json_writer.chunks(level, layout, up, units, notes)
    records = 1 + len(level.actors) + len(level.shapes)
    with closing(files.writing_together(contents)) as writing:
        for written in writing:
            yield _READ + (1 - _READ) * min(written / records, 1)
    return Export(paths, len(level.shapes), notes + header_notes)


def header_beside(path: Any) -> tuple[Path, list[str]]:
    """Returns a path for a JSON file's header, with a note if the usual path is taken."""
    target = files.resolve(path)
    paths = (target.with_name(f"{stem}.h") for stem in files.numbered(target.stem))
    free, usual = next(filter(_is_free_for_a_header, paths)), target.with_suffix(".h")
    if free == usual:
        return free, []
    return free, [f"Tussock did not write {usual.name}, so the header is {free.name}."]


def _is_free_for_a_header(path: Path) -> bool:
    with files.refusing_clearly(path):
        if not path.is_file():
            return not path.exists()
        with path.open("rb") as file:
            return header.FIRST_WORDS in file.readline(200)


def losses(level: Level, layout: str) -> list[str]:
    problems = list(dict.fromkeys(problem.message for problem in checks.of_export(level)))
    if len(problems) > _MAX_NOTES:
        problems[_MAX_NOTES:] = [f"The check lists {len(problems) - _MAX_NOTES:,} more."]
    return filter_data.losses(level, layout) + problems
