"""`make film`: renders the example level's loop as the README's first picture."""

from __future__ import annotations

import subprocess
from typing import Any

import bpy

from . import session, system_packages
from .locations import BUILD, ROOT

_STEP, _SIZE = 2, (512, 288)


def main(_arguments: list[str]) -> int:
    system_packages.ensure(["webp"])
    api = session.install()
    operators: Any = bpy.ops
    operators.tussock.add_example_level()
    scene: Any = bpy.data.scenes["Tussock Example"]
    render, cycles, folder = scene.render, scene.cycles, BUILD / "film"
    api.set_wind(scene=scene, strength=2.2)
    render.engine, render.filepath, render.resolution_percentage = "CYCLES", f"{folder}/", 100
    render.resolution_x, render.resolution_y = _SIZE
    cycles.samples, cycles.denoising_quality, cycles.denoising_prefilter = 6, "FAST", "NONE"
    render.use_persistent_data, scene.frame_step = True, _STEP
    operators.render.render(animation=True, scene=scene.name)
    delay, target = round(1000 * _STEP / render.fps), ROOT / "docs/images/meadow.webp"
    options = "-loop", "0", "-lossy", "-q", "55", "-m", "6", "-d", str(delay)
    subprocess.run(["img2webp", *options, *sorted(folder.glob("*.png")), "-o", target], check=True)
    print(f"Wrote {target.relative_to(ROOT)}")
    return 0
