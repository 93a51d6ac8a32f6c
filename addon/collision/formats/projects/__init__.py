"""Readers for the collision layers of game projects. Each reader returns `Layers`."""
