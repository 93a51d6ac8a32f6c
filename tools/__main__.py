"""The commands behind the Makefile."""

from __future__ import annotations

import argparse
import subprocess
import sys

from . import blenders, engines, environments
from .build import build
from .locations import ROOT

# Each command's module, and how many minutes it may take. Tests have a limit each instead.
_HEADLESS = {
    "demo": ("tools.demo", 40),
    "demo-godot": ("tools.demo_godot", 40),
    "test": ("blender_tests.runner", None),
    "bench": ("benchmarks.runner", 90),
    "stress": ("blender_tests.stress.long_run", 40),
    "film": ("tools.film", 60),
    "node-groups": ("tools.node_groups", 10),
    "interface": ("blender_tests.released.interface", 40),
}
_WINDOWED = {
    "test-viewport": "blender_tests.viewport.runner",
    "bench-viewport": "benchmarks.in_window",
    "pictures": "tools.pictures",
}
_GDSCRIPT_FOLDERS = "addon", "tools", "blender_tests", "benchmarks"


def _lint() -> None:
    programs = environments.lint_python().parent
    for program, *arguments in (
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports"],
        ["gdlint", *_GDSCRIPT_FOLDERS],
        ["gdformat", "--check", *_GDSCRIPT_FOLDERS],
    ):
        if status := subprocess.run([programs / program, *arguments], cwd=ROOT).returncode:
            raise SystemExit(status)


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tools")
    parser.add_argument("--blender", help='an executable, "debian" or "debian-unstable"')
    parser.add_argument("--bpy", choices=sorted(environments.WHEELS), help="a wheel's version")
    parser.add_argument("--numpy", choices=["windows"], help="a system for the tests to imitate")
    parser.add_argument("--only", choices=["version"], help="a part of the tests to run")
    parser.add_argument("command", choices=["build", "lint", *_HEADLESS, *_WINDOWED])
    parser.add_argument("arguments", nargs="*")
    options = parser.parse_intermixed_args()
    if (options.numpy or options.only) and options.command != "test":
        parser.error("NUMPY and ONLY are for `make test`")
    if options.command == "lint":
        _lint()
        return

    if options.command == "node-groups":
        options.bpy = "4.2"
    python = environments.wheel_python(options.bpy or environments.default_wheel())
    archive = build(python)
    print(f"Built {archive.relative_to(ROOT)}", flush=True)
    if options.command in _WINDOWED:
        windowed = blenders.executable(options.blender or "debian")
        windowed.run(_WINDOWED[options.command], options.arguments, window=True)
    elif options.command != "build":
        module, minutes = _HEADLESS[options.command]
        blender = (
            blenders.executable(options.blender) if options.blender else blenders.wheel(options.bpy)
        )
        if options.command == "test" and sys.platform == "linux":
            engines.set_up(python)
        flags = ["--windows-numpy"] if options.numpy else []
        if options.only:
            flags.append("--version-dependent")
        if options.command == "test" and not options.arguments:
            blender.run_in_halves(module, flags)
        else:
            blender.run(module, [*flags, *options.arguments], minutes=minutes)


_main()
