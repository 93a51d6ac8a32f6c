"""The header, compiled against PhysX 5.3's own headers and run."""

import json
import random
import subprocess
from itertools import product
from pathlib import Path

import pytest

from blender_tests.collision import levels
from tools import engines

STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wold-style-cast -Wtrigraphs -Werror"


def run_header(folder, layout, shapes):
    flags = ["-std=c++11", "-DNDEBUG", *STRICT.split()]
    if layout == "sdk":
        flags.append("-DSDK_LAYOUT")
    source, program = Path(__file__).with_name("every_pair.cpp"), folder / "program"
    paths = ["-isystem", engines.PHYSX_HEADERS, "-I", folder]
    built = subprocess.run(["g++", *flags, *paths, source, "-o", program], capture_output=True)
    assert built.returncode == 0, built.stderr.decode()[-3000:]
    lines = "\n".join(" ".join(map(str, [int(s["trigger"]), *s["simulation"]])) for s in shapes)
    *groups, outcomes = subprocess.check_output([program], input=lines, text=True).split("\n")
    return [line.split() for line in groups], outcomes.split()


@pytest.mark.parametrize(
    ("layout", "ignored"),
    [("mask", "suppress"), ("mask", "kill"), ("notify", "kill"), ("sdk", "suppress")],
)
def test_the_header_agrees_with_the_predicate_on_every_pair(world, tmp_path, layout, ignored):
    levels.random_groups(world, seed=11)
    for number, name in enumerate(levels.AWKWARD_NAMES, 12):
        world.rename_group(f"G{number}", name)
    names, chance = world.group_names(), random.Random(4)
    objects = [
        levels.collider(world, f"A{bit:02}", n, body="dynamic") for bit, n in enumerate(names)
    ]
    for number in range(12):
        odd = {"trigger": number == 0, "ignores": chance.sample(names, 9), "user_word": 2**32 - 1}
        objects.append(
            levels.collider(world, f"B{number:02}", names[-number], body="dynamic", **odd)
        )
    world.export(
        tmp_path / "level.json", layout, header=tmp_path / "level.h", ignored_pairs=ignored
    )
    shapes = json.loads((tmp_path / "level.json").read_bytes())["shapes"]
    groups, outcomes = run_header(tmp_path, layout, shapes)

    assert [bytes.fromhex(line[0]).decode() for line in groups] == names
    wanted = [[*shape["simulation"], shape["query"][0]] for shape in shapes[:32]]
    assert [list(map(int, line[1:])) for line in groups] == wanted
    if layout == "sdk":
        responses = [world.response(a, b) for a, b in product(names, names)]
        assert outcomes == [each.replace("notify", "collide") for each in responses]
        assert [shape["simulation"] for shape in shapes[:32]] == [
            [bit, 0, 0, 0] for bit in range(32)
        ]
    else:
        pairs = [(a, b) for index, a in enumerate(objects) for b in objects[:index]]
        explained = [world.explain(a, b, layout).outcome for a, b in pairs]
        assert outcomes == [each.replace("ignore", ignored) for each in explained]
