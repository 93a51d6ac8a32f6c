"""Splits an instancer's instances into separate proxy objects and batches of one mesh."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from ..blender import files
from ..core.arrays import Floats, Ints, grouped
from ..scene.instances import parenting, reading
from ..scene.instances.attributes import INTEGER_TYPES, Columns, InstanceAttribute, is_exportable
from ..scene.instances.contents import ID, NO_ID, transposed
from ..spatial import affine, rotations
from .instancers import ExportNode, Instancer
from .plan import FARTHEST
from .prototypes import ExportPrototype

# In a collection instance, a prototype with more copies than this is a scatter, and is batched.
MAX_IN_A_COLLECTION = 100
_MAX_IN_A_PATTERN = 10_000


class ProxyObject(NamedTuple):
    """`matrix` is (4, 4), relative to `parent`, or to the instancer if `parent` is None."""

    name: str
    node: ExportNode
    prototype: ExportPrototype | None
    parent: ExportNode | None
    matrix: Floats


class Batch(NamedTuple):
    """Copies of one mesh. `matrices` (n, 4, 4) are relative to the instancer's `to_world`."""

    name: str
    node: ExportNode
    prototype: ExportPrototype
    to_world: Floats
    matrices: Floats
    columns: dict[str, Floats]
    attributes: Columns

    def listed_attributes(self) -> dict[str, list[Any]]:
        return {name: listed(*each) for name, each in by_name(self.attributes, str).items()}


class InstanceSplit(NamedTuple):
    proxies: list[ProxyObject]
    batches: list[Batch]
    has_lost: bool


def split_all(instancers: dict[Any, Instancer]) -> dict[Any, InstanceSplit]:
    """Splits each instancer, and the like placements of a kit only once."""
    splits, patterns = {}, dict[Hashable, _Pattern | None]()
    for obj, each in instancers.items():
        if (key := _split_key(each)) and key not in patterns:
            patterns[key] = _pattern_of(each)
        if pattern := patterns.get(key):
            splits[obj] = _repeated(*pattern, each)
        else:
            to_world = np.nan_to_num(transposed(obj.matrix_world).T.astype(float))
            splits[obj] = _split(each, obj.name, to_world)
    return splits


# A split in the instancer's own space and without its name, and the row of each node.
_Pattern = tuple[InstanceSplit, dict[ExportNode, int]]


def _split_key(each: Instancer) -> Hashable:
    has_data = each.columns or each.attributes or each.top_level_nodes
    if not each.placement or has_data or len(each.keys) > _MAX_IN_A_PATTERN:
        return None
    rows = each.prototype_indices.tobytes(), each.shown.tobytes(), frozenset(each.nodes)
    return each.placement.first, rows, *each.prototypes


def _pattern_of(instancer: Instancer) -> _Pattern | None:
    assert instancer.placement is not None
    local = copy.copy(instancer)
    local.matrices = instancer.placement.local.matrices
    local.nodes = {row: ExportNode() for row in instancer.nodes}
    found = _split(local, "", np.eye(4))
    # Batches, and the nodes that undo a scale, depend on where the instancer is.
    if found.batches or not all(each.prototype for each in found.proxies):
        return None
    return found, {node: row for row, node in local.nodes.items()}


def _repeated(
    pattern: InstanceSplit, rows: dict[ExportNode, int], instancer: Instancer
) -> InstanceSplit:
    proxies, prefix = [], instancer.object.name
    for name, model, prototype, parent, matrix in pattern.proxies:
        node = instancer.node(rows[model])
        node.properties |= model.properties
        above = parent and instancer.node(rows[parent])
        proxies.append(ProxyObject(prefix + name, node, prototype, above, matrix))
    return InstanceSplit(proxies, [], pattern.has_lost)


def _split(instancer: Instancer, name: str, to_world: Floats) -> InstanceSplit:
    world = instancer.matrices.transpose(0, 2, 1)
    rows = np.flatnonzero(instancer.prototype_indices >= 0)
    has_prototype = np.array([prototype is not None for prototype in instancer.prototypes], bool)
    is_valid = has_prototype[instancer.prototype_indices[rows]]
    if not -FARTHEST < world.min(initial=0) <= world.max(initial=0) < FARTHEST:
        is_valid &= (np.abs(world[rows]) < FARTHEST).all(axis=(1, 2))
    has_lost = bool(instancer.shown[rows[~is_valid]].any()) or instancer.has_own_strands
    rows, shown = rows[is_valid], instancer.shown
    has_node = np.isin(rows, list(instancer.nodes))
    rows, has_node = (each[shown[rows] | has_node] for each in (rows, has_node))

    prototype_indices, is_collection = (
        instancer.prototype_indices[rows],
        reading.is_collection_instance(instancer.object),
    )
    is_mesh = np.array(
        [bool(prototype and prototype.is_mesh) for prototype in instancer.prototypes], bool
    )
    is_light = np.array(
        [bool(p and p.data and p.data.id_type != "MESH") for p in instancer.prototypes], bool
    )
    if is_collection:
        is_few = np.bincount(prototype_indices)[prototype_indices] <= MAX_IN_A_COLLECTION
        if "plant" in instancer.columns:
            is_few &= np.isnan(instancer.columns["plant"][rows, 0])
        is_single = has_node | is_few
    else:
        # A collider's visible sub-instances must move with the collider.
        is_single = np.isin(
            instancer.top_level_codes[rows], instancer.top_level_codes[rows[has_node]]
        )
    is_single |= is_light[prototype_indices] | (instancer.keys[rows, ID] == NO_ID)
    to_local = np.linalg.pinv(to_world)
    singles = _singles(instancer, name, rows[is_single], to_local @ world[rows[is_single]])
    rest, batches = rows[~is_single & is_mesh[prototype_indices]], []
    for prototype_index, indices in grouped(instancer.prototype_indices[rest]):
        prototype, members = instancer.prototypes[prototype_index], np.sort(rest[indices])
        assert prototype is not None
        every = {key: values.take(members, 0) for key, values in instancer.columns.items()}
        columns = {key: values for key, values in every.items() if np.isfinite(values).all()}
        matrices = instancer.matrices.take(members, 0).transpose(0, 2, 1)
        if not np.array_equal(to_world, np.eye(4)):
            matrices = affine.products(to_local, matrices)
        node = ExportNode(dict(prototype.properties))
        own = _attributes(instancer, members)
        batches.append(
            Batch(f"{name}_{prototype.name}", node, prototype, to_world, matrices, columns, own)
        )
    return InstanceSplit(singles, batches, has_lost)


def listed(attribute: InstanceAttribute, values: Floats) -> list[Any]:
    """Returns each row's value in the form of a custom property."""
    if attribute.data_type in INTEGER_TYPES:
        plain = values.astype(bool if attribute.data_type == "BOOLEAN" else np.int64)
    else:
        plain = values.astype(np.float64).round(7)
    found: list[Any] = (plain[:, 0] if plain.shape[1] == 1 else plain).tolist()
    return found


def by_name(
    columns: Columns, spell: Callable[[str], str]
) -> dict[str, tuple[InstanceAttribute, Floats]]:
    """Keys the columns by the names that `spell` gives them, and numbers names that clash."""
    found: dict[str, tuple[InstanceAttribute, Floats]] = {}
    for attribute in sorted(columns):
        free = (name for name in files.numbered(spell(attribute.name)) if name not in found)
        found[next(free)] = attribute, columns[attribute]
    return found


def _attributes(instancer: Instancer, rows: Ints) -> Columns:
    """Returns the attributes that any of the rows has. The other rows get zero, as in a shader."""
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


def _singles(instancer: Instancer, prefix: str, rows: Ints, matrices: Floats) -> list[ProxyObject]:
    found, is_collection = [], reading.is_collection_instance(instancer.object)
    by_instance = list(grouped(np.unique(instancer.top_level_codes[rows], return_inverse=True)[1]))
    for number, indices in by_instance:
        members = dict(zip(rows[indices].tolist(), matrices[indices], strict=True))
        name = prefix
        if not is_collection:
            name += f"_{number:0{len(str(len(by_instance)))}}"
        first, top, top_matrix = next(iter(members)), None, np.eye(4)
        if not is_collection and (
            len(members) > 1 or int(instancer.top_level_codes[first]) in instancer.top_level_nodes
        ):
            top, top_matrix[:3, 3] = instancer.top_level_node(first), members[first][:3, 3]
            found.append(ProxyObject(name, top, None, None, top_matrix))
        parents = _parents(instancer, members)
        for row, matrix in members.items():
            prototype, node = (
                instancer.prototypes[instancer.prototype_indices[row]],
                instancer.node(row),
            )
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
            parent_node = top if parent is None else instancer.node(parent)
            local = matrix if parent_node is None else np.linalg.pinv(above) @ matrix
            if instancer.is_follower[row] and rotations.decomposed(local[None, :3, :3])[2][0]:
                # A part is square in the world, and only its parent's uneven scale shears it.
                world = instancer.matrices[row].T[:3, :3] @ np.linalg.pinv(local[:3, :3])
                scale = np.diag([*rotations.decomposed(world[None])[1][0], 1])
                level = ExportNode()
                found.append(
                    ProxyObject(f"{name}_Unscaled", level, None, parent_node, np.linalg.pinv(scale))
                )
                parent_node, local = level, scale @ local
            found.append(
                ProxyObject(f"{name}_{prototype.name}", node, prototype, parent_node, local)
            )
    return found


def _parents(instancer: Instancer, members: dict[int, Floats]) -> dict[int, int]:
    """Maps the row of each child among `members` to its parent's row."""
    rows = list(members)
    prototypes = (instancer.prototypes[instancer.prototype_indices[row]] for row in rows)
    found = parenting.parents(
        [each and each.source for each in prototypes], np.array(list(members.values()))
    )
    return {rows[child]: rows[parent] for child, parent in found.items()}
