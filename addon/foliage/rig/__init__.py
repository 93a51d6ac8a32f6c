"""Works out how a plant arches, from its mesh alone. docs/shader.md has the formula."""
