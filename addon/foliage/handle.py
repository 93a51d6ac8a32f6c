"""One object's foliage, as scripts and operators see it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Any

import bpy
from numpy.typing import ArrayLike

from ..blender import compat, lookup
from ..blender.nodes.groups import NodeGroupSpec
from ..blender.progress import Progress, finished
from ..blender.temporary import in_scene
from ..blender.units import metres_per_unit
from ..core import arguments
from ..core.errors import InvalidArgumentError, TussockError
from . import (
    field_sync,
    force_fields,
    parts,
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
from .inputs import Input, check_has, checked_text
from .modifier import scene_of
from .nodes import force_field
from .nodes.modifier import SPEC
from .settings import SETTINGS
from .species import handle as species_handle
from .species import staleness
from .species import sync as species_sync
from .species.handle import FoliageSpecies

# On a scene: the gusts and the loop that the Wind panel has set, for foliage that comes later.
WIND = "_tussock_wind"


class _Meters(float):
    """A default length in meters. A length that the caller gives is in the scene's units."""


class Foliage:
    """The foliage of one object. Settings are attributes, and angles are in radians.

    Each call looks the object up again, so a `Foliage` stays valid after an undo.
    """

    __slots__ = ("_uid",)

    stiffness, damping, max_bend, variation = Input(), Input(), Input(), Input()
    flutter, gusts, gust_size, gust_speed = Input(), Input(), Input(), Input()
    plants, clump_size, id_attribute, up = Input(), Input(), Input(), Input()
    pinning, pin_attribute, curve = Input(), Input(), Input()
    root, height, unit_scale = Input(), Input(), Input()
    recovery, push_height, show_forces = Input(), Input(), Input()
    texture_strength, frame_offset, loop_frames = Input(), Input(), Input()
    poses, phases, own_poses, parting = Input(), Input(), Input(), Input()
    _bending = Input("bending")

    def __init__(self, obj: bpy.types.Object) -> None:
        self._uid: int = obj.session_uid

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Foliage) and other._uid == self._uid

    def __hash__(self) -> int:
        return self._uid

    @property
    def object(self) -> bpy.types.Object:
        """Returns the object that has the foliage. Raises if the object has been deleted."""
        obj: bpy.types.Object | None = lookup.objects.one(self._uid)
        if obj is None:
            raise TussockError(
                "This foliage's object has been deleted, or another file was opened."
            )
        return obj

    @property
    def modifier(self) -> bpy.types.NodesModifier:
        """Returns the Geometry Nodes modifier. Raises if the foliage has been removed."""
        obj = self.object
        found: bpy.types.NodesModifier | None = SPEC.modifier_of(obj)
        return found or foliage_modifier.checked_modifier(obj)

    @property
    def bending(self) -> str:
        """Returns "tilt", or "arch" if each species curves and sways in its own way."""
        return str(self._bending)

    @bending.setter
    def bending(self, bending: str) -> None:
        set_bending([self.object], bending)

    @property
    def species(self) -> list[FoliageSpecies]:
        """Returns the kinds of plant as of the last `sync`, or none unless the plants arch."""
        return species_handle.all_of(self)

    @property
    def loop(self) -> bool:
        """Returns whether the motion repeats over the scene's frames, as of the last `sync`."""
        return bool(foliage_modifier.setting(self.modifier, "loop_length"))

    @loop.setter
    def loop(self, is_on: bool) -> None:
        is_on = arguments.flag(is_on, "loop")
        check_has(self.object, "loop_length")
        scene_sync.set_loop(self.modifier, scene_of(self.object) if is_on else None)

    @property
    def fields(self) -> list[bpy.types.Object]:
        """Returns the force fields that the plants follow, as of the last `sync`."""
        return force_fields.listed(self.modifier.node_group)

    @property
    def field_collection(self) -> bpy.types.Collection | None:
        """Returns the only collection whose fields count, or None for the view layer."""
        found: bpy.types.Collection | None = force_fields.collection_of(self.modifier.node_group)
        return found

    @field_collection.setter
    def field_collection(self, collection: bpy.types.Collection | None) -> None:
        if collection is not None:
            checked = lookup.checked(collection, bpy.types.Collection, "field_collection")
            collection = None if checked.is_embedded_data else checked
        with in_scene(scene_of(self.object)) as layer:
            force_fields.sync([self.object], force_fields.in_view_layer(layer), collection)

    @property
    def sources(self) -> list[tuple[str, bpy.types.Object | None]]:
        """Returns the kind and the object of each source. A deleted object is None.

        The kinds are "pusher", "shock_wave", "blower" and "baked_forces".
        """
        nodes = sources.nodes_of(self.modifier.node_group)
        return [(sources.kind_of(node), sources.object_of(node)) for node in nodes]

    @property
    def is_baked(self) -> bool:
        """Returns whether the motion has been stored by `bake`."""
        return simulation_bake.is_baked(self.object)

    def sync(self) -> None:
        """Reads the fields, the sources and the species again, and the force texture that plays."""
        obj = self.object
        scene = scene_of(obj)
        with in_scene(scene) as layer:
            scene_sync.sync([obj], scene, force_fields.in_view_layer(layer))
        if species_sync.arches(obj) and staleness.is_stale(obj):
            species_sync.refresh([obj], scene)

    def update(self) -> None:
        """Syncs, and also makes the changes that may alter the motion.

        Rebuilds older node groups, takes the scene's unit, and moves the modifier after any scatter
        whose plants miss it.
        """
        obj = self.object
        upgrade.check_movable(obj)
        upgrade.check_convertible(obj, unit := metres_per_unit(scene_of(obj)))
        upgrade.upgrade(obj)
        upgrade.set_unit(self.modifier, unit)
        upgrade.move_after_scatters(obj)
        species_sync.refresh([obj], scene_of(obj))
        self.sync()

    def add_pusher(
        self, obj: bpy.types.Object, shape: str = "auto", radius: float | None = None
    ) -> None:
        """Makes `obj` push the plants aside.

        `shape` is "auto", "sphere", "capsule" or "surface". `radius` is in the pusher's own units,
        and is fitted to the object by default.
        """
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
        obj: bpy.types.Object,
        frame: float,
        *,
        strength: float = 12.0,
        speed: float = _Meters(10.0),
        width: float = _Meters(2.5),
        reach: float = _Meters(20.0),
    ) -> None:
        """Adds a ring of force that spreads from `obj`, starting at `frame`.

        The ring is `width` thick, travels `speed` units a second, and has faded at `reach`.
        `strength` is in force field units. Lengths that are not given are in meters.
        """
        values = _numbers(frame=frame, strength=strength) | self._lengths(
            speed=speed, width=width, reach=reach
        )
        sources.add(self.object, "shock_wave", self._other(obj), values)

    def add_blower(
        self, spot: bpy.types.Object, *, strength: float = 6.0, reach: float = _Meters(30.0)
    ) -> None:
        """Makes a spot light blow along its rays, fading to nothing at `reach`.

        `strength` is in force field units. The default `reach` is in meters.
        """
        spot = self._other(spot)
        if spot.type != "LIGHT" or getattr(spot.data, "type", "") != "SPOT":
            raise InvalidArgumentError(f'A blower must be a spot light, and "{spot.name}" is not.')
        sources.add(
            self.object, "blower", spot, _numbers(strength=strength) | self._lengths(reach=reach)
        )

    def remove_source(self, obj: bpy.types.Object) -> None:
        """Stops `obj` from pushing, blowing and sending shock waves."""
        obj = lookup.checked_object(obj, "obj")
        bodies = sources.bodies_of(obj)

        def own(group: Any) -> list[Any]:
            pairs = ((node, sources.object_of(node)) for node in sources.nodes_of(group))
            return [node for node, each in pairs if each and (each == obj or each in bodies)]

        if not own(self.modifier.node_group):
            raise TussockError(f'"{obj.name}" does not act on "{self.object.name}".')
        group = foliage_modifier.own_group(self.object)
        were_played = playback.nodes_of(group)
        sources.remove(group, own(group))
        if were_played:
            self.sync()

    def set_force_texture(
        self, image: bpy.types.Image | None, projector_object: bpy.types.Object | None = None
    ) -> bpy.types.Object | None:
        """Sets the force texture and returns its projector. None removes the texture.

        The image covers the projector's X and Y from -1 to 1. Without `projector_object`, a new
        projector covers the plants.
        """
        modifier, projector = foliage_modifier.checked_modifier(self.object), None
        if image is not None:
            projector = None if projector_object is None else self._other(projector_object)
            images.prepare(image)
            projector = projector or images.new_projector(self.object)
        compat.set_modifier_input(modifier, SETTINGS["texture"].name, image)
        compat.set_modifier_input(modifier, SETTINGS["projector"].name, projector)
        return projector

    def new_force_texture(self, size: int = 256) -> tuple[bpy.types.Image, bpy.types.Object]:
        """Returns a new blank force texture of `size` pixels square, and its projector."""
        size = int(arguments.number(size, "size", 1, 16384))
        foliage_modifier.checked_modifier(self.object)
        image = images.blank(f"{self.object.name} Forces", size)
        projector: Any = self.set_force_texture(image, self.projector)
        return image, projector

    @property
    def force_texture(self) -> bpy.types.Image | None:
        """Returns the image that is read as forces, or None."""
        image: bpy.types.Image | None = foliage_modifier.setting(self.modifier, "texture")
        return image

    @property
    def projector(self) -> bpy.types.Object | None:
        """Returns the object that positions the force texture, or None."""
        projector: bpy.types.Object | None = foliage_modifier.setting(self.modifier, "projector")
        return projector

    def bake_force_texture(
        self,
        path: str | os.PathLike[str],
        *,
        size: int | tuple[int, int] = 256,
        frames: tuple[int, int] | None = None,
        area: bpy.types.Object | ArrayLike | None = None,
        image: str = "png16",
        flipbook: bool = False,
        progress: Progress | None = None,
    ) -> ForceBake:
        """Writes the forces on the plants as images beside the .json file at `path`.

        `size` is one side or a width and a height. `frames` is the first and the last frame. `area`
        is an object or two (x, y) corners. `image` is "png8", "png16" or "exr". `flipbook` puts all
        frames in one image. `progress` is called with the share that is done. Returns the files and
        their precision.
        """
        obj, options = self.object, bake.BakeOptions(size, frames, area, image, flipbook)
        with in_scene(scene_of(obj)):
            return finished(bake.steps(obj, path, options), progress)

    def play_force_texture(self, path: str | os.PathLike[str] | None) -> bpy.types.Object | None:
        """Plays the bake whose .json file is at `path`, and returns its projector.

        The bake replaces the fields and sources. A `path` of None brings those back.
        """
        projector = None
        if path is None:
            playback.stop(self.object)
        else:
            projector = playback.start(self.object, path)
        self.sync()
        return projector

    def write_pin_color(self, name: str = "Pin") -> None:
        """Stores the pinning by height as the colour attribute `name`, and pins by red."""
        pin_color.write(self.object, checked_text(name, "name") or "Pin")

    def problems(self) -> list[str]:
        """Returns a sentence for each thing that the foliage cannot follow."""
        obj = self.modifier.id_data
        scene = scene_of(obj)
        with in_scene(scene) as layer:
            found = problems.of(obj, scene, force_fields.in_view_layer(layer))
        return [each.message for each in found]

    def bake(self) -> None:
        """Stores the motion over the scene's frames, so that each frame renders by itself."""
        self.sync()
        simulation_bake.bake(self.object)

    def clear_bake(self) -> None:
        """Deletes the bake, so that the plants follow the scene live again."""
        simulation_bake.clear(self.object)

    def remove(self) -> None:
        """Removes the modifier, its bake, and the node groups that nothing else uses."""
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


def add(obj: Any, soon_needed: Iterable[NodeGroupSpec] = ()) -> Foliage:
    """Adds foliage that tilts. `soon_needed` are groups to append along with the first."""
    if existing := find(obj):
        return existing
    obj = obj.original
    # Nothing is evaluated here, or each object would wait for all the foliage before it.
    context: Any = bpy.context
    scene = scene_of(obj)
    layer = context.view_layer if scene == context.scene else scene.view_layers[0]
    fields = force_fields.in_view_layer(layer)
    if reason := foliage_modifier.why_unavailable(obj):
        raise TussockError(reason)
    needed = [*soon_needed, *([force_field.SPEC] if fields else [])]
    modifier = foliage_modifier.add(
        obj, _unused_alike(fields) or foliage_modifier.new_group(needed)
    )
    upgrade.set_unit(modifier, metres_per_unit(scene))
    force_fields.sync([obj], fields, None)
    field_sync.sync_soon()
    for key in {"gusts", "gust_size", "gust_speed", "loop"}.intersection(scene.get(WIND, ())):
        value = scene[WIND][key]
        setattr(Foliage(obj), key, bool(value) if key == "loop" else value)
    return Foliage(obj)


def set_bending(objects: list[Any], bending: str) -> None:
    """Sets it for the other parts of a plant too. Many objects are surveyed in one go."""
    arguments.choice(bending, "bending", tuple(dict(SETTINGS["bending"].choices)))
    foliages = [Foliage(obj) for obj in parts.with_others(objects)]
    changed = [each for each in foliages if each.bending != bending]
    for foliage in changed:
        check_has(foliage.object, "bending")
    with ExitStack() as undo:
        for foliage in changed:
            undo.callback(setattr, foliage, "_bending", foliage.bending)
            foliage._bending = bending
        arching = filter(species_sync.arches, (each.object for each in foliages))
        if stale := list(filter(staleness.is_stale, arching)):
            species_sync.refresh(stale, scene_of(stale[0]))
        undo.pop_all()


def _unused_alike(fields: list[Any]) -> Any:
    """Returns a group with these fields and no sources, to share until the objects differ."""
    group: Any
    for group in filter(SPEC.is_current, bpy.data.node_groups):
        with suppress(TussockError):
            is_bare = not sources.nodes_of(group) and foliage_modifier.IS_BAKED not in group
            if is_bare and force_fields.has_only(group, fields):
                return group
    return None


def _numbers(**values: Any) -> dict[str, Any]:
    return {key.title(): arguments.number(value, key, -1e9, 1e9) for key, value in values.items()}
