"""Rules for the source that ruff has no check for."""

import ast
from collections import Counter

import pytest

from tools.locations import ROOT

SOURCE = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
    for folder in ("addon", "tools", "benchmarks")
    for path in (ROOT / folder).rglob("*.py")
}


def is_a_truth_value(node):
    if isinstance(node, ast.Call):
        return is_a_truth_value(node.func)
    name = getattr(node, "id", None) or getattr(node, "attr", "")
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    is_named_so = name == "bool" or name.lstrip("_").startswith(("is_", "has_", "use_", "show_"))
    return is_negation or is_named_so or isinstance(node, ast.Compare | ast.BoolOp)


def is_a_list_times_a_bool(node):
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.Mult):
        return False
    is_text = isinstance(node.left, ast.Constant) and isinstance(node.left.value, str)
    is_sequence = is_text or isinstance(node.left, ast.List | ast.Tuple | ast.JoinedStr)
    return is_sequence and is_a_truth_value(node.right)


def is_a_for_that_stands_for_an_if(node):
    if not isinstance(node, ast.For | ast.comprehension):
        return False
    text = ast.unparse(node.iter)
    is_single = isinstance(node.iter, ast.List | ast.Tuple) and len(node.iter.elts) == 1
    return is_single or text.endswith((" else ()", " else []", "[:1]"))


@pytest.mark.parametrize(
    ("is_unclear", "example"),
    [
        (is_a_list_times_a_bool, "names = ['a'] * is_on"),
        (is_a_for_that_stands_for_an_if, "for each in things if is_on else (): pass"),
    ],
)
def test_a_condition_is_written_as_an_if(is_unclear, example):
    assert any(map(is_unclear, ast.walk(ast.parse(example))))
    found = (
        f"{path}:{getattr(node, 'iter', node).lineno}"
        for path, tree in SOURCE.items()
        for node in filter(is_unclear, ast.walk(tree))
    )
    assert sorted(found) == []


def test_no_two_classes_share_a_name():
    nodes = (node for tree in SOURCE.values() for node in ast.walk(tree))
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert len(names) > 200
    assert [name for name, count in names.items() if count > 1] == []
