"""The highlighted plants' own transforms, kept until the highlight or the scene changes."""

from __future__ import annotations

from typing import Any

from ...blender import lookup
from ...blender.handlers import Handlers
from ...editing import plants, stack
from ...editing.plants import Plants
from ...scene.index import registry
from ..instances import highlight
from ..instances.operators import OnInstances

_state: tuple[Any, ...] | None = None
_plants: list[Plants] = []


class OnPlants(OnInstances):
    """An operator that edits the highlighted plants."""

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        scatters = lookup.objects.many(highlight.instancers(context.scene)).values()
        reasons = filter(None, map(stack.why_unavailable, scatters))
        return super().why_unavailable(context) or next(reasons, None)


def get(context: Any) -> list[Plants]:
    """Returns the highlighted plants that this viewport shows. Raises an error if it has none."""
    global _state, _plants
    rows = highlight.shown(context)
    state = highlight.token(context.scene), registry.current().revision, set(rows)
    if state != _state:
        _plants = plants.at_rows(rows)
        # Before 4.5, reading the plants itself has Blender report their scatter as changed.
        _state = state[0], registry.current().revision, state[2]
    return _plants


def known(context: Any) -> list[Plants] | None:
    """Returns the plants if they need no reading, so that drawing code may call this."""
    index = registry.existing(context.view_layer)
    if not index or not _state or _state[:2] != (highlight.token(context.scene), index.revision):
        return None
    pending = index.watch.pending
    return None if pending and not pending.objects.isdisjoint(_state[2]) else _plants


def _forget(*_: Any) -> None:
    global _state, _plants
    _state, _plants = None, []


def register() -> None:
    _HANDLERS.add()


def unregister() -> None:
    _HANDLERS.remove()
    _forget()


_HANDLERS = Handlers(load_pre=_forget)
