"""Gives an instance that is made real the foliage that bent it as an instance."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..blender import compat
from ..blender.temporary import TemporaryEdits
from ..core.arrays import Bools, Ints
from ..scene import species_table
from ..scene.instances import as_points
from ..scene.instances.sources import InstanceSources
from . import copy_animation, field_sync, multi_object, readback, stack_order
from . import modifier as foliage_modifier
from .nodes.modifier import SPEC
from .nodes.probes import MARK
from .settings import SETTINGS
from .species import sync as species_sync

# Each object with foliage costs several milliseconds a frame.
MAX_SHOWN = 200


def put_at_rest(changes: TemporaryEdits, instancers: Iterable[Any]) -> None:
    """Turns off the foliage of the instancers and of everything that they place."""
    sources = InstanceSources()
    for obj in {
        each for instancer in instancers for each in (instancer, *sources.objects(instancer))
    }:
        if SPEC.modifier_of(obj):
            changes.override(foliage_modifier.readable_modifier(obj), "show_viewport", False)


def are_bent(instancer: Any, codes: Ints) -> Bools:
    """Returns whether the instancer's foliage bends each instance in `codes`.

    A pinned instance stays still, and so does an instance from a modifier after the foliage.
    """
    modifier = SPEC.modifier_of(instancer)
    if modifier is None or foliage_modifier.setting(modifier, "plants") != "Automatic":
        return np.zeros(len(codes), bool)
    if stack_order.later_instancing(instancer):
        if stack_order.bends_own_mesh(instancer):
            return np.zeros(len(codes), bool)
    elif foliage_modifier.setting(modifier, "pinning") == "Height":
        return np.ones(len(codes), bool)
    with TemporaryEdits() as changes:
        marked = changes.link(changes.own(instancer.copy()))
        readback.mark_after_foliage(changes, marked, 1)
        mesh = readback.evaluated_mesh(as_points.reader_of(changes, marked))
        indices, is_there = as_points.find(as_points.codes_of(mesh), codes)
        return is_there & (readback.column(mesh, MARK + "freedom")[indices] > 0)


def donor_of(obj: Any, source: Any, instancer: Any) -> Any:
    """Returns the source object whose own foliage bent the mesh of `obj`, or None."""
    # Nodes that take an object's geometry leave no link to the object, but `obj` shares its mesh.
    sources = (
        [source]
        if source
        else [o for o in InstanceSources().objects(instancer) if o.data == obj.data]
    )
    return next(filter(SPEC.modifier_of, sources), None)


def give_own(obj: Any, donor: Any, is_shown: bool, new_blocks: list[Any]) -> None:
    """Gives `obj` a new modifier like the donor's. A copied modifier would share the bake.

    Any action that this makes is added to `new_blocks`.
    """
    index = len(obj.modifiers)
    if copied := SPEC.modifier_of(obj):
        index = obj.modifiers.find(copied.name)
        compat.remove_modifier(copied)
    modifier = _add_like(obj, donor, is_shown, {}, new_blocks)
    obj.modifiers.move(obj.modifiers.find(modifier.name), index)


def give_scatters(
    objects: list[Any], instancer: Any, is_shown: bool, new_blocks: list[Any]
) -> None:
    """Gives the scatter's foliage to `objects`, which are the parts of one plant.

    Any action that this makes is added to `new_blocks`.
    """
    meshes = [
        obj for obj in objects if not obj.hide_render and not foliage_modifier.why_unavailable(obj)
    ]
    # The scatter's pin attribute is on its instances.
    fixed = {"plants": "One Plant", "pinning": "Height", "species": None}
    for obj in meshes:
        _add_like(obj, instancer, is_shown, fixed, new_blocks)
    if len(meshes) > 1:
        multi_object.share_a_root([obj for obj in meshes if obj.type == "MESH"])


def find_species(sources: dict[Any, Any], instancer: Any, scene: Any) -> None:
    """Has objects arch as they did in the scatter. `sources` has each object's source, or None."""
    rows = [row for row in species_table.rows_of(instancer) if "parts" in row]
    by_source = {part.get("source"): row for row in rows for part in row["parts"]}
    choices = {
        obj: {"": row["chosen"].to_dict() | {"preset": row["preset"]}}
        for obj, source in sources.items()
        if (row := by_source.get(source) if source or len(rows) == 1 else None)
    }
    species_sync.refresh(sources, scene, choices)


def _add_like(
    obj: Any, donor: Any, is_shown: bool, fixed: dict[str, Any], new_blocks: list[Any]
) -> Any:
    """Adds a modifier with the donor's settings and their animation, except for those in `fixed`.

    The modifier shares the donor's group, and so its fields and pushers, as a copy would.
    """
    given = SPEC.modifier_of(donor)
    modifier = foliage_modifier.add(obj, given.node_group)
    modifier.show_viewport = given.show_viewport and is_shown
    modifier.show_render = given.show_render
    for key, setting in SETTINGS.items():
        if (value := compat.modifier_input(given, setting.name)) is not None:
            compat.set_modifier_input(modifier, setting.name, fixed.get(key, value))
    skipped = {compat.input_path(modifier, SETTINGS[key].name) for key in fixed}
    if not is_shown:
        skipped.add(modifier.path_from_id("show_viewport"))
    copy_animation.copy(given, modifier, skipped, new_blocks)
    field_sync.sync_soon()
    return modifier
