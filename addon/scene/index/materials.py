"""Keeps each material's description until the material or one of its images changes."""

from __future__ import annotations

from collections.abc import Iterable

import bpy

from ...blender import lookup
from ..alpha import solid
from ..alpha.description import OPAQUE, Description, describe
from ..alpha.expression import Texel, in_order
from ..alpha.images import Images
from .tracking import DirtySet


class MaterialLibrary:
    def __init__(self) -> None:
        self.images = Images()
        self._is_cycles = False
        self._known: dict[int, Description] = {0: OPAQUE}
        # For Solid shading: each material's last seen texture, and each texture's description.
        self._textures: dict[int, solid.Texture] = {}
        self._solid: dict[solid.Texture, Description] = {}

    def description(self, uid: int) -> Description:
        known = self._known.get(uid)
        # A material that has not been read yet may use any cached image.
        suspects = known.images if known else self.images.uids()
        self._forget_images([each for each in suspects if not self.images.is_current(each)])
        if uid not in self._known:
            material = lookup.materials.one(uid)
            if material is None:
                return OPAQUE
            evaluated = material.evaluated_get(bpy.context.evaluated_depsgraph_get())
            self._known[uid] = describe(evaluated, self.images, self._is_cycles)
        return self._known[uid]

    def solid_description(self, uid: int) -> Description:
        """Describes a material as Solid shading draws it with Texture colour."""
        material = lookup.materials.one(uid) if uid else None
        # Blender reports no update when the active node changes, so the texture is looked up every
        # time.
        texture = material and solid.texture_of(material)
        if not texture:
            self._textures.pop(uid, None)
            return OPAQUE
        self._textures[uid] = texture
        if not self.images.is_current(texture.image):
            self._forget_images([texture.image])
        if texture not in self._solid:
            image = lookup.images.one(texture.image)
            self._solid[texture] = solid.describe(texture, image, self.images)
        return self._solid[texture]

    def problems(self) -> dict[int, str]:
        """Returns why each unreadable material met so far counts as opaque, by uid."""
        drawn = ((uid, self._solid.get(each, OPAQUE)) for uid, each in self._textures.items())
        return {uid: each.problem for uid, each in (*drawn, *self._known.items()) if each.problem}

    def read_pixels(self, uid: int) -> None:
        """Loads the images that a material's alpha needs, ahead of their first use."""
        for step in in_order(self.description(uid).alpha):
            if isinstance(step, Texel):
                self.images.plane(step)

    def apply(self, changes: DirtySet, engine: str) -> None:
        """Drops the descriptions and images that `changes` made stale."""
        if (engine == "CYCLES") != self._is_cycles:
            self._is_cycles, self._known = engine == "CYCLES", {0: OPAQUE}
        stale = set(changes.images)
        for uid in changes.materials:
            used = self._known.pop(uid, OPAQUE).images
            if uid in self._textures:
                used |= {self._textures[uid].image}
            # An edit in the same update hides a reload, so the file's date is checked too.
            stale |= (
                used if uid in changes.reloaded else set(filter(self.images.file_changed, used))
            )
        if changes.undone:
            stale |= self.images.edited()
        self._forget_images(stale)

    def keep_only(self, materials: set[int]) -> None:
        self._known = {u: d for u, d in self._known.items() if u in materials or not u}
        self._textures = {u: each for u, each in self._textures.items() if u in materials}
        self._solid = {t: self._solid[t] for t in self._textures.values() if t in self._solid}
        kept = *self._known.values(), *self._solid.values()
        self.images.keep_only(set().union(*(each.images for each in kept)))

    def _forget_images(self, images: Iterable[int]) -> None:
        for image in images:
            self.images.forget(image)
            self._known = {u: d for u, d in self._known.items() if image not in d.images}
            self._solid = {t: d for t, d in self._solid.items() if image != t.image}
