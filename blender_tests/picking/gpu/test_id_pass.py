import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking.gpu import context

from blender_tests import methods
from blender_tests.assets import ALL, FOX, TREE, camera_on_everything, play_run
from tools import scenery

GPU_METHODS = ("gpu", "hybrid")


@pytest.mark.parametrize("name", ALL)
def test_the_methods_agree_on_real_models(picker, load_asset, name):
    load_asset(name)
    if name == FOX:
        play_run(frame=7)
    for camera_type, alpha in ("PERSP", 0.5), ("ORTHO", None), ("ORTHO", 0.5), ("PERSP", None):
        view = api.View.from_camera(
            camera_on_everything((0.4, -1, 0.3), type=camera_type), 300, 240
        )
        methods.assert_agree(picker, view, alpha=alpha)
        if "gpu_instancing" in name and camera_type == "ORTHO":
            break  # Its 7.66 million triangles have no alpha, and take seconds a pass.


@pytest.mark.parametrize("offset", [0, 1e4])
@pytest.mark.parametrize(
    ("camera_type", "alpha"), [("PERSP", 0.5), ("ORTHO", 0.5), ("PERSP", None)]
)
def test_the_methods_agree_on_a_scatter(picker, offset, camera_type, alpha):
    camera = scenery.example()
    camera.data.type, camera.data.ortho_scale, camera.data.shift_x = camera_type, 12, 0.07
    for obj in bpy.context.scene.collection.objects:
        obj.location.xy = obj.location.x + offset, obj.location.y - offset
    view = api.View.from_camera(camera, 200, 120)
    assert len(methods.assert_agree(picker, view, alpha=alpha).instances) > 100

    random, agreeing = np.random.default_rng(0), 0
    for x, y in random.uniform((0, 0), (200, 100), (40, 2)):
        expected = picker.pick(view, x, y, "octree", alpha=alpha)
        for hit in (picker.pick(view, x, y, method, alpha=alpha) for method in GPU_METHODS):
            if hit and expected and (hit.instance, hit.face) == (expected.instance, expected.face):
                agreeing += 1
                assert (hit.object, hit.source, hit.material) == (
                    expected.object,
                    expected.source,
                    expected.material,
                )
                np.testing.assert_allclose(
                    [hit.distance, *hit.normal, *(hit.uv or ())],
                    [expected.distance, *expected.normal, *(expected.uv or ())],
                    atol=1e-4,
                )
            else:
                agreeing += hit == expected
    assert agreeing >= 78


@pytest.mark.parametrize("method", GPU_METHODS)
def test_peeling_gives_the_list_of_ray_all_through_the_leaves(picker, load_asset, method):
    load_asset(TREE)
    view, deepest = api.View.from_camera(camera_on_everything((0, -1, 0.1)), 640, 640), 0
    for x, y in np.random.default_rng(0).uniform((220, 300), (420, 480), (25, 2)):
        for alpha in 0.5, None:
            expected = picker.ray_all(*view.ray(x, y), alpha=alpha)
            found = picker.pick_all(view, x, y, method, alpha=alpha, wire_radius=0)
            assert [(h.object, h.face) for h in found] == [(h.object, h.face) for h in expected]
            assert [h.distance for h in found] == pytest.approx([h.distance for h in expected])
            deepest = max(deepest, len(found))
    assert deepest >= 6


@pytest.mark.parametrize("method", GPU_METHODS)
def test_coincident_faces_peel_one_at_a_time(picker, method):
    first = scenery.quad("A")
    first.modifiers.new("Twice", "ARRAY").use_relative_offset = False
    scenery.add("B", first.data)
    view = api.View.from_camera(scenery.camera((0, 0, 5)), 100, 100)
    found = [(h.object.name, h.face) for h in picker.pick_all(view, 55, 48, method)]
    assert sorted(found) == [("A", 0), ("A", 1), ("B", 0)]


@pytest.mark.parametrize("method", GPU_METHODS)
def test_ids_one_and_three_on_a_diagonal_never_give_two(picker, method):
    scenery.add("One", scenery.mesh("", [(-1, -1, 0), (1, -1, 0), (1, 1, 0)], [(0, 1, 2)]))
    scenery.quad("Two", (0, 0, -1))
    scenery.add("Three", scenery.mesh("", [(-1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2)]))
    view = api.View.from_camera(scenery.camera((0, 0, 5), type="ORTHO", ortho_scale=1.9), 64, 64)
    image = picker.id_image(view, method)
    assert {image.objects[i].name for i in np.unique(image.object)} == {"One", "Three"}
    assert (image.object >= 0).all()


def test_ids_are_exact_past_two_to_the_24_placed_triangles(picker):
    """The scatter also has more instances than fit in one draw or one texture row."""
    tile = scenery.terrain("Tile", 11, 1, lambda x, y: 0 * x)
    tile.hide_set(True)
    points = np.c_[np.indices((270, 260)).reshape(2, -1).T, np.zeros(70_200)]
    scenery.scatter_at("Tiles", points, tile)
    assert len(points) * 242 > 2**24
    camera = scenery.camera((268.1, 258.1, 9), (268.1, 258.1, 0), type="ORTHO", ortho_scale=2.5)
    view = api.View.from_camera(camera, 61, 61)
    known, image = {}, picker.id_image(view, "gpu")
    truth = picker.id_image(view, "octree")
    assert (methods.labels(image, known) != methods.labels(truth, known)).mean() < 0.005
    assert image.instances.id.max() == 70_199


def test_a_view_past_the_texture_limit_is_tiled(picker):
    for x in range(-9, 10):
        scenery.ball("Ball", (x, 0, 0), 0.45)
    context.require()
    width = context.max_texture_size() + 1000
    camera = scenery.camera((0, -9, 0.01), (0, 0, 0.01), type="ORTHO", ortho_scale=19)
    assert len(methods.assert_agree(picker, api.View.from_camera(camera, width, 2)).objects) == 19


def test_an_image_past_the_texture_limit_is_refused_by_name_and_auto_still_answers(picker):
    context.require()
    pixels = np.ones((1, context.max_texture_size() + 1, 4))
    scenery.quad("Card", material=scenery.material("Wide", texture=scenery.image("Wide", pixels)))
    view = api.View.from_camera(scenery.camera((0, 0, 3)), 80, 80)
    with pytest.raises(api.TussockError, match="the GPU's limit is"):
        picker.pick(view, 40, 40, "gpu")
    assert picker.id_image(view).object[40, 40] == 0


def test_glass_filters_mirrors_clipping_and_a_large_mesh(picker):
    ground = scenery.terrain("Ground", 120, 30)
    ground.scale.x = -1
    glass = scenery.material("Glass")
    glass.node_tree.nodes["Principled BSDF"].inputs["Transmission Weight"].default_value = 1
    pane = scenery.quad("Pane", (0, 0, 6), 4, glass)
    scenery.quad("Too near", (0, -1, 19), 30)
    scenery.quad("Flattened", (4, 3, 4)).scale.z = 0
    view = api.View.from_camera(scenery.camera((0, -3, 20), clip_start=3, clip_end=21), 120, 90)
    for options, seen in [
        ({}, True),
        ({"skip_glass": True}, False),
        ({"include": lambda obj: obj != pane}, False),
    ]:
        assert (pane in methods.assert_agree(picker, view, **options).objects) == seen
    for y, x in np.argwhere(picker.id_image(view).object >= 0)[::300] + 0.5:
        assert picker.pick(view, x, y, "hybrid").face == picker.pick(view, x, y).face
    with pytest.raises(api.TussockError, match="no against='box'"):
        picker.pick(view, 1, 1, "gpu", against="box")


@pytest.mark.parametrize("method", ["octree", *GPU_METHODS])
def test_a_soft_pick_takes_the_nearest_covered_pixel(picker, method):
    for name, x, z in ("Near", 0.45, 0), ("Far", -0.75, 3):
        scenery.quad(name, (x, 0, z), 1).scale = (0.1, 8, 1)
    view = api.View.from_camera(scenery.camera((0, 0, 9), type="ORTHO", ortho_scale=10), 100, 100)

    def soft(x, **options):
        return picker.pick(view, x, 50.5, method, **options)

    assert soft(50.5) is soft(50.5, radius=3) is None
    assert soft(50.5, radius=9).location[:] == pytest.approx((0.45, 0.05, 0), abs=1e-5)
    assert soft(46.5, radius=9).object.name == "Far"
    scenery.quad("Ground", (0, 0, -1), 20)
    assert soft(50.5, radius=9).object.name == "Ground"
    assert soft(50.5, radius=9, prefer_thin=True).object.name == "Near"
    assert soft(54.5, radius=15, prefer_thin=True).object.name == "Near"
    behind = picker.pick_all(view, 50.5, 50.5, method, radius=9, prefer_thin=True)
    assert [hit.object.name for hit in behind] == ["Near", "Ground"]


@pytest.mark.parametrize("method", ["octree", *GPU_METHODS])
def test_a_region_at_a_lower_resolution_and_its_pictures(picker, tmp_path, method):
    scenery.quad("Quad", (1, 1, 0))
    view = api.View.from_camera(scenery.camera((0, 0, 9), type="ORTHO", ortho_scale=8), 80, 80)
    image = picker.id_image(view, method, region=(20, 40, 60, 70), step=10)
    assert image.object.tolist() == [[-1, -1, 0, 0], [-1, -1, 0, 0], [-1] * 4]
    assert image.depth[0].tolist() == pytest.approx([np.inf, np.inf, 9, 9])
    for of in "id", "face", "depth":
        image.save(tmp_path / f"{of}.png", of)
        loaded = bpy.data.images.load(str(tmp_path / f"{of}.png"))
        np.testing.assert_allclose(loaded.pixels[:], image.picture(of).ravel(), atol=0.003)
        assert (image.picture(of)[:, :, 3] == (image.object >= 0)).all()


def test_an_empty_scene_and_bad_requests(picker):
    camera = scenery.camera((0, 0, 9))
    view = api.View.from_camera(camera, 80, 80)
    for method in GPU_METHODS:
        assert picker.pick(view, 4, 4, method, radius=3) is None
        assert not picker.id_image(view, method).picture("depth").any()
    for call, words in [
        (lambda: picker.id_image(view, region=(0, 0, 90, 9)), "region's x must be"),
        (lambda: picker.id_image(view, region=(9, 9, 9, 9)), "is empty"),
        (lambda: picker.id_image(view, region=4), "region must be"),
        (lambda: picker.id_image(view, step=0), "step must be"),
        (lambda: picker.id_image(api.View.from_camera(camera, 2**14, 2**14)), "a larger step"),
        (lambda: picker.id_image(view).save("ids.jpg"), r"must end in \.png"),
        (lambda: picker.pick(view, 1, 1, radius=-1), "radius must be"),
        (lambda: picker.pick(view, 1, 1, prefer_thin=np.zeros(3)), "prefer_thin must be"),
        (lambda: picker.pick(view, 1, 1, "gpu", against="boxx"), "against must be one of"),
    ]:
        with pytest.raises(api.TussockError, match=words):
            call()


@pytest.mark.parametrize(("size", "lens"), [(2000, 50), (10_000, 50), (10_000, 200)])
@pytest.mark.parametrize("method", GPU_METHODS)
def test_no_pick_falls_through_one_huge_face_seen_from_eye_height(picker, method, size, lens):
    ground = scenery.quad("Ground", size=size)
    ground.rotation_euler.z = 0.3
    view = api.View.from_camera(scenery.camera((0, -2, 1.7), lens=lens), 1920, 1080)
    for x, y in np.random.default_rng(0).uniform((0, 0), (1900, 1060), (40, 2)):
        assert picker.pick(view, x, y, method).object == ground
        assert (picker.id_image(view, method, region=(x, y, x + 3, y + 3)).object == 0).all()


def test_a_decal_survives_an_endless_clip_range(picker):
    scenery.quad("Ground")
    scenery.quad("Decal", (0, 0, 0.001))
    view = api.View.from_camera(scenery.camera((0, 0, 5), clip_start=1e-6, clip_end=3e38), 99, 99)
    assert picker.pick(view, 52, 50, "gpu").object.name == "Decal"


@pytest.mark.parametrize("method", ["octree", "hybrid"])
def test_a_soft_pick_never_takes_a_direct_hit_from_a_broad_surface_or_a_wire(picker, method):
    scenery.quad("Ground", (0, -16, 0), 30)
    scenery.quad("Next tile", (0, 14, 0), 30)
    scenery.cube("Crate", (-2, -1, 1))
    scenery.cube("Blade", (2, -3, 0.5)).scale = (0.01, 0.01, 0.5)
    scenery.add("Empty", None, (-0.7, -2, 2))
    view = api.View.from_camera(scenery.camera((0, -12, 5)), 960, 540)
    for location, (dx, dy), expected in [
        ((-2, -2, 0), (0, 5), "Crate"),
        ((-2, -2, 0), (0, -5), "Ground"),
        ((1, -1, 0), (0, 5), "Next tile"),
        ((2, -3, 0), (0, -5), "Blade"),
        ((-0.7, -2, 2), (0, 0), "Empty"),
    ]:
        x, y = view.project(location)
        hit = picker.pick(view, x + dx, y + dy, method, radius=30, prefer_thin=True)
        assert hit.object.name == expected
