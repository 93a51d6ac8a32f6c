"""The node groups that apply the edits. docs/architecture.md explains how they find plants."""

from ...scene.instances import edit_list

VERSION = edit_list.GROUP.version
# The groups count in 32-bit floats, as Blender 4.2 has no integer arithmetic.
MAX_POINTS = 2**24
# An instance's row number, once it is due to be deleted.
GONE = -1

# The list's columns, and those that the groups add.
COLUMNS = edit_list.ATTRIBUTES | {
    "from_shift": "FLOAT_VECTOR",
    "to_shift": "FLOAT_VECTOR",
    "to_spin": "FLOAT_VECTOR",
    "from_is_loose": "BOOLEAN",
    "is_found": "BOOLEAN",
    "found_id": "INT",
    "found_matrix": "FLOAT4X4",
    edit_list.FINAL: "FLOAT4X4",
}
