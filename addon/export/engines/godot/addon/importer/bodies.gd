# SPDX-License-Identifier: MIT
@tool
extends RefCounted
## Turns colliders into bodies, areas and shapes.

const Aggregate = preload("../aggregate.gd")
const LevelFile = preload("level_file.gd")
const ShapeTable = preload("../shape_table.gd")
const StaticShapes = preload("../static_shapes.gd")
const CONTACTS_REPORTED: int = 8

var _file: LevelFile
var _table := ShapeTable.new()
## Each animation track as its animation, its index, its root and its node.
var _tracks: Array[Array] = []
var _animated: Dictionary[Node, bool] = {}
var _materials: Dictionary[Array, PhysicsMaterial] = {}
var _aggregates: Dictionary[int, Array] = {}


func _init(file: LevelFile) -> void:
	_file = file


func build() -> void:
	var collision: Dictionary = _file.level.collision
	if collision.is_empty():
		return
	for view: int in collision.meshes:
		_table.meshes.append(_file.bytes(view).to_vector3_array())
	_file.keep_fresh(_table)
	_read_tracks()
	var rows: PackedFloat32Array = _file.floats(collision.shapes)
	for actor: Dictionary in collision.actors:
		_build_actor(actor, rows)
	_build_chunks(collision.chunks, rows)
	for members: Array in _aggregates.values():
		_build_aggregate(members)
	_write_tracks()


func _build_actor(actor: Dictionary, rows: PackedFloat32Array) -> void:
	var node: Node3D = _file.nodes[int(actor.node)]
	var pose: Transform3D = LevelFile.pose(actor.pose)
	var is_animated: bool = _is_animated(node)
	var parent: Node3D = node
	for entry: Dictionary in actor.bodies:
		var body: CollisionObject3D = _new_body(entry, actor.body)
		if body is RigidBody3D and actor.has("mass"):
			body.mass = actor.mass if actor.mass > 0.0 else body.mass
			body.center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM
			body.center_of_mass = LevelFile.vector(actor.center)
		# A body that moves must carry its mesh. An animated mesh must carry its body.
		var leads: bool = body is RigidBody3D or (body is AnimatableBody3D and not is_animated)
		if leads and parent == node and not _is_flat(node.get_parent()):
			_put_above(node, body, pose)
			parent = body
		else:
			while _is_flat(parent):
				parent = parent.get_parent()
			body.transform = _file.transform_of(parent).affine_inverse() * pose
			_file.add(parent, body, body.get_class())
		for index: int in entry.names.size():
			var at: int = (int(entry.first) + index) * ShapeTable.ROW
			var shape := CollisionShape3D.new()
			shape.shape = _table.shape(rows, at)
			shape.transform = ShapeTable.pose(rows, at)
			_file.add(body, shape, entry.names[index])
		if actor.aggregate >= 0 and body is PhysicsBody3D:
			_aggregates.get_or_add(int(actor.aggregate), []).append(body)


func _new_body(entry: Dictionary, type: String) -> CollisionObject3D:
	var body: CollisionObject3D
	if entry.trigger:
		body = Area3D.new()
		# Other areas then do not see it, and in Godot Physics it does not see static bodies.
		body.monitorable = type != "static"
	elif type == "dynamic":
		body = RigidBody3D.new()
		body.contact_monitor = entry.notify_mask != 0
		body.max_contacts_reported = CONTACTS_REPORTED if body.contact_monitor else 0
	elif type == "kinematic":
		body = AnimatableBody3D.new()
		# With this on, the body would stay behind when a parent, or the level, is moved.
		body.sync_to_physics = false
	else:
		body = StaticBody3D.new()
	_set_filter(body, entry)
	return body


func _set_filter(body: CollisionObject3D, entry: Dictionary) -> void:
	body.collision_layer = int(entry.layer)
	body.collision_mask = int(entry.mask)
	for key: String in ["notify_mask", "user_word"]:
		if entry[key] != 0:
			body.set_meta("tussock_" + key, int(entry[key]))
	var surface: Array = entry.get("surface", [])
	if not surface.is_empty() and not entry.trigger:
		if not _materials.has(surface):
			_materials[surface] = PhysicsMaterial.new()
			_materials[surface].friction = surface[0]
			_materials[surface].bounce = surface[1]
		body.physics_material_override = _materials[surface]


## The body takes the node's name and place among its siblings.
func _put_above(node: Node3D, body: CollisionObject3D, pose: Transform3D) -> void:
	var parent: Node = node.get_parent()
	var title: String = node.name
	var index: int = node.get_index()
	var in_level: Transform3D = _file.transform_of(node)
	var owned: Array[Node] = node.find_children("*")
	node.owner = null
	parent.remove_child(node)
	body.transform = _file.transform_of(parent).affine_inverse() * pose
	_file.add(parent, body, title)
	parent.move_child(body, index)
	node.transform = pose.affine_inverse() * in_level
	_file.add(body, node, "Mesh")
	for each: Node in owned:
		each.owner = _file.scene
	if node.has_meta(&"extras"):
		body.set_meta(&"extras", node.get_meta(&"extras"))
	# Physics moves the node from now on.
	for track: Array in _tracks:
		if track[3] == node and track[0].track_get_type(track[1]) != Animation.TYPE_BLEND_SHAPE:
			track[0].track_set_enabled(track[1], false)


func _build_chunks(chunks: Array, rows: PackedFloat32Array) -> void:
	if chunks.is_empty():
		return
	var parent := Node3D.new()
	_file.add(_file.scene, parent, "Colliders")
	for entry: Dictionary in chunks:
		var body := StaticShapes.new()
		var first := int(entry.first)
		body.position = LevelFile.vector(entry.position)
		body.table = _table
		body.rows = rows.slice(first * ShapeTable.ROW, (first + int(entry.count)) * ShapeTable.ROW)
		_set_filter(body, entry)
		_file.add(parent, body, entry.name)


func _build_aggregate(members: Array) -> void:
	var aggregate := Node.new()
	aggregate.set_script(Aggregate)
	_file.add(members[0], aggregate, "Aggregate")
	var paths: Array[NodePath] = []
	for body: Node in members:
		paths.append(aggregate.get_path_to(body))
	aggregate.set(&"bodies", paths)


## No child of a node with a scale of zero can have a body's transform.
func _is_flat(node: Node) -> bool:
	return absf(_file.transform_of(node).basis.determinant()) < 1e-18


func _is_animated(node: Node) -> bool:
	return node != null and (_animated.has(node) or _is_animated(node.get_parent()))


func _read_tracks() -> void:
	for player: AnimationPlayer in _file.scene.find_children("*", "AnimationPlayer"):
		var root: Node = player.get_node(player.root_node)
		for title: StringName in player.get_animation_list():
			var animation: Animation = player.get_animation(title)
			for track: int in animation.get_track_count():
				var path := NodePath(animation.track_get_path(track).get_concatenated_names())
				var node: Node = root.get_node_or_null(path)
				if node:
					_tracks.append([animation, track, root, node])
					_animated[node] = true


## A node that is now under a body has a new path.
func _write_tracks() -> void:
	for track: Array in _tracks:
		var property: String = track[0].track_get_path(track[1]).get_concatenated_subnames()
		var path := String(track[2].get_path_to(track[3]))
		track[0].track_set_path(track[1], path + ":" + property if property else path)
