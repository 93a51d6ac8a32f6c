"""Tells a scatter's plants apart by what they show, and finds a source that shows the same."""

from __future__ import annotations

import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import lookup
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Bools, Floats, Ints, distinct, grouped
from ..scene.foliage_marks import is_foliage
from ..scene.index import registry
from ..scene.index.records import Record
from ..scene.instances import reading
from ..scene.instances.contents import ID, NO_ID, OCCURRENCE, PATH
from ..scene.instances.edit_list import BULK_WEIGHTS
from ..scene.instances.ids import codes_of, encoded, with_codes
from ..scene.instances.sources import InstanceSources
from ..scene.meshes import CopiedMesh, MeshSource, originals_of
from ..spatial import affine
from . import make_real, sub_instances
from . import plants as plant_reading
from .plants import Plants
from .targets import InstanceRows

# A collection that was made from a plant has the name of that plant's species here.
_COPY_OF = "tussock_species"
_MAX_NAMED, _BITS = 3, 63


class Species(NamedTuple):
    """Row i of those asked for belongs to a plant of the species `names[indices[i]]`."""

    names: list[str]
    indices: Ints


class Template(NamedTuple):
    """An object or collection that looks like a plant when placed at its matrix @ `offset`."""

    source: Any
    offset: Floats


def of_rows(scatter: Any, rows: Ints) -> Species:
    """Names each row's species. The rows must be whole top-level instances of the scatter."""
    record = registry.current().records[scatter.session_uid]
    if not len(rows):
        return Species([], rows)
    shown = _shown_by(scatter, record)
    parts = [_part_name(scatter, record, index, obj) for index, obj in enumerate(shown)]
    known = sorted(set(parts))
    bits = np.array([1 << known.index(name) % _BITS for name in parts], np.int64)
    prototypes, (starts, sizes) = record.prototype_indices.take(rows), plants_in(record, rows)
    _, firsts, indices = np.unique(
        np.bitwise_or.reduceat(bits.take(prototypes), starts), True, True
    )
    names = [
        _name(scatter, {parts[each] for each in set(prototypes[start : start + size].tolist())})
        for start, size in zip(starts[firsts], sizes[firsts], strict=True)
    ]
    return Species(names, indices.repeat(sizes))


def limited(rows: InstanceRows, names: Collection[str]) -> InstanceRows:
    """Returns only the rows whose plants are of the named species, or all if none is named."""
    if not names:
        return rows
    found = {}
    for uid, scatter in lookup.objects.many(rows).items():
        own = of_rows(scatter, rows[uid])
        found[uid] = rows[uid][np.array([each in names for each in own.names], bool)[own.indices]]
    return {uid: each for uid, each in found.items() if len(each)}


def names_in(rows: InstanceRows) -> list[str]:
    scatters = lookup.objects.many(rows).items()
    return sorted({name for uid, obj in scatters for name in of_rows(obj, rows[uid]).names})


def key(name: str) -> int:
    """Returns the number by which an edit remembers a species."""
    return zlib.crc32(name.encode()) >> 1


def looks_of(plants: Plants) -> tuple[Ints, Bools]:
    """Returns the key of each plant's species, and whether the plant's identity has a path."""
    record, rows, firsts = _rows_of(plants)
    found = of_rows(plants.scatter, rows)
    keys = np.array(list(map(key, found.names)), np.int32)[found.indices[firsts]]
    return keys, (record.keys[rows[firsts], PATH] != NO_ID).any(axis=1)


def bulks_of(plants: Plants) -> Floats:
    """Returns each plant's bulk, as the modifier's nodes work it out."""
    record, rows, firsts = _rows_of(plants)
    starts = plants_in(record, rows)[0]
    sums = np.add.reduceat(bulks_in(record)[record.prototype_indices[rows]], starts)
    return np.asarray(sums[starts.searchsorted(firsts)])


def bulks_in(record: Record) -> Floats:
    """Returns each prototype's share of a bulk."""
    shapes = [_at_rest(each.shape) for each in record.prototypes]
    bounds = np.array([each.bounds for each in shapes], float).reshape(-1, 6)
    is_mesh = [isinstance(each, MeshSource) for each in shapes]
    return np.where(is_mesh, (bounds[:, 3:] - bounds[:, :3]) @ BULK_WEIGHTS, 0)


def _at_rest(shape: Any) -> Any:
    return shape.at_rest if isinstance(shape, MeshSource) else shape


def name_of_each(plants: Plants) -> list[str]:
    _, rows, firsts = _rows_of(plants)
    found = of_rows(plants.scatter, rows)
    return [found.names[index] for index in found.indices[firsts].tolist()]


def group_depths(plants: Plants) -> Ints:
    """Returns how many levels down each plant has several members, or 0 if it is one piece."""
    record, rows, firsts = _rows_of(plants)
    (starts, sizes), paths = plants_in(record, rows), record.keys[rows, PATH]
    is_shared = np.minimum.reduceat(paths, starts) == np.maximum.reduceat(paths, starts)
    depths = (is_shared.cumprod(axis=1).sum(axis=1) + 1) * (sizes > 1)
    return np.asarray(depths[starts.searchsorted(firsts)])


def object_of(plants: Plants) -> Any:
    """Returns the one object that the plants show, or None."""
    record, rows, _ = _rows_of(plants)
    every = _shown_by(plants.scatter, record)
    shown = {every[index] for index in record.prototype_indices[rows].tolist()}
    return shown.pop() if len(shown) == 1 else None


def objects_shown(scatter: Any, rows: Ints) -> list[tuple[str, int, list[Any]]]:
    """Returns each species among the rows: its name, one of its rows, and the objects it shows."""
    record = registry.current().records[scatter.session_uid]
    rows = with_codes(record.keys, codes_of(record.keys[rows]))
    found, every = of_rows(scatter, rows), _shown_by(scatter, record)
    is_mesh = [bool(each.surface) for each in record.prototypes]
    listed = []
    for index, members in grouped(found.indices):
        own = rows[members]
        own = own[np.take(is_mesh, record.prototype_indices[own])]
        shown = {every[each] for each in distinct(record.prototype_indices[own])} - {None}
        listed.append((found.names[index], int(own[0]) if len(own) else 0, list(shown)))
    return listed


def sources_of(plants: Plants, made: list[Any]) -> list[Any]:
    """Returns a source for each of the plants' species, as `template_of` does."""
    firsts = np.unique(looks_of(plants)[0], return_index=True)[1]
    return [template_of(plants.scatter, code, made).source for code in plants.codes[firsts]]


@contextmanager
def made_sources() -> Iterator[list[Any]]:
    """Yields a list for the data-blocks of new sources, which are deleted after an error."""
    made: list[Any] = []
    try:
        yield made
    except BaseException:
        bpy.data.batch_remove(made)
        raise


def template_of(scatter: Any, code: int, made: list[Any]) -> Template:
    """Finds a source for copies of one plant. A source that must be made is added to `made`."""
    codes = np.array([code], np.int64)
    top = plant_reading.read(scatter, codes, at_rest=False).matrices[0]
    index, reach = registry.current(), InstanceSources()
    record = index.records[scatter.session_uid]
    rows, every = with_codes(record.keys, codes), _shown_by(scatter, record)
    shown = [every[each] for each in record.prototype_indices[rows].tolist()]
    first = index.placements.spans[scatter.session_uid].start
    offsets = np.linalg.pinv(top) @ affine.square(index.placements.matrices[rows + first])
    for obj, offset in zip(shown, offsets, strict=True):
        is_alone = len(shown) == 1 and obj and not reading.is_collection_instance(obj)
        if is_alone or (obj and shown.count(obj) == 1 and {obj, *reach(obj)} >= set(shown)):
            return Template(obj, offset)
    name = of_rows(scatter, rows).names[0]
    for collection in (each for each in reach(scatter) if each.id_type == "COLLECTION"):
        if collection.get(_COPY_OF) == name:
            return Template(collection, np.eye(4))
        if (offset := _offset_of(collection, shown, offsets)) is not None:
            return Template(collection, offset)
    return Template(_copied(scatter, record.keys[rows], codes, name, made), np.eye(4))


def _offset_of(collection: Any, shown: list[Any], offsets: Floats) -> Floats | None:
    """Returns where the collection stands in a plant that shows just its members, or None."""
    if len(set(shown)) != len(shown) or set(shown) != set(collection.all_objects):
        return None
    origin = np.array(Matrix.Translation(-collection.instance_offset))
    found = offsets @ np.linalg.pinv(origin @ np.array([obj.matrix_world for obj in shown]))
    return found[0] if np.allclose(found, found[0], atol=1e-3) else None


def _copied(scatter: Any, keys: Ints, codes: Ints, name: str, made: list[Any]) -> Any:
    """Returns a new collection, in no scene, of objects that look like the plant."""
    top = plant_reading.read(scatter, codes).matrices[0]
    with TemporaryEdits() as changes:
        for foliage in filter(is_foliage, scatter.modifiers):
            changes.override(foliage, "show_viewport", False)
        found = sub_instances.read(changes, scatter, keys, True, False, made)
    make_real.check_count(len(found.matrices))
    made.append(collection := bpy.data.collections.new(name))
    collection[_COPY_OF] = name
    found = found._replace(matrices=np.linalg.pinv(top) @ found.matrices)
    make_real.objects_for(found, made, collection)
    return collection


def _rows_of(plants: Plants) -> tuple[Record, Ints, Ints]:
    """Returns the plants' record, their rows in it, and the index of each plant's first row."""
    record = registry.current().records[plants.uid]
    rows = with_codes(record.keys, plants.codes)
    codes = encoded(record.keys[rows, ID], record.keys[rows, OCCURRENCE])
    known, firsts = np.unique(codes, return_index=True)
    return record, rows, firsts.take(known.searchsorted(plants.codes), mode="clip")


def plants_in(record: Record, rows: Ints) -> tuple[Ints, Ints]:
    """Returns where each plant starts among the rows, and how many rows it has."""
    codes = encoded(record.keys[:, ID].take(rows), record.keys[:, OCCURRENCE].take(rows))
    starts = np.flatnonzero(np.append(True, codes[1:] != codes[:-1]))
    return starts, np.diff(starts, append=len(rows))


def _shown_by(scatter: Any, record: Record) -> list[Any]:
    """Returns the object that each prototype shows, or None where nodes made its mesh."""
    found, objects = [], lookup.ObjectsByUid()
    others = [obj for obj in InstanceSources().objects(scatter) if obj != scatter]
    for uid, prototype in zip(record.sources.tolist(), record.prototypes, strict=True):
        if (obj := objects[uid]) == scatter:
            shape = _at_rest(prototype.shape)
            same = originals_of(shape, others)[0] if isinstance(shape, CopiedMesh) else []
            # Recoloured copies of one mesh differ only in their materials.
            same.sort(key=lambda each: _materials(each) != list(prototype.materials))
            obj = same[0] if same else None
        found.append(obj)
    return found


def _materials(obj: Any) -> list[int]:
    return [lookup.uid_of(slot.material) for slot in obj.material_slots]


def _part_name(scatter: Any, record: Record, index: int, obj: Any) -> str:
    if obj:
        return str(obj.name)
    prototype = record.prototypes[index]
    material = lookup.materials.one(prototype.materials[0]) if prototype.materials else None
    size = prototype.surface.size if prototype.surface else 0
    return f"{material.name if material else scatter.name} ({size:,} triangles)"


def _name(scatter: Any, parts: set[str]) -> str:
    """Names a species after its one object, its collection, or its first few parts."""
    for block in InstanceSources()(scatter):
        if block.id_type == "COLLECTION" and parts == set(block.all_objects.keys()):
            if _COPY_OF in block:
                return str(block[_COPY_OF])
            if len(parts) > 1:
                return str(block.name)
    rest = [f"{len(parts) - _MAX_NAMED} more"] if len(parts) > _MAX_NAMED else []
    return " + ".join(sorted(parts)[:_MAX_NAMED] + rest)
