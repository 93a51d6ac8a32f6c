"""Readers for the collision layers of game projects. Each gives `Layers`."""
