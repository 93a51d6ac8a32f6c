"""Checks a document against the published schema."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

PATH = Path(__file__).with_name("level.schema.json")


def first_fault(document: Any) -> str | None:
    """Returns where and how a document breaks the schema, such as `shapes[3].query is missing`."""
    # Imported late, so that enabling Tussock does not wait for the package.
    from fastjsonschema import JsonSchemaValueException

    try:
        _validator()(document)
    except JsonSchemaValueException as error:
        return _describe(error).removeprefix("data.")
    return None


def _describe(error: Any) -> str:
    rule = error.definition
    if error.rule == "required":
        missing = next(key for key in rule["required"] if key not in error.value)
        return f"{error.name}.{missing} is missing"
    if error.rule in ("minimum", "maximum"):
        return f"{error.name} must be from {rule['minimum']} to {rule['maximum']}"
    return str(error.message)


@cache
def _validator() -> Callable[[Any], object]:
    import fastjsonschema

    schema = json.loads(PATH.read_bytes())
    definitions = schema.pop("definitions")

    # For each `$ref`, fastjsonschema makes a call and formats a path, even for a valid number.
    def inlined(rule: Any) -> Any:
        if not isinstance(rule, dict):
            return rule
        if "$ref" in rule:
            return inlined(definitions[rule["$ref"].rpartition("/")[2]])
        return {key: inlined(value) for key, value in rule.items()}

    validator: Callable[[Any], object] = fastjsonschema.compile(inlined(schema))
    return validator
