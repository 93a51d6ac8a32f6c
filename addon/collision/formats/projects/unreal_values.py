"""Unreal's text for a struct or an array, such as (Name="Pawn",List=((A=1),(A=2)))."""

from __future__ import annotations

import re
from typing import NamedTuple

from . import text

_MAX_DEPTH = 8
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[(),=]|[^(),="]+|"')


class Struct(NamedTuple):
    """A bracketed value. `fields` is keyed in lower case, and `items` has the unkeyed values."""

    fields: dict[str, str | Struct]
    items: list[str | Struct]

    def word(self, key: str, default: str = "") -> str:
        value = self.fields.get(key.lower(), "")
        if not isinstance(value, str):
            raise ValueError(f"{key} is a list")
        return value or default

    def structs(self, key: str) -> list[Struct]:
        value = self.fields.get(key.lower()) or Struct({}, [])
        if isinstance(value, str) or value.fields or any(isinstance(v, str) for v in value.items):
            raise ValueError(f"{key} is no list in brackets")
        return [each for each in value.items if isinstance(each, Struct)]


def parse(value: str) -> Struct:
    """Parses a bracketed value. Raises `ValueError` if the text is malformed."""
    tokens = [token for each in _TOKEN.findall(value) if (token := each.strip())][::-1]
    if not tokens or tokens.pop() != "(":
        raise ValueError("it does not start with a bracket")
    return _rest_of_struct(tokens, 1)


def _rest_of_struct(tokens: list[str], depth: int) -> Struct:
    if depth > _MAX_DEPTH:
        raise ValueError(f"its brackets are over {_MAX_DEPTH} deep")
    found, key = Struct({}, []), None
    while tokens:
        token = tokens.pop()
        if token == ")":
            return found
        if token == '"':
            raise ValueError("a quotation is not closed")
        if token == ",":
            key = None
        elif tokens[-1:] == ["="]:
            key = token.lower()
            tokens.pop()
        else:
            word = text.unescaped(token[1:-1]) if token.startswith('"') else token
            value = _rest_of_struct(tokens, depth + 1) if token == "(" else word
            if key is None:
                found.items.append(value)
            else:
                found.fields[key] = value
    raise ValueError("a bracket is not closed")
