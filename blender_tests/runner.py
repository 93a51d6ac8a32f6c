import pytest

from tools import session


class _Halves:
    def pytest_addoption(self, parser):
        parser.addoption("--half", type=int, choices=(0, 1), help="run every second test")

    def pytest_collection_modifyitems(self, config, items):
        if (half := config.getoption("half")) is not None:
            items[:] = items[half::2]


def main(arguments):
    session.install()
    return int(pytest.main(["--ignore=blender_tests/viewport", *arguments], plugins=[_Halves()]))
