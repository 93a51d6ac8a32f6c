"""The export options that belong to neither collision nor foliage."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..blender import lookup
from ..core import arguments
from ..core.errors import InvalidArgumentError
from ..scene.render_detail import DETAILS

FORMATS = {".glb": "gltf", ".gltf": "gltf", ".fbx": "fbx"} | dict.fromkeys(
    (".usd", ".usda", ".usdc"), "usd"
)
INSTANCES = ("auto", "nodes", "gpu")
ENGINES = ("generic", "godot", "unity", "unreal")
MAX_UV_SETS = 8


class ExportOptions(NamedTuple):
    objects: Any = None
    animation: bool = False
    instances: str = "auto"
    first_uv: int = 2
    color_first: bool = False
    detail: str = "render"
    chunk_size: float | None = None
    engine: str = "generic"
    draw_distance: float | None = None
    replace_edited: bool = False

    def checked(self) -> ExportOptions:
        objects = self.objects
        try:
            chosen = objects and [lookup.checked_object(each, "Each object") for each in objects]
        except TypeError:
            raise InvalidArgumentError(f"objects must be a list, not {objects!r:.80}.") from None
        return ExportOptions(
            None if objects is None else chosen or [],
            arguments.flag(self.animation, "animation"),
            arguments.choice(self.instances, "instances", INSTANCES),
            arguments.integer(self.first_uv, "first_uv", 0, MAX_UV_SETS // 2),
            arguments.flag(self.color_first, "color_first"),
            arguments.choice(self.detail, "detail", DETAILS),
            _length(self.chunk_size, "chunk_size"),
            arguments.choice(self.engine, "engine", ENGINES),
            _length(self.draw_distance, "draw_distance"),
            arguments.flag(self.replace_edited, "replace_edited"),
        )


def _length(value: Any, name: str) -> float | None:
    return None if value is None else arguments.number(value, name, 1e-3, 1e9)
