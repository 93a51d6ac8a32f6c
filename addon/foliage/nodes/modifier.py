"""The modifier's own group."""

from __future__ import annotations

from typing import Any

from ...blender.nodes import fields as f
from ...blender.nodes import groups
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Node, Socket, Tree, Value
from ...scene.foliage_marks import FOLIAGE_ROLE
from ..settings import MOTION, SETTINGS
from . import VERSION, arching, bending, blasts, footsteps, lists, loop, motion, poses, pusher
from . import plants as finding
from .species import SpeciesTable

# After a longer jump in time, the plants start afresh.
_LONGEST_STEP = 1.0
_SHARED = (
    *(finding.FINGERPRINT, finding.SPEC, blasts.TEXTURE, bending.BEND, bending.ARROWS),
    *(motion.AIM, motion.STEP, motion.POSE, arching.SPEC, poses.SPEC),
)


def declare_inputs(tree: Tree) -> dict[str, Socket]:
    """Declares the settings, and returns their sockets by key. A menu gives an index."""
    panels: dict[str, Any] = {}
    given = {}
    for key, setting in SETTINGS.items():
        if setting.panel not in panels:
            panels[setting.panel] = tree.panel(setting.panel, is_closed=setting.panel != MOTION)
        given[key] = tree.input(
            setting.name, setting.kind, panels[setting.panel], **setting.interface()
        )
        if setting.choices:
            given[key] = tree.menu(given[key], (name for _, name in setting.choices))
    return given


def _build(tree: Tree) -> None:
    tree.group.is_modifier = True
    tree.group.description = "Bends plants under force fields, pushers and a force texture"
    geometry = tree.input("Geometry", "Geometry")
    with tree.frame("Choices"):
        given = declare_inputs(tree)
    groups.bring(_SHARED)
    fields, sources = lists.FIELDS.new(), lists.SOURCES.new()

    with tree.frame("The loop, and each species' share of the settings"):
        table = SpeciesTable(finding.table_of(given["species"], given["bending"]))
        arches, period = table.count > 0.5, loop.period_of(given["loop_length"])
        memory = loop.memory(given["loop_start"], given["loop_length"])
        given["recovery"] = given["recovery"] * memory
        of_plants = _of_species(given, table)
        species = {"Species": table.geometry}

    def named(*keys: str) -> dict[Any, Socket]:
        return {SETTINGS[key].name: given[key] for key in keys}

    def of_each(*keys: str) -> dict[Any, Socket]:
        return {SETTINGS[key].name: (given | of_plants)[key] for key in keys}

    def push(trails: Socket, last_positions: Value = None, time: Value = None) -> Node:
        inputs = {"Plants": aimed, "Trails": trails, "Last Places": last_positions, "Step": time}
        inputs[pusher.PARTING] = given["parting"] * arches
        return tree.node("Group", inputs | named("recovery", "push_height"), node_tree=sources)

    with tree.frame("Find the plants, and remember them"):
        scale, to_world = finding.spaces(tree)
        spaces = {"Geometry": geometry, "Scale": scale, "To World": to_world}
        found = _found(tree, spaces | species | named(*finding.KEYS))

    with tree.frame("The force at each root"):
        inputs: dict[Any, Socket] = {
            0: found["Plants"],
            "Position": f.moved(f.position(tree), to_world),
        }
        plants = PointTable(tree.node("SetPosition", inputs)[0], axis="FLOAT_VECTOR")
        plants["axis"] = f.turned(plants["axis"], to_world).unit()
        gusts = named("gusts", "gust_size", "gust_speed") | {"Period": period}
        blown = tree.node("Group", gusts, node_tree=fields)
        force = blown["Force"] + tree.node("Group", node_tree=sources)["Force"]
        force = force + blasts.TEXTURE.use(tree, named(*blasts.TEXTURE_KEYS))["Force"]
        inputs = {"Plants": plants.geometry, "Force": force, "Gust": blown["Gust"]}
        aimed = motion.AIM.use(tree, inputs | of_each("stiffness", "max_bend", "variation"))[
            "Plants"
        ]
        now, count = f.seconds(tree), f.count(aimed, "POINTCLOUD")
        untrodden = f.points(tree, count, 0.0)

    def step(last: Node) -> dict[str, Socket]:
        time = now - last["Time"]
        goes_on = f.count(last["Trails"], "POINTCLOUD").equals(count)
        goes_on &= (time > 0.0) & (time < _LONGEST_STEP)
        inputs = {"Plants": aimed, "Last": last["Springs"], "Step": time, "Goes On": goes_on}
        swung = motion.STEP.use(tree, inputs | of_each("stiffness", "damping", "variation"))
        trails = f.switch(goes_on, last["Trails"], untrodden, "GEOMETRY")
        pushed = push(trails, f.switch(goes_on, last["Places"], None, "GEOMETRY"), time)
        earlier = f.switch(goes_on, last["Steps"], None, "GEOMETRY")
        steps = footsteps.extended(earlier, pushed["Places"], given["recovery"])
        return {
            "Steps": f.switch(arches, steps, None, "GEOMETRY"),
            "Springs": swung[0],
            "Trails": pushed["Trails"],
            "Places": pushed["Places"],
            "Time": now,
        }

    with tree.frame("Springs and trails"):
        state_types = dict.fromkeys(("Springs", "Trails", "Places"), "GEOMETRY")
        state = tree.simulate(state_types | {"Time": "FLOAT", "Steps": "GEOMETRY"}, step)

    with tree.frame(
        "Use them if they have reached this frame. Push again, for a drag while paused"
    ):
        is_current = f.count(state["Trails"], "POINTCLOUD").equals(count)
        is_current &= (now - state["Time"]).then("ABSOLUTE") <= 1.01 * now / tree.node(
            "InputSceneTime"
        )["Frame"]
        springs = f.switch(is_current, state["Springs"], None, "GEOMETRY")
        pushed = push(f.switch(is_current, state["Trails"], untrodden, "GEOMETRY"))
        earlier = f.switch(is_current, state["Steps"], None, "GEOMETRY")
        steps = {"Steps": footsteps.extended(earlier, pushed["Places"], given["recovery"])}

    with tree.frame("Bend"):
        to_rest = f.inverse(to_world)
        shared = {"Springs": springs, "To Rest Space": to_rest, "Memory": memory}
        inputs = {"Plants": aimed, "Trails": pushed["Trails"], "Period": period, "Arches": arches}
        inputs |= {"Trembles": given["flutter"] > 0.0} | of_each("max_bend", "flutter", "recovery")
        posed = motion.POSE.use(tree, inputs | shared)["Plants"]

        inputs = {key: found[key] for key in ("Members", "Classes", "Voters")} | {"Plants": posed}
        inputs |= named("own_poses", "recovery", "push_height")
        arched = arching.SPEC.use(tree, inputs | shared | species | steps)
        has_poses = f.count(found["Classes"], "POINTCLOUD") > 0.5
        inputs = {"Geometry": geometry, "Scale": scale, "To Rest Space": to_rest, "Period": period}
        inputs["Plants"] = f.switch(has_poses, arched["Plants"], posed, "GEOMETRY")
        inputs |= {key: found[key] for key in ("Is Scatter", "Vertices")}
        bent = bending.BEND.use(tree, inputs | species | named("flutter"))[0]

        inputs = {"Geometry": bent, "Poses": arched["Poses"], "Members": arched["Members"]}
        inputs |= {"To World": f.product(to_world, f.matrix(tree, Scale=scale)), "Period": period}
        inputs |= named("max_bend", "flutter", "recovery")
        with_poses = poses.SPEC.use(tree, inputs | species | steps)[0]
        bent = f.switch(has_poses, with_poses, bent, "GEOMETRY")
        to_object = f.product(f.matrix(tree, Scale=1.0 / scale), to_rest)
        inputs = {"Geometry": bent, "Plants": aimed, "To Object": to_object}
        marked = bending.ARROWS.use(tree, inputs | named("show_forces"))[0]
    tree.output("Geometry", "Geometry", marked)


def _of_species(given: dict[str, Socket], table: SpeciesTable) -> dict[str, Socket]:
    """Returns the settings that differ by species, as fields for the plants' points."""
    species = f.named(table.geometry.tree, "species", "INT")
    own = {key: table.at(key, species) for key in ("stiffness", "damping", "max_bend", "flutter")}
    own["stiffness"] = own["stiffness"] + (given["stiffness"] - 0.5)
    own["max_bend"] = own["max_bend"].at_most(given["max_bend"])
    own |= {key: own[key] * given[key] for key in ("damping", "flutter")}
    return {key: f.switch(table.count > 0.5, value, given[key]) for key, value in own.items()}


def _found(tree: Tree, inputs: dict[str, Socket]) -> dict[str, Socket]:
    """Finds the plants inside a zone that caches them, and after it for edits while paused."""
    seen, fresh = finding.FINGERPRINT.use(tree, inputs), finding.SPEC.use(tree, inputs)
    names = finding.FOUND

    def current(known: Node) -> dict[str, Socket]:
        is_same = (seen["Fingerprint"] - known["Fingerprint"]).then("ABSOLUTE") <= 0.0
        return {name: f.switch(is_same, known[name], fresh[name], "GEOMETRY") for name in names}

    state_types = dict.fromkeys(names, "GEOMETRY") | {"Fingerprint": "FLOAT"}
    known = tree.simulate(
        state_types, lambda last: current(last) | {"Fingerprint": seen["Fingerprint"]}
    )
    return current(known) | {"Is Scatter": seen["Is Scatter"]}


SPEC = NodeGroupSpec(FOLIAGE_ROLE, VERSION, "Tussock Foliage", _build, shipped_in="foliage")
