"""One object's foliage, as scripts and operators see it."""

from __future__ import annotations

from typing import Any

import bpy

from ..blender import compat, lookup
from ..blender.progress import Progress, finished
from ..blender.temporary import in_scene
from ..blender.units import metres_per_unit
from ..core import arguments
from ..core.errors import InvalidArgumentError, TussockError
from . import (
    field_sync,
    force_fields,
    pin_color,
    problems,
    scene_sync,
    simulation_bake,
    sources,
    upgrade,
)
from . import modifier as foliage_modifier
from .force_texture import bake, images, playback
from .force_texture.bake import ForceBake
from .nodes.modifier import SPEC
from .settings import SETTINGS


class _Meters(float):
    """A default length, to be converted to the foliage's units. Any other is in those already."""


class _Input:
    """An input of the modifier, as a checked attribute."""

    def __set_name__(self, _owner: type, key: str) -> None:
        self._key, self._setting = key, SETTINGS[key]
        self.__doc__ = self._setting.description

    def __get__(self, foliage: Foliage | None, _owner: type) -> Any:
        if foliage is None:
            return self
        value = foliage_modifier.setting(foliage.modifier, self._key)
        if self._setting.kind == "Vector":
            return tuple(value)
        return {name: word for word, name in self._setting.choices}.get(value) or value

    def __set__(self, foliage: Foliage, value: Any) -> None:
        modifier = foliage_modifier.checked_modifier(foliage.object)
        if compat.modifier_input(modifier, self._setting.name) is None:
            raise TussockError(f"This foliage has no {self._setting.name} yet. Update it first.")
        compat.set_modifier_input(modifier, self._setting.name, self._checked(value))

    def _checked(self, value: Any) -> Any:
        key, setting = self._key, self._setting
        if choices := dict(setting.choices):
            return choices[arguments.choice(value, key, tuple(choices))]
        if setting.kind == "Bool":
            return arguments.flag(value, key)
        if setting.kind == "Vector":
            return arguments.vector(value, key)
        if setting.kind == "String":
            return _text(value, key)
        number = arguments.number(value, key, *setting.limits)
        return round(number) if setting.kind == "Int" else number


class Foliage:
    """It finds its object afresh for each call, so it outlives an undo. Angles are in radians."""

    __slots__ = ("_uid",)

    stiffness, damping, max_bend, variation = _Input(), _Input(), _Input(), _Input()
    flutter, gusts, gust_size, gust_speed = _Input(), _Input(), _Input(), _Input()
    plants, clump_size, id_attribute, up = _Input(), _Input(), _Input(), _Input()
    pinning, pin_attribute, curve = _Input(), _Input(), _Input()
    root, height, unit_scale = _Input(), _Input(), _Input()
    recovery, push_height, show_forces = _Input(), _Input(), _Input()
    texture_strength, frame_offset, loop_frames = _Input(), _Input(), _Input()

    def __init__(self, obj: Any) -> None:
        self._uid: int = obj.session_uid

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Foliage) and other._uid == self._uid

    def __hash__(self) -> int:
        return self._uid

    @property
    def object(self) -> Any:
        obj = lookup.objects.one(self._uid)
        if obj is None:
            raise TussockError(
                "This foliage's object has been deleted, or another file was opened."
            )
        return obj

    @property
    def modifier(self) -> Any:
        return SPEC.modifier_of(self.object) or foliage_modifier.checked_modifier(self.object)

    @property
    def fields(self) -> list[Any]:
        """The force fields that it follows, as of the last `sync`."""
        return force_fields.listed(self.modifier.node_group)

    @property
    def field_collection(self) -> Any:
        """The only collection whose fields count, or None for the whole view layer."""
        return force_fields.collection_of(self.modifier.node_group)

    @field_collection.setter
    def field_collection(self, collection: Any) -> None:
        if collection is not None:
            collection = lookup.checked(collection, bpy.types.Collection, "field_collection")
            collection = None if collection.is_embedded_data else collection
        with in_scene(scene_of(self.object)) as layer:
            force_fields.sync([self.object], force_fields.in_view_layer(layer), collection)

    @property
    def sources(self) -> list[tuple[str, Any]]:
        """Each one's kind ("pusher", "shock_wave", "blower" or "baked_forces") and object."""
        nodes = sources.nodes_of(self.modifier.node_group)
        return [(sources.kind_of(node), sources.object_of(node)) for node in nodes]

    @property
    def is_baked(self) -> bool:
        return simulation_bake.is_baked(self.object)

    def sync(self) -> None:
        """Follow the scene as it is now: its fields, its sources and the bake that plays."""
        obj = self.object
        scene = scene_of(obj)
        with in_scene(scene) as layer:
            scene_sync.sync([obj], scene, force_fields.in_view_layer(layer))

    def update(self) -> None:
        """As `sync`, with what may change the motion: today's nodes, the scene's unit, and a place
        after every scatter."""
        obj = self.object
        upgrade.check_movable(obj)
        upgrade.upgrade(obj)
        upgrade.set_unit(self.modifier, metres_per_unit(scene_of(obj)))
        upgrade.move_after_scatters(obj)
        self.sync()

    def add_pusher(self, obj: Any, shape: str = "auto", radius: float | None = None) -> None:
        """`shape` is "sphere", "capsule" or "surface". `radius` is in the pusher's own units."""
        obj, shape = (
            lookup.checked_object(obj, "obj"),
            arguments.choice(shape, "shape", sources.SHAPES),
        )
        given = {} if radius is None else {"Radius": arguments.number(radius, "radius", 0, 1e9)}
        shape = "sphere" if given and shape == "auto" else shape
        for each, values in sources.pushers_for(self.object, obj, shape):
            sources.add(self.object, "pusher", each, values | given)

    def add_shock_wave(
        self,
        obj: Any,
        frame: float,
        *,
        strength: float = 12.0,
        speed: float = _Meters(10.0),
        width: float = _Meters(2.5),
        reach: float = _Meters(20.0),
    ) -> None:
        """A ring that spreads from an object at `speed` units a second, and is gone at `reach`."""
        values = _numbers(frame=frame, strength=strength) | self._lengths(
            speed=speed, width=width, reach=reach
        )
        sources.add(self.object, "shock_wave", self._other(obj), values)

    def add_blower(self, spot: Any, *, strength: float = 6.0, reach: float = _Meters(30.0)) -> None:
        """A spot light that blows along its rays."""
        spot = self._other(spot)
        if spot.type != "LIGHT" or spot.data.type != "SPOT":
            raise InvalidArgumentError(f'A blower must be a spot light, and "{spot.name}" is not.')
        sources.add(
            self.object, "blower", spot, _numbers(strength=strength) | self._lengths(reach=reach)
        )

    def remove_source(self, obj: Any) -> None:
        """Stop an object from pushing, blowing and sending shock waves."""
        obj = lookup.checked_object(obj, "obj")
        parts = sources.bodies_of(obj)

        def own(group: Any) -> list[Any]:
            pairs = ((node, sources.object_of(node)) for node in sources.nodes_of(group))
            return [node for node, each in pairs if each and (each == obj or each in parts)]

        if not own(self.modifier.node_group):
            raise TussockError(f'"{obj.name}" does not act on "{self.object.name}".')
        group = foliage_modifier.own_group(self.object)
        were_played = playback.nodes_of(group)
        sources.remove(group, own(group))
        if were_played:
            self.sync()

    def set_force_texture(self, image: Any, projector_object: Any = None) -> Any:
        """The image covers the projector's X and Y from -1 to 1. None removes it.

        With no projector, one is made that covers the plants. Returns the projector.
        """
        modifier, projector = foliage_modifier.checked_modifier(self.object), None
        if image is not None:
            projector = None if projector_object is None else self._other(projector_object)
            images.prepare(image)
            projector = projector or images.new_projector(self.object)
        compat.set_modifier_input(modifier, SETTINGS["texture"].name, image)
        compat.set_modifier_input(modifier, SETTINGS["projector"].name, projector)
        return projector

    def new_force_texture(self, size: int = 256) -> tuple[Any, Any]:
        """A blank image to paint, and its projector."""
        size = int(arguments.number(size, "size", 1, 16384))
        foliage_modifier.checked_modifier(self.object)
        image = images.blank(f"{self.object.name} Forces", size)
        return image, self.set_force_texture(image, self.projector)

    @property
    def force_texture(self) -> Any:
        return compat.modifier_input(self.modifier, SETTINGS["texture"].name)

    @property
    def projector(self) -> Any:
        return compat.modifier_input(self.modifier, SETTINGS["projector"].name)

    def bake_force_texture(
        self,
        path: Any,
        *,
        size: Any = 256,
        frames: Any = None,
        area: Any = None,
        image: str = "png16",
        flipbook: bool = False,
        progress: Progress | None = None,
    ) -> ForceBake:
        """Write what moves the plants as images, beside the .json file at `path`.

        `frames` is the first and the last. `area` is an object or two (x, y) corners.
        `image` is "png8", "png16" or "exr". `progress` is called with the share that is done.
        """
        obj, options = self.object, bake.BakeOptions(size, frames, area, image, flipbook)
        with in_scene(scene_of(obj)):
            return finished(bake.steps(obj, path, options), progress)

    def play_force_texture(self, path: Any) -> Any:
        """Play a bake's .json file in place of the fields and sources. None goes back to those.

        Returns its projector.
        """
        projector = None
        if path is None:
            playback.stop(self.object)
        else:
            projector = playback.start(self.object, path)
        self.sync()
        return projector

    def write_pin_color(self, name: str = "Pin") -> None:
        """Store the pinning by height as a new colour attribute, and pin by its red from now on."""
        pin_color.write(self.object, _text(name, "name") or "Pin")

    def problems(self) -> list[str]:
        """What it does not follow, each as a sentence."""
        obj = self.modifier.id_data
        scene = scene_of(obj)
        with in_scene(scene) as layer:
            found = problems.of(obj, scene, force_fields.in_view_layer(layer))
        return [each.message for each in found]

    def bake(self) -> None:
        """Store the scene's frame range, so that each frame can be rendered by itself."""
        self.sync()
        simulation_bake.bake(self.object)

    def clear_bake(self) -> None:
        simulation_bake.clear(self.object)

    def remove(self) -> None:
        """The modifier, its bake and its node groups."""
        foliage_modifier.removable_modifier(self.object)
        if self.is_baked:
            self.clear_bake()
        foliage_modifier.remove(self.object)

    def _lengths(self, **values: Any) -> dict[str, Any]:
        unit = self.unit_scale
        given = {k: v / unit if isinstance(v, _Meters) else v for k, v in values.items()}
        return {
            key.title(): arguments.number(value, key, 1e-3, 1e9) for key, value in given.items()
        }

    def _other(self, obj: Any) -> Any:
        obj = lookup.checked_object(obj, "The source")
        if obj == self.object:
            raise InvalidArgumentError(
                f'"{obj.name}" cannot act on its own plants. Use another object.'
            )
        return obj


def find(obj: Any) -> Foliage | None:
    obj = lookup.checked_object(obj, "obj")
    return Foliage(obj) if SPEC.modifier_of(obj) else None


def add(obj: Any) -> Foliage:
    if existing := find(obj):
        return existing
    obj = obj.original
    # First, so that the plants are evaluated only once, with their fields.
    with in_scene(scene_of(obj)) as layer:
        fields = force_fields.in_view_layer(layer)
    upgrade.set_unit(foliage_modifier.add(obj), metres_per_unit(scene_of(obj)))
    force_fields.sync([obj], fields, None)
    field_sync.look_soon()
    return Foliage(obj)


def scene_of(obj: Any) -> Any:
    current, scenes = bpy.context.scene, obj.users_scene
    return current if current in scenes or not scenes else scenes[0]


def _text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise InvalidArgumentError(f"{name} must be text, not {value!r:.80}.")
    return value


def _numbers(**values: Any) -> dict[str, Any]:
    return {key.title(): arguments.number(value, key, -1e9, 1e9) for key, value in values.items()}
