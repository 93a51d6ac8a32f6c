"""`make test-viewport`: finds the window tests. An argument selects those whose name holds it.

`--half=0` and `--half=1` each take every other file, so that two windows can share the work.
"""

from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

from tools.window import runner


def main(arguments):
    runner.start(lambda: _tests(arguments))


def _tests(arguments):
    parser = ArgumentParser()
    parser.add_argument("--half", type=int, choices=(0, 1))
    options, wanted = parser.parse_known_args(arguments)
    paths = sorted(Path(__file__).parent.glob("test_*.py"))
    for path in paths if options.half is None else paths[options.half :: 2]:
        for name, test in vars(import_module(f"{__package__}.{path.stem}")).items():
            if name.startswith("test_") and (
                not wanted or any(w in f"{path.stem} {name}" for w in wanted)
            ):
                yield name, test
