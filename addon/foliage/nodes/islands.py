"""Splits a mesh into islands, and finds where each island stands."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from . import VERSION
from .grouping import is_first, mean, value_range

_VECTORS = ("foot", "along", "rest", "centre")
_FLOATS = ("low", "high", "count", "spread", "is_pinned")
# An island's base is the segment foot ± along, widened by the box ± rest.
ISLAND = (
    dict.fromkeys(_VECTORS, "FLOAT_VECTOR") | dict.fromkeys(_FLOATS, "FLOAT") | {"plant_id": "INT"}
)
VERTEX = {"piece": "INT", "is_base": "BOOLEAN", "weight": "FLOAT"}

# No base is likely to lie square to this direction.
_SKEW = (0.8, 0.53, 0.28)


def _build(tree: Tree) -> None:
    mesh = PointTable(tree.input("Mesh", "Geometry"), weight="FLOAT", plant_id="INT")
    up, count, here = tree.input("Up", "Vector"), f.count(mesh.geometry, "MESH"), f.position(tree)

    with tree.frame("Each island's height"):
        mesh["piece"] = tree.node("InputMeshIsland")[0]
        island = mesh["piece"]
        mesh["low"], mesh["high"] = value_range(mesh.geometry, count, here.dot(up), island)

    with tree.frame("Its lower rim"):
        mesh["is_base"] = _is_on_lower_rim(mesh, up)
    with tree.frame("A leaf that droops has its root where it meets other leaves"):
        mesh["is_root"] = _is_shared_end(mesh, up)
        mesh.put("is_base", mesh["is_root"], f.accumulate(tree, mesh["is_root"], island) > 0.5)
    with tree.frame("What is painted as fixed is the base instead"):
        is_fixed = mesh["weight"] < 1e-3
        mesh["is_pinned"] = f.accumulate(tree, is_fixed, island).at_most(1.0)
        mesh.put("is_base", is_fixed, mesh["is_pinned"] > 0.5)

    with tree.frame("The base's middle, direction and width"):
        is_base = mesh["is_base"]
        mesh["base_count"] = f.accumulate(tree, is_base, island)
        share = is_base / mesh["base_count"]
        mesh["foot"] = f.accumulate(tree, here * share, island)
        offset = here - mesh["foot"]
        mesh["along"] = f.accumulate(
            tree, offset * (offset.dot(_SKEW).then("SIGN") * share), island
        ).unit()
        # Evenly spaced points reach this many squared deviations from their middle.
        reach = share * 3.0 * (mesh["base_count"] - 1.0) / (mesh["base_count"] + 1.0)
        ahead, aside = offset.dot(mesh["along"]), offset.across(mesh["along"])
        squares = f.parts(f.accumulate(tree, aside * aside * reach, island))
        mesh["rest"] = f.vector(tree, *(each.then("SQRT") for each in squares))
        mesh["along"] = mesh["along"] * f.accumulate(tree, ahead * ahead * reach, island).then(
            "SQRT"
        )

    with tree.frame("A point for each island"):
        mesh["count"] = f.accumulate(tree, 1.0, island)
        mesh["centre"] = mesh["foot"] + f.accumulate(tree, offset, island) / mesh["count"]
        mesh["spread"] = mean((here - mesh["centre"]).across(up).length(), island)
        inputs = {0: mesh.geometry, "Selection": is_first(island), "Position": mesh["foot"]}
        islands = tree.node("MeshToPoints", inputs)[0]
    tree.output("Mesh", "Geometry", mesh.geometry)
    tree.output("Pieces", "Geometry", islands)


def _is_on_lower_rim(mesh: PointTable, up: Socket) -> Socket:
    """Tests whether a vertex is on its island's lower rim.

    On a slope the rim is not level. The rim is then the chain of vertices, joined to the lowest,
    whose steep edges all lead upwards.
    """
    rise, height = f.position(up.tree).dot(up) - mesh["low"], mesh["high"] - mesh["low"]
    gained, lost = _climbs(rise, up, steeper_than=0.7)
    leads_up = (gained > 19.0 * lost) & (gained > 0.0) & (rise < 0.6 * height)
    is_lowest = rise <= 0.01 * height
    inputs = {"Value": is_lowest, "Iterations": 8, "Weight": leads_up}
    return is_lowest | (up.tree.node("BlurAttribute", inputs)[0] > 0.0)


def _is_shared_end(mesh: PointTable, up: Socket) -> Socket:
    """Finds the root of an island with two low ends: the end that many islands share."""
    tree, island, height = up.tree, mesh["piece"], mesh["high"] - mesh["low"]
    rise = f.position(tree).dot(up) - mesh["low"]
    mesh["dips"] = (_climbs(rise, up, -1.0)[1] <= 0.004 * height) & (rise < 0.9 * height)
    dips = PointTable(f.only(mesh.geometry, mesh["dips"]))
    dips["end"] = tree.node("InputMeshIsland")[0]
    inputs = {
        0: dips.geometry,
        "Selection": is_first(dips["end"]),
        "Position": mean(f.position(tree), dips["end"]),
    }
    ends = tree.node("MeshToPoints", inputs)[0]
    ends_here = f.accumulate(tree, 1.0, island).equals(2)
    # Most meshes have no such island, and are spared the search.
    is_needed = f.statistic(ends, ends_here, "Sum") > 0.5
    distance = 0.2 * f.statistic(ends, height, "Median", ends_here)
    meetings = tree.node("MergeByDistance", {0: ends, "Distance": distance})[0]
    crowd = f.accumulate(tree, 1.0, f.nearest(meetings, f.position(tree)))
    # In a lawn of arching blades a few tips meet by chance, so a high end needs more company.
    least = f.switch(rise < 0.5 * height, 3.5, 6.5)
    is_shared = ends_here & (crowd > least) & (crowd >= 0.75 * f.accumulate(tree, crowd, island))
    end = dips.at("end", f.accumulate(tree, mesh["dips"], 0, "Trailing"))
    return f.switch(is_needed, mesh["dips"] & f.sample(ends, is_shared, end), False, "BOOLEAN")


def _climbs(rise: Socket, up: Socket, steeper_than: float) -> tuple[Socket, Socket]:
    """Returns the mean height gained and lost along a vertex's steep edges.

    An edge counts if the sine of its slope is over `steeper_than`.
    """
    tree = up.tree
    ends = tree.node("InputMeshEdgeVertices")
    edge = ends["Position 2"] - ends["Position 1"]
    climb = edge.dot(up).then("ABSOLUTE")
    per_edge = f.vector(tree, 1.0, climb / 2.0, rise) * (climb > steeper_than * edge.length())
    on_edges = tree.node("FieldOnDomain", {0: per_edge}, domain="EDGE", data_type="FLOAT_VECTOR")[0]
    counted, half_climb, middle = f.parts(on_edges)
    net = middle - rise * counted
    return half_climb + net, half_climb - net


SPEC = NodeGroupSpec("foliage pieces", VERSION, ".Tussock Mesh Pieces", _build)
