"""The zip, the wheel and a git URL."""

import hashlib
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import bpy
import pytest

from tools import build, session
from tools.locations import ROOT

needs_pip = pytest.mark.skipif(bool(bpy.app.binary_path), reason="pip is for the bpy wheels")

WORK = """
import bpy
hit = api.picker().ray((0, 0, 9), (0, 0, -1))
area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
with bpy.context.temp_override(area=area):
    x, y = api.View.from_context(bpy.context).project((0, 0, 0))
    bpy.ops.tussock.place_cursor(location=(int(x), int(y)))
bpy.ops.object.effector_add(type="WIND", rotation=(0, 1.57, 0))
cube = hit.object
api.add_foliage(cube)
bent = cube.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
leans = max(vertex.co.x for vertex in bent.vertices) > 1.05
api.collision().assign(cube, "Default")
result = api.export_level("level.glb")
api.collision().export("level.json")
assert api.collision().import_groups("level.json").groups == 1
cursor = max(map(abs, bpy.context.scene.cursor.location))
print(cube.name, hit.distance, cursor, leans, result[3:5], result.paths[0].exists())
"""
WORKED = "Cube 8.0 1.0 True (1, 1) True"

FROM_PIP = """
import bpy
from tussock import api
assert "TUSSOCK_OT_pick" not in dir(bpy.types)
"""

PACKAGES = "charset_normalizer", "coacd", "fastjsonschema"

# `site` has every installed package but the bundled ones.
FROM_THE_ZIP = f"""
import importlib.util, os, sys, sysconfig
sys.path[sys.path.index(sysconfig.get_path("purelib"))] = os.path.abspath("site")
import bpy
assert not any(map(importlib.util.find_spec, {PACKAGES}))
path = os.path.abspath("tussock.zip")
bpy.ops.extensions.package_install_files(filepath=path, repo="user_default")
from bl_ext.user_default.tussock import api
assert not sys.modules.keys() & {PACKAGES}, "enabling imported a bundled package"
"""

SECOND_COPY = """
import bpy
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.tussock")
from tussock import api
try:
    api.picker()
except api.TussockError as error:
    print(error)
"""


def run(*command, folder):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def last_line_of(script, folder):
    leaving = "import os, sys; sys.stdout.flush(); os._exit(0)"
    return run(sys.executable, "-c", script + leaving, folder=folder).splitlines()[-1]


def shipped_files():
    files = (path for path in (ROOT / "addon").rglob("*") if path.is_file())
    return {path.relative_to(ROOT / "addon").as_posix() for path in files if path.suffix != ".pyc"}


def test_the_zip_holds_the_source_the_manifest_the_licence_and_the_wheels():
    with zipfile.ZipFile(build.zip_path()) as archive:
        names = {name for name in archive.namelist() if not name.endswith("/")}
        wheels = {f"wheels/{name}": digest for name, digest in build.WHEEL_HASHES.items()}
        assert names == shipped_files() | {"blender_manifest.toml", "LICENSE", *wheels}
        assert {name: hashlib.sha256(archive.read(name)).hexdigest() for name in wheels} == wheels


@needs_pip
def test_python_alone_makes_the_same_zip_from_a_copy(tmp_path):
    for name in "addon", "tools":
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in "make_zip.py", "blender_manifest.toml", "LICENSE":
        shutil.copy(ROOT / name, tmp_path)
    # -S leaves out every installed package.
    command = [sys.executable, "-I", "-S"]
    if bpy.app.binary_path:
        command = [bpy.app.binary_path, "--background", "--factory-startup", "--python"]
    subprocess.run([*command, tmp_path / "make_zip.py"], check=True)
    with zipfile.ZipFile(tmp_path / "dist" / build.zip_path().name) as made:
        found = [(each.filename, each.CRC) for each in made.infolist()]
    with zipfile.ZipFile(build.zip_path()) as installed:
        assert found == [(each.filename, each.CRC) for each in installed.infolist()]


def test_pip_is_asked_for_the_bundled_versions_or_newer():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    bundled = ["{}>={}".format(*name.split("-")).replace("_", "-") for name in build.WHEEL_HASHES]
    assert [each.partition(",")[0] for each in needed] == list(dict.fromkeys(bundled))


def test_the_build_refuses_a_changed_wheel(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "CACHE", tmp_path)
    name = next(iter(build.WHEEL_HASHES))
    (tmp_path / "wheels").mkdir()
    (tmp_path / "wheels" / name).write_bytes(b"changed")
    with pytest.raises(SystemExit, match="wrong hash"):
        build.cached_wheel(Path(sys.executable), name)


@needs_pip
def test_this_blenders_packager_accepts_the_zip(tmp_path):
    scripts = Path(bpy.utils.resource_path("LOCAL"), "scripts")
    packager = scripts / "addons_core/bl_pkg/cli/blender_ext.py"
    assert "Success" in run(sys.executable, packager, "validate", build.zip_path(), folder=tmp_path)


@needs_pip
def test_the_zip_works_by_itself_in_a_new_profile(tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_RESOURCES", str(tmp_path))
    shutil.copy(build.zip_path(), tmp_path / "tussock.zip")
    (tmp_path / "site").mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if not path.name.startswith(PACKAGES):
            (tmp_path / "site" / path.name).symlink_to(path)
    assert last_line_of(FROM_THE_ZIP + WORK, tmp_path) == WORKED


@needs_pip
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_pip_gives_a_package_that_works_and_a_command(tmp_path, route):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "addon", source / "addon", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "blender_manifest.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    pip = sys.executable, "-m", "pip"
    if route == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source, folder=tmp_path)
        (requirement,) = tmp_path.glob("tussock-*-py3-none-any.whl")
    else:
        git = "git", "-c", "user.name=Test", "-c", "user.email=test@example.org"
        for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]:
            run(*git, *step, folder=source)
        requirement = f"git+{source.as_uri()}"
    run(*pip, "install", "--target", site, requirement, folder=tmp_path)
    assert all((site / "tussock" / name).exists() for name in shipped_files())
    assert (site / "tussock" / "py.typed").is_file()
    assert all((site / package).is_dir() for package in PACKAGES)
    assert last_line_of(FROM_PIP + WORK, site) == WORKED
    if route == "wheel":
        assert last_line_of(SECOND_COPY, site).endswith(f"from {session.EXTENSION} import api")
    else:
        level = ROOT / "blender_tests/collision/stored/version_1.blend"
        command = "env", f"PYTHONPATH={site}", site / "bin" / "tussock", "check", level
        assert run(*command, folder=tmp_path) == "Errors: 0. Warnings: 0.\n"
