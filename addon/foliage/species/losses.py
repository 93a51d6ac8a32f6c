"""Says why a plant must keep tilting. A pose is one plain mesh, with no object behind it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...blender import compat, mesh_arrays
from ...blender.nodes.nested import with_groups
from ..nodes.modifier import SPEC
from .survey import MAX_VERTICES, PlantKind

TOO_LARGE = f"it has no faces, or over {MAX_VERTICES:,} vertices"

_SHOWN = ("visible_camera", "visible_shadow", "visible_diffuse", "visible_glossy", "is_holdout")
_MOVERS = {"ARMATURE", "CLOTH", "SOFT_BODY", "WAVE", "MESH_SEQUENCE_CACHE", "MESH_CACHE"}


def reason(scatter: Any, kind: PlantKind, unseen: list[Any]) -> str:
    """Returns the end of a sentence, or "". `unseen` are the sources that no kind seems to show."""
    return next(_reasons(scatter, kind, unseen), "")


def sentence(name: str, why: str) -> str:
    return f'"{name}" only tilts, because {why}.'


def loses_normals(kind: PlantKind) -> bool:
    sources = (part.source for part in kind.parts if part.source and part.source.type == "MESH")
    return any(
        each.data.has_custom_normals and "custom_normal" not in each.data.attributes
        for each in sources
    )


def summary(obj: Any) -> list[bool]:
    """Returns facts that change when a reason to tilt comes or goes."""
    slots = [slot for slot in obj.material_slots if slot.material]
    facts = [slot.link == "OBJECT" or _reads_its_object(slot.material) for slot in slots]
    return [*facts, bool(SPEC.modifier_of(obj)), *(getattr(obj, key) for key in _SHOWN)]


def _reasons(scatter: Any, kind: PlantKind, unseen: list[Any]) -> Iterator[str]:
    if kind.mesh is None or len(kind.mesh.points) > MAX_VERTICES:
        yield TOO_LARGE
    for part in kind.parts:
        source = part.source
        if not part.is_surface and not (source and source.type == "EMPTY"):
            yield "a part of it is no mesh with faces"
        if source and part.is_surface:
            yield from _of_source(scatter, source)
            for twin in (each for each in unseen if _are_twins(each, source)):
                yield f'nodes cannot tell "{source.name}" from "{twin.name}"'
    for material in filter(None, kind.materials):
        if _reads_its_object(material):
            yield f'"{material.name}" reads its object\'s color, index or properties'


def _of_source(scatter: Any, source: Any) -> Iterator[str]:
    name, keys = f'"{source.name}"', getattr(source.data, "shape_keys", None)
    if any(slot.link == "OBJECT" and slot.material for slot in source.material_slots):
        yield f"a material of {name} is linked to the object"
    if SPEC.modifier_of(source):
        yield f"{name} has foliage of its own"
    if any(each.type in _MOVERS for each in source.modifiers) or (keys and keys.animation_data):
        yield f"{name} is animated"
    defaults = source.bl_rna.properties
    if any(getattr(source, k) not in (getattr(scatter, k), defaults[k].default) for k in _SHOWN):
        yield f"{name} has its own ray visibility"


def _are_twins(first: Any, second: Any) -> bool:
    if first.type != "MESH" or second.type != "MESH":
        return False
    meshes = first.data, second.data
    return bool(
        len(meshes[0].vertices) == len(meshes[1].vertices)
        and meshes[0].materials[:1] == meshes[1].materials[:1]
        and np.array_equal(mesh_arrays.positions(meshes[0]), mesh_arrays.positions(meshes[1]))
    )


def _reads_its_object(material: Any) -> bool:
    trees = with_groups(filter(None, [compat.shader_tree(material)]))
    return any(
        (link.from_node.type == "ATTRIBUTE" and link.from_node.attribute_type == "OBJECT")
        or (
            link.from_node.type == "OBJECT_INFO"
            and link.from_socket.name in ("Color", "Alpha", "Object Index")
        )
        for tree in trees
        for link in tree.links
    )
