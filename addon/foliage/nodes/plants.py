"""Reads the object's plants, and a fingerprint that tells when they must be read again."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.tree import Socket, Tree
from ..settings import SETTINGS, number_of
from . import VERSION, growth, rest_pose
from .rest_pose import ALONG_Z

_PASSED_ON = ("plants", "clump_size", "curve", "height", "root", "unit_scale")
KEYS = (*_PASSED_ON, "id_attribute", "up", "pinning", "pin_attribute")

# Multiplied by these, a move of a thousandth of a unit changes the fingerprint.
_STIR = (127.1, 311.7, 74.7)


class _Inputs(NamedTuple):
    """`up` is the way that a mesh's plants grow, and `sky` the world's Z, in rest space."""

    mesh: Socket
    instances: Socket
    scale: Socket
    up: Socket
    sky: Socket
    settings: dict[str, Socket]


def _inputs(tree: Tree) -> _Inputs:
    geometry, scale = tree.input("Geometry", "Geometry"), tree.input("Scale", "Vector")
    to_world = tree.input("To World", "Matrix")
    given = {
        key: tree.input(SETTINGS[key].name, SETTINGS[key].kind.replace("Menu", "Int"))
        for key in KEYS
    }
    parts = tree.node("SeparateComponents", {0: geometry})
    with tree.frame("Up"):
        sky = f.turned((0.0, 0.0, 1.0), f.inverse(to_world)).unit()
        up = f.switch(
            _is_along_z(given), (0.0, 0.0, 1.0), growth.of_mesh(parts["Mesh"], scale, sky), "VECTOR"
        )
    return _Inputs(parts["Mesh"], parts["Instances"], scale, up, sky, given)


def _is_along_z(given: Mapping[str, Socket]) -> Socket:
    return given["up"].equals(number_of("up", "z"))


def _is_scatter(instances: Socket, given: Mapping[str, Socket]) -> Socket:
    """Tests whether the instances are the plants, in which case the mesh is the ground."""
    is_automatic = given["plants"].equals(number_of("plants", "auto"))
    return is_automatic & (f.count(instances, "INSTANCES", "Instance Count") > 0.5)


def _ids(mesh: Socket, given: Mapping[str, Socket]) -> tuple[Socket, Socket]:
    """Returns the plant ids, and whether the mesh has any."""
    ids = mesh.tree.node("InputNamedAttribute", {"Name": given["id_attribute"]}, data_type="INT")
    return ids[0], f.sample(mesh, ids["Exists"], 0)


def _build_fingerprint(tree: Tree) -> None:
    mesh, instances, scale, up, _, given = _inputs(tree)

    def total(geometry: Socket, value: Socket, domain: str) -> Socket:
        """Sums the values. Small terms keep the sum precise, and cubes stop moves cancelling."""
        term = value.then("WRAP", 1.37, -1.37)
        return f.statistic(geometry, term * term * term, "Sum", domain=domain)

    with tree.frame("The geometry"):
        (ids, has_ids), is_scatter = _ids(mesh, given), _is_scatter(instances, given)
        stirred = f.position(tree).dot(_STIR)
        stirred = f.switch(given["pinning"] > 0.5, stirred + _weight(given) * 977.0, stirred)
        tips = f.turned(_STIR, tree.node("InstanceTransform")[0]).dot((0.3, 0.5, 0.9))
        fingerprint = f.switch(
            is_scatter,
            total(instances, stirred + tips, "INSTANCE")
            + total(_some_bounds(instances), f.position(tree).dot(_STIR), "POINT"),
            total(mesh, f.switch(has_ids, stirred + ids * 1.7, stirred), "POINT"),
        )
    with tree.frame("The settings"):
        numbers = [given[key] for key in _PASSED_ON]
        numbers += [f.count(mesh, "MESH", "Edge Count") * ~is_scatter, up, given["up"]]
        # Turning an object disturbs the last digits of its scale.
        numbers.append(((scale / 1e-4) + 0.5).then("FLOOR"))
        for index, number in enumerate(numbers):
            fingerprint += (number * (913.0 + index) + 1.0).dot((1.0, 1.3, 1.7)).then("SINE")
    tree.output("Fingerprint", "Float", fingerprint)
    tree.output("Is Scatter", "Bool", is_scatter)


def _some_bounds(instances: Socket) -> Socket:
    """Returns the bounds of a few instances, which change when their source is edited."""
    tree = instances.tree
    stride = (f.count(instances, "INSTANCES", "Instance Count") / 16.0).then("CEIL")
    is_taken = f.index(tree).then("FLOORED_MODULO", stride) < 0.5
    few = tree.node("SeparateGeometry", {0: instances, "Selection": is_taken}, domain="INSTANCE")[0]
    return tree.node("RealizeInstances", {0: tree.node("BoundBox", {0: few})[0]})[0]


def _build(tree: Tree) -> None:
    mesh, instances, scale, up, sky, given = _inputs(tree)
    # For an export of a modifier of version 1, whose instances all grow along their Z.
    is_along_z = tree.input(ALONG_Z, "Bool") | _is_along_z(given)
    with tree.frame("Pinning and ids"):
        shared, (ids, has_ids) = {"Scale": scale, "Weight": _weight(given)}, _ids(mesh, given)
    with tree.frame("Find the plants"):
        inputs = {"Mesh": mesh, "Up": up, "Id": ids, "Has Ids": has_ids}
        inputs |= {SETTINGS[key].name: given[key] for key in _PASSED_ON}
        in_mesh = rest_pose.OF_MESH.use(tree, shared | inputs)
        inputs = {"Instances": instances, "Sky": sky, ALONG_Z: is_along_z}
        inputs["Unit Scale"] = given["unit_scale"]
        in_scatter = rest_pose.OF_INSTANCES.use(tree, shared | inputs)
        is_scatter = _is_scatter(instances, given)
        plants = f.switch(is_scatter, in_scatter["Plants"], in_mesh["Plants"], "GEOMETRY")
        vertices = f.switch(is_scatter, None, in_mesh["Vertices"], "GEOMETRY")
    tree.output("Plants", "Geometry", plants)
    tree.output("Vertices", "Geometry", vertices)


def _weight(given: Mapping[str, Socket]) -> Socket:
    """Returns the pin weight, or 1 where there is no attribute to read."""
    tree, pinning, name = given["pinning"].tree, given["pinning"], given["pin_attribute"]
    plain = tree.node("InputNamedAttribute", {"Name": name}, data_type="FLOAT")
    color = tree.node("FunctionNodeSeparateColor", {0: f.named(tree, name, "FLOAT_COLOR")})
    weight = plain[0]
    for channel in "red", "green", "blue", "alpha":
        weight = f.switch(
            pinning.equals(number_of("pinning", channel)), color[channel.title()], weight
        )
    return f.switch(pinning > 0.5, f.switch(plain["Exists"], weight, 1.0), 1.0)


def spaces(tree: Tree) -> tuple[Socket, Socket]:
    """Returns the object's unsigned scale, and the matrix from rest space to the world."""
    own = tree.node("ObjectInfo", {"Object": tree.node("SelfObject")[0]})
    scale = own["Scale"].then("ABSOLUTE").at_least(1e-9)
    return scale, f.product(own["Transform"], f.matrix(tree, Scale=1.0 / scale))


SPEC = NodeGroupSpec("foliage finding", VERSION, ".Tussock Find Plants", _build, is_shipped=True)
FINGERPRINT = NodeGroupSpec(
    "foliage fingerprint", VERSION, ".Tussock Fingerprint", _build_fingerprint, is_shipped=True
)
