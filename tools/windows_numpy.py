"""Makes the installed extension meet NumPy 1.x as it is on Windows, where a C long has 32 bits.

There, integers that nobody gave a dtype are 32 bits, and `np.int32` is a long, which
`foreach_get` and `foreach_set` do not recognise. Modules are changed as they are imported, so the
files stay as shipped. Calls are imitated, but operators are not: `flags * 2` still has 64 bits.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from .session import EXTENSION

_REDUCTIONS = {"sum", "cumsum", "prod", "cumprod"}
# These give an intp, which has 64 bits there too.
_INDEXING = {
    *("argmax", "argmin", "argpartition", "argsort", "argwhere", "bincount", "count_nonzero"),
    *("digitize", "flatnonzero", "lexsort", "nanargmax", "nanargmin", "searchsorted"),
}
# Where only some of the arguments decide the result's dtype.
_DECIDING = {
    "full": slice(1, 2),
    "indices": slice(0),
    "repeat": slice(1),
    "tile": slice(1),
    "where": slice(1, None),
}
_HOOK = "_windows_numpy"


class SlowPathError(AssertionError):
    """Blender copied an array one item at a time."""


def imitate() -> None:
    """Call this before the extension is imported."""
    if not np.__version__.startswith("1."):
        raise SystemExit("NUMPY=windows needs NumPy 1.x. Add BPY=4.5 or BPY=4.2.")
    sys.meta_path.insert(0, _Importer())


def c_long(name: str = "int32") -> np.dtype[Any]:
    """Naming the byte order gives an equal dtype with another buffer format, as a long has."""
    # A new one each time, since `searchsorted` resets the byte order of the one that it meets.
    return np.dtype(name).newbyteorder("<")


def calling(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """What the changed modules call in place of `function`."""
    if name.startswith("foreach_"):
        return lambda *given: fast_only(function, *given)
    owner = getattr(function, "__self__", None)
    own = (owner,) if isinstance(owner, np.ndarray | np.generic) else ()

    def call(*given: Any, **named: Any) -> Any:
        given = tuple(c_long() if each is int else each for each in given)
        named = {key: c_long() if each is int else each for key, each in named.items()}
        result = function(*given, **named)
        if not _is_wide(result) or isinstance(result, list | tuple) or "out" in named:
            return result
        if any(isinstance(each, type | np.dtype | str) for each in (*given, named.get("dtype"))):
            return result
        if _is_wide([*own, *given[_DECIDING.get(name, slice(None))], *named.values()]):
            return result
        narrow = result.astype(c_long("int32" if result.dtype.kind == "i" else "uint32"))
        # A total wraps round, but a Python integer that is too large gets 64 bits.
        return narrow if name in _REDUCTIONS or np.array_equal(narrow, result) else result

    return call


def fast_only(foreach: Callable[..., None], *given: Any) -> None:
    """Call a real `foreach_get` or `foreach_set`, and fail unless Blender took the whole buffer."""
    *names, values = given
    watched = np.asarray(values).view(_Watched)
    foreach(*names, watched)
    if watched.was_indexed:
        raise SlowPathError(f"{names} was given the buffer format {memoryview(values).format!r}.")


class _Watched(np.ndarray[Any, Any]):
    was_indexed = False

    def __getitem__(self, place: Any) -> Any:
        self.was_indexed = True
        return super().__getitem__(place)

    def __setitem__(self, place: Any, value: Any) -> None:
        self.was_indexed = True
        super().__setitem__(place, value)


def _is_wide(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_wide, value))
    return isinstance(value, np.ndarray | np.generic) and value.dtype in (np.int64, np.uint64)


class _Redirect(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.Call:
        called = node.func
        self.generic_visit(node)
        if not isinstance(called, ast.Attribute):
            return node
        node.func, name = called, called.attr
        is_method = name in {*_REDUCTIONS, "astype", "foreach_get", "foreach_set"}
        if is_method or (_is_numpys(called) and name not in _INDEXING and "int" not in name):
            node.func = _call_here("calling", called, ast.Constant(name))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if _is_numpys(node) and node.attr in ("int32", "uint32"):
            return _call_here("c_long", ast.Constant(node.attr))
        return self.generic_visit(node)


def _call_here(name: str, *given: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name(_HOOK, ast.Load()), name, ast.Load()), list(given), [])


def _is_numpys(node: ast.Attribute) -> bool:
    return isinstance(node.value, ast.Name) and node.value.id == "np"


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        tree = _Redirect().visit(ast.parse(self.get_data(self.path)))
        code: CodeType = compile(
            ast.fix_missing_locations(tree), self.path, "exec", dont_inherit=True
        )
        return code

    def exec_module(self, module: ModuleType) -> None:
        setattr(module, _HOOK, sys.modules[__name__])
        super().exec_module(module)


class _Importer:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(EXTENSION) else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec
