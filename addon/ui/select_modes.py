"""The five modes in which a marquee's result changes the selection."""

from __future__ import annotations

from typing import Any

from bpy.props import EnumProperty


def mode_property() -> Any:
    return EnumProperty(
        name="Mode",
        description="What happens to the selection",
        items=(
            ("SET", "Set", "Set a new selection", "SELECT_SET", 0),
            ("ADD", "Extend", "Extend the existing selection", "SELECT_EXTEND", 1),
            ("SUB", "Subtract", "Subtract from the existing selection", "SELECT_SUBTRACT", 2),
            ("XOR", "Invert", "Toggle the selection of what is inside", "SELECT_DIFFERENCE", 3),
            ("AND", "Intersect", "Intersect the existing selection", "SELECT_INTERSECT", 4),
        ),
        options={"SKIP_SAVE"},
    )


def combined(mode: str, old: Any, new: Any) -> Any:
    """Combines an old and a new selection, given as two sets or as two arrays of flags."""
    if mode == "SET":
        return new
    return {"ADD": old | new, "SUB": old ^ (old & new), "XOR": old ^ new, "AND": old & new}[mode]
