"""Tells which instances look the same, even if their references differ."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from . import VERSION, references
from .grouping import is_first
from .species import SpeciesTable

# `sums` add up, over a plant's faces: the area, the area times the squared distance from the
# origin, and a checksum. `key` is the same only for plants that look the same, and `materials` only
# for those with the same set of materials.
LOOK = {"sums": "FLOAT_VECTOR", "key": "INT", "materials": "FLOAT", "faces": "FLOAT"}
# Nodes cannot list a mesh's layers, so the checksum has those that Blender and its importers name.
PAINT = ("UVMap", "map1", "UVChannel_1", "st", "Color", "Col")
_OWNER, _SUMS, _FACES = "tussock_owner", "tussock_sums", "tussock_faces"
_STIR = (12.7, 31.1, 7.4)


def _at_corners(place: Socket) -> Socket:
    """Returns a checksum of each face's corners. Crossed cards all have the same centre."""
    value = place.dot(_STIR).then("SINE")
    return place.tree.node("FieldOnDomain", {0: value}, domain="CORNER", data_type="FLOAT")[0]


def _build(tree: Tree) -> None:
    """Gives a point for each row of the table, and then for each instance."""
    scatter = tree.input("Instances", "Geometry")
    table = SpeciesTable(tree.input("Species", "Geometry"))
    instances, model = references.models_of(scatter)
    index, here = f.index(tree), f.position(tree)
    material = tree.node("InputMaterialIndex")[0]
    with tree.frame("Sum each mesh once, and realize only its first face of each material"):
        area, place = tree.node("InputMeshFaceArea")[0], here
        for name in PAINT:
            place += f.named(tree, name, "FLOAT_VECTOR")
        check = _at_corners(place + material * (0.37, 0.0, 0.0)) * area
        inputs = {"Value": f.vector(tree, area, area * here.dot(here), check)}
        sums = tree.node("AccumulateField", inputs, data_type="FLOAT_VECTOR", domain="FACE")[
            "Total"
        ]
        faces = tree.node("AccumulateField", {"Value": 1.0, "Group ID": material}, domain="FACE")
        owned = f.store(instances, _OWNER, tree.integer(index + table.count), domain="INSTANCE")
        summed = f.store(f.with_transforms(owned, f.matrix(tree)), _SUMS, sums, index < 0.5, "FACE")
        summed = f.store(summed, _FACES, faces["Total"], domain="FACE")
        firsts = tree.node(
            "SeparateGeometry", {0: summed, "Selection": faces["Trailing"] < 0.5}, domain="FACE"
        )[0]
        mesh = tree.node("SeparateComponents", {0: f.realized(firsts)})["Mesh"]
        # Joining numbers the materials of both alike.
        rows = tree.node("SeparateGeometry", {0: table.geometry}, domain="FACE")[0]
        mesh = f.join(f.store(rows, _OWNER, table["row"]), mesh)

    with tree.frame("Add up the parts of each instance, counting those that show nothing too"):
        count = table.count + f.count(instances, "INSTANCES", "Instance Count")
        is_face = index >= count

        def of_face(value: Socket) -> Socket:
            return f.sample(mesh, value, index - count, "FACE")

        both = PointTable(f.points(tree, count + f.count(mesh, "MESH", "Face Count"), 0.0))
        both["owner"] = f.switch(is_face, of_face(f.named(tree, _OWNER, "INT")), index, "INT")
        owner, slot = both["owner"], of_face(material)
        total = f.accumulate(tree, of_face(f.named(tree, _SUMS, "FLOAT_VECTOR")), owner)
        # The faces' places tell apart plants that arrange the same parts differently.
        placed = f.accumulate(tree, of_face(_at_corners(here)) + (slot * 1.37).then("SINE"), owner)
        noise = tree.node("ShaderNodeTexWhiteNoise", {0: total, "W": placed}, noise_dimensions="4D")
        is_new = is_first(tree.integer((owner * 1024.0 + slot + 1.0) * is_face)) & is_face
        materials = f.accumulate(tree, (slot * slot * 12.9898 + 1.0).then("SINE") * is_new, owner)
        looks = PointTable(
            f.points(tree, table.count + f.count(scatter, "INSTANCES", "Instance Count"), 0.0)
        )
        of_instance = f.sample(scatter, model, index - table.count, "INSTANCE") + table.count
        row = tree.integer(f.switch(index < table.count, index, of_instance))
        for name, value in (
            ("sums", total),
            ("faces", f.accumulate(tree, of_face(f.named(tree, _FACES, "FLOAT")), owner)),
            ("key", tree.integer(noise[0] * 2.0**24)),
            ("materials", f.switch(table.count > 0.5, materials, 0.0)),
        ):
            looks[name] = f.sample(both.geometry, value, row)
    tree.output("Looks", "Geometry", looks.geometry)


LOOKS = NodeGroupSpec("foliage looks", VERSION, ".Tussock Looks", _build, shipped_in="foliage")


def looks_of(instances: Socket, table: Socket | None = None) -> PointTable:
    return PointTable(
        LOOKS.use(instances.tree, {"Instances": instances, "Species": table})[0], **LOOK
    )


def first_of_each(instances: Socket, looks: PointTable) -> Socket:
    """Returns the first instance of each kind."""
    index = f.index(instances.tree)
    return f.only_instances(instances, f.sample(looks.geometry, is_first(looks["key"]), index))


def signature(sums: Socket) -> Socket:
    """Returns a place that moves only a little if the plant is subdivided or retouched."""
    area, spread, check = f.parts(sums)
    size, reach = (each.at_least(1e-30).then("LOGARITHM", 7.389) for each in (area, spread / area))
    found = f.vector(sums.tree, size, reach, check / area * 0.05)
    # Not a number would spoil the search for every species.
    return f.switch(found.length() < 1e6, found, (-99.0, -99.0, 0.0), "VECTOR")
