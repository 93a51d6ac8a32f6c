"""Follows a shader socket back to its source, through reroutes, muted nodes and groups."""

from __future__ import annotations

from typing import Any, NamedTuple


class UnreadableError(Exception):
    """A material's alpha cannot be described. The message gives the user the reason."""


class NestedSocket(NamedTuple):
    """A socket, with the group nodes that lead to its tree, outermost first."""

    socket: Any
    groups: tuple[Any, ...] = ()

    @property
    def node(self) -> Any:
        return self.socket.node

    @property
    def key(self) -> tuple[int, ...]:
        return tuple(each.as_pointer() for each in (self.socket, *self.groups))

    def input(self, name: str | int) -> NestedSocket:
        """Returns an input of the same node, by index or by name among the enabled inputs."""
        inputs = self.node.inputs
        if isinstance(name, int):
            return NestedSocket(inputs[name], self.groups)
        return NestedSocket(next(s for s in inputs if s.name == name and s.enabled), self.groups)


class Links:
    """Follows links. It caches each tree's links, so use a new `Links` after editing a tree."""

    def __init__(self) -> None:
        self._into: dict[int, dict[int, Any]] = {}

    def source(self, target: NestedSocket) -> NestedSocket:
        """Returns the output that feeds an input, or the unlinked input that gives the value."""
        last_value = target
        while True:
            feeding = self._feeding(target.socket)
            if feeding is None:
                return last_value
            passed = self._through(NestedSocket(feeding, target.groups))
            if passed is None:
                return last_value
            if passed.socket.is_output:
                return passed
            target = passed
            if passed.node.type != "REROUTE":
                last_value = passed

    def _feeding(self, socket: Any) -> Any:
        tree = socket.id_data
        if tree.as_pointer() not in self._into:
            self._into[tree.as_pointer()] = {
                link.to_socket.as_pointer(): link.from_socket
                for link in tree.links
                if link.is_valid and not link.is_muted and link.from_socket.enabled
            }
        return self._into[tree.as_pointer()].get(socket.as_pointer())

    @staticmethod
    def _through(output: NestedSocket) -> NestedSocket | None:
        """Returns the input that a reroute, group or muted node passes to `output`.

        The result is None if the node passes nothing, and `output` itself for any other node.
        """
        socket, groups = output
        node = socket.node
        if node.mute:
            passed = [link.from_socket for link in node.internal_links if link.to_socket == socket]
            return NestedSocket(passed[0], groups) if passed else None
        if node.type == "REROUTE":
            return output.input(0)
        if node.type == "GROUP_INPUT" and groups:
            return _matching(groups[-1].inputs, socket, groups[:-1])
        if hasattr(node, "node_tree"):
            if node.node_tree is None or node.node_tree.is_missing:
                raise UnreadableError(f'the node group of "{node.name}" is missing')
            for inner in node.node_tree.nodes:
                if inner.type == "GROUP_OUTPUT" and inner.is_active_output:
                    return _matching(inner.inputs, socket, (*groups, node))
            return None
        return output


def _matching(inputs: Any, socket: Any, groups: tuple[Any, ...]) -> NestedSocket | None:
    return next(
        (NestedSocket(s, groups) for s in inputs if s.identifier == socket.identifier), None
    )
