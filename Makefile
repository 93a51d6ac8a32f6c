# BLENDER=path uses that executable ("debian" sets up Debian 13's, and "debian-unstable" its newest).
# BPY=4.2 chooses a wheel. NUMPY=windows tests with NumPy 1.x's integers as they are there.
# ONLY=version keeps the tests that depend on Blender's version.
# GODOT=path uses that Godot in place of Debian unstable's.
# ARGS goes to pytest, or names benchmarks.
PYTHON ?= python3
RUN = $(PYTHON) -m tools $@ $(if $(BLENDER),--blender "$(BLENDER)") $(if $(BPY),--bpy $(BPY)) \
	$(if $(NUMPY),--numpy $(NUMPY)) $(if $(ONLY),--only $(ONLY)) -- $(ARGS)

TARGETS = demo demo-godot test test-viewport build lint bench bench-viewport stress interface \
	node-groups pictures film
.PHONY: $(TARGETS)
$(TARGETS):
	@$(RUN)
