"""A game's collision layers, and how they join a scene's groups."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import combinations_with_replacement
from typing import NamedTuple

from ...core import arguments
from ...core.errors import TussockError
from ...core.messages import quoted
from .groups import MAX_GROUPS, MAX_NAME_LENGTH, GroupMatrix


class Layers(NamedTuple):
    """A game's layers. `bits` maps each name to its bit, or to None if the engine has no bits.

    `ignored` has the pairs that are off, or is None if the engine has no matrix. `successors` maps
    a layer's earlier name to its present name.
    """

    engine: str
    bits: Mapping[str, int | None]
    ignored: Collection[frozenset[str]] | None
    notes: list[str]
    successors: Mapping[str, str] = {}


class Merged(NamedTuple):
    """The groups after an import. `renamed` maps old names to new names."""

    table: GroupMatrix
    renamed: dict[str, str]


def numbered(names: Mapping[int, str], first_number: int) -> tuple[dict[str, int], list[str]]:
    """Returns each name's bit, and notes. Repeated names get numbers, as groups must differ."""
    counts, bits, notes = Counter(names.values()), dict[str, int](), []
    for bit, name in sorted(names.items()):
        given = name
        while given in bits or (given != name and given in counts):
            given = f"{given} ({bit + first_number})"
        if given != name:
            notes.append(f'Several layers are named "{name}", so one is "{given}" here.')
        bits[given] = bit
    return bits, notes


def merged(
    old: GroupMatrix, layers: Layers, earlier: Collection[str], used: Collection[str]
) -> Merged:
    """Merges a game's layers into a scene's groups.

    `earlier` names the groups from this engine's last import, which follow the engine's changes.
    `used` names the groups that something in the file refers to.
    """
    _check(layers)
    renamed = _renames(old, layers, earlier)
    was = {renamed.get(group.name, group.name): group for group in old.groups}
    kept = [n for n in was if n not in layers.bits and (n not in earlier or n in used)]
    if len(layers.bits) + len(kept) > MAX_GROUPS:
        raise TussockError(
            f"{layers.engine}'s {len(layers.bits)} groups and this scene's {quoted(kept)} make "
            f"more than {MAX_GROUPS}. Remove some of the scene's first."
        )
    wanted = {name: was[name].bit for name in was if name in kept or name in layers.bits}
    wanted |= {name: bit for name, bit in layers.bits.items() if bit is not None}
    _refuse_clashes(layers, {name: wanted[name] for name in kept})

    table = GroupMatrix(())
    for name in [*wanted, *(name for name in layers.bits if name not in wanted)]:
        table = table.with_group(name, was[name].color if name in was else None, wanted.get(name))
    for first, second in combinations_with_replacement(table.by_name, 2):
        response = "collide"
        if first in was and second in was:
            response = old.between(was[first].bit, was[second].bit)
        if layers.ignored is not None and first in layers.bits and second in layers.bits:
            # No engine here stores which pairs notify, so that choice stays the artist's.
            is_off = frozenset((first, second)) in layers.ignored
            response = "ignore" if is_off else "notify" if response == "notify" else "collide"
        table = table.with_response(first, second, response)
    in_order = tuple(sorted(table.groups, key=lambda group: group.bit))
    return Merged(GroupMatrix(in_order, table.cells), renamed)


def _check(layers: Layers) -> None:
    for name in layers.bits:
        if not arguments.is_text(name):
            raise TussockError(
                f"The {layers.engine} name {name!a:.80} has a broken character. Rename the layer."
            )
        if len(name) > MAX_NAME_LENGTH:
            raise TussockError(
                f'The {layers.engine} name "{name[:40]}..." is over {MAX_NAME_LENGTH} characters '
                "long. Shorten it."
            )


def _renames(old: GroupMatrix, layers: Layers, earlier: Collection[str]) -> dict[str, str]:
    """Finds the renamed layers. Names match before bits, so swapped layers keep their members."""
    newcomers = {name: bit for name, bit in layers.bits.items() if name not in old.by_name}
    by_bit, renamed = {bit: name for name, bit in newcomers.items()}, dict[str, str]()
    for name, bit, _ in old.groups:
        if name not in layers.bits and (name in earlier or (name, bit) == ("Default", 0)):
            successor = by_bit.get(bit) or layers.successors.get(name)
            if successor in newcomers and successor not in renamed.values():
                renamed[name] = successor
    return renamed


def _refuse_clashes(layers: Layers, kept: dict[str, int]) -> None:
    owners = {bit: name for name, bit in layers.bits.items()}
    clashes = [
        f'"{name}" has bit {bit}, which is "{owners[bit]}"'
        for name, bit in kept.items()
        if bit in owners
    ]
    if clashes:
        raise TussockError(
            f"This scene's groups clash with {layers.engine}'s layers: {'; '.join(clashes)}. "
            "Remove those groups, or give each the name of the layer that it stands for."
        )
