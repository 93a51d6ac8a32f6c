"""The independent truth: Möller-Trumbore on every triangle of everything Blender lists."""

from typing import NamedTuple

import bpy
import numpy as np
from bl_ext.user_default.tussock.scene import species_table


def intersect(corners, origin, direction):
    """For (t, 3, 3) triangles: distances, inf for a miss, and how far inside the edges (t,)."""
    direction = np.asarray(direction, float) / np.linalg.norm(direction)
    a, b = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    offset, side = origin - corners[:, 0], np.cross(direction, b)
    lift, volume = np.cross(offset, a), (a * side).sum(axis=1)
    with np.errstate(all="ignore"):
        u, v = (offset * side).sum(axis=1) / volume, lift @ direction / volume
        distances = (b * lift).sum(axis=1) / volume
        inside = np.minimum(np.minimum(u, v), 1 - u - v)
    has_area = np.abs(volume) > 1e-12 * np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return np.where((inside >= 0) & (distances >= 0) & has_area, distances, np.inf), inside


class Truth(NamedTuple):
    distance: float
    name: str
    face: int
    inside: float
    doubt: float


class Scene:
    def __init__(self):
        self.placed, self.arching, meshes = [], set(), {}
        for entry in bpy.context.evaluated_depsgraph_get().object_instances:
            obj = entry.object
            if obj.type != "MESH" or not entry.show_self:
                continue
            owner = (entry.parent or obj).original
            # A limit that docs/species.md states: 5.2 hides such a copy's arrays from Python.
            is_made = entry.is_instance and obj.original == owner
            if is_made and obj.data.is_editmode and ".corner_vert" not in obj.data.attributes:
                continue
            if obj.data.as_pointer() not in meshes:
                meshes[obj.data.as_pointer()] = _triangles(obj)
            if species_table.POSE_OF in obj.data.attributes:
                self.arching.add(owner.name)
            corners, faces = meshes[obj.data.as_pointer()]
            if len(faces) and owner.visible_get():
                self.placed.append((owner.name, np.array(entry.matrix_world), corners, faces))
        spheres = {id(c): _sphere(c) for c, faces in meshes.values() if len(faces)}
        self.centres = np.array(
            [m[:3, :3] @ spheres[id(c)][0] + m[:3, 3] for _, m, c, _ in self.placed]
        ).reshape(-1, 3)
        self.radii = np.array(
            [np.linalg.norm(m[:3, :3], 2) * spheres[id(c)][1] for _, m, c, _ in self.placed]
        )

    def hits(self, origin, direction):
        unit = np.asarray(direction, float) / np.linalg.norm(direction)
        aside = np.linalg.norm(np.cross(self.centres - origin, unit), axis=1)
        found = []
        for place in np.flatnonzero(aside <= self.radii * 1.001):
            name, matrix, corners, faces = self.placed[place]
            placed = corners @ matrix[:3, :3].T + matrix[:3, 3]
            distances, inside = intersect(placed, origin, unit)
            found += [
                Truth(distances[i], name, faces[i], inside[i], _doubt(placed[i], unit))
                for i in np.flatnonzero(distances < np.inf)
            ]
        return sorted(found)

    def named(self, name, face):
        """A pose joins a plant's meshes, and a hit gives the face's number in its own mesh."""
        return name, -1 if name in self.arching else face

    def rays(self, count, seed):
        """From all round the scene. Most aim at a point on a triangle and the rest near one."""
        random = np.random.default_rng(seed)
        size = max(np.ptp(self.centres, axis=0).max(), self.radii.max())
        targets = []
        for number in range(count):
            place = random.integers(len(self.placed))
            _, matrix, corners, _ = self.placed[place]
            # By area, as a ray aimed at a degenerate triangle has no one right face.
            areas = np.linalg.norm(
                np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1
            )
            point = random.dirichlet([2, 2, 2]) @ random.choice(corners, p=areas / areas.sum())
            wobble = random.normal(size=3) * self.radii[place] * (number % 4 == 0)
            targets.append(matrix[:3, :3] @ point + matrix[:3, 3] + wobble)
        directions = random.normal(size=(count, 3))
        return np.array(targets) - directions * size, directions


def assert_agrees(picker, count=40, seed=0, tolerance=1e-4):
    """Every kind of ray query gives what brute force does. Returns how many rays hit."""
    scene = Scene()
    if not scene.placed:
        assert picker.ray_all((0, 0, 50), (0, 0, -1)) == []
        return 0
    origins, directions = scene.rays(count, seed)
    batch = picker.rays(origins, directions, alpha=None)
    for number, (origin, direction) in enumerate(zip(origins, directions, strict=True)):
        truth = scene.hits(origin, direction)
        found = picker.ray_all(origin, direction, alpha=None)
        nearest = picker.ray(origin, direction, alpha=None)
        assert sorted(scene.named(h.object.name, h.face) for h in found) == sorted(
            scene.named(t.name, t.face) for t in truth
        )
        for hit, true in zip(found, truth, strict=True):
            allowed = max(tolerance + 1e-5 * true.distance, true.doubt)
            assert abs(hit.distance - true.distance) <= allowed, (hit, true)
        assert picker.ray_any(origin, direction, alpha=None) == bool(truth)
        if not truth:
            assert nearest is None
            assert batch.distance[number] == np.inf
            continue
        assert nearest == found[0]
        assert abs(batch.distance[number] - nearest.distance) <= 1e-9 * (1 + nearest.distance)
        tied = [(h.object, h.face) for h in found if h.distance - nearest.distance < 1e-7]
        assert (batch.objects[batch.object[number]], batch.face[number]) in tied
    return int(np.isfinite(batch.distance).sum())


def _doubt(triangle, unit):
    """Blender rounds its matrices to float32, and a grazing ray magnifies that."""
    normal = np.cross(*(triangle[1:] - triangle[0]))
    rounding = 2 * np.finfo(np.float32).eps * np.abs(triangle).max()
    return rounding * np.linalg.norm(normal) / abs(normal @ unit)


def _triangles(obj):
    mesh = obj.to_mesh()
    points = np.empty(len(mesh.vertices) * 3, np.float32)
    mesh.vertices.foreach_get("co", points)
    vertices = np.empty(len(mesh.loop_triangles) * 3, np.int32)
    mesh.loop_triangles.foreach_get("vertices", vertices)
    faces = np.empty(len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("polygon_index", faces)
    obj.to_mesh_clear()
    return points.reshape(-1, 3).astype(float)[vertices.reshape(-1, 3)], faces


def _sphere(corners):
    centre = corners.mean(axis=(0, 1))
    return centre, np.linalg.norm(corners - centre, axis=2).max()
