"""Keeps each material's description until the material or one of its images changes."""

from __future__ import annotations

from collections.abc import Iterable

import bpy

from .. import lookup
from ..changes import Changes
from .description import OPAQUE, Description, describe
from .images import Images


class MaterialLibrary:
    def __init__(self) -> None:
        self.images = Images()
        self._known: dict[int, Description] = {0: OPAQUE}

    def description(self, uid: int) -> Description:
        known = self._known.get(uid)
        if known and known.images:
            self._forget_images([each for each in known.images if not self.images.is_current(each)])
        if uid not in self._known:
            material = lookup.materials.one(uid)
            if material is None:
                return OPAQUE
            evaluated = material.evaluated_get(bpy.context.evaluated_depsgraph_get())
            self._known[uid] = describe(evaluated, self.images)
        return self._known[uid]

    def problems(self) -> dict[int, str]:
        """Why each of the materials read so far counts as opaque, where one does."""
        return {uid: each.problem for uid, each in self._known.items() if each.problem}

    def apply(self, changes: Changes) -> None:
        stale = set(changes.images)
        for uid in changes.materials:
            # Reloading an image reports only the materials that use it.
            stale |= self._known.pop(uid, OPAQUE).images
        if changes.undone:
            stale |= self.images.edited()
        self._forget_images(stale)

    def keep_only(self, materials: set[int]) -> None:
        for uid in self._known.keys() - materials - {0}:
            images = self._known.pop(uid).images
            self._forget_images(images.difference(*(each.images for each in self._known.values())))

    def _forget_images(self, images: Iterable[int]) -> None:
        for image in images:
            self.images.forget(image)
            self._known = {u: d for u, d in self._known.items() if image not in d.images}
