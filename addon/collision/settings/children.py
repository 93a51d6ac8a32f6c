"""The children that give an object its collision: its parts, and hidden colliders under it."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from .properties import stored


class ColliderChildren:
    """Holds Blender references, so keep it for one operation only."""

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
