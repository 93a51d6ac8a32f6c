"""Tussock: tools for game level artists. Scripts use `api`."""

from __future__ import annotations

import sys
from importlib import import_module

# Each has `register` and `unregister`. They are imported late, so importing this needs no Blender.
_PARTS = (
    ".scene.index.registry",
    ".picking.gpu.resources",
    ".foliage.field_sync",
    ".collision.settings.properties",
    ".cli",
    ".ui",
    ".blender.handlers",
)

_registered: list[str] = []


def register() -> None:
    """Safe to call again. Raises if another copy of Tussock is enabled."""
    if _registered:
        return
    _refuse_if_another_copy_is_enabled()
    try:
        with import_module(".core.collector", __name__).paused():
            for name in _PARTS:
                import_module(name, __name__).register()
                _registered.append(name)
    except Exception:
        unregister()
        raise


def unregister() -> None:
    while _registered:
        import_module(_registered.pop(), __name__).unregister()


def __getattr__(name: str) -> object:
    """Blender's glTF exporter looks for its hooks here."""
    if name == "glTF2ExportUserExtension" and _registered:
        return import_module(".export.collision.gltf_hook", __name__).GltfHook
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _refuse_if_another_copy_is_enabled() -> None:
    for name, module in list(sys.modules.items()):
        if name.rpartition(".")[2] == "tussock" and getattr(module, "_registered", None):
            raise import_module(".core.errors", __name__).TussockError(
                f"Another copy of Tussock is already enabled. Use it: from {name} import api"
            )
