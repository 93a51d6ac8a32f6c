"""A game's collision layers, and how they join a scene's groups."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import combinations_with_replacement
from typing import NamedTuple

from ...core import arguments
from ...core.errors import TussockError
from ...core.messages import quoted
from .groups import LONGEST_NAME, MAX_GROUPS, GroupMatrix


class Layers(NamedTuple):
    """`bits` is by name, with None where the engine has no bits.

    `ignored` has the pairs that are off, or is None where the engine has no matrix.
    `successors` maps a layer's earlier name to its present one.
    """

    engine: str
    bits: Mapping[str, int | None]
    ignored: Collection[frozenset[str]] | None
    notes: list[str]
    successors: Mapping[str, str] = {}


class Merged(NamedTuple):
    """`renamed` maps old names to new ones."""

    table: GroupMatrix
    renamed: dict[str, str]


def numbered(names: Mapping[int, str], first_number: int) -> tuple[dict[str, int], list[str]]:
    """Bits by name, with notes. Engines allow two layers one name, and groups do not."""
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
    """`earlier` has the groups that this engine gave before, which follow its changes."""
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
                f"The {layers.engine} name {name!a:.80} has a broken character. Save the file as "
                "UTF-8."
            )
        if len(name) > LONGEST_NAME:
            raise TussockError(
                f'The {layers.engine} name "{name[:40]}..." is over {LONGEST_NAME} characters '
                "long. Shorten it."
            )


def _renames(old: GroupMatrix, layers: Layers, earlier: Collection[str]) -> dict[str, str]:
    """A name is matched first, so that layers which swap places keep their members."""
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
