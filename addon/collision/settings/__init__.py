"""What the artist has set on scenes, objects and collections, and whom it applies to."""
