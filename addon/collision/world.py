"""A scene's collision, as scripts and operators use it."""

from __future__ import annotations

from typing import Any

import bpy

from ..blender import files, lookup
from ..core import arguments
from ..core.errors import TussockError
from . import explain, preview
from .formats.filter_data import Words
from .gather.level import read_level
from .io import export_json, import_json, import_project, presets
from .io.export_json import Export
from .io.import_json import Import
from .model import checks, pairs
from .model.collider import Collider
from .model.explanation import Explanation
from .model.groups import Group, GroupMatrix, checked_color
from .model.level import BROAD_PHASES, OUT_OF_BOUNDS, Problem
from .model.pairs import PairReport
from .model.rules import LAYOUTS
from .preview import Preview
from .query_filter import QueryFilter
from .settings import assign, edit_groups, regions
from .settings.group_refs import Directory
from .settings.properties import editable, stored
from .settings.resolve import Assignments

# Stands for an argument that was not given, where None has a meaning.
_UNCHANGED: Any = type("Unchanged", (), {"__repr__": lambda _: "unchanged"})()

_scenes = lookup.Finder("scenes")


class CollisionWorld:
    """docs/scripting.md is the guide. It keeps no Blender reference, so it outlasts an undo."""

    def __init__(self, scene: Any) -> None:
        self._uid = lookup.checked(scene, bpy.types.Scene, "scene").session_uid

    @property
    def scene(self) -> Any:
        scene = _scenes.one(self._uid)
        if scene is None:
            raise TussockError("That scene is gone. Call api.collision() again.")
        if not hasattr(scene, "tussock_collision"):
            raise TussockError("Tussock has been disabled. Enable it again.")
        return scene

    @property
    def _table(self) -> GroupMatrix:
        return Directory(self.scene).table

    def groups(self) -> list[Group]:
        return list(self._table.groups)

    def group_names(self) -> list[str]:
        return list(self._table.by_name)

    def add_group(self, name: str, color: Any = None) -> Group:
        table = self._table.with_group(name, None if color is None else checked_color(color))
        edit_groups.store(self.scene, table)
        return table.group(name)

    def rename_group(self, name: str, new_name: str) -> None:
        edit_groups.rename(self.scene, name, new_name)

    def remove_group(self, name: str, move_to: str | None = None) -> None:
        """With no `move_to`, its members are flagged by the check until they get a group."""
        edit_groups.remove(self.scene, name, move_to)

    def move_group(self, name: str, place: int) -> None:
        """Changes its place in the list, and not its bit."""
        edit_groups.store(self.scene, self._table.moved(name, place))

    def set_group_color(self, name: str, color: Any) -> None:
        edit_groups.store(self.scene, self._table.recolored(name, color))

    def response(self, first: str, second: str) -> str:
        return self._table.response(first, second)

    def set_response(self, first: str, second: str, response: str) -> None:
        edit_groups.store(self.scene, self._table.with_response(first, second, response))

    def apply_preset(self, name: str) -> Import:
        return presets.apply(self.scene, name)

    def save_preset(self, name: str) -> None:
        presets.save(name, self._table)

    def assign(
        self,
        obj: Any,
        group: str | None = _UNCHANGED,
        body: str = _UNCHANGED,
        trigger: bool = _UNCHANGED,
        *,
        shape: str = _UNCHANGED,
        ignores: Any = _UNCHANGED,
        query_groups: Any = _UNCHANGED,
        user_word: int = _UNCHANGED,
        instances: str = _UNCHANGED,
    ) -> None:
        """For one object or several. A group of None is their collection's."""
        given = {
            "group": group,
            "body": body,
            "trigger": trigger,
            "shape": shape,
            "ignores": ignores,
            "query_groups": query_groups,
            "user_word": user_word,
            "instances": instances,
        }
        changes = {name: value for name, value in given.items() if value is not _UNCHANGED}
        assign.assign(Directory(self.scene), assign.objects_from(obj), changes)

    def unassign(self, obj: Any) -> None:
        """One object or several stop being colliders, whatever their collections say."""
        assign.write(assign.objects_from(obj), {"group": "", "opts_out": True})

    def collider(self, obj: Any) -> Collider | None:
        return Assignments(self.scene).of(lookup.checked_object(obj, "obj"))

    def group_of(self, obj: Any) -> str | None:
        collider = self.collider(obj)
        return collider and collider.group

    def members(self, group: str) -> list[Any]:
        """The scene's objects in that group."""
        assignments, name = Assignments(self.scene), self._table.group(group).name
        return [o for o in self.scene.objects if (c := assignments.own(o)) and c.group == name]

    def words(self, obj: Any, layout: str = "mask") -> tuple[Words, Words]:
        """A collider's simulation and query words."""
        layout = arguments.choice(layout, "layout", LAYOUTS)
        return explain.words(self.scene, lookup.checked_object(obj, "obj"), layout)

    def set_default_group(self, collection: Any, group: str | None) -> None:
        reference = "" if group is None else Directory(self.scene).reference(group)
        assign.write([_checked_collection(collection)], {"group": reference})

    def add_aggregate(self, collection: Any, self_collision: bool = True) -> None:
        values = {"self_collision": arguments.flag(self_collision, "self_collision")}
        assign.write([_checked_collection(collection)], values | {"is_aggregate": True})

    def remove_aggregate(self, collection: Any) -> None:
        assign.write([_checked_collection(collection)], {"is_aggregate": False})

    @property
    def broad_phase(self) -> str:
        return str(stored(self.scene).broad_phase)

    @broad_phase.setter
    def broad_phase(self, value: str) -> None:
        editable(self.scene).broad_phase = arguments.choice(value, "broad_phase", BROAD_PHASES)

    @property
    def out_of_bounds(self) -> str:
        return str(stored(self.scene).out_of_bounds).lower()

    @out_of_bounds.setter
    def out_of_bounds(self, value: str) -> None:
        policy = arguments.choice(value, "out_of_bounds", OUT_OF_BOUNDS)
        editable(self.scene).out_of_bounds = policy.upper()

    def add_region(self, low: Any, high: Any) -> Any:
        """A new empty that spans these corners."""
        return regions.add(self.scene, low, high)

    def make_region_grid(self, columns: int = 4, rows: int = 4) -> list[Any]:
        return regions.make_grid(self.scene, read_level(self.scene), columns, rows)

    def explain(self, a: Any, b: Any, layout: str = "mask") -> Explanation:
        a, b = lookup.checked_object(a, "a"), lookup.checked_object(b, "b")
        return explain.explain(self.scene, a, b, arguments.choice(layout, "layout", LAYOUTS))

    def check(self) -> list[Problem]:
        return checks.check(read_level(self.scene))

    def pair_report(self) -> PairReport:
        return pairs.report(read_level(self.scene))

    def query_filter(self, groups: Any) -> QueryFilter:
        """For a picker's `include`, while the scene stays as it is."""
        names = [self._table.group(name).name for name in assign.names_from(groups, "groups")]
        return QueryFilter(self.scene, names)

    def start_preview(self) -> Preview:
        return preview.start(self.scene)

    def end_preview(self) -> bool:
        return preview.end(self.scene)

    def export(
        self,
        path: Any,
        layout: str = "mask",
        *,
        up: str = "Z",
        units: str = "m",
        header: Any = None,
        ignored_pairs: str = "suppress",
        detail: str = "render",
    ) -> Export:
        """JSON, with a C++ header at the path `header`. A `path` such as *.h gets only that."""
        options = export_json.JsonOptions(layout, up, units, ignored_pairs, detail)
        return export_json.export(self.scene, path, header, options)

    def import_level(self, path: Any) -> Import:
        return import_json.import_level(self.scene, import_json.read(path))

    def import_groups(self, path: Any) -> Import:
        """Only the groups and the matrix: of an export, or of a game's project or its file."""
        if import_project.is_project(resolved := files.resolve(path)):
            return import_project.import_groups(self.scene, import_project.read(resolved))
        return import_json.import_groups(self.scene, import_json.read(path))


def _checked_collection(value: Any) -> Any:
    return lookup.checked(value, bpy.types.Collection, "collection")
