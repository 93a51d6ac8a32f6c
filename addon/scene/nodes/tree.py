"""A node group under construction, and the sockets that arithmetic works on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from . import arrange

# A socket, or a constant for one.
Value = Any

_VECTOR_TYPES = frozenset({"VECTOR", "RGBA"})


class Socket:
    """An output. `+ - * /` make Math nodes, `< > <= >=` comparisons and `& | ~` boolean ones."""

    def __init__(self, tree: Tree, socket: Any) -> None:
        self.tree, self.socket = tree, socket

    def __add__(self, other: Value) -> Socket:
        return self.tree.math("ADD", self, other)

    def __sub__(self, other: Value) -> Socket:
        return self.tree.math("SUBTRACT", self, other)

    def __rsub__(self, other: Value) -> Socket:
        return self.tree.math("SUBTRACT", other, self)

    def __mul__(self, other: Value) -> Socket:
        return self.tree.math("MULTIPLY", self, other)

    def __truediv__(self, other: Value) -> Socket:
        """Dividing by zero gives zero."""
        return self.tree.math("DIVIDE", self, other)

    def __rtruediv__(self, other: Value) -> Socket:
        return self.tree.math("DIVIDE", other, self)

    def __neg__(self) -> Socket:
        return self * -1.0

    __radd__, __rmul__ = __add__, __mul__

    def __lt__(self, other: Value) -> Socket:
        return self._compare("LESS_THAN", other)

    def __le__(self, other: Value) -> Socket:
        return self._compare("LESS_EQUAL", other)

    def __gt__(self, other: Value) -> Socket:
        return self._compare("GREATER_THAN", other)

    def __ge__(self, other: Value) -> Socket:
        return self._compare("GREATER_EQUAL", other)

    def equals(self, other: Value) -> Socket:
        """For whole numbers."""
        inputs = {"A": self, "B": other}
        return self.tree.node("FunctionNodeCompare", inputs, data_type="INT", operation="EQUAL")[0]

    def __and__(self, other: Value) -> Socket:
        return self._logic("AND", other)

    def __or__(self, other: Value) -> Socket:
        return self._logic("OR", other)

    def __invert__(self) -> Socket:
        return self._logic("NOT")

    def __bool__(self) -> bool:
        raise TypeError("A socket has no value yet. Use `switch`, `&` or `|`.")

    def _compare(self, operation: str, other: Value) -> Socket:
        return self.tree.node("FunctionNodeCompare", {"A": self, "B": other}, operation=operation)[
            0
        ]

    def _logic(self, operation: str, *others: Value) -> Socket:
        inputs = dict(enumerate((self, *others)))
        return self.tree.node("FunctionNodeBooleanMath", inputs, operation=operation)[0]


class Node:
    """Sockets go by name, or by their place among those in use, so every version agrees."""

    def __init__(self, tree: Tree, node: Any) -> None:
        self.tree, self.node = tree, node

    def __getitem__(self, key: str | int) -> Socket:
        return Socket(self.tree, _find(self.node.outputs, key))

    def feed(self, inputs: Mapping[Any, Value]) -> Node:
        for key, value in inputs.items():
            self.tree.feed(_find(self.node.inputs, key), value)
        return self


class Tree:
    def __init__(self, group: Any) -> None:
        self.group = group
        self._frame: Any = None
        self._inputs = group.nodes.new("NodeGroupInput")
        self._outputs = group.nodes.new("NodeGroupOutput")
        self._framed_inputs: dict[str, Any] = {}

    def input(self, name: str, kind: str, panel: Any = None, **settings: Any) -> Socket:
        """`kind` ends a socket's type, as "Float" does. `settings` are the interface's."""
        item = self._declare(name, kind, "INPUT", panel, settings)
        return Socket(self, _by_identifier(self._inputs.outputs, item.identifier))

    def output(self, name: str, kind: str, value: Value) -> None:
        item = self._declare(name, kind, "OUTPUT", None, {})
        self.feed(_by_identifier(self._outputs.inputs, item.identifier), value)

    def node(self, kind: str, inputs: Mapping[Any, Value] | None = None, **settings: Any) -> Node:
        """`kind` may leave out "GeometryNode"."""
        node = self.group.nodes.new(kind if "Node" in kind else f"GeometryNode{kind}")
        node.parent, node.select = self._frame, False
        for name, value in settings.items():
            setattr(node, name, value)
        return Node(self, node).feed(inputs or {})

    def math(self, operation: str, *values: Value) -> Socket:
        """On vectors if any value is one."""
        vectors = [value for value in values if _is_vector(value)]
        if not vectors:
            return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation)[0]
        if operation == "MULTIPLY" and len(vectors) == 1:
            operation, values = "SCALE", tuple(sorted(values, key=_is_vector, reverse=True))
        return self.node("ShaderNodeVectorMath", dict(enumerate(values)), operation=operation)[0]

    def feed(self, target: Any, value: Value) -> None:
        if not isinstance(value, Socket):
            is_spread = target.type == "VECTOR" and isinstance(value, int | float)
            target.default_value = (value,) * 3 if is_spread else value
            return
        source, frame = value.socket, target.node.parent
        if source.node == self._inputs and frame:
            # Each frame reads the inputs for itself, so that no link crosses the whole group.
            if frame.name not in self._framed_inputs:
                self._framed_inputs[frame.name] = self.group.nodes.new("NodeGroupInput")
                self._framed_inputs[frame.name].parent = frame
            source = _by_identifier(self._framed_inputs[frame.name].outputs, source.identifier)
        self.group.links.new(source, target)

    @contextmanager
    def frame(self, label: str) -> Iterator[None]:
        outer, self._frame = self._frame, self.group.nodes.new("NodeFrame")
        self._frame.label, self._frame.select = label, False
        yield
        self._frame = outer

    def finish(self) -> None:
        for node in self._inputs, *self._framed_inputs.values():
            node.select = False
            for socket in node.outputs:
                socket.hide = not socket.is_linked
        if not any(socket.is_linked for socket in self._inputs.outputs):
            self.group.nodes.remove(self._inputs)
        arrange.in_columns(self.group)

    def _declare(
        self, name: str, kind: str, direction: str, panel: Any, settings: dict[str, Any]
    ) -> Any:
        item = self.group.interface.new_socket(
            name, in_out=direction, socket_type=f"NodeSocket{kind}", parent=panel
        )
        for key, value in settings.items():
            setattr(item, key, value)
        return item


def _is_vector(value: Value) -> bool:
    return isinstance(value, tuple) or (
        isinstance(value, Socket) and value.socket.type in _VECTOR_TYPES
    )


def _find(sockets: Any, key: str | int) -> Any:
    in_use = [socket for socket in sockets if socket.enabled]
    return in_use[key] if isinstance(key, int) else {s.name: s for s in in_use[::-1]}[key]


def _by_identifier(sockets: Any, identifier: str) -> Any:
    return next(socket for socket in sockets if socket.identifier == identifier)
