import json
import subprocess
from pathlib import Path

import pytest

from tools import engines


@pytest.fixture
def simulate(world, tmp_path):
    def run(steps=0, rays=(), allowed_error=None, velocities=None, **options):
        world.export(tmp_path / "level.json", **options)
        script, package = Path(__file__).with_name("simulate.mjs"), "physx-js-webidl"
        answer = subprocess.run(
            ["node", script, engines.NODE_MODULES / package, tmp_path / "level.json"],
            input=json.dumps({"steps": steps, "rays": rays, "velocities": velocities}),
            capture_output=True,
            text=True,
        )
        assert answer.returncode == 0, answer.stderr[-2000:]
        result = json.loads(answer.stdout)
        assert [e for e in result["errors"] if not allowed_error or allowed_error not in e] == []
        return result

    return run
