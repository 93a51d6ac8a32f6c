"""`api` shows only what docs/scripting.md promises, with types and docstrings."""

import dataclasses
import inspect
import re
import typing

import pytest
from bl_ext.user_default.tussock import api

from tools.locations import ROOT

GUIDE = (ROOT / "docs" / "scripting.md").read_text()
# Scripts unpack these, so they stay tuples or keep their positional fields. Never add to this.
FIRST_RESULTS = {
    *("Collider", "Elements", "Explanation", "Export", "ForceBake", "Group", "Hit", "Hits"),
    *("IdImage", "Import", "IndexSummary", "Instance", "Instances", "LevelExport", "LoadReport"),
    *("PairReport", "Preview", "Problem", "Removal", "Selection", "View"),
}
HANDLES = {"CollisionWorld", "Foliage", "FoliageSpecies", "Picker", "TussockError"}
CLASSES = {name: value for name in api.__all__ if inspect.isclass(value := getattr(api, name))}


def functions():
    """The module's functions, and the methods and properties that the guide names."""
    found = {name: getattr(api, name) for name in api.__all__ if name not in CLASSES}
    for name, kind in CLASSES.items():
        for member, value in vars(kind).items():
            value = getattr(value, "fget", None) or getattr(value, "__func__", value)
            if member[0] != "_" and inspect.isfunction(value) and is_documented(member):
                found[f"{name}.{member}"] = value
    return found


def is_documented(name):
    return bool(re.search(rf"[`.]{name}\b", GUIDE))


def holds_any(hint):
    parts = hint if isinstance(hint, list) else typing.get_args(hint)
    # NumPy's own aliases use Any for shapes and dtypes.
    return hint is typing.Any or ("numpy" not in repr(hint) and any(map(holds_any, parts)))


def test_the_module_shows_only_its_documented_names():
    assert dir(api) == sorted(api.__all__)
    assert [name for name in api.__all__ if not is_documented(name)] == []


@pytest.mark.parametrize("name", sorted(HANDLES - {"TussockError"}))
def test_each_public_member_of_a_handle_is_documented(name):
    members = [each for each in vars(CLASSES[name]) if each[0] != "_"]
    assert len(members) > 10
    assert [each for each in members if not is_documented(each)] == []


def test_each_function_has_a_docstring_and_real_types():
    found = functions()
    assert len(found) > 70
    assert [name for name, each in found.items() if not inspect.getdoc(each)] == []
    hints = {name: typing.get_type_hints(each) for name, each in found.items()}
    assert [f"{n}({k})" for n, own in hints.items() for k, v in own.items() if holds_any(v)] == []


def test_a_new_result_is_a_keyword_only_dataclass():
    """Fields can then be added in any release."""
    assert CLASSES.keys() >= FIRST_RESULTS | HANDLES
    for name in CLASSES.keys() - FIRST_RESULTS - HANDLES:
        assert all(field.kw_only for field in dataclasses.fields(CLASSES[name])), name
