"""Replaces the materials that an exporter would misread with temporary copies."""

from __future__ import annotations

import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...blender.temporary import TemporaryEdits
from ..plan import ExportPlan
from . import cutouts, image_copies, images, tiles


def prepare(plan: ExportPlan, objects: Collection[Any]) -> None:
    """Assigns the copies to `objects`, which are all the objects that will be written."""
    changes, copies = plan.changes, dict[Any, Any]()
    slots = (slot for obj in objects for slot in obj.material_slots)
    used = sorted({slot.material for slot in slots} - {None}, key=lambda each: each.name_full)

    def copy_of(material: Any) -> Any:
        if material not in copies:
            copies[material] = changes.own(material.copy())
        return copies[material]

    def written_images() -> list[Any]:
        return images.used_by(copies.get(each, each) for each in used)

    plan.note(
        "These images cannot be found",
        (image.name for image in written_images() if images.is_missing(image)),
    )
    for material in used:
        if copy := cutouts.rewired_copy(plan, material):
            copies[material] = copy
    if written_images():
        folder = Path(changes.enter_context(tempfile.TemporaryDirectory(prefix="tussock-")))
        saved, groups = image_copies.substitutes(plan, written_images(), folder), dict[Any, Any]()
        for material in used:
            if not saved.keys().isdisjoint(images.used_by([copies.get(material, material)])):
                _swap_images(changes, copy_of(material).node_tree, saved, groups)
    if plan.tiled_images:
        tiles.note_dropped_faces(plan, objects)
    _assign(plan, objects, copies)


def _swap_images(
    changes: TemporaryEdits, tree: Any, saved: dict[Any, Any], groups: dict[Any, Any]
) -> None:
    """Replaces the images in a copied tree. `groups` maps node groups to their copies so far."""
    for node in tree.nodes:
        if getattr(node, "image", None) in saved:
            node.image = saved[node.image]
        inner = getattr(node, "node_tree", None)
        if inner and not saved.keys().isdisjoint(images.in_trees([inner])):
            if inner not in groups:
                groups[inner] = changes.own(inner.copy())
                _swap_images(changes, groups[inner], saved, groups)
            node.node_tree = groups[inner]


def _assign(plan: ExportPlan, objects: Collection[Any], copies: dict[Any, Any]) -> None:
    changes, local = plan.changes, dict[Any, Any]()
    for material, copy in copies.items():
        name = material.name
        if not material.library:
            # An override's name is fixed.
            with suppress(AttributeError):
                changes.set(material, "name", "Tussock Original")
        changes.set(copy, "name", name)
    if not copies:
        return
    for obj in objects:
        slots = [slot for slot in obj.material_slots if slot.material in copies]
        if any(slot.link == "DATA" for slot in slots) and obj.data.library:
            # Linked data cannot use a local material.
            if obj.data not in local:
                local[obj.data] = changes.own(obj.data.copy())
            changes.set(obj, "data", local[obj.data])
        for slot in obj.material_slots:
            if slot.material in copies:
                changes.set(slot, "material", copies[slot.material])
