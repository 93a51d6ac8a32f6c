"""The stored names by which other features recognize foliage, since they may not import it."""

from __future__ import annotations

from typing import Any

from ..blender.nodes.groups import ROLE

FOLIAGE_ROLE = "foliage"
# The modifier leaves this attribute on each mesh whose vertices it moves.
FORCE = "tussock_force"


def is_foliage(modifier: Any) -> bool:
    group = modifier.node_group if modifier.type == "NODES" else None
    return group is not None and group.get(ROLE) == FOLIAGE_ROLE
