"""Finds the objects, collections and node groups that an instancer refers to, at any depth."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import bpy

from ...blender import compat
from ...blender.nodes.groups import ROLE
from . import edit_list
from .reading import is_collection_instance, is_instanced_on_parent


class InstanceSources:
    """Called with an instancer, returns every data-block that the instancer may instance.

    The cache holds Blender references, so it must not outlive the operation that created it.
    """

    def __init__(self) -> None:
        self._reached: dict[Any, frozenset[Any]] = {}
        self._by_instancer: dict[Any, frozenset[Any]] = {}
        self._objects: dict[frozenset[Any], list[Any]] = {}

    def __call__(self, instancer: Any) -> frozenset[Any]:
        if (found := self._by_instancer.get(instancer)) is None:
            reached = [self._from(each) for each in self._named_by(instancer)]
            found = reached[0] if len(reached) == 1 else frozenset().union(*reached)
            self._by_instancer[instancer] = found
        return found

    def objects(self, instancer: Any) -> list[Any]:
        if (reach := self(instancer)) not in self._objects:
            self._objects[reach] = [each for each in reach if isinstance(each, bpy.types.Object)]
        return self._objects[reach]

    def _from(self, start: Any) -> frozenset[Any]:
        if start not in self._reached:
            found, waiting = {start}, [start]
            while waiting:
                new = set(self._named_by(waiting.pop())) - found
                found |= new
                waiting += new
            self._reached[start] = frozenset(found)
        return self._reached[start]

    def _named_by(self, block: Any) -> Iterator[Any]:
        named: list[Any] = []
        id_type = block.id_type
        if id_type == "COLLECTION":
            named += [*block.objects, *block.children]
        elif id_type == "NODETREE":
            for node in block.nodes:
                named += [
                    getattr(node, name, None) for name in ("node_tree", "object", "collection")
                ]
                named += [
                    s.default_value for s in node.inputs if s.type in ("OBJECT", "COLLECTION")
                ]
        elif id_type == "OBJECT":
            if is_collection_instance(block):
                if not block.modifiers:
                    return iter((block.instance_collection,))
                named.append(block.instance_collection)
            if block.instance_type in ("VERTS", "FACES"):
                named += self._on_parents.get(block, ())
            for settings in (each.settings for each in block.particle_systems):
                named += [settings.instance_object, settings.instance_collection]
            for modifier in block.modifiers:
                if modifier.type == "NODES" and _is_users(modifier.node_group):
                    named += [modifier.node_group, *compat.modifier_id_inputs(modifier)]
                elif modifier.type == "NODES" and edit_list.GROUP.made(modifier.node_group):
                    named += edit_list.sources(modifier).values()
        return (each for each in named if isinstance(each, bpy.types.ID))

    @cached_property
    def _on_parents(self) -> dict[Any, list[Any]]:
        found: dict[Any, list[Any]] = {}
        for obj in filter(is_instanced_on_parent, bpy.data.objects):
            found.setdefault(obj.parent, []).append(obj)
        return found


def _is_users(group: Any) -> bool:
    """Returns whether a node group is the user's.

    Tussock's own groups refer to pushers, fields and grounds, which they do not instance.
    """
    return group is not None and ROLE not in group
