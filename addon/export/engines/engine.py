"""What an export asks of the engine that it is for. The base class gives the generic output."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...collision.model.level import Level
from ...core.errors import InvalidArgumentError
from ..collision import properties
from ..feature_data import FeatureData
from ..options import FORMATS, ExportOptions
from ..plan import ExportPlan
from ..temporary_scene import TemporaryScene
from ..writers import WRITERS


class Engine:
    """One export to `target`. An engine is made in the exported scene, before any change to it."""

    title = "Generic"
    # The usual suffix is first.
    suffixes = tuple(FORMATS)

    def __init__(self, target: Path, options: ExportOptions) -> None:
        if target.suffix.lower() not in self.suffixes:
            raise InvalidArgumentError(
                f"{target.name} must end in one of {', '.join(self.suffixes)}."
                if self.suffixes[1:]
                else f"A level for {self.title} is a {self.suffixes[0]} file, not {target.name}."
            )
        self.options = options
        # A folder that exists, on the target's drive, where the level is drafted.
        self.draft_folder = target.parent
        # Files elsewhere in a project, which are delivered together with the level.
        self.project_files: dict[Path, bytes] = {}

    def add_colliders(self, plan: ExportPlan, level: Level, layout: str) -> FeatureData:
        return properties.data_for(plan, level, layout)

    def write(self, temporary: TemporaryScene, foliage_owners: list[Any]) -> None:
        """Writes the drafted file. `foliage_owners` are the objects whose foliage is exported."""
        WRITERS[temporary.plan.format].write(temporary, self.options)
