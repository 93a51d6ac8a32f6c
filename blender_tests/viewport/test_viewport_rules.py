import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from tools import scenery

CENTRE = (0.3, 0.2, 0)


def roof_and_floor(ui):
    """Seen from above. Returns the roof."""
    scenery.quad("Floor", size=12)
    roof = scenery.quad("Roof", (0, 0, 2), size=6)
    yield from ui.look((0, 0, 20))
    return roof


def test_three_cubes_in_an_orthographic_view_and_through_a_shifted_camera(ui):
    for x, name in zip((-3, 0, 3), "ABC", strict=True):
        scenery.cube(name, (x, 0, 0))
    camera = scenery.camera((0, -20, 0), type="ORTHO", ortho_scale=14, shift_x=0.1, shift_y=0.05)
    for kind, lens in ("ORTHO", "ORTHO"), ("CAMERA", "ORTHO"), ("CAMERA", "PERSP"):
        camera.data.type = lens
        camera.hide_set(kind == "ORTHO")
        yield from ui.look((0, -14, 0), kind=kind)
        for x, name in zip((-3.9, 0, 3.9), "ABC", strict=True):
            yield from ui.expect((x, -1, 0), name)
        yield from ui.expect((1.3, -1, 0))


def test_an_orthographic_view_sees_behind_its_eye(ui):
    yield from roof_and_floor(ui)
    scenery.quad("High", (0, 0, 90))
    yield from ui.look((0, 0, 20), kind="ORTHO")
    yield from ui.expect(CENTRE, "High")
    ui.space.clip_end = 100
    yield from ui.expect(CENTRE, "Roof")


def test_the_clip_range(ui):
    yield from roof_and_floor(ui)
    ui.space.clip_start = 19
    yield from ui.expect(CENTRE, "Floor")
    ui.space.clip_start, ui.space.clip_end = 1, 17
    yield from ui.expect(CENTRE)


def test_a_clipping_region(ui):
    yield from roof_and_floor(ui)
    yield from ui.look((0, -20, 0), kind="ORTHO")
    offset = np.array([ui.region.x, ui.region.y])
    (left, bottom), (right, top) = (ui.pixel_of(p) - offset for p in [(-2, 0, -1), (2, 0, 1)])
    with ui.context():
        bpy.ops.view3d.clip_border(xmin=left, xmax=right, ymin=bottom, ymax=top)
    yield from ui.look((0, 0, 20))
    yield from ui.expect(CENTRE, "Floor")
    yield from ui.expect((4, 0, 0))


def test_local_view_in_one_of_two_viewports(ui):
    yield from roof_and_floor(ui)
    with ui.context():
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.4)
    yield from ui.settle()
    bpy.data.objects["Floor"].select_set(True)
    with ui.context():
        bpy.ops.view3d.localview(frame_selected=False)
    (other,) = [a for a in ui.window.screen.areas if a.type == "VIEW_3D" and a != ui.area]
    yield from ui.expect(CENTRE, "Floor")
    with ui.context():
        assert api.picker().ray((0, 0, 9), (0, 0, -1)).object.name == "Roof"
    yield from ui.expect(
        CENTRE, "Roof", region=next(r for r in other.regions if r.type == "WINDOW")
    )


def test_each_quarter_of_a_quad_view(ui):
    for axis, name in enumerate("XYZ"):
        scenery.cube(name, np.eye(3)[axis] * (3, -3, 3))
    scenery.cube("Middle")
    with ui.context():
        bpy.ops.screen.region_quadview()
    yield from ui.settle()
    front, top, right, _ = [region for region in ui.area.regions if region.type == "WINDOW"]
    for region, name in (front, "Y"), (top, "Z"), (right, "X"):
        yield from ui.expect((0.2, 0.2, 0.2), name, region=region)
    ui.screenshot("quad-view")


def test_hidden_and_locked_objects_and_collections(ui):
    roof = yield from roof_and_floor(ui)
    outer, inner = bpy.data.collections.new("Outer"), bpy.data.collections.new("Inner")
    ui.window.scene.collection.children.link(outer)
    outer.children.link(inner)
    inner.objects.link(roof)
    ui.window.scene.collection.objects.unlink(roof)
    layer = ui.window.view_layer.layer_collection.children["Outer"]
    for owner, switch in (roof, "hide_select"), (outer, "hide_select"), (layer, "hide_viewport"):
        setattr(owner, switch, True)
        yield from ui.expect(CENTRE, "Floor")
        setattr(owner, switch, False)
        yield from ui.expect(CENTRE, "Roof")
    for switch in "show_object_select_mesh", "show_object_viewport_mesh":
        setattr(ui.space, switch, False)
        yield from ui.expect(CENTRE)
        setattr(ui.space, switch, True)


def test_wire_and_bounds_display_are_clicked_by_their_lines(ui):
    roof = yield from roof_and_floor(ui)
    for roof.display_type in "WIRE", "BOUNDS":
        yield from ui.expect(CENTRE, "Floor")
        yield from ui.expect((3, 0.5, 2), "Roof")
    roof.display_type, ui.space.shading.type = "TEXTURED", "WIREFRAME"
    yield from ui.expect(CENTRE)
    yield from ui.expect((6, 0.5, 0), "Floor")


def test_backface_culling_on_a_mirrored_cube(ui):
    roof = yield from roof_and_floor(ui)
    roof.rotation_euler.x = np.pi
    yield from ui.expect(CENTRE, "Roof")
    ui.space.shading.show_backface_culling = True
    yield from ui.expect(CENTRE, "Floor")
    scenery.cube("Mirrored", (0, 0, 5)).scale = (-1, 2, 1)
    with ui.context():
        view = api.View.from_context(bpy.context)
        near, floor = api.picker().pick_all(view, *view.project(CENTRE))
    np.testing.assert_allclose([near.location.z, *near.normal], (6, 0, 0, 1), atol=1e-6)
    assert floor.object.name == "Floor"


def test_material_preview_applies_alpha_and_each_materials_culling(ui):
    roof = yield from roof_and_floor(ui)
    material = scenery.material("Roof")
    roof.data.materials.append(material)
    roof.rotation_euler.x, material.use_backface_culling = np.pi, True
    # Not drawn in this mode, which takes minutes without a graphics card.
    ui.space.shading.type = "MATERIAL"
    with ui.context():
        view = api.View.from_context(bpy.context)
        ui.space.shading.type = "SOLID"
        assert view.viewport.shows_alpha
        assert api.picker().pick(view, *view.project(CENTRE)).object.name == "Floor"
    yield from ui.expect(CENTRE, "Roof")


def test_in_front_wins(ui):
    yield from roof_and_floor(ui)
    yield from ui.expect(CENTRE, "Roof")
    bpy.data.objects["Floor"].show_in_front = True
    yield from ui.expect(CENTRE, "Floor")
    yield from ui.click(CENTRE)
    assert ui.selected == ["Roof"]


def test_empties_lights_and_cameras_are_clicked_by_what_is_drawn(ui):
    yield from roof_and_floor(ui)
    empty = scenery.add("Empty", None, (0, 0, 4))
    lamp = scenery.add("Lamp", bpy.data.lights.new("Lamp", "AREA"), (-2, 2, 4))
    scenery.camera((2, -2, 5), (2, -2, 0))
    yield from ui.expect((0.9, 0, 4), "Empty")
    yield from ui.expect((1.8, 0, 4), "Roof")
    empty.empty_display_size, lamp.data.size = 2, 1.5
    yield from ui.expect((1.8, 0, 4), "Empty")
    yield from ui.expect((-1.25, 2, 4), "Lamp")
    yield from ui.expect((2.5, -2, 5 - 50 / 36), "Camera")
    ui.screenshot("gizmos")
    ui.space.overlay.show_extras = False
    yield from ui.expect((0, 0, 4), "Roof")


def test_hiding_a_type_goes_by_the_instance_and_not_by_its_placer(ui):
    kit = scenery.kit("Kit")
    scenery.cube("Piece", (3, 0, 0), collection=kit)
    scenery.add("Lamp", bpy.data.lights.new("Lamp", "POINT"), (-3, 0, 0), kit)
    scenery.place("Placed", kit)
    yield from ui.look((0, 0, 20))
    ui.space.show_object_viewport_empty = False
    for name, location in ("mesh", (3, 0, 1)), ("light", (-3.12, 0, 0)):
        yield from ui.expect(location, "Placed")
        setattr(ui.space, f"show_object_viewport_{name}", False)
        yield from ui.expect(location)


def test_with_overlays_off_bounds_take_no_click(ui):
    roof = yield from roof_and_floor(ui)
    roof.display_type, ui.space.overlay.show_overlays = "BOUNDS", False
    yield from ui.expect((3, 0.5, 2), "Floor")
