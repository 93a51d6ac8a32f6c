"""The Pick tool and the marquee, limited to what a game's ray would hit."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.ui.instances import highlight

from blender_tests.collision.levels import collider
from tools import scenery, session

tussock = bpy.ops.tussock


@pytest.fixture(params=["OCTREE", "GPU", "HYBRID"])
def along(picker, request):
    """Yields a function for the point at a distance along a pixel's ray in the viewport."""
    settings = bpy.context.preferences.addons[session.EXTENSION].preferences.pick
    settings.method = request.param
    for name in "Fence", "Bullet":
        api.collision().add_group(name)
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(area=area):
        view = api.View.from_context(bpy.context)
        yield lambda distance, x=300: np.dot((1, distance), view.ray(x, 300))
    settings.property_unset("method")


def limit_to(*groups):
    bpy.context.scene.tussock_collision.limits_selecting = True
    for group in groups:
        tussock.toggle_listed_group(group=group, field="SELECTING_GROUPS")


def selected():
    return sorted(obj.name for obj in bpy.context.selected_objects)


def test_a_click_goes_through_whatever_the_ray_would_not_hit(along):
    world = api.collision()
    scenery.cube("Bush", along(5), 0.4)
    collider(world, "Fence", "Fence", along(7), 0.4)
    wall = collider(world, "Wall", "Default", along(9), 0.4, query_groups=["Bullet"])
    found = []
    for toggled in "Bullet", "Fence", "Fence":
        limit_to(toggled)
        tussock.pick(location=(300, 300))
        found += selected()
    assert found == ["Wall", "Fence", "Wall"]
    tussock.select_box(start=(250, 250), end=(350, 350), visibility="VISIBLE", rule="TOUCH")
    assert selected() == ["Wall"]
    view = api.View.from_context(bpy.context)
    assert api.picker().pick(view, 300, 300, include=world.query_filter("Bullet")).object == wall


def test_the_sub_instances_of_one_instancer_are_told_apart(along):
    tree = scenery.kit("Tree")
    scenery.cube("Crown", along(5), 0.1, tree)
    collider(api.collision(), "Trunk", "Bullet", along(5, 400), 0.1, tree)
    scenery.add("First")
    scenery.scatter_at("Forest", [(0, 0, 0)], tree)
    limit_to("Bullet")
    for x, wanted in (300, []), (400, ["Forest"]):
        tussock.pick(location=(x, 300))
        assert selected() == wanted
    for rule, left, right, wanted in (
        ("TOUCH", 260, 340, []),
        ("TOUCH", 360, 440, ["Forest"]),
        ("ENCLOSE", 360, 440, ["Forest"]),
        ("CENTER", 260, 440, ["Forest"]),
    ):
        tussock.select_box(start=(left, 250), end=(right, 350), visibility="THROUGH", rule=rule)
        assert selected() == wanted
        assert len(highlight.get(bpy.context)) == len(wanted)
