"""The models in ../shared/assets, which other people made."""

import bpy
import numpy as np

from blender_tests import brute_force
from tools import plants, scenery

TREE, BLEND_MODES = "tree_lowpoly/scene.gltf", "AlphaBlendModeTest/AlphaBlendModeTest.glb"
FOX, SPOT = "Fox/Fox.glb", "spot/spot_triangulated.obj"
GRASS, MASK = "eztree_grass/grass.glb", "alpha_mask/01_alpha_mask.gltf"
FLOWER = "eztree_flower_white/flower_white.glb"
ALL = (
    *(TREE, BLEND_MODES, FOX, SPOT, GRASS, MASK),
    FLOWER,
    "gn_nested_instances/gn_nested_instances.blend",
    "gpu_instancing/24_gpu_instancing.gltf",
    "kaykit_wall_gated/wall_gated.glb",
)


def camera_on_everything(direction, **settings):
    corners = []
    for _, matrix, triangles, _ in brute_force.Scene().placed:
        extremes = np.array([triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))])
        corners.append(extremes @ matrix[:3, :3].T + matrix[:3, 3])
    low, high = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
    centre, size = (low + high) / 2, (high - low).max()
    location = centre + np.array(direction) * size * 1.5
    return scenery.camera(location, centre, clip_end=size * 9, ortho_scale=size, **settings)


def play_run(frame):
    """Put the Fox in mid-run."""
    animation = bpy.data.objects["fox"].find_armature().animation_data
    animation.action = next(a for a in bpy.data.actions if a.name.startswith("Run"))
    if hasattr(animation, "action_slot"):
        animation.action_slot = animation.action.slots[0]
    bpy.context.scene.frame_set(frame)


def fox_in_a_meadow(load):
    """It runs along -Y, from 3 at frame 1. Returns the scatter and the Fox's armature."""
    load(GRASS)
    tuft, kit = bpy.data.objects["Grass"], scenery.kit("Kit")
    tuft.data.transform(np.diag([0.2, 0.2, 0.22, 1]).tolist())
    tuft.users_collection[0].objects.unlink(tuft)
    kit.objects.link(tuft)
    ground = scenery.quad("Meadow", size=9)
    scenery.scatter_over(ground, 40, tuft)
    load(FOX)
    rig, parent_body = bpy.data.objects["fox"].find_armature(), scenery.add("Carrier")
    rig.parent, parent_body.scale = parent_body, [0.012] * 3
    play_run(1)
    plants.move(parent_body, {1: (0, 3, 0), 49: (0, -3, 0)})
    return ground, rig
