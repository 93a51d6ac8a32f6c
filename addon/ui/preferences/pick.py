"""The Pick tool's settings. The marquee shares the settings for alpha and glass."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

from .saving import changed


class TussockPickSettings(bpy.types.PropertyGroup):
    alpha_mode: EnumProperty(
        name="Alpha",
        description="When clicks pass through the transparent parts of materials",
        items=(
            ("AUTO", "As Shown", "Wherever this viewport's shading lets you see through"),
            ("ON", "Always", "As the materials render, whatever the viewport draws"),
            ("OFF", "Never", "Every face counts as solid"),
        ),
        update=changed,
    )
    alpha_threshold: FloatProperty(
        name="Threshold",
        description="Clicks pass through whatever has less alpha than this. As Shown uses "
        "Blender's own cut-off in Solid shading",
        default=0.5,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        update=changed,
    )
    skip_glass: BoolProperty(
        name="Skip Glass",
        description="Clicks pass through materials that are mostly glass",
        update=changed,
    )
    against: EnumProperty(
        name="Shape",
        description="What a click must meet",
        items=(
            ("SURFACE", "Surface", "The faces themselves"),
            ("BOX", "Box", "Each object's bounding box, so a click through a hole also selects"),
            ("SPHERE", "Sphere", "Each object's bounding sphere"),
        ),
        update=changed,
    )
    method: EnumProperty(
        name="Method",
        description="How a click finds the surface",
        items=(
            ("AUTO", "Automatic", "Whichever is fastest for the job"),
            ("OCTREE", "Octree", "Follow a ray. This needs no graphics card"),
            ("GPU", "GPU", "Draw the whole scene's ids offscreen"),
            ("HYBRID", "Hybrid", "Draw only what the octree finds near the mouse"),
        ),
        update=changed,
    )
    radius: IntProperty(
        name="Radius",
        description="How far a click may miss a thin blade or wire and still pick it",
        min=0,
        max=50,
        subtype="PIXEL",
        update=changed,
    )
    highlight: EnumProperty(
        name="Highlight",
        description="What lights up under the mouse",
        items=(
            ("OBJECT", "Object", "The object and all of its instances"),
            ("INSTANCE", "Instance", "The scattered instance under the mouse, or else the object"),
            ("FACE", "Face", "The face under the mouse"),
            ("NONE", "Nothing", "Do no work until a click"),
        ),
        default="INSTANCE",
        update=changed,
    )
    align_cursor: BoolProperty(
        name="Align 3D Cursor",
        description="When placing the 3D cursor, turn its Z axis to the surface's normal",
        update=changed,
    )
    show_gizmo: BoolProperty(
        name="Gizmo",
        description="Show handles to move, turn and scale the highlighted plants",
        default=True,
        update=changed,
    )
    show_octree: BoolProperty(
        name="Show Octree", description="Draw the index's boxes in the viewport", update=changed
    )
    octree_level: EnumProperty(
        name="Tree",
        description="Which of the index's two levels to draw",
        items=(
            ("SCENE", "Scene", "The tree over all objects and instances"),
            ("MESH", "Active Mesh", "The tree over the active object's triangles"),
        ),
        update=changed,
    )
    octree_depth: IntProperty(
        name="Depth",
        description="How many steps below the root the boxes lie",
        default=2,
        min=0,
        max=16,
        update=changed,
    )
