"""Tells which instances show the same thing. Before Blender 5.2, no node says so."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from . import VERSION
from .grouping import is_first

# `sums` add up, over a plant's faces: the area, the area times the squared distance from the
# origin, and a checksum. `key` is the same only for plants that look the same.
LOOK = {"sums": "FLOAT_VECTOR", "key": "INT", "material": "INT", "faces": "FLOAT"}
_OWNER, _SUMS, _FACES = "tussock_owner", "tussock_sums", "tussock_faces"
_STIR = (12.7, 31.1, 7.4)


def _build(tree: Tree) -> None:
    """Gives a point for each instance. The faces of Ahead come first, with the same materials."""
    instances, ahead = tree.input("Instances", "Geometry"), tree.input("Ahead", "Geometry")
    index, here = f.index(tree), f.position(tree)
    material = tree.node("InputMaterialIndex")[0]
    with tree.frame("Sum each mesh once, and realize only its first face"):
        area = tree.node("InputMeshFaceArea")[0]
        paint = f.named(tree, "UVMap", "FLOAT_VECTOR") + f.named(tree, "Color", "FLOAT_VECTOR")
        check = ((here + paint).dot(_STIR) + material * 1.7).then("SINE") * area
        inputs = {"Value": f.vector(tree, area, area * here.dot(here), check)}
        sums = tree.node("AccumulateField", inputs, data_type="FLOAT_VECTOR", domain="FACE")
        skipped = f.count(ahead, "MESH", "Face Count")
        owned = f.store(instances, _OWNER, tree.integer(index + skipped), domain="INSTANCE")
        summed = f.store(
            f.with_transforms(owned, f.matrix(tree)), _SUMS, sums["Total"], domain="FACE"
        )
        faces = tree.node("AccumulateField", {"Value": 1.0}, domain="FACE")["Total"]
        summed = f.store(summed, _FACES, faces, domain="FACE")
        firsts = tree.node("SeparateGeometry", {0: summed, "Selection": index < 0.5}, domain="FACE")
        mesh = tree.node("SeparateComponents", {0: f.realized(firsts[0])})["Mesh"]
        mesh = f.join(f.store(ahead, _OWNER, index, domain="FACE"), mesh)

    with tree.frame("Add up the parts of each instance, counting those that show nothing too"):
        count = skipped + f.count(instances, "INSTANCES", "Instance Count")
        is_face = index >= count

        def of_face(value: Socket) -> Socket:
            return f.sample(mesh, value, index - count, "FACE")

        both = PointTable(
            f.points(tree, count + f.count(mesh, "MESH", "Face Count"), of_face(here))
        )
        both["owner"] = f.switch(is_face, of_face(f.named(tree, _OWNER, "INT")), index, "INT")
        owner, slot = both["owner"], of_face(material)
        total = f.accumulate(tree, of_face(f.named(tree, _SUMS, "FLOAT_VECTOR")), owner)
        # The first face's place tells apart plants that arrange the same parts differently.
        placed = f.accumulate(tree, here.dot(_STIR) + slot * 0.37, owner)
        noise = tree.node("ShaderNodeTexWhiteNoise", {0: total, "W": placed}, noise_dimensions="4D")
        is_leading = f.accumulate(tree, 1.0, owner, "Trailing").equals(1)
        looks = PointTable(f.points(tree, count, 0.0))
        for name, value in (
            ("sums", total),
            ("faces", f.accumulate(tree, of_face(f.named(tree, _FACES, "FLOAT")), owner)),
            ("key", tree.integer(noise[0] * 2.0**24)),
            ("material", tree.integer(f.accumulate(tree, slot * is_leading, owner))),
        ):
            looks[name] = f.sample(both.geometry, value, index)
    tree.output("Looks", "Geometry", looks.geometry)


LOOKS = NodeGroupSpec("foliage looks", VERSION, ".Tussock Looks", _build, is_shipped=True)


def looks_of(instances: Socket, ahead: Socket | None = None) -> PointTable:
    return PointTable(
        LOOKS.use(instances.tree, {"Instances": instances, "Ahead": ahead})[0], **LOOK
    )


def first_of_each(instances: Socket, looks: PointTable) -> Socket:
    """Returns the first instance of each kind."""
    index = f.index(instances.tree)
    return f.only_instances(instances, f.sample(looks.geometry, is_first(looks["key"]), index))


def signature(sums: Socket) -> Socket:
    """Returns a place that moves only a little if the plant is subdivided or retouched."""
    area, spread, check = f.parts(sums)
    size, reach = (each.at_least(1e-30).then("LOGARITHM", 7.389) for each in (area, spread / area))
    return f.vector(sums.tree, size, reach, check / area * 0.05)
