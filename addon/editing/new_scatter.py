"""Makes an empty scatter, for plants that are painted or converted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .make_real import collection_for


@contextmanager
def beside(ground: Any, name: str) -> Iterator[Any]:
    """Yields a new object in the ground's collection. It is deleted again after an error."""
    mesh = bpy.data.meshes.new(name)
    scatter = bpy.data.objects.new(name, mesh)
    collection_for(ground).objects.link(scatter)
    context: Any = bpy.context
    space = context.space_data
    if space and space.type == "VIEW_3D" and space.local_view:
        context.view_layer.update()
        scatter.local_view_set(space, True)
    try:
        yield scatter
    except BaseException:
        bpy.data.batch_remove([scatter, mesh])
        raise
