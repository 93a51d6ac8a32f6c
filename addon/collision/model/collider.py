"""One collider's settings."""

from __future__ import annotations

from typing import NamedTuple

from .groups import GroupMatrix

BODIES = ("static", "kinematic", "dynamic")
KINDS = ("box", "sphere", "capsule", "convex", "mesh")
SHAPES = ("auto", *KINDS, "none")


class Collider(NamedTuple):
    """One collider's settings, with the same names and values as `CollisionWorld.assign` takes.

    Groups are given by name. `query_groups` is None if rays find the collider by its own group.
    """

    group: str
    body: str = "static"
    shape: str = "auto"
    trigger: bool = False
    ignores: tuple[str, ...] = ()
    query_groups: tuple[str, ...] | None = None
    user_word: int = 0

    @property
    def group_names(self) -> tuple[str, ...]:
        """Every group that the settings name, starting with the collider's own group."""
        return self.group, *self.ignores, *(self.query_groups or ())

    def query_mask(self, table: GroupMatrix) -> int:
        """Returns the first query word, with a bit from `table` for each query group."""
        return table.mask((self.group,) if self.query_groups is None else self.query_groups)

    @property
    def surface_kind(self) -> str:
        """The shape that a surface gets. PhysX allows no mesh for a trigger or a dynamic body."""
        if self.shape not in ("auto", "mesh"):
            return self.shape
        return "convex" if self.trigger or self.body == "dynamic" else "mesh"
