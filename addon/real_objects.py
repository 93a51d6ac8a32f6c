"""Make Real: objects that look, bend and collide as the instances that they replace did."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any, NamedTuple

import bpy
import numpy as np

from .blender import lookup
from .blender.temporary import TemporaryEdits
from .collision.settings import made_real as collision
from .core.arrays import grouped
from .core.errors import TussockError
from .editing import remove, stack, sub_instances
from .editing.make_real import check_count, objects_for
from .editing.sub_instances import SubInstances
from .editing.targets import InstanceRows
from .foliage import made_real as foliage
from .scene import renumbering
from .scene.index import registry
from .scene.instances.ids import matching


class MadeReal(NamedTuple):
    """The result. `is_foliage_off` says that too many objects were made to bend in a viewport."""

    objects: list[Any]
    is_foliage_off: bool


def make_real(rows: InstanceRows, leaving: set[int]) -> MadeReal:
    """Makes objects from instances. For the instancers in `leaving`, also removes them.

    Removing works on top-level instances, so all their sub-instances are then made real.
    """
    context: Any = bpy.context
    records, instancers = registry.current().records, lookup.objects.many(rows)
    scatters = [instancers[uid] for uid in leaving]
    if reason := next(filter(None, map(stack.why_unavailable, scatters)), None):
        raise TussockError(f"{reason} To keep the instances as well, turn removing off.")
    check_count(sum(map(len, rows.values())))
    keys = {uid: records[uid].keys[rows[uid]] for uid in instancers}
    renumbered = renumbering.in_renders(context.scene, scatters)
    made: list[Any] = []
    meshes: list[Any] = []
    actions: list[Any] = []
    with ExitStack() as undo:
        undo.callback(lambda: bpy.data.batch_remove([*made, *meshes, *actions]))
        # Linking an object changes the scene, so all reading comes first.
        plans = []
        for uid, instancer in instancers.items():
            with TemporaryEdits() as changes:
                foliage.put_at_rest(changes, [instancer])
                in_detail = instancer not in renumbered
                found = sub_instances.read(
                    changes, instancer, keys[uid], uid in leaving, in_detail, meshes
                )
                colliders = collision.colliders_of(context.scene, instancer, found.parts)
                plans.append((found, colliders, foliage.are_bent(instancer, found.top_level_codes)))
        check_count(count := sum(len(found.prototype_indices) for found, _, _ in plans))
        objects = [objects_for(found, made) for found, _, _ in plans]
        context.view_layer.update()
        is_shown, has_foliage = count <= foliage.MAX_SHOWN, False
        for (found, colliders, are_bent), own in zip(plans, objects, strict=True):
            prototype_indices = found.prototype_indices.tolist()
            collision.give(
                context.scene,
                {o: colliders[k] for o, k in zip(own, prototype_indices, strict=True)},
            )
            has_foliage |= _give_foliage(found, own, are_bent, is_shown, actions)
        records = registry.current().records
        taken = {uid: matching(records[uid].keys, keys[uid]) for uid in leaving}
        remove.remove(taken)
        undo.pop_all()
    return MadeReal(made, has_foliage and not is_shown)


def _give_foliage(
    found: SubInstances, objects: list[Any], are_bent: Any, is_shown: bool, actions: list[Any]
) -> bool:
    """Gives each object its source's foliage, or else the scatter's.

    Returns whether any object got foliage.
    """
    are_bent, has_own = are_bent.copy(), False
    for prototype_index, indices in grouped(found.prototype_indices):
        if donor := foliage.donor_of(
            objects[indices[0]], found.sources[prototype_index].source, found.instancer
        ):
            are_bent[indices], has_own = False, True
            for index in indices:
                foliage.give_own(objects[index], donor, is_shown, actions)
    bent = np.flatnonzero(are_bent)
    for _, indices in grouped(np.unique(found.top_level_codes[bent], return_inverse=True)[1]):
        parts = [objects[each] for each in bent[indices]]
        foliage.give_scatters(parts, found.instancer, is_shown, actions)
    sources = {objects[each]: found.sources[found.prototype_indices[each]].source for each in bent}
    foliage.find_species(sources, found.instancer, bpy.context.scene)
    return has_own or bool(len(bent))
