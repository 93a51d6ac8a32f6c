"""Picking on the graphics card: an id pass for pixels, and a compute shader for rays.

The GPU only says which triangle of which row. The CPU then places the hit exactly.
"""
