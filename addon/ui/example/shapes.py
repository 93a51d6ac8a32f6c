"""Ribbons, tubes and lumps as arrays, and the mesh that joins them as islands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender import mesh_arrays
from ...core.arrays import Floats, Ints
from . import palette


class Piece(NamedTuple):
    """`faces` has four corners a row, and a triangle repeats one. Each point has one UV."""

    points: Floats
    faces: Ints
    uvs: Floats
    material_index: int = 0


def mesh(name: str, pieces: Sequence[Piece], *materials: Any, is_smooth: bool = True) -> Any:
    firsts = np.cumsum([0, *(len(piece.points) for piece in pieces)])
    faces = np.concatenate([piece.faces + firsts[index] for index, piece in enumerate(pieces)])
    is_corner = faces != np.roll(faces, 1, axis=1)
    corners, sizes = faces[is_corner].astype(np.int32), is_corner.sum(axis=1)
    points = np.concatenate([piece.points for piece in pieces], dtype=np.float32)
    uvs = np.concatenate([piece.uvs for piece in pieces], dtype=np.float32)
    slots = np.repeat([p.material_index for p in pieces], [len(p.faces) for p in pieces])

    data: Any = bpy.data.meshes.new(name)
    data.vertices.add(len(points))
    data.vertices.foreach_set("co", points.ravel())
    data.loops.add(len(corners))
    mesh_arrays.set_values(data.attributes[".corner_vert"], corners)
    data.polygons.add(len(faces))
    mesh_arrays.write(data.polygons, "loop_start", np.cumsum(sizes) - sizes, np.uint32)
    data.update(calc_edges=True)
    data.uv_layers.new(name="UVMap").uv.foreach_set("vector", uvs[corners].ravel())
    for material in materials:
        data.materials.append(material)
    if slots.any():
        mesh_arrays.set_values(data.attributes.new("material_index", "INT", "FACE"), slots)
    if not is_smooth:
        data.shade_flat()
    return data


def set_attribute(data: Any, name: str, values: Floats) -> None:
    attribute = data.attributes.new(name, "FLOAT", "POINT")
    attribute.data.foreach_set("value", values.astype(np.float32).ravel())


def sheet(rows: Floats, uvs: Floats, is_ring: bool = False) -> Piece:
    """Spans faces over (rows, columns, 3) points. A row that has no width becomes one point."""
    is_own = np.ones(rows.shape[:2], bool)
    is_own[:, 1:] = (rows != rows[:, :1]).any(axis=(1, 2))[:, None]
    at = np.cumsum(is_own).reshape(is_own.shape) - 1
    if is_ring:
        at = np.hstack([at, at[:, :1]])
    faces = np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], -1).reshape(-1, 4)
    return Piece(rows[is_own], faces, uvs[is_own])


def arc(start: Any, turn: float, length: float, tilts: Any, segments: int) -> Floats:
    """Returns a line that heads `turn` about Z, and whose tilt from +Z goes through `tilts`."""
    tilt = np.interp(np.linspace(0, 1, segments), np.linspace(0, 1, len(tilts)), tilts)
    steps = np.stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)], 1)
    return np.cumsum(np.vstack([start, steps * length / segments]), axis=0)


def ribbon(line: Floats, turn: float, widths: Any, gradient: str, reach: float = 1.0) -> Piece:
    """Returns a strip along a line that heads `turn`. Its end is `reach` up the gradient."""
    along, across = np.linspace(0, 1, len(line)), np.array([0.0, 1.0])
    sideways = np.outer(across - 0.5, (-np.sin(turn), np.cos(turn), 0))
    rows = line[:, None] + _spread(widths, along)[:, None, None] * sideways
    return sheet(rows, palette.uvs(gradient, across, reach * along[:, None]))


def tube(line: Any, radii: Any, sides: int, gradient: str, shades: Any = (0, 1)) -> Piece:
    """Returns a tube that is closed where a radius is 0. `shades` are places in the gradient."""
    line = np.asarray(line, float)
    along, around = np.linspace(0, 1, len(line)), (np.arange(sides) + 0.5) / sides
    ahead = np.gradient(line, axis=0)
    ahead[~ahead.any(axis=1)] = line[-1] - line[0]
    ahead = unit(ahead)
    # The axis that the line follows least cannot flip the rings.
    axis = np.eye(3)[np.abs(ahead).max(axis=0).argmin()]
    first = unit(axis - ahead * (ahead @ axis)[:, None])
    angles = 2 * np.pi * around[:, None]
    ring = first[:, None] * np.cos(angles) + np.cross(ahead, first)[:, None] * np.sin(angles)
    rows = line[:, None] + _spread(radii, along)[:, None, None] * ring
    return sheet(rows, palette.uvs(gradient, around, _spread(shades, along)[:, None]), is_ring=True)


def beam(start: Any, end: Any, width: float, shades: Any = (0.4, 0.7)) -> Piece:
    radius = width / np.sqrt(2)
    return tube([start, start, end, end], (0, radius, radius, 0), 4, "wood", shades)


def lump(size: Any, rings: int, sides: int, seed: int) -> Piece:
    """Returns a closed stone: a ball about the origin, with some sides cut flat."""
    angles = np.linspace(0, np.pi, rings)
    radii = np.r_[0, np.sin(angles[1:-1]), 0]
    ball = tube(np.outer(-np.cos(angles), (0, 0, 1)), radii, sides, "stone")
    points, random = ball.points, np.random.default_rng(seed)
    points += random.uniform(-1, 1, points.shape) / sides
    for normal in unit(random.normal(size=(18, 3))):
        points -= np.outer((points @ normal - random.uniform(0.55, 0.8)).clip(0), normal)
    shades = 0.5 + 0.5 * points[:, 2] + random.uniform(-0.12, 0.12, len(points))
    return Piece(points * size, ball.faces, palette.uvs("stone", points[:, 0], shades))


def unit(vectors: Floats) -> Floats:
    result: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return result


def _spread(values: Any, along: Floats) -> Floats:
    result: Floats = np.interp(along, np.linspace(0, 1, len(values)), values)
    return result
