"""Tussock's node groups in a file. Each carries its role and version, whatever it is named."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import bpy

from .. import compat
from ..lookup import uid_of
from . import shipped
from .tree import Node, Tree, Value

ROLE, VERSION = "tussock_role", "tussock_version"
_WARN_IDLY = {
    f"GeometryNode{each}"
    for each in ("RemoveAttribute", "SetInstanceTransform", "InstancesToPoints")
}


@dataclass(frozen=True)
class NodeGroupRole:
    """Recognizes the groups of one role. `version` is the newest that this release knows."""

    role: str
    version: int

    @property
    def key(self) -> str:
        return f"{self.role} {self.version}"

    def made(self, group: Any) -> bool:
        return group is not None and group.get(ROLE) == self.role

    def is_current(self, group: Any) -> bool:
        return self.made(group) and group.get(VERSION) == self.version and not group.library

    def is_older(self, group: Any) -> bool:
        return self.made(group) and version_of(group) < self.version

    def is_newer(self, group: Any) -> bool:
        return self.made(group) and version_of(group) > self.version

    def modifier_of(self, obj: Any) -> Any:
        """Returns the object's first modifier that uses a group of this role, or None."""
        return next(
            (each for each in obj.modifiers if each.type == "NODES" and self.made(each.node_group)),
            None,
        )


@dataclass(frozen=True)
class NodeGroupSpec(NodeGroupRole):
    """A role, with the function that builds its groups.

    A large group that objects share comes ready-made, in the file that `shipped_in` names. One
    that `uses_newer_nodes` where Blender has them is built anew, even inside a ready-made group.
    """

    name: str
    build: Callable[[Tree], None]
    shipped_in: str = ""
    uses_newer_nodes: bool = False

    def __post_init__(self) -> None:
        if self.uses_newer_nodes:
            _NEVER_READY_MADE[self.key] = self

    def shared(self) -> Any:
        """Returns the file's local group of this role and version, making it if needed."""
        if self.shipped_in:
            bring([self])
        return self.existing() or self.new()

    def existing(self) -> Any:
        return next(filter(self.is_current, bpy.data.node_groups), None)

    def new(self) -> Any:
        groups: Any = bpy.data.node_groups
        group = groups.new(self.name, "GeometryNodeTree")
        try:
            self.build_in(group)
        except BaseException:
            groups.remove(group)
            raise
        return group

    def build_in(self, group: Any) -> None:
        """Builds this version in `group`. Its modifiers keep their keys and bakes."""
        inner = {uid_of(getattr(node, "node_tree", None)) for node in group.nodes}
        tree = Tree(group)
        self.build(tree)
        tree.finish()
        group[ROLE], group[VERSION] = self.role, self.version
        for uid in inner - {0}:
            drop_by_uid(uid)

    def use(self, tree: Tree, inputs: Mapping[str, Value]) -> Node:
        """Adds a node for the shared group to `tree`."""
        return tree.node("Group", inputs, node_tree=self.shared())


_NEVER_READY_MADE: dict[str, NodeGroupSpec] = {}


def bring(specs: Iterable[NodeGroupSpec]) -> None:
    """Appends the shipped groups that the file lacks, in one go."""
    _append([spec for spec in specs if not spec.existing()], ())


def new_from_file(
    spec: NodeGroupSpec, own: Iterable[NodeGroupSpec], others: Iterable[NodeGroupSpec] = ()
) -> Any:
    """Returns a new group of a shipped spec, with new groups of `own` inside it.

    Also brings `others`, which saves opening the file again.
    """
    wanted = [spec, *(each for each in others if not each.existing())]
    appended = _append(wanted, {each.role for each in (spec, *own)})
    return next(filter(spec.made, appended), None) or spec.new()


def _append(specs: list[NodeGroupSpec], own_roles: Collection[str]) -> list[Any]:
    names, keys = sorted({each.shipped_in for each in specs} - {""}), {each.key for each in specs}
    return [group for name in names for group in _kept(shipped.append(name, keys), own_roles)]


def _kept(appended: list[Any], own_roles: Collection[str]) -> list[Any]:
    """Keeps the appended groups that the file lacked, or that have one of `own_roles`."""
    stubs = {group: group[shipped.WHOLE_IN] for group in appended if shipped.WHOLE_IN in group}
    # A group that has not got its name yet is being appended.
    every: Any = bpy.data.node_groups
    older = [group for group in every if shipped.NAME not in group]
    for name in set(stubs.values()):
        roles = (_role_of(group) for group in stubs if stubs[group] == name)
        if keys := {role.key for role in roles if not any(map(role.is_current, older))}:
            older += _kept(shipped.append(name, keys), ())
    kept = []
    for group in appended:
        role = _role_of(group)
        known = None if role.role in own_roles else next(filter(role.is_current, older), None)
        if not known and role.key in _NEVER_READY_MADE:
            kept.append(known := _NEVER_READY_MADE[role.key].new())
        if known:
            group.user_remap(known)
            bpy.data.node_groups.remove(group)
        else:
            group.name = group.pop(shipped.NAME)
            _hide_warnings(group)
            kept.append(group)
    return kept


def _hide_warnings(group: Any) -> None:
    """Hides the warnings that only say that the ground is passed on, or an attribute is absent."""
    for node in group.nodes:
        if node.bl_idname in _WARN_IDLY:
            compat.hide_warnings(node)


def _role_of(group: Any) -> NodeGroupRole:
    return NodeGroupRole(group[ROLE], group[VERSION])


def version_of(group: Any) -> int:
    version = group.get(VERSION)
    return version if isinstance(version, int) else 0


def drop_if_unused(group: Any) -> None:
    """Removes an unused Tussock group, and the inner groups that nothing else uses."""
    if group is None or group.users or group.library or ROLE not in group:
        return
    uids = {uid_of(getattr(node, "node_tree", None)) for node in group.nodes}
    bpy.data.node_groups.remove(group)
    for uid in uids:
        drop_by_uid(uid)


def drop_by_uid(uid: int) -> None:
    """Removes the group with this `session_uid`, if it still exists and is unused."""
    drop_if_unused(next((g for g in bpy.data.node_groups if g.session_uid == uid), None))
