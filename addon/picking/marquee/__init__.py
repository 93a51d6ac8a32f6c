"""Selects objects, instances and mesh elements by an outline, a camera or a spot light."""
