"""Unity: an FBX file whose plants have the data that tussock_bend.hlsl reads."""

from __future__ import annotations

from pathlib import Path

from ..options import ExportOptions
from .engine import Engine


class Unity(Engine):
    title, suffixes = "Unity", (".fbx",)

    def __init__(self, target: Path, options: ExportOptions) -> None:
        # Shader Graph reads four UV sets and one colour.
        super().__init__(target, options._replace(first_uv=1, color_first=True))
