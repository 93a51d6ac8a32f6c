"""Picking on the graphics card: an id pass for pixels, and a compute shader for rays.

The GPU finds only the row and the triangle. The CPU then computes the exact hit.
"""
