"""Unreal: an FBX file with simple colliders under its names."""
