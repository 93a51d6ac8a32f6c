"""Bakes what moves an object's plants into a force texture, for a game."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import bpy
import numpy as np

from ...blender import compat, files, lookup, progress
from ...blender.temporary import TemporaryEdits
from ...blender.units import frame_rate, metres_per_unit
from ...core import arguments
from ...core.arrays import Floats
from ...core.errors import InvalidArgumentError, TussockError
from ...spatial import affine
from .. import force_fields, readback
from .. import modifier as foliage_modifier
from ..frames import frames_of
from ..settings import SETTINGS
from . import file, playback, sampling
from .file import Sheet
from .grid import Grid
from .sampling import SampledPlants, Sampler

MAX_TEXELS = 2**30

_MAX_CHECKED = 4096
# An error above this share of the strongest force makes the texture too coarse to trust.
_NOTICEABLE_ERROR = 0.25


class ForceBake(NamedTuple):
    """The result of a bake. `paths` starts with the JSON file, and `notes` are warnings.

    `scale` is the force at full alpha. `precision` bounds the error at a texel's centre.
    `error_at_plants` is the largest error measured at up to 4,096 roots, between texels, before
    rounding. All three are in Blender's units of force.
    """

    paths: list[Path]
    scale: float
    precision: float
    error_at_plants: float
    notes: list[str]


class BakeOptions(NamedTuple):
    size: Any = 256
    frames: Any = None
    area: Any = None
    image: str = "png16"
    flipbook: bool = False


def steps(obj: Any, path: Any, options: BakeOptions) -> Generator[float, None, ForceBake]:
    """Bakes, and yields the share that is done after each frame. Closing early writes nothing."""
    context: Any = bpy.context
    scene = context.scene
    modifier, target = foliage_modifier.readable_modifier(obj), _json_path(path)
    if obj.mode == "EDIT":
        raise TussockError(f'"{obj.name}" is in Edit Mode. Leave it to bake.')
    size, frames = _size(options.size), frames_of(scene, options.frames)
    image_format = arguments.choice(options.image, "image", tuple(file.PRECISIONS))
    if len(frames) > file.MAX_FRAMES or len(frames) * math.prod(size) > MAX_TEXELS:
        raise TussockError(
            f"A bake holds at most {file.MAX_FRAMES:,} frames and {MAX_TEXELS:,} texels "
            "in all. Bake fewer frames, or a smaller size."
        )
    is_flipbook = arguments.flag(options.flipbook, "flipbook")
    tiles = file.grid_for(len(frames), size) if is_flipbook else None
    plants = sampling.read_plants(obj)
    grid = Grid.around(plants.roots, size)
    grid = grid if options.area is None else Grid(*_corners(options.area), size)

    with files.refusing_clearly(target), tempfile.TemporaryFile(dir=target.parent) as spool:
        scale, error = yield from _sample(obj, plants, grid, frames, spool)
        ending = f"{'' if tiles else '_0001'}.{image_format[:3]}"
        usual = Sheet(
            target.stem + ending,
            image_format,
            size,
            len(frames),
            frames[0],
            frame_rate(scene),
            tiles,
            (tuple(grid.low.tolist()), tuple(grid.high.tolist())),
            scale or 1.0,
        )
        earlier, players = _earlier_images(target), playback.players_of(target)
        sheet, notes = _named_apart(target, usual, ending, earlier)
        text = file.text(sheet, metres_per_unit(scene), error)
        paths = _write(target, sheet, spool, text, earlier)
    for node in players:
        playback.follow(node)
    notes += _notes(modifier, int((~grid.holds(plants.roots)).sum()), scale, error)
    if options.area is None and obj not in context.view_layer.objects.values():
        notes.append(f'"{obj.name}" is not in the view layer. Give the area where it is placed.')
    return ForceBake(paths, sheet.scale, sheet.scale * file.PRECISIONS[image_format], error, notes)


def _sample(
    obj: Any, plants: SampledPlants, grid: Grid, frames: range, spool: IO[bytes]
) -> Generator[float, None, tuple[float, float]]:
    """Writes raw forces to `spool`, and returns the strongest force and the largest error.

    No frame can be encoded until the strongest force is known.
    """
    scene: Any = bpy.context.scene
    inside = plants.roots[grid.holds(plants.roots)]
    checked = inside[:: math.ceil(len(inside) / _MAX_CHECKED) or 1]
    centres = grid.centres(inside if len(inside) else plants.roots)
    recovery = compat.modifier_input(
        foliage_modifier.readable_modifier(obj), SETTINGS["recovery"].name
    )
    # Trails that were trodden just before the first frame belong in the bake.
    lead = math.ceil(recovery * frame_rate(scene))
    played = range(min(frames[0], max(scene.frame_start, frames[0] - lead)), frames.stop)
    scale = error = 0.0
    with TemporaryEdits() as changes:
        changes.keep_frame(scene)
        readback.switch_off(changes)
        scene.frame_set(played[0])
        sampler = Sampler(changes, obj, np.concatenate([centres, checked]), plants)
        for done, frame in enumerate(played, 1):
            scene.frame_set(frame)
            forces = sampler.read()
            if frame in frames:
                texels, truths = forces[: len(centres)], forces[len(centres) :]
                spool.write(texels.tobytes())
                coded = file.encoded(texels, 1.0)
                found = grid.blended(coded.reshape(*grid.size[::-1], 4), checked)
                gaps = np.linalg.norm((found[:, :3] * 2 - 1) * found[:, 3:] - truths, axis=1)
                scale = max(scale, float(coded[:, 3].max()))
                error = max(error, float(gaps.max(initial=0)))
            yield done / len(played)
    return scale, error


def _earlier_images(target: Path) -> set[str]:
    """Returns the names of the images of the bake that is being replaced."""
    try:
        return set(file.parse(files.read(target, file.MAX_FILE_BYTES), "").files())
    except TussockError:
        return set()


def _named_apart(
    target: Path, usual: Sheet, ending: str, earlier: set[str]
) -> tuple[Sheet, list[str]]:
    """Returns the sheet and any note. Its images get a number if their names are taken."""

    def in_the_way(sheet: Sheet) -> list[str]:
        return [n for n in sheet.files() if n not in earlier and target.with_name(n).exists()]

    sheets = (usual._replace(file=stem + ending) for stem in files.numbered(target.stem))
    sheet = next(each for each in sheets if not in_the_way(each))
    if sheet == usual or sheet.file in earlier:
        return sheet, []
    return sheet, [f"{in_the_way(usual)[0]} is not from this bake, which uses {sheet.file}."]


def _write(
    target: Path, sheet: Sheet, spool: IO[bytes], text: bytes, earlier: set[str]
) -> list[Path]:
    shape = (*sheet.size[::-1], 3)
    with progress.on_cursor() as report:

        def frame(number: int) -> Floats:
            report(number / sheet.frames)
            spool.seek(number * math.prod(shape) * 4)
            return np.frombuffer(spool.read(math.prod(shape) * 4), np.float32).reshape(shape)

        images = {target.with_name(n): each for n, each in file.images(sheet, frame).items()}
        files.write_together(images | {target: [text]})
    # An engine would take the last frames of an earlier, longer bake for part of this bake.
    for stale in set(map(target.with_name, earlier)) - images.keys():
        with suppress(OSError):
            stale.unlink()
    return [target, *images]


def _notes(modifier: Any, outside: int, scale: float, error: float) -> list[str]:
    fields = force_fields.in_view_layer(bpy.context.view_layer)
    fields = force_fields.within(fields, force_fields.collection_of(modifier.node_group))
    notes = [sentence for field in fields for sentence in force_fields.problems(field)]
    if image := compat.modifier_input(modifier, SETTINGS["texture"].name):
        notes.append(f'The force texture "{image.name}" is not in the bake. Ship it as well.')
    if outside:
        notes.append(f"Plants outside the area, which get no force: {outside:,}.")
    if not scale:
        notes.append("No force acts on the area in these frames, so the texture is blank.")
    if error > _NOTICEABLE_ERROR * scale:
        notes.append(
            f"At some plants the force is off by {error:.3g}, where the strongest is {scale:.3g}. "
            "For sharp edges such as a pusher's, bake a larger size or a smaller area."
        )
    return notes


def _json_path(path: Any) -> Path:
    resolved = files.resolve(path)
    if resolved.suffix.lower() != ".json":
        raise InvalidArgumentError(
            f"path must end in .json, not {resolved.name!r}. The images go beside that file."
        )
    return resolved


def _size(size: Any) -> tuple[int, int]:
    sides = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    width, height = (arguments.integer(side, "size", 2, file.MAX_SIDE) for side in sides)
    return width, height


def _corners(area: Any) -> tuple[Floats, Floats]:
    if isinstance(area, bpy.types.Object):
        obj = lookup.checked_object(area, "area")
        box = np.array(obj.bound_box)
        if obj.type == "EMPTY":
            box = (np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1) * obj.empty_display_size
        points = affine.transform_points(np.array(obj.matrix_world), box)[:, :2]
    else:
        points = arguments.vectors(area, "area", 2, 1e9).T
    if not len(points) or not (np.ptp(points, axis=0) > 1e-6).all():
        raise InvalidArgumentError("The area has no width or no length, seen from above.")
    return points.min(axis=0), points.max(axis=0)
