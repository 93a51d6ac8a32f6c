"""Export Level and Export Again. The exporters are imported late, so enabling stays quick."""

from pathlib import Path
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...blender import lookup
from ...core.errors import TussockError
from ...core.messages import quoted
from ...export import remembered
from ...export.options import FORMATS, MAX_UV_SETS, ExportOptions
from .. import last_results
from ..in_steps import InSteps
from ..instances import highlight
from ..operator_base import DETAIL_SETTINGS, FileToWrite, InObjectMode, amount, tell
from ..preferences import collision_settings
from ..preferences.collision import LAYOUT_ITEMS
from . import dialog

_SUFFIXES = {"GODOT": ".glb", "UNITY": ".fbx", "UNREAL": ".fbx"}
# The properties that the .blend file remembers.
_SAVED = (
    *("filepath", "engine", "file_format", "use_selection", "animation", "detail", "instances"),
    *("collision", "word_layout", "foliage", "first_uv", "color_first", "chunk_size", "bends"),
    "draw_distance",
)


class _Exporting(InSteps):
    doing, patience = "Exporting", 1.0

    def start(
        self,
        context: Any,
        path: str | Path,
        settings: dict[str, Any],
        objects: list[Any] | None,
        replace_edited: bool = False,
    ) -> Any:
        from ...export import level
        from ...export.collision.properties import CollisionExport
        from ...export.foliage.plants import PlantExport

        self._choice = settings, objects
        choices = {name: settings[name].lower() for name in ("engine", "detail", "instances")}
        same = {name: settings[name] for name in ("animation", "first_uv", "color_first")}
        lengths: Any = {name: settings[name] or None for name in ("chunk_size", "draw_distance")}
        options = ExportOptions(objects, replace_edited=replace_edited, **choices | same | lengths)
        has_bends = settings["bends"] and settings["foliage"] and choices["engine"] == "generic"
        collision = CollisionExport(settings["collision"], settings["word_layout"].lower())
        return level.steps(
            context.scene,
            path,
            options,
            collision,
            PlantExport(settings["foliage"], has_bends, None),
        )

    def finish(self, context: Any, result: Any) -> None:
        remembered.store(context.scene, result.scene, *self._choice)
        last_results.of(context.scene).export_notes = result.notes
        counts = (amount(result.objects, "object"), amount(result.shapes, "collider"))
        summary = f"Wrote {', '.join(counts)} and {amount(result.plants, 'plant')}"
        tell(self, f"{summary} to {result.scene.name}", result.notes)


class TUSSOCK_OT_export_level(_Exporting, FileToWrite, InObjectMode):
    """Write the level for a game engine, with its collision and its plants' wind"""

    bl_idname = "tussock.export_level"
    bl_label = "Export Level"
    bl_options = {"PRESET"}
    other_suffixes = tuple(FORMATS)

    filter_glob: StringProperty(default=";".join(f"*{s}" for s in FORMATS), options={"HIDDEN"})
    engine: EnumProperty(
        name="Engine",
        description="The game engine that will load the level",
        items=(
            ("GENERIC", "Generic", "glTF, FBX or USD, with data for an importer of your own"),
            ("GODOT", "Godot", "A scene that plays, in a Godot 4 project"),
            ("UNITY", "Unity", "FBX, with plant data for Tussock's Shader Graph functions"),
            ("UNREAL", "Unreal", "FBX, with simple colliders, and plant data that Nanite holds"),
        ),
    )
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
        description="Cut merged plants and Godot's scatters into squares this wide, unless zero",
        min=0,
        soft_max=100,
        subtype="DISTANCE",
    )
    bends: BoolProperty(
        name="Bend Array",
        description="Also write each plant's bend at each of the scene's frames, as a .bin file",
    )
    draw_distance: FloatProperty(
        name="Draw Distance",
        description="Godot stops drawing scatters this far from the camera. Zero draws them all",
        min=0,
        soft_max=500,
        subtype="DISTANCE",
    )
    replace_edited: BoolProperty(
        name="Replace Edited Files",
        description="Replace your changes to the files in addons/tussock with Tussock's own",
        options={"SKIP_SAVE"},
    )

    @property
    def suffix(self) -> str:  # type: ignore[override]
        return _SUFFIXES.get(self.engine, f".{self.file_format.lower()}")

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not self.properties.is_property_set("word_layout", ghost=False):
            self.word_layout = collision_settings(context).word_layout
        for name, value in remembered.settings_of(context.scene).items():
            if name in _SAVED and not self.properties.is_property_set(name, ghost=False):
                setattr(
                    self,
                    name,
                    str(remembered.path_of(context.scene)) if name == "filepath" else value,
                )
        self.is_interactive = True
        return super().invoke(context, event)

    def draw(self, context: Any) -> None:
        dialog.draw(self, context)

    def steps(self, context: Any) -> Any:
        is_named = Path(self.filepath).suffix.lower() in FORMATS
        path = self.chosen_path() + ("" if is_named else self.suffix)
        # A click on a plant highlights the plant, and leaves its scatter unselected.
        highlighted = lookup.objects.many(highlight.instancers(context.scene)).values()
        objects = [*context.selected_objects, *highlighted] if self.use_selection else None
        settings = {name: getattr(self, name) for name in _SAVED}
        return self.start(context, path, settings, objects, self.replace_edited)


class TUSSOCK_OT_export_again(_Exporting, InObjectMode):
    """Write the level to the same file as last time, with the same settings"""

    bl_idname = "tussock.export_again"
    bl_label = "Export Again"
    bl_options = {"REGISTER"}

    @classmethod
    def why_unavailable(cls, context: Any) -> str | None:
        return None if remembered.settings_of(context.scene) else "Use Export Level once first"

    @classmethod
    def description(cls, context: Any, _properties: Any) -> str:
        path = remembered.settings_of(context.scene).get("filepath")
        return f"Write the level to {path}, with the same settings" if path else str(cls.__doc__)

    def invoke(self, context: Any, event: Any) -> Any:
        self.is_interactive = True
        if remembered.is_own(context.scene):
            return self.execute(context)
        return context.window_manager.invoke_confirm(
            self,
            event,
            title=f"Replace {remembered.path_of(context.scene)}?",
            message="It was exported from another .blend file or scene.",
            confirm_text="Replace",
        )

    def steps(self, context: Any) -> Any:
        from ...export import level

        settings = remembered.settings_of(context.scene)
        path, names = remembered.path_of(context.scene), remembered.object_names_of(context.scene)
        if level.is_another_file(path):
            raise TussockError(
                f"{path} is no longer a level of Tussock's. Use Export Level to replace it."
            )
        objects = {obj.name_full: obj for obj in context.scene.objects}
        if missing := quoted(name for name in names or () if name not in objects):
            raise TussockError(
                f"The last export had only some objects, and these are gone: {missing}. Select "
                "the objects, and use Export Level."
            )
        chosen = None if names is None else [objects[name] for name in names]
        return self.start(context, path, settings, chosen)
