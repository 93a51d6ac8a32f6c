"""What an exported instance shows: a mesh that an object can hold, a light, or nothing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..blender import lookup
from ..scene.instances import attributes
from ..scene.meshes import CopiedMesh, MeshSource, mesh_of
from ..scene.parts import Part, PartReader


@dataclass(eq=False)
class ExportPrototype:
    """The data of some instances. `source` is its object, or None if nodes made the data.

    `data` may be shared, so a feature that changes it makes a new prototype from a copy.
    """

    name: str
    source: Any
    data: Any
    properties: dict[str, Any] = field(default_factory=dict)

    @property
    def is_mesh(self) -> bool:
        return bool(self.data and self.data.id_type == "MESH" and len(self.data.polygons))


class PrototypeReader(PartReader):
    """Reads parts, and copies each generated mesh, which Blender frees after reading."""

    def __init__(self, copy: Callable[[Any], Any], depsgraph: Any) -> None:
        super().__init__()
        self._copied, self._depsgraph, self._objects = copy, depsgraph, lookup.ObjectsByUid()
        self._generated: dict[MeshSource, tuple[Any, str]] = {}
        self._alike: dict[tuple[Any, ...], list[Any]] = {}
        self._known: dict[tuple[Any, ...], ExportPrototype] = {}

    def generated(self, data: Any, maker: Any) -> Part | None:
        part = super().generated(data, maker)
        if part and isinstance(part.shape, CopiedMesh) and part.shape.has_faces:
            alike = self._alike.setdefault((part.shape.fingerprint, part.materials), [])
            same = (each for each in alike if each.unit_test_compare(mesh=data) == "Same")
            if (mesh := next(same, None)) is None:
                alike.append(mesh := self._copy(data, part))
            self._generated[part.shape] = mesh, data.name
        return part

    def attributes_of(self, instances: Any) -> attributes.Columns:
        return attributes.read(instances)

    def of(self, part: Part) -> ExportPrototype | None:
        """Returns a part's prototype, or None for points, hair and loose edges that nodes made."""
        source = self._objects[part.source]
        if isinstance(part.shape, MeshSource) and part.shape in self._generated:
            mesh, name = self._generated[part.shape]
            owner = None if source.type in ("MESH", "EMPTY") or source.modifiers else source
            name = owner.name if owner else name
            return self._known.setdefault((mesh, owner), ExportPrototype(name, owner, mesh))
        if isinstance(part.shape, CopiedMesh) or part.object_type in ("CURVES", "POINTCLOUD"):
            return None
        if (source,) not in self._known:
            self._known[source,] = ExportPrototype(source.name, source, self._data_of(source, part))
        return self._known[source,]

    def _data_of(self, source: Any, part: Part) -> Any:
        if source.type != "MESH":
            return source.data if source.type in ("LIGHT", "CAMERA") else None
        is_changed = source.data.shape_keys or any(m.show_viewport for m in source.modifiers)
        if not is_changed and all(slot.link == "DATA" for slot in source.material_slots):
            return source.data
        with mesh_of(source.evaluated_get(self._depsgraph)) as mesh:
            return self._copy(mesh, part)

    def _copy(self, mesh: Any, part: Part) -> Any:
        copy = self._copied(mesh)
        for index, uid in enumerate(part.materials[: len(copy.materials)]):
            copy.materials[index] = lookup.materials.one(uid)
        return copy
