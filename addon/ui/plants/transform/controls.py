"""The keys and mouse of a transform, as in Blender's own: axes, typed numbers, Shift and Ctrl."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ....core.arrays import Floats

_AXES = "XYZ"
_NAMES = ("ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")
_TYPED = (
    {name: str(digit) for digit, name in enumerate(_NAMES)}
    | {f"NUMPAD_{digit}": str(digit) for digit in range(10)}
    | dict.fromkeys(("PERIOD", "NUMPAD_PERIOD", "COMMA"), ".")
    | dict.fromkeys(("SLASH", "NUMPAD_SLASH"), "/")
)
_NUMBER = re.compile(r"-?\d*\.?\d*(/\d*\.?\d*)?")
_PRECISION = 0.1


def _value(text: str, default: float) -> float:
    top, _, bottom = text.removeprefix("-").partition("/")
    value = float(top) if top.strip(".") else 1 if bottom else default
    return (-value if text.startswith("-") else value) / (float(f"0{bottom}") or 1)


class Controls:
    """`mouse` is in the region's pixels, and is slowed while Shift is held.

    `axes` has the indices of the free axes, or is None with no constraint.
    """

    def __init__(self, mouse: tuple[int, int], axes: tuple[int, ...] | None) -> None:
        self.start: Floats = np.array(mouse, float)
        self.mouse, self._last = self.start.copy(), self.start.copy()
        self.axes, self.is_local = axes, False
        self.snaps = self.is_precise = False
        self._typed, self._field = [""], 0

    def handle(self, event: Any, mouse: tuple[int, int], fields: int) -> None:
        """Takes in an event. Tab goes round `fields` typed numbers."""
        self.snaps, self.is_precise = event.ctrl, event.shift
        self.mouse = self.mouse + (mouse - self._last) * (_PRECISION if event.shift else 1)
        self._last, text = np.array(mouse, float), self._typed[self._field]
        if event.value != "PRESS":
            return
        if event.type in set(_AXES):
            self._constrain(_AXES.index(event.type), event.shift)
        elif event.type == "C":
            self.axes, self.is_local = None, False
        elif event.type in _TYPED and _NUMBER.fullmatch(text + _TYPED[event.type]):
            self._typed[self._field] += _TYPED[event.type]
        elif event.type in {"MINUS", "NUMPAD_MINUS"}:
            self._typed[self._field] = text[1:] if text.startswith("-") else f"-{text}"
        elif event.type == "BACK_SPACE":
            self._typed[self._field] = text[:-1]
        elif event.type == "TAB":
            self._field = (self._field + 1) % fields
            self._typed += [""] * (self._field + 1 - len(self._typed))

    def typed(self, default: float) -> list[float] | None:
        """Returns the typed numbers, with `default` for an empty one, or None if none is typed."""
        if not any(self._typed):
            return None
        return [_value(text, default) for text in self._typed]

    def snapped(self, values: Any, step: float, fine_step: float) -> Any:
        size = fine_step if self.is_precise else step
        return np.round(np.divide(values, size)) * size if self.snaps else values

    def describe(self, values: str) -> str:
        """Returns the header's text, with the typed numbers in place of `values`."""
        if any(self._typed):
            texts = (f"[{t}|]" if i == self._field else t for i, t in enumerate(self._typed))
            values = "  ".join(texts)
        if self.axes is None:
            return values
        space = "local" if self.is_local else "global"
        return f"{values}  along {space} {''.join(_AXES[each] for each in self.axes)}"

    def _constrain(self, axis: int, is_plane: bool) -> None:
        """One key goes through the global axis, each plant's own, and no constraint."""
        wanted = tuple(each for each in range(3) if (each == axis) != is_plane)
        if wanted != self.axes:
            self.axes, self.is_local = wanted, False
        elif self.is_local:
            self.axes, self.is_local = None, False
        else:
            self.is_local = True
