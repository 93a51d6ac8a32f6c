"""A geometry used as a table, with a point for each row."""

from __future__ import annotations

from . import fields as f
from .tree import Socket, Value


class PointTable:
    """A geometry whose points gain named columns, each of which is worked out once."""

    def __init__(self, geometry: Socket, **types: str) -> None:
        self.geometry, self.types = geometry, types

    def __getitem__(self, name: str) -> Socket:
        return f.named(self.geometry.tree, name, self.types[name])

    def __setitem__(self, name: str, value: Socket) -> None:
        self.put(name, value)

    def put(self, name: str, value: Socket, where: Value = True) -> None:
        self.geometry, self.types[name] = (
            f.store(self.geometry, name, value, where),
            f.data_type(value),
        )

    def at(self, name: str, index: Value) -> Socket:
        """Returns the column's value at `index`, for use on another geometry."""
        return f.sample(self.geometry, self[name], index)
