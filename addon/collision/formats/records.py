"""A level as plain records, which the exports write out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ...spatial import rotations
from ..model import fitting
from ..model.collider import KINDS, Collider
from ..model.level import Geometry, Level
from . import filter_data


class Records:
    """Converts a level. `axes` and `factor` map Blender's axes and units to the file's."""

    def __init__(self, level: Level, layout: str, axes: Floats, factor: float) -> None:
        self._level, self._layout, self._axes = level, layout, axes
        self._factor = factor
        self._frames = rotations.nearest(level.actor_matrices[:, :, :3])
        self._origins = level.actor_matrices[:, :, 3]
        # Each distinct mesh's vertices and triangles, with its index in the file.
        self._meshes: dict[tuple[bytes, bytes], int] = {}
        self._known: dict[tuple[Geometry, int, bytes], int] = {}

    def groups(self) -> Iterator[dict[str, Any]]:
        table = self._level.table
        for name, bit, color in table.groups:
            yield {
                "name": name,
                "bit": bit,
                "color": _rounded(np.array(color), 4),
                "collide_mask": table.collide_masks[bit],
                "notify_mask": table.notify_masks[bit],
            }

    def regions(self) -> Iterator[dict[str, Any]]:
        for name, box in self._level.regions:
            low, high = _rounded(np.sort(self._points(box.reshape(2, 3)), axis=0))
            yield {"name": name, "min": low, "max": high}

    def actors(self) -> Iterator[dict[str, Any]]:
        poses = self._poses(self._origins, self._frames)
        for actor, (position, rotation) in zip(self._level.actors, poses, strict=True):
            names = {"id": actor.id, "object": actor.object, "body": actor.body}
            pose = {"position": position, "rotation": rotation}
            yield names | {"aggregate": actor.aggregate} | pose | actor.weight

    def shapes(self) -> Iterator[dict[str, Any]]:
        level, fit = self._level, self._level.fit
        actors: Ints = level.filters.actor
        undo = self._frames.take(actors, 0).transpose(0, 2, 1)
        offsets = (undo @ (fit.positions - self._origins.take(actors, 0))[:, :, None])[:, :, 0]
        settings = {each: self.settings(each) for each in {p.collider for p in level.templates}}
        materials = {each: {"material": number} for number, each in enumerate(level.materials)}
        poses = self._poses(offsets, undo @ fit.rotations)
        for shape, form, (position, rotation) in zip(
            level.shapes, self.forms(), poses, strict=True
        ):
            template = level.templates[shape.template]
            yield {
                "id": shape.id,
                "object": template.object,
                "source": template.source,
                "owner": template.owner,
                "actor": shape.actor,
                **settings[template.collider],
                **form,
                "local_position": position,
                "local_rotation": rotation,
                **(materials[template.material] if template.material else {}),
            }

    def meshes(self) -> Iterator[dict[str, Any]]:
        """Yields the meshes that `shapes` or `forms` has referred to so far."""
        for vertices, triangles in self._meshes:
            yield {
                "vertices": np.frombuffer(vertices).tolist(),
                "triangles": np.frombuffer(triangles, np.int32).tolist(),
            }

    def settings(self, collider: Collider) -> dict[str, Any]:
        table = self._level.table

        def existing(names: tuple[str, ...]) -> list[str]:
            return [name for name in table.by_name if name in names]

        queries = collider.query_groups
        return {
            "group": collider.group,
            "trigger": collider.trigger,
            "ignores": existing(collider.ignores),
            "query_groups": None if queries is None else existing(queries),
            "user_word": collider.user_word,
            "simulation": filter_data.simulation_words(collider, table, self._layout),
            "query": filter_data.query_words(collider, table),
        }

    def forms(self) -> Iterator[dict[str, Any]]:
        level, fit = self._level, self._level.fit
        turned = fit.sizes @ np.abs(self._axes).T
        lengths, halves = _rounded(fit.sizes * self._factor), _rounded(turned * self._factor)
        is_scalable = fit.is_scalable
        scales = _rounded(np.where(is_scalable[:, None], turned, 1.0))
        # PhysX cannot mirror a hull by its scale, nor shear anything.
        mirrors = np.where(fit.stretches[:, :1, :1] < 0, np.diag([-1.0, 1, 1]), np.eye(3))
        baked = np.where(is_scalable[:, None, None], mirrors, fit.stretches)
        for row, kind in enumerate(fit.shape_types.tolist()):
            form: dict[str, Any] = {"type": KINDS[kind]}
            if kind == fitting.BOX:
                yield form | {"half_extents": halves[row]}
            elif kind == fitting.SPHERE:
                yield form | {"radius": lengths[row][0]}
            elif kind == fitting.CAPSULE:
                yield form | {"radius": lengths[row][0], "half_height": lengths[row][1]}
            else:
                geometry = level.templates[level.shapes[row].template].geometry
                yield form | {"mesh": self._mesh(geometry, kind, baked[row]), "scale": scales[row]}

    def _mesh(self, geometry: Geometry, kind: int, baked: Floats) -> int:
        key = geometry, kind, baked.tobytes()
        if key not in self._known:
            assert geometry.vertices is not None
            assert geometry.triangles is not None
            vertices: Floats = geometry.vertices @ baked.T
            triangles = geometry.triangles
            if kind == fitting.CONVEX:
                thinnest = fitting.THINNEST_METRES / self._level.metres_per_unit
                vertices, triangles = fitting.hull_points(vertices, thinnest), triangles[:0]
            elif baked[0, 0] < 0:
                triangles = triangles[:, ::-1]
            content = (self._points(vertices).round(6) + 0.0).tobytes(), triangles.tobytes()
            self._known[key] = self._meshes.setdefault(content, len(self._meshes))
        return self._known[key]

    def _points(self, points: Floats) -> Floats:
        return points @ self._axes.T * self._factor

    def _poses(self, positions: Floats, frames: Floats) -> Iterator[tuple[Any, Any]]:
        turned = rotations.quaternions(self._axes @ frames @ self._axes.T)
        return zip(_rounded(self._points(positions)), _rounded(turned, 7), strict=True)


def _rounded(values: Floats, decimals: int = 6) -> Any:
    # Adding zero turns -0.0 into 0.0.
    return (values.round(decimals) + 0.0).tolist()
