"""The nodes that several groups use, as functions."""

from __future__ import annotations

from .tree import Socket, Tree, Value

_DATA_TYPES = {
    "VALUE": "FLOAT",
    "VECTOR": "FLOAT_VECTOR",
    "RGBA": "FLOAT_COLOR",
    "ROTATION": "QUATERNION",
    "MATRIX": "FLOAT4X4",
}


def data_type(value: Socket) -> str:
    """As attributes name it."""
    kind: str = value.socket.type
    return _DATA_TYPES.get(kind, kind)


def index(tree: Tree) -> Socket:
    return tree.node("InputIndex")[0]


def named(tree: Tree, name: Value, kind: str) -> Socket:
    return tree.node("InputNamedAttribute", {"Name": name}, data_type=kind)[0]


def switch(condition: Socket, if_true: Value, if_false: Value, kind: str = "FLOAT") -> Socket:
    inputs = {"Switch": condition, "True": if_true, "False": if_false}
    return condition.tree.node("Switch", inputs, input_type=kind)[0]


def sample(geometry: Socket, value: Socket, at: Value, domain: str = "POINT") -> Socket:
    """Zero where the index is out of range."""
    inputs = {"Geometry": geometry, "Value": value, "Index": at}
    return geometry.tree.node("SampleIndex", inputs, data_type=data_type(value), domain=domain)[0]


def count(geometry: Socket, component: str, output: str = "Point Count") -> Socket:
    return geometry.tree.node("AttributeDomainSize", {0: geometry}, component=component)[output]


def vector(tree: Tree, x: Value, y: Value, z: Value) -> Socket:
    return tree.node("ShaderNodeCombineXYZ", {0: x, 1: y, 2: z})[0]


def parts(value: Socket) -> tuple[Socket, Socket, Socket]:
    node = value.tree.node("ShaderNodeSeparateXYZ", {0: value})
    return node[0], node[1], node[2]
