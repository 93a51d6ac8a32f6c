"""A scene's collision, as scripts and operators use it."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from typing import Any

import bpy
from numpy.typing import ArrayLike

from ..blender import files, lookup, progress
from ..blender.temporary import in_scene
from ..core import arguments
from ..core.errors import TussockError
from . import explain, preview, reports
from .formats.filter_data import Words
from .gather.level import read_level
from .generate import adopt, fit
from .generate.adopt import Adoption
from .generate.fit import ColliderFit
from .io import export_json, import_json, import_project, presets
from .io.export_json import Export
from .io.import_json import Import
from .model.collider import Collider
from .model.explanation import Explanation
from .model.groups import Group, GroupMatrix, checked_color
from .model.level import BROAD_PHASES, OUT_OF_BOUNDS, PhysicsMaterial, Problem
from .model.pairs import PairReport
from .model.rules import LAYOUTS
from .preview import Preview
from .query_filter import QueryFilter
from .settings import assign, edit_groups, physics, regions
from .settings.children import ColliderChildren
from .settings.group_refs import Directory
from .settings.properties import editable, stored
from .settings.resolve import Assignments

# The default for an omitted argument, where None has a meaning of its own.
_UNCHANGED: Any = type("Unchanged", (), {"__repr__": lambda _: "unchanged"})()

_scenes = lookup.Finder("scenes")


class CollisionWorld:
    """One scene's collision groups and colliders. docs/scripting.md is the guide.

    A world keeps no Blender reference, so it stays valid after an undo. A call that fails raises
    `TussockError` and changes nothing.
    """

    def __init__(self, scene: bpy.types.Scene) -> None:
        self._uid = lookup.checked(scene, bpy.types.Scene, "scene").session_uid

    @property
    def scene(self) -> bpy.types.Scene:
        """The scene that this world edits. Raises `TussockError` if the scene is gone."""
        scene: bpy.types.Scene | None = _scenes.one(self._uid)
        if scene is None:
            raise TussockError("That scene is gone. Call api.collision() again.")
        if not hasattr(scene, "tussock_collision"):
            raise TussockError("Tussock has been disabled. Enable it again.")
        return scene

    @property
    def _table(self) -> GroupMatrix:
        return Directory(self.scene).table

    def groups(self) -> list[Group]:
        """Returns the groups, in the order of the panel's list."""
        return list(self._table.groups)

    def group_names(self) -> list[str]:
        """Returns the groups' names, in the order of the panel's list."""
        return list(self._table.by_name)

    def add_group(self, name: str, color: ArrayLike | None = None) -> Group:
        """Adds a group on the lowest free bit, and returns it.

        The new group collides with every group. `color` is sRGB from 0 to 1, and None picks one.
        """
        table = self._table.with_group(name, None if color is None else checked_color(color))
        edit_groups.store(self.scene, table)
        return table.group(name)

    def rename_group(self, name: str, new_name: str) -> None:
        """Renames a group, which keeps its bit, its members and its responses."""
        edit_groups.rename(self.scene, name, new_name)

    def remove_group(self, name: str, move_to: str | None = None) -> None:
        """Removes a group, and moves its members to the group `move_to`.

        Without `move_to`, exports leave the members out and `check` reports them.
        """
        edit_groups.remove(self.scene, name, move_to)

    def move_group(self, name: str, place: int) -> None:
        """Moves a group to the index `place` in the list. The group keeps its bit."""
        edit_groups.store(self.scene, self._table.moved(name, place))

    def set_group_color(self, name: str, color: ArrayLike) -> None:
        """Sets a group's overlay colour, as sRGB from 0 to 1."""
        edit_groups.store(self.scene, self._table.recolored(name, color))

    def response(self, first: str, second: str) -> str:
        """Returns "ignore", "collide" or "notify" for the two named groups."""
        return self._table.response(first, second)

    def set_response(self, first: str, second: str, response: str) -> None:
        """Sets the two named groups to "ignore", "collide" or "notify", in both directions."""
        edit_groups.store(self.scene, self._table.with_response(first, second, response))

    def apply_preset(self, name: str) -> Import:
        """Replaces the groups and the matrix with a built-in or saved preset's.

        Groups that are in use stay. The result's notes say what was kept, removed or moved.
        """
        return presets.apply(self.scene, name)

    def save_preset(self, name: str) -> None:
        """Saves the groups and the matrix in the user's profile, over any preset of that name."""
        presets.save(name, self._table)

    def assign(
        self,
        obj: bpy.types.Object | Iterable[bpy.types.Object],
        group: str | None = _UNCHANGED,
        body: str = _UNCHANGED,
        trigger: bool = _UNCHANGED,
        *,
        shape: str = _UNCHANGED,
        ignores: str | Iterable[str] = _UNCHANGED,
        query_groups: str | Iterable[str] | None = _UNCHANGED,
        user_word: int = _UNCHANGED,
        instances: str = _UNCHANGED,
        material: str | None = _UNCHANGED,
        mass: float | None = _UNCHANGED,
        density: float | None = _UNCHANGED,
        radius: float | None = _UNCHANGED,
        height: float | None = _UNCHANGED,
        offset: ArrayLike = _UNCHANGED,
    ) -> None:
        """Changes the collider settings of one object or several. Omitted settings stay.

        `group` is a group's name, or None for the collection's default. `body` is "static",
        "kinematic" or "dynamic". A `trigger` reports what enters it and stops nothing. `shape` is
        "auto", "box", "sphere", "capsule", "convex", "mesh" or "none".

        `ignores` names the groups that this collider alone ignores. `query_groups` names the groups
        whose rays hit the collider, and None means its own group. `user_word` is 32 bits for the
        game. `instances` says whose settings the object's instances get: "auto", "own" (their
        sources'), "these" or "none".

        `material` names a physics material. A dynamic body has a `mass` in kilograms, or a
        `density` in kilograms a cubic metre. `radius` and `height` size a sphere or a capsule, and
        `offset` moves those or a box, all in the object's own space. None clears each.
        """
        given = {
            "group": group,
            "body": body,
            "trigger": trigger,
            "shape": shape,
            "ignores": ignores,
            "query_groups": query_groups,
            "user_word": user_word,
            "instances": instances,
            "material": material,
            "mass": mass,
            "density": density,
            "radius": radius,
            "height": height,
            "offset": offset,
        }
        changes = {name: value for name, value in given.items() if value is not _UNCHANGED}
        assign.assign(Directory(self.scene), assign.objects_from(obj), changes)

    def set_material(
        self, name: str, friction: float = 0.5, bounce: float = 0.0
    ) -> PhysicsMaterial:
        """Adds or changes a physics material, which is the Blender material of that name."""
        return physics.described(physics.set_material(name, friction, bounce))

    def materials(self) -> list[PhysicsMaterial]:
        """Returns the file's physics materials."""
        return list(map(physics.described, physics.materials()))

    def fit_collider(
        self,
        obj: bpy.types.Object,
        shape: str = "auto",
        max_parts: int = 16,
        *,
        max_points: int = 32,
        tolerance: float | None = None,
        faces: Iterable[int] | None = None,
    ) -> ColliderFit:
        """Gives an object children that replace its shape. Those of an earlier fit go, if unedited.

        `shape` is "auto", "box", "sphere", "capsule", "cylinder", "convex", "decomposed", "trunk"
        or "mesh". `max_points` is for each hull. `tolerance` is the gap that "auto", "decomposed"
        and "mesh" aim for. `faces` limits the fit to those of the mesh, and adds to the other
        children. An object with no group joins the scene's first.
        """
        options = fit.FitOptions(shape, max_parts, max_points, tolerance)
        return self._fit([lookup.checked_object(obj, "obj")], options, faces)[0]

    def fit_colliders(
        self,
        objects: Iterable[bpy.types.Object],
        shape: str = "auto",
        max_parts: int = 16,
        *,
        max_points: int = 32,
        tolerance: float | None = None,
    ) -> list[ColliderFit]:
        """Fits each object as `fit_collider` does, but sooner. If any fails, none changes."""
        options = fit.FitOptions(shape, max_parts, max_points, tolerance)
        return self._fit(assign.objects_from(objects), options)

    def _fit(
        self, objects: list[Any], options: fit.FitOptions, faces: Any = None
    ) -> list[ColliderFit]:
        with in_scene(self.scene):
            children = ColliderChildren()
            targets = [fit.target_of(obj, children, faces) for obj in objects]
            return progress.finished(fit.steps(self.scene, targets, options))

    def remove_fit(self, obj: bpy.types.Object | Iterable[bpy.types.Object]) -> int:
        """Deletes the fitted children of one object or several, and returns how many had any."""
        return fit.remove(assign.objects_from(obj))

    def adopt(
        self, objects: Iterable[bpy.types.Object] | None = None, group: str | None = None
    ) -> Adoption:
        """Makes colliders of Unreal's UCX_ meshes, Godot's -col names and Blender's rigid bodies.

        It looks at `objects`, or at all of the scene's. Those with no group join `group`, or else
        the scene's first.
        """
        chosen = assign.objects_from(self.scene.objects if objects is None else objects)
        with in_scene(self.scene):
            return adopt.adopt(self.scene, chosen, group)

    def unassign(self, obj: bpy.types.Object | Iterable[bpy.types.Object]) -> None:
        """Stops one object or several from being colliders, even in a collection with a default."""
        assign.write(assign.objects_from(obj), {"group": "", "opts_out": True})

    def collider(self, obj: bpy.types.Object) -> Collider | None:
        """Returns the settings that apply to an object, or None if it is not a collider."""
        return Assignments(self.scene).of(lookup.checked_object(obj, "obj"))

    def group_of(self, obj: bpy.types.Object) -> str | None:
        """Returns the name of an object's group, or None if it is not a collider."""
        collider = self.collider(obj)
        return collider and collider.group

    def members(self, group: str) -> list[bpy.types.Object]:
        """Returns the scene's objects that are in the named group."""
        assignments, name = Assignments(self.scene), self._table.group(group).name
        return [o for o in self.scene.objects if (c := assignments.own(o)) and c.group == name]

    def words(self, obj: bpy.types.Object, layout: str = "mask") -> tuple[Words, Words]:
        """Returns a collider's four simulation words and four query words.

        `layout` is "mask", "sdk" or "notify". An instancer gives the words that its instances
        share, and raises `TussockError` if they differ.
        """
        layout = arguments.choice(layout, "layout", LAYOUTS)
        return explain.words(self.scene, lookup.checked_object(obj, "obj"), layout)

    def set_default_group(self, collection: bpy.types.Collection, group: str | None) -> None:
        """Sets the group for a collection's objects that have none. None clears the default."""
        reference = "" if group is None else Directory(self.scene).reference(group)
        assign.write([_checked_collection(collection)], {"group": reference})

    def add_aggregate(self, collection: bpy.types.Collection, self_collision: bool = True) -> None:
        """Makes a collection's bodies one entry in the broad phase.

        `self_collision` says whether those bodies collide with each other.
        """
        values = {"self_collision": arguments.flag(self_collision, "self_collision")}
        assign.write([_checked_collection(collection)], values | {"is_aggregate": True})

    def remove_aggregate(self, collection: bpy.types.Collection) -> None:
        """Stops a collection from being an aggregate."""
        assign.write([_checked_collection(collection)], {"is_aggregate": False})

    @property
    def broad_phase(self) -> str:
        """PhysX's broad phase: "SAP", "MBP", "ABP", "PABP" or "GPU"."""
        return str(stored(self.scene).broad_phase)

    @broad_phase.setter
    def broad_phase(self, value: str) -> None:
        editable(self.scene).broad_phase = arguments.choice(value, "broad_phase", BROAD_PHASES)

    @property
    def out_of_bounds(self) -> str:
        """What the game does with a body outside every region: "delete", "disable", "move_back"."""
        return str(stored(self.scene).out_of_bounds).lower()

    @out_of_bounds.setter
    def out_of_bounds(self, value: str) -> None:
        policy = arguments.choice(value, "out_of_bounds", OUT_OF_BOUNDS)
        editable(self.scene).out_of_bounds = policy.upper()

    def add_region(self, low: ArrayLike, high: ArrayLike) -> bpy.types.Object:
        """Adds a broad phase region between two corners in world space, and returns its empty."""
        region: bpy.types.Object = regions.add(self.scene, low, high)
        return region

    def make_region_grid(self, columns: int = 4, rows: int = 4) -> list[bpy.types.Object]:
        """Covers the colliders with a grid of regions, and returns the new empties.

        The grid replaces the previous grid. Regions from `add_region` stay.
        """
        return regions.make_grid(self.scene, read_level(self.scene), columns, rows)

    def explain(
        self, a: bpy.types.Object, b: bpy.types.Object, layout: str = "mask"
    ) -> Explanation:
        """Returns whether two objects collide in this `layout`, and which rule decides."""
        a, b = lookup.checked_object(a, "a"), lookup.checked_object(b, "b")
        return explain.explain(self.scene, a, b, arguments.choice(layout, "layout", LAYOUTS))

    def check(self) -> list[Problem]:
        """Returns what would go wrong in the engine, with the errors first."""
        return progress.finished(reports.checking(self.scene))

    def set_budget(self, shapes: int = 0, shapes_a_body: int = 0, points_a_body: int = 0) -> None:
        """Has `check` warn past these counts, for the level and for one body. Zero is no limit."""
        given = {"shapes": shapes, "shapes_a_body": shapes_a_body, "points_a_body": points_a_body}
        values = {f"max_{k}": arguments.integer(v, k, 0, 2**31 - 1) for k, v in given.items()}
        assign.write([self.scene], values)

    def pair_report(self) -> PairReport:
        """Counts the pairs of shapes whose bounds overlap, and what filters those pairs out."""
        return progress.finished(reports.counting_pairs(self.scene))

    def query_filter(self, groups: str | Iterable[str]) -> QueryFilter:
        """Returns a picker's `include` that passes what a ray for the named groups would hit.

        The filter is valid only until the scene changes.
        """
        names = [self._table.group(name).name for name in assign.names_from(groups, "groups")]
        return QueryFilter(self.scene, names)

    def start_preview(self) -> Preview:
        """Sets up Blender's rigid bodies to follow the matrix, and reports where they cannot."""
        return preview.start(self.scene)

    def end_preview(self) -> bool:
        """Undoes `start_preview`. Returns whether a preview was running."""
        return preview.end(self.scene)

    def export(
        self,
        path: str | PathLike[str],
        layout: str = "mask",
        *,
        up: str = "Z",
        units: str = "m",
        header: str | PathLike[str] | None = None,
        ignored_pairs: str = "suppress",
        detail: str = "render",
    ) -> Export:
        """Writes the level's collision as JSON, and returns the paths with notes on any losses.

        `header` is a path for a C++ header. A `path` such as `level.h` gets only the header.
        `layout` is "mask", "sdk" or "notify", `up` is "Z" or "Y", and `units` is "m" or "cm".
        `ignored_pairs` is "suppress" or "kill", for the header's filter shader. `detail` is
        "render" or "viewport".
        """
        options = export_json.JsonOptions(layout, up, units, ignored_pairs, detail)
        return progress.finished(export_json.steps(self.scene, path, header, options))

    def import_level(self, path: str | PathLike[str]) -> Import:
        """Reads an exported JSON file into the scene, and returns what changed.

        An object with a shape's name takes the shape's settings. Other shapes get new objects.
        """
        return import_json.import_level(self.scene, import_json.read(path))

    def import_groups(self, path: str | PathLike[str]) -> Import:
        """Imports only the groups and the matrix, and returns what changed.

        `path` is an exported JSON file, or a Unity, Godot or Unreal project's folder or file.
        """
        if import_project.is_project(resolved := files.resolve(path)):
            return import_project.import_groups(self.scene, import_project.read(resolved))
        return import_json.import_groups(self.scene, import_json.read(path))


def _checked_collection(value: Any) -> Any:
    return lookup.checked(value, bpy.types.Collection, "collection")
