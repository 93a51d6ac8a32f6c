"""Expressions for a material's alpha: a graph of scalar steps, in which constants are floats."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Floats

ALPHA = 3


@dataclass(frozen=True)
class Attribute:
    """One channel of a mesh attribute. If `name` is empty, `default` chooses the mesh's layer."""

    name: str
    default: str
    channel: int


@dataclass(frozen=True, eq=False)
class Backfacing:
    """1 on a face seen from behind, else 0."""


@dataclass(frozen=True, eq=False)
class Texel:
    """One linear channel of the image whose uid is `image`. `wrap` is the node's Extension."""

    image: int
    channel: int
    u: Value
    v: Value
    wrap: str
    smooth: bool


@dataclass(frozen=True, eq=False)
class Ramp:
    """A table of values spread evenly from 0 to 1."""

    table: Floats
    position: Value
    smooth: bool


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    arguments: tuple[Value, ...]


Value = float | Attribute | Backfacing | Texel | Ramp | Operation


def _divide(a: Any, b: Any) -> Any:
    return np.where(b != 0, np.divide(a, b), 0.0)


def _fraction(a: Any) -> Any:
    return a - np.floor(a)


# The operations have the Math node's names and rules, so an undefined result is 0.
OPERATIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "ADD": (2, np.add),
    "SUBTRACT": (2, np.subtract),
    "MULTIPLY": (2, np.multiply),
    "DIVIDE": (2, _divide),
    "MULTIPLY_ADD": (3, lambda a, b, c: a * b + c),
    "POWER": (2, lambda a, b: np.where((a >= 0) | (b == np.floor(b)), np.power(a, b), 0.0)),
    "LOGARITHM": (2, lambda a, b: np.where((a > 0) & (b > 0), _divide(np.log(a), np.log(b)), 0.0)),
    "SQRT": (1, lambda a: np.sqrt(np.maximum(a, 0.0))),
    "INVERSE_SQRT": (1, lambda a: _divide(1.0, np.sqrt(np.maximum(a, 0.0)))),
    "ABSOLUTE": (1, np.abs),
    "EXPONENT": (1, np.exp),
    "MINIMUM": (2, np.minimum),
    "MAXIMUM": (2, np.maximum),
    "LESS_THAN": (2, lambda a, b: np.less(a, b) * 1.0),
    "GREATER_THAN": (2, lambda a, b: np.greater(a, b) * 1.0),
    "SIGN": (1, np.sign),
    "COMPARE": (3, lambda a, b, c: (np.abs(a - b) <= np.maximum(c, 1e-5)) * 1.0),
    "ROUND": (1, lambda a: np.floor(a + 0.5)),
    "FLOOR": (1, np.floor),
    "CEIL": (1, np.ceil),
    "TRUNC": (1, np.trunc),
    "FRACT": (1, _fraction),
    "MODULO": (2, lambda a, b: np.where(b != 0, np.fmod(a, b), 0.0)),
    "FLOORED_MODULO": (2, lambda a, b: _fraction(_divide(a, b)) * b),
    "SNAP": (2, lambda a, b: np.floor(_divide(a, b)) * b),
    "WRAP": (3, lambda a, high, low: _fraction(_divide(a - low, high - low)) * (high - low) + low),
    "PINGPONG": (2, lambda a, b: np.abs(_fraction(_divide(a - b, 2 * b)) * 2 * b - b)),
    "SINE": (1, np.sin),
    "COSINE": (1, np.cos),
    "TANGENT": (1, np.tan),
    "RADIANS": (1, np.radians),
    "DEGREES": (1, np.degrees),
}


def inputs_of(step: Value) -> tuple[Value, ...]:
    match step:
        case Operation():
            return step.arguments
        case Texel():
            return step.u, step.v
        case Ramp():
            return (step.position,)
    return ()


def in_order(*results: Value) -> list[Value]:
    """Lists every step that the results need once, with each step after its inputs."""
    # A loop, not recursion: a chain of nodes may be longer than Python's stack is deep.
    ordered: dict[Value, None] = {}
    pending = list(results)
    while pending:
        missing = [each for each in inputs_of(pending[-1]) if each not in ordered]
        if missing:
            pending += missing
        else:
            ordered[pending.pop()] = None
    return list(ordered)


def operate(name: str, *arguments: Value) -> Value:
    """Builds an operation, or returns its result if constant arguments already decide it."""
    if all(isinstance(argument, float) for argument in arguments):
        with np.errstate(all="ignore"):
            return float(OPERATIONS[name][1](*arguments))
    if name in {"MULTIPLY", "ADD"}:
        neutral = 1.0 if name == "MULTIPLY" else 0.0
        if neutral in arguments:
            return arguments[1 - arguments.index(neutral)]
        if name == "MULTIPLY" and 0.0 in arguments:
            return 0.0
    return Operation(name, arguments)


def add(a: Value, b: Value) -> Value:
    return operate("ADD", a, b)


def subtract(a: Value, b: Value) -> Value:
    return a if b == 0.0 else operate("SUBTRACT", a, b)


def multiply(a: Value, b: Value) -> Value:
    return operate("MULTIPLY", a, b)


def clamp(value: Value, low: Value = 0.0, high: Value = 1.0) -> Value:
    return operate("MINIMUM", operate("MAXIMUM", value, low), high)


def mix(a: Value, b: Value, share: Value) -> Value:
    if a == b or share == 0.0:
        return a
    return b if share == 1.0 else add(a, multiply(subtract(b, a), share))


def weighted_sum(values: tuple[Value, ...], weights: tuple[float, ...]) -> Value:
    total: Value = 0.0
    for value, weight in zip(values, weights, strict=True):
        total = add(total, multiply(value, weight))
    return total
