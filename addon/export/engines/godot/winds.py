"""Describes what moves the plants: a wind for each foliage modifier, and pushers and blasts."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ....blender.units import frame_rate, metres_per_unit
from ....foliage import force_fields, sources
from ....foliage import modifier as foliage_modifier
from ....foliage.force_texture import playback
from ....foliage.nodes.modifier import SPEC
from ....spatial.rotations import Y_UP
from ...instancers import ExportNode
from ...plan import ExportPlan
from ...writers.gltf_file import GltfFile
from .force_textures import ForceTextures

MAX_FIELDS = 16

_LENGTHS = {"gust_size": "gust_size", "gust_speed": "gust_speed", "tallest_pushed": "push_height"}
_NO_LIMIT, _STRONGEST = 1e30, 1e12


class Winds:
    """Modifiers with the same settings and forces share a wind, and so share their materials.

    `names` has the objects' own names, which their copies have taken by now.
    """

    def __init__(
        self,
        plan: ExportPlan,
        file: GltfFile,
        owners: list[Any],
        fields: list[Any],
        names: dict[Any, str],
    ) -> None:
        self._plan, self._owners, self._unit = plan, owners, metres_per_unit(plan.scene)
        self._fields = [obj for obj in fields if _acts(obj)]
        self._names = names
        self._textures = ForceTextures(plan, file)
        self._of_owners: dict[int, int] = {}
        self._known: dict[str, int] = {}
        self._winds: list[dict[str, Any]] = []
        self._keyed: set[str] = set()

    def index_of(self, node: ExportNode) -> int:
        """Returns the index of the wind that moves a node's mesh, or -1."""
        if (owner := node.properties.get("owner")) is None:
            return -1
        if owner not in self._of_owners:
            obj = self._owners[owner]
            wind = self._wind(obj) | {"foliage": node.properties["foliage"]}
            index = self._of_owners[owner] = self._known.setdefault(
                json.dumps(wind), len(self._winds)
            )
            if index == len(self._winds):
                self._winds.append(wind | {"name": f"{self._names[obj]}_Wind"})
        return self._of_owners[owner]

    def describe(self, entries: dict[ExportNode, Any]) -> dict[str, Any]:
        """Call this after `index_of` has seen every node."""
        found: dict[str, dict[Any, Any]] = {"pusher": {}, "shock_wave": {}}
        groups = (SPEC.modifier_of(self._owners[owner]).node_group for owner in self._of_owners)
        for source in (each for group in dict.fromkeys(groups) for each in _live_sources(group)):
            obj, kind = sources.object_of(source), sources.kind_of(source)
            if kind in found and (node := self._plan.nodes.get(obj)) in entries:
                entry = self._pusher(obj, source) if kind == "pusher" else self._blast(source)
                found[kind].setdefault(obj, entry | {"node": node.number})
        self._plan.note(
            "Godot gets these forces as they are at this frame. Bake a force texture to keep "
            "their animation",
            sorted(self._keyed),
        )
        self._plan.note(
            "In Godot these shock waves wait until a script calls start() on their TussockBlast",
            map(self._names.__getitem__, found["shock_wave"]),
        )
        return {
            "winds": self._winds,
            "pushers": list(found["pusher"].values()),
            "blasts": list(found["shock_wave"].values()),
        }

    def _wind(self, obj: Any) -> dict[str, Any]:
        modifier, scene = SPEC.modifier_of(obj), self._plan.scene
        group = modifier.node_group
        fields = force_fields.within(self._fields, force_fields.collection_of(group))
        blowers = [each for each in _live_sources(group) if sources.kind_of(each) == "blower"]
        forces = [] if playback.nodes_of(group) else [(each, _field(each)) for each in fields]
        forces += [(sources.object_of(each), _blower(each)) for each in blowers]
        self._keyed.update(self._names[each] for each, _ in forces if each.animation_data)
        self._plan.note(
            f"Godot's shader takes {MAX_FIELDS} fields and blowers, so bake a force texture for",
            (self._names[each] for each, _ in forces[MAX_FIELDS:]),
        )
        properties = {key: foliage_modifier.setting(modifier, key) for key in ("gusts", "recovery")}
        for name, key in _LENGTHS.items():
            properties[name] = foliage_modifier.setting(modifier, key) * self._unit
        if length := foliage_modifier.setting(modifier, "loop_length"):
            properties["period"] = length / frame_rate(scene)
        properties["start_time"] = scene.frame_current / frame_rate(scene)
        return {
            "properties": properties | {"metres_per_unit": self._unit},
            "fields": [row for _, rows in forces[:MAX_FIELDS] for row in rows],
            "textures": self._textures.of(modifier),
        }

    def _pusher(self, obj: Any, source: Any) -> dict[str, Any]:
        inputs, linear = source.inputs, np.array(obj.matrix_world.to_3x3())
        if inputs["Surface"].default_value:
            halves = np.abs(linear) @ np.ptp(np.array(obj.bound_box), axis=0) / 2
        else:
            radius = inputs["Radius"].default_value * np.linalg.norm(linear, axis=0).min()
            halves = np.abs(linear @ np.array(inputs["Half Length"].default_value)) + radius
        x, y, z = (halves * self._unit).tolist()
        position = Y_UP @ np.array(inputs["Center"].default_value)
        return {"position": position.tolist(), "properties": {"radius": max(x, y), "depth": z}}

    def _blast(self, source: Any) -> dict[str, Any]:
        lengths = ("Speed", "Width", "Reach")
        properties = {n.lower(): source.inputs[n].default_value * self._unit for n in lengths}
        properties |= {"strength": source.inputs["Strength"].default_value, "autostart": False}
        return {"position": (0, 0, 0), "properties": properties}


def _live_sources(group: Any) -> Iterator[Any]:
    """A bake that plays takes the place of every other source."""
    if not playback.nodes_of(group):
        yield from (each for each in sources.nodes_of(group) if not sources.is_deleted(each))


def _acts(obj: Any) -> bool:
    is_followed = obj.field.type in force_fields.FOLLOWED_TYPES and obj.field.apply_to_location
    return bool(is_followed and not obj.hide_render and np.isfinite(obj.matrix_world).all())


def _field(obj: Any) -> list[list[float]]:
    """Returns the six entries that forces.gdshaderinc reads for a field."""
    field, matrix = obj.field, obj.matrix_world

    def number(name: str) -> int:
        return int(field.bl_rna.properties[name].enum_items[getattr(field, name)].value)

    def curve(power: float, has_low: bool, low: float, has_high: bool, high: float) -> list[float]:
        return [power, low if has_low else 0, high if has_high else _NO_LIMIT]

    along = field.use_min_distance, field.distance_min, field.use_max_distance, field.distance_max
    around = field.use_radial_min, field.radial_min, field.use_radial_max, field.radial_max
    return [
        [*matrix.translation, number("type")],
        [*matrix.col[2].xyz.normalized(), max(-_STRONGEST, min(field.strength, _STRONGEST))],
        [*map(number, ("shape", "falloff_type", "z_direction")), int(field.use_gravity_falloff)],
        [*curve(field.falloff_power, *along), field.size or 1.0],
        [*curve(field.radial_falloff, *around), 0],
        [0, 0, 0, 0],
    ]


def _blower(source: Any) -> list[list[float]]:
    obj, inputs = sources.object_of(source), source.inputs
    outer = math.cos(inputs["Cone"].default_value / 2)
    inner = outer + max((1 - outer) * inputs["Blend"].default_value, 1e-5)
    x, y, z = obj.matrix_world.to_3x3().inverted_safe()
    return [
        [*obj.matrix_world.translation, 0],
        [0, 0, 0, inputs["Strength"].default_value],
        [0, 0, 0, 0],
        [*x, outer],
        [*y, inner],
        [*z, inputs["Reach"].default_value],
    ]
