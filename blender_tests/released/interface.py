"""Lists what scripts may rely on, a line for each promise. `interface.txt` has those released."""

import argparse
import inspect
from pathlib import Path

import bpy

from tools import session

RELEASED = Path(__file__).with_name("interface.txt")


def lines():
    from bl_ext.user_default.tussock import api, cli

    found = []
    for name in api.__all__:
        found += _of_value(f"api.{name}", getattr(api, name))
    for name in dir(bpy.ops.tussock):
        found += _of_operator(name)
    (commands,) = (a for a in cli._parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        for action in parser._actions:
            for flag in action.option_strings or [action.dest]:
                found.append(f"tussock {name} {flag} = {action.default!r}")
                found += [f"tussock {name} {flag} takes {each}" for each in action.choices or ()]
    return sorted(set(found))


def _of_value(name, value):
    yield name
    if inspect.isclass(value):
        yield from (
            f"{name}[{n}] is {field}" for n, field in enumerate(getattr(value, "_fields", ()))
        )
        yield from (
            f"{name}.{field}"
            for field in getattr(value, "__dataclass_fields__", ())
            if field[0] != "_"
        )
        for member in (each for each in vars(value) if each[0] != "_"):
            found = getattr(value, member)
            yield from _of_value(f"{name}.{member}", found if inspect.isroutine(found) else None)
    elif inspect.isfunction(value) or inspect.ismethod(value):
        parameters = inspect.signature(value).parameters.values()
        needed = sum(each.default is each.empty for each in parameters)
        yield from (f"{name} accepts {count}" for count in range(needed, len(parameters) + 1))
        for place, each in enumerate(parameters):
            yield f"{name}({each.name}) " + (
                "by name" if each.kind == each.KEYWORD_ONLY else f"at {place}"
            )
            yield from [f"{name}({each.name}) = {each.default!r}"] * (
                each.default is not each.empty
            )


def _of_operator(name):
    yield f"bpy.ops.tussock.{name}"
    for each in getattr(bpy.ops.tussock, name).get_rna_type().properties:
        if each.identifier not in ("rna_type", "filter_glob"):
            start = f"bpy.ops.tussock.{name}({each.identifier})"
            yield f"{start} is {each.type}"
            if hasattr(each, "default") and not getattr(each, "is_array", False):
                yield f"{start} = {each.default!r}"
            yield from (
                f"{start} takes {item.identifier}" for item in getattr(each, "enum_items", ())
            )


def main(_arguments):
    """Adds today's promises to the file. It never takes one out."""
    session.install()
    known = RELEASED.read_text().splitlines() if RELEASED.exists() else []
    RELEASED.write_text("".join(f"{line}\n" for line in sorted({*known, *lines()})))
    return 0
