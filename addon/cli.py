"""The command line: `blender --command tussock ...`, or `tussock ...` from pip."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from .core.errors import TussockError, message_of
from .core.messages import quoted

_FOUND_PROBLEMS, _FAILED = 1, 2

_FITS = "auto box sphere capsule cylinder convex decomposed trunk mesh"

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
    except (TussockError, MemoryError) as error:
        print(f"Error: {message_of(error)}", file=sys.stderr)
        return _FAILED
    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding), flush=True)
    return int(status)


def run() -> NoReturn:
    """Runs pip's `tussock` script. Skips Python's shutdown, where Blender 4's wheels can hang."""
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

    def command(name: str, action: Any, summary: str, strict: str = "if anything was lost") -> Any:
        made = commands.add_parser(name, help=summary, description=summary)
        made.set_defaults(action=action)
        made.add_argument("file", help="the .blend file to read")
        made.add_argument("--scene", help="by default, the scene that was open on saving")
        made.add_argument("--json", action="store_true", help="print the result as JSON")
        made.add_argument("--strict", action="store_true", help=f"exit with 1 {strict}")
        return made.add_argument

    layouts = {"choices": ("mask", "sdk", "notify"), "default": "mask"}
    details = {"choices": ("render", "viewport"), "default": "render"}
    frames = {"nargs": 2, "type": int, "metavar": ("FIRST", "LAST")}
    command("check", _check, "list collision problems; exit with 1 on errors", "on warnings too")

    add = command("export", _export, "write the level's collision as JSON")
    add("-o", "--output", help="by default, the file's name with .json")
    add("--header", metavar="PATH", help="also write a C++ header")
    add("--layout", **layouts)
    add("--detail", **details)
    add("--up", choices=("Z", "Y"), default="Z", type=str.upper)
    add("--units", choices=("m", "cm"), default="m")
    add("--ignored-pairs", choices=("suppress", "kill"), default="suppress")

    add = command(
        "export-level", _export_level, "write glTF, FBX or USD, with collision and plants"
    )
    add(
        "-o",
        "--output",
        help="its suffix chooses the format; by default, the file's name with .glb or .fbx",
    )
    add("--engine", choices=("generic", "godot", "unity", "unreal"), default="generic")
    add("--draw-distance", type=float, metavar="LENGTH", help="for Godot's scatters")
    add("--replace-edited", action="store_true", help="replace edited files in addons/tussock")
    add("--object", action="append", metavar="NAME", help="only this object; may be repeated")
    add("--animation", action="store_true", help="write the objects' animation too")
    add("--detail", **details)
    add("--instances", choices=("auto", "nodes", "gpu"), default="auto", help="for glTF")
    add("--no-collision", action="store_true", help="leave out the colliders' data")
    add("--layout", **layouts)
    add("--no-foliage", action="store_true", help="leave out the plants' shader data")
    add("--first-uv", type=int, default=2, metavar="SET", help="where that data starts, from 0")
    add("--color-first", action="store_true", help="put that data ahead of a mesh's own colours")
    add("--chunk-size", type=float, metavar="WIDTH", help="cut merged plants into squares")
    add("--bends", action="store_true", help="also write each plant's bend at each frame")
    add("--frames", **frames, help="for --bends; by default, the scene's")

    add = command("bake-forces", _bake_forces, "write what moves the plants as a force texture")
    add("-o", "--output", help="by default, the file's name with _forces.json")
    add("--object", metavar="NAME", help="the plants, if several objects have foliage")
    add("--size", type=int, default=256, metavar="PIXELS")
    add("--frames", **frames, help="by default, the scene's")
    add("--area", nargs=4, type=float, metavar=("X0", "Y0", "X1", "Y1"), help="two corners")
    add("--image", choices=("png8", "png16", "exr"), default="png16")
    add("--flipbook", action="store_true", help="all frames in one image")

    add = command("fit", _fit, "fit a collider to each mesh of a kit")
    add("-o", "--output", required=True, help="the .blend file to save, which may be the same")
    add("--shape", choices=_FITS.split(), default="auto")
    add("--object", action="append", metavar="NAME", help="only this object; may be repeated")
    add("--collection", action="append", metavar="NAME", help="only its meshes; may be repeated")
    add("--max-parts", type=int, default=16, metavar="COUNT")
    add("--max-points", type=int, default=32, metavar="COUNT", help="for each hull")
    add("--tolerance", type=float, metavar="LENGTH", help="by default, 10 cm or 4%% of the size")
    add("--adopt", action="store_true", help="adopt existing collision first, and fit the rest")

    add = command("import-groups", _import_groups, "take the groups from a game's project")
    add("project", help="a Unity, Godot or Unreal project's folder or file, or an exported JSON")
    add("-o", "--output", required=True, help="the .blend file to save, which may be the same")
    return parser


def _open(file: str, scene: str | None) -> Any:
    try:
        bpy = import_module("bpy")
    except ImportError:
        raise TussockError("This needs Blender. Install it with: pip install bpy") from None
    api = _api()
    api.register()
    if not os.path.isfile(file):
        raise TussockError(f"There is no file {file}.")
    try:
        bpy.ops.wm.open_mainfile(filepath=os.path.abspath(file), use_scripts=False)
    except RuntimeError as error:
        raise TussockError(f"Blender cannot open {file}: {_reason(error)}") from None
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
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
        detail=options.detail,
    )
    return _reported(result, f"Shapes: {result.shapes:,}", options)


def _export_level(world: Any, options: argparse.Namespace) -> tuple[list[str], int]:
    suffix = ".fbx" if options.engine in ("unity", "unreal") else ".glb"
    result = _api().export_level(
        options.output or Path(options.file).with_suffix(suffix),
        scene=world.scene,
        objects=options.object and [_object(world.scene, name) for name in options.object],
        collision=not options.no_collision,
        foliage=not options.no_foliage,
        **_given(
            options,
            "animation detail instances layout first_uv color_first chunk_size bends frames "
            "engine draw_distance replace_edited",
        ),
    )
    counts = (f"{name.title()}: {getattr(result, name):,}" for name in result._fields[1:-1])
    return _reported(result, ". ".join(counts), options)


def _bake_forces(world: Any, options: argparse.Namespace) -> tuple[list[str], int]:
    objects = [_object(world.scene, options.object)] if options.object else world.scene.objects
    found = list(filter(None, map(_api().foliage, objects)))
    if len(found) != 1:
        names = quoted(each.object.name for each in found)
        raise TussockError(
            f"Choose one of {names} with --object." if found else "There is no foliage to bake for."
        )
    shown = 0

    def show(share: float) -> None:
        nonlocal shown
        if int(share * 10) > shown:
            shown = int(share * 10)
            print(f"Baking: {shown * 10}%", file=sys.stderr, flush=True)

    source = Path(options.file)
    with import_module(".blender.temporary", __package__).in_scene(world.scene):
        result = found[0].bake_force_texture(
            options.output or source.with_name(f"{source.stem}_forces.json"),
            area=options.area and (options.area[:2], options.area[2:]),
            progress=show,
            **_given(options, "size frames image flipbook"),
        )
    return _reported(result, f"Strongest force: {result.scale:.4g}", options)


def _fit(world: Any, options: argparse.Namespace) -> tuple[list[str], int]:
    output = _blend_path(options.output)
    kits = import_module(".collision.generate.kits", __package__)
    collections = [_collection(name) for name in options.collection or ()]
    named = [_object(world.scene, name) for name in options.object or ()]
    every = [o for each in collections or [world.scene.collection] for o in each.all_objects]
    every = every if collections or not named else []
    notes = world.adopt([*named, *every]).notes if options.adopt else []
    chosen = named + kits.pieces(every, only_new=options.adopt)
    if not chosen and not options.adopt:
        raise TussockError("There is no mesh to fit.")
    limits = _given(options, "max_parts max_points tolerance")
    fits = world.fit_colliders(chosen, options.shape, **limits)
    _save(output)
    notes += [note for each in fits for note in each.notes]
    status = _FOUND_PROBLEMS if options.strict and notes else 0
    rows = [
        {"object": each.owner.name, "shape": each.shape, "parts": len(each.objects)}
        | {name: getattr(each, name) for name in ("points", "sticking_out", "standing_off")}
        for each in fits
    ]
    if options.json:
        return [json.dumps({"fits": rows, "notes": notes, "paths": [output]}, indent=1)], status
    line = "{object}: {shape}. Parts: {parts}. Points: {points}. "
    line += "Sticks out: {sticking_out:.3g}. Stands off: {standing_off:.3g}"
    lines = [*(line.format(**row) for row in rows), *(f"note: {note}" for note in notes)]
    return [*lines, f"Fitted: {len(fits):,}. Wrote {output}"], status


def _import_groups(world: Any, options: argparse.Namespace) -> tuple[list[str], int]:
    output, result = _blend_path(options.output), world.import_groups(options.project)
    _save(output)
    return _reported(result, f"Groups: {result.groups}", options, [output])


def _blend_path(output: str) -> str:
    if Path(output).suffix.lower() != ".blend":
        raise TussockError(f"The output must be a .blend file, not {output}.")
    return os.path.abspath(output)


def _save(output: str) -> None:
    try:
        import_module("bpy").ops.wm.save_as_mainfile(filepath=output)
    except RuntimeError as error:
        raise TussockError(f"Blender cannot save {output}: {_reason(error)}") from None


def _collection(name: str) -> Any:
    if (collection := import_module("bpy").data.collections.get(name)) is None:
        raise TussockError(f'The file has no collection "{name}".')
    return collection


def _reported(
    result: Any, summary: str, options: argparse.Namespace, written: Sequence[str] = ()
) -> tuple[list[str], int]:
    paths = list(map(str, written or result.paths))
    status = _FOUND_PROBLEMS if options.strict and result.notes else 0
    if options.json:
        return [json.dumps(result._asdict() | {"paths": paths}, indent=1)], status
    named = paths if len(paths) < 3 else [paths[0], f"{len(paths) - 1:,} more files"]
    notes = [f"note: {note}" for note in result.notes]
    return [*notes, f"{summary}. Wrote {' and '.join(named)}"], status


def _given(options: argparse.Namespace, names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names.split()}


def _object(scene: Any, name: str) -> Any:
    if name not in scene.objects:
        raise TussockError(f'The scene "{scene.name}" has no object "{name}".')
    return scene.objects[name]


def _api() -> Any:
    return import_module(".api", __package__)


def _reason(error: RuntimeError) -> str:
    return str(error).strip().removeprefix("Error: ")


def _check(world: Any, options: argparse.Namespace) -> tuple[list[str], int]:
    problems = world.check()
    errors = sum(problem.severity == "error" for problem in problems)
    counts = {"errors": errors, "warnings": len(problems) - errors}
    status = _FOUND_PROBLEMS if errors or (options.strict and problems) else 0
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
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        with suppress(OSError, TypeError):
            ctypes = import_module("ctypes")
            ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)
