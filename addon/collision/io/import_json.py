"""Brings an exported level, or only its groups, into a scene."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...blender import files
from ...core.messages import quoted
from ..formats import json_reader
from ..formats.json_reader import Document
from ..gather.level import read_level
from ..model.collider import Collider
from ..model.groups import GroupMatrix
from ..model.level import Level, ShapeTemplate
from ..settings import assign, edit_groups, physics, regions
from ..settings.group_refs import Directory
from ..settings.properties import editable, is_editable, stored
from ..settings.resolve import can_collide
from .placeholders import Placeholders


class Import(NamedTuple):
    """The result of importing a level, groups or a preset.

    `groups` counts the imported groups, and `updated` and `created` count objects. `notes` says
    what else changed, and what could not be imported.
    """

    groups: int
    updated: int
    created: int
    notes: list[str]


def read(path: Any) -> Document:
    resolved = files.resolve(path)
    return json_reader.parse(files.read(resolved, json_reader.MAX_FILE_BYTES), resolved.name)


def replace_groups(scene: Any, table: GroupMatrix) -> Import:
    """Replaces the scene's groups. A group that `table` lacks stays only if it is in use."""
    old, used = Directory(scene).table, edit_groups.names_in_use(scene)
    new = table.keeping(old, [name for name in old.by_name if name in used])
    edit_groups.store(scene, new)
    staying = [name for name in old.by_name if name in new.by_name]
    found = {
        "Kept, as they are in use": [name for name in staying if name not in table.by_name],
        "Removed, as nothing used them": [name for name in old.by_name if name not in staying],
        "Now on another bit": [n for n in staying if old.group(n).bit != new.group(n).bit],
    }
    return Import(len(table.groups), 0, 0, _notes(found))


def import_groups(scene: Any, document: Document) -> Import:
    result = replace_groups(scene, document.table)
    return result._replace(notes=result.notes + document.notes)


def _notes(found: dict[str, list[str]]) -> list[str]:
    return [f"{what}: {quoted(names)}." for what, names in found.items() if names]


def import_level(scene: Any, document: Document) -> Import:
    # Reading the scene can fail, so try that before changing anything.
    read_level(scene)
    result = import_groups(scene, document)
    settings, content = editable(scene), document.content
    settings.broad_phase = content["broad_phase"]
    settings.out_of_bounds = content["out_of_bounds"].upper()
    importer = _LevelImporter(scene, document, read_level(scene))
    importer.add_regions()
    shapes: list[list[Any]] = [[] for _ in content["actors"]]
    for shape in content["shapes"]:
        shapes[shape["actor"]].append(shape)
    for actor, its_shapes in zip(content["actors"], shapes, strict=True):
        importer.add_actor(actor, its_shapes)
    _give_physics(scene, content)
    found = {
        "Left as they were, being linked or no possible collider": importer.refused,
        "Not as in the file, since objects keep their parents and nodes": _differing(
            scene, document
        ),
    }
    notes = result.notes + _notes(found)
    return Import(result.groups, len(importer.updated), importer.created, notes)


def _give_physics(scene: Any, content: dict[str, Any]) -> None:
    """Gives the objects the file's materials and masses. What the file does not set stays."""
    materials = [
        physics.set_material(_short(each["name"]), each["friction"], each["bounce"])
        for each in content.get("materials", ())
    ]
    if not materials and not any({"mass", "density"} & each.keys() for each in content["actors"]):
        return
    objects = _by_name(bpy.data.objects) | _by_name(scene.objects)

    def give(names: list[str], values: dict[str, Any]) -> None:
        obj = next(filter(None, map(objects.get, names)), None)
        if obj and is_editable(obj):
            assign.write([obj], values)

    for shape in content["shapes"]:
        if "material" in shape:
            give([shape["id"], shape["source"]], {"material": materials[shape["material"]]})
        actor = content["actors"][shape["actor"]]
        for key in {"mass", "density"} & actor.keys():
            give([actor["id"], shape["owner"]], {"weight": key.upper(), key: actor[key]})


def _short(name: str) -> str:
    return name.encode()[:63].decode(errors="ignore").strip() or "Material"


def _by_name(blocks: Any) -> dict[str, Any]:
    """Maps data-blocks by their full names, and by the names that they were imported as."""
    earlier = {stored(each).imported_as: each for each in blocks if stored(each).imported_as}
    return earlier | {each.name_full: each for each in blocks}


def _differing(scene: Any, document: Document) -> list[str]:
    """Returns the ids of the file's shapes that are missing or different in the scene."""
    level, objects = read_level(scene), _by_name(scene.objects)
    present = {shape.id: shape for shape in level.shapes}

    def here(name: str) -> str:
        return str(objects[name].name_full) if name in objects else name

    def is_same(shape: dict[str, Any]) -> bool:
        found, actor = present.get(here(shape["id"])), document.content["actors"][shape["actor"]]
        if found is None or level.actors[found.actor].id != here(actor["id"]):
            return False
        return not _changes(document.collider(shape), level.templates[found.template])

    return [shape["id"] for shape in document.content["shapes"] if not is_same(shape)]


def _changes(wanted: Collider, template: ShapeTemplate | None) -> dict[str, Any]:
    if template is None:
        return wanted._asdict()
    present = template.collider._replace(shape=template.kind)
    return {k: v for k, v in wanted._asdict().items() if not _same(v, getattr(present, k))}


class _LevelImporter:
    """Matches shapes to objects by name. An existing object takes the settings and stays put."""

    def __init__(self, scene: Any, document: Document, level: Level) -> None:
        self._scene, self._document, self._directory = scene, document, Directory(scene)
        self._placeholders = Placeholders(document.content, level.metres_per_unit)
        self._anywhere = {obj.name_full: obj for obj in bpy.data.objects}
        self._objects = _by_name(scene.objects)
        forms = {
            (each["owner"], each["type"], each["trigger"]) for each in document.content["shapes"]
        }
        self._form_counts = Counter(owner for owner, *_ in forms)
        self._inside = _by_name(scene.collection.children_recursive)
        self._templates = {shape.id: level.templates[shape.template] for shape in level.shapes}
        self._collections = {c.name_full: c for c in bpy.data.collections}
        self._homes: dict[int | None, Any] = {}
        self.updated: set[Any] = set()
        self.created = 0
        self.refused: list[str] = []

    def add_regions(self) -> None:
        for region in self._document.content["regions"]:
            box = np.sort(self._placeholders.points([region["min"], region["max"]]), axis=0).ravel()
            obj = self._objects.get(region["name"])
            if obj and stored(obj).is_region and is_editable(obj):
                regions.place(obj, box)
            elif not obj or not stored(obj).is_region:
                stored(regions.make(self._scene, box, region["name"])).imported_as = region["name"]
                self.created += 1

    def add_actor(self, actor: dict[str, Any], shapes: list[Any]) -> None:
        if not shapes:
            return
        root = self._objects.get(actor["object"]) or self._objects.get(actor["id"])
        is_plain = actor["id"] in self._objects
        is_new = root is None
        if is_new:
            root = self._create_root(actor, shapes)
            shapes = [each for each in shapes if each["id"] != actor["id"]]
        elif is_plain and all(actor["id"] not in (s["id"], s["owner"]) for s in shapes):
            self._update_bare_body(root, actor, shapes[0])
        for shape in shapes:
            if shape["id"] in self._objects:
                self._update(self._objects[shape["id"]], shape)
            elif shape["object"] in self._objects and shape["owner"] in self._anywhere:
                self._update_placed(self._anywhere[shape["owner"]], shape)
            else:
                self._create_child(root, actor, shape)
        if not is_new and actor["aggregate"] is not None:
            self._put_in_aggregate(root, actor["aggregate"], is_plain)

    def _create_root(self, actor: dict[str, Any], shapes: list[Any]) -> Any:
        pose = self._placeholders.pose(actor["position"], actor["rotation"])
        own = next((each for each in shapes if each["id"] == actor["id"]), None)
        if own:
            root = self._placeholders.for_shape(own, pose, is_root=True)
            collider = self._document.collider(own)
        else:
            root = bpy.data.objects.new(actor["id"], None)
            root.matrix_world = Matrix(pose.tolist())
            collider = Collider(shapes[0]["group"], actor["body"], "none")
        self._adopt(root, actor["id"], collider, actor)
        return root

    def _create_child(self, root: Any, actor: dict[str, Any], shape: dict[str, Any]) -> None:
        pose = self._placeholders.pose(actor["position"], actor["rotation"])
        child = self._placeholders.for_shape(shape, pose, is_root=False)
        child.parent, child.matrix_parent_inverse = root, root.matrix_world.inverted_safe()
        self._adopt(child, shape["id"], self._document.collider(shape), actor)

    def _adopt(self, obj: Any, name: str, collider: Collider, actor: dict[str, Any]) -> None:
        obj.display_type, obj.hide_render, stored(obj).imported_as = "WIRE", True, name
        self._home(actor["aggregate"]).objects.link(obj)
        assign.assign(self._directory, [obj], collider._asdict())
        self.created += 1

    def _update(self, obj: Any, shape: dict[str, Any]) -> None:
        self._write(obj, _changes(self._document.collider(shape), self._templates.get(shape["id"])))

    def _update_placed(self, owner: Any, shape: dict[str, Any]) -> None:
        """Updates an instanced shape.

        An instancer has only one shape setting, so sources whose shapes differ each store their
        own.
        """
        changes = _changes(self._document.collider(shape), self._templates.get(shape["id"]))
        source = self._anywhere.get(shape["source"], owner)
        if source != owner and self._form_counts[shape["owner"]] > 1:
            form = {key: changes.pop(key) for key in ("shape", "trigger") if key in changes}
            group = {"group": shape["group"]} if form and not stored(source).group else {}
            self._write(source, form | group)
        self._write(owner, changes)

    def _update_bare_body(self, root: Any, actor: dict[str, Any], shape: dict[str, Any]) -> None:
        settings = stored(root)
        if shape["id"] not in self._templates and not settings.group:
            self._write(root, {"group": shape["group"], "shape": "none"})
        if settings.body.lower() != actor["body"]:
            self._write(root, {"body": actor["body"]})

    def _write(self, obj: Any, changes: dict[str, Any]) -> None:
        if changes and is_editable(obj) and can_collide(obj):
            assign.assign(self._directory, [obj], changes)
            self.updated.add(obj)
        elif changes:
            self.refused.append(obj.name_full)

    def _put_in_aggregate(self, root: Any, index: int, is_plain: bool) -> None:
        aggregate = self._document.content["aggregates"][index]
        if is_plain or aggregate["id"] == aggregate["name"]:
            collection = self._home(index)
            if root.name not in collection.all_objects:
                collection.objects.link(root)
        elif (instanced := self._collections.get(aggregate["name"])) and is_editable(instanced):
            _mark(instanced, aggregate)

    def _home(self, index: int | None) -> Any:
        if index not in self._homes:
            aggregate = None if index is None else self._document.content["aggregates"][index]
            name = aggregate["id"] if aggregate else "Imported Colliders"
            home: Any = self._inside.get(name)
            if home is None or home.library or home.override_library:
                home = bpy.data.collections.new(name)
                stored(home).imported_as = name
                self._scene.collection.children.link(home)
            if aggregate:
                _mark(home, aggregate)
            self._homes[index] = home
        return self._homes[index]


def _mark(collection: Any, aggregate: dict[str, Any]) -> None:
    values = {"is_aggregate": True, "self_collision": aggregate["self_collision"]}
    assign.write([collection], values)


def _same(first: Any, second: Any) -> bool:
    are_lists = isinstance(first, tuple) and isinstance(second, tuple)
    return bool(set(first) == set(second) if are_lists else first == second)
