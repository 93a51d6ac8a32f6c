"""Starts a GPU context in background mode. Run as a script, prints `STARTED` on success."""

import os
from typing import Any

import bpy

STARTED = "The GPU started."


def start() -> None:
    import gpu

    module: Any = gpu
    if hasattr(module, "init"):
        module.init()
    else:
        _render_nothing()


def _render_nothing() -> None:
    """Renders an empty scene. Without `gpu.init`, only a render creates a lasting context."""
    blender: Any = bpy
    images = set(blender.data.images)
    scene, camera = blender.data.scenes.new("Tussock"), blender.data.cameras.new("Tussock")
    eye = blender.data.objects.new("Tussock", camera)
    # The user's handlers must not run for this render.
    names = [n for n in dir(bpy.app.handlers) if n.startswith(("render_", "frame_", "depsgraph_"))]
    silenced = [
        (handlers, handlers[:]) for handlers in (getattr(bpy.app.handlers, n) for n in names)
    ]
    try:
        for handlers, _ in silenced:
            handlers.clear()
        scene.collection.objects.link(eye)
        scene.camera, scene.render.engine = eye, "BLENDER_WORKBENCH"
        scene.render.resolution_x = scene.render.resolution_y = 8
        blender.ops.render.render(scene=scene.name)
    finally:
        for handlers, before in silenced:
            handlers[:] = before
        blender.data.scenes.remove(scene)
        blender.data.batch_remove([eye, camera, *(set(blender.data.images) - images)])


if __name__ == "__main__":
    start()
    __import__("gpu").types.GPUTexture((1, 1))
    print(STARTED, flush=True)
    os._exit(0)
