"""Groups that show Python what the modifier knows. They are never saved."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Node, Socket, Tree, Value
from ..settings import SETTINGS
from . import VERSION, plants
from .modifier import declare_inputs
from .pusher import PRESS, remaining
from .rest_pose import ALONG_Z, PLANT, VERTEX

# Starts the name of each attribute that `MARKER` stores.
MARK = "tussock_mark_"


def _build_marker(tree: Tree) -> None:
    """Finds plants as the modifier does, and stores them on the geometry in object space."""
    geometry, given = tree.input("Geometry", "Geometry"), declare_inputs(tree)
    scale, to_world = plants.spaces(tree)
    inputs = {SETTINGS[key].name: given[key] for key in plants.KEYS}
    inputs[ALONG_Z] = tree.input(ALONG_Z, "Bool")
    found = plants.SPEC.use(
        tree, inputs | {"Geometry": geometry, "Scale": scale, "To World": to_world}
    )
    table, vertices = PointTable(found["Plants"], **PLANT), PointTable(found["Vertices"], **VERTEX)
    owner, index, here = tree.input("Owner", "Int"), f.index(tree), f.position(tree)

    def marked(target: Socket, plant: Socket, domain: str, /, **more: Socket) -> Socket:
        shared = {name: table.at(name, plant) for name in ("luck", "pace", "freedom")}
        for name, value in (shared | more | {"owner": owner}).items():
            target = f.store(target, MARK + name, value, domain=domain)
        return target

    plant, parts = vertices.at("plant", index), tree.node("SeparateComponents", {0: geometry})
    mesh = marked(
        parts["Mesh"],
        plant,
        "POINT",
        plant=plant,
        rest=here,
        root=f.sample(table.geometry, here, plant) / scale,
        axis=table.at("axis", plant) / scale,
        arm=f.sample(vertices.geometry, here, index) / scale,
        share=vertices.at("share", index),
        reach=vertices.at("reach", index),
    )
    joined = tree.node("JoinGeometry", {0: mesh}).feed({0: parts["Instances"]})[0]
    # The root serves if a later modifier realizes the instances.
    up = table.at("axis", index) / scale
    scatter = marked(geometry, index, "INSTANCE", plant=index, root=here, axis=up)
    is_mesh = f.count(vertices.geometry, "POINTCLOUD") > 0.5
    tree.output("Geometry", "Geometry", f.switch(is_mesh, joined, scatter, "GEOMETRY"))


MARKER = NodeGroupSpec("foliage probe", VERSION, ".Tussock Probe", _build_marker)


def sampler(
    lists: tuple[Any, Any], setting: Callable[[Tree, str], Socket], height: float, girth: float
) -> NodeGroupSpec:
    """Returns a spec for a group that stores `force` and `press` at each vertex.

    The values are those on an upright plant of this height and girth. `lists` are the groups of
    fields and of sources, and `setting` gives a setting's socket by its key.
    """

    def build(tree: Tree) -> None:
        mesh, index = tree.input("Geometry", "Geometry"), f.index(tree)
        count, now = f.count(mesh, "MESH"), f.seconds(tree)
        plants = PointTable(f.points(tree, count, f.sample(mesh, f.position(tree), index)))
        plants["axis"] = f.vector(tree, 0.0, 0.0, 1.0)
        plants["height"], plants["girth"] = (tree.math("ADD", n, 0.0) for n in (height, girth))

        def named(*keys: str) -> dict[str, Value]:
            return {SETTINGS[key].name: setting(tree, key) for key in keys}

        def step(last: Node) -> dict[str, Socket]:
            goes_on = f.count(last["Trails"], "POINTCLOUD").equals(count)
            inputs = {
                "Plants": plants.geometry,
                "Trails": f.switch(goes_on, last["Trails"], f.points(tree, count, 0.0), "GEOMETRY"),
                "Last Places": last["Places"],
                "Step": now - last["Time"],
            }
            pushed = tree.node(
                "Group", inputs | named("recovery", "push_height"), node_tree=lists[1]
            )
            return {"Trails": pushed["Trails"], "Places": pushed["Places"], "Time": now}

        state = tree.simulate({"Trails": "GEOMETRY", "Places": "GEOMETRY", "Time": "FLOAT"}, step)
        trails = PointTable(state["Trails"], **PRESS)
        press = trails.at("press", index)
        left = remaining(trails.at("pressed_at", index), now, setting(tree, "recovery"))
        pressed = press.unit() * (press.length().at_most(setting(tree, "max_bend")) * left)
        blown = tree.node("Group", named("gusts", "gust_size", "gust_speed"), node_tree=lists[0])
        force = blown["Force"] + blown["Gust"] + tree.node("Group", node_tree=lists[1])["Force"]
        tree.output(
            "Geometry", "Geometry", f.store(f.store(mesh, "force", force), "press", pressed)
        )

    return NodeGroupSpec("foliage sampler", VERSION, ".Tussock Sampler", build)
