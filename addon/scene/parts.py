"""Parts: the separate things that an object shows, each a shape with its materials."""

from __future__ import annotations

from enum import IntEnum
from typing import Any, NamedTuple

import bpy

from ..blender.lookup import uid_of
from ..spatial.wires import Wire
from . import wire_shapes
from .instances.attributes import Columns
from .meshes import CONVERTED_TYPES, CopiedMesh, MeshSource, mesh_of


class Display(IntEnum):
    """An instance shows as the lesser of its own display and its instancer's."""

    BOUNDS = 0
    WIRE = 1
    # Solid shading gives it no texture.
    SOLID = 2
    SURFACE = 3

    @classmethod
    def of(cls, obj: Any) -> Display:
        return cls.__members__.get(obj.display_type, cls.SURFACE)


class Part(NamedTuple):
    """A shape with its materials. `source` is the object that holds or made the shape.

    `source` and `materials` are uids. `object_type` is what a viewport's type filter goes by.
    """

    shape: MeshSource | Wire
    materials: tuple[int, ...]
    display: Display
    object_type: str
    source: int


class PartReader:
    """Makes parts, and lets objects that share an evaluated mesh share its `MeshSource`."""

    def __init__(self) -> None:
        self._by_address: dict[int, MeshSource] = {}
        self._held: dict[int, tuple[int, MeshSource]] = {}
        self._confirmed: set[int] = set()

    def start_pass(self) -> None:
        """Call after the scene was evaluated, as a freed mesh's address may now be another's."""
        self._confirmed.clear()

    def forget(self, uid: int) -> None:
        """Call when an object's geometry changes or goes."""
        if uid in self._held:
            address, source = self._held.pop(uid)
            source.users.discard(uid)
            if self._by_address.get(address) is source:
                del self._by_address[address]

    def keep_only(self, uids: set[int]) -> None:
        for uid in self._held.keys() - uids:
            self.forget(uid)

    def of_object(self, evaluated: Any) -> Part | None:
        """Returns the object's own shape, without any geometry that it generates or instances."""
        uid = uid_of(evaluated)
        shape: MeshSource | Wire | None
        if evaluated.type == "MESH":
            mesh = self._shared_mesh(evaluated, uid)
            shape = mesh if mesh.size else None
        elif evaluated.type in CONVERTED_TYPES:
            shape = _bare_curve(evaluated)
        else:
            shape = wire_shapes.of_object(evaluated)
        if shape is None:
            return None
        slots = tuple(uid_of(slot.material) for slot in evaluated.material_slots)
        return Part(shape, slots, Display.of(evaluated), evaluated.type, uid)

    def share(self, first: int, others: list[int]) -> None:
        """Notes that objects have the same evaluated mesh as `first`, which has just been read."""
        if held := self._held.get(first):
            for uid in others:
                if self._held.get(uid, held) != held:
                    self.forget(uid)
                self._held[uid] = held
            held[1].users.update(others)

    def generated(self, data: Any, maker: Any) -> Part | None:
        return generated_part(data, maker)

    def attributes_of(self, instances: Any) -> Columns:
        """Returns no attributes, since picking needs none. The export's reader overrides this."""
        return {}

    def _shared_mesh(self, evaluated: Any, uid: int) -> MeshSource:
        address = evaluated.data.as_pointer()
        if uid in self._held and self._held[uid][0] == address:
            return self._held[uid][1]
        self.forget(uid)
        if not self._is_known(address):
            with mesh_of(evaluated) as mesh:
                self._by_address[address] = MeshSource(mesh)
        self._confirmed.add(address)
        source = self._by_address[address]
        source.users.add(uid)
        self._held[uid] = address, source
        return source

    def _is_known(self, address: int) -> bool:
        if address not in self._by_address:
            return False
        if address in self._confirmed:
            return True
        user = self._by_address[address].evaluated_user()
        return bool(user and user.data.as_pointer() == address)


def generated_part(data: Any, maker: Any) -> Part | None:
    """Returns a part for an object's generated geometry, or None for volumes and strokes."""
    shape: MeshSource | Wire | None = None
    materials, kind = [], maker.type if maker.type in CONVERTED_TYPES else "MESH"
    # In 5.2, a copy that nodes made of a mesh in Edit Mode shows Python no attributes.
    if isinstance(data, bpy.types.Mesh) and len(data.vertices) and not _is_unreadable(data):
        shape, materials = CopiedMesh(data), list(data.materials)
        for index, slot in enumerate(maker.material_slots[: len(materials)]):
            if slot.link == "OBJECT":
                materials[index] = slot.material
    elif isinstance(data, bpy.types.Curves):
        shape, kind = wire_shapes.of_curves(data), "CURVES"
    elif isinstance(data, bpy.types.PointCloud):
        shape, kind = wire_shapes.of_points(data), "POINTCLOUD"
    if shape is None:
        return None
    return Part(shape, tuple(map(uid_of, materials)), Display.of(maker), kind, uid_of(maker))


def _is_unreadable(mesh: Any) -> bool:
    return bool(mesh.is_editmode and len(mesh.loops) and ".corner_vert" not in mesh.attributes)


def _bare_curve(evaluated: Any) -> MeshSource | Wire | None:
    with mesh_of(evaluated) as mesh:
        if mesh is not None and len(mesh.vertices):
            return None if len(mesh.polygons) else CopiedMesh(mesh)
    # All of a metaball family's surface belongs to its first member.
    return wire_shapes.ORIGIN if evaluated.type == "META" else None
