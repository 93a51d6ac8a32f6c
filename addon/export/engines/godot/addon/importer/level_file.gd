# SPDX-License-Identifier: MIT
@tool
extends RefCounted
## What Tussock added to a .glb file, and the imported nodes that it refers to.

const FORMAT_VERSION: int = 2

## The scene's tussock_godot extra, or nothing if another program has replaced the file.
var level: Dictionary = {}
var scene: Node
## By the number that the export gave each node.
var nodes: Dictionary[int, Node3D] = {}

var _file: FileAccess
var _views: Array
var _data_start: int
var _import_time: int = int(Time.get_unix_time_from_system() * 1000.0)
var _resources: int = 0


func _init(path: String, imported: Node) -> void:
	scene = imported
	_file = FileAccess.open(path, FileAccess.READ)
	_file.seek(12)
	var length: int = _file.get_32()
	_file.seek(20)
	var content: Dictionary = JSON.parse_string(_file.get_buffer(length).get_string_from_utf8())
	_data_start = 28 + length
	_views = content.get("bufferViews", [])
	level = content.scenes[0].get("extras", {}).get("tussock_godot", {})
	for node: Node in scene.find_children("*", "Node3D"):
		var extras: Dictionary = node.get_meta(&"extras", {})
		if extras.has("tussock_node"):
			nodes[int(extras.tussock_node)] = node
			extras.erase("tussock_node")
			if extras.is_empty():
				node.remove_meta(&"extras")


func bytes(view: int) -> PackedByteArray:
	_file.seek(_data_start + int(_views[view].byteOffset))
	return _file.get_buffer(int(_views[view].byteLength))


func floats(view: int) -> PackedFloat32Array:
	return bytes(view).to_float32_array()


## Adds a node that is saved with the scene. A name that is taken gets a number.
func add(parent: Node, node: Node, title: String) -> void:
	node.name = title.validate_node_name()
	parent.add_child(node, true)
	node.owner = scene


## An open editor loads a new import into the old resources of the same ids, which a filled
## MultiMesh refuses, and which would leave the scripts' caches stale.
func keep_fresh(resource: Resource) -> void:
	_resources += 1
	resource.resource_scene_unique_id = "Tussock_%d_%d" % [_import_time, _resources]


## The scene is in no tree while it is imported, so nodes have no global transform.
func transform_of(node: Node) -> Transform3D:
	if node == scene:
		return Transform3D.IDENTITY
	var local: Transform3D = node.transform if node is Node3D else Transform3D.IDENTITY
	return transform_of(node.get_parent()) * local


func finish() -> void:
	_file.close()


static func vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])


## From a position and a quaternion, as seven numbers.
static func pose(values: Array) -> Transform3D:
	var rotation := Quaternion(values[3], values[4], values[5], values[6])
	return Transform3D(Basis(rotation.normalized()), vector(values))
