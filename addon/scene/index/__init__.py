"""A view layer's objects and instances as arrays, kept up to date."""
