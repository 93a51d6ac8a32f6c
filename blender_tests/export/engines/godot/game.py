"""A Godot project that levels are exported into, and what real Godot then makes of them."""

import json
import shutil
from pathlib import Path

import bpy
import numpy as np
from bl_ext.user_default.tussock import api

from tools import godot, session

TO_GODOT = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)], float)


def in_godot(points):
    return (np.array(points, float) @ TO_GODOT.T).tolist()


class Game:
    def __init__(self, folder, settings=""):
        self.folder, self.output = godot.new_project(folder / "game", settings), folder
        shutil.copytree(Path(__file__).with_name("probes"), self.folder / "probes")
        self.results = {}
        session.clear_scene()

    def export(self, name, **options):
        path = self.folder / "levels" / f"{name}.glb"
        self.results[name] = api.export_level(path, engine="godot", **options)
        return f"res://levels/{name}.glb"

    def import_all(self):
        godot.run(self.folder, "--import")

    def probe(self, script, *arguments, before=(), **options):
        script = "--script", f"res://probes/{script}.gd"
        godot.run(self.folder, *before, *script, "--", *arguments, **options)

    def describe(self, *scenes, before=()):
        self.probe("describe", self.output, *scenes, before=before)
        return {Path(each).stem: Scene(self.output / Path(each).stem) for each in scenes}

    def simulate(self, jobs, physics):
        override = self.folder / "override.cfg"
        override.write_text(f'[physics]\n3d/physics_engine="{physics}"\n')
        (self.output / "jobs.json").write_text(json.dumps(jobs))
        paths = self.output / "jobs.json", self.output / "simulated.json"
        self.probe("simulate", *paths, before=("--fixed-fps", "60"))
        override.unlink()
        return json.loads(paths[1].read_text())

    def look(self, jobs, renderer, size):
        """Returns each shot's (height, width, 3) pixels by its name, with the bottom row first."""
        shots = {shot["name"]: shot for job in jobs for shot in job["shots"]}
        for name, shot in shots.items():
            shot["file"] = str(self.output / f"{name} {renderer}.png")
        (self.output / "jobs.json").write_text(json.dumps(jobs))
        before = "--fixed-fps", "10", "--resolution", f"{size}x{size}"
        self.probe("look", self.output / "jobs.json", before=before, renderer=renderer)
        return {name: _pixels(shot["file"]) for name, shot in shots.items()}


def _pixels(path):
    image = bpy.data.images.load(path)
    pixels = np.empty((*image.size[:][::-1], 4), np.float32)
    image.pixels.foreach_get(pixels.reshape(-1))
    bpy.data.images.remove(image)
    return pixels[:, :, :3]


class Scene:
    """`nodes` has each node's description by its path."""

    def __init__(self, stem):
        self.nodes = json.loads(stem.with_suffix(".json").read_bytes())
        self._floats = np.fromfile(stem.with_suffix(".floats"), "<f4")

    def of_class(self, name):
        return {path: node for path, node in self.nodes.items() if node["class"] == name}

    def buffer(self, node):
        return self._floats[node["first"] :][: node["floats"]].reshape(node["count"], -1)

    def matrices(self, node):
        """Returns the (n, 3, 4) matrices in Godot's world at which a node draws its mesh."""
        own = np.array(node["columns"]).T
        if "count" not in node:
            return own[None]
        found = own[:, :3] @ self.buffer(node)[:, :12].reshape(-1, 3, 4)
        found[:, :, 3] += own[:, 3]
        return found

    def vertices(self, under=""):
        """Returns the first 64 vertices of all that is drawn, in Blender's axes."""
        found = [
            (
                np.c_[node["points"], np.ones(len(node["points"]))]
                @ self.matrices(node).swapaxes(1, 2)
            )
            for path, node in self.nodes.items()
            if "mesh" in node and path.startswith(under)
        ]
        return np.concatenate([each.reshape(-1, 3) for each in found]) @ TO_GODOT
