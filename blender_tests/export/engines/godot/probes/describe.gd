extends SceneTree
## Writes what a scene holds as JSON, and each MultiMesh's buffer beside that.
##
## Takes a folder for the output, and then the scenes.


func _initialize() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	await process_frame
	for path: String in arguments.slice(1):
		var scene: Node = load(path).instantiate()
		root.add_child(scene)
		var stem: String = arguments[0].path_join(path.get_file().get_basename())
		var buffers := FileAccess.open(stem + ".floats", FileAccess.WRITE)
		var nodes: Dictionary = {}
		for node: Node in scene.find_children("*", "", true, false):
			nodes[scene.get_path_to(node)] = _describe(node, buffers)
		buffers.close()
		FileAccess.open(stem + ".json", FileAccess.WRITE).store_string(JSON.stringify(nodes))
		scene.free()
	quit()


func _describe(node: Node, buffers: FileAccess) -> Dictionary:
	var found: Dictionary = {"class": node.get_class()}
	if node.get_script():
		found.script = node.get_script().resource_path.get_file()
	if node is Node3D:
		var pose: Transform3D = node.global_transform
		found.columns = [pose.basis.x, pose.basis.y, pose.basis.z, pose.origin].map(_listed)
	if node is MeshInstance3D and node.mesh:
		found.merge(_mesh(node.mesh))
		found.points = _deformed(node).map(_listed)
	if node is MultiMeshInstance3D:
		found.merge(_mesh(node.multimesh.mesh))
		found.count = node.multimesh.instance_count
		found.first = buffers.get_position() >> 2
		found.floats = node.multimesh.buffer.size()
		found.draw_distance = node.visibility_range_end
		buffers.store_buffer(node.multimesh.buffer.to_byte_array())
	if node is CollisionObject3D:
		found.layer = node.collision_layer
		found.mask = node.collision_mask
		found.shapes = node.get_shape_owners().size()
		found.shape_ids = Array(node.get_shape_owners()).map(
			func(each: int) -> String: return str(node.shape_owner_get_shape(each, 0).get_rid())
		)
	return found


func _mesh(mesh: Mesh) -> Dictionary:
	var material: Material = mesh.surface_get_material(0)
	var first: PackedVector3Array = mesh.surface_get_arrays(0)[Mesh.ARRAY_VERTEX].slice(0, 64)
	return {
		"mesh": str(mesh.get_instance_id()),
		"points": Array(first).map(_listed),
		"material": material.get_class() if material else "",
	}


## The first vertices, as shape keys and the skeleton move them.
func _deformed(node: MeshInstance3D) -> Array:
	var arrays: Array = node.mesh.surface_get_arrays(0)
	var keys: Array[Array] = node.mesh.surface_get_blend_shape_arrays(0)
	var points: Array = []
	for index: int in mini(64, arrays[Mesh.ARRAY_VERTEX].size()):
		var rest: Vector3 = arrays[Mesh.ARRAY_VERTEX][index]
		var point: Vector3 = rest
		for key: int in keys.size():
			point += (keys[key][Mesh.ARRAY_VERTEX][index] - rest) * node.get_blend_shape_value(key)
		points.append(_skinned(node, arrays, index, point) if node.skin else point)
	return points


func _skinned(node: MeshInstance3D, arrays: Array, index: int, point: Vector3) -> Vector3:
	var skeleton: Skeleton3D = node.get_node(node.skeleton)
	var moved := Vector3.ZERO
	for slot: int in range(4 * index, 4 * index + 4):
		var bind: int = arrays[Mesh.ARRAY_BONES][slot]
		var bone: int = skeleton.find_bone(node.skin.get_bind_name(bind))
		var pose: Transform3D = skeleton.get_bone_global_pose(bone) * node.skin.get_bind_pose(bind)
		moved += pose * point * arrays[Mesh.ARRAY_WEIGHTS][slot]
	return moved


func _listed(vector: Vector3) -> Array:
	return [vector.x, vector.y, vector.z]
