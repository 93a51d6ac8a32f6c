"""The foliage modifier: plants that bend under force fields, pushers and force textures."""
