"""Force textures: baking them, their files, and playing them."""
