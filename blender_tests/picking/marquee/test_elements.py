import bmesh
import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.picking.marquee import outlines
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from blender_tests import outline_truth
from tools import scenery

WIDTH, HEIGHT = 400, 300
FULL_VIEW = outlines.box((0, 0), (WIDTH, HEIGHT))


def view_from(location, **settings):
    return api.View.from_camera(scenery.camera(location, **settings), WIDTH, HEIGHT)


def edit(*objects):
    for obj in objects:
        obj.select_set(True)
    bpy.context.view_layer.objects.active = objects[0]
    bpy.ops.object.mode_set(mode="EDIT")
    return bmesh.from_edit_mesh(objects[0].data)


def counts(found):
    return [tuple(map(len, each[1:])) for each in found]


@pytest.mark.parametrize("camera_type", ["PERSP", "ORTHO"])
def test_every_rule_agrees_with_brute_force_on_two_meshes(picker, camera_type):
    objects = [scenery.ball("Ball", (1, 0, 1)), scenery.terrain("Ground", 7, 16)]
    objects[0].scale, objects[1].rotation_euler.z = (-1, 2, 1), 0.4
    view, random = view_from((3, -5, 3), type=camera_type, clip_start=2), np.random.default_rng(2)
    edit(*objects)
    taken = 0
    for _ in range(6):
        outline = outline_truth.random_outline(random, WIDTH, HEIGHT)
        truth = outline_truth.Outline(view.projection, outline)
        for rule in "touch", "enclose", "center":
            for obj, *found in picker.marquee_elements(view, outline, rule):
                points = np.array([obj.matrix_world @ v.co for v in obj.data.vertices])
                faces = [[] for _ in obj.data.polygons]
                for triangle in obj.data.loop_triangles:
                    faces[triangle.polygon_index].append(points[triangle.vertices[:],])
                edges = [[points[edge.vertices[:],]] for edge in obj.data.edges]
                if rule == "center":
                    edges = [[[edge[0].mean(axis=0)]] for edge in edges]
                    faces = [[[obj.matrix_world @ face.center]] for face in obj.data.polygons]
                for indices, shapes in zip(
                    found, (points[:, None, None], edges, faces), strict=True
                ):
                    assert indices.tolist() == [
                        i for i, s in enumerate(shapes) if truth.holds(rule, s)
                    ]
                    taken += len(indices)
    assert taken > 500


@pytest.mark.parametrize("method", ["octree", "hybrid"])
@pytest.mark.parametrize("eye", [(0, -9, 0), (9, 0, 0), (0, 0, 9)])
def test_a_cube_seen_square_on_shows_only_its_front(picker, method, eye):
    view = view_from(eye, type="ORTHO")
    edit(scenery.cube("Cube"))
    assert counts(picker.marquee_elements(view, FULL_VIEW)) == [(8, 12, 6)]
    assert counts(picker.marquee_elements(view, FULL_VIEW, "touch", True, method=method)) == [
        (4, 4, 1)
    ]
    assert counts(picker.marquee_elements(view, FULL_VIEW, skip_back_faces=True)) == [(4, 4, 1)]


def test_a_cube_seen_from_a_corner_and_mirrored(picker):
    view, cube = view_from((6, -7, 5)), scenery.cube("Cube")
    cube.scale.x = -1
    edit(cube)
    seen = picker.marquee_elements(view, FULL_VIEW, visible_only=True)
    facing = picker.marquee_elements(view, FULL_VIEW, skip_back_faces=True)
    assert counts(seen) == [(7, 9, 3)]
    assert [each.tolist() for each in seen[0][1:]] == [each.tolist() for each in facing[0][1:]]


def test_no_back_face_slips_in_along_a_silhouette(picker):
    camera = scenery.camera((0, 0, 9))
    edit(scenery.cube("Cube"))
    for turn in np.random.default_rng(0).uniform(0, 6, (6, 3)):
        camera.rotation_euler = turn
        camera.location = camera.rotation_euler.to_matrix() @ Vector((0, 0, 7))
        view, full_view = (
            api.View.from_camera(camera, 1500, 1500),
            outlines.box((0, 0), (1500, 1500)),
        )
        (seen,) = picker.marquee_elements(
            view, full_view, "touch", True, method="hybrid", min_pixels=1
        )
        (facing,) = picker.marquee_elements(view, full_view, skip_back_faces=True)
        assert seen.faces.tolist() == facing.faces.tolist()


@pytest.mark.parametrize("cells", [20, 120])
def test_visible_vertices_agree_with_bvhtree(picker, cells):
    ground = scenery.terrain("Ground", cells, 60)
    view, eye = view_from((0, -45, 9)), Vector((0, -45, 9))
    tree = BVHTree.FromBMesh(edit(ground))
    inside = picker.marquee_elements(view, FULL_VIEW)[0].vertices.tolist()
    found = set(picker.marquee_elements(view, FULL_VIEW, visible_only=True)[0].vertices.tolist())
    offsets = {i: ground.data.vertices[i].co - eye for i in inside}
    truth = {i for i, to in offsets.items() if not tree.ray_cast(eye, to, to.length - 0.03)[0]}
    assert 0.2 * len(inside) < len(truth) < 0.9 * len(inside)
    assert len(found ^ truth) <= 0.02 * len(truth)


def test_hidden_faces_neither_count_nor_hide_and_other_objects_do_hide(picker):
    view, cube = view_from((0, 0, 9)), scenery.cube("Cube")
    lid = scenery.quad("Lid", (0, 0, 3), 4)
    editable = edit(cube)
    assert counts(picker.marquee_elements(view, FULL_VIEW, visible_only=True)) == [(0, 0, 0)]
    cube.show_in_front = lid.hide_viewport = True
    max(editable.faces, key=lambda face: face.normal.z).hide = True
    assert counts(picker.marquee_elements(view, FULL_VIEW, visible_only=True)) == [(8, 12, 5)]


def test_faces_smaller_than_a_pixel_are_visible_too(picker):
    view = view_from((0, 0, 200))
    edit(scenery.terrain("Fine", 40, 2, lambda x, y: 0 * x))
    assert counts(picker.marquee_elements(view, FULL_VIEW, visible_only=True)) == [
        (1681, 3280, 1600)
    ]


def test_a_long_edge_counts_where_it_shows(picker):
    view, wire = view_from((0, 0, 12)), scenery.add("Wire", bpy.data.meshes.new("Wire"))
    wire.data.from_pydata([(-50, 0, 0), (50, 0, 0)], [(0, 1)], [])
    scenery.cube("Cube", (0, 0, 2))
    edit(wire)
    for left, edges in (190, 0), (20, 1):
        box = outlines.box((left, 140), (left + 20, 160))
        assert counts(picker.marquee_elements(view, box, visible_only=True)) == [(0, edges, 0)]


def test_vertices_are_where_on_cage_modifiers_put_them(picker):
    view, quad = view_from((0, 0, 12)), scenery.quad("Quad")
    push = quad.modifiers.new("Push", "DISPLACE")
    push.direction, push.strength, push.show_in_editmode = "X", 5, True
    quad.modifiers.new("Smooth", "SUBSURF")
    edit(quad)
    right = outlines.box((260, 0), (WIDTH, HEIGHT))
    assert counts(picker.marquee_elements(view, right))[0][0] == 0
    for modifier in quad.modifiers:
        modifier.show_on_cage = True
        assert counts(picker.marquee_elements(view, right))[0][0] == 4
        assert quad.modifiers[1].show_in_editmode


def test_reading_changes_nothing_and_needs_edit_mode(picker):
    view, cube = view_from((0, 0, 12)), scenery.cube("Cube")
    with pytest.raises(api.TussockError, match="No mesh is in Edit Mode"):
        picker.marquee_elements(view, FULL_VIEW)
    cube.shape_key_add()
    cube.shape_key_add().data[0].co.x = 500
    cube.active_shape_key_index = 1
    edit(cube, scenery.add("Nothing", bpy.data.meshes.new("Nothing")))
    found = picker.marquee_elements(view, FULL_VIEW, skip_back_faces=False)
    assert counts(found) == [(7, 12, 6), (0, 0, 0)]
    assert counts(picker.marquee_elements(view, FULL_VIEW, "center", True, skip_back_faces=True))[
        1
    ] == (0, 0, 0)
    assert (len(bpy.data.meshes), len(bpy.data.shape_keys)) == (2, 1)
