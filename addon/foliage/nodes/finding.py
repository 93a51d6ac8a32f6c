"""Reads the object, and finds its plants again only when it has changed."""

from __future__ import annotations

from collections.abc import Mapping

from ...scene.nodes import fields as f
from ...scene.nodes.groups import Recipe
from ...scene.nodes.tree import Socket, Tree
from ..settings import SETTINGS, number_of
from . import VERSION, rest_pose

_PASSED_ON = ("plants", "clump_size", "curve", "height", "root")
KEYS = (*_PASSED_ON, "id_attribute", "up", "pinning", "pin_attribute")
STATE = {"Plants": "GEOMETRY", "Vertices": "GEOMETRY", "Fingerprint": "FLOAT"}

# Stirred by these, a move of a thousandth of a unit changes the fingerprint.
_STIR = (127.1, 311.7, 74.7)


def _build(tree: Tree) -> None:
    geometry, scale = tree.input("Geometry", "Geometry"), tree.input("Scale", "Vector")
    to_world = tree.input("To World", "Matrix")
    known = {name: tree.input(f"Known {name}", kind.title()) for name, kind in STATE.items()}
    given = {
        key: tree.input(SETTINGS[key].name, SETTINGS[key].kind.replace("Menu", "Int"))
        for key in KEYS
    }

    with tree.frame("A scatter's plants are its instances, and its mesh is the ground"):
        parts = tree.node("SeparateComponents", {0: geometry})
        mesh, instances = parts["Mesh"], parts["Instances"]
        is_scatter = f.count(instances, "INSTANCES", "Instance Count") > 0.5
    with tree.frame("Pinning and ids"):
        weight = _weight(given)
        ids = tree.node("InputNamedAttribute", {"Name": given["id_attribute"]}, data_type="INT")
        has_ids = f.sample(mesh, ids["Exists"], 0)
    with tree.frame("Up"):
        up = f.switch(
            given["up"].equals(number_of("up", "z")),
            (0.0, 0.0, 1.0),
            _most_upright(to_world),
            "VECTOR",
        )

    with tree.frame("A fingerprint of all that decides the plants"):
        is_painted = given["pinning"] > 0.5
        stirred = f.position(tree).dot(_STIR) + f.index(tree) * 0.37
        stirred = f.switch(is_painted, stirred + weight * 977.0, stirred)
        of_mesh = f.statistic(
            mesh, f.switch(has_ids, stirred + ids[0] * 1.7, stirred).then("SINE"), "Sum"
        )
        tips = f.turned(_STIR, tree.node("InstanceTransform")[0]).dot((0.3, 0.5, 0.9))
        of_instances = f.statistic(
            instances, (stirred + tips).then("SINE"), "Sum", domain="INSTANCE"
        )
        numbers = [given[key] for key in _PASSED_ON]
        numbers += [f.count(mesh, "MESH", "Edge Count") * ~is_scatter, up.dot(_STIR)]
        # Turning an object disturbs the last digits of its scale.
        numbers.append(((scale / 1e-4) + 0.5).then("FLOOR").dot(_STIR))
        fingerprint = f.switch(is_scatter, of_instances, of_mesh) + 0.5
        for place, number in enumerate(numbers):
            fingerprint = fingerprint + (number * (913.0 + place)).dot((1.0, 1.3, 1.7)).then("SINE")

    with tree.frame("Find them, unless they are known"):
        shared = {"Scale": scale, "Weight": weight}
        inputs = {"Mesh": mesh, "Up": up, "Id": ids[0], "Has Ids": has_ids}
        inputs |= {SETTINGS[key].name: given[key] for key in _PASSED_ON}
        in_mesh = rest_pose.OF_MESH.use(tree, shared | inputs)
        in_scatter = rest_pose.OF_INSTANCES.use(tree, shared | {"Instances": instances})
        plants = f.switch(is_scatter, in_scatter["Plants"], in_mesh["Plants"], "GEOMETRY")
        vertices = f.switch(is_scatter, None, in_mesh["Vertices"], "GEOMETRY")
        is_known = (fingerprint - known["Fingerprint"]).then("ABSOLUTE") <= 0.0
    for name, found in ("Plants", plants), ("Vertices", vertices):
        tree.output(name, "Geometry", f.switch(is_known, known[name], found, "GEOMETRY"))
    tree.output("Fingerprint", "Float", fingerprint)
    tree.output("Is Scatter", "Bool", is_scatter)


def _weight(given: Mapping[str, Socket]) -> Socket:
    """1 where there is nothing to read."""
    tree, pinning, name = given["pinning"].tree, given["pinning"], given["pin_attribute"]
    plain = tree.node("InputNamedAttribute", {"Name": name}, data_type="FLOAT")
    color = tree.node("FunctionNodeSeparateColor", {0: f.named(tree, name, "FLOAT_COLOR")})
    weight = plain[0]
    for channel in "red", "green", "blue", "alpha":
        weight = f.switch(
            pinning.equals(number_of("pinning", channel)), color[channel.title()], weight
        )
    return f.switch(pinning > 0.5, f.switch(plain["Exists"], weight, 1.0), 1.0)


def _most_upright(to_world: Socket) -> Socket:
    """The signed axis of rest space that is nearest to the world's Z."""
    x, y, z = f.parts(f.turned((0.0, 0.0, 1.0), f.inverse(to_world)))
    size_x, size_y, size_z = (each.then("ABSOLUTE") for each in (x, y, z))
    level = f.switch(size_x > size_y, (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), "VECTOR")
    # A patch on a steep bank is still taken to grow along its Z.
    axis = f.switch(size_z > 0.35, (0.0, 0.0, 1.0), level, "VECTOR")
    return axis * axis.dot(f.vector(x.tree, x, y, z)).then("SIGN")


def spaces(tree: Tree) -> tuple[Socket, Socket]:
    """The object's scale without its signs, and the matrix from rest space to the world."""
    own = tree.node("ObjectInfo", {"Object": tree.node("SelfObject")[0]})
    scale = own["Scale"].then("ABSOLUTE").at_least(1e-9)
    return scale, f.product(own["Transform"], f.matrix(tree, Scale=1.0 / scale))


RECIPE = Recipe("foliage finding", VERSION, ".Tussock Find Plants", _build)
