"""Describes where a material is see-through, as an expression that every picker can evaluate."""
