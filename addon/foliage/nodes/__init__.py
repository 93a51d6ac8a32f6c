"""The modifier's node groups, which `modifier` puts together.

Plants are a point cloud with a point at each root. They are found in rest space, which is the
object's space with its scale applied, and are moved in world space.

Socket and attribute names are stored in files, so they still call a mesh island a piece.
"""

# Version 2 has the Unit Scale input, and finds which way each instance grows.
# Version 3 can arch, by the table of species, and loop.
VERSION = 3

# On the output, this marks the overlay's loose vertices with their plants' heights.
IS_ARROW = "tussock_arrow"
