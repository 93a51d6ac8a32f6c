"""Writes a level for Unreal."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ....collision.model.level import Level
from ...collision import properties
from ...feature_data import FeatureData
from ...instancers import ExportNode
from ...options import ExportOptions
from ...plan import ExportPlan
from ...temporary_scene import TemporaryScene
from ...writers import fbx
from ..engine import Engine
from . import colliders


class Unreal(Engine):
    title, suffixes = "Unreal", (".fbx",)

    def __init__(self, target: Path, options: ExportOptions) -> None:
        # Nanite holds four UV sets and one colour.
        super().__init__(target, options._replace(first_uv=1, color_first=True))
        self._level: Level | None = None
        self._shape_nodes: dict[int, ExportNode] = {}

    def add_colliders(self, plan: ExportPlan, level: Level, layout: str) -> FeatureData:
        self._level, self._shape_nodes = level, properties.shape_nodes(plan, level)
        return super().add_colliders(plan, level, layout)

    def write(self, temporary: TemporaryScene, foliage_owners: list[Any]) -> None:
        if self._level:
            colliders.add(temporary, self._level, self._shape_nodes)
        # With Z up no root is turned, so no import option can turn vertices away from their UVs.
        fbx.write(temporary, self.options, axis_forward="Y", axis_up="Z")
