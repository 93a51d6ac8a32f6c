"""Where a material is see-through, as one small description that every picker can evaluate."""
