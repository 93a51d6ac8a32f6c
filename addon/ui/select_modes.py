"""The five ways in which something newly taken changes a selection."""

from __future__ import annotations

from typing import Any

from bpy.props import EnumProperty


def mode_property() -> Any:
    return EnumProperty(
        name="Mode",
        description="What happens to the selection",
        items=(
            ("SET", "Set", "Select only these", "SELECT_SET", 0),
            ("ADD", "Extend", "Add these to the selection", "SELECT_EXTEND", 1),
            ("SUB", "Subtract", "Take these out of the selection", "SELECT_SUBTRACT", 2),
            ("XOR", "Invert", "Toggle each of these", "SELECT_DIFFERENCE", 3),
            ("AND", "Intersect", "Keep only the selected ones of these", "SELECT_INTERSECT", 4),
        ),
        options={"SKIP_SAVE"},
    )


def combined(mode: str, old: Any, new: Any) -> Any:
    """For two sets, or two arrays of flags."""
    if mode == "SET":
        return new
    return {"ADD": old | new, "SUB": old ^ (old & new), "XOR": old ^ new, "AND": old & new}[mode]
