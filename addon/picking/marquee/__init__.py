"""Selection by an outline: of objects and instances, of a mesh's elements, and from a cone."""
