"""The octree: building, storing and traversing it."""
