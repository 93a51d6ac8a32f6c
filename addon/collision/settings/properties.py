"""What a .blend file stores for collision, as described in docs/formats.md."""

from typing import Any, cast

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...core.errors import TussockError
from ..model.groups import ALL_COLLIDE

FORMAT_VERSION = 2
# The value of `before_preview` for an object that had no rigid body of its own.
ADDED_BY_PREVIEW = "added"

_OVERRIDABLE: Any = {"override": {"LIBRARY_OVERRIDABLE"}, "options": set()}


def _items(*entries: tuple[str, str, str]) -> list[Any]:
    """Numbers an enum's items. Files store the numbers, so new entries must go last."""
    return [(*entry, number) for number, entry in enumerate(entries)]


BODY_ITEMS = _items(
    ("STATIC", "Static", "Never moves"),
    ("KINEMATIC", "Kinematic", "The game moves it, and nothing pushes it back"),
    ("DYNAMIC", "Dynamic", "Falls and is pushed"),
)
SHAPE_ITEMS = _items(
    ("AUTO", "Automatic", "The mesh, or convex for a trigger or a dynamic body. An empty is a box"),
    ("BOX", "Box", "The object's bounds"),
    ("SPHERE", "Sphere", "As wide as the longest side of the bounds"),
    ("CAPSULE", "Capsule", "Along the longest side of the bounds"),
    ("CONVEX", "Convex", "The hull round the vertices"),
    ("MESH", "Mesh", "The triangles. Not for triggers or dynamic bodies"),
    ("NONE", "Children Only", "A body whose shapes are its child colliders"),
)
INSTANCE_ITEMS = _items(
    ("AUTO", "Automatic", "These settings if this object has no surface, or else their own"),
    ("OWN", "Their Own Settings", "Only instances of colliders collide"),
    ("THESE", "These Settings", "The instances take this object's group and body"),
    ("NONE", "No Collision", "None of the instances collide"),
)
WEIGHT_ITEMS = _items(
    ("NONE", "Engine's Default", "The game decides"),
    ("MASS", "Mass", "The same mass at any size"),
    ("DENSITY", "Density", "The mass follows the shapes' volume"),
)
BROAD_PHASE_ITEMS = _items(
    ("SAP", "SAP", "Sweep and prune. Good when most bodies sleep"),
    ("MBP", "MBP", "Multi box pruning, in regions that you place"),
    ("ABP", "ABP", "Automatic box pruning"),
    ("PABP", "PABP", "Parallel automatic box pruning, which is PhysX's default"),
    ("GPU", "GPU", "On an NVIDIA graphics card"),
)
OUT_OF_BOUNDS_ITEMS = _items(
    ("DELETE", "Delete", "The game removes a body that leaves every region"),
    ("DISABLE", "Disable", "The game stops simulating a body that leaves every region"),
    ("MOVE_BACK", "Move Back", "The game returns a body that leaves every region"),
)


def _needs_version_2(settings: Any, _context: Any) -> None:
    """Data that uses nothing new keeps version 1, which the first release can still read."""
    settings.version = max(settings.version, 2)


_NEW: Any = _OVERRIDABLE | {"update": _needs_version_2}


def _budget(name: str, what: str) -> Any:
    return IntProperty(
        name=name,
        description=f"Check warns past this many {what}. 0 is no limit",
        min=0,
        **_OVERRIDABLE,
    )


class TussockPhysicsMaterial(bpy.types.PropertyGroup):
    version: IntProperty(default=2)
    is_physics: BoolProperty()
    friction: FloatProperty(
        name="Friction",
        description="How much the surface grips: about 0.05 for ice, and 1 for rubber",
        default=0.5,
        min=0,
        max=100,
        soft_max=2,
        options=set(),
    )
    bounce: FloatProperty(
        name="Bounce",
        description="The share of its speed that a body keeps after hitting the surface",
        min=0,
        max=1,
        subtype="FACTOR",
        options=set(),
    )


class TussockColliderPart(bpy.types.PropertyGroup):
    object: PointerProperty(type=bpy.types.Object)


class TussockLastFit(bpy.types.PropertyGroup):
    kind: StringProperty()
    is_automatic: BoolProperty()
    is_partial: BoolProperty()
    members: StringProperty()
    digest: StringProperty()
    gaps: FloatVectorProperty(size=2)
    tolerance: FloatProperty()
    size: FloatProperty()


class TussockCollisionGroup(bpy.types.PropertyGroup):
    title: StringProperty()
    key: StringProperty()
    bit: IntProperty(min=0, max=31)
    color: FloatVectorProperty(
        name="Color",
        description="The group's colour in the overlay",
        subtype="COLOR_GAMMA",
        min=0,
        max=1,
        options=set(),
    )
    aliases: StringProperty()
    # The engine that the group came from. Its next import may rename or remove the group.
    engine: StringProperty()


class TussockCollisionScene(bpy.types.PropertyGroup):
    version: IntProperty(default=1)
    groups: CollectionProperty(type=TussockCollisionGroup)
    active_index: IntProperty(name="Group", description="The group to edit", options=set())
    matrix: StringProperty(default=ALL_COLLIDE)
    broad_phase: EnumProperty(
        name="Broad Phase",
        description="How PhysX finds the bodies that are near each other",
        items=BROAD_PHASE_ITEMS,
        default="PABP",
        **_OVERRIDABLE,
    )
    out_of_bounds: EnumProperty(
        name="Out of Bounds",
        description="What the game does with a body that leaves every region",
        items=OUT_OF_BOUNDS_ITEMS,
        default="DISABLE",
        **_OVERRIDABLE,
    )
    limits_selecting: BoolProperty(
        name="Query Groups Only",
        description="The Pick tool and the marquee see only the colliders that a game's ray for "
        "these groups would hit",
        options=set(),
    )
    in_gltf: BoolProperty(
        name="Tussock Collision",
        description="Give each collider its group and filter words as extras, and keep hidden ones",
        options=set(),
    )
    max_shapes: _budget("Shapes in All", "shapes in the level")
    max_shapes_a_body: _budget("Shapes a Body", "shapes on one body")
    max_points_a_body: _budget("Points a Body", "points in one body's hulls and meshes")
    # Parts that were made in this scene have this in `made_in`.
    key: StringProperty()
    selecting_groups: StringProperty()
    is_previewing: BoolProperty()
    made_rigid_body_world: BoolProperty()


class TussockCollider(bpy.types.PropertyGroup):
    version: IntProperty(default=1)
    group: StringProperty(**_OVERRIDABLE)
    opts_out: BoolProperty(**_OVERRIDABLE)
    body: EnumProperty(
        name="Body", description="How the body moves", items=BODY_ITEMS, **_OVERRIDABLE
    )
    shape: EnumProperty(
        name="Shape", description="What the engine tests", items=SHAPE_ITEMS, **_OVERRIDABLE
    )
    trigger: BoolProperty(
        name="Trigger", description="Report what enters the shape, and stop nothing", **_OVERRIDABLE
    )
    ignores: StringProperty(**_OVERRIDABLE)
    query_groups: StringProperty(**_OVERRIDABLE)
    user_word: IntProperty(**_OVERRIDABLE)
    instances: EnumProperty(
        name="Instances",
        description="Which settings apply to what this object places or scatters",
        items=INSTANCE_ITEMS,
        **_OVERRIDABLE,
    )
    radius: FloatProperty(min=0, **_NEW)
    height: FloatProperty(min=0, **_NEW)
    offset: FloatVectorProperty(
        name="Offset",
        description="Moves the shape, in the object's own space",
        subtype="TRANSLATION",
        **_NEW,
    )
    material: PointerProperty(
        name="Material",
        description="The surface's friction and bounce",
        type=bpy.types.Material,
        poll=lambda _, material: material.tussock_collision.is_physics,
        **_NEW,
    )
    weight: EnumProperty(
        name="Weight", description="What sets the body's mass", items=WEIGHT_ITEMS, **_NEW
    )
    mass: FloatProperty(
        name="Kilograms", description="The body's mass", default=10, min=1e-4, max=1e9, **_NEW
    )
    density: FloatProperty(
        name="kg/m³",
        description="About 600 for wood, 1,000 for water and 2,500 for stone",
        default=600,
        min=1e-4,
        max=1e9,
        **_NEW,
    )
    # A part is a child whose shape replaces its parent's. The parent's list has them linked and
    # appended with it, and shares them with the parent's copies.
    is_part: BoolProperty(update=_needs_version_2)
    parts: CollectionProperty(type=TussockColliderPart)
    made_in: StringProperty()
    as_fitted: StringProperty()
    fitted_places: FloatVectorProperty(size=24)
    is_adopted: BoolProperty()
    fitted_faces: StringProperty()
    last_fit: PointerProperty(type=TussockLastFit)
    is_region: BoolProperty(**_OVERRIDABLE)
    is_grid_cell: BoolProperty()
    before_preview: StringProperty(**_OVERRIDABLE)
    # Blender renames what an import makes if the name is taken or too long.
    imported_as: StringProperty()


class TussockCollisionCollection(bpy.types.PropertyGroup):
    version: IntProperty(default=1)
    group: StringProperty(**_OVERRIDABLE)
    is_aggregate: BoolProperty(
        name="Aggregate",
        description="The collection's bodies are one entry in the broad phase",
        **_OVERRIDABLE,
    )
    self_collision: BoolProperty(
        name="Self-Collision",
        description="The aggregate's bodies collide with each other",
        default=True,
        **_OVERRIDABLE,
    )
    imported_as: StringProperty()


_ON_TYPES = {
    "Scene": TussockCollisionScene,
    "Object": TussockCollider,
    "Collection": TussockCollisionCollection,
    "Material": TussockPhysicsMaterial,
}
_INNER = TussockCollisionGroup, TussockColliderPart, TussockLastFit


def stored(block: Any) -> Any:
    """Returns the collision settings of a scene, object, collection or material."""
    settings = block.tussock_collision
    if settings.version > FORMAT_VERSION:
        raise TussockError(
            f'"{block.name}" has collision settings from a newer Tussock. Update Tussock.'
        )
    return settings


def is_editable(block: Any) -> bool:
    override = block.override_library
    return not block.library and not (override and override.is_system_override)


def editable(block: Any) -> Any:
    if not is_editable(block):
        raise TussockError(
            f'"{block.name}" is linked from another file. Make an editable library override first.'
        )
    return stored(block)


def register() -> None:
    for inner in _INNER:
        bpy.utils.register_class(inner)
    for name, settings_type in _ON_TYPES.items():
        bpy.utils.register_class(settings_type)
        pointer = cast(Any, PointerProperty)(type=settings_type, override={"LIBRARY_OVERRIDABLE"})
        getattr(bpy.types, name).tussock_collision = pointer


def unregister() -> None:
    for name, settings_type in _ON_TYPES.items():
        del getattr(bpy.types, name).tussock_collision
        bpy.utils.unregister_class(settings_type)
    for inner in _INNER:
        bpy.utils.unregister_class(inner)
