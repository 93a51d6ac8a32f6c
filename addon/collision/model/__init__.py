"""Groups, the rule for a pair, shapes and checks. Nothing here needs Blender."""
