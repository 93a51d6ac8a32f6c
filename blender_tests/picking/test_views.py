import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from tools import scenery


def pixel_of(camera, location):
    """Returns a location's pixel by Blender's own projection, at the scene's 1920 by 1080."""
    bpy.context.view_layer.update()
    u, v, _ = world_to_camera_view(bpy.context.scene, camera, Vector(location))
    return u * 1920, v * 1080


def pick_at(picker, location, offset=0, **options):
    camera = bpy.context.scene.camera
    x, y = pixel_of(camera, location)
    return picker.pick(api.View.from_camera(camera, 1920, 1080), x + offset, y, **options)


@pytest.mark.parametrize("camera_type", ["ORTHO", "PERSP"])
@pytest.mark.parametrize("shift", [0, 0.12])
def test_each_of_three_cubes_in_a_row_gets_its_own_click(picker, camera_type, shift):
    cubes = [scenery.cube("Cube", (x, 0, 0), size=1) for x in (-2, 0, 2)]
    settings = {"type": camera_type, "ortho_scale": 9, "shift_x": shift, "shift_y": -shift}
    scenery.camera((1, -12, 2), **settings).scale = (3, 3, 3)
    for cube in cubes:
        target = cube.location + Vector((0.2, -0.5, 0.1))
        hit = pick_at(picker, target)
        assert (hit.object, hit.location[:]) == (cube, pytest.approx(target[:], abs=1e-4))
    assert pick_at(picker, (1, 0, 0)) is None


@pytest.mark.parametrize("camera_type", ["ORTHO", "PERSP"])
def test_the_clip_range_is_between_planes(picker, camera_type):
    scenery.quad("Card", (0, 0, 9.05), size=90)
    ground = scenery.quad("Ground", size=90)
    camera = scenery.camera((0, 0, 10), type=camera_type, clip_start=1, clip_end=10.05)
    view = api.View.from_camera(camera, 200, 100)
    for pixel in (100, 50), (0.5, 0.5):
        assert [hit.object for hit in picker.pick_all(view, *pixel)] == [ground]
    assert picker.pick(view, 100, 50).distance == pytest.approx(10)
    camera.data.clip_end = 9.95
    assert picker.pick(api.View.from_camera(camera), 100, 50) is None


def test_a_view_projects_and_casts_consistently_far_from_the_origin(picker):
    camera = scenery.camera((1e4, 1e4, 5), (1e4 + 3, 1e4 + 4, 0), shift_x=0.1)
    view, point = api.View.from_camera(camera), np.array([1e4 + 2, 1e4 + 4, 0.5])
    assert (view.width, view.height) == (1920, 1080)
    assert view.project(point) == pytest.approx(pixel_of(camera, point), abs=0.5)
    origin, direction = view.ray(*view.project(point))
    assert np.linalg.norm(np.cross(point - origin, direction)) < 1e-6
    assert view.project((1e4, 1e4, 50)) is None


def test_a_pixel_outside_the_view_hits_nothing(picker):
    scenery.quad("Ground", size=900)
    view = api.View.from_camera(scenery.camera((0, 0, 10)), 200, 100)
    assert picker.pick(view, -1, 50) is None
    assert picker.pick_all(view, 100, 101) == []


def test_bad_views_and_pixels_are_named(picker):
    camera = scenery.camera((0, 0, 10))
    view = api.View.from_camera(camera)
    for call, words in [
        (lambda: api.View.from_camera(scenery.cube("Cube")), "needs a camera object"),
        (lambda: api.View.from_camera(None), "needs a camera object"),
        (lambda: api.View.from_camera(camera, 0, 10), "width must be"),
        (lambda: api.View.from_camera(camera, 10, 1.5), "height must be a whole number"),
        (lambda: api.View.from_context(bpy.context), "needs a 3D viewport"),
        (lambda: picker.pick(camera, 1, 1), "view must come from"),
        (lambda: picker.pick(view, np.nan, 1), "x must be a finite number"),
        (lambda: picker.pick_all(view, 1, 1, method="bvh"), "method must be one of"),
    ]:
        with pytest.raises(api.TussockError, match=words):
            call()
    camera.scale = (0, 0, 0)
    with pytest.raises(api.TussockError, match="scale of zero"):
        api.View.from_camera(camera)
    camera.data.type = "PANO"
    with pytest.raises(api.TussockError, match="not a flat camera"):
        api.View.from_camera(camera)
    bpy.data.objects.remove(camera)
    with pytest.raises(api.TussockError, match="needs a camera object"):
        api.View.from_camera(camera)


def armature():
    bpy.ops.object.armature_add(location=(0, 0, -0.5))
    return bpy.context.object


def hair():
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([2, 2])
    points = [(0, 0, -2), (0, 0, 2), (3, 0, -2), (3, 0, 2)]
    curves.attributes["position"].data.foreach_set("vector", np.float32(points).ravel())
    return scenery.add("Hair", curves)


def points_from_nodes():
    obj = scenery.add("Cloud", scenery.mesh("Cloud", [(0, 0, 0)]))
    tree, geometry, result = scenery.node_modifier(obj)
    scenery.feed(result, scenery.node(tree, "GeometryNodeMeshToPoints", {0: geometry}))
    return obj


def point_cloud():
    maker = points_from_nodes()
    entries = bpy.context.evaluated_depsgraph_get().object_instances
    (cloud,) = [entry.object.data.copy() for entry in entries if entry.is_instance]
    bpy.data.objects.remove(maker)
    return scenery.add("Cloud", cloud)


def bare_curve():
    bpy.ops.curve.primitive_nurbs_path_add(rotation=(0, np.pi / 2, 0))
    return bpy.context.object


def long_wire():
    heights = np.linspace(-3, 3, 2000)
    data = bpy.data.meshes.new("Wire")
    data.from_pydata([(0, 0, z) for z in heights], [(i, i + 1) for i in range(1999)], [])
    return scenery.add("Wire", data)


def instanced_lamp():
    sources = scenery.kit("Sources")
    scenery.add("Lamp", bpy.data.lights.new("Lamp", "SPOT"), (-2, 0, 0), sources)
    return scenery.place("Placed", sources, (2, 0, 0))


NO_SURFACE = {
    "light": lambda: scenery.add("Light", bpy.data.lights.new("Light", "AREA")),
    "empty": lambda: scenery.add("Empty"),
    "camera": lambda: scenery.add("Other", bpy.data.cameras.new("Other")),
    "speaker": lambda: scenery.add("Speaker", bpy.data.speakers.new("Speaker")),
    "armature": armature,
    "hair": hair,
    "points from nodes": points_from_nodes,
    "point cloud": point_cloud,
    "curve": bare_curve,
    "edges": long_wire,
    "instanced lamp": instanced_lamp,
}


@pytest.mark.parametrize("camera_type", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("make", NO_SURFACE.values(), ids=NO_SURFACE)
def test_an_object_with_no_surface_can_be_clicked_but_stops_no_ray(picker, make, camera_type):
    obj = make()
    wall = scenery.cube("Wall", (0, 12, 0), size=20)
    scenery.camera((0, -30, 0), type=camera_type, ortho_scale=20)
    hit = pick_at(picker, (0, 0, 0), offset=3)
    assert (hit.object, hit.face) == (obj, -1)
    assert hit.distance == pytest.approx(30, abs=0.15)
    assert pick_at(picker, (1.5, 0, 0)).object == wall
    assert pick_at(picker, (0, 0, 0), wire_radius=0).object == wall
    assert pick_at(picker, (0, 0, 0), include=lambda each: each != obj).object == wall
    assert picker.ray((0, -9, 0), (0, 1, 0)).object == wall
    wall.location.y = 0
    assert pick_at(picker, (0, 0, 0)).object == wall


def test_a_click_names_the_posed_bone(picker):
    rig = armature()
    scenery.camera((0, -30, 0))
    assert pick_at(picker, (0, 0, 0.3)).bone == "Bone"
    rig.pose.bones["Bone"].location.x = 2
    assert pick_at(picker, (0, 0, 0.3)) is None
    assert pick_at(picker, (2, 0, 0.3)).bone == "Bone"


def test_a_wire_that_passes_behind_the_eye(picker):
    data = bpy.data.meshes.new("Wire")
    data.from_pydata([(1, -50, 0), (1, 50, 0)], [(0, 1)], [])
    scenery.add("Wire", data)
    scenery.camera((0, -10, 0))
    assert pick_at(picker, (1, 0, 0)).location[:] == pytest.approx((1, 0, 0), abs=1e-3)
    assert pick_at(picker, (-1, 0, 0)) is None


def test_an_emptys_instances_come_before_the_empty_itself(picker):
    sources = scenery.kit("Sources")
    member = scenery.cube("Member", (0, 2, 0), collection=sources)
    scenery.place("Placed", sources)
    scenery.camera((0, -10, 0))
    assert pick_at(picker, (0, 0, 0)).source == member
