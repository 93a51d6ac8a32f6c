"""Has the viewport evaluate objects in the detail that a render would.

Python gets a render's dependency graph only by rendering, which would replace the artist's Render
Result and run their handlers. So each viewport setting takes its render value for a while.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import bpy

from ..blender import animation
from ..blender.nodes.groups import ROLE
from ..blender.temporary import TemporaryEdits
from .foliage_marks import is_foliage
from .meshes import SURFACE_TYPES
from .render_visibility import unused_by_renders

DETAILS = ("render", "viewport")

# Each viewport setting, with the setting that a render uses instead.
_MODIFIERS = {
    "SUBSURF": ("levels", "render_levels"),
    "MULTIRES": ("levels", "render_levels"),
    "SCREW": ("steps", "render_steps"),
    "OCEAN": ("viewport_resolution", "resolution"),
}
_PARTICLES = {"child_percent": "rendered_child_count", "display_step": "render_step"}
SIMPLIFY = {
    "simplify_subdivision": "simplify_subdivision_render",
    "simplify_child_particles": "simplify_child_particles_render",
}


class Difference(NamedTuple):
    """A property that the viewport goes by, and the value that would match a render."""

    owner: Any
    name: str
    value: Any


def apply(changes: TemporaryEdits, scene: Any, objects: Iterable[Any]) -> None:
    """Gives the objects their render settings until `changes` ends. Simulations keep their own."""
    found = {
        each
        for obj, differences in by_object(scene, objects)
        if not is_simulating(scene, obj)
        for each in differences
    }
    # Whatever is evaluated again has its keys evaluated too.
    changes.keep_unkeyed(animation.blocks() if found else [])
    # From 5.2, muting a node is not enough to have its tree evaluated again.
    trees = {each.owner.id_data for each in found if each.name == "mute"}
    for tree in trees:
        changes.callback(tree.update_tag)
    for each in found:
        changes.override(*each)
    for tree in trees:
        tree.update_tag()


def by_object(scene: Any, objects: Iterable[Any]) -> Iterator[tuple[Any, list[Difference]]]:
    """Yields each object whose viewport and render settings differ, with the differences.

    An object that no render uses, such as a hidden collider, has only the shape that the viewport
    shows. Its scatters still get their full density.
    """
    trees: dict[Any, list[Difference]] = {}
    differing = {}
    for obj in (each for each in objects if each.type != "EMPTY" or each.modifiers):
        every = (*_of_data(obj), *_of_modifiers(obj, scene.render, trees))
        if found := [each for each in every if getattr(each.owner, each.name) != each.value]:
            differing[obj] = found
    for obj in unused_by_renders(scene, differing):
        differing[obj] = list(filter(_adds_instances, differing[obj]))
    return ((obj, found) for obj, found in differing.items() if found)


def is_simulating(scene: Any, obj: Any) -> bool:
    """Whether the object's shape comes from an unbaked cache, which any change would throw away."""
    caches = (cache for modifier in obj.modifiers for cache in _point_caches(modifier))
    return any(not each.is_baked and each.frame_start < scene.frame_current for each in caches)


def _point_caches(modifier: Any) -> list[Any]:
    if not modifier.show_viewport:
        return []
    if modifier.type in ("CLOTH", "SOFT_BODY"):
        return [modifier.point_cache]
    if modifier.type == "DYNAMIC_PAINT" and modifier.canvas_settings:
        return [surface.point_cache for surface in modifier.canvas_settings.canvas_surfaces]
    if modifier.type == "PARTICLE_SYSTEM":
        system = modifier.particle_system
        is_hair, physics = system.settings.type == "HAIR", system.settings.physics_type
        if system.use_hair_dynamics if is_hair else physics not in ("NO", "KEYED"):
            return [system.point_cache]
    return []


def _adds_instances(difference: Difference) -> bool:
    owner = difference.owner
    if isinstance(owner, bpy.types.NodesModifier | bpy.types.ParticleSystemModifier):
        return bool(difference.value)
    return isinstance(owner, bpy.types.Node | bpy.types.ParticleSettings)


def _of_data(obj: Any) -> Iterator[Difference]:
    data = obj.data
    if obj.type in SURFACE_TYPES and obj.show_instancer_for_render:
        yield Difference(obj, "show_instancer_for_viewport", True)
    if obj.type == "META":
        yield Difference(data, "resolution", data.render_resolution)
    elif obj.type in ("CURVE", "SURFACE", "FONT"):
        for name in "resolution_u", "resolution_v":
            if value := getattr(data, f"render_{name}"):
                # Setting the curve's resolution would overwrite each spline's.
                owners = [data] if obj.type == "FONT" else data.splines
                yield from (Difference(each, name, value) for each in owners)


def _of_modifiers(
    obj: Any, render: Any, trees: dict[Any, list[Difference]]
) -> Iterator[Difference]:
    for modifier in obj.modifiers:
        group = modifier.node_group if modifier.type == "NODES" else None
        if is_foliage(modifier):
            # The callers put plants at rest themselves.
            continue
        yield Difference(modifier, "show_viewport", modifier.show_render)
        if not modifier.show_render:
            continue
        if modifier.type in _MODIFIERS:
            name, rendered = _MODIFIERS[modifier.type]
            yield Difference(modifier, name, getattr(modifier, rendered))
        if modifier.type == "PARTICLE_SYSTEM":
            yield from _of_particles(modifier.particle_system.settings)
        if render.use_simplify and modifier.type in ("SUBSURF", "MULTIRES", "PARTICLE_SYSTEM"):
            yield from (Difference(render, k, getattr(render, v)) for k, v in SIMPLIFY.items())
        if group and ROLE not in group:
            yield from _of_tree(group, trees)


def _of_particles(settings: Any) -> Iterator[Difference]:
    if settings.render_type in ("OBJECT", "COLLECTION"):
        yield Difference(settings, "display_percentage", 100)
        yield Difference(settings, "display_method", "RENDER")
        if settings.child_type != "NONE":
            yield from (
                Difference(settings, k, getattr(settings, v)) for k, v in _PARTICLES.items()
            )


def _of_tree(tree: Any, known: dict[Any, list[Difference]]) -> list[Difference]:
    if tree not in known:
        known[tree] = found = []
        for node in tree.nodes:
            if node.bl_idname == "GeometryNodeIsViewport" and node.outputs[0].is_linked:
                # A muted Is Viewport node gives False.
                found.append(Difference(node, "mute", True))
            elif inner := getattr(node, "node_tree", None):
                found += _of_tree(inner, known)
    return known[tree]
