"""Reads a glTF file from the specification alone."""

import json
import struct
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from mathutils import Matrix, Quaternion

TO_BLENDER = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])
_TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}


class Placed(NamedTuple):
    """`extras` has those of the node, over its parent's `tussock_foliage`."""

    name: str
    matrix: np.ndarray
    mesh: int | None
    extras: dict
    parents: tuple
    skin: int | None

    @property
    def location(self):
        return TO_BLENDER @ self.matrix[:3, 3]


class Gltf:
    def __init__(self, path):
        data = path.read_bytes()
        if path.suffix.lower() == ".glb":
            (length,) = struct.unpack_from("<I", data, 12)
            self.json, self.data = json.loads(data[20 : 20 + length]), data[28 + length :]
        else:
            self.json = json.loads(data)
            self.data = path.with_name(unquote(self.json["buffers"][0]["uri"])).read_bytes()
        (self.scene,) = self.json["scenes"]
        self.placed = [p for root in self.scene["nodes"] for p in self._walk(root, np.eye(4), ())]
        self.named = {each.name: each for each in self.placed}

    def values(self, index):
        accessor = self.json["accessors"][index]
        kind, count = _TYPES[accessor["componentType"]], accessor["count"]
        width = {"SCALAR": 1, "MAT4": 16}.get(accessor["type"]) or int(accessor["type"][3])
        found = np.zeros((count, width))
        if "bufferView" in accessor:
            found[:] = self._read(accessor, kind, count, width)
        if sparse := accessor.get("sparse"):
            indices, count = sparse["indices"], sparse["count"]
            rows = self._read(indices, _TYPES[indices["componentType"]], count, 1)[:, 0]
            found[rows] = self._read(sparse["values"], kind, count, width)
        return found / (np.iinfo(kind).max if accessor.get("normalized") else 1)

    def image(self, texture):
        """The bytes of a material's texture, in a .glb file."""
        image = self.json["images"][self.json["textures"][texture["index"]]["source"]]
        length = self.json["bufferViews"][image["bufferView"]]["byteLength"]
        return self._read(image, "u1", length, 1).tobytes()

    def _read(self, user, kind, count, width):
        start = self.json["bufferViews"][user["bufferView"]].get("byteOffset", 0)
        return np.frombuffer(self.data, kind, count * width, start).reshape(-1, width)

    def attribute(self, placed, name):
        primitives = self.json["meshes"][placed.mesh]["primitives"]
        return np.concatenate([self.values(each["attributes"][name]) for each in primitives])

    def points(self, placed):
        """In Blender's world."""
        local, mesh = self.attribute(placed, "POSITION"), self.json["meshes"][placed.mesh]
        for number, weight in enumerate(mesh.get("weights", ())):
            targets = (each["targets"][number]["POSITION"] for each in mesh["primitives"])
            local = local + weight * np.concatenate(list(map(self.values, targets)))
        matrices = placed.matrix[None]
        if placed.skin is not None:
            skin = self.json["skins"][placed.skin]
            joints = [
                self.named[self.json["nodes"][each]["name"]].matrix for each in skin["joints"]
            ]
            binds = self.values(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
            moves = (joints @ binds)[self.attribute(placed, "JOINTS_0").astype(int)]
            matrices = np.einsum("vj,vjab->vab", self.attribute(placed, "WEIGHTS_0"), moves)
        moved = (matrices[:, :3, :3] @ local[:, :, None])[:, :, 0] + matrices[:, :3, 3]
        return moved @ TO_BLENDER.T

    def with_meshes(self):
        return [each for each in self.placed if each.mesh is not None]

    def _walk(self, index, above, parents):
        node = self.json["nodes"][index]
        matrix = above @ _matrix(node)
        extras = dict(parents[-1].extras) if parents and "mesh" in node else {}
        extras = {k: v for k, v in extras.items() if k.endswith(("_foliage", "_arch", "_set"))}
        extras |= node.get("extras", {})
        own = Placed(node["name"], matrix, node.get("mesh"), extras, parents, node.get("skin"))
        if packed := node.get("extensions", {}).get("EXT_mesh_gpu_instancing"):
            arrays = {
                name.lower().lstrip("_"): self.values(i) for name, i in packed["attributes"].items()
            }
            for row in zip(*arrays.values(), strict=True):
                copy = dict(zip(arrays, row, strict=True))
                yield own._replace(matrix=matrix @ _matrix(copy), extras=own.extras | copy)
        else:
            yield own
        for child in node.get("children", ()):
            yield from self._walk(child, matrix, (*parents, own))


def _matrix(node):
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    place, scale = node.get("translation", (0, 0, 0)), node.get("scale", (1, 1, 1))
    return np.array(Matrix.LocRotScale(list(place), Quaternion((w, x, y, z)), list(scale)))
