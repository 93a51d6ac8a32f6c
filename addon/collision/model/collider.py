"""One collider's settings."""

from __future__ import annotations

from typing import NamedTuple

from .groups import GroupMatrix

BODIES = ("static", "kinematic", "dynamic")
KINDS = ("box", "sphere", "capsule", "convex", "mesh")
SHAPES = ("auto", *KINDS, "none")


class Collider(NamedTuple):
    """Groups go by name. `query_groups` is None where rays find it as its own group."""

    group: str
    body: str = "static"
    shape: str = "auto"
    trigger: bool = False
    ignores: tuple[str, ...] = ()
    query_groups: tuple[str, ...] | None = None
    user_word: int = 0

    @property
    def group_names(self) -> tuple[str, ...]:
        return self.group, *self.ignores, *(self.query_groups or ())

    def query_mask(self, table: GroupMatrix) -> int:
        return table.mask((self.group,) if self.query_groups is None else self.query_groups)

    @property
    def surface_kind(self) -> str:
        """The shape that a surface gets. PhysX allows no mesh for a trigger or a dynamic body."""
        if self.shape not in ("auto", "mesh"):
            return self.shape
        return "convex" if self.trigger or self.body == "dynamic" else "mesh"
