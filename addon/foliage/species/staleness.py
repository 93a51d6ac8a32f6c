"""Digests of what a table of species was made from, which are cheap enough to compare often."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...blender import compat, mesh_arrays
from ...blender.nodes.nested import with_groups
from ...scene import species_table
from ...scene.instances.edited import is_helper_object
from ...scene.instances.sources import InstanceSources
from .. import modifier as foliage_modifier
from ..nodes.modifier import SPEC
from . import losses, survey, table

# The settings that decide what a plant is.
_FINDING = ("plants", "clump_size", "id_attribute", "up", "pinning", "pin_attribute", "unit_scale")
_PLAIN = (bool, int, float, str)
_PASSING = {"execution_time", "is_active", "show_expanded", "name", "persistent_uid"}


def is_stale(obj: Any) -> bool:
    if not (storage := species_table.of_object(obj)):
        return True
    # A mesh in Edit Mode has no arrays to compare.
    if survey.is_editing():
        return False
    made_by = storage.data.get(table.MADE_BY)
    return bool(
        storage.data[table.MADE_FROM] != of_plants(obj) or (made_by and made_by != of_making(obj))
    )


def sources_of(obj: Any) -> list[Any]:
    found = (each for each in InstanceSources().objects(obj) if not is_helper_object(each))
    return sorted(found, key=lambda each: each.name_full)


def of_plants(obj: Any) -> str:
    """Covers the sources, or else the object's own mesh, but not a scatter's ground or density."""
    modifier, sources = SPEC.modifier_of(obj), sources_of(obj)
    sky = np.array(obj.matrix_world.to_3x3().normalized()[2])
    facts = [foliage_modifier.setting(modifier, key) for key in _FINDING]
    facts += [(each.type, each.show_render) for each in _earlier(obj)]
    facts.append(int(np.r_[sky, -sky].argmax()))
    facts += [
        (each.name_full, np.round(each.matrix_basis.to_3x3(), 4).tolist()) for each in sources
    ]
    found = [repr(facts).encode(), *(part for each in sources or [obj] for part in _looks(each))]
    if not sources and foliage_modifier.setting(modifier, "pinning") != "Height":
        found.append(_pins(obj, foliage_modifier.setting(modifier, "pin_attribute")))
    return _digest(found)


def of_making(obj: Any) -> str:
    """Covers the rest of what the modifiers go by, for plants that can change with that."""
    facts: list[Any] = [each.location[:] for each in sources_of(obj)]
    for modifier in _earlier(obj):
        names = sorted(set(modifier.bl_rna.properties.keys()) - _PASSING)
        facts += [each for name in names if isinstance(each := getattr(modifier, name), _PLAIN)]
        if modifier.type == "NODES" and (group := modifier.node_group):
            inputs = (
                each
                for each in group.interface.items_tree
                if getattr(each, "in_out", "") == "INPUT"
            )
            sockets = (each for each in inputs if hasattr(each, "default_value"))
            facts += [_plain(compat.modifier_input(modifier, each.name)) for each in sockets]
            for tree in (each for each in with_groups([group]) if not each.library):
                facts.append(len(tree.links))
                facts += [
                    _plain(getattr(s, "default_value", 0)) for n in tree.nodes for s in n.inputs
                ]
    return _digest([repr(facts).encode(), *_looks(obj)])


def _plain(value: Any) -> Any:
    if hasattr(value, "name_full"):
        return value.name_full
    return value if value is None or isinstance(value, _PLAIN) else tuple(value)


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:32]


def _earlier(obj: Any) -> list[Any]:
    return list(obj.modifiers[: obj.modifiers.find(SPEC.modifier_of(obj).name)])


def _pins(obj: Any, name: str) -> bytes:
    if obj.type != "MESH" or len(obj.data.vertices) > survey.MAX_VERTICES:
        return b""
    found = mesh_arrays.layer(obj.data, name)
    if found is None and name in obj.vertex_groups:
        found = mesh_arrays.weights(obj.data, obj.vertex_groups[name].index)
    return (found.values < 1e-3).tobytes() if found else b""


def _looks(obj: Any) -> Iterator[bytes]:
    materials = [slot.material.name_full for slot in obj.material_slots if slot.material]
    modifiers = [
        (each.type, getattr(each, "levels", 0)) for each in obj.modifiers if each.type != "NODES"
    ]
    yield repr((materials, modifiers, losses.summary(obj))).encode()
    if obj.type == "MESH" and len(obj.data.vertices) <= survey.MAX_VERTICES:
        mesh = obj.data
        yield mesh_arrays.positions(mesh).tobytes() + mesh_arrays.edges(mesh).tobytes()
        if (marks := mesh.attributes.get(survey.LIMB)) and marks.data_type == "INT":
            yield mesh_arrays.values(marks).tobytes()
