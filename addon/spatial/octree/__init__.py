"""Builds, stores and traverses octrees."""
