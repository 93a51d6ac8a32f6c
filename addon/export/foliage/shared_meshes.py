"""Lets objects that are copies of one plant share a mesh, as the instances of a scatter do."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from ...foliage.nodes.modifier import SPEC
from ..plan import ExportPlan
from .engine_layouts import VertexData, phase_and_pace


class PlantCopies:
    """The exported objects with foliage whose mesh is also another such object's."""

    def __init__(self, plan: ExportPlan) -> None:
        plants = [obj for obj in plan.nodes if obj.type == "MESH" and SPEC.modifier_of(obj)]
        users = Counter(obj.data for obj in plants)
        self._objects = dict.fromkeys(obj for obj in plants if users[obj.data] > 1)
        self._variants: dict[Any, list[VertexData]] = defaultdict(list)

    def freeze_unmarked(self, plan: ExportPlan) -> None:
        """Drops the disabled modifiers of copies, since any modifier stops an exporter sharing."""
        for obj in self._objects:
            is_plain = not obj.data.shape_keys and not any(m.show_viewport for m in obj.modifiers)
            if is_plain and obj not in plan.meshes:
                plan.freeze(obj, obj)

    def share(self, obj: Any, data: VertexData) -> tuple[VertexData, list[float]] | None:
        """Returns the data for the shared mesh, and the `plant` property with what differs.

        Returns None for an object that is no copy, or has several plants.
        """
        if obj not in self._objects or np.ptp(data.plant):
            return None
        variants = self._variants[obj.data]
        shared = next((each for each in variants if _bend_alike(each, data)), None)
        if shared is None:
            variants.append(shared := data)
        timing = phase_and_pace(data.luck[:1], data.pace[:1])[0]
        return shared, [float(data.plant[0]), *timing.astype(float).round(7).tolist(), 1.0]


def _bend_alike(first: VertexData, second: VertexData) -> bool:
    """Allows for rounding, since each copy was measured at its own scale."""
    sways = {each.arch and each.arch.sway for each in (first, second)}
    if len(first.pin) != len(second.pin) or len(sways) > 1:
        return False
    slack = 1e-4 * float(np.abs(first.arm).max())
    axes = [each.axis[0] / max(np.linalg.norm(each.axis[0]), 1e-30) for each in (first, second)]
    return bool(
        np.allclose(axes[0], axes[1], rtol=0, atol=1e-3)
        and np.allclose(first.root[0], second.root[0], rtol=0, atol=slack)
        and np.allclose(first.pin, second.pin, rtol=0, atol=1e-3)
        and np.allclose(first.arm, second.arm, rtol=0, atol=slack)
    )
