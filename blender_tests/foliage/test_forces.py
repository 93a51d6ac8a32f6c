import bpy
import numpy as np
import pytest
from bl_ext.user_default.tussock import api
from mathutils import Vector

from blender_tests.foliage.readings import forces, instance_forces, steady, tip_moves
from tools import plants, scenery


def particle_forces(points):
    """Blender's own answer, from one Euler step of particles at rest."""
    emitter = scenery.add("Emitter", scenery.mesh("Emitter", points))
    settings = emitter.modifiers.new("P", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.emit_from, settings.use_emit_random = len(points), "VERT", False
    settings.frame_start = settings.frame_end = 1
    settings.normal_factor, settings.integrator, settings.effector_weights.gravity = 0, "EULER", 0
    plants.play(1)
    (system,) = emitter.evaluated_get(bpy.context.evaluated_depsgraph_get()).particle_systems
    starts = np.array([each.location for each in system.particles])
    plants.play(2, 2)
    (system,) = emitter.evaluated_get(bpy.context.evaluated_depsgraph_get()).particle_systems
    found = (
        np.array([each.velocity for each in system.particles]) * settings.mass / settings.timestep
    )
    bpy.data.objects.remove(emitter)
    return found[np.linalg.norm(points[:, None] - starts, axis=2).argmin(axis=1)]


def randomize(obj, random):
    obj.location, obj.rotation_euler = random.uniform(-3, 3, 3), random.uniform(0, 6, 3)
    obj.scale = random.choice([0.5, 1, 3, -2], 3)
    field = obj.field
    field.type = random.choice(["FORCE", "WIND", "VORTEX"])
    field.shape = random.choice(["POINT", "PLANE", "LINE"][: 2 if field.type == "VORTEX" else 3])
    field.falloff_type = random.choice(["SPHERE", "TUBE", "CONE"])
    field.z_direction = random.choice(["BOTH", "BOTH", "POSITIVE", "NEGATIVE"])
    field.strength, field.flow = random.uniform(-4, 4), 0
    field.falloff_power, field.radial_falloff = random.choice([0, 0.5, 2], 2)
    field.distance_min, field.distance_max = random.uniform((0, 3), (2, 8))
    angles = 20 if field.falloff_type == "CONE" else 1
    field.radial_min, field.radial_max = random.uniform((0, 3), (2, 6)) * angles
    for name in (
        "use_min_distance",
        "use_max_distance",
        "use_radial_min",
        "use_radial_max",
        "use_gravity_falloff",
    ):
        setattr(field, name, bool(random.random() < 0.4))


def test_the_force_at_each_root_is_that_on_blenders_particles(picker):
    random = np.random.default_rng(0)
    roots = plants.grid(8, 1.3)
    roots[:, 2] = 0.4 * roots[:, 0]
    grass, fields = plants.blades("Grass", roots), [plants.field("FORCE") for _ in range(3)]
    grass.location, grass.rotation_euler.z, grass.scale = (1, 0.5, -1), 0.7, (-1, 1.2, 0.8)
    api.add_foliage(grass)
    bpy.context.view_layer.update()
    in_world = np.array([grass.matrix_world @ Vector(root) for root in roots])
    for _ in range(40):
        for each in fields:
            randomize(each, random)
        truth = particle_forces(in_world)
        assert np.abs(forces(grass)[::10] - truth).max() <= 1e-3 * np.abs(truth).max()
    assert np.abs(truth).max() > 0


def test_a_scatter_carries_the_force_on_its_instances(picker):
    roots = plants.grid(5, 1)
    scatter = scenery.scatter_at(
        "S", roots, scenery.add("P", scenery.crossed_cards("P", 2), collection=scenery.kit("K"))
    )
    scatter.location.x = 3
    plants.field("VORTEX", (1.2, 0.3, 0), flow=0)
    api.add_foliage(scatter)
    np.testing.assert_allclose(
        instance_forces(scatter), particle_forces(np.add(roots, (3, 0, 0))), atol=1e-3
    )


def test_turbulence_has_blenders_strength_and_size_and_drifts(picker):
    roots = np.add(plants.grid(50, 0.37), (0.11, 0.23, 0.31))
    grass = plants.blades("Grass", roots, segments=1)
    plants.field("TURBULENCE", strength=3, size=1.5, flow=0)
    steady(grass)
    truth, ours = particle_forces(roots), forces(grass)[::4]

    def likeness(values, steps):
        values = values.reshape(50, 50, 3)
        both = (values[steps:] * values[:-steps]).mean() + (
            values[:, steps:] * values[:, :-steps]
        ).mean()
        return both / 2 / (values**2).mean()

    np.testing.assert_allclose(ours.std(axis=0), truth.std(axis=0), rtol=0.15)
    for steps in 1, 2, 4, 8:
        assert likeness(ours, steps) == pytest.approx(likeness(truth, steps), abs=0.17)
    plants.play(50, 50)
    assert (forces(grass)[::4] - ours).std() > ours.std()


def test_gusts_travel_with_the_wind_and_are_no_part_of_the_force(picker):
    grass = plants.blades("Grass", np.c_[np.arange(200) * 0.1, np.zeros((200, 2))])
    plants.wind()
    steady(grass, gusts=1, gust_speed=2.4)
    plants.play(1)
    early = tip_moves(grass)[:, 0]
    np.testing.assert_allclose(forces(grass), np.tile((1, 0, 0), (2000, 1)), atol=1e-6)
    plants.play(51, 51)
    assert np.ptp(early) > 0.2
    np.testing.assert_allclose(tip_moves(grass)[50:, 0], early[:-50], atol=1e-3)


def test_a_field_is_added_animated_turned_renamed_excluded_and_deleted(picker):
    grass = plants.blades("Grass", [(0, 0, 0)])
    foliage = steady(grass)

    def expect(*force):
        np.testing.assert_allclose(forces(grass)[0], force, atol=1e-5)
        assert np.sign(tip_moves(grass)[0, :2].round(3)).tolist() == np.sign(force[:2]).tolist()

    expect(0, 0, 0)
    wind = plants.wind(2)
    foliage.sync()
    expect(2, 0, 0)
    for frame, wind.field.strength in (1, 2), (100, 5):
        wind.field.keyframe_insert("strength", frame=frame)
    plants.play(100, 100)
    expect(5, 0, 0)
    wind.rotation_euler.z, wind.name = np.pi / 2, 'Gale "1"'
    expect(0, 5, 0)
    wind.hide_viewport = True
    expect(0, 0, 0)
    wind.hide_viewport = False
    weather = scenery.kit("Weather")
    weather.objects.link(wind)
    bpy.context.scene.collection.objects.unlink(wind)
    foliage.sync()
    expect(0, 0, 0)
    bpy.context.view_layer.layer_collection.children["Weather"].exclude = False
    plants.wind(1)
    foliage.sync()
    expect(1, 5, 0)
    foliage.field_collection = weather
    expect(0, 5, 0)
    bpy.data.objects.remove(wind)
    expect(0, 0, 0)
    foliage.field_collection = None
    expect(1, 0, 0)


def test_what_cannot_be_followed_is_named(picker):
    foliage = api.add_foliage(plants.blades("Grass", [(1, 0, 0)]))
    plants.field("MAGNET")
    plants.field("WIND", noise=2)
    foliage.sync()
    foliage.pinning = "red"
    expected = ["Magnet fields are not followed", "Noise Amount", "straight up", 'no "Pin"']
    assert [part in text for part, text in zip(expected, foliage.problems(), strict=True)] == [
        True
    ] * 4


def test_a_shock_wave_spreads_from_its_frame(picker):
    distances = np.arange(1, 120) * 0.1
    grass = plants.blades("Grass", np.c_[0 * distances, -distances, 0 * distances])
    steady(grass).add_shock_wave(scenery.add("Bomb"), 10, speed=12, width=2, reach=30)
    plants.play(10, 10)
    assert not forces(grass).any()
    for frame, middle in (16, 2), (28, 8):
        plants.play(frame, frame)
        outwards = -forces(grass)[::10, 1]
        assert distances[outwards.argmax()] == pytest.approx(middle, abs=0.11)
        assert not outwards[np.abs(distances - middle) > 1.01].any()


def test_a_blower_is_full_in_its_inner_cone_and_fades(picker):
    angles = np.radians([0, 10, 25, 33, 39, 41, 60])
    grass = plants.blades("Grass", np.c_[np.sin(angles), 0 * angles, 1 - np.cos(angles)] * 6)
    spot = scenery.add("Rotor", bpy.data.lights.new("Rotor", "SPOT"), (0, 0, 6))
    steady(grass).add_blower(spot, strength=5, reach=1e4)
    spot.data.spot_size, spot.data.spot_blend = np.radians(80), 0.5
    sizes = np.linalg.norm(forces(grass)[::10], axis=1)
    np.testing.assert_allclose(sizes[[0, 1, 2, 5, 6]], (5, 5, 5, 0, 0), atol=1e-3)
    assert 5 > sizes[3] > sizes[4] > 0
    assert (tip_moves(grass)[1:4, 0] > 0.4).all()
    api.foliage(grass).add_blower(spot, strength=5, reach=12)
    assert np.linalg.norm(forces(grass)[0]) == pytest.approx(2.5, 1e-3)


def two_texels(left, right):
    return np.array([[left] * 4 + [right] * 4] * 2, np.float32)


@pytest.mark.parametrize("suffix", ["", ".png", ".exr"])
def test_a_force_texture_decodes_inside_its_projector_only(picker, tmp_path, suffix):
    grass = plants.blades("Grass", [(5, -1, 0), (5, 1, 0), (5, 2.1, 0), (7.1, 1, 0)])
    image = bpy.data.images.new(
        "Forces", 8, 2, alpha=True, float_buffer=suffix == ".exr", is_data=suffix == ".exr"
    )
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set(two_texels((1, 0.6, 0.2, 0.4), (0, 0.8, 0.6, 1)).ravel())
    if suffix:
        image.file_format = "PNG" if suffix == ".png" else "OPEN_EXR"
        image.save(filepath=str(tmp_path / f"forces{suffix}"))
        image = bpy.data.images.load(str(tmp_path / f"forces{suffix}"))
    projector = scenery.add("Projector", None, (5, 0, 9))
    projector.rotation_euler.z, projector.scale = np.pi / 2, (2, 2, 0)
    steady(grass, texture_strength=2).set_force_texture(image, projector)
    expected = [(-0.16, 0.8, -0.48), (-1.2, -2, 0.4), (0, 0, 0), (0, 0, 0)]
    np.testing.assert_allclose(forces(grass)[::10], expected, atol=0.01)
    bpy.data.images.remove(image)
    assert not forces(grass).any()


def test_a_sequence_plays_loops_and_gives_no_force_where_a_file_is_missing(picker, tmp_path):
    for number, red in (1, 1.0), (2, 0.0):
        image = scenery.image("Frame", two_texels(*[(red, 0.5, 0.5, 1)] * 2))
        image.save(filepath=str(tmp_path / f"wind{number:03}.png"))
    image = bpy.data.images.load(str(tmp_path / "wind001.png"))
    image.source = "SEQUENCE"
    grass = plants.blades("Grass", [(0, 0, 0)])
    foliage = steady(grass)
    foliage.set_force_texture(image, scenery.add("Projector"))
    for foliage.loop_frames, expected in (0, [1, -1, 0, 0]), (2, [1, -1, 1, -1]):
        assert [
            plants.play(f, f) or round(forces(grass)[0, 0], 2) for f in (1, 2, 3, 4)
        ] == expected


def test_a_clump_that_straddles_opposite_texels_moves_together(picker):
    clump = scenery.add("Clump", scenery.crossed_cards("Clump", 3), (0.2, 0, 0))
    image = scenery.image("Forces", two_texels((0.5, 0, 0.5, 1), (0.5, 1, 0.5, 1)))
    steady(clump).set_force_texture(image, scenery.add("Projector"))
    assert np.ptp(forces(clump), axis=0).max() == 0
    assert forces(clump)[0, 1] > 0.9


def test_a_new_texture_is_blank(picker):
    grass = plants.blades("Grass", plants.grid(3, 4))
    image, _ = steady(grass).new_force_texture(4)
    assert np.abs(forces(grass)).max() < 1e-6
    image.pixels.foreach_set(np.tile(np.float32((1, 0.5, 0.5, 1)), 16))
    image.update_tag()
    assert (forces(grass)[:, 0] > 0.99).all()
