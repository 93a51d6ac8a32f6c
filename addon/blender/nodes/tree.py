"""A node group under construction, and the sockets that arithmetic works on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from . import arrange

# A socket, a constant, or None to leave an input unchanged.
Value = Any

# Callers change these nodes after making them, so each call needs a new node.
_NEVER_SHARED = ("MenuSwitch", "JoinGeometry")
_ZONE_ENDS = ("Input", "Output")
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
        """Divides. Dividing by zero gives zero."""
        return self.tree.math("DIVIDE", self, other)

    def __rtruediv__(self, other: Value) -> Socket:
        return self.tree.math("DIVIDE", other, self)

    def __neg__(self) -> Socket:
        return self * -1.0

    __radd__, __rmul__ = __add__, __mul__

    def dot(self, other: Value) -> Socket:
        return self.tree.math("DOT_PRODUCT", self, other)

    def cross(self, other: Value) -> Socket:
        return self.tree.math("CROSS_PRODUCT", self, other)

    def length(self) -> Socket:
        return self.tree.math("LENGTH", self)

    def unit(self) -> Socket:
        """Returns the normalized vector. A zero vector stays zero."""
        return self.tree.math("NORMALIZE", self)

    def across(self, unit: Value) -> Socket:
        """Returns the part of this vector at right angles to a unit vector."""
        return self - self.tree.math("MULTIPLY", unit, self.dot(unit))

    def at_least(self, low: Value) -> Socket:
        return self.tree.math("MAXIMUM", self, low)

    def at_most(self, high: Value) -> Socket:
        return self.tree.math("MINIMUM", self, high)

    def clamped(self, low: Value = 0.0, high: Value = 1.0) -> Socket:
        if _is_vector(self):
            return self.at_least(low).at_most(high)
        return self.tree.node("ShaderNodeClamp", {0: self, 1: low, 2: high})[0]

    def then(self, operation: str, *others: Value) -> Socket:
        """Applies any other operation of the Math or Vector Math node."""
        return self.tree.math(operation, self, *others)

    def __lt__(self, other: Value) -> Socket:
        return self._compare("LESS_THAN", other)

    def __le__(self, other: Value) -> Socket:
        return self._compare("LESS_EQUAL", other)

    def __gt__(self, other: Value) -> Socket:
        return self._compare("GREATER_THAN", other)

    def __ge__(self, other: Value) -> Socket:
        return self._compare("GREATER_EQUAL", other)

    def equals(self, other: Value) -> Socket:
        """Compares two integers."""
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
    """Finds sockets by name, or by index among the enabled ones, so all Blender versions agree."""

    def __init__(self, tree: Tree, node: Any) -> None:
        self.tree, self.node = tree, node

    def __getitem__(self, key: str | int) -> Socket:
        return Socket(self.tree, _find(self.node.outputs, key))

    def feed(self, inputs: Mapping[Any, Value]) -> Node:
        for key, value in inputs.items():
            self.tree.feed(_find(self.node.inputs, key), value)
        return self


class Tree:
    """Builds a group. Rebuilding keeps the group's interface and simulation zones, in order.

    Keys and bakes refer to sockets and zones by number, and new ones would have other numbers.
    """

    def __init__(self, group: Any) -> None:
        self.group = group
        starts = [node for node in group.nodes if node.type == "SIMULATION_INPUT"]
        self._old_zones = [(start, start.paired_output) for start in starts]
        group.links.clear()
        for node in [node for node in group.nodes if not node.type.startswith("SIMULATION")]:
            group.nodes.remove(node)
        self._frame: Any = None
        self._inputs = group.nodes.new("NodeGroupInput")
        self._outputs = group.nodes.new("NodeGroupOutput")
        self._framed_inputs: dict[str, Any] = {}
        self._made: dict[tuple[Any, ...], Node] = {}
        self._menu_defaults: dict[str, str] = {}

    def input(self, name: str, type_name: str, panel: Any = None, **settings: Any) -> Socket:
        """Declares an input. `type_name` follows "NodeSocket". `settings` are the socket's."""
        item = self._declare(name, type_name, "INPUT", panel, settings)
        return Socket(self, _by_identifier(self._inputs.outputs, item.identifier))

    def panel(self, name: str, is_closed: bool) -> Any:
        interface = self.group.interface
        panels = (item for item in interface.items_tree if item.item_type == "PANEL")
        known = next((each for each in panels if each.name == name), None)
        return known or interface.new_panel(name, default_closed=is_closed)

    def output(self, name: str, type_name: str, value: Value) -> None:
        item = self._declare(name, type_name, "OUTPUT", None, {})
        self.feed(_by_identifier(self._outputs.inputs, item.identifier), value)

    def node(
        self, type_name: str, inputs: Mapping[Any, Value] | None = None, **settings: Any
    ) -> Node:
        """Adds a node, or reuses an equal node of this frame.

        `type_name` may omit "GeometryNode".
        """
        values = {k: v.socket if isinstance(v, Socket) else v for k, v in (inputs or {}).items()}
        key = self._frame, type_name, *values.items(), *settings.items()
        if key not in self._made or type_name in _NEVER_SHARED:
            node = self.group.nodes.new(
                type_name if "Node" in type_name else f"GeometryNode{type_name}"
            )
            node.parent, node.select = self._frame, False
            for name, value in settings.items():
                setattr(node, name, value)
            self._made[key] = Node(self, node).feed(inputs or {})
        return self._made[key]

    def integer(self, value: Value) -> Socket:
        """Returns a number or a float socket as an integer socket."""
        inputs = {"Switch": True, "True": value}
        return self.node("Switch", inputs, input_type="INT")[0]

    def menu(self, choice: Socket, names: Iterable[str]) -> Socket:
        """Returns the index of the chosen name. The first name is the default."""
        node = self.node("MenuSwitch", data_type="INT")
        node.node.enum_items.clear()
        listed = list(names)
        for name in listed:
            node.node.enum_items.new(name)
        node.feed({0: choice} | {name: number for number, name in enumerate(listed)})
        self._menu_defaults[choice.socket.identifier] = listed[0]
        return node[0]

    def simulate(
        self, state: Mapping[str, str], step: Callable[[Node], Mapping[str, Value]]
    ) -> Node:
        """Adds a simulation zone. `state` has the type of each item, and all items start empty."""
        if self._old_zones:
            start, end = self._old_zones.pop(0)
        else:
            start, end = (self.group.nodes.new(f"GeometryNodeSimulation{s}") for s in _ZONE_ENDS)
            start.pair_with_output(end)
            end.state_items.clear()
        for node in start, end:
            node.parent, node.select = self._frame, False
        for name, type_name in state.items():
            if name not in end.state_items:
                end.state_items.new(type_name, name)
        return Node(self, end).feed(step(Node(self, start)))

    def repeat(self, times: Value, step: Callable[[Socket, Socket], Socket]) -> Socket:
        """Adds a repeat zone. `step` takes the geometry so far and the count, and gives more."""
        start, end = (self.group.nodes.new(f"GeometryNodeRepeat{s}") for s in _ZONE_ENDS)
        start.pair_with_output(end)
        # Blender 4.2 does not count the iterations.
        end.repeat_items.new("INT", "Count")
        for node in start, end:
            node.parent, node.select = self._frame, False
        last = Node(self, start).feed({"Iterations": times})
        geometry = step(last["Geometry"], last["Count"])
        return Node(self, end).feed({"Geometry": geometry, "Count": last["Count"] + 1.0})[0]

    def math(self, operation: str, *values: Value) -> Socket:
        """Adds a Math node, or a Vector Math node if any value is a vector."""
        vectors = [value for value in values if _is_vector(value)]
        if not vectors:
            return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation)[0]
        if operation == "MULTIPLY" and len(vectors) == 1:
            operation, values = "SCALE", tuple(sorted(values, key=_is_vector, reverse=True))
        return self.node("ShaderNodeVectorMath", dict(enumerate(values)), operation=operation)[0]

    def feed(self, target: Any, value: Value) -> None:
        if value is None:
            return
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
        for node in (node for zone in self._old_zones for node in zone):
            self.group.nodes.remove(node)
        for item in self.group.interface.items_tree:
            if item.item_type == "SOCKET" and item.identifier in self._menu_defaults:
                item.default_value = self._menu_defaults[item.identifier]
        for node in self._inputs, *self._framed_inputs.values():
            node.select = False
            for socket in node.outputs:
                socket.hide = not socket.is_linked
        if not any(socket.is_linked for socket in self._inputs.outputs):
            self.group.nodes.remove(self._inputs)
        arrange.in_columns(self.group)

    def _declare(
        self, name: str, type_name: str, direction: str, panel: Any, settings: dict[str, Any]
    ) -> Any:
        sockets = (each for each in self.group.interface.items_tree if each.item_type == "SOCKET")
        known = (each for each in sockets if (each.name, each.in_out) == (name, direction))
        item = next(known, None) or self.group.interface.new_socket(
            name, in_out=direction, socket_type=f"NodeSocket{type_name}", parent=panel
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
