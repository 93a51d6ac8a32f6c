"""The modifier's node groups. `modifier` puts them together.

Plants are a point cloud with a point at each root. They are found in rest space, which is the
object's own with its scale applied, and are moved in world space.
"""

# Version 2 has the Unit Scale input, and finds which way each instance grows.
VERSION = 2

# On the output, this marks the overlay's loose vertices with their plants' heights.
IS_ARROW = "tussock_arrow"
