from blender_tests.foliage.conftest import built_groups, picker  # noqa: F401
