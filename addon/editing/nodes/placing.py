"""Works out where each edit's plant stands, and makes the points for swapped and placed plants."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from ...scene.instances.edit_list import EDIT, FINAL, WITH_PLANT
from . import COLUMNS, GONE, VERSION

_DONORS = 1024.0


def _build(tree: Tree) -> None:
    instances = tree.input("Instances", "Geometry")
    rows = PointTable(tree.input("Rows", "Geometry"), **COLUMNS)
    shows_removed, number = tree.input("Show Removed", "Bool"), f.named(tree, EDIT, "INT")

    with tree.frame("The edited transform. A plant that kept its id keeps following its nodes"):
        matrix, base, found = rows["matrix"], rows["base"], rows["found_matrix"]
        is_same = rows["is_found"] & rows["found_id"].equals(rows["plant_id"])
        undone = tree.node("FunctionNodeInvertMatrix", {0: base})
        turned = f.product(matrix, undone[0], found)
        turned = f.switch(is_same & undone["Invertible"], turned, matrix, "MATRIX")
        own_shift = f.translation(found) - f.translation(base)
        own_shift = f.switch(rows["is_found"], own_shift, rows["from_shift"], "VECTOR")
        shift = f.switch(
            rows["to_ground"].equals(WITH_PLANT), own_shift, rows["to_shift"], "VECTOR"
        )
        at_origin = f.product(f.matrix(tree, Translation=-f.translation(turned)), turned)
        final = f.matrix(tree, Translation=f.translation(matrix) + shift, Rotation=rows["to_spin"])
        final = f.product(final, at_origin)
        lost = f.product(f.matrix(tree, Translation=own_shift), base)
        unmoved = f.switch(rows["is_found"], found, lost, "MATRIX")
        rows[FINAL] = f.switch(rows["is_moved"] | rows["is_placed"], final, unmoved, "MATRIX")

    def of_plant(condition: Socket) -> Socket:
        return f.sample(rows.geometry, condition, number - 1.0)

    is_shown, has_source = shows_removed | ~rows["is_removed"], ~rows["source"].equals(0)
    with tree.frame("A point for each swapped plant, which keeps its attributes"):
        is_swapped = has_source & is_shown & ~rows["is_placed"]
        swapped = tree.node("InstancesToPoints", {0: instances, 1: of_plant(is_swapped)})[0]
        swapped = f.switch(f.any_of(rows.geometry, is_swapped), swapped, None, "GEOMETRY")
    with tree.frame("A point for each placed plant"):
        is_placed = rows["is_placed"] & is_shown
        placed = f.switch(
            f.any_of(rows.geometry, is_placed),
            _placed(instances, rows, is_placed),
            None,
            "GEOMETRY",
        )
    with tree.frame("Mark the plants that are removed or replaced"):
        verdict = f.switch(of_plant(has_source | ~is_shown), GONE, number, "INT")
        marked = f.store(instances, EDIT, verdict, number, "INSTANCE")
    tree.output("Instances", "Geometry", marked)
    tree.output("Points", "Geometry", f.without(f.join(swapped, placed), "radius"))
    tree.output("Rows", "Geometry", rows.geometry)


def _placed(instances: Socket, rows: PointTable, is_placed: Socket) -> Socket:
    """Each point is a copy of a scattered plant's nearby, so that it has a tint and the like."""
    tree, index = instances.tree, f.index(instances.tree)
    share = _DONORS / f.count(instances, "INSTANCES", "Instance Count")
    inputs = {"Probability": share, "ID": index}
    is_donor = tree.node("FunctionNodeRandomValue", inputs, data_type="BOOLEAN")[0]
    donors = tree.node("InstancesToPoints", {0: instances, 1: is_donor})[0]
    count = f.count(donors, "POINTCLOUD")

    chosen = PointTable(f.store(rows.geometry, EDIT, tree.integer(index + 1.0)), **COLUMNS)
    chosen.geometry = f.only(chosen.geometry, is_placed)
    chosen["donor"] = f.nearest(donors, f.translation(chosen["matrix"]))
    chosen.geometry = tree.node(
        "SortElements", {0: chosen.geometry, "Sort Weight": chosen["donor"]}
    )[0]
    wanted = f.count(chosen.geometry, "POINTCLOUD")
    donor = f.switch(index < count, index, chosen.at("donor", index - count), "INT")
    copies = f.sample(f.points(tree, count + wanted, 0.0), f.accumulate(tree, 1.0, donor), index)
    points = tree.node("DuplicateElements", {0: donors, "Amount": copies - 1.0})[0]
    points = f.switch(count > 0.5, points, f.points(tree, wanted, 0.0), "GEOMETRY")
    points = f.store(points, EDIT, f.sample(chosen.geometry, f.named(tree, EDIT, "INT"), index))
    return f.store(points, "id", chosen.at("plant_id", index))


SPEC = NodeGroupSpec("edits placing", VERSION, ".Tussock Place Edits", _build)
