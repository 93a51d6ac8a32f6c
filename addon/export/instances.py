"""Plans what stands for a placer's instances: objects of their own, or batches of one mesh."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..blender import files
from ..core.arrays import Floats, Ints, grouped
from ..scene.instances import parenting, reading
from ..scene.instances.attributes import WHOLE_TYPES, Columns, InstanceAttribute, is_exportable
from ..scene.instances.contents import ID, NO_ID, transposed
from .instancers import ExportNode, Instancer
from .plan import FARTHEST
from .prototypes import Prototype

# A kit's pieces are worth objects of their own, but a scatter inside the kit is not.
_MAX_IN_A_COLLECTION = 100


class ProxyObject(NamedTuple):
    """`matrix` is (4, 4), relative to `parent`, or to the placer where that is None."""

    name: str
    node: ExportNode
    model: Prototype | None
    parent: ExportNode | None
    matrix: Floats


class Batch(NamedTuple):
    """Copies of one mesh. `matrices` (n, 4, 4) are relative to the placer."""

    name: str
    node: ExportNode
    model: Prototype
    matrices: Floats
    columns: dict[str, Floats]
    attributes: Columns

    def listed_attributes(self) -> dict[str, list[Any]]:
        return {name: listed(*each) for name, each in by_name(self.attributes, str).items()}


class InstanceSplit(NamedTuple):
    proxies: list[ProxyObject]
    batches: list[Batch]
    has_lost: bool

    def matrices(self) -> list[Floats]:
        own = [np.array([each.matrix for each in self.proxies])] if self.proxies else []
        return own + [batch.matrices for batch in self.batches]


def split(placer: Instancer) -> InstanceSplit:
    world = placer.matrices.transpose(0, 2, 1)
    rows = np.flatnonzero(placer.kinds >= 0)
    has_model = np.array([model is not None for model in placer.models], bool)
    is_sound = has_model[placer.kinds[rows]] & (np.abs(world[rows]) < FARTHEST).all(axis=(1, 2))
    has_lost = bool(placer.shown[rows[~is_sound]].any()) or placer.has_own_strands
    rows, shown = rows[is_sound], placer.shown
    is_asked = np.isin(rows, list(placer.nodes))
    rows, is_asked = (each[shown[rows] | is_asked] for each in (rows, is_asked))

    kinds, is_kit = placer.kinds[rows], reading.is_collection_instance(placer.object)
    is_mesh = np.array([bool(model and model.is_mesh) for model in placer.models], bool)
    is_light = np.array(
        [bool(m and m.data and m.data.id_type != "MESH") for m in placer.models], bool
    )
    if is_kit:
        is_single = is_asked | (np.bincount(kinds)[kinds] <= _MAX_IN_A_COLLECTION)
    else:
        # A collider's visible pieces must move with it.
        is_single = np.isin(placer.top_level_codes[rows], placer.top_level_codes[rows[is_asked]])
    is_single |= is_light[kinds] | (placer.keys[rows, ID] == NO_ID)
    undo = np.linalg.pinv(np.nan_to_num(transposed(placer.object.matrix_world).T.astype(float)))
    singles = _singles(placer, rows[is_single], undo @ world[rows[is_single]])
    rest, batches = rows[~is_single & is_mesh[kinds]], []
    for kind, places in grouped(placer.kinds[rest]):
        model, members = placer.models[kind], np.sort(rest[places])
        assert model is not None
        columns = {
            k: v[members] for k, v in placer.columns.items() if np.isfinite(v[members]).all()
        }
        name, node = f"{placer.object.name}_{model.name}", ExportNode(dict(model.properties))
        own = _attributes(placer, members)
        batches.append(Batch(name, node, model, undo @ world[members], columns, own))
    return InstanceSplit(singles, batches, has_lost)


def listed(attribute: InstanceAttribute, values: Floats) -> list[Any]:
    """Each row's value, as a custom property would hold it."""
    if attribute.data_type in WHOLE_TYPES:
        plain = values.astype(bool if attribute.data_type == "BOOLEAN" else np.int64)
    else:
        plain = values.astype(np.float64).round(7)
    found: list[Any] = (plain[:, 0] if plain.shape[1] == 1 else plain).tolist()
    return found


def by_name(
    columns: Columns, spell: Callable[[str], str]
) -> dict[str, tuple[InstanceAttribute, Floats]]:
    """Each under a name that a format allows, with a number where two would be the same."""
    found: dict[str, tuple[InstanceAttribute, Floats]] = {}
    for attribute in sorted(columns):
        free = (name for name in files.numbered(spell(attribute.name)) if name not in found)
        found[next(free)] = attribute, columns[attribute]
    return found


def _attributes(placer: Instancer, rows: Ints) -> Columns:
    """Those that any of the rows has. As in a material, the other rows get zero."""
    every = (
        (attribute, values[rows])
        for attribute, values in placer.attributes.items()
        if is_exportable(attribute)
    )
    return {
        attribute: np.nan_to_num(values)
        for attribute, values in every
        if not np.isnan(values).all()
    }


def _singles(placer: Instancer, rows: Ints, matrices: Floats) -> list[ProxyObject]:
    found, is_kit = [], reading.is_collection_instance(placer.object)
    top_level_codes = list(grouped(np.unique(placer.top_level_codes[rows], return_inverse=True)[1]))
    for number, places in top_level_codes:
        members, name = (
            dict(zip(rows[places].tolist(), matrices[places], strict=True)),
            placer.object.name,
        )
        name += "" if is_kit else f"_{number:0{len(str(len(top_level_codes)))}}"
        first, top, top_matrix = next(iter(members)), None, np.eye(4)
        if not is_kit and (
            len(members) > 1 or int(placer.top_level_codes[first]) in placer.top_level_nodes
        ):
            top, top_matrix[:3, 3] = placer.top_level_node(first), members[first][:3, 3]
            found.append(ProxyObject(name, top, None, None, top_matrix))
        parents = _parents(placer, members)
        for row, matrix in members.items():
            model, node = placer.models[placer.kinds[row]], placer.node(row)
            assert model is not None
            data = {k: v[row].tolist() for k, v in placer.columns.items() if np.isfinite(v[row, 0])}
            node.properties |= (
                model.properties | data | ({} if placer.shown[row] else {"hidden": True})
            )
            for attribute, values in _attributes(placer, np.array([row])).items():
                (node.attributes[attribute.name],) = listed(attribute, values)
            parent = parents.get(row)
            above = top_matrix if parent is None else members[parent]
            holder = top if parent is None else placer.node(parent)
            local = matrix if holder is None else np.linalg.pinv(above) @ matrix
            found.append(ProxyObject(f"{name}_{model.name}", node, model, holder, local))
    return found


def _parents(placer: Instancer, members: dict[int, Floats]) -> dict[int, int]:
    """By row."""
    rows, models = list(members), (placer.models[placer.kinds[row]] for row in members)
    found = parenting.parents([m and m.source for m in models], np.array(list(members.values())))
    return {rows[child]: rows[parent] for child, parent in found.items()}
