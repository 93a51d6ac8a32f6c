"""The force that a modifier's fields and sources put on any points of the ground."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender import compat
from ...blender.nodes.tree import Socket, Tree
from ...blender.temporary import TemporaryEdits
from ...core.arrays import Floats
from ...core.errors import TussockError
from ...scene import render_detail
from .. import drivers, force_fields, modifier, readback, sources
from ..nodes import lists, motion, playback, probes
from ..nodes.modifier import SPEC
from ..settings import SETTINGS

# No finite force reaches the largest bend.
_MAX_BEND_SHARE = 0.95
_STRONGEST = 1e15


class SampledPlants(NamedTuple):
    """The roots (n, 3) in the world, and the median plant's measures."""

    roots: Floats
    height: float
    girth: float
    give: float


def read_plants(obj: Any) -> SampledPlants:
    with TemporaryEdits() as changes:
        # The game has the plants that a thinned viewport leaves out.
        render_detail.apply(changes, bpy.context.scene, [obj])
        mesh = readback.evaluated_mesh(readback.posed_plants(changes, obj))
        is_free = readback.column(mesh, "freedom") > 0 if len(mesh.vertices) else np.zeros(0, bool)
        if not is_free.any():
            raise TussockError(f'"{obj.name}" has no plants that can bend. Add some first.')
        measures = (readback.column(mesh, name)[is_free] for name in ("height", "girth", "give"))
        roots = readback.column(mesh, "position")[is_free].astype(np.float64)
        return SampledPlants(roots, *(float(np.median(each)) for each in measures))


class Sampler:
    """Reads the force at fixed points. Pushers leave trails, so read the frames in order."""

    def __init__(
        self, changes: TemporaryEdits, obj: Any, points: Floats, plants: SampledPlants
    ) -> None:
        self._modifier, self._give = SPEC.modifier_of(obj), plants.give
        mesh = changes.own(bpy.data.meshes.new("Samples"))
        mesh.vertices.add(len(points))
        mesh.attributes["position"].data.foreach_set("vector", points.astype(np.float32).ravel())
        self._probe = changes.link(changes.new_object("Samples", mesh))
        self._probe.use_simulation_cache = False
        spec = probes.sampler(self._lists(changes), self._follow, plants.height, plants.girth)
        changes.add_modifier(self._probe, changes.own(spec.new()), {})

    def read(self) -> Floats:
        """Returns (n, 3) forces. A press counts as the force that bends the median plant as far."""
        mesh = readback.evaluated_mesh(self._probe)
        forces, presses = (readback.column(mesh, name) for name in ("force", "press"))
        max_bend, stiffness = (
            compat.modifier_input(self._modifier, SETTINGS[key].name)
            for key in ("max_bend", "stiffness")
        )
        depths = np.linalg.norm(presses, axis=1, keepdims=True)
        rows = np.flatnonzero(depths > 1e-6)
        if len(rows):
            shares = (depths[rows] / max_bend).clip(0, 1)
            needed = np.arctanh(shares.clip(0, _MAX_BEND_SHARE)) * max_bend
            needed /= self._give * motion.give_at(stiffness)
            forces[rows] = forces[rows] * (1 - shares) + presses[rows] * (needed / depths[rows])
        return forces.clip(-_STRONGEST, _STRONGEST)

    def _lists(self, changes: TemporaryEdits) -> tuple[Any, Any]:
        """Returns the live groups of fields and sources, even while a bake plays in their stead."""
        group = self._modifier.node_group
        fields = force_fields.in_view_layer(bpy.context.view_layer)
        blowing = force_fields.list_for(fields, force_fields.collection_of(group))
        own = changes.own(modifier.list_of(group, lists.SOURCES).copy())
        for node in lists.members(own):
            if playback.SPEC.made(node.node_tree) or sources.is_deleted(node):
                drivers.remove_node(node)
        lists.connect(own)
        return changes.own(blowing), own

    def _follow(self, tree: Tree, key: str) -> Socket:
        """Returns a socket that a driver ties to the setting, which may be animated."""
        node = tree.node("ShaderNodeValue", label=key)
        is_lacking = compat.modifier_input(self._modifier, SETTINGS[key].name) is None
        if is_lacking or (
            key == "parting" and modifier.setting(self._modifier, "bending") == "Tilt"
        ):
            node[0].socket.default_value = 0
            return node[0]
        path = compat.input_path(self._modifier, SETTINGS[key].name)
        node[0].socket.driver_remove("default_value")
        drivers.follow(node[0].socket, self._modifier.id_data, path)
        return node[0]
