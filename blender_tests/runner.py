import pytest

from tools import session


def main(arguments):
    session.install()
    return int(pytest.main(["--ignore=blender_tests/viewport", *arguments]))
