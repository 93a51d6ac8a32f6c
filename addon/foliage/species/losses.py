"""Says why a plant must keep tilting. A pose is one plain mesh, with no object behind it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import combinations
from typing import Any

from ...blender import compat, mesh_arrays
from ...blender.nodes.nested import with_groups
from ..nodes.kinds import PAINT
from ..nodes.modifier import SPEC
from .survey import MAX_VERTICES, PlantKind

TOO_LARGE = f"it has no faces, or over {MAX_VERTICES:,} vertices"

_RAYS = "camera", "shadow", "diffuse", "glossy", "transmission", "volume_scatter"
# With a new object's values, since Blender 4.2 reports wrong defaults for these.
_SHOWN = {f"visible_{ray}": True for ray in _RAYS}
_SHOWN |= {"is_holdout": False, "is_shadow_catcher": False}
_MOST_COMPARED = 32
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
        elif part.is_surface:
            # Nodes took the mesh of one of these, and may have taken its twin's too.
            alike = [
                each
                for each in unseen
                if each.type == "MESH" and _triangles(each.data) == part.size
            ]
            for first, second in combinations(alike[:_MOST_COMPARED], 2):
                if _are_twins(first, second) and _layers(first.data) != _layers(second.data):
                    yield f'nodes cannot tell "{first.name}" from "{second.name}"'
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
    if any(getattr(source, k) not in (getattr(scatter, k), usual) for k, usual in _SHOWN.items()):
        yield f"{name} has its own ray visibility"


def _triangles(mesh: Any) -> int:
    return len(mesh.loops) - 2 * len(mesh.polygons)


def _layers(mesh: Any, names: Collection[str] = ()) -> dict[str, bytes]:
    layers = (each for each in mesh.attributes if each.data_type in mesh_arrays.VALUES)
    chosen = (each for each in layers if each.name in names or not (names or each.name[0] == "."))
    return {each.name: mesh_arrays.values(each).tobytes() for each in chosen}


def _are_twins(first: Any, second: Any) -> bool:
    """Returns whether the meshes are the same in all that the nodes look at."""
    if first.type != "MESH" or second.type != "MESH":
        return False
    one, other, seen = first.data, second.data, ("position", "material_index", *PAINT)
    is_alike = len(one.loops) == len(other.loops) and one.materials[:] == other.materials[:]
    return bool(is_alike and _layers(one, seen) == _layers(other, seen))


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
