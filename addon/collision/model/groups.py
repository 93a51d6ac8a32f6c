"""Named groups and the matrix between them."""

from __future__ import annotations

import colorsys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ...core import arguments
from ...core.errors import InvalidArgumentError, TussockError

MAX_GROUPS = 32
MAX_NAME_LENGTH = 128
RESPONSES = ("ignore", "collide", "notify")

# One digit for each pair of bits, so that the matrix cannot be asymmetric.
ALL_COLLIDE = "1" * (MAX_GROUPS * (MAX_GROUPS + 1) // 2)

Color = tuple[float, float, float]


class Group(NamedTuple):
    """A collision group: its name, the index of its bit (0 to 31), and its sRGB overlay colour."""

    name: str
    bit: int
    color: Color


def color_for(bit: int) -> Color:
    """Returns a bit's default colour. Hue steps of the golden angle keep neighbours distinct."""
    hue, saturation = (0.55 + bit * 0.381966) % 1, (0.75, 0.9, 0.5)[bit % 3]
    red, green, blue = colorsys.hsv_to_rgb(hue, saturation, 0.95)
    return round(red, 3), round(green, 3), round(blue, 3)


@dataclass(frozen=True)
class GroupMatrix:
    """The groups in the artist's order, and their responses. Each change returns a new matrix."""

    groups: tuple[Group, ...] = (Group("Default", 0, color_for(0)),)
    cells: str = ALL_COLLIDE

    @cached_property
    def by_name(self) -> dict[str, Group]:
        return {group.name: group for group in self.groups}

    def group(self, name: Any) -> Group:
        if isinstance(name, str) and name in self.by_name:
            return self.by_name[name]
        known = ", ".join(f'"{each}"' for each in self.by_name)
        raise InvalidArgumentError(f"There is no group {name!r:.80}. Add it, or use {known}.")

    def between(self, first_bit: int, second_bit: int) -> str:
        return RESPONSES[int(self.cells[_cell(first_bit, second_bit)])]

    def response(self, first: Any, second: Any) -> str:
        return self.between(self.group(first).bit, self.group(second).bit)

    def mask(self, names: Iterable[str]) -> int:
        """Returns the bits of the named groups. Unknown names are skipped."""
        return sum({1 << self.by_name[name].bit for name in names if name in self.by_name})

    @cached_property
    def collide_masks(self) -> dict[int, int]:
        return self._masks("collide", "notify")

    @cached_property
    def notify_masks(self) -> dict[int, int]:
        return self._masks("notify")

    def with_response(self, first: Any, second: Any, response: Any) -> GroupMatrix:
        digit = str(RESPONSES.index(arguments.choice(response, "response", RESPONSES)))
        cell = _cell(self.group(first).bit, self.group(second).bit)
        return replace(self, cells=self.cells[:cell] + digit + self.cells[cell + 1 :])

    def with_group(
        self, name: Any, color: Color | None = None, bit: int | None = None
    ) -> GroupMatrix:
        """Adds a group that collides with everything, on `bit` or else the lowest free bit."""
        self._check_new(name)
        free = sorted(set(range(MAX_GROUPS)) - {group.bit for group in self.groups})
        if not free:
            raise TussockError(
                f'Cannot add "{name}": a filter word has only {MAX_GROUPS} bits, and each is '
                "a group's. Remove a group first."
            )
        bit = bit if bit is not None and bit in free else free[0]
        cells = list(self.cells)
        for other in range(MAX_GROUPS):
            cells[_cell(bit, other)] = "1"
        return GroupMatrix(
            (*self.groups, Group(name, bit, color or color_for(bit))), "".join(cells)
        )

    def without(self, name: Any) -> GroupMatrix:
        gone = self.group(name)
        if len(self.groups) == 1:
            raise TussockError(f'"{name}" is the only group. Rename it, or add another first.')
        return replace(self, groups=tuple(group for group in self.groups if group != gone))

    def renamed(self, name: Any, new_name: Any) -> GroupMatrix:
        group = self.group(name)
        if new_name != name:
            self._check_new(new_name)
        return self._with_changed(group._replace(name=new_name))

    def recolored(self, name: Any, color: Any) -> GroupMatrix:
        return self._with_changed(self.group(name)._replace(color=checked_color(color)))

    def moved(self, name: Any, index: Any) -> GroupMatrix:
        group = self.group(name)
        rest = [each for each in self.groups if each != group]
        rest.insert(arguments.integer(index, "place", 0, len(rest)), group)
        return replace(self, groups=tuple(rest))

    def keeping(self, old: GroupMatrix, names: Iterable[str]) -> GroupMatrix:
        """Adds the named groups of `old`, each on its old bit if that bit is free."""
        taken = {group.bit for group in self.groups}
        kept = [old.group(name) for name in names if name not in self.by_name]
        if len(self.groups) + len(kept) > MAX_GROUPS:
            listed = ", ".join(f'"{group.name}"' for group in kept)
            raise TussockError(
                f"These {len(self.groups)} groups and those in use ({listed}) make more than "
                f"{MAX_GROUPS}. Remove some of those first."
            )
        table = self
        for group in sorted(kept, key=lambda group: group.bit in taken):
            table = table.with_group(group.name, group.color, group.bit)
            for other in table.by_name.keys() & old.by_name.keys():
                table = table.with_response(group.name, other, old.response(group.name, other))
        return table

    def _with_changed(self, group: Group) -> GroupMatrix:
        return replace(self, groups=tuple(group if g.bit == group.bit else g for g in self.groups))

    def _masks(self, *responses: str) -> dict[int, int]:
        bits = [group.bit for group in self.groups]
        return {a: sum(1 << b for b in bits if self.between(a, b) in responses) for a in bits}

    def _check_new(self, name: Any) -> None:
        if not arguments.is_text(name) or not name.strip() or len(name) > MAX_NAME_LENGTH:
            raise InvalidArgumentError(
                f"A group's name must be text of 1 to {MAX_NAME_LENGTH} characters, "
                f"not {name!r:.80}."
            )
        if name in self.by_name:
            raise InvalidArgumentError(f'There is already a group "{name}". Choose another name.')


def checked_color(color: Any) -> Color:
    red, green, blue = (
        arguments.number(c, "color", 0, 1) for c in arguments.vector(color, "color")
    )
    return red, green, blue


def _cell(first_bit: int, second_bit: int) -> int:
    low, high = sorted((first_bit, second_bit))
    return high * (high + 1) // 2 + low
