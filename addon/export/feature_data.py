"""The data that a feature gives to Export Level. docs/formats.md lists the properties."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .instancers import ExportNode

# Takes the USD layer, and the path of each node's prim by the node's number.
UsdWriter = Callable[[Any, dict[int, Any]], None]


@dataclass(kw_only=True)
class FeatureData:
    """What one feature adds to the file. `count` is the number of shapes or plants."""

    count: int = 0
    scene_properties: dict[str, Any] = field(default_factory=dict)
    node_properties: dict[ExportNode, dict[str, Any]] = field(default_factory=dict)
    # The nodes whose full meshes the engine needs, even if a render leaves the meshes out.
    colliders: set[ExportNode] = field(default_factory=set)
    usd_writers: list[UsdWriter] = field(default_factory=list)
