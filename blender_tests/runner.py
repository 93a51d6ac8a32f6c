import os
import sys

import pytest

from blender_tests import version_dependent
from tools import debian_blender, session, time_limit, windows_numpy

_LINUX_ONLY = "stress", "export/test_side_files.py", "picking/gpu/test_resources.py"


class _Options:
    def pytest_addoption(self, parser):
        parser.addoption("--half", type=int, choices=(0, 1), help="run every second test")
        parser.addoption("--windows-numpy", action="store_true", help="imitate 32-bit longs")
        parser.addoption("--version-dependent", action="store_true", help="run only those tests")

    def pytest_collection_modifyitems(self, config, items):
        if (half := config.getoption("half")) is not None:
            # A module that shares one slow import among its tests stays in one half.
            units = {}
            for item in items:
                is_whole = item.get_closest_marker("one_process")
                units.setdefault(item.path if is_whole else item, []).append(item)
            halves = [], []
            for members in units.values():
                min(halves, key=len).extend(members)
            items[:] = halves[half]


class _EarlyFailures:
    """A crash or a hang ends the run before pytest's summary."""

    def pytest_runtest_logreport(self, report):
        if report.failed:
            print(f"\nFAILED {report.nodeid}", flush=True)


class _WithoutGpu:
    """Only Linux is sure of a software GPU. Hosted Windows and macOS machines may have none."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        try:
            return (yield)
        except sys.modules[f"{session.EXTENSION}.core.errors"].GpuError as error:
            pytest.skip(str(error))


def main(arguments):
    # Covers installing and collecting. pytest then starts it again for each test.
    time_limit.restart()
    if "--windows-numpy" in arguments:
        windows_numpy.imitate()
    session.install()
    ignored = ["--ignore=blender_tests/viewport"]
    if sys.platform != "linux":
        # They cap and watch the process through /proc and its limits.
        ignored += [f"--ignore=blender_tests/{path}" for path in _LINUX_ONLY]
    if os.environ.get(debian_blender.SANDBOXED) or sys.platform != "linux":
        # They need Node, a compiler and Godot, which only the wheels on Linux get.
        ignored.append("--ignore-glob=blender_tests/*/engines")
    if "--version-dependent" in arguments:
        arguments = [*arguments, *(f"blender_tests/{path}" for path in version_dependent.PATHS)]
    plugins = [_Options(), _EarlyFailures(), *([] if sys.platform == "linux" else [_WithoutGpu()])]
    return int(pytest.main([*ignored, *arguments], plugins=plugins))
