"""Appends ready-made node groups, as building them node by node takes seconds.

`make node-groups` writes the files with the oldest Blender that Tussock supports. There are
several, since appending one group takes as long as its whole file is large.
"""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

import bpy

FOLDER = Path(__file__).with_name("ready_made")
# In a file, a group is named after its role and version. This property has its real name.
NAME = "tussock_name"
# On a stub, which has only the sockets of a group: the file that has the whole group.
WHOLE_IN = "tussock_whole_in"


def append(name: str, keys: Collection[str]) -> list[Any]:
    """Appends those of the groups that a file has. Returns them and the groups inside them."""
    data: Any = bpy.data
    known, libraries = set(data.node_groups), set(data.libraries)
    with data.libraries.load(str(FOLDER / f"{name}.blend")) as (stored, wanted):
        wanted.node_groups = [key for key in stored.node_groups if key in keys]
    for library in set(data.libraries) - libraries:
        data.libraries.remove(library)
    appended = [group for group in data.node_groups if group not in known]
    for group in appended:
        group.use_fake_user = False
    return appended
