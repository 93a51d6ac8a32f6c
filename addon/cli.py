"""The command line: `blender --command tussock ...`, or `tussock ...` from pip."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from .spatial.errors import TussockError

_FOUND_PROBLEMS, _FAILED = 1, 2

_command: Any = None


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0, or 1 if the check found errors, or 2 if the command could not be carried out."""
    try:
        options = _parser().parse_args(argv)
    except SystemExit as leaving:
        return int(leaving.code or 0)
    try:
        with _blenders_output_on_stderr():
            lines, status = options.action(_open(options.file, options.scene), options)
    except TussockError as error:
        print(f"Error: {error}", file=sys.stderr)
        return _FAILED
    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding), flush=True)
    return int(status)


def run() -> NoReturn:
    """For pip's script. Blender 4's wheels can hang or crash in their own shutdown."""
    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def register() -> None:
    global _command
    _command = import_module("bpy").utils.register_cli_command("tussock", main)


def unregister() -> None:
    import_module("bpy").utils.unregister_cli_command(_command)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tussock", description="Tussock, for a build machine.")
    commands = parser.add_subparsers(required=True, metavar="command")
    export = commands.add_parser("export", help="write the level's collision as JSON")
    check = commands.add_parser("check", help="list collision problems; exit with 1 on errors")
    for command, action in (export, _export), (check, _check):
        command.set_defaults(action=action)
        command.add_argument("file", help="the .blend file, which is never changed")
        command.add_argument("--scene", help="a scene other than the one it was saved in")
        command.add_argument("--json", action="store_true", help="print the result as JSON")
    export.add_argument("-o", "--output", help="by default, the file's name with .json")
    export.add_argument("--header", metavar="PATH", help="also write a C++ header")
    export.add_argument("--layout", choices=("mask", "sdk", "notify"), default="mask")
    export.add_argument("--up", choices=("Z", "Y"), default="Z", type=str.upper)
    export.add_argument("--units", choices=("m", "cm"), default="m")
    export.add_argument("--ignored-pairs", choices=("suppress", "kill"), default="suppress")
    export.add_argument("--strict", action="store_true", help="exit with 1 if anything was lost")
    check.add_argument("--strict", action="store_true", help="exit with 1 on warnings too")
    return parser


def _open(file: str, scene: str | None) -> Any:
    try:
        bpy = import_module("bpy")
    except ImportError:
        raise TussockError("This needs Blender. Install it with: pip install bpy") from None
    api = import_module(".api", __package__)
    api.register()
    if not os.path.isfile(file):
        raise TussockError(f"There is no file {file}.")
    try:
        bpy.ops.wm.open_mainfile(filepath=os.path.abspath(file), use_scripts=False)
    except RuntimeError as error:
        reason = str(error).strip().removeprefix("Error: ")
        raise TussockError(f"Blender cannot open {file}: {reason}") from None
    if scene is not None and scene not in bpy.data.scenes:
        known = ", ".join(f'"{name}"' for name in bpy.data.scenes.keys())  # noqa: SIM118
        raise TussockError(f'{file} has no scene "{scene}". It has {known}.')
    return api.collision(None if scene is None else bpy.data.scenes[scene])


def _export(world: Any, options: argparse.Namespace) -> tuple[list[str], int]:
    result = world.export(
        options.output or Path(options.file).with_suffix(".json"),
        options.layout,
        up=options.up,
        units=options.units,
        header=options.header,
        ignored_pairs=options.ignored_pairs,
    )
    paths, status = (
        list(map(str, result.paths)),
        _FOUND_PROBLEMS * (options.strict and bool(result.notes)),
    )
    if options.json:
        return [json.dumps(result._asdict() | {"paths": paths}, indent=1)], status
    summary = f"Shapes: {result.shapes:,}. Wrote {' and '.join(paths)}"
    return [*(f"note: {note}" for note in result.notes), summary], status


def _check(world: Any, options: argparse.Namespace) -> tuple[list[str], int]:
    problems = world.check()
    errors = sum(problem.severity == "error" for problem in problems)
    counts = {"errors": errors, "warnings": len(problems) - errors}
    status = _FOUND_PROBLEMS * bool(errors or (options.strict and problems))
    if options.json:
        return [
            json.dumps(counts | {"problems": [p._asdict() for p in problems]}, indent=1)
        ], status
    lines = [f"{problem.severity}: {problem.message}" for problem in problems]
    return [*lines, "Errors: {errors:,}. Warnings: {warnings:,}.".format(**counts)], status


@contextmanager
def _blenders_output_on_stderr() -> Iterator[None]:
    """Blender prints as it loads, which would spoil the JSON."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        with suppress(OSError, TypeError):
            ctypes = import_module("ctypes")
            ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)
