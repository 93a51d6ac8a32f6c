"""A level as most artists make one: its sources are hidden, and the viewport is thinned."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.ui.instances import highlight

from blender_tests import render_truth
from blender_tests.export import gardens
from blender_tests.export.gltf_reader import Gltf
from blender_tests.foliage import readings
from tools import plants, scenery
from tools.scenery import feed, node
from tools.window import panels


def scatter(ground, source):
    """With Blender's own Scatter on Surface, or before 5.0 with nodes that do the same."""
    if bpy.app.version < (5, 0):
        scenery.scatter_over(ground, 12, source)
        tree = ground.modifiers[0].node_group
        target = tree.nodes["Instance on Points"].inputs["Points"]
        most = node(
            tree, "FunctionNodeRandomValue", {"Probability": 0.8, "Seed": 5}, data_type="BOOLEAN"
        )
        both = node(
            tree, "FunctionNodeBooleanMath", {0: most, 1: node(tree, "GeometryNodeIsViewport")}
        )
        feed(
            target,
            node(tree, "GeometryNodeDeleteGeometry", {0: target.links[0].from_socket, 1: both}),
        )
        return
    scenery.scatter_on_surface(ground, Object=source, Density=12.0, **{"Viewport Visibility": 0.2})


def test_it_is_picked_cleared_blown_and_exported_whole(ui):
    with ui.context():
        sources, ground = bpy.data.collections.new("Sources"), scenery.quad("Ground", size=12)
        ui.window.scene.collection.children.link(sources)
        reed = gardens.into(
            sources, plants.blades("Reed", plants.grid(2, 0.08), 0.7, 0.3, width=0.08)
        )
        reed.data.materials.append(scenery.material("Green", (0.25, 0.6, 0.1)))
        scatter(ground, reed)
        sources.hide_render = sources.hide_viewport = True
        placed = readings.matrices(ground)
        shown, every = placed[:, :3, 3], render_truth.instances()[:, :3, 3]
        bpy.ops.ed.undo_push()
    assert len(every) > 4 * len(shown) > 800
    yield from panels.show(ui, "Tussock")
    yield from ui.look((0, -14, 9))
    nearest = placed[np.linalg.norm(shown - (-3, -5, 0), axis=1).argmin()]
    yield from ui.click((nearest @ (*reed.data.polygons[0].center, 1))[:3])
    assert (highlight.count(ui.window.scene), ui.selected) == (1, [])
    ui.screenshot("stock-1-picked")

    yield from ui.use_tool("lasso")
    ui.marquee.rule, ui.marquee.visibility = "ORIGIN", "THROUGH"
    yield from ui.drag(
        [(x, y, 0) for x, y in ((-1, 0), (-1, -1), (-1, -7), (1, -7), (1, 7), (-1, 7))]
    )
    yield from ui.press("DEL")
    yield from ui.settle()
    with ui.context():
        ui.window.view_layer.objects.active = ground
        bpy.ops.tussock.add_foliage("INVOKE_DEFAULT", True)
        bpy.ops.tussock.add_wind("INVOKE_DEFAULT", True)
        plants.play(12)
        blown = readings.plants_of(ground)
        at_rest = readings.plants_at_rest(api.foliage(ground))
        downwind = [
            (a - b)[:, 0].max() / np.ptp(b[:, 2]) for a, b in zip(blown, at_rest, strict=True)
        ]
        assert np.median(downwind) > 0.1
        assert api.foliage(ground).problems() == []
    yield from ui.settle()
    ui.screenshot("stock-2-cleared-and-blown")

    with tempfile.TemporaryDirectory() as folder, ui.context():
        bpy.ops.tussock.export_level(filepath=str(Path(folder, "level.glb")))
        written = [p for p in Gltf(Path(folder, "level.glb")).placed if "tussock_plant" in p.extras]
        rendered = render_truth.instances()[:, :3, 3]
    roots = np.array([each.location for each in written])
    gardens.places_among(roots, rendered)
    assert (len(roots), np.abs(roots[:, 0]).min() > 0.95) == (len(rendered), True)
    assert (np.abs(roots[:, 0]) > 1.05).sum() == (np.abs(every[:, 0]) > 1.05).sum()
    yield from ui.settle()
    ui.screenshot("stock-3-exported")
