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
    prototype: Prototype | None
    parent: ExportNode | None
    matrix: Floats


class Batch(NamedTuple):
    """Copies of one mesh. `matrices` (n, 4, 4) are relative to the placer."""

    name: str
    node: ExportNode
    prototype: Prototype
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


def split(instancer: Instancer) -> InstanceSplit:
    world = instancer.matrices.transpose(0, 2, 1)
    rows = np.flatnonzero(instancer.kinds >= 0)
    has_prototype = np.array([prototype is not None for prototype in instancer.prototypes], bool)
    is_sound = has_prototype[instancer.kinds[rows]] & (np.abs(world[rows]) < FARTHEST).all(
        axis=(1, 2)
    )
    has_lost = bool(instancer.shown[rows[~is_sound]].any()) or instancer.has_own_strands
    rows, shown = rows[is_sound], instancer.shown
    is_asked = np.isin(rows, list(instancer.nodes))
    rows, is_asked = (each[shown[rows] | is_asked] for each in (rows, is_asked))

    kinds, is_collection = instancer.kinds[rows], reading.is_collection_instance(instancer.object)
    is_mesh = np.array(
        [bool(prototype and prototype.is_mesh) for prototype in instancer.prototypes], bool
    )
    is_light = np.array(
        [bool(m and m.data and m.data.id_type != "MESH") for m in instancer.prototypes], bool
    )
    if is_collection:
        is_single = is_asked | (np.bincount(kinds)[kinds] <= _MAX_IN_A_COLLECTION)
    else:
        # A collider's visible pieces must move with it.
        is_single = np.isin(
            instancer.top_level_codes[rows], instancer.top_level_codes[rows[is_asked]]
        )
    is_single |= is_light[kinds] | (instancer.keys[rows, ID] == NO_ID)
    undo = np.linalg.pinv(np.nan_to_num(transposed(instancer.object.matrix_world).T.astype(float)))
    singles = _singles(instancer, rows[is_single], undo @ world[rows[is_single]])
    rest, batches = rows[~is_single & is_mesh[kinds]], []
    for kind, places in grouped(instancer.kinds[rest]):
        prototype, members = instancer.prototypes[kind], np.sort(rest[places])
        assert prototype is not None
        columns = {
            k: v[members] for k, v in instancer.columns.items() if np.isfinite(v[members]).all()
        }
        name, node = (
            f"{instancer.object.name}_{prototype.name}",
            ExportNode(dict(prototype.properties)),
        )
        own = _attributes(instancer, members)
        batches.append(Batch(name, node, prototype, undo @ world[members], columns, own))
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


def _attributes(instancer: Instancer, rows: Ints) -> Columns:
    """Those that any of the rows has. As in a material, the other rows get zero."""
    every = (
        (attribute, values[rows])
        for attribute, values in instancer.attributes.items()
        if is_exportable(attribute)
    )
    return {
        attribute: np.nan_to_num(values)
        for attribute, values in every
        if not np.isnan(values).all()
    }


def _singles(instancer: Instancer, rows: Ints, matrices: Floats) -> list[ProxyObject]:
    found, is_collection = [], reading.is_collection_instance(instancer.object)
    top_level_codes = list(
        grouped(np.unique(instancer.top_level_codes[rows], return_inverse=True)[1])
    )
    for number, places in top_level_codes:
        members, name = (
            dict(zip(rows[places].tolist(), matrices[places], strict=True)),
            instancer.object.name,
        )
        name += "" if is_collection else f"_{number:0{len(str(len(top_level_codes)))}}"
        first, top, top_matrix = next(iter(members)), None, np.eye(4)
        if not is_collection and (
            len(members) > 1 or int(instancer.top_level_codes[first]) in instancer.top_level_nodes
        ):
            top, top_matrix[:3, 3] = instancer.top_level_node(first), members[first][:3, 3]
            found.append(ProxyObject(name, top, None, None, top_matrix))
        parents = _parents(instancer, members)
        for row, matrix in members.items():
            prototype, node = instancer.prototypes[instancer.kinds[row]], instancer.node(row)
            assert prototype is not None
            data = {
                k: v[row].tolist() for k, v in instancer.columns.items() if np.isfinite(v[row, 0])
            }
            node.properties |= (
                prototype.properties | data | ({} if instancer.shown[row] else {"hidden": True})
            )
            for attribute, values in _attributes(instancer, np.array([row])).items():
                (node.attributes[attribute.name],) = listed(attribute, values)
            parent = parents.get(row)
            above = top_matrix if parent is None else members[parent]
            holder = top if parent is None else instancer.node(parent)
            local = matrix if holder is None else np.linalg.pinv(above) @ matrix
            found.append(ProxyObject(f"{name}_{prototype.name}", node, prototype, holder, local))
    return found


def _parents(instancer: Instancer, members: dict[int, Floats]) -> dict[int, int]:
    """By row."""
    rows, prototypes = (
        list(members),
        (instancer.prototypes[instancer.kinds[row]] for row in members),
    )
    found = parenting.parents(
        [m and m.source for m in prototypes], np.array(list(members.values()))
    )
    return {rows[child]: rows[parent] for child, parent in found.items()}
