"""Builds, saves and loads all the trees of a scene's index."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..blender import files
from ..blender.progress import Progress, part_of
from ..core.errors import TussockError, UnusableIndexError
from ..scene.index import registry
from ..scene.index.scene_index import SceneIndex
from ..spatial.mesh import LEAF_SIZE
from ..spatial.octree import index_file
from ..spatial.octree.topology import Layout

MAX_FILE_BYTES = 2 * 2**30

_log = logging.getLogger("tussock")


@dataclass(frozen=True)
class LoadReport:
    """The result of `Picker.load_index`.

    `loaded` counts the scene's trees that came from the file, and `rebuilt` counts the rest.
    `message` describes the outcome for the user.
    """

    loaded: int
    rebuilt: int
    message: str


def build_all(progress: Progress) -> SceneIndex:
    index = registry.current(part_of(progress, 0.0, 0.5))
    index.placements.branches()
    for material in index.used_materials():
        index.materials.read_pixels(material)
    _build_meshes(index, {}, part_of(progress, 0.5, 1.0))
    return index


def save(path: Path, progress: Progress) -> None:
    if path.suffix.lower().startswith(".blend"):
        raise TussockError(f"{path.name} is named like a .blend file. Choose another extension.")
    layouts, _ = _build_from({}, progress)
    files.write_atomically(path, index_file.encode(layouts))


def load(path: Path, progress: Progress) -> LoadReport:
    stored, fault = {}, ""
    try:
        with path.open("rb") as file:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise UnusableIndexError(f"the file is over {MAX_FILE_BYTES // 2**30} GiB")
            data = file.read(len(index_file.MAGIC))
            # Read the rest only after the magic matches, as an unrelated file may be huge.
            stored = index_file.decode(data + file.read() if data == index_file.MAGIC else data)
    except OSError as error:
        raise TussockError(f"Cannot read {path}: {error.strerror}. Save an index first.") from error
    except UnusableIndexError as error:
        fault = str(error)
    layouts, rebuilt = _build_from(stored, progress)
    if fault:
        message = f"Rebuilt the index instead of loading {path.name}: {fault}."
    elif rebuilt:
        message = (
            f"{path.name} is stale: rebuilt {rebuilt} of the scene's {len(layouts)} trees. "
            "Save the index again."
        )
    else:
        return LoadReport(len(layouts), 0, f"Loaded the index from {path.name}.")
    _log.warning(message)
    return LoadReport(len(layouts) - rebuilt, rebuilt, message)


def _build_from(
    stored: Mapping[bytes, Layout], progress: Progress
) -> tuple[dict[bytes, Layout], int]:
    """Builds every tree. Returns the layouts, and how many had no usable entry in `stored`."""
    index = registry.current(part_of(progress, 0.0, 0.5))
    layouts, loaded_keys = _build_meshes(index, stored, part_of(progress, 0.5, 1.0))
    placements = index.placements
    if placements.count:
        index.arrange_by_name()
        key = index_file.fingerprint(placements.boxes[:, : placements.count])
        layout = _usable(stored, key, placements.count, 1, loaded_keys)
        layouts[key] = placements.settle(layout).layout
    return layouts, len(layouts) - len(loaded_keys)


def _build_meshes(
    index: SceneIndex, stored: Mapping[bytes, Layout], progress: Progress
) -> tuple[dict[bytes, Layout], set[bytes]]:
    layouts: dict[bytes, Layout] = {}
    loaded_keys: set[bytes] = set()
    sources = index.surfaces()
    for done, source in enumerate(sources):
        progress(done / len(sources))
        layout = _usable(stored, source.fingerprint, source.size, LEAF_SIZE, loaded_keys)
        layouts[source.fingerprint] = source.triangle_mesh(layout).build(layout).layout
    progress(1.0)
    return layouts, loaded_keys


def _usable(
    stored: Mapping[bytes, Layout], key: bytes, items: int, leaf_size: int, loaded_keys: set[bytes]
) -> Layout | None:
    if key in loaded_keys or (key in stored and stored[key].fits(items, leaf_size)):
        loaded_keys.add(key)
        return stored[key]
    return None
