"""The independent truth for marquees: each triangle against each edge, in plain Python."""

from collections import defaultdict
from itertools import product

import bpy
import numpy as np


def random_outline(random, width, height):
    """A box, a concave star or a scribble that crosses itself. Some leave the view."""
    size = np.array([width, height])
    kind, middle = random.integers(3), random.uniform(0.2, 0.8, 2) * size
    reach = size * random.choice([0.05, 0.3, 0.7])
    if kind == 0:
        (x0, y0), (x1, y1) = middle + random.uniform(-1, 1, (2, 2)) * reach
        return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    if kind == 1:
        angles = np.sort(random.uniform(0, 2 * np.pi, random.integers(5, 25)))
        spokes = np.c_[np.cos(angles), np.sin(angles)] * random.uniform(0.3, 1, (len(angles), 1))
        return (middle + spokes * reach).tolist()
    return (middle + random.uniform(-1, 1, (random.integers(3, 9), 2)) * reach).tolist()


class Outline:
    def __init__(self, projection, corners):
        self.view, self.corners = projection, [tuple(corner) for corner in corners]
        self.edges = _sides(self.corners)

    def contains(self, point):
        return self.encloses([point])

    def touches(self, points):
        """`points` are the corners of a triangle, a segment or a point, in the world."""
        shape = self._in_view(points)
        shape = _cut(shape, lambda p: -p[2] - self.view.near)
        shape = [self._pixel(p) for p in _cut(shape, lambda p: self.view.far + p[2])]
        for axis, size in enumerate((self.view.width, self.view.height)):
            shape = _cut(shape, lambda p, axis=axis: p[axis])
            shape = _cut(shape, lambda p, axis=axis, size=size: size - p[axis])
        if not shape:
            return False
        return _is_inside(np.mean(shape, axis=0), self.edges) or self._meets_border(shape)

    def encloses(self, points):
        shape = self._in_view(points)
        if not all(self.view.near <= -z <= self.view.far for _, _, z in shape):
            return False
        shape = [self._pixel(p) for p in shape]
        if not all(0 <= x <= self.view.width and 0 <= y <= self.view.height for x, y in shape):
            return False
        return _is_inside(shape[0], self.edges) and not self._meets_border(shape)

    def holds(self, rule, triangles):
        if rule == "touch":
            return any(map(self.touches, triangles))
        return all(map(self.encloses, triangles))

    def _meets_border(self, shape):
        sides = _sides(shape)
        crosses = any(_cross(*a, *b) for a, b in product(sides, self.edges))
        return crosses or any(_is_inside(corner, sides) for corner in self.corners)

    def _in_view(self, points):
        to_view = self.view.to_view
        return (np.asarray(points, float) @ to_view[:3, :3].T + to_view[:3, 3]).tolist()

    def _pixel(self, point):
        x, y, _, w = (self.view.lens @ (*point, 1)).tolist()
        return (x / w + 1) * self.view.width / 2, (y / w + 1) * self.view.height / 2


def select(outline, rule, scene):
    """The names of the objects, and (placer, location) of the instances, that the rule takes."""
    objects, instances, by_owner = set(), [], defaultdict(list)
    for name, matrix, corners, is_instance in scene:
        world = corners @ matrix[:3, :3].T + matrix[:3, 3]
        low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
        box = np.array(list(product(*zip(low, high, strict=True))))
        box = box @ matrix[:3, :3].T + matrix[:3, 3]
        if rule in {"touch", "enclose"}:
            holds = outline.holds(rule, world)
        else:
            holds = outline.contains(matrix[:3, 3] if rule == "origin" else box.mean(axis=0))
        by_owner[name].append((holds, box))
        instances += [(name, *matrix[:3, 3].round(3))] if holds and is_instance else []
    for name, pieces in by_owner.items():
        box = np.concatenate([box for _, box in pieces])
        if {
            "touch": any(holds for holds, _ in pieces),
            "enclose": all(holds for holds, _ in pieces),
            "center": outline.contains((box.min(axis=0) + box.max(axis=0)) / 2),
            "origin": outline.contains(bpy.data.objects[name].matrix_world.translation),
        }[rule]:
            objects.add(name)
    return objects, sorted(instances)


def _sides(corners):
    return list(zip(corners, corners[1:] + corners[:1], strict=True))


def _cut(shape, height):
    kept = []
    for a, b in _sides(shape):
        if height(a) >= 0:
            kept.append(a)
        if (height(a) >= 0) != (height(b) >= 0):
            share = height(a) / (height(a) - height(b))
            kept.append([p + share * (q - p) for p, q in zip(a, b, strict=True)])
    return kept


def _is_inside(point, edges):
    x, y = point
    return bool(
        sum(
            (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)
            for (x0, y0), (x1, y1) in edges
        )
        % 2
    )


def _cross(a, b, c, d):
    def turn(p, q, r):
        return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])

    return turn(a, b, c) * turn(a, b, d) < 0 and turn(c, d, a) * turn(c, d, b) < 0
