import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking.marquee import outlines
from mathutils import Matrix

from blender_tests import outline_truth
from tools import scenery

WIDTH, HEIGHT = 400, 300
FULL_VIEW = outlines.box((0, 0), (WIDTH, HEIGHT))
RULES = ["touch", "enclose", "center", "origin"]


def view_from(location, target=(0, 0, 0), **settings):
    return api.View.from_camera(scenery.camera(location, target, **settings), WIDTH, HEIGHT)


def names(selection):
    return [obj.name for obj in selection.objects]


def box_around(view, *points, margin=0):
    pixels = np.array([view.project(point) for point in points])
    return outlines.box(pixels.min(axis=0) - margin, pixels.max(axis=0) + margin)


def random_level(random):
    """Builds objects of many sizes around the eye, some mirrored, flattened or off-centre."""
    for number in range(25):
        make = [scenery.cube, scenery.quad][number % 2] if number else scenery.ball
        obj = make("Thing", random.uniform(-9, 9, 3))
        obj.data.transform(Matrix.Translation(random.normal(size=3)))
        obj.rotation_euler = random.uniform(0, 6, 3)
        obj.scale = random.choice([-1, 0.1, 0.3, 1, 4], 3) * random.choice([0.3, 1])
    scenery.quad("Floor", (0, 0, -2), 100)
    sources = scenery.kit("Sources")
    plant = scenery.add("Plant", scenery.crossed_cards("Plant", 2), collection=sources)
    scenery.cube("Pot", (1, 0, 0), 0.5, sources)
    scenery.scatter_at("Far", random.uniform(-9, 9, (70, 3)), plant)
    scenery.scatter_at("Near", random.normal(size=(5, 3)) / 2, plant).location = (1, 2, 0)
    for _ in range(3):
        scenery.place("Placed", sources, random.uniform(-4, 4, 3))
    scene = []
    for entry in bpy.context.evaluated_depsgraph_get().object_instances:
        if entry.object.type == "MESH" and len(entry.object.data.polygons):
            mesh = entry.object.data
            corners = [[mesh.vertices[v].co[:] for v in t.vertices] for t in mesh.loop_triangles]
            name = (entry.parent or entry.object).name
            scene.append((name, np.array(entry.matrix_world), np.array(corners), entry.is_instance))
    return scene


def instance_locations(selection):
    """Returns each instance's (instancer, location), from Blender's own instance list."""
    known = {}
    for entry in bpy.context.evaluated_depsgraph_get().object_instances:
        if entry.is_instance:
            outermost = [step for step in entry.persistent_id if step != 2**31 - 1][-1]
            known[entry.parent.name, outermost] = np.array(entry.matrix_world)[:3, 3]
    return sorted((i.placer, *known[i.placer, i.id].round(3)) for i in selection.instances)


@pytest.mark.parametrize("camera_type", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("seed", range(3))
def test_every_rule_agrees_with_brute_force(picker, camera_type, seed):
    random = np.random.default_rng(seed)
    scene = random_level(random)
    settings = {"type": camera_type, "lens": 18, "ortho_scale": 18, "shift_x": 0.1}
    view = view_from(random.uniform(-5, 5, 3), clip_start=1.5, clip_end=14, **settings)
    taken = dict.fromkeys(RULES, 0)
    for outline in [
        FULL_VIEW,
        *(outline_truth.random_outline(random, WIDTH, HEIGHT) for _ in range(7)),
    ]:
        truth = outline_truth.Outline(view.projection, outline)
        for rule in RULES:
            objects, instances = outline_truth.select(truth, rule, scene)
            found = picker.marquee(view, outline, rule)
            assert set(names(found)) == objects, (rule, outline)
            assert instance_locations(found) == instances
            taken[rule] += len(objects) + len(instances)
    assert min(taken.values()) > 5
    assert taken["touch"] > taken["center"] > taken["enclose"]


def test_cubes_before_and_behind_the_eye_and_a_floor_across_the_near_plane(picker):
    scenery.cube("Front", (0, 8, 1))
    scenery.cube("Behind", (0, -8, 1))
    scenery.quad("Floor", size=100)
    view = view_from((0, 0, 1), (0, 8, 1))
    assert names(picker.marquee(view, FULL_VIEW)) == ["Floor", "Front"]
    assert names(picker.marquee(view, FULL_VIEW, "enclose")) == ["Front"]


@pytest.mark.parametrize("method", ["octree", "gpu", "hybrid"])
def test_a_small_box_inside_one_face_of_a_wall(picker, method):
    scenery.quad("Wall", size=50)
    scenery.cube("Crate", (0, 0, -3))
    view, box = view_from((0, 0, 10)), outlines.box((205, 130), (215, 140))
    assert names(picker.marquee(view, box, visible_only=True, method=method)) == ["Wall"]
    assert names(picker.marquee(view, box)) == ["Crate", "Wall"]
    assert names(picker.marquee(view, box, "enclose")) == []


def test_a_diagonal_beam(picker):
    beam = scenery.cube("Beam")
    beam.data.transform(Matrix.Rotation(0.785, 4, "Z") @ Matrix.Diagonal((3, 0.1, 0.1, 1)))
    view = view_from((0, 0, 20))
    lasso = [
        view.project((x, y, 0)) for x, y in [(-2.5, -2.1), (-2.1, -2.5), (2.5, 2.1), (2.1, 2.5)]
    ]
    corner = box_around(view, (1, -2, 0), (2, -1, 0))
    assert names(picker.marquee(view, lasso, "enclose")) == ["Beam"]
    assert names(picker.marquee(view, corner)) == []
    assert names(picker.marquee(view, lasso, "enclose", against="box")) == []
    assert names(picker.marquee(view, corner, against="box")) == ["Beam"]


def test_a_lasso_around_every_vertex_does_not_enclose_a_face_that_it_cuts_into(picker):
    scenery.quad("Quad")
    view = view_from((0, 0, 10))
    notched = [(-2, -2), (2, -2), (2, 2), (0.3, 2), (0, 0.5), (-0.3, 2), (-2, 2)]
    assert not picker.marquee(view, [view.project((*p, 0)) for p in notched], "enclose").objects


def test_the_same_box_from_each_corner_and_as_a_lasso_or_a_closed_loop(picker):
    random_level(np.random.default_rng(5))
    view, corners = view_from((9, 9, 9)), outlines.box((90, 60), (310, 220))
    lasso = np.concatenate([np.linspace(corners[i - 1], corners[i], 9) for i in range(4)])
    for rule in RULES:
        expected = picker.marquee(view, corners, rule)
        assert len(expected.instances)
        boxes = [outlines.box(corners[i], corners[i - 2]) for i in range(4)]
        for outline in *boxes, lasso, [*corners, corners[0]]:
            found = picker.marquee(view, outline, rule)
            assert (found.objects, list(found.instances)) == (
                expected.objects,
                list(expected.instances),
            )


@pytest.mark.parametrize("visible_only", [False, True])
def test_an_outline_with_no_area_or_off_the_screen_selects_nothing(picker, visible_only):
    view = view_from((0, 0, 10))
    assert not picker.marquee(view, FULL_VIEW, visible_only=visible_only).objects
    scenery.quad("Floor", size=1000)
    beside = [(-200, 100), (100, -200), (-200, -200)]
    for outline in [], [(9, 9)], outlines.box((9, 9), (9, 99)), FULL_VIEW + 500, beside:
        for rule in RULES:
            found = picker.marquee(view, outline, rule, visible_only)
            assert (found.objects, len(found.instances)) == ([], 0)


@pytest.mark.parametrize("method", ["octree", "hybrid"])
def test_visible_only_sees_through_a_cards_clear_half(picker, method):
    pixels = np.ones((8, 8, 4))
    pixels[:, :4, 3] = 0
    scenery.quad("Card", (0, 0, 2), 4, scenery.material("Half", texture=scenery.image("I", pixels)))
    scenery.cube("Left", (-1, 0, 0), 0.5)
    scenery.cube("Right", (1, 0, 0), 0.5)
    view = view_from((0, 0, 14))

    def seen(outline, **options):
        return names(picker.marquee(view, outline, visible_only=True, method=method, **options))

    assert seen(FULL_VIEW) == ["Card", "Left"]
    assert seen(FULL_VIEW, alpha=None) == ["Card"]
    assert seen(box_around(view, (-1, 0, 0), margin=20)) == ["Left"]
    assert seen(FULL_VIEW, include=lambda obj: obj.name != "Card") == ["Left", "Right"]
    assert names(picker.marquee(view, box_around(view, (-1, 0, 0), margin=20))) == ["Card", "Left"]


def test_a_stray_pixel_does_not_select_a_neighbour(picker):
    scenery.quad("A", (-1, 0, 0))
    scenery.quad("B", (1, 1.99, 0))
    view = view_from((0, 0, 10), type="ORTHO", ortho_scale=4)
    outline = outlines.box((150, 200), (201, 250))
    assert names(picker.marquee(view, outline, visible_only=True)) == ["A"]
    assert names(picker.marquee(view, outline, visible_only=True, min_pixels=1)) == ["A", "B"]
    one_pixel = outlines.box((200, 249), (201, 250))
    assert names(picker.marquee(view, one_pixel, visible_only=True)) == ["B"]


def test_visible_instances_are_those_in_the_id_image(picker):
    grass = scenery.material("Grass", texture=scenery.grass_image())
    plant = scenery.add(
        "P", scenery.crossed_cards("P", 2, grass), collection=scenery.kit("Sources")
    )
    scenery.scatter_over(scenery.terrain("Ground", 20, 40), 3, plant)
    view, region = view_from((0, -22, 3)), (70, 90, 333, 190)
    image = picker.id_image(view, "octree", region=region)
    counts = np.bincount(image.instance[image.instance >= 0])
    outline = outlines.box(region[:2], region[2:])
    found = picker.marquee(view, outline, visible_only=True, method="octree", min_pixels=3)
    assert set(found.instances) == {image.instances[i] for i in np.flatnonzero(counts >= 3)}
    assert 50 < len(found.instances) < len(picker.marquee(view, outline).instances) * 0.7


def test_sub_instances_can_be_judged_together(picker):
    sources = scenery.kit("Sources")
    scenery.cube("Stem", (0, 0, 0), 0.5, sources)
    scenery.cube("Crown", (0, 2, 0), 0.5, sources)
    scenery.scatter_at("Trees", [(0, 0, 0), (3, 0, 0)], sources)
    view = view_from((0, 0, 20))
    stem = box_around(view, (0, 0, 0), margin=15)
    tree = box_around(view, (0, 0, 0), (0, 2, 0), margin=15)
    between = box_around(view, (0, 1, 0), margin=5)
    for outline, rule, separately, together in [
        (stem, "touch", 1, 2),
        (stem, "enclose", 1, 0),
        (tree, "enclose", 2, 2),
        (between, "center", 0, 2),
    ]:
        assert len(picker.marquee(view, outline, rule).instances) == separately
        assert len(picker.marquee(view, outline, rule, whole_instances=True).instances) == together
    assert (
        picker.pick(view, *view.project((0, 0, 0))).instance in picker.marquee(view, stem).instances
    )


def test_objects_with_no_surface(picker):
    scenery.add("Lamp", bpy.data.lights.new("Lamp", "SUN"), (2, 0, 1))
    scenery.add("Buried", None, (-2, 0, -1))
    wire = scenery.add("Wire", bpy.data.meshes.new("Wire"))
    wire.data.from_pydata([(-30, 1, 1), (30, 1, 1)], [(0, 1)], [])
    scenery.quad("Floor", size=100)
    view = view_from((0, 0, 12))
    assert names(picker.marquee(view, FULL_VIEW)) == ["Buried", "Floor", "Lamp", "Wire"]
    assert names(picker.marquee(view, FULL_VIEW, "enclose")) == ["Buried", "Lamp"]
    assert names(picker.marquee(view, FULL_VIEW, visible_only=True)) == ["Floor", "Lamp", "Wire"]
    assert names(picker.marquee(view, FULL_VIEW, wires=False)) == ["Floor"]
    on_wire = box_around(view, (0, 1, 1), margin=3)
    assert names(picker.marquee(view, on_wire, visible_only=True)) == ["Floor", "Wire"]


def test_a_marquee_follows_edits_and_a_result_keeps_what_it_found(picker):
    cubes = [scenery.cube("Cube", (x / 10, 0, 0), 0.05) for x in range(-20, 20)]
    scatter = scenery.scatter_at("Scatter", [(0, 1, 0), (1, 1, 0)], cubes[0])
    view = view_from((0, 0, 12))
    before = picker.marquee(view, FULL_VIEW)
    bpy.data.objects.remove(cubes[3])
    cubes[4].hide_set(True)
    cubes[5].location.x = 500
    cubes[6].data.vertices[0].co.x = np.nan
    scenery.cube("New", size=0.1)
    scatter.location.x = 500
    for rule in RULES:
        expected = {"New", *(cube.name for cube in cubes[:3] + cubes[6:])}
        assert set(names(picker.marquee(view, FULL_VIEW, rule))) == expected
    assert (len(before.objects), len(before.instances)) == (40, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"outline": [(1, 2, 3)]}, r"outline must be an \(n, 2\) array"),
        ({"outline": None}, r"outline must be an \(n, 2\) array"),
        ({"outline": [(0, 0), (1, np.nan), (2, 2)]}, r"outline\[1\] must be"),
        ({"rule": "inside"}, "rule must be one of 'touch'"),
        ({"visible_only": "yes"}, "visible_only must be True or False"),
        ({"min_pixels": 0}, "min_pixels must be a number from 1"),
        ({"against": "sphere"}, "against must be one of 'surface', 'box'"),
        ({"method": "fast"}, "method must be one of"),
        ({"view": None}, "view must come from"),
    ],
)
def test_bad_arguments_are_named(picker, arguments, message):
    with pytest.raises(api.TussockError, match=message):
        picker.marquee(**{"view": view_from((0, 0, 9)), "outline": FULL_VIEW} | arguments)
