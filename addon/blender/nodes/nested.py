"""Finds the node groups that node trees use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any


def with_groups(outermost: Iterable[Any]) -> Iterator[Any]:
    """Yields the trees, and then each node group inside them once, at any depth."""
    trees = list(outermost)
    for tree in trees:
        yield tree
        for node in tree.nodes:
            if (inner := getattr(node, "node_tree", None)) and inner not in trees:
                trees.append(inner)
