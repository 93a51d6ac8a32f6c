"""The collision settings on scenes, objects and collections, and how they are inherited."""
