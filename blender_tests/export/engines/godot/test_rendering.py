"""Plants as Godot's two renderers draw them, against the modifier's own vertices."""

import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils import kdtree

from blender_tests import render_truth
from blender_tests.export import gardens
from blender_tests.export.engines.godot.game import Game, in_godot
from tools import godot, plants, scenery, session

pytestmark = pytest.mark.one_process

SIZE, WIDTH, FRAME = 800, 5.0, 30
# Each view's direction, its up, and the axes that point right and up in its picture.
VIEWS = {"front": ((0, 1, 0), (0, 0, 1), [0, 2]), "top": ((0, 0, -1), (0, 1, 0), [0, 1])}
FAR = np.array((2000.0, -1500.0, 70.0))
COLORS = [(0.8, 0.1, 0.05), (0.05, 0.3, 0.9)]


def glowing(name="Glow"):
    material = scenery.material(name, (0, 0, 0))
    inputs = next(n for n in material.node_tree.nodes if n.type == "BSDF_PRINCIPLED").inputs
    inputs["Emission Color"].default_value, inputs["Emission Strength"].default_value = (1,) * 4, 1
    material.use_backface_culling = True
    return material


def posts(name, roots):
    """Closed and 1 m tall, so that they show from every side."""
    ring = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * 0.025
    one = np.concatenate([ring + np.array((0, 0, level / 4)) for level in range(5)])
    sides = [
        (n + k, n + (k + 1) % 4, n + 4 + (k + 1) % 4, n + 4 + k)
        for n in (0, 4, 8, 12)
        for k in range(4)
    ]
    faces = (
        np.array([*sides, (16, 17, 18, 19), (3, 2, 1, 0)])
        + 20 * np.arange(len(roots))[:, None, None]
    )
    mesh = scenery.mesh(name, (np.array(roots)[:, None] + one).reshape(-1, 3), faces.reshape(-1, 4))
    mesh.materials.append(bpy.data.materials.get("Glow") or glowing())
    return scenery.add(name, mesh)


def add_garden():
    """A merged mesh, a scatter, a mirrored scatter and two copies of a plant, in rows."""
    kit, row = scenery.kit("Kit"), np.array([(x, 0.2 * x, 0) for x in (-1.6, 0.1, 1.3)])
    source = gardens.into(kit, posts("Source", [(0, 0, 0)]))
    merged, copy = posts("Merged", row), posts("Copy", [(0, 0, 0)])
    scatter, mirrored = (scenery.scatter_at(name, row, source) for name in ("Scatter", "Mirrored"))
    twin = scenery.add("Twin", copy.data, (0.7, 1.5, 1))
    merged.location, scatter.location, copy.location = (
        (0, -1.5, -2.2),
        (0, -0.5, -1.1),
        (-1, 1.5, 1),
    )
    mirrored.location.y, mirrored.scale.x = 0.5, -1
    foliages = [api.add_foliage(obj) for obj in (merged, scatter, mirrored, copy, twin)]
    for foliage, stiffness in zip(foliages, (0.4, 0.5, 0.45, 0.4, 0.4), strict=True):
        foliage.stiffness = stiffness
    return foliages


def steady_wind(foliages, _folder):
    plants.field("WIND", rotation=(0.3, 1.7, 0.5), strength=2)
    for foliage in foliages:
        foliage.gusts = foliage.flutter = 0


def gusts_and_turbulence(_foliages, _folder):
    plants.field("WIND", rotation=(0, 1.5, 2.5), strength=1.5)
    plants.field("TURBULENCE", (1, 2, 0), strength=4, size=1.7)


def fields_with_falloffs(foliages, _folder):
    plants.field(
        "FORCE", (0.5, 0, 0), strength=3, falloff_power=1, use_max_distance=True, distance_max=2.4
    )
    plants.field("VORTEX", strength=0.5, shape="POINT", z_direction="POSITIVE")
    plants.field("VORTEX", (1, 1, 0), strength=-0.3, falloff_type="TUBE", radial_falloff=0.5)
    plants.field(
        "WIND", (-3, 0, 0), (0, 1.5, 0), falloff_type="CONE", use_radial_max=True, radial_max=30
    )
    spot = scenery.add("Fan", bpy.data.lights.new("Fan", "SPOT"), (0, -4, 0))
    spot.rotation_euler.x, spot.data.spot_size, spot.data.spot_blend, spot.data.energy = (
        1.4,
        1.2,
        0.5,
        0,
    )
    for foliage in foliages:
        foliage.add_blower(spot, strength=2, reach=9)


def baked(foliages, folder, flipbook=False):
    wind = plants.field("WIND", rotation=(0, 1.5, 1), strength=2)
    plants.field("VORTEX", (1, 0, 0), strength=0.4, shape="POINT")
    options = {"size": (24, 16), "frames": (FRAME - 3, FRAME + 2), "area": [(-3, -2), (2, 3)]}
    bake = foliages[0].bake_force_texture(folder / f"{flipbook}.json", flipbook=flipbook, **options)
    wind.field.strength = -5
    for foliage in foliages:
        foliage.play_force_texture(bake.paths[0])


def flipbook(foliages, folder):
    baked(foliages, folder, True)


def painted(foliages, _folder):
    image = scenery.image("Painted", np.random.default_rng(2).random((5, 4, 4)), is_float=True)
    projector = scenery.add("Projector", location=(0.3, 0, 0))
    projector.scale, projector.rotation_euler.z = (-3, 2.5, 1), 0.4
    for foliage in foliages:
        foliage.set_force_texture(image, projector)
        foliage.texture_strength = 6


def blast(foliages, _folder):
    for foliage in foliages:
        foliage.add_shock_wave(bpy.data.objects.get("Bomb") or scenery.add("Bomb"), FRAME - 8)


FORCES = [steady_wind, gusts_and_turbulence, fields_with_falloffs, baked, flipbook, painted, blast]


ARCHING = ["arching", "looping"]


def add_arching_garden(name):
    """Scattered posts and trees that face any way, a mirrored tree, and a rock, in gusts."""
    kit, glow = scenery.kit("Kit"), glowing()
    glow.use_backface_culling = False
    sources = posts("Post", [(0, 0, 0)]), plants.tree(height=1.4), scenery.ball("Rock", radius=0.1)
    lone = plants.tree("Elm", 1.6)
    lone.location, lone.scale.x = (0, 1.5, 0.6), -1
    for obj in *sources[1:], lone:
        obj.data.materials.append(glow)
    for obj in sources:
        gardens.into(kit, obj)
    for number, source in enumerate(sources):
        roots = [(x, number - 1.7, number * 0.9 - 2.3) for x in (-1.7, -0.6, 0.5, 1.4)]
        row = scenery.scatter_at("Row", roots, source)
        tree = row.modifiers[0].node_group
        turn = scenery.node(
            tree, "FunctionNodeRandomValue", {"Max": (0, 0, 6)}, data_type="FLOAT_VECTOR"
        )
        scenery.feed(
            next(n for n in tree.nodes if n.type == "INSTANCE_ON_POINTS").inputs["Rotation"], turn
        )
        api.add_foliage(row).bending = "arch"
    api.add_foliage(lone).bending = "arch"
    bpy.context.scene.frame_end = 70
    api.set_wind(direction=0.4, strength=3, loop=name == "looping")
    bpy.context.scene.frame_set(FRAME + 90), bpy.context.scene.frame_set(FRAME)


def shot(name, view, middle=(0, 0, 0), **more):
    direction, up, _ = VIEWS[view]
    eye, target, up = in_godot([np.array(middle) - 10 * np.array(direction), middle, up])
    return {"name": name, "eye": eye, "target": target, "up": up, "width": WIDTH} | more


def add_cards():
    """Under a sun: both sides of a cut-out card with a normal map, and tinted blocks."""
    material = scenery.material("Blades", texture=scenery.grass_image())
    tree = material.node_tree
    bumps = scenery.image("Bumps", np.tile((0.8, 0.5, 0.9, 1), (4, 4, 1)))
    bumps.colorspace_settings.is_data, bumps.pixels = True, (0.8, 0.5, 0.9, 1) * 16
    normal = scenery.node(
        tree,
        "ShaderNodeNormalMap",
        {"Color": scenery.node(tree, "ShaderNodeTexImage", image=bumps)},
    )
    scenery.feed(
        next(n for n in tree.nodes if n.type == "BSDF_PRINCIPLED").inputs["Normal"], normal
    )
    scenery.quad("Wall", (0, 0.6, 0), 9).rotation_euler.x = np.pi / 2
    scenery.add("Sun", bpy.data.lights.new("Sun", "SUN")).rotation_euler = 1.1, 0, 0.3
    bpy.data.lights["Sun"].energy = 3
    for x, turn in (-1, 0), (1, np.pi):
        card = scenery.add("Card", scenery.crossed_cards("Card", 1, material), (x, 0, 0))
        card.rotation_euler.z = turn
        api.add_foliage(card)
    paint = scenery.material("Paint")
    tint = scenery.node(
        paint.node_tree, "ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name="tint"
    )
    scenery.feed(
        next(n for n in paint.node_tree.nodes if n.type == "BSDF_PRINCIPLED").inputs["Base Color"],
        tint,
    )
    source = scenery.cube("Block", size=0.4, collection=scenery.kit("Kit"))
    source.data.materials.append(paint)
    blocks = scenery.scatter_at("Blocks", [(-1, 0, -1), (1, 0, -1)], source)
    layer = blocks.data.attributes.new("tint", "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", np.c_[COLORS, (1, 1)].ravel())
    api.add_foliage(blocks)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    game = Game(
        tmp_path_factory.mktemp("godot"),
        "[rendering]\nlights_and_shadows/directional_shadow/size=2048\n",
    )
    jobs, wanted, foliages = [], {}, add_garden()
    bpy.ops.wm.save_as_mainfile(filepath=str(game.output / "garden.blend"))
    for force in FORCES:
        bpy.ops.wm.open_mainfile(filepath=str(game.output / "garden.blend"))
        foliages, name = list(filter(None, map(api.foliage, bpy.data.objects))), force.__name__
        force(foliages, game.output)
        for foliage in foliages:
            foliage.sync()
        # With no frames before it, a frame has no spring.
        bpy.context.scene.frame_set(FRAME + 90), bpy.context.scene.frame_set(FRAME)
        wanted[name] = render_truth.triangles_in(bpy.context.evaluated_depsgraph_get())
        shots = [shot(f"{name} {view}", view) for view in VIEWS]
        if force is blast:
            shots[0] |= {"blast": [0, 0, 0], "front": 10 * 8 / 24}
        jobs.append({"scene": game.export(name), "shots": shots})
    for name in ARCHING:
        session.clear_scene()
        add_arching_garden(name)
        wanted[name] = render_truth.triangles_in(bpy.context.evaluated_depsgraph_get())
        jobs.append({"scene": game.export(name), "shots": [shot(f"{name} {v}", v) for v in VIEWS]})
    for name, middle in {"near": np.zeros(3), "far": FAR}.items():
        session.clear_scene()
        source = gardens.into(scenery.kit("Kit"), posts("Source", [(0, 0, 0)]))
        lawn = scenery.scatter_at("Lawn", plants.grid(9, 0.5), source)
        lawn.location, api.add_foliage(lawn).recovery = middle, 1.5
        line = [(x, 0.1, 0.8) for x in (-2.4, 0, 2.4)]
        shots = [
            shot(f"{name} before", "top", middle),
            shot(
                f"{name} above", "top", middle, walk=in_godot(middle + line + np.array((0, 0, 2)))
            ),
            shot(f"{name} open", "top", middle, walk=in_godot(middle + line)),
            shot(f"{name} moved", "top", middle + np.array((WIDTH / 4, 0, 0))),
            shot(f"{name} closed", "top", middle, frames=16),
        ]
        jobs.append({"scene": game.export(name), "shots": shots})
    session.clear_scene()
    add_cards()
    for name in "still", "plant":
        scene = game.export(name, foliage=name == "plant")
        jobs.append({"scene": scene, "shots": [shot(name, "front")]})
    game.import_all()
    return game, jobs, wanted


@pytest.fixture(scope="module", params=godot.RENDERERS)
def pictures(exported, request):
    game, jobs, _ = exported
    return game.look(jobs, request.param, SIZE)


def covered(picture):
    """Returns the metres from the picture's middle to each lit pixel."""
    return (np.argwhere(picture.min(axis=2) > 0.5)[:, ::-1] + 0.5 - SIZE / 2) * WIDTH / SIZE


def farthest(points, known):
    tree = kdtree.KDTree(len(known))
    for index, (x, y) in enumerate(known.tolist()):
        tree.insert((x, y, 0), index)
    tree.balance()
    return max(tree.find((x, y, 0))[2] for x, y in points.tolist())


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("force", [*(each.__name__ for each in FORCES), *ARCHING])
def test_plants_are_within_2_percent_of_where_the_modifier_puts_them(
    exported, pictures, force, view
):
    triangles, drawn = (
        exported[2][force][:, :, VIEWS[view][2]],
        covered(pictures[f"{force} {view}"]),
    )
    weights = np.array([(a, b, 16 - a - b) for a in range(17) for b in range(17 - a)]) / 16
    surface = np.unique((weights @ triangles).reshape(-1, 2).round(3), axis=0)
    surface = surface[np.abs(surface).max(axis=1) < WIDTH / 2]
    assert max(farthest(drawn, surface), farthest(surface, drawn)) < 0.02
    # Upright posts would cover 11 squares of 5 cm from above.
    assert len(covered(pictures[f"{force} top"])) * (WIDTH / SIZE) ** 2 > 3 * 11 * 0.05**2


@pytest.mark.parametrize("place", ["near", "far"])
def test_a_pusher_opens_a_path_that_closes_again(pictures, place):
    before, above, opened, moved, closed = (
        pictures[f"{place} {moment}"].min(axis=2) > 0.5
        for moment in ("before", "above", "open", "moved", "closed")
    )
    # From above, a post that lies down is a line, and one that stands is a dot.
    rows = (np.arange(SIZE) + 0.5 - SIZE / 2) * WIDTH / SIZE
    beside, away = np.abs(rows - 0.1) < 1.2, np.abs(rows - 0.1) > 1.7
    assert opened[beside].sum() > 4 * before[beside].sum() > 0
    assert np.array_equal(opened[away], before[away])
    assert np.array_equal(above, before)
    assert np.array_equal(closed, before)
    # The path stays on the ground while the camera, and the map with it, moves on.
    shift = SIZE // 4
    assert (moved[:, :-shift] & opened[:, shift:]).sum() > 0.8 * opened[:, shift:].sum()


def test_a_plant_looks_as_it_does_with_godots_own_material(pictures):
    still, plant = pictures["still"], pictures["plant"]
    assert np.abs(still - plant).max() < 0.02

    def pixel(x, z):
        return round(SIZE * (0.5 + z / WIDTH)), round(SIZE * (0.5 + x / WIDTH))

    for x, color in zip((-1, 1), COLORS, strict=True):
        row, column = pixel(x, 0)
        card = plant[row : row + 100, column - 60 : column + 60]
        assert 0.1 < (card[:, :, 1] > 1.5 * card[:, :, 2]).mean() < 0.8
        shadow = plant[row - 50 : row, column - 80 : column + 40]
        assert 0.1 < (shadow.max(axis=2) < 0.02).mean() < 0.8
        seen = plant[pixel(x, -1)] ** 2.2
        assert seen / seen.max() == pytest.approx(np.array(color) / max(color), abs=0.06)
