"""Bends a mesh for each pose, and has the instances show those meshes."""

from __future__ import annotations

from ...blender.nodes import fields as f
from ...blender.nodes.groups import NodeGroupSpec
from ...blender.nodes.point_table import PointTable
from ...blender.nodes.tree import Socket, Tree
from ...scene.species_table import POSE_OF
from ..rig.build import LEAF_PHASES
from . import VERSION, bowing, footsteps
from .arching import POSE, as_lean
from .classes import MEMBER
from .species import RIG, SpeciesTable

_SHARED = {"Species": "Geometry", "Steps": "Geometry", "To World": "Matrix"} | dict.fromkeys(
    ("Largest Bend", "Flutter", "Recovery", "Period"), "Float"
)
_ORDER = "tussock_pose"


def _build_for_species(tree: Tree) -> None:
    scatter, row = tree.input("Instances", "Geometry"), tree.input("Row", "Int")
    poses = PointTable(tree.input("Poses", "Geometry"), **POSE, number="INT")
    given = {name: tree.input(name, kind) for name, kind in _SHARED.items()}
    table, index, here = SpeciesTable(given["Species"]), f.index(tree), f.position(tree)

    with tree.frame("The plant as the scatter has it now, with none of the scatter's attributes"):
        model = f.picked(f.points(tree, 1, 0.0), scatter, poses.at("model", 0))
        mesh = f.realized(f.with_transforms(model, f.matrix(tree)))
        mesh = f.store(mesh, POSE_OF, row)
        rig = bowing.LOOKUP.use(tree, {"Mesh": mesh, "Species": table.geometry, "Row": row})
        vertices, size = PointTable(rig["Rig"], **RIG), f.count(mesh, "MESH")

    with tree.frame("Each pose's turn"):
        up, side = table.at("up", row), table.at("side", row)

        def in_space(level: Socket) -> Socket:
            x, y, _ = f.parts(level)
            return side * x + up.cross(side) * y

        poses["turn"], poses["stir"] = up.cross(in_space(poses["lean"])), in_space(poses["stir"])
        transform = f.sample(scatter, tree.node("InstanceTransform")[0], poses["plant"], "INSTANCE")
        count = f.count(poses.geometry, "POINTCLOUD")
        pose = tree.integer(((index + 0.5) / size).then("FLOOR"))
        vertex = tree.integer(index - pose * size)
        in_rig = tree.integer(vertex + rig["First"])
        all_poses = PointTable(f.points(tree, count * size, 0.0), turn="FLOAT_VECTOR")
        shared = poses.at("turn", pose)

    with tree.frame("The stems of a wide plant lean away from the footsteps"):
        to_world = f.sample(poses.geometry, f.product(given["To World"], transform), pose)
        height = f.turned(up, to_world).length() * table.at("tall", row)
        foot = f.moved(vertices.at("handle", in_rig).across(up), to_world)
        step = footsteps.nearest(given["Steps"], foot, height, given["Recovery"])
        distance, opened = step.away.length(), poses.at("opened", pose)
        depth = f.ramp(distance, step.girth, step.girth + height * 0.8, step.weight * opened, 0.0)
        # The transpose of a turn undoes it.
        back = tree.node("FunctionNodeTransposeMatrix", {0: to_world})[0]
        away = f.turned(step.away, back).across(up).unit() * (
            distance / (distance + step.girth * 0.2)
        )
        largest = given["Largest Bend"].at_most(table.at("max_bend", row))
        turn = shared * (1.0 - depth) + up.cross(as_lean(away * (depth * largest)))
        opening = f.store(f.store(all_poses.geometry, "turn", shared), "turn", turn, opened > 0.0)
        opens = f.switch(
            table.at("opens", row),
            f.any_of(poses.geometry, poses["opened"] > 0.0),
            False,
            "BOOLEAN",
        )
        all_poses.geometry = f.switch(opens, opening, all_poses.geometry, "GEOMETRY")

    with tree.frame("The turn of a branch or a leaf depends only on its phase and its pose"):
        owner = ((index + 0.5) / LEAF_PHASES).then("FLOOR")
        own_phase = index - owner * LEAF_PHASES
        turn, stir, phase = (poses.at(name, owner) for name in ("turn", "stir", "phase"))
        shaking = bowing.Shaking(turn, stir, up, phase, given["Period"])
        limbs = PointTable(f.points(tree, count * LEAF_PHASES, 0.0))
        limbs["branch"] = shaking.of_branch(own_phase, table.at("sway", row))
        limbs["leaf"] = shaking.of_leaf(own_phase, given["Flutter"] * table.at("flutter", row))

    with tree.frame("Every vertex of every pose at once"):
        of_branch, of_leaf = bowing.limb_phases(vertices.at("phases", in_rig))
        start = pose * LEAF_PHASES
        offset = bowing.offset_of(
            lambda name: vertices.at(name, in_rig),
            f.switch(opens, all_poses["turn"], shared, "VECTOR"),
            (limbs.at("branch", start + of_branch), limbs.at("leaf", start + of_leaf)),
            table.at("has_limbs", row),
        )
        bent = f.placed(all_poses.geometry, f.sample(mesh, here, vertex) + offset)

    def add_pose(earlier: Socket, number: Socket) -> Socket:
        posed = f.placed(mesh, f.sample(bent, here, index + number * size))
        return f.join(earlier, tree.node("GeometryToInstance", {0: posed})[0])

    with tree.frame("A mesh for each"):
        meshes = tree.repeat(count, add_pose)
        meshes = f.store(meshes, _ORDER, poses.at("number", index), domain="INSTANCE")
    tree.output("Meshes", "Geometry", meshes)


_OF_SPECIES = NodeGroupSpec(
    "foliage species poses", VERSION, ".Tussock Poses of a Species", _build_for_species
)


def _build(tree: Tree) -> None:
    geometry, poses = tree.input("Geometry", "Geometry"), tree.input("Poses", "Geometry")
    members = PointTable(tree.input("Members", "Geometry"), **MEMBER)
    given = {name: tree.input(name, kind) for name, kind in _SHARED.items()}
    index, scatter = f.index(tree), tree.node("SeparateComponents", {0: geometry})["Instances"]
    numbered, count = f.store(poses, "number", index), f.count(poses, "POINTCLOUD")

    def add_species(earlier: Socket, row: Socket) -> Socket:
        own = f.only(numbered, f.named(tree, "species", "INT").equals(row))
        meshes = _OF_SPECIES.use(tree, given | {"Instances": scatter, "Poses": own, "Row": row})[0]
        is_used = f.count(own, "POINTCLOUD") > 0.5
        return f.switch(is_used, f.join(earlier, meshes), earlier, "GEOMETRY")

    with tree.frame("The poses in order, and then the plants that only tilt"):
        meshes = tree.repeat(SpeciesTable(given["Species"]).count, add_species)
        inputs = {0: meshes, "Sort Weight": f.named(tree, _ORDER, "INT")}
        meshes = tree.node("SortElements", inputs, domain="INSTANCE")[0]
        pose = members.at("pose", index)
        shown = f.join(meshes, f.only_instances(scatter, pose < -0.5))

    with tree.frame("The same instances, with their attributes and transforms, show those"):
        inputs = {0: scatter, "Radius": f.named(tree, "radius", "FLOAT")}
        roots = tree.node("InstancesToPoints", inputs)[0]
        which = f.switch(pose < -0.5, members.at("rank", index) + count, pose, "INT")
        transforms = f.sample(scatter, tree.node("InstanceTransform")[0], index, "INSTANCE")
        posed = f.with_transforms(f.picked(roots, shown, which), transforms)
        ground = tree.node("DeleteGeometry", {0: geometry}, domain="INSTANCE")[0]
    tree.output(
        "Geometry", "Geometry", f.switch(count > 0.5, f.join(ground, posed), geometry, "GEOMETRY")
    )


SPEC = NodeGroupSpec("foliage poses", VERSION, ".Tussock Poses", _build, shipped_in="foliage")
