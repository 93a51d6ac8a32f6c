"""Reads an FBX file, and converts them as Unity's and Unreal's importers are said to."""

from typing import NamedTuple

import numpy as np
from io_scene_fbx import parse_fbx
from mathutils import Euler, Matrix, Vector

# Both importers mirror one axis to make the file left-handed.
MIRRORS = {"unity": np.diag([-1.0, 1, 1]), "unreal": np.diag([1.0, -1, 1])}
CENTIMETRES_A_UNIT = {"unity": 100, "unreal": 1}
# From Blender's world to the engine's.
AXES = {"unity": np.array([(-1, 0, 0), (0, 0, 1), (0, -1, 0)]), "unreal": MIRRORS["unreal"]}


class Model(NamedTuple):
    """In the engine's axes and units. The arrays have a row for each corner of a face."""

    name: str
    matrix: np.ndarray
    positions: np.ndarray
    colors: list
    uvs: list
    properties: dict

    def in_world(self):
        return self.positions @ self.matrix[:3, :3].T + self.matrix[:3, 3]


def models(path, engine):
    root = _children(parse_fbx.parse(str(path))[0])
    objects = {each.props[0]: each for each in root[b"Objects"].elems}
    links = [each.props[1:3] for each in root[b"Connections"].elems if each.props[0] == b"OO"]
    parents = {a: b for a, b in links if a in objects and objects[a].id == b"Model"}
    meshes = {b: objects[a] for a, b in links if a in objects and objects[a].id == b"Geometry"}
    factor = _properties(root[b"GlobalSettings"])["UnitScaleFactor"][0] / CENTIMETRES_A_UNIT[engine]
    convert = np.eye(4)
    convert[:3, :3] = MIRRORS[engine] * factor

    def matrix(uid):
        if not uid:
            return np.eye(4)
        own = _properties(objects[uid])
        turn = Euler(np.radians(own.get("Lcl Rotation", (0, 0, 0))))
        location, scale = own.get("Lcl Translation", (0, 0, 0)), own.get("Lcl Scaling", (1, 1, 1))
        return matrix(parents[uid]) @ np.array(
            Matrix.LocRotScale(Vector(location), turn, Vector(scale))
        )

    for uid, mesh in meshes.items():
        parts = _children(mesh)
        if not len(corners := np.array(parts[b"PolygonVertexIndex"].props[0], int)):
            continue
        corners = np.where(corners < 0, ~corners, corners)
        uvs = _layers(mesh, b"UV", b"UV", b"UVIndex", 2)
        properties = {}
        for each in parents[uid], uid:
            properties |= _properties(objects[each]) if each else {}
        yield Model(
            objects[uid].props[1].split(b"\0")[0].decode(),
            convert @ matrix(uid) @ np.linalg.inv(convert),
            np.reshape(parts[b"Vertices"].props[0], (-1, 3))[corners] @ convert[:3, :3],
            [np.rint(c * 255) / 255 for c in _layers(mesh, b"Color", b"Colors", b"ColorIndex", 4)],
            [each * (1, -1) + (0, 1) for each in uvs] if engine == "unreal" else uvs,
            properties,
        )


def _children(element):
    return {each.id: each for each in element.elems}


def _properties(element):
    return {
        each.props[0].decode(): each.props[4:] for each in _children(element)[b"Properties70"].elems
    }


def _layers(mesh, kind, values, indices, width):
    layers = (_children(each) for each in mesh.elems if each.id == b"LayerElement" + kind)
    return [
        np.reshape(each[values].props[0], (-1, width))[np.array(each[indices].props[0])]
        for each in layers
    ]
