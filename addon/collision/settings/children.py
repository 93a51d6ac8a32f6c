"""The children that give an object its collision: its parts, and hidden colliders under it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ...blender import mesh_arrays
from ...core.arrays import Floats
from ...scene.meshes import SURFACE_TYPES
from ...spatial import affine
from .group_refs import unpacked
from .properties import stored
from .unreached import Unreached


class ColliderChildren:
    """Holds Blender references, so keep it for one operation only."""

    def __init__(self) -> None:
        self.unreached = Unreached()
        self._changes: dict[tuple[Any, Any], Floats] = {}

    @cached_property
    def _by_parent(self) -> dict[Any, list[Any]]:
        found: dict[Any, list[Any]] = {}
        for obj in bpy.data.objects:
            if obj.parent:
                found.setdefault(obj.parent, []).append(obj)
        return found

    @cached_property
    def _in_collections(self) -> set[Any]:
        every = *bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)
        return {obj for collection in every for obj in collection.objects}

    def parts(self, obj: Any) -> list[Any]:
        """Returns an object's parts by name. A copy that has none uses its original's."""
        own = self.own_parts(obj)
        if own or not stored(obj).parts:
            return own
        listed = [each.object for each in stored(obj).parts if self._is_part(each.object)]
        original = next((each.parent for each in listed if each.parent), None)
        return self.own_parts(original) if original else listed

    def own_parts(self, obj: Any) -> list[Any]:
        found = filter(self._is_part, self._by_parent.get(obj, ()))
        return sorted(found, key=lambda each: each.name_full)

    def below(self, obj: Any) -> list[Any]:
        """Returns an object's descendants, without any parts."""
        found = [obj]
        for each in found:
            found += [child for child in self._by_parent.get(each, ()) if not stored(child).is_part]
        return found[1:]

    def offset(self, owner: Any, part: Any) -> Floats:
        """Returns a part's (4, 4) matrix in the space of its parent, or of a copy that shares it.

        Apply Transform and Set Origin move the vertices of just one of the two.
        """
        original, matrix = part.parent, relative_matrix(part)
        if not original or {original.type, owner.type} != {"MESH"} or original.data == owner.data:
            return matrix
        if (key := (original.data, owner.data)) not in self._changes:
            before, after = (mesh_arrays.positions(each).T for each in key)
            change = affine.between(before, after) if before.shape == after.shape else None
            self._changes[key] = np.eye(4) if change is None else change
        return np.asarray(self._changes[key] @ matrix)

    def is_modelled(self, obj: Any) -> bool:
        """Whether an object is a solid piece of a model, and no helper."""
        own = stored(obj)
        if obj.type not in SURFACE_TYPES or obj.hide_render or own.is_part or own.trigger:
            return False
        return obj not in self.unreached

    def members(self, owner: Any) -> list[Any]:
        """Returns the objects whose meshes an owner's parts stand for. A renamed one is missing."""
        if owner.type not in SURFACE_TYPES:
            return self.joinable(self.below(owner))
        library = owner.library and owner.library.filepath
        names = unpacked(stored(owner).last_fit.members)
        data: Any = bpy.data
        others = [obj for name in names if (obj := data.objects.get((name, library)))]
        return [owner, *self.joinable(others)]

    def joinable(self, objects: Iterable[Any]) -> list[Any]:
        """Leaves out what keeps its own shape in a model, such as a door that moves."""
        found = (obj for obj in objects if self.is_modelled(obj) and stored(obj).body == "STATIC")
        return [obj for obj in found if not self.parts(obj)]

    def covered(self, objects: Iterable[Any]) -> set[Any]:
        """Returns the objects whose own shapes are replaced by the parts of others among these."""
        fitted = (obj for obj in objects if stored(obj).version > 1 and self.parts(obj))
        return {each for obj in fitted for each in self.members(obj) if each != obj}

    def _is_part(self, obj: Any) -> bool:
        if not (obj and obj.type == "MESH" and stored(obj).is_part):
            return False
        if obj.library or obj in self._in_collections:
            return True
        # Its parent's list keeps a deleted part in the file. An appended one is as loose.
        return all(stored(scene).key != stored(obj).made_in for scene in bpy.data.scenes)


def relative_matrix(child: Any, ancestor: Any = None) -> Floats:
    """Returns a child's (4, 4) matrix in its parent's space, or in a higher ancestor's.

    Blender does not update `matrix_world` in an excluded collection.
    """
    parent = child.parent
    if parent and child.parent_type != "OBJECT":
        own = parent.matrix_world.inverted_safe() @ child.matrix_world
    else:
        own = child.matrix_parent_inverse @ child.matrix_basis
    if ancestor is None or parent == ancestor:
        return np.array(own)
    return np.asarray(relative_matrix(parent, ancestor) @ np.array(own))
