# SPDX-License-Identifier: MIT
@tool
extends RefCounted
## Turns scatters into MultiMesh chunks, and gives plants their bending materials.

const LevelFile = preload("level_file.gd")
const Materials = preload("materials.gd")

var _file: LevelFile
var _materials: Materials


func _init(file: LevelFile, materials: Materials) -> void:
	_file = file
	_materials = materials


func build() -> void:
	for number: int in _file.level.hidden:
		var node := _file.nodes.get(number) as MeshInstance3D
		if node:
			# Hiding the node would hide its children too.
			node.mesh = null
	for entry: Dictionary in _file.level.meshes:
		var node := _file.nodes.get(int(entry.node)) as MeshInstance3D
		if node and node.mesh:
			node.mesh = _dressed(node.mesh, entry)
			node.extra_cull_margin = entry.margin
			node.visibility_range_end = entry.draw_distance
	# Godot starts every shape key at zero.
	for entry: Dictionary in _file.level.shape_keys:
		var node := _file.nodes.get(int(entry.node)) as MeshInstance3D
		if node:
			for index: int in node.get_blend_shape_count():
				node.set_blend_shape_value(index, entry.weights[index])
	for entry: Dictionary in _file.level.scatters:
		_build_scatter(entry)


func _build_scatter(entry: Dictionary) -> void:
	var parent: Node3D = _file.nodes[int(entry.node)]
	var drawn := _file.nodes[int(entry.mesh_node)] as MeshInstance3D
	var mesh: Mesh = _dressed(drawn.mesh, entry)
	if drawn == parent:
		drawn.mesh = null
	else:
		parent.remove_child(drawn)
		drawn.free()
	for chunk: Dictionary in entry.chunks:
		var copies := MultiMesh.new()
		_file.keep_fresh(copies)
		copies.transform_format = MultiMesh.TRANSFORM_3D
		# The Compatibility renderer zeroes COLOR where there is custom data and no colour.
		copies.use_colors = entry.has_data
		copies.use_custom_data = entry.has_data
		copies.mesh = mesh
		copies.instance_count = chunk.count
		copies.buffer = _file.floats(chunk.view)
		var node := MultiMeshInstance3D.new()
		node.multimesh = copies
		node.position = LevelFile.vector(chunk.position)
		if chunk.is_mirrored:
			# Godot turns faces round for a mirrored node, but not for a mirrored instance.
			node.scale = -Vector3.ONE
		node.extra_cull_margin = entry.margin
		node.visibility_range_end = chunk.draw_distance
		_file.add(parent, node, chunk.name)


func _dressed(mesh: Mesh, entry: Dictionary) -> Mesh:
	var settings: Dictionary[StringName, Variant] = {}
	if entry.wind >= 0:
		var values: Array = entry.get("foliage", _file.level.winds[entry.wind].foliage)
		settings[&"tussock_foliage"] = Vector4(values[0], values[1], values[2], values[3])
	if entry.has("arch"):
		var sizes: Array = entry.arch
		settings[&"tussock_limbs"] = Vector4(sizes[0], sizes[1], sizes[2], sizes[3])
		settings[&"tussock_opens"] = entry.opens > 0
	return _materials.dress(mesh, entry.wind, settings, entry.tinted)
