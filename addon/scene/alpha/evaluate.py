"""Works out a description's values at points on a mesh."""

from __future__ import annotations

import numpy as np

from ...core.arrays import Bools, Floats, Ints, Number
from ..meshes import MeshSource
from .expression import (
    ALPHA,
    OPERATIONS,
    Attribute,
    Backfacing,
    Operation,
    Ramp,
    Texel,
    Value,
    in_order,
    inputs_of,
)
from .images import Images


def work_out(step: Value, inputs: list[Number]) -> Number:
    """Evaluates a constant, operation or ramp from the values of its inputs."""
    if isinstance(step, Operation):
        return OPERATIONS[step.name][1](*inputs)
    if isinstance(step, Ramp):
        last = len(step.table) - 1
        index = inputs[0] * last if step.smooth else np.floor(inputs[0] * last)
        return np.interp(index, np.arange(last + 1), step.table)
    return step


class Points:
    """Points given by triangles (n,), corner weights (3, n) and whether seen from behind (n,)."""

    def __init__(
        self, mesh: MeshSource, images: Images, triangles: Ints, weights: Floats, behind: Bools
    ) -> None:
        self._mesh, self._images = mesh, images
        self._triangles, self._weights, self._behind = triangles, weights, behind
        self._known: dict[Value, Number] = {}
        self._layers: dict[tuple[str, str], Floats | None] = {}

    def evaluate(self, value: Value) -> Number:
        """Returns an (n,) array, or a float if the value is the same everywhere."""
        with np.errstate(all="ignore"):
            for step in in_order(value):
                if step not in self._known:
                    self._known[step] = self._work_out(step)
        return self._known[value]

    def _work_out(self, step: Value) -> Number:
        inputs = [self._known[each] for each in inputs_of(step)]
        match step:
            case Attribute():
                return self._attribute(step)
            case Texel():
                zeros = np.zeros(len(self._triangles))
                return self._images.sample(step, inputs[0] + zeros, inputs[1] + zeros)
            case Backfacing():
                return self._behind * 1.0
        return work_out(step, inputs)

    def _attribute(self, attribute: Attribute) -> Number:
        key = attribute.name, attribute.default
        if key not in self._layers:
            layer = self._mesh.layer(*key)
            self._layers[key] = layer and self._mesh.interpolate(
                layer, self._triangles, self._weights
            )
        values, channel = self._layers[key], attribute.channel
        if values is not None and channel < len(values):
            return values[channel]
        if channel == ALPHA:
            return 1.0
        return values[0] if values is not None and len(values) == 1 else 0.0
