import re
import shutil
import struct
from collections import Counter
from itertools import combinations_with_replacement

import bpy
import pytest
from bl_ext.user_default.tussock import api
from bl_ext.user_default.tussock.collision.formats.projects import godot, unity, unreal
from bl_ext.user_default.tussock.collision.model import layers
from bl_ext.user_default.tussock.collision.model.groups import GroupMatrix
from hypothesis import given, settings
from hypothesis import strategies as st

from blender_tests.collision import levels
from blender_tests.collision.levels import collider
from tools import session
from tools.locations import ROOT

PROJECTS = ROOT.parent / "shared" / "engine-files"
REAL = "unity/daggerfall", "godot/squash_the_creeps", "unreal/GASDocumentation"


@pytest.fixture
def project(tmp_path):
    def copy(name):
        if not (PROJECTS / name).exists():
            pytest.skip(f"the project {name} is not beside this checkout")
        return shutil.copytree(PROJECTS / name, tmp_path / name, copy_function=shutil.copyfile)

    return copy


def bits(world):
    return {group.name: group.bit for group in world.groups()}


def pairs_off(world):
    pairs = combinations_with_replacement(world.group_names(), 2)
    return {frozenset(pair) for pair in pairs if world.response(*pair) == "ignore"}


def state(world):
    return world.groups(), pairs_off(world)


def tags(names):
    items = "".join(f"  - {names.get(bit, '')}\n" for bit in range(32))
    return f"%YAML 1.1\n--- !u!78 &1\nTagManager:\n  tags: []\n  layers:\n{items}  m_Other: 1\n"


def dynamics(off=()):
    rows = [2**32 - 1] * 32
    for a, b in off:
        rows[a], rows[b] = rows[a] & ~(1 << b), rows[b] & ~(1 << a)
    return f"PhysicsManager:\n  m_LayerCollisionMatrix: {struct.pack('<32I', *rows).hex()}\n"


def write_unity(root, names, off=()):
    folder = root / "ProjectSettings"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "TagManager.asset").write_text(tags({0: "Default"} | names), "utf-8")
    (folder / "DynamicsManager.asset").write_text(dynamics(off))
    return root


def write_unreal(root, *lines):
    (root / "Config").mkdir(exist_ok=True)
    content = "\n".join(["[/Script/Engine.CollisionProfile]", *lines])
    (root / "Config/DefaultEngine.ini").write_text(content, "utf-8")
    return root


def write_godot(root, *names):
    lines = [f'3d_physics/layer_{number}="{name}"' for number, name in enumerate(names, 1)]
    (root / "project.godot").write_text("\n".join(["[layer_names]", *lines]), "utf-8")
    return root


def profile(name, channel="WorldStatic", responses=""):
    settings = f'CollisionEnabled=QueryAndPhysics,ObjectTypeName="{channel}"'
    return f'+Profiles=(Name="{name}",{settings},CustomResponses=({responses}))'


@pytest.mark.parametrize("chosen", ["", "TagManager.asset", "DynamicsManager.asset"])
def test_unity_projects(world, project, chosen):
    assert world.import_groups(project("unity/daggerfall") / chosen) == (18, 0, 0, [])
    assert (len(bits(world)), len(pairs_off(world))) == (18, 20)
    assert world.response("SpellMissiles", "SpellMissiles") == "ignore"
    assert (bits(world)["Player"], bits(world)["ModReserved31"]) == (13, 31)
    world = api.collision(bpy.data.scenes.new("Other"))
    world.import_groups(project("unity/Mirror") / chosen)
    assert (list(bits(world).values()), pairs_off(world)) == ([0, 1, 2, 4, 5], set())


def test_godot_projects(world, project):
    crate = collider(world, "Crate")
    notes = world.import_groups(project("godot/squash_the_creeps")).notes
    assert bits(world) == {"player": 0, "enemies": 1, "world": 2}
    assert (world.group_of(crate), notes[0]) == ("player", 'Renamed: "Default" to "player".')
    assert "masks on each node" in notes[1]
    world = api.collision(bpy.data.scenes.new("Other"))
    world.import_groups(project("godot/gui_in_3d") / "project.godot")
    assert bits(world) == {"Default": 0, "Control": 1}
    with pytest.raises(api.TussockError, match="only 2D physics layers"):
        world.import_groups(project("godot/platformer2d"))


def test_an_unreal_project(world, project):
    result = world.import_groups(project("unreal/GASDocumentation"))
    assert (result.groups, len(bits(world))) == (19, 20)
    for first, second, response in (
        ("Pawn", "BlockAll", "collide"),
        ("Pawn", "IgnoreOnlyPawn", "ignore"),
        ("Ragdoll", "Pawn", "ignore"),
        ("Ragdoll", "Vehicle", "collide"),
        ("Spectator", "InvisibleWall", "collide"),
        ("Spectator", "InvisibleWallDynamic", "ignore"),
        ("NoCollision", "BlockAll", "ignore"),
        ("Trigger", "Pawn", "ignore"),
        # Its custom channel overlaps by default.
        ("TargetActorGroundLocation", "BlockAll", "ignore"),
    ):
        assert world.response(first, second) == response
    assert result.notes[0].startswith('Overlap becomes Ignore between solids: "BlockAll" with')


def test_the_engines_own_profiles_are_those_that_its_editor_writes(world, project, tmp_path):
    world.import_groups(project("unreal/GASDocumentation"))
    world.remove_group("TargetActorGroundLocation")
    stock = api.collision(bpy.data.scenes.new("Other"))
    assert stock.import_groups(write_unreal(tmp_path)).groups == 18
    assert state(stock) == state(world)


def test_unreal_edits_removals_and_redirects(world, tmp_path):
    lines = [
        '+EditProfiles=(CustomResponses=((Response=ECR_Block,Channel="bullet")),Name="pawn")',
        '+DefaultChannelResponses=(Name="Bullet",DefaultResponse=ECR_Ignore)',
        '-Profiles=(Name="UI")',
        '+Profiles=(Name="Probe",\\\\',
        "  CollisionEnabled=ProbeOnly,ObjectTypeName=Pawn)",
    ]
    (write_unreal(tmp_path, *lines, profile("Shot", "Bullet")) / "Game.uproject").write_text("{}")
    world.import_groups(tmp_path / "Game.uproject")
    assert [world.response("Shot", each) for each in ("Pawn", "BlockAll")] == ["collide", "ignore"]
    assert ("UI" in bits(world), world.response("Probe", "BlockAll")) == (False, "ignore")
    shot, bit = collider(world, "Shot", "Shot"), bits(world)["Shot"]
    redirect = '+ProfileRedirects=(OldName="Shot",NewName="Round")'
    world.import_groups(write_unreal(tmp_path, *lines, profile("Round", "Bullet"), redirect))
    assert (world.group_of(shot), bits(world)["Round"]) == ("Round", bit)


def reordered(name, content):
    if name.endswith(".ini"):
        return re.sub(r'=\((Name="\w+"),(.*)\)$', r"=(\2,\1)", content, flags=re.M)
    if name.endswith(".godot"):
        layer = r"^3d_physics/layer.*\n"
        lines = re.findall(layer, content, re.M)
        return re.sub(layer, lambda _: lines.pop(), content, flags=re.M)
    head, *entries = re.split(r"^(?=  \w+:)", content, flags=re.M)
    return head + "".join(entries[::-1])


@pytest.mark.parametrize("name", REAL)
def test_encodings_line_ends_key_orders_and_other_scripts(world, project, name):
    folder = project(name)
    originals = {path: path.read_text("utf-8") for path in folder.iterdir()}
    world.import_groups(folder)
    groups, off = state(world)
    old = next(n for n in ("Enemies", "enemies", "TargetActorGroundLocation") if n in bits(world))
    new = "敵 враг 🌿"
    for encoding in "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be":
        for path, content in originals.items():
            changed = re.sub(rf"\b{old}\b", new, reordered(path.name, content))
            path.write_bytes(changed.replace("\n", "\r\n").encode(encoding))
        session.clear_scene()
        world = api.collision()
        world.import_groups(folder)
        world.rename_group(new, old)
        assert state(world) == (groups, off)


def test_unity_quotes_and_repeats_names(world, tmp_path):
    names = {8: r'"\uD50C\uB808 \uD83C\uDF3F"', 9: "'it''s: #1'", 10: "Same", 11: "Same"}
    notes = world.import_groups(write_unity(tmp_path, names)).notes
    assert bits(world) == {"Default": 0, "플레 🌿": 8, "it's: #1": 9, "Same": 10, "Same (11)": 11}
    assert notes == ['Several layers are named "Same", so one is "Same (11)" here.']


def test_importing_again_updates_the_groups_and_keeps_assignments(world, tmp_path):
    world.add_group("Mine")
    world.import_groups(
        write_unity(tmp_path, {8: "A", 9: "B", 10: "C", 11: "D", 12: "E"}, [(8, 9)])
    )
    objects = [collider(world, name, name, ignores=["A"]) for name in "ABCD"]
    world.set_response("B", "C", "notify")
    world.set_response("Mine", "A", "ignore")
    write_unity(tmp_path, {8: "Alpha", 9: "C", 10: "B", 31: "New"}, [(31, 0)])
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert world.import_groups(tmp_path).notes == [
        'Renamed: "A" to "Alpha".',
        'Now on another bit: "B", "C".',
        'Gone from Unity, but kept as they are in use: "D".',
        'Gone from Unity, and removed: "E".',
    ]
    assert bits(world) == {"Default": 0, "Mine": 1, "Alpha": 8, "C": 9, "B": 10, "D": 11, "New": 31}
    assert [world.group_of(obj) for obj in objects] == ["Alpha", "B", "C", "D"]
    assert world.collider(objects[1]).ignores == ("Alpha",)
    assert pairs_off(world) == {frozenset(("New", "Default")), frozenset(("Mine", "Alpha"))}
    assert world.response("B", "C") == "notify"
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def spoiled(name, data):
    def spoil(root):
        path = write_unity(root, {8: "A"}) / "ProjectSettings" / name
        path.unlink() if data is None else path.write_bytes(data)
        return root

    return spoil


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (spoiled("DynamicsManager.asset", bytes(20) + b"2021.3"), "binary file.*Force Text"),
        (spoiled("TagManager.asset", b"version https://git-lfs.github.com/spec/v1"), "LFS pointer"),
        (spoiled("TagManager.asset", None), "TagManager.asset, which is missing"),
        (spoiled("TagManager.asset", b" " * (16 * 2**20 + 1)), "over 16 MiB"),
        (spoiled("TagManager.asset", tags({})[:120].encode()), r"lists \d+ layers"),
        (spoiled("TagManager.asset", tags({9: r'"\uD83C"'}).encode()), "broken character"),
        (spoiled("DynamicsManager.asset", dynamics()[:99].encode()), "256 hex digits"),
        (spoiled("DynamicsManager.asset", b"<<<<<<< HEAD\n"), "merge conflict"),
        (lambda root: write_unreal(root, *(profile(n) for n in range(15))), "33 collision prof"),
        (lambda root: write_unreal(root, *(profile(n) for n in range(13))), '"Default", "Mine"'),
        (lambda root: write_unreal(root, profile("A")[:-3]), "Line 2 .* not closed"),
        (lambda root: write_godot(root, "a", "b"), '"Mine" has bit 1, which is "b"'),
        (lambda root: root, "is no Unity, Godot or Unreal project"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(world, tmp_path, make, words):
    world.add_group("Mine")
    crate, before = collider(world, "Crate"), state(world)
    with pytest.raises(api.TussockError, match=words):
        world.import_groups(make(tmp_path))
    assert (state(world), world.group_of(crate)) == (before, "Default")


def test_an_export_is_read_as_one_whatever_its_name(world, tmp_path):
    levels.random_groups(world, 0, 5)
    world.export(tmp_path / "groups.ini")
    other = api.collision(bpy.data.scenes.new("Other"))
    other.import_groups(tmp_path / "groups.ini")
    assert pairs_off(other) == pairs_off(world)


def _unity(data):
    return unity.parse(*[unity.read(data, "a")] * 2)


# For each engine: its reader, a file, some of the file's bits, and a line that it must pass over.
SAMPLES = {
    "unity": (
        _unity,
        tags({0: "Default", 8: r'"\u00e9"', 9: "'a'"}) + dynamics([(8, 9)]),
        {"Default": 0, "é": 8, "a": 9},
        b"  m_Note: ",
    ),
    "godot": (
        lambda data: godot.parse(data, "a"),
        '[layer_names]\n3d_physics/layer_2="a\\"b"\n',
        {'a"b': 1},
        b"; ",
    ),
    "unreal": (
        lambda data: unreal.parse(data, "a"),
        "[/Script/Engine.CollisionProfile]\n"
        + profile("A", "Pawn", '(Channel="Pawn",Response=ECR_Overlap)'),
        {"A": None, "Pawn": None},
        b"; ",
    ),
}
FRAGMENTS = st.one_of(
    st.binary(max_size=4),
    st.sampled_from([b'"', b"(", b")", b"=", b",", b"\n", b"\\u", b"\\U", b"-", b"9" * 5000]),
)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), FRAGMENTS), min_size=1, max_size=4)


def damaged(data, edits):
    data = bytearray(data)
    for share, length, fragment in edits:
        start = int(share * len(data))
        data[start : start + length] = fragment
    return bytes(data)


@pytest.mark.parametrize("engine", SAMPLES)
def test_any_damage_gives_groups_or_a_clear_error(engine):
    parse, content, _, _ = SAMPLES[engine]
    outcomes = Counter()

    @settings(max_examples=300)
    @given(EDITS)
    def read(edits):
        try:
            found = parse(damaged(content.encode(), edits))
            table = layers.merged(GroupMatrix(), found, (), ()).table
        except api.TussockError:
            outcomes["refused"] += 1
        else:
            outcomes["read"] += 1
            assert all(bit in (None, table.group(name).bit) for name, bit in found.bits.items())

    read()
    assert min(outcomes["read"], outcomes["refused"]) >= 5, outcomes


@pytest.mark.parametrize("engine", SAMPLES)
@settings(max_examples=100)
@given(edits=EDITS)
def test_damage_to_an_unrelated_line_changes_nothing(engine, edits):
    parse, content, wanted, start_of_line = SAMPLES[engine]
    line = start_of_line + damaged(b"written by hand", edits).translate(None, b"\0\r\n")
    found = parse(content.encode() + b"\n" + line)
    assert wanted.items() <= found.bits.items()
    assert found.ignored == parse(content.encode()).ignored
