"""Pairs each edit with its plant: by id where that plant still stands there, or else by place."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree, Value
from ...scene.instances.edit_list import BULK_WEIGHTS, EDIT, IN_RENDERS, NO_GROUND
from . import COLUMNS, VERSION

# With two hashes and this many slots for each key, 1.4% of other keys pass the filter.
_SLOTS_PER_KEY, _MOST_SLOTS = 16.0, 2.0**21
# In tolerances. The place filter's cells are large enough that most edits lie in only one.
_CELL = 16.0
_SAME_BULK = 0.002
_OWNER = "tussock_owner"


def _build_filter(tree: Tree) -> None:
    """A Bloom filter. Blender has no lookup by key that is quick enough for every plant."""
    entries, listed = tree.input("Entries", "Geometry"), tree.input("Listed Key", "Int")
    key, index, count = tree.input("Key", "Int"), f.index(tree), f.count(entries, "POINTCLOUD")
    size = count * _SLOTS_PER_KEY + 256.0

    def slot(of: Socket, seed: Value) -> Socket:
        inputs = {"Min": 0, "Max": size - 1.0, "ID": of, "Seed": seed}
        return tree.node("FunctionNodeRandomValue", inputs, data_type="INT")[0]

    is_second = index >= size + count
    own = slot(f.sample(entries, listed, index - size - count * is_second), is_second)
    table = PointTable(f.points(tree, size + count * 2.0, 0.0))
    table["is_set"] = f.accumulate(tree, 1.0, f.switch(index < size, index, own, "INT")) > 1.5
    passes = table.at("is_set", slot(key, 0)) & table.at("is_set", slot(key, 1))
    tree.output("May Be Listed", "Bool", f.switch(size > _MOST_SLOTS, True, passes, "BOOLEAN"))


def _build_lookup(tree: Tree) -> None:
    """Gives each row the index of the plant that has its key and rank, or -1.

    There is none if fewer plants share the key than the row expects, as its own may have gone.
    """
    plants, rows = tree.input("Plants", "Geometry"), tree.input("Rows", "Geometry")
    plant_key, key, rank, expected = (
        tree.input(name, "Int") for name in ("Plant Key", "Key", "Rank", "Count")
    )
    index, count = f.index(tree), f.count(plants, "POINTCLOUD")
    is_plant, row = index < count, index - count
    both = PointTable(f.points(tree, count + f.count(rows, "POINTCLOUD"), 0.0))
    with tree.frame("A point for each plant, then one for each row"):
        keys = f.sample(plants, plant_key, index), f.sample(rows, key, row)
        both["key"] = f.switch(is_plant, *keys, "INT")
        sums = tree.node("AccumulateField", {"Value": is_plant, "Group ID": both["key"]})
        both["ranks"] = f.vector(tree, sums["Trailing"], sums["Total"], 0.0)
        own_rank, sharing, _ = f.parts(both["ranks"])
    with tree.frame("Number the plants so that those with one key are adjacent"):
        leads = is_plant & (own_rank < 0.5)
        first = leads * f.accumulate(tree, leads * sharing, 0, "Trailing")
        number = f.accumulate(tree, first, both["key"])
        number += f.switch(is_plant, own_rank, f.sample(rows, rank, row))
        is_valid = sharing >= f.sample(rows, expected, row)
        is_valid &= f.sample(rows, rank, row) < sharing
        both["plant"] = f.accumulate(tree, is_plant * (index + 1.0), number) * is_valid - 1.0
    tree.output("Plant", "Int", both.at("plant", index + count))


def _build_pairs(tree: Tree) -> None:
    instances = tree.input("Instances", "Geometry")
    rows = PointTable(tree.input("Rows", "Geometry"), **COLUMNS)
    is_active, by_place = tree.input("Selection", "Bool"), tree.input("By Place", "Bool")
    allowed, index, own_id = tree.input("Tolerance", "Float"), f.index(tree), _id(tree)
    anchor = f.translation(rows["base"])
    expected = anchor + rows["from_shift"]

    with tree.frame("The few plants that may have an edit"):
        active = f.only(rows.geometry, is_active)
        inputs = {"Entries": active, "Listed Key": rows["plant_id"], "Key": own_id}
        may_be = FILTER.use(tree, inputs)[0]
        may_be = f.switch(by_place, may_be | _is_near(active, expected), may_be, "BOOLEAN")
        marked = f.store(instances, EDIT, tree.integer(may_be), domain="INSTANCE")
        is_marked = f.named(tree, EDIT, "INT")
        few = tree.node("SeparateGeometry", {0: marked, 1: is_marked}, domain="INSTANCE")[0]
        count = f.count(few, "INSTANCES", "Instance Count")
        plants = PointTable(
            f.points(tree, count, f.sample(few, f.position(tree), index, "INSTANCE"))
        )
        plants["id"] = f.sample(few, own_id, index, "INSTANCE")
    with tree.frame("Their bulks, which tell species apart"):
        plants["bulk"] = _bulks(few, count)

    def lookup(plant_key: Socket, key: Socket, rank: Value, sharing: Value) -> Socket:
        inputs = {"Plants": plants.geometry, "Rows": rows.geometry, "Plant Key": plant_key}
        return LOOKUP.use(tree, inputs | {"Key": key, "Rank": rank, "Count": sharing})[0]

    def is_alike(plant: Socket) -> Socket:
        gap = (plants.at("bulk", plant) - rows["bulk"]).then("ABSOLUTE")
        return (plant >= 0.0) & ((gap <= rows["bulk"] * _SAME_BULK) | (rows["bulk"] <= 0.0))

    def place_of(plant: Socket) -> Socket:
        return f.sample(plants.geometry, f.position(tree), plant)

    with tree.frame("By id"):
        rows["by_id"] = lookup(
            plants["id"], rows["plant_id"], rows["occurrence"], rows["namesakes"]
        )
        has_id, place = is_active & (rows["by_id"] >= 0.0), place_of(rows["by_id"])
        is_same = is_alike(rows["by_id"])
        rows["is_exact"] = has_id & is_same & ((place - expected).length() <= rows["tolerance"])
        is_close = has_id & (is_same | (rows["twins"] < 1.5))
        is_close &= _is_within_reach(rows, place - anchor, allowed)

    with tree.frame("By place. Plants that share a point are told apart by bulk, then order"):
        spot = f.nearest(plants.geometry, f.position(tree))
        nearest = f.sample(plants.geometry, spot, f.nearest(plants.geometry, expected))
        in_order = lookup(spot, nearest, rows["twin"], rows["twins"])
        by_bulk = lookup(_mixed(spot, plants["bulk"]), _mixed(nearest, rows["bulk"]), 0, 1)
        twin = f.switch(is_alike(in_order) | (by_bulk < 0.0), in_order, by_bulk, "INT")
        rows["by_place"] = f.switch(by_place, twin, -1, "INT")
        is_there = is_active & ~rows["is_exact"] & (rows["by_place"] >= 0.0)
        is_there &= (place_of(rows["by_place"]) - expected).length() <= rows["tolerance"]
        rows["claim"] = f.vector(tree, rows["is_exact"], is_there, is_close & ~is_there)
        rows["plant"] = f.switch(is_there, rows["by_place"], rows["by_id"], "INT")

    with tree.frame("The surest and newest claim to a plant wins"):
        inputs = {"Value": rows["claim"], "Group ID": rows["plant"]}
        claims = tree.node("AccumulateField", inputs, data_type="FLOAT_VECTOR")
        own, total = f.parts(rows["claim"]), f.parts(claims["Total"])
        later = f.parts(claims["Total"] - claims["Leading"])
        wins = (own[2] > later[2]) & (total[1] < 0.5)
        wins = (own[0] > later[0]) | ((total[0] < 0.5) & ((own[1] > later[1]) | wins))
        rows.put("is_found", wins, is_active)
        transform = tree.node("InstanceTransform")[0]
        rows.put("found_matrix", f.sample(few, transform, rows["plant"], "INSTANCE"), is_active)
        rows.put("found_id", plants.at("id", rows["plant"]), is_active)

    with tree.frame("Give each plant its row's number"):
        row = index - count
        both = PointTable(f.points(tree, count + f.count(rows.geometry, "POINTCLOUD"), 0.0))
        number = f.sample(rows.geometry, rows["is_found"] & is_active, row) * (row + 1.0)
        plant = f.switch(index < count, index, rows.at("plant", row), "INT")
        both["row"] = tree.integer(f.accumulate(tree, number, plant))
        marks = tree.node("AccumulateField", {0: is_marked}, data_type="INT", domain="INSTANCE")
        numbered = f.store(marked, EDIT, both.at("row", marks["Trailing"]), is_marked, "INSTANCE")
    is_hidden = rows["detail"].equals(IN_RENDERS) & tree.node("IsViewport")[0] & ~has_id
    tree.output("Instances", "Geometry", numbered)
    tree.output("Rows", "Geometry", rows.geometry)
    is_unsure = is_active & ~rows["is_exact"] & ~is_hidden
    tree.output("Is Unsure", "Bool", f.any_of(rows.geometry, is_unsure))


def _bulks(instances: Socket, count: Socket) -> Socket:
    """Returns a field of each instance's bulk. Only realizing shows what an instance holds."""
    tree, index = instances.tree, f.index(instances.tree)
    instances = tree.node("SeparateComponents", {0: instances})["Instances"]
    bare = tree.node(
        "GeometryNodeBoundBox",
        {0: f.store(instances, _OWNER, tree.integer(index), domain="INSTANCE")},
    )[0]
    here = f.position(tree)
    side = (f.at_index(here, 7) - f.at_index(here, 0)).dot(BULK_WEIGHTS)
    corner = tree.node("MeshToPoints", {0: f.store(bare, "bulk", side), 1: index < 0.5})[0]
    parts = tree.node("RealizeInstances", {0: corner})[0]
    both = PointTable(f.points(tree, count + f.count(parts, "POINTCLOUD"), 0.0))
    owner = f.sample(parts, f.named(tree, _OWNER, "INT"), index - count)
    bulk = f.sample(parts, f.named(tree, "bulk", "FLOAT"), index - count)
    both["sum"] = f.accumulate(tree, bulk, f.switch(index < count, index, owner, "INT"))
    return both.at("sum", index)


def _mixed(spot: Socket, bulk: Socket) -> Socket:
    step = (bulk.then("LOGARITHM", 1 + 4 * _SAME_BULK)).then("ROUND")
    inputs = {"Min": 0, "Max": 10**9, "ID": spot, "Seed": step}
    return spot.tree.node("FunctionNodeRandomValue", inputs, data_type="INT")[0]


def _id(tree: Tree) -> Socket:
    return tree.node("InputID")[0]


def _is_near(active: Socket, expected: Socket) -> Socket:
    """Tests whether a plant may be within the tolerance of a row's place, seen along Z."""
    tree, index = active.tree, f.index(active.tree)
    tolerance = f.statistic(active, f.named(tree, "tolerance", "FLOAT"), "Max")
    sides = f.vector(tree, index, (index * 0.5).then("FLOOR"), 0.0).then("MODULO", 2.0)
    corner = f.sample(active, expected, index * 0.25) + (sides * 2.0 - 1.0) * tolerance
    corners = f.points(tree, f.count(active, "POINTCLOUD") * 4.0, corner)
    cell = (f.position(tree) / (tolerance * _CELL)).then("FLOOR") + 0.5
    key = tree.node("ShaderNodeTexWhiteNoise", {0: cell}, noise_dimensions="2D")[0] * 2.0**30
    is_new = (index < 0.5) | ~key.equals(f.at_index(key, index - 1.0))
    return FILTER.use(tree, {"Entries": f.only(corners, is_new), "Listed Key": key, "Key": key})[0]


def _is_within_reach(rows: PointTable, offset: Socket, allowed: Socket) -> Socket:
    """Tests whether a plant with the row's id has only been nudged, or lifted with its ground.

    Once the ground's faces have changed, an id proves little, so the plant must be much nearer.
    """
    shift, is_loose = rows["from_shift"], rows["from_is_loose"]
    slack = rows["tolerance"] + rows["reach"] * ~is_loose + allowed
    distance = offset.length().at_most((offset - shift).length())
    sideways = offset.across(rows["from_axis"]).length()
    may_rise = rows["from_ground"].equals(NO_GROUND) | ~is_loose
    return (distance <= slack + shift.length() * 0.5) | (may_rise & (sideways <= slack))


def _build(tree: Tree) -> None:
    types = {"Instances": "Geometry", "Rows": "Geometry", "Selection": "Bool", "Tolerance": "Float"}
    given = {name: tree.input(name, type_name) for name, type_name in types.items()}
    quick, thorough = (PAIRS.use(tree, given | {"By Place": each}) for each in (False, True))
    is_needed = f.any_of(given["Rows"], given["Selection"])
    for name in "Instances", "Rows":
        found = f.switch(quick["Is Unsure"], thorough[name], quick[name], "GEOMETRY")
        tree.output(name, "Geometry", f.switch(is_needed, found, given[name], "GEOMETRY"))


FILTER = NodeGroupSpec("edits filter", VERSION, ".Tussock May Be Listed", _build_filter)
LOOKUP = NodeGroupSpec("edits lookup", VERSION, ".Tussock Look Up", _build_lookup)
PAIRS = NodeGroupSpec("edits pairs", VERSION, ".Tussock Pair Edits", _build_pairs)
SPEC = NodeGroupSpec("edits matching", VERSION, ".Tussock Match Edits", _build)
