"""An image arrives with its own bytes or its true colors, under a name that fits."""

from urllib.parse import unquote

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock.core import image_files

from blender_tests.export import gardens
from blender_tests.export.gltf_reader import Gltf
from blender_tests.export.test_side_files import BLUE, GREEN, RED, colors_in, png, textured
from blender_tests.export.writers.test_usd import HAS_USD
from tools import scenery

FILES = ["a.glb", "a.gltf", "a.fbx", *(["a.usda"] if HAS_USD else [])]


def saved(path, file_format, color=RED):
    image = bpy.data.images.new("Saved", 4, 4)
    image.pixels = color * 16
    image.filepath_raw, image.file_format = str(path), file_format
    image.save()
    bpy.data.images.remove(image)
    return path


def written(result):
    """Maps the name of each image in an export to its bytes. Reading FBX replaces the scene."""
    path = result.paths[0]
    if path.suffix == ".fbx":
        gardens.import_fbx(path)
        packed = (each for each in bpy.data.images if each.packed_file)
        return {bpy.path.basename(each.filepath): each.packed_file.data for each in packed}
    if path.suffix != ".glb":
        return {each.name: each.read_bytes() for each in result.paths[1:] if each.suffix != ".bin"}
    gltf, found = Gltf(path), {}
    for index, texture in enumerate(gltf.json["textures"]):
        image = gltf.json["images"][texture["source"]]
        suffix = {"image/png": ".png", "image/jpeg": ".jpg"}[image["mimeType"]]
        found[unquote(image["name"]) + suffix] = gltf.image({"index": index})
    return found


def linear_color(tmp_path, name, data):
    """Decodes the first texel of a file, which is linear if it is an EXR and otherwise sRGB."""
    (tmp_path / name).write_bytes(data)
    image = bpy.data.images.load(str(tmp_path / name))
    image.colorspace_settings.is_data = True
    color = np.array(image.pixels[:3])
    if name.endswith(".exr"):
        return color
    return np.where(color <= 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("way", ["imported", "no path", "packed as png", "saved as png"])
def test_a_jpeg_goes_out_byte_for_byte(export, tmp_path, name, way):
    source = saved(tmp_path / "bark.jpg", "JPEG")
    data = source.read_bytes()
    if way.endswith("png"):
        source = source.rename(tmp_path / "bark.png")
    image = textured("Tree", source)
    if way == "imported":
        tree = bpy.data.materials["Tree"].node_tree
        tree.links.remove(tree.nodes["Principled BSDF"].inputs["Alpha"].links[0])
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / "asset.glb"))
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.ops.import_scene.gltf(filepath=str(tmp_path / "asset.glb"))
    elif way != "saved as png":
        image.pack()
        source.unlink()
        if way == "no path":
            image.filepath_raw = ""
    result = export(name)
    assert (result.notes, written(result)) == ([], {"bark.jpg": data})


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("way", ["painted png", "generated", "painted exr", "saved exr"])
def test_a_float_image_keeps_its_brightness_and_gets_one_suffix(export, tmp_path, name, way):
    color, source = (0.2, 0.05, 0.5, 1), tmp_path / "art"
    source.mkdir()
    strips = [np.full((2, 2, 4), color if way == "saved exr" else 1.0)]
    if way == "generated":
        image = bpy.data.images.new("moss.exr", 2, 2, float_buffer=True)
        image.colorspace_settings.name = "sRGB"
    else:
        path = source / f"moss.{way[-3:]}"
        is_png = path.suffix == ".png"
        path.write_bytes(
            b"".join(image_files.png(strips, 2, 2, 16) if is_png else image_files.exr(strips, 2, 2))
        )
        image = bpy.data.images.load(str(path))
    if way != "saved exr":
        image.pixels = color * 4
    textured("Rock", image)
    result = export(name)
    assert image.is_dirty == (way != "saved exr")
    ((file, data),) = written(result).items()
    assert file in ("moss.png", "moss.exr")
    assert linear_color(tmp_path, file, data) == pytest.approx(color[:3], abs=0.005)
    if name == "a.usda" and file == "moss.exr":
        assert 'sourceColorSpace = "sRGB"' not in result.paths[0].read_text()


@pytest.mark.parametrize("name", FILES[1:])
def test_symlinks_keep_their_own_names_and_become_files(export, tmp_path, name):
    links = {
        "Rock": ("rock.png", "1/blob.png", RED),
        "Wood": ("wood.png", "2/blob.png", BLUE),
        "Moss": ("moss/albedo.png", "3/first.png", GREEN),
        "Sand": ("sand/albedo.png", "4/second.png", (1, 1, 0, 1)),
    }
    for material, (link, target, color) in links.items():
        (tmp_path / link).parent.mkdir(exist_ok=True)
        (tmp_path / link).symlink_to(png(tmp_path / target, color))
        textured(material, tmp_path / link)
    result = export(name)
    assert not any(path.is_symlink() for path in result.paths)
    assert set(written(result)) == {"rock.png", "wood.png", "moss_albedo.png", "sand_albedo.png"}
    assert colors_in(result) == {material: each[2] for material, each in links.items()}


def tiled(tmp_path, way, columns=(0, 1)):
    """Makes a card on each of `columns`, with a red tile 1001 and a blue tile 1002."""
    if way == "generated":
        image = bpy.data.images.new("skin", 4, 4, tiled=True)
        image.tiles[0].generated_color = RED
        with bpy.context.temp_override(edit_image=image):
            bpy.ops.image.tile_add(number=1002, color=BLUE, width=4, height=4)
    else:
        file_format, suffix = ("TIFF", "tif") if way == "tiff" else ("PNG", "png")
        one, two = ("u1_v1", "u2_v1") if way == "uv names" else (1001, 1002)
        first = saved(
            tmp_path / f"skin.{one}.{suffix}", file_format, GREEN if way == "painted" else RED
        )
        second = saved(tmp_path / f"skin.{two}.{suffix}", file_format, BLUE)
        image = bpy.data.images.load(str(first))
        image.name, image.source = "skin", "TILED"
        image.tiles.new(1002)
        if way == "painted":
            image.pixels = RED * 16
        if way == "packed":
            image.pack()
            first.unlink()
        if way in ("packed", "missing"):
            second.unlink()
    material = scenery.material("Skin", texture=image)
    for column in columns:
        for corner in scenery.quad(f"Card{column}", material=material).data.uv_layers[0].data:
            corner.uv = corner.uv.x * 0.8 + 0.1 + column, corner.uv.y * 0.8 + 0.1
    return image


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("way", ["saved", "packed", "generated", "painted", "tiff", "uv names"])
def test_udim_tiles_are_carried_or_named(export, tmp_path, name, way):
    image = tiled(tmp_path, way)
    result = export(name)
    assert image.is_dirty == (way == "painted")
    image.reload()
    assert image.size[:] == (4, 4)
    files = sorted(written(result).items())
    if way == "uv names":
        assert files[0][1] == (tmp_path / "skin.u1_v1.png").read_bytes()
        assert "UVTILE" not in files[0][0]
    colors = [tuple(linear_color(tmp_path, f"read{n[-4:]}", data).round(3)) for n, data in files]
    if name == "a.fbx":
        (note,) = result.notes
        assert ('only tile 1001 of "skin"' in note, colors) == (True, [RED[:3]])
    else:
        assert (result.notes, colors) == ([], [RED[:3], BLUE[:3]])


@pytest.mark.parametrize("name", FILES)
def test_a_missing_tile_is_named(export, tmp_path, name):
    tiled(tmp_path, "missing")
    result = export(name)
    assert 'These tiles of the image "skin" cannot be found: "1002".' in result.notes
    file, data = min(written(result).items())
    assert tuple(linear_color(tmp_path, f"read{file[-4:]}", data).round(3)) == RED[:3]


def test_faces_that_gltf_drops_for_lack_of_a_tile_are_named(export, tmp_path):
    tiled(tmp_path, "saved", columns=(0, 1, 2))
    result = export()
    (note,) = result.notes
    assert note.endswith('from: "Card2".')
    assert [each.name for each in Gltf(result.paths[0]).with_meshes()] == ["Card0", "Card1"]


def test_a_udim_image_that_gltf_leaves_out_is_named(export, tmp_path):
    tiled(tmp_path, "saved")
    tree = bpy.data.materials["Skin"].node_tree
    for link in list(
        tree.nodes["Image Texture"].outputs["Color"].links
        + tree.nodes["Image Texture"].outputs["Alpha"].links
    ):
        tree.links.remove(link)
    scenery.feed(tree.nodes["Principled BSDF"].inputs["IOR"], tree.nodes["Image Texture"])
    (note,) = export().notes
    assert note.endswith('bake each to a single image: "skin".')
