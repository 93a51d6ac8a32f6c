"""Checks a document against the published schema. It knows only the keywords used there."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

PATH = Path(__file__).with_name("level.schema.json")

_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "null": (type(None),),
}


def first_fault(document: Any) -> str | None:
    """Where it breaks the schema and how, such as `shapes[3].query is missing`."""
    fault = _fault(document, _schema())
    return fault and (fault[1:] if fault[0] == "." else f"it{fault}")


@cache
def _schema() -> Any:
    return json.loads(PATH.read_text(encoding="utf-8"))


def _fault(value: Any, rule: Any) -> str | None:
    if "$ref" in rule:
        rule = _schema()["definitions"][rule["$ref"].rpartition("/")[2]]
    if "enum" in rule and value not in rule["enum"]:
        return f" must be one of {', '.join(map(json.dumps, rule['enum']))}"
    if "type" in rule:
        names = [rule["type"]] if isinstance(rule["type"], str) else rule["type"]
        if not any(type(value) in _TYPES[name] for name in names):
            return f" must be of type {' or '.join(names)}"
    if "minimum" in rule and value is not None and not rule["minimum"] <= value <= rule["maximum"]:
        return f" must be from {rule['minimum']} to {rule['maximum']}"
    if isinstance(value, list):
        return _fault_in_array(value, rule)
    return _fault_in_object(value, rule) if isinstance(value, dict) else None


def _fault_in_array(items: list[Any], rule: Any) -> str | None:
    if not rule.get("minItems", 0) <= len(items) <= rule.get("maxItems", len(items)):
        return f" cannot have {len(items)} items"
    for place, item in enumerate(items):
        if fault := _fault(item, rule["items"]):
            return f"[{place}]{fault}"
    return None


def _fault_in_object(members: dict[str, Any], rule: Any) -> str | None:
    for key in rule.get("required", ()):
        if key not in members:
            return f".{key} is missing"
    for key, inner in rule.get("properties", {}).items():
        if key in members and (fault := _fault(members[key], inner)):
            return f".{key}{fault}"
    for case in rule.get("allOf", ()):
        if not _fault(members, case["if"]) and (fault := _fault(members, case["then"])):
            return fault
    return None
