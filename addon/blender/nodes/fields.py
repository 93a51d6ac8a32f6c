"""The nodes that several groups use, as functions."""

from __future__ import annotations

from .tree import Node, Socket, Tree, Value

_DATA_TYPES = {
    "VALUE": "FLOAT",
    "VECTOR": "FLOAT_VECTOR",
    "RGBA": "FLOAT_COLOR",
    "ROTATION": "QUATERNION",
    "MATRIX": "FLOAT4X4",
}


def data_type(value: Socket) -> str:
    """Returns a socket's type by the name that attributes use, such as "FLOAT_VECTOR"."""
    value_type: str = value.socket.type
    return _DATA_TYPES.get(value_type, value_type)


def index(tree: Tree) -> Socket:
    return tree.node("InputIndex")[0]


def named(tree: Tree, name: Value, value_type: str) -> Socket:
    return tree.node("InputNamedAttribute", {"Name": name}, data_type=value_type)[0]


def switch(condition: Socket, if_true: Value, if_false: Value, value_type: str = "FLOAT") -> Socket:
    inputs = {"Switch": condition, "True": if_true, "False": if_false}
    return condition.tree.node("Switch", inputs, input_type=value_type)[0]


def sample(geometry: Socket, value: Socket, at: Value, domain: str = "POINT") -> Socket:
    """Returns `value` at index `at` of `geometry`, or zero where the index is out of range."""
    inputs = {"Geometry": geometry, "Value": value, "Index": at}
    return geometry.tree.node("SampleIndex", inputs, data_type=data_type(value), domain=domain)[0]


def count(geometry: Socket, component: str, output: str = "Point Count") -> Socket:
    return geometry.tree.node("AttributeDomainSize", {0: geometry}, component=component)[output]


def vector(tree: Tree, x: Value, y: Value, z: Value) -> Socket:
    return tree.node("ShaderNodeCombineXYZ", {0: x, 1: y, 2: z})[0]


def parts(value: Socket) -> tuple[Socket, Socket, Socket]:
    node = value.tree.node("ShaderNodeSeparateXYZ", {0: value})
    return node[0], node[1], node[2]


def position(tree: Tree) -> Socket:
    return tree.node("InputPosition")[0]


def store(
    geometry: Socket, name: str, value: Socket, where: Value = True, domain: str = "POINT"
) -> Socket:
    """Stores `value` as an attribute, evaluated only at `where`. New attributes start as zero."""
    inputs = {"Geometry": geometry, "Selection": where, "Name": name, "Value": value}
    node = geometry.tree.node(
        "StoreNamedAttribute", inputs, data_type=data_type(value), domain=domain
    )
    return node[0]


def points(tree: Tree, how_many: Value, at: Value) -> Socket:
    return tree.node("Points", {"Count": how_many, "Position": at})[0]


def statistic(
    geometry: Socket, value: Socket, which: str, where: Value = True, domain: str = "POINT"
) -> Socket:
    inputs = {"Geometry": geometry, "Selection": where, "Attribute": value}
    value_type = "FLOAT_VECTOR" if value.socket.type == "VECTOR" else "FLOAT"
    return geometry.tree.node("AttributeStatistic", inputs, data_type=value_type, domain=domain)[
        which
    ]


def accumulate(tree: Tree, value: Value, group: Value, which: str = "Total") -> Socket:
    is_vector = isinstance(value, Socket) and value.socket.type == "VECTOR"
    inputs = {"Value": value, "Group ID": group}
    return tree.node("AccumulateField", inputs, data_type="FLOAT_VECTOR" if is_vector else "FLOAT")[
        which
    ]


def at_index(value: Socket, at: Value) -> Socket:
    inputs = {"Value": value, "Index": at}
    return value.tree.node("FieldAtIndex", inputs, data_type=data_type(value))[0]


def only(geometry: Socket, where: Value) -> Socket:
    return geometry.tree.node("SeparateGeometry", {0: geometry, "Selection": where})[0]


def nearest(geometry: Socket, to: Value) -> Socket:
    return geometry.tree.node("SampleNearest", {0: geometry, "Sample Position": to})[0]


def ramp(value: Socket, start: Value, end: Value, first: Value = 0.0, last: Value = 1.0) -> Socket:
    """Eases from `first` at `start` to `last` at `end`."""
    inputs = dict(enumerate((value, start, end, first, last)))
    return value.tree.node("ShaderNodeMapRange", inputs, interpolation_type="SMOOTHSTEP")[0]


def random(tree: Tree, identity: Value, seed: int) -> Socket:
    """Returns a random number from -1 to 1."""
    return tree.node(
        "FunctionNodeRandomValue", {"Min": -1.0, "Max": 1.0, "ID": identity, "Seed": seed}
    )[0]


def matrix(tree: Tree, **parts: Value) -> Socket:
    """Returns a matrix made from any of Translation, Rotation and Scale."""
    return tree.node("FunctionNodeCombineTransform", parts)[0]


def product(first: Socket, *others: Socket) -> Socket:
    for other in others:
        first = first.tree.node("FunctionNodeMatrixMultiply", {0: first, 1: other})[0]
    return first


def inverse(transform: Socket) -> Socket:
    return transform.tree.node("FunctionNodeInvertMatrix", {0: transform})[0]


def moved(point: Value, transform: Socket) -> Socket:
    return transform.tree.node("FunctionNodeTransformPoint", {0: point, 1: transform})[0]


def turned(direction: Value, transform: Socket) -> Socket:
    return transform.tree.node("FunctionNodeTransformDirection", {0: direction, 1: transform})[0]


def seconds(tree: Tree) -> Socket:
    return tree.node("InputSceneTime")["Seconds"]


def without(geometry: Socket, *names: str) -> Socket:
    for name in names:
        geometry = geometry.tree.node("RemoveAttribute", {0: geometry, "Name": name})[0]
    return geometry


def translation(transform: Socket) -> Socket:
    return moved((0.0, 0.0, 0.0), transform)


def join(first: Socket, *others: Socket) -> Socket:
    node = first.tree.node("JoinGeometry")
    # Each new link goes in front of the earlier ones.
    for geometry in (*others[::-1], first):
        node.feed({0: geometry})
    return node[0]


def any_of(geometry: Socket, condition: Socket) -> Socket:
    return statistic(geometry, condition, "Max") > 0.5


def raycast(target: Socket, origin: Value, direction: Value, length: Value, **more: Value) -> Node:
    inputs = {"Source Position": origin, "Ray Direction": direction, "Ray Length": length}
    return target.tree.node("Raycast", {0: target} | inputs | more, data_type="FLOAT")


def placed(geometry: Socket, at: Socket, where: Value = True) -> Socket:
    return geometry.tree.node("SetPosition", {0: geometry, "Selection": where, "Position": at})[0]


def only_instances(geometry: Socket, where: Value) -> Socket:
    inputs = {0: geometry, "Selection": where}
    return geometry.tree.node("SeparateGeometry", inputs, domain="INSTANCE")[0]


def with_transforms(instances: Socket, transform: Socket) -> Socket:
    return instances.tree.node("SetInstanceTransform", {0: instances, "Transform": transform})[0]


def realized(instances: Socket) -> Socket:
    return instances.tree.node("RealizeInstances", {0: instances})[0]


def picked(at: Socket, instances: Socket, which: Value) -> Socket:
    """Returns an instance for each point of `at`, which shows what instance `which` shows."""
    inputs = {"Points": at, "Instance": instances, "Pick Instance": True, "Instance Index": which}
    return at.tree.node("InstanceOnPoints", inputs)[0]
