"""Groups that show Python what the modifier knows. They are never saved."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Node, Socket, Tree, Value
from ..settings import SETTINGS
from . import VERSION, kinds, loop, plants
from .classes import MEMBER
from .grouping import mean
from .modifier import declare_inputs
from .pusher import PARTING, PRESS, remaining
from .rest_pose import ALONG_Z, PLANT, VERTEX
from .species import RIG

# Starts the name of each attribute that `MARKER` stores.
MARK = "tussock_mark_"
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def _build_marker(tree: Tree) -> None:
    """Finds plants as the modifier does, and stores them on the geometry in object space."""
    geometry, given = tree.input("Geometry", "Geometry"), declare_inputs(tree)
    scale, to_world = plants.spaces(tree)
    inputs = {SETTINGS[key].name: given[key] for key in plants.KEYS}
    inputs[ALONG_Z] = tree.input(ALONG_Z, "Bool")
    inputs["Species"] = plants.table_of(given["species"], given["bending"])
    arches = f.count(inputs["Species"], "MESH", "Face Count") > 0.5
    found = plants.SPEC.use(
        tree, inputs | {"Geometry": geometry, "Scale": scale, "To World": to_world}
    )
    table, vertices = (
        PointTable(found["Plants"], **PLANT, species="INT"),
        PointTable(found["Vertices"], **VERTEX | RIG),
    )
    owner, index, here = tree.input("Owner", "Int"), f.index(tree), f.position(tree)

    def marked(target: Socket, plant: Socket, domain: str, /, **more: Socket) -> Socket:
        shared = {name: table.at(name, plant) for name in ("luck", "pace", "freedom")}
        for name, value in (shared | more | {"owner": owner}).items():
            target = f.store(target, MARK + name, value, domain=domain)
        return target

    def with_more(target: Socket, domain: str, **more: Socket) -> Socket:
        fuller = target
        for name, value in more.items():
            fuller = f.store(fuller, MARK + name, value, domain=domain)
        return f.switch(arches, fuller, target, "GEOMETRY")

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
        weight=plants.pin_weight(given),
    )
    rig = {name: vertices.at(name, index) / scale for name in ("offset", "branch", "leaf")}
    mesh = with_more(mesh, "POINT", phases=vertices.at("phases", index), **rig)
    joined = tree.node("JoinGeometry", {0: mesh}).feed({0: parts["Instances"]})[0]
    # The root serves if a later modifier realizes the instances.
    up = table.at("axis", index) / scale
    scatter = marked(geometry, index, "INSTANCE", plant=index, root=here, axis=up)
    transform, members = tree.node("InstanceTransform")[0], PointTable(found["Members"], **MEMBER)
    scatter = with_more(
        scatter,
        "INSTANCE",
        species=table.at("species", index),
        arches=tree.integer(members.at("pose", index) > -0.5),
        **{name: f.turned(axis, transform) for name, axis in zip("xyz", _AXES, strict=True)},
    )
    is_mesh = f.count(vertices.geometry, "POINTCLOUD") > 0.5
    tree.output("Geometry", "Geometry", f.switch(is_mesh, joined, scatter, "GEOMETRY"))


def _build_sampling(tree: Tree) -> None:
    """Keeps one instance of each common kind, with its number as its id and its kind's means."""
    geometry, index = tree.input("Geometry", "Geometry"), f.index(tree)
    scatter = tree.node("SeparateComponents", {0: geometry})["Instances"]
    looks, transform = kinds.looks_of(scatter), tree.node("InstanceTransform")[0]
    own = f.sample(scatter, transform, index, "INSTANCE")
    looks["size"] = (
        sum((f.turned(each, own).length() for each in _AXES[1:]), f.turned(_AXES[0], own).length())
        / 3.0
    )
    looks["usual"] = mean(looks["size"], looks["key"])
    # A plant of no size has no axes, so the first of at least the usual size stands for its kind.
    is_large = ~(looks["size"] < looks["usual"] * 0.999)
    is_kept = is_large & (f.accumulate(tree, is_large, looks["key"], "Trailing") < 0.5)
    sky = f.turned(_AXES[2], tree.node("FunctionNodeTransposeMatrix", {0: own})[0]).unit()
    for name, value in (
        ("count", tree.integer(f.accumulate(tree, 1.0, looks["key"]))),
        ("faces", looks["faces"]),
        ("signature", kinds.signature(looks["sums"])),
        ("sky", mean(sky, looks["key"])),
        ("share", looks["usual"] / looks["size"]),
    ):
        scatter = f.store(
            scatter, f"{MARK}kind_{name}", f.sample(looks.geometry, value, index), domain="INSTANCE"
        )
    few = f.only_instances(scatter, f.sample(looks.geometry, is_kept, index))
    inputs = {0: few, "Sort Weight": -f.named(tree, MARK + "kind_count", "INT")}
    few = tree.node("SortElements", inputs, domain="INSTANCE")[0]
    few = f.only_instances(few, index < tree.input("Most", "Int"))
    for name, value in (MARK + "transform", transform), (MARK + "kind", index), ("id", index):
        few = f.store(few, name, value, domain="INSTANCE")
    is_scatter = f.count(few, "INSTANCES", "Instance Count") > 0.5
    tree.output("Geometry", "Geometry", f.switch(is_scatter, few, geometry, "GEOMETRY"))


def _build_realizing(tree: Tree) -> None:
    """Realizes another object's instances as the poses do, and numbers each part's faces."""
    info = tree.node("ObjectInfo", {"Object": tree.input("Object", "Object")})
    instances = tree.node("SeparateComponents", {0: info["Geometry"]})["Instances"]
    is_small = f.named(tree, MARK + "kind_faces", "FLOAT") <= tree.input("Most Faces", "Int")
    numbered = f.store(
        f.only_instances(instances, is_small), MARK + "face", f.index(tree), domain="FACE"
    )
    mesh = tree.node(
        "SeparateComponents", {0: f.realized(f.with_transforms(numbered, f.matrix(tree)))}
    )
    tree.output("Geometry", "Geometry", mesh["Mesh"])


MARKER = NodeGroupSpec(
    "foliage probe", VERSION, ".Tussock Probe", _build_marker, shipped_in="probes"
)
SAMPLING = NodeGroupSpec(
    "foliage sampling", VERSION, ".Tussock Sampling", _build_sampling, shipped_in="probes"
)
REALIZING = NodeGroupSpec(
    "foliage realizing", VERSION, ".Tussock Realizing", _build_realizing, shipped_in="probes"
)

OF_SURVEY = SAMPLING, REALIZING, MARKER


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
            inputs |= _if_taken(lists[1], PARTING, setting(tree, "parting"))
            pushed = tree.node(
                "Group", inputs | named("recovery", "push_height"), node_tree=lists[1]
            )
            return {"Trails": pushed["Trails"], "Places": pushed["Places"], "Time": now}

        state = tree.simulate({"Trails": "GEOMETRY", "Places": "GEOMETRY", "Time": "FLOAT"}, step)
        trails = PointTable(state["Trails"], **PRESS)
        press = trails.at("press", index)
        left = remaining(trails.at("pressed_at", index), now, setting(tree, "recovery"))
        pressed = press.unit() * (press.length().at_most(setting(tree, "max_bend")) * left)
        period = _if_taken(lists[0], "Period", loop.period_of(setting(tree, "loop_length")))
        blown = tree.node(
            "Group", named("gusts", "gust_size", "gust_speed") | period, node_tree=lists[0]
        )
        force = blown["Force"] + blown["Gust"] + tree.node("Group", node_tree=lists[1])["Force"]
        tree.output(
            "Geometry", "Geometry", f.store(f.store(mesh, "force", force), "press", pressed)
        )

    return NodeGroupSpec("foliage sampler", VERSION, ".Tussock Sampler", build)


def _if_taken(group: Any, name: str, value: Socket) -> dict[str, Socket]:
    """An older modifier's lists lack some inputs."""
    return {name: value} if name in group.interface.items_tree else {}
