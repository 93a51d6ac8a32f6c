"""File > Export > Tussock Level. The exporters are imported late, so enabling stays quick."""

from pathlib import Path
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...blender import lookup
from ...export.options import FORMATS, MAX_UV_SETS
from .. import last_results
from ..instances import highlight
from ..operator_base import DETAIL_SETTINGS, FileToWrite, InObjectMode, amount, tell
from ..preferences import collision_settings
from ..preferences.collision import LAYOUT_ITEMS
from ..sidebar import paragraph


class TUSSOCK_OT_export_level(FileToWrite, InObjectMode):
    """Write the level as glTF, FBX or USD, with its collision and its plants' shader data"""

    bl_idname = "tussock.export_level"
    bl_label = "Export Level"
    bl_options = {"PRESET"}
    other_suffixes = tuple(FORMATS)

    filter_glob: StringProperty(default=";".join(f"*{s}" for s in FORMATS), options={"HIDDEN"})
    file_format: EnumProperty(
        name="Format",
        description="The file format to write",
        items=(
            ("GLB", "glTF Binary (.glb)", "One file, with its images"),
            ("GLTF", "glTF Separate (.gltf)", "Text, with its data and images beside it"),
            ("FBX", "FBX (.fbx)", "One file, with its images. Slow for many instances"),
            ("USDC", "USD Binary (.usdc)", "With UsdPhysics colliders, bodies and groups"),
            ("USDA", "USD Text (.usda)", "With UsdPhysics colliders, bodies and groups"),
        ),
    )
    use_selection: BoolProperty(
        name="Selected Only", description="Leave out the objects that are not selected"
    )
    animation: BoolProperty(
        name="Animation", description="Write the objects' animation too, which can be slow"
    )
    detail: EnumProperty(**DETAIL_SETTINGS)
    instances: EnumProperty(
        name="Instances",
        description="How glTF holds scattered instances that are not colliders",
        items=(
            ("AUTO", "Automatic", "Nodes for up to 50,000, and GPU instancing for more"),
            ("NODES", "Nodes", "A node for each instance, which every engine reads"),
            ("GPU", "GPU Instancing", "EXT_mesh_gpu_instancing: small, but not in every engine"),
        ),
    )
    collision: BoolProperty(
        name="Collision",
        description="Each collider's group, shape, body and filter words, even if it is hidden",
        default=True,
    )
    word_layout: EnumProperty(
        name="Layout",
        description="The PhysX filter shader that will read the filter words",
        items=LAYOUT_ITEMS,
    )
    foliage: BoolProperty(
        name="Foliage",
        description="A color and four UV sets, by which a vertex shader bends the plants",
        default=True,
    )
    first_uv: IntProperty(
        name="First UV Set",
        description="Where the plants' data starts, from 0. Set 1 is often the engine's light map",
        default=2,
        min=0,
        max=MAX_UV_SETS // 2,
    )
    color_first: BoolProperty(
        name="Before Own Colors",
        description="Put the plants' color ahead of a mesh's own, for engines that read only one",
    )
    chunk_size: FloatProperty(
        name="Chunk Size",
        description="Cut each merged mesh of plants into squares this wide. Zero cuts nothing",
        min=0,
        soft_max=100,
        subtype="DISTANCE",
    )
    bends: BoolProperty(
        name="Bend Array",
        description="Also write each plant's bend at each of the scene's frames, as a .bin file",
    )

    @property
    def suffix(self) -> str:  # type: ignore[override]
        return f".{self.file_format.lower()}"

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not self.properties.is_property_set("word_layout", ghost=False):
            self.word_layout = collision_settings(context).word_layout
        return super().invoke(context, event)

    def draw(self, context: Any) -> None:
        from ...export import level

        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "file_format")
        if reason := level.why_unavailable(FORMATS[self.suffix]):
            box = layout.box()
            box.alert = True
            paragraph(box, context, reason)
        for name in "use_selection", "animation", "detail":
            layout.prop(self, name)
        if FORMATS[self.suffix] == "gltf":
            layout.prop(self, "instances")
        sections = {
            "collision": ("word_layout",),
            "foliage": ("first_uv", "color_first", "chunk_size", "bends"),
        }
        for switch, names in sections.items():
            header, body = layout.panel(f"tussock_export_{switch}")
            header.use_property_split = False
            header.prop(self, switch)
            if body:
                body.active = getattr(self, switch)
                for name in names:
                    body.prop(self, name)

    def act(self, context: Any) -> None:
        from ... import api

        is_named = Path(self.filepath).suffix.lower() in FORMATS
        # A click on a plant highlights the plant, and leaves its scatter unselected.
        highlighted = lookup.objects.many(highlight.instancers(context.scene)).values()
        result = api.export_level(
            self.chosen_path() + ("" if is_named else self.suffix),
            objects=[*context.selected_objects, *highlighted] if self.use_selection else None,
            animation=self.animation,
            detail=self.detail.lower(),
            instances=self.instances.lower(),
            collision=self.collision,
            layout=self.word_layout.lower(),
            foliage=self.foliage,
            first_uv=self.first_uv,
            color_first=self.color_first,
            chunk_size=self.chunk_size or None,
            bends=self.bends and self.foliage,
        )
        last_results.of(context.scene).export_notes = result.notes
        counts = (amount(result.objects, "object"), amount(result.shapes, "collider"))
        summary = f"Wrote {', '.join(counts)} and {amount(result.plants, 'plant')}"
        tell(self, f"{summary} to {result.paths[0].name}", result.notes)
