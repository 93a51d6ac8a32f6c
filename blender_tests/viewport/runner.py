"""`make test-viewport`: finds the window tests. An argument selects those whose name holds it."""

from importlib import import_module
from pathlib import Path

from tools.window import runner


def main(arguments):
    runner.start(lambda: _tests(arguments))


def _tests(wanted):
    for path in sorted(Path(__file__).parent.glob("test_*.py")):
        for name, test in vars(import_module(f"{__package__}.{path.stem}")).items():
            if name.startswith("test_") and (
                not wanted or any(w in f"{path.stem} {name}" for w in wanted)
            ):
                yield name, test
