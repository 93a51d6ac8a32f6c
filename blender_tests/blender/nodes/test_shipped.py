"""The ready-made node groups."""

import bpy
import pytest
from bl_ext.user_default.tussock.blender.nodes import shipped
from bl_ext.user_default.tussock.editing.nodes import matching, modifier

from tools import node_groups, session

_LOOKS = {"location", "dimensions", "width", "height", "select", "name", "session_uid"}


def settings(struct):
    found = {}
    for name in {p.identifier for p in struct.bl_rna.properties if p.type != "COLLECTION"} - _LOOKS:
        value = getattr(struct, name)
        if isinstance(value, bpy.types.NodeTree):
            found[name] = value["tussock_role"]
        elif not isinstance(value, bpy.types.bpy_struct):
            found[name] = value if isinstance(value, str) else repr(value)
            found[name] = (
                tuple(value) if isinstance(value, bpy.types.bpy_prop_array) else found[name]
            )
    return found


def contents(group):
    def defaults(sockets):
        return [settings(each).get("default_value") for each in sockets]

    return {
        "interface": list(map(settings, group.interface.items_tree)),
        "nodes": {node.name: (settings(node), defaults(node.inputs)) for node in group.nodes},
        "links": sorted(
            (e.from_node.name, e.from_socket.identifier, e.to_node.name, e.to_socket.identifier)
            for e in group.links
        ),
    }


@pytest.mark.skipif(bpy.app.version[:2] != node_groups.OLDEST, reason="4.2 writes the file")
@pytest.mark.parametrize("name", node_groups.NAMES)
def test_they_are_what_the_code_builds(name):
    """`make node-groups` writes them again."""
    wanted = {key: contents(group) for key, group in node_groups.build(name).items()}
    session.clear_scene()
    found = {group.name: contents(group) for group in shipped.append(name, wanted)}
    assert [key for key in wanted if found.get(key) != wanted[key]] == []


def test_appending_reuses_the_files_own_groups_and_leaves_no_library():
    session.clear_scene()
    inner = matching.SPEC.shared()
    group = modifier.SPEC.shared()
    roles = [each["tussock_role"] for each in bpy.data.node_groups]
    assert (len(roles), len(bpy.data.libraries)) == (len(set(roles)), 0)
    assert (group.name, group.users, group.library) == ("Tussock Edits", 0, None)
    assert inner in [getattr(node, "node_tree", None) for node in group.nodes]
