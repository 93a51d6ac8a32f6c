"""Puts copies in the place of the materials that an exporter would misread."""

from __future__ import annotations

import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...blender.temporary import TemporaryEdits
from ..plan import ExportPlan
from . import cutouts, images


def prepare(plan: ExportPlan, objects: Collection[Any]) -> None:
    """`objects` are all that will be written."""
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
        cutouts.rewire(plan, material, copy_of)
    # A .glb file holds its images by number.
    if plan.path.suffix != ".glb" and written_images():
        folder = Path(changes.enter_context(tempfile.TemporaryDirectory(prefix="tussock-")))
        saved, groups = images.on_disk(changes, written_images(), folder), dict[Any, Any]()
        for material in used:
            if not saved.keys().isdisjoint(images.used_by([copies.get(material, material)])):
                _swap_images(changes, copy_of(material).node_tree, saved, groups)
    _wear(plan, objects, copies)


def _swap_images(
    changes: TemporaryEdits, tree: Any, saved: dict[Any, Any], groups: dict[Any, Any]
) -> None:
    """In a copy of a tree. `groups` has the copies that have been made of its node groups."""
    for node in tree.nodes:
        if getattr(node, "image", None) in saved:
            node.image = saved[node.image]
        inner = getattr(node, "node_tree", None)
        if inner and not saved.keys().isdisjoint(images.in_trees([inner])):
            if inner not in groups:
                groups[inner] = changes.own(inner.copy())
                _swap_images(changes, groups[inner], saved, groups)
            node.node_tree = groups[inner]


def _wear(plan: ExportPlan, objects: Collection[Any], copies: dict[Any, Any]) -> None:
    changes, local = plan.changes, dict[Any, Any]()
    for material, copy in copies.items():
        name = material.name
        if not material.library:
            # An override's name is fixed.
            with suppress(AttributeError):
                changes.set(material, "name", "Tussock Original")
        changes.set(copy, "name", name)
    for obj in objects if copies else ():
        slots = [slot for slot in obj.material_slots if slot.material in copies]
        if any(slot.link == "DATA" for slot in slots) and obj.data.library:
            # Linked data cannot use a local material.
            if obj.data not in local:
                local[obj.data] = changes.own(obj.data.copy())
            changes.set(obj, "data", local[obj.data])
        for slot in obj.material_slots:
            if slot.material in copies:
                changes.set(slot, "material", copies[slot.material])
