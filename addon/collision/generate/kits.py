"""Chooses what to fit in a whole kit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..settings.children import ColliderChildren
from ..settings.instance_rules import has_surface
from ..settings.properties import stored
from ..settings.resolve import ancestors, can_collide
from . import adopt, model_mesh
from .choosing import has_leaves

# An empty with more meshes than this under it holds a kit, and not one tree.
_MAX_MESHES_A_TREE = 4


def pieces(objects: Sequence[Any], only_new: bool) -> list[Any]:
    """Returns each solid mesh, or for a tree of several meshes, its root.

    With `only_new`, the meshes that already have a group are left out.
    """
    children = ColliderChildren()

    def is_wanted(obj: Any) -> bool:
        own, is_local = stored(obj), not (obj.library or obj.override_library)
        is_free = not own.opts_out and not (only_new and own.group) and not adopt.is_unreals(obj)
        return children.is_modelled(obj) and can_collide(obj) and is_local and is_free

    found = list(filter(is_wanted, dict.fromkeys(objects)))
    with model_mesh.at_rest(found):
        found = list(filter(has_surface, found))
        for root in dict.fromkeys([obj, *ancestors(obj)][-1] for obj in found[:]):
            members = children.members(root) if root.type == "EMPTY" else []
            is_small = 1 < len(members) <= _MAX_MESHES_A_TREE and set(members) <= set(found)
            if is_small and has_leaves(model_mesh.read(members, np.eye(4))):
                found = [root, *(obj for obj in found if obj not in members)]
    return found
