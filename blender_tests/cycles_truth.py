"""What Cycles shows at each pixel's centre."""

import bpy
import numpy as np

from tools import scenery


def _render(folder, width, height, samples):
    scene = bpy.context.scene
    scene.render.film_transparent = True
    scene.cycles.pixel_filter_type, scene.cycles.filter_width = "GAUSSIAN", 0.01
    scene.cycles.max_bounces = 0
    return scenery.render(folder / "truth.exr", width, height, samples)


def alphas(folder, size):
    return _render(folder, size, size, samples=128)[:, :, 3]


def positions(folder, width, height, threshold=0.5):
    """(height, width, 3) world positions of the first surface with that much alpha, or NaN.

    For the render, every material is rewired to glow with its position.
    """
    undo = []
    for material in bpy.data.materials:
        tree = material.node_tree
        output = tree.get_output_node("CYCLES").inputs["Surface"]
        undo.append((tree, output.links[0].from_socket, output))
        alpha = next(n for n in tree.nodes if n.type == "BSDF_PRINCIPLED").inputs["Alpha"]
        alpha = alpha.links[0].from_socket if alpha.links else alpha.default_value
        shown = scenery.node(
            tree, "ShaderNodeMath", {0: alpha, 1: threshold}, operation="GREATER_THAN"
        )
        position = scenery.node(tree, "ShaderNodeNewGeometry").outputs["Position"]
        glow = scenery.node(tree, "ShaderNodeVectorMath", {0: position, 1: (1000, 1000, 1000)})
        shaders = {
            0: shown,
            1: scenery.node(tree, "ShaderNodeBsdfTransparent"),
            2: scenery.node(tree, "ShaderNodeEmission", {"Color": glow}),
        }
        scenery.feed(output, scenery.node(tree, "ShaderNodeMixShader", shaders))
        material.cycles.emission_sampling = "NONE"
    pixels = _render(folder, width, height, samples=1)
    for tree, source, output in undo:
        tree.links.new(source, output)
    return np.where(pixels[:, :, 3:] > 0.5, pixels[:, :, :3] - 1000, np.nan)


def away_from_edges(positions):
    """The pixels whose four neighbours all miss, or all continue the same surface."""
    padded = np.pad(positions, ((1, 1), (1, 1), (0, 0)), mode="edge")
    around = np.array([padded[2:, 1:-1], padded[:-2, 1:-1], padded[1:-1, 2:], padded[1:-1, :-2]])
    bend = np.abs(around.mean(axis=0) - positions).max(axis=2)
    all_miss = np.isnan(around).all(axis=(0, 3)) & np.isnan(positions[:, :, 0])
    return all_miss | (bend < 2e-3 * np.nanmax(np.abs(positions)))
