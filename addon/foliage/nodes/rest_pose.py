"""Finds the plants of a mesh or a scatter, and how each vertex follows its plant."""

from __future__ import annotations

from functools import reduce
from operator import add

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from ..settings import number_of
from . import VERSION, growth, island_groups, islands, references
from .grouping import is_first, mean, value_range

# `give` scales a plant's bend and `pace` its frequency. `luck` is random, from -1 to 1.
# `girth` is about half of its radius: a pusher may brush through the rest.
PLANT = {"axis": "FLOAT_VECTOR"} | dict.fromkeys(
    ("height", "girth", "give", "pace", "luck", "freedom"), "FLOAT"
)
# A vertex's point lies at its offset from where it pivots. `share` is its part of the plant's bend.
VERTEX = {
    "plant": "INT",
    "share": "FLOAT",
    "reach": "FLOAT",
    "leaf": "FLOAT_VECTOR",
    "phase": "FLOAT",
}

ALONG_Z = "Along Z"

# In meters: the plant for which `give` and `pace` are 1.
USUAL_HEIGHT = 0.5
# Trees bend so little that they can arch without stretching.
_TREE_CURVE = 0.8
_LEAF_VERTICES = 24
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def _build_for_mesh(tree: Tree) -> None:
    source = PointTable(tree.input("Mesh", "Geometry"))
    scale, up = tree.input("Scale", "Vector"), tree.input("Up", "Vector")
    weight, ids = tree.input("Weight", "Float"), tree.input("Id", "Int")
    has_ids, curve = tree.input("Has Ids", "Bool"), tree.input("Curve", "Float")
    choices = {
        "Plants": tree.input("Plants", "Int"),
        "Clump Size": tree.input("Clump Size", "Float"),
    }
    part_root, part_height = tree.input("Root", "Vector"), tree.input("Height", "Float")
    unit, index, here = tree.input("Unit Scale", "Float"), f.index(tree), f.position(tree)

    with tree.frame("Close the seams that exporters leave, or cut between ids"):
        source["weight"], source["plant_id"] = weight, ids
        scaled = tree.node("Transform", {0: source.geometry, "Scale": scale})[0]
        ends = tree.node("InputMeshEdgeVertices")
        first, second = (f.at_index(source["plant_id"], ends[end]) for end in (0, 1))
        inputs = {0: scaled, "Selection": ~first.equals(second)}
        cut = tree.node("DeleteGeometry", inputs, domain="EDGE", mode="EDGE_FACE")[0]
        welded = f.switch(
            has_ids, cut, tree.node("MergeByDistance", {0: scaled, "Distance": 1e-5})[0], "GEOMETRY"
        )
        count = f.count(scaled, "MESH")
        twin = f.sample(scaled, f.nearest(welded, here), index)
        twin = f.switch(count.equals(f.count(welded, "MESH")), index, twin, "INT")

    with tree.frame("Islands, and the plants that they make"):
        split = islands.SPEC.use(tree, {"Mesh": welded, "Up": up})
        joined = island_groups.SPEC.use(
            tree, {"Pieces": split["Pieces"], "Up": up, "Has Ids": has_ids} | choices
        )
        parts = PointTable(joined["Pieces"], **islands.ISLAND, **island_groups.MEMBERSHIP)
    with tree.frame("Each plant's root, axis and height"):
        as_part = PointTable(parts.geometry, **parts.types)
        _measure(parts, up)
    with tree.frame("Or those of the plant that this object is a part of"):
        _take_measures(as_part, up, part_root * scale, part_height)
        is_part = choices["Plants"].equals(number_of("plants", "part"))
        parts.geometry = f.switch(is_part, as_part.geometry, parts.geometry, "GEOMETRY")
    with tree.frame("A point for each plant"):
        roots = PointTable(f.only(parts.geometry, is_first(parts["plant"])), **parts.types)
        measures = {name: roots.at(name, index) for name in ("axis", "height", "girth", "freedom")}
        plants = _plants(
            f.count(roots.geometry, "POINTCLOUD"), roots.at("root", index), index, measures, unit
        )

    with tree.frame("Each vertex pivots on the nearest point of its base"):
        mesh = PointTable(split["Mesh"], **islands.VERTEX)
        foot, along, rest, height, stands, is_tree, is_leaf, centre = (
            parts.at(name, mesh["piece"])
            for name in (
                "foot",
                "along",
                "rest",
                "height",
                "stands",
                "is_tree",
                "is_leaf",
                "centre",
            )
        )
        offset = here - foot
        offset = offset - along * (offset.dot(along) / along.dot(along)).clamped(-1.0, 1.0)
        mesh["arm"] = offset - offset.clamped(-rest, rest)
        reach = (mesh["arm"].length() / height).at_most(1.0) * ~(mesh["is_base"] & stands)
        bow = f.switch(is_tree, curve.at_least(_TREE_CURVE), curve)
        mesh["share"] = (1.0 - bow + bow * reach) * (mesh["weight"] / reach).clamped()

    with tree.frame("A point for each vertex"):
        vertices = PointTable(f.points(tree, count, mesh.at("arm", twin)))
        for name, value in (
            ("share", mesh["share"]),
            ("reach", reach),
            ("plant", parts.at("plant", mesh["piece"])),
        ):
            vertices[name] = f.sample(mesh.geometry, value, twin)
        plain = vertices.geometry
        vertices["leaf"] = f.sample(
            mesh.geometry, (here - centre) * (is_leaf * mesh["share"]), twin
        )
        vertices["phase"] = f.sample(mesh.geometry, f.random(tree, mesh["piece"], 2) * 30.0, twin)
        has_leaves = f.statistic(parts.geometry, parts["is_leaf"], "Max") > 0.5
    tree.output("Plants", "Geometry", plants)
    tree.output("Vertices", "Geometry", f.switch(has_leaves, vertices.geometry, plain, "GEOMETRY"))


def _measure(parts: PointTable, up: Socket) -> None:
    """Gives each island its plant's measures. A floating island gets the standing islands' base."""
    tree, plant = up.tree, parts["plant"]
    count = f.count(parts.geometry, "POINTCLOUD")
    low = value_range(parts.geometry, count, parts["low"], plant)[0]
    parts["height"] = value_range(parts.geometry, count, parts["high"], plant)[1] - low
    floating = f.accumulate(tree, parts["floats"], plant)
    is_low = (floating < 0.5) | (parts["low"] - low < 0.02 * parts["height"])
    parts["stands"] = (
        (parts["is_pinned"] > 0.5) | (parts["low"] <= low) | (~parts["floats"] & is_low)
    )
    parts["is_tree"] = floating > 5.5
    _mark_leaves(parts)
    stands = parts["stands"]
    parts["root"] = mean(parts["foot"], plant, stands)
    for name in "foot", "along", "rest":
        parts.put(name, mean(parts[name], plant, stands), ~stands)
    outwards = mean(parts["centre"] - parts["root"], plant, parts["count"])
    parts["axis"] = (outwards + up * (1e-3 * parts["height"] + 1e-9)).unit()
    parts["freedom"], parts["girth"] = ~parts["is_ground"] * 1.0, mean(parts["spread"], plant) * 0.6


def _take_measures(parts: PointTable, up: Socket, root: Socket, height: Socket) -> None:
    """Sets measures that do not depend on the mesh, so all parts of a plant bend alike."""
    parts["root"], parts["foot"], parts["axis"], parts["height"] = root, root, up, height
    parts["along"] = parts["rest"] = root * 0.0
    parts["stands"] = parts["low"] - root.dot(up) < 0.02 * height
    parts["is_tree"], parts["freedom"] = height > 0.0, (height > 0.0) * 1.0
    _mark_leaves(parts)


def _mark_leaves(parts: PointTable) -> None:
    is_small = parts["high"] - parts["low"] + parts["spread"] < 0.5 * parts["height"]
    parts["is_leaf"] = ~parts["stands"] & (parts["count"] <= _LEAF_VERTICES) & is_small


def _build_for_instances(tree: Tree) -> None:
    scatter, scale = tree.input("Instances", "Geometry"), tree.input("Scale", "Vector")
    weight, index = tree.input("Weight", "Float"), f.index(tree)
    sky, is_along_z = tree.input("Sky", "Vector"), tree.input(ALONG_Z, "Bool")
    unit = tree.input("Unit Scale", "Float")

    def of_instance(value: Socket, at: Socket = index) -> Socket:
        return f.sample(scatter, value, at, "INSTANCE")

    root, transform = f.position(tree) * scale, tree.node("InstanceTransform")[0]
    axes = [(f.turned(each, transform) * scale).unit() for each in _AXES]
    count = f.count(scatter, "INSTANCES", "Instance Count")
    bounds = _shared_bounds(scatter, count, scale, axes)

    with tree.frame("Which way it grows"):
        own_sky = of_instance(f.vector(tree, *(each.dot(sky) for each in axes)))
        found = growth.of_instance(bounds["center"], bounds["extent"], own_sky)
        bounds["way"] = f.switch(is_along_z, _AXES[2], found, "VECTOR")
        way, extent = (bounds.at(name, index) for name in ("way", "extent"))
        x, y, z = f.parts(way)
        axis = (axes[0] * x + axes[1] * y + axes[2] * z).unit()
        half_height = extent.dot(way.then("ABSOLUTE"))
        width = (extent.dot(extent) - half_height * half_height).then("SQRT")

    with tree.frame("Ground is broad, and far larger than the rest"):
        size = half_height + width
        others = (f.statistic(scatter, size, "Sum", domain="INSTANCE") - size) / (count - 1.0)
        is_ground = (width > 4.0 * half_height) & (size > 4.0 * others) & (count > 1.5)
        freedom = of_instance(weight.clamped()) * ~is_ground
        identity = of_instance(tree.node("InputID")[0])
    measures = {"axis": of_instance(axis), "height": half_height * 2.0, "girth": width * 0.35}
    plants = _plants(count, of_instance(root), identity, measures | {"freedom": freedom}, unit)
    tree.output("Plants", "Geometry", plants)


def _shared_bounds(scatter: Socket, count: Socket, scale: Socket, axes: list[Socket]) -> PointTable:
    """Returns a point for each instance, with the mean place and reach of its parts' corners.

    Both are along the instance's own `axes`, from its root.
    """
    tree, (x, y, z) = scatter.tree, axes
    with tree.frame("Unless it is sheared, an instance only scales the bounds of its reference"):
        transform, columns = tree.node("InstanceTransform")[0], {}
        sides = [f.turned(own, transform) * scale for own in _AXES]
        is_sheared = f.vector(tree, x.dot(y), y.dot(z), z.dot(x)).length() > 1e-4
        models, model = references.models_of(scatter, is_sheared)
        for column, side in enumerate(sides, 1):
            for row, axis in enumerate(axes, 1):
                columns[f"Column {column} Row {row}"] = side.dot(axis)
        sheared = tree.node("FunctionNodeCombineMatrix", columns)[0]
        own = f.switch(is_sheared, sheared, f.matrix(tree), "MATRIX")
        sizes = f.switch(is_sheared, 1.0, f.vector(tree, *(s.length() for s in sides)), "VECTOR")
    found = _bounds(f.with_transforms(models, own))
    with tree.frame("Scale them"):
        bounds = PointTable(
            f.points(tree, count, f.sample(scatter, sizes, f.index(tree), "INSTANCE"))
        )
        for name in "center", "extent":
            bounds[name] = found.at(name, model) * f.position(tree)
    return bounds


def _bounds(local: Socket) -> PointTable:
    tree, index, here = local.tree, f.index(local.tree), f.position(local.tree)
    with tree.frame("Four corners say all about a box, in a sixth of the memory of its mesh"):
        count = f.count(local, "INSTANCES", "Instance Count")
        boxes = tree.node("BoundBox", {0: f.store(local, "owner", index, domain="INSTANCE")})[0]
        is_taken = (index < 2.5) | index.equals(4)
        corners = f.realized(tree.node("MeshToPoints", {0: boxes, "Selection": is_taken})[0])

    with tree.frame("A point for each part"):
        part_count = f.count(corners, "POINTCLOUD") / 4.0
        first, *ends = (f.sample(corners, here, index * 4.0 + float(n)) for n in range(4))
        sides, eight = [end - first for end in ends], [first]
        for side in sides:
            eight += [corner + side for corner in eight]
        parts = PointTable(f.points(tree, part_count, 0.0))
        parts["center"] = (first + eight[-1]) * 0.5
        parts["extent"] = reduce(add, (each.then("ABSOLUTE") for each in eight)) / 8.0
        parts["owner"] = f.sample(corners, f.named(tree, "owner", "INT"), index * 4.0)

    with tree.frame("Average them by instance, counting those that show nothing too"):
        is_part, both = index >= count, f.points(tree, count + part_count, 0.0)
        group = f.switch(is_part, parts.at("owner", index - count), index, "INT")
        bounds = PointTable(f.points(tree, count, 0.0))
        for name in "center", "extent":
            average = mean(parts.at(name, index - count), group, is_part)
            bounds[name] = f.sample(both, average, index)
        is_plain = part_count.equals(count) & ~f.any_of(
            parts.geometry, ~parts["owner"].equals(index)
        )
        bounds.geometry = f.switch(is_plain, parts.geometry, bounds.geometry, "GEOMETRY")
    return bounds


def _plants(
    count: Socket, root: Socket, identity: Socket, measures: dict[str, Socket], unit: Socket
) -> Socket:
    plants = PointTable(f.points(count.tree, count, root))
    for name, value in measures.items():
        plants[name] = value.at_least(1e-4) if name == "height" else value
    pace_by_height(plants, unit)
    plants["luck"] = f.random(count.tree, identity, 1)
    return plants.geometry


def pace_by_height(plants: PointTable, unit: Socket) -> None:
    plants["pace"] = (USUAL_HEIGHT / (plants["height"] * unit).clamped(0.25, 15.0)).then("SQRT")
    plants["give"] = plants["pace"].then("POWER", 1.2)


OF_MESH = NodeGroupSpec(
    "foliage mesh plants", VERSION, ".Tussock Plants of a Mesh", _build_for_mesh
)
OF_INSTANCES = NodeGroupSpec(
    "foliage instance plants", VERSION, ".Tussock Plants of a Scatter", _build_for_instances
)
