"""Move, Rotate, Scale and Duplicate for the highlighted plants, by keys or by a gizmo."""

from . import gizmo, operators

CLASSES = (*operators.CLASSES, *gizmo.CLASSES)
