"""An export replaces only what the user named, or what it wrote for the same level."""

import json
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.core import image_files
from bl_ext.user_default.tussock.export.writers import usd

from blender_tests.collision.levels import collider
from blender_tests.export import gardens
from blender_tests.export.gltf_reader import Gltf
from blender_tests.export.writers.test_usd import HAS_USD, opened, with_usd
from tools import plants, scenery

RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)
WITH_IMAGES_BESIDE = ["level.gltf", *(["level.usda", "level.usdc"] if HAS_USD else [])]


def png(path, color):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(image_files.png([np.full((2, 2, 4), color, float)], 2, 2, 8)))
    return path


def textured(name, path):
    image = bpy.data.images.load(str(path)) if isinstance(path, Path) else path
    scenery.quad(name, material=scenery.material(name, texture=image))
    return image


def color_of(image):
    return tuple(round(each) for each in image.pixels[:4])


def colors_in(result):
    """Maps each exported material to its image's color. Reading FBX replaces the scene."""
    path = result.paths[0]
    if path.suffix == ".fbx":
        gardens.import_fbx(path)
        trees = {each.name: each.node_tree for each in bpy.data.materials}
        return {
            k: color_of(n.image) for k in trees for n in trees[k].nodes if n.type == "TEX_IMAGE"
        }
    if path.suffix == ".gltf":
        content, files = Gltf(path).json, {}
        for each in content["materials"]:
            texture = content["textures"][each["pbrMetallicRoughness"]["baseColorTexture"]["index"]]
            files[each["name"]] = path.parent / unquote(content["images"][texture["source"]]["uri"])
    else:
        stage = opened(result)
        inputs = ((prim, prim.GetAttribute("inputs:file")) for prim in stage.Traverse())
        files = {p.GetParent().GetName(): each.Get().resolvedPath for p, each in inputs if each}
    return {name: color_of(bpy.data.images.load(str(file))) for name, file in files.items()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", [*WITH_IMAGES_BESIDE, "level.fbx"])
def test_images_of_one_name_stay_apart_and_no_source_changes(export, tmp_path, name):
    png(tmp_path / "textures/albedo.png", GREEN)
    textured("Rock", png(tmp_path / "rock/albedo.png", RED))
    textured("Wood", png(tmp_path / "wood/Albedo.png", BLUE))
    textured("Packed", png(tmp_path / "old/rock/albedo.png", (1, 1, 0, 1))).pack()
    textured("Painted", png(tmp_path / "albedo.png", RED)).pixels = (0, 1, 1, 1) * 4
    made = textured("Made", bpy.data.images.new("albedo", 2, 2, alpha=True))
    made.generated_color = 1, 0, 1, 1
    (tmp_path / "rock/albedo.png").chmod(0o444)
    before = contents(tmp_path)
    images = {each.name: (each.filepath_raw, each.is_dirty) for each in bpy.data.images}
    result = export(name)
    assert (result.notes, before.items() <= contents(tmp_path).items()) == ([], True)
    assert images == {each.name: (each.filepath_raw, each.is_dirty) for each in bpy.data.images}
    assert len({path.name.lower() for path in result.paths}) == len(result.paths)
    assert all(os.stat(path).st_mode & 0o200 for path in result.paths)
    wanted = {"Rock": RED, "Wood": BLUE, "Packed": (1, 1, 0, 1), "Painted": (0, 1, 1, 1)}
    assert colors_in(result) == wanted | {"Made": (1, 0, 1, 1)}


def test_fbx_embeds_a_linked_image_whose_path_is_relative(export, tmp_path):
    textured("Rock", png(tmp_path / "library/albedo.png", RED))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library/rocks.blend"))
    bpy.ops.file.make_paths_relative()
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "library/rocks.blend"), link=True) as (_, linked):
        linked.objects = ["Rock"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    result = export("level.fbx")
    shutil.rmtree(tmp_path / "library")
    assert colors_in(result) == {"Rock": RED}


@with_usd
def test_tiled_images_of_one_name_stay_apart(export, tmp_path):
    for name, color in ("Rock", RED), ("Wood", BLUE):
        png(tmp_path / name / "albedo.1002.png", color)
        textured(name, png(tmp_path / name / "albedo.1001.png", color)).source = "TILED"
    for image in bpy.data.images:
        image.tiles.new(1002)
    paths = export("level.usda").paths
    found = {path.name: color_of(bpy.data.images.load(str(path))) for path in paths[1:]}
    assert found == {
        f"{name}_albedo.{tile}.png": color
        for name, color in (("Rock", RED), ("Wood", BLUE))
        for tile in (1001, 1002)
    }
    assert "@./level_usda_textures/Rock_albedo.<UDIM>.png@" in paths[0].read_text()


@pytest.mark.parametrize("name", WITH_IMAGES_BESIDE)
def test_a_second_export_updates_its_own_images_and_keeps_one_that_was_retouched(
    export, tmp_path, name
):
    image = textured("Rock", png(tmp_path / "art/stone.png", RED))
    first = export(name)
    png(tmp_path / "art/stone.png", BLUE)
    image.reload()
    second = export(name)
    assert (second.paths, second.notes) == (first.paths, [])
    (written,) = (path for path in second.paths if path.suffix == ".png")
    assert written.read_bytes() == (tmp_path / "art/stone.png").read_bytes()
    retouched = png(written, GREEN).read_bytes()
    third, fourth = export(name), export(name)
    assert (written.read_bytes(), len(third.notes), fourth.notes) == (retouched, 1, [])
    assert (third.paths, colors_in(third)) == (fourth.paths, {"Rock": BLUE})


@pytest.mark.parametrize("name", WITH_IMAGES_BESIDE)
def test_unsaved_paint_never_replaces_its_source_even_if_an_export_made_that(
    export, tmp_path, name
):
    image = textured("Rock", png(tmp_path / "art/stone.png", RED))
    (written,) = (path for path in export(name).paths if path.suffix == ".png")
    image.filepath, before = str(written), written.read_bytes()
    image.pixels = BLUE * 4
    assert (colors_in(export(name)), written.read_bytes()) == ({"Rock": BLUE}, before)


@pytest.mark.parametrize("name", ["level.glb", "level.fbx", *WITH_IMAGES_BESIDE])
def test_data_files_keep_their_names_unless_another_file_has_them(export, tmp_path, name):
    wind, options = plants.wind(), {"bends": True, "frames": (1, 2)}
    grass = api.add_foliage(plants.blades("Grass", [(0, 0, 0)])).object
    usual = export(name, **options).paths
    assert "level.bends.bin" in [path.name for path in usual]
    # An export without the bends still lists their file as this level's.
    export(name)
    wind.field.strength, grass.data.vertices[0].co.x = 3, 0.1
    assert export(name, **options)[::5] == (usual, [])
    for path in usual[1:]:
        path.write_bytes(b"the game's own")
    result = export(name, **options)
    assert {path.read_bytes() for path in usual[1:]} == {b"the game's own"}
    assert (len(result.notes), result.paths[1].name) == (len(usual) - 1, "level_2.bends.bin")
    if name.endswith("gltf"):
        assert Gltf(result.paths[0]).scene["extras"]["tussock_bends"]["file"] == "level_2.bends.bin"


def test_the_side_files_of_a_level_from_the_first_release_are_its_own(export, tmp_path):
    api.add_foliage(plants.blades("Grass", [(0, 0, 0)]))
    usual = export("level.gltf", bends=True, frames=(1, 1)).paths
    content = json.loads(usual[0].read_bytes())
    del content["scenes"][0]["extras"]["tussock_files"]
    usual[0].write_text(json.dumps(content))
    scenery.cube("Rock")
    assert export("level.gltf", bends=True, frames=(1, 2))[::5] == (usual, [])


@pytest.mark.parametrize("name", ["level.glb", "level.fbx", *WITH_IMAGES_BESIDE])
@pytest.mark.parametrize("old", [b"", b"glTF\0\0", b'{"scenes": [{"extras": 3}]}', b"\xff" * 99])
def test_the_file_that_the_user_names_is_replaced_whatever_it_holds(export, tmp_path, name, old):
    scenery.cube("Rock")
    (tmp_path / name).write_bytes(old)
    assert export(name).paths[0].stat().st_size > 500


def test_a_header_that_tussock_did_not_write_is_kept(world, tmp_path):
    collider(world, "Wall")
    (tmp_path / "Level.h").write_text("class Level {};")
    for name in "Player", "Enemy":
        world.add_group(name)
        bpy.ops.tussock.export_collision(filepath=str(tmp_path / "Level.json"))
        assert f"e{name}" in (tmp_path / "Level_2.h").read_text()
    assert (tmp_path / "Level.h").read_text() == "class Level {};"
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("own", ["wind.png", "wind_0002.png"])
def test_a_force_bake_keeps_an_image_that_it_did_not_write(world, tmp_path, own):
    wind, foliage = plants.wind(), api.add_foliage(plants.blades("Grass", plants.grid(2, 1)))
    before = png(tmp_path / own, RED).read_bytes()
    options = {"size": 2, "frames": (1, 2), "flipbook": own == "wind.png"}
    first = foliage.bake_force_texture(tmp_path / "wind.json", **options)
    wind.rotation_euler.z = 1
    second = foliage.bake_force_texture(tmp_path / "wind.json", **options)
    assert ((tmp_path / own).read_bytes(), first.paths) == (before, second.paths)
    assert set(tmp_path.iterdir()) == {*second.paths, tmp_path / own}
    assert [sum(own in note for note in each.notes) for each in (first, second)] == [1, 0]
    foliage.play_force_texture(second.paths[0])


def writers(tmp_path):
    foliage = api.foliage(bpy.data.objects["Grass"])
    return {
        "json": lambda: api.collision().export(tmp_path / "a.json", header=tmp_path / "a.h"),
        "gltf": lambda: api.export_level(tmp_path / "a.gltf", bends=True, frames=(1, 2)),
        "bake": lambda: foliage.bake_force_texture(tmp_path / "w.json", size=2, frames=(1, 2)),
    }


def written_and_then_outdated(world, tmp_path, writer):
    """Exports, then changes the scene so that every file of the next export differs."""
    wind, grass = plants.wind(), plants.blades("Grass", plants.grid(2, 1))
    api.add_foliage(grass)
    image = textured("Wall", scenery.image("Stone", [[RED]]))
    write = writers(tmp_path)[writer]
    paths = write().paths
    wind.rotation_euler.z, grass.data.vertices[0].co.x, image.pixels = 1, 0.2, BLUE
    wind.field.strength = 2
    world.add_group("Player")
    return write, paths


@pytest.mark.parametrize("writer", ["json", "gltf", "bake"])
def test_one_read_only_file_stops_all_from_being_replaced(world, tmp_path, writer):
    write, paths = written_and_then_outdated(world, tmp_path, writer)
    before = contents(tmp_path)
    for path in paths:
        path.chmod(0o444)
        with pytest.raises(api.TussockError, match=f"{path.name} is read-only"):
            write()
        assert contents(tmp_path) == before
        path.chmod(0o644)
    write()
    assert contents(tmp_path).items().isdisjoint(before.items())


def test_a_read_only_image_that_has_not_changed_stops_nothing(export, tmp_path):
    textured("Rock", png(tmp_path / "art/stone.png", RED))
    (image,) = (path for path in export("level.gltf").paths if path.suffix == ".png")
    image.chmod(0o444)
    scenery.cube("Crate")
    assert "Crate" in Gltf(export("level.gltf").paths[0]).named


_locked = []


def _refuse_as_windows_does(event, arguments):
    """Windows cannot replace or move a file that is mapped, or that another program has open."""
    if _locked and event in ("os.rename", "os.remove", "open"):
        if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        paths = {str(each) for each in arguments[: 2 if event == "os.rename" else 1]}
        is_locked = event != "open" and not paths.isdisjoint(_locked)
        if is_locked or any(each in Path("/proc/self/maps").read_text() for each in paths):
            raise PermissionError(13, "The process cannot access the file")


sys.addaudithook(_refuse_as_windows_does)


@contextmanager
def locked(path):
    _locked.append(str(path))
    try:
        yield
    finally:
        _locked.clear()


@pytest.mark.parametrize("writer", ["json", "gltf", "bake"])
def test_a_file_that_cannot_be_moved_leaves_every_old_file_in_place(world, tmp_path, writer):
    write, paths = written_and_then_outdated(world, tmp_path, writer)
    before = contents(tmp_path)
    for path in paths:
        with locked(path), pytest.raises(api.TussockError, match=f"{path.name}.*cannot access"):
            write()
        assert contents(tmp_path) == before


@with_usd
def test_no_usd_file_is_replaced_while_it_is_mapped(export, tmp_path, monkeypatch):
    layers, seen = usd.pxr("Sdf").Layer, []
    export_layer = layers.Export

    def watched(layer, path):
        seen.append(path in Path("/proc/self/maps").read_text())
        return export_layer(layer, path)

    scenery.terrain("Ground", 40, 10)
    monkeypatch.setattr(layers, "Export", watched)
    with locked(tmp_path / "nothing"):
        for _ in range(2):
            export("level.usdc")
    assert seen == [False, False]
