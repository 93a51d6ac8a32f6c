"""Reads the object's plants, and a fingerprint that tells when they must be read again."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from ...scene.instances.edit_list import EDIT
from ..settings import SETTINGS, number_of
from . import VERSION, bowing, classes, growth, kinds, rest_pose
from .rest_pose import ALONG_Z
from .species import RIG, SpeciesTable

_PASSED_ON = ("plants", "clump_size", "curve", "height", "root", "unit_scale")
_OF_ARCHING = ("bending", "poses", "phases")
KEYS = (*_PASSED_ON, "id_attribute", "up", "pinning", "pin_attribute", *_OF_ARCHING)
# What `SPEC` finds. A mesh has only the first two, and a scatter has no vertices.
FOUND = ("Plants", "Vertices", *classes.OUTPUTS[1:])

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
    table: SpeciesTable


def _inputs(tree: Tree) -> _Inputs:
    geometry, scale = tree.input("Geometry", "Geometry"), tree.input("Scale", "Vector")
    to_world = tree.input("To World", "Matrix")
    given = {
        key: tree.input(SETTINGS[key].name, SETTINGS[key].kind.replace("Menu", "Int"))
        for key in KEYS
    }
    table = SpeciesTable(tree.input("Species", "Geometry"))
    parts = tree.node("SeparateComponents", {0: geometry})
    with tree.frame("Up"):
        sky = f.turned((0.0, 0.0, 1.0), f.inverse(to_world)).unit()
        up = f.switch(
            _is_along_z(given), (0.0, 0.0, 1.0), growth.of_mesh(parts["Mesh"], scale, sky), "VECTOR"
        )
    return _Inputs(parts["Mesh"], parts["Instances"], scale, up, sky, given, table)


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
    mesh, instances, scale, up, _, given, table = _inputs(tree)

    def total(geometry: Socket, value: Socket, domain: str) -> Socket:
        """Sums the values. Small terms keep the sum precise, and cubes stop moves cancelling."""
        term = value.then("WRAP", 1.37, -1.37)
        return f.statistic(geometry, term * term * term, "Sum", domain=domain)

    with tree.frame("The geometry"):
        (ids, has_ids), is_scatter = _ids(mesh, given), _is_scatter(instances, given)
        stirred = f.position(tree).dot(_STIR)
        stirred = f.switch(given["pinning"] > 0.5, stirred + pin_weight(given) * 977.0, stirred)
        tips = f.turned(_STIR, tree.node("InstanceTransform")[0]).dot((0.3, 0.5, 0.9))
        # A class belongs to a place in the order, and to what stands there.
        arches = table.count > 0.5
        order = f.index(tree).then("FLOORED_MODULO", 251.0) * 0.377
        tips = f.switch(arches, tips + order, tips)
        fingerprint = f.switch(
            is_scatter,
            total(instances, stirred + tips, "INSTANCE")
            + f.switch(arches, _of_swapped(instances), 0.0)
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
        rows = table.total(table["revision"] + (table["max_bend"] > 0.0) * (f.index(tree) * 0.1))
        more = (f.vector(tree, given["poses"], given["phases"], rows) * 71.3).then("SINE")
        fingerprint = f.switch(arches, fingerprint + more.dot((1.0, 1.3, 1.7)), fingerprint)
    tree.output("Fingerprint", "Float", fingerprint)
    tree.output("Is Scatter", "Bool", is_scatter)


def _some_bounds(instances: Socket) -> Socket:
    """Returns the bounds of a few instances, which change when their source is edited."""
    tree = instances.tree
    stride = (f.count(instances, "INSTANCES", "Instance Count") / 16.0).then("CEIL")
    is_taken = f.index(tree).then("FLOORED_MODULO", stride) < 0.5
    few = tree.node("SeparateGeometry", {0: instances, "Selection": is_taken}, domain="INSTANCE")[0]
    return tree.node("RealizeInstances", {0: tree.node("BoundBox", {0: few})[0]})[0]


def _of_swapped(instances: Socket) -> Socket:
    """Swapped plants come last, where one can be swapped again with nothing else changing."""
    tree, count = instances.tree, f.count(instances, "INSTANCES", "Instance Count")
    is_edited = f.named(tree, EDIT, "INT") > 0.5
    looks = kinds.looks_of(f.only_instances(instances, is_edited & (f.index(tree) >= count - 64.0)))
    total = f.statistic(looks.geometry, (looks["key"] * 0.001).then("SINE"), "Sum")
    return f.switch(f.sample(instances, is_edited, count - 1.0, "INSTANCE"), total, 0.0)


def _build(tree: Tree) -> None:
    mesh, instances, scale, up, sky, given, table = _inputs(tree)
    # For an export of a modifier of version 1, whose instances all grow along their Z.
    is_along_z = tree.input(ALONG_Z, "Bool") | _is_along_z(given)
    with tree.frame("Pinning and ids"):
        shared, (ids, has_ids) = {"Scale": scale, "Weight": pin_weight(given)}, _ids(mesh, given)
    with tree.frame("Find the plants"):
        inputs = {"Mesh": mesh, "Up": up, "Id": ids, "Has Ids": has_ids}
        inputs |= {SETTINGS[key].name: given[key] for key in _PASSED_ON}
        in_mesh = rest_pose.OF_MESH.use(tree, shared | inputs)
        inputs = {"Instances": instances, "Sky": sky, ALONG_Z: is_along_z}
        inputs["Unit Scale"] = given["unit_scale"]
        in_scatter = rest_pose.OF_INSTANCES.use(tree, shared | inputs)
    arches = table.count > 0.5
    with tree.frame("Arching instances"):
        inputs = {"Instances": instances, "Plants": in_scatter["Plants"], "Scale": scale}
        inputs |= {SETTINGS[key].name: given[key] for key in ("unit_scale", "poses", "phases")}
        classed = classes.SPEC.use(tree, inputs | {"Species": table.geometry})
        of_scatter = {n: f.switch(arches, classed[n], None, "GEOMETRY") for n in classes.OUTPUTS}
        of_scatter["Plants"] = f.switch(arches, classed["Plants"], in_scatter["Plants"], "GEOMETRY")
    with tree.frame("An arching mesh"):
        upright = _upright(in_mesh["Plants"], up, table, scale)
        rigged = _rigged(in_mesh["Vertices"], mesh, table, scale, shared["Weight"])
        is_upright = given["bending"].equals(number_of("bending", "arch"))
        of_mesh = {
            "Plants": f.switch(is_upright, upright, in_mesh["Plants"], "GEOMETRY"),
            "Vertices": f.switch(arches, rigged, in_mesh["Vertices"], "GEOMETRY"),
        }
    is_scatter = _is_scatter(instances, given)
    for name in FOUND:
        found = f.switch(is_scatter, of_scatter.get(name), of_mesh.get(name), "GEOMETRY")
        tree.output(name, "Geometry", found)


def _upright(found: Socket, up: Socket, table: SpeciesTable, scale: Socket) -> Socket:
    """A rig grows along the mesh's axis, as a scattered copy of the plant would."""
    tree, plants = up.tree, PointTable(found, **rest_pose.PLANT)
    up = f.switch(table.at("count", 1) > 0.5, (table.at("up", 1) * scale).unit(), up, "VECTOR")
    drop = plants["height"] * table.at("hangs", 1)
    plants.geometry = f.placed(found, f.position(tree) - up * drop)
    plants["axis"], plants["species"] = up, tree.integer(1)
    plants["luck"] = ((plants["luck"] * 0.5 + 0.5) * 255.0).then("ROUND") * (2 / 255) - 1.0
    return plants.geometry


def _rigged(
    found: Socket, mesh: Socket, table: SpeciesTable, scale: Socket, weight: Socket
) -> Socket:
    """Gives the vertices their rig. A plant that the rig lacks bends as with Tilt."""
    tree, index, vertices = mesh.tree, f.index(mesh.tree), PointTable(found, **rest_pose.VERTEX)
    lookup = bowing.LOOKUP.use(tree, {"Mesh": mesh, "Species": table.geometry, "Row": 1})
    rig, in_rig = PointTable(lookup["Rig"], **RIG), index + lookup["First"]
    # A plant that followed the rig only in part would tear.
    vertices["is_near"] = f.accumulate(tree, ~lookup["Is Near"], vertices["plant"]) < 0.5
    is_near = vertices["is_near"] & table.at("arches", 1)
    painted = f.sample(mesh, weight, index)
    free = f.switch(painted >= 1.0, 1.0, (painted / vertices["reach"]).clamped())
    vertices.put("share", rig.at("share", in_rig) * free, is_near)
    vertices.geometry = f.placed(vertices.geometry, rig.at("arm", in_rig) * scale, is_near)
    vertices["offset"] = rig.at("offset", in_rig) * scale * is_near
    for name in "branch", "leaf":
        vertices[name] = rig.at(name, in_rig) * scale * (is_near * free)
    vertices["phases"] = rig.at("phases", in_rig)
    return vertices.geometry


def pin_weight(given: Mapping[str, Socket]) -> Socket:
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


def table_of(storage: Socket, bending: Socket) -> Socket:
    """Returns the table of species, which is empty unless the plants arch."""
    table = storage.tree.node("ObjectInfo", {"Object": storage})["Geometry"]
    return f.switch(bending.equals(number_of("bending", "arch")), table, None, "GEOMETRY")


def spaces(tree: Tree) -> tuple[Socket, Socket]:
    """Returns the object's unsigned scale, and the matrix from rest space to the world."""
    own = tree.node("ObjectInfo", {"Object": tree.node("SelfObject")[0]})
    scale = own["Scale"].then("ABSOLUTE").at_least(1e-9)
    return scale, f.product(own["Transform"], f.matrix(tree, Scale=1.0 / scale))


SPEC = NodeGroupSpec(
    "foliage finding", VERSION, ".Tussock Find Plants", _build, shipped_in="foliage"
)
FINGERPRINT = NodeGroupSpec(
    "foliage fingerprint", VERSION, ".Tussock Fingerprint", _build_fingerprint, shipped_in="foliage"
)
