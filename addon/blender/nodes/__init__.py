"""Builds Geometry Nodes groups from Python that reads like the formula."""
