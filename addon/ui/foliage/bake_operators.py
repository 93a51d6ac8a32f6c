"""Bakes a force texture for a game, and plays it back."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ...core.errors import TussockError
from ...foliage.force_texture import bake, playback
from ...foliage.force_texture.bake import ForceBake
from ...foliage.force_texture.file import MAX_SIDE
from ...foliage.handle import Foliage
from .. import last_results
from ..in_steps import InSteps
from ..operator_base import FileToRead, FileToWrite, amount, tell
from .operators import OnFoliage


class TUSSOCK_OT_bake_force_texture(InSteps, FileToWrite, OnFoliage):
    """Write the fields, pushers and shock waves that move these plants as images, for a game"""

    bl_idname = "tussock.bake_force_texture"
    bl_label = "Bake Force Texture"
    bl_options = {"UNDO", "PRESET"}
    suffix, ending, doing = ".json", "_forces", "Baking forces"
    # The file browser stores an undo step as it closes, which must not hold temporary objects.
    patience = 0

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    size: IntProperty(
        name="Size",
        description="The width and height of each frame",
        default=256,
        min=2,
        max=MAX_SIDE,
        subtype="PIXEL",
    )
    image: EnumProperty(
        name="Image",
        description="The kind of image file",
        items=(
            ("PNG8", "PNG, 8 Bits", "Within 0.9% of the strongest force"),
            ("PNG16", "PNG, 16 Bits", "Within 0.004% of the strongest force"),
            ("EXR", "OpenEXR", "32-bit floats"),
        ),
        default="PNG16",
    )
    flipbook: BoolProperty(
        name="Flipbook", description="All frames in one image, instead of a file for each"
    )
    frame_start: IntProperty(
        name="Frame Start", description="The first frame", options={"SKIP_SAVE"}
    )
    frame_end: IntProperty(name="End", description="The last frame", options={"SKIP_SAVE"})
    area: StringProperty(
        name="Area",
        description="An object whose bounds the texture covers. If left empty, all the plants",
        search=lambda _self, context, _text: context.scene.objects.keys(),
    )
    play: BoolProperty(
        name="Play It Back",
        description="Afterwards, move the plants by the texture alone, as the game will",
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.frame_start, self.frame_end = self._frames(context.scene)
        self.is_interactive = True
        return super().invoke(context, event)

    def draw(self, _context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for names in ("size", "area"), ("frame_start", "frame_end"), ("image", "flipbook", "play"):
            column = layout.column(align="frame_end" in names)
            for name in names:
                column.prop(self, name)

    def _frames(self, scene: Any) -> tuple[int, int]:
        first, last = (
            getattr(self if self.properties.is_property_set(name) else scene, name)
            for name in ("frame_start", "frame_end")
        )
        return first, last

    def steps(self, context: Any) -> Any:
        area = context.scene.objects.get(self.area) if self.area else None
        if self.area and not area:
            raise TussockError(f'This scene has no object "{self.area}" to take the area from.')
        frames, self._foliage = self._frames(context.scene), Foliage(context.object)
        options = bake.BakeOptions(self.size, frames, area, self.image.lower(), self.flipbook)
        return bake.steps(context.object, self.chosen_path(), options)

    def finish(self, context: Any, result: ForceBake) -> None:
        foliage, bake = self._foliage, result
        if self.play or playback.nodes_of(foliage.modifier.node_group):
            foliage.play_force_texture(bake.paths[0])
        last_results.of(context.scene).export_notes = bake.notes
        written = f"Wrote {bake.paths[0].name} and {amount(len(bake.paths) - 1, 'image')}"
        tell(self, written, bake.notes)


class TUSSOCK_OT_play_force_texture(FileToRead, OnFoliage):
    """Move the plants by a baked force texture alone, in place of their fields and pushers"""

    bl_idname = "tussock.play_force_texture"
    bl_label = "Play Baked Force Texture"
    bl_options = {"UNDO"}
    suffix, ending = ".json", "_forces"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def act(self, context: Any) -> None:
        Foliage(context.object).play_force_texture(self.filepath)


CLASSES = (TUSSOCK_OT_bake_force_texture, TUSSOCK_OT_play_force_texture)
