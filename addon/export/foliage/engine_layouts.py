"""Packs the plants' vertex data for each engine's shader. docs/shader.md has the layouts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints
from ...foliage.nodes.rest_pose import USUAL_HEIGHT

# A colour holds 0 to 1, and no plant's pace is above this.
_FASTEST = 1.5


class ArchData(NamedTuple):
    """The columns of a rig that only an arching plant has, and its species' Branch Sway."""

    offset: Floats
    branch: Floats
    leaf: Floats
    phases: Ints
    sway: float


class VertexData(NamedTuple):
    """An entry for each vertex. Vectors are (v, 3), in the mesh's own space.

    `axis` is one unit long in the world, for a middling instance.
    """

    pin: Floats
    luck: Floats
    pace: Floats
    plant: Floats
    root: Floats
    arm: Floats
    axis: Floats
    arch: ArchData | None = None


class Packed(NamedTuple):
    """A colour (v, 3) or (v, 4), if the layout has one, and UVs (v, 2 * sets).

    `arch` has the sizes by which an arching plant's vectors are packed, and its sway.
    """

    color: Floats | None
    uvs: Floats
    arch: list[float] | None = None


def phase_and_pace(luck: Floats, pace: Floats) -> Floats:
    """Returns (n, 2) values from 0 to 1, as the shader takes them."""
    return np.column_stack([luck * 0.5 + 0.5, pace / _FASTEST])


def generic(data: VertexData, axes: Floats) -> Packed:
    root, arm, axis = (each @ axes.T for each in (data.root, data.arm, data.axis))
    color = np.column_stack([data.pin, phase_and_pace(data.luck, data.pace)]).clip(0, 1)
    packed_axis = _octahedral(axis, 1023) @ (2048, 1)
    packed = Packed(color, np.column_stack([root, data.plant, arm, packed_axis]))
    return _with_arch(packed, data.arch, axes, np.zeros(len(root)))


def godot(data: VertexData, axes: Floats) -> Packed:
    """Godot has one colour, which stays the artist's."""
    color, uvs, arch = generic(data, axes)
    assert color is not None
    uvs[:, 3] = color[:, 0]
    if arch is None:
        return Packed(None, np.hstack([uvs, color[:, 1:]]))
    # Godot has no further set, so the phase and the pace share the spare value.
    uvs[:, 11] = np.rint(color[:, 1:] * (255, 65535)) @ (65536, 1)
    return Packed(None, uvs, arch)


def unity(data: VertexData, positions: Floats, unit: float) -> Packed:
    return _in_three_sets(data, positions, unit, np.array((-1.0, 1.0, 1.0)))


def unreal(data: VertexData, positions: Floats, unit: float) -> Packed:
    packed = _in_three_sets(data, positions, unit, np.array((100.0, -100.0, 100.0)))
    # The importer turns each V into 1 - V.
    packed.uvs[:, 1::2] = 1 - packed.uvs[:, 1::2]
    return packed


def _in_three_sets(data: VertexData, positions: Floats, unit: float, signs: Floats) -> Packed:
    """Every value is small, so half floats hold it, and none changes if an importer moves a mesh.

    `signs` take a vector in metres to the mesh space that the engine's importer makes.
    """
    factors = signs * unit
    codes = _octahedral(data.axis * factors, 127)
    folded = codes / 127 - 1
    heights = 1 - np.abs(folded).sum(axis=1, keepdims=True)
    axes = np.hstack([folded + np.minimum(heights, 0) * np.where(folded < 0, -1, 1), heights])
    # From the root to the nearest point of the base, which is across the axis.
    offsets = (positions - data.arm - data.root) * factors
    units = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    rises = (offsets * units).sum(axis=1, keepdims=True)
    offsets -= units * rises
    longest = (np.abs(axes) * (1, 1.001, 1.002)).argmax(axis=1)
    kept = np.take_along_axis(offsets, np.array([(1, 2), (0, 2), (0, 1)])[longest], axis=1)
    # An engine has no data for each instance, so the shader takes the pace from the scaled height.
    metres = USUAL_HEIGHT / np.maximum(data.pace, 1e-3) ** 2
    plant_heights = metres / unit * np.linalg.norm(data.axis * factors, axis=1)
    color = np.column_stack([data.pin, data.luck * 0.5 + 0.5, codes / 255]).clip(0, 1)
    packed = Packed(color, np.column_stack([data.arm * factors, plant_heights, kept]))
    return _with_arch(packed, data.arch, np.diag(factors), rises[:, 0])


def _with_arch(packed: Packed, arch: ArchData | None, axes: Floats, spare: Floats) -> Packed:
    """Adds two UV sets: three vectors as integers of 24 bits, and then `spare`."""
    if arch is None:
        return packed
    words, sizes = [], []
    for vectors, bits, phase in (
        (arch.offset @ axes.T, 8, 0),
        (arch.branch @ axes.T, 7, arch.phases % 8),
        (arch.leaf @ axes.T, 6, arch.phases // 8),
    ):
        sizes.append(size := float(np.abs(vectors).max()))
        # Square roots keep the steps small near a pivot, and zero is exact.
        shares = np.sign(vectors) * np.sqrt(np.abs(vectors) / (size or 1))
        steps = np.rint((shares + 1) * (2 ** (bits - 1) - 1))
        words.append(steps @ 2.0 ** (24 - bits * np.arange(1, 4)) + phase)
    return Packed(packed.color, np.column_stack([packed.uvs, *words, spare]), [*sizes, arch.sway])


def _octahedral(directions: Floats, steps: int) -> Floats:
    """Returns each direction as two integers from 0 to twice `steps`."""
    sums = np.abs(directions).sum(axis=1, keepdims=True)
    flat, below = directions[:, :2] / np.maximum(sums, 1e-30), directions[:, 2:] < 0
    flat = np.where(below, (1 - np.abs(flat[:, ::-1])) * np.where(flat < 0, -1, 1), flat)
    return np.asarray(np.rint((flat + 1) * steps))
