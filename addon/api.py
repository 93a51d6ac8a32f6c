"""The names that scripts may rely on. docs/scripting.md is the guide."""

from __future__ import annotations

from . import register
from .picking.hits import Hit, Hits, Instance, Instances
from .picking.id_image import IdImage
from .picking.picker import Picker
from .picking.stored_index import LoadReport
from .picking.summary import IndexSummary
from .picking.view import View
from .spatial.errors import TussockError

__all__ = [
    "Hit",
    "Hits",
    "IdImage",
    "IndexSummary",
    "Instance",
    "Instances",
    "LoadReport",
    "Picker",
    "TussockError",
    "View",
    "picker",
]


def picker() -> Picker:
    """A picker for the current view layer. It answers for the scene as it is at each call."""
    register()
    return Picker()
