# SPDX-License-Identifier: MIT
@tool
extends RefCounted
## Adds a TussockWind for each foliage modifier, and the level's own pushers and blasts.

const Blast = preload("../blast.gd")
const ForceTexture = preload("../force_texture.gd")
const LevelFile = preload("level_file.gd")
const Materials = preload("materials.gd")
const Pusher = preload("../pusher.gd")
const Wind = preload("../wind.gd")

var _file: LevelFile
var _materials: Materials


func _init(file: LevelFile, materials: Materials) -> void:
	_file = file
	_materials = materials


func build() -> void:
	for index: int in _file.level.winds.size():
		var entry: Dictionary = _file.level.winds[index]
		var wind := Wind.new()
		_set_all(wind, entry.properties)
		for values: Array in entry.fields:
			wind.fields.append(Vector4(values[0], values[1], values[2], values[3]))
		for texture: Dictionary in entry.textures:
			wind.textures.append(_texture(texture))
		wind.materials.assign(_materials.of_winds.get(index, []))
		_file.add(_file.scene, wind, entry.name)
	for entry: Dictionary in _file.level.pushers:
		_add_under(entry, Pusher, "TussockPusher")
	for entry: Dictionary in _file.level.blasts:
		_add_under(entry, Blast, "TussockBlast")


## These scripts do not run in the editor, so each node only holds its script's properties.
func _add_under(entry: Dictionary, script: GDScript, title: String) -> void:
	var node := Node3D.new()
	node.set_script(script)
	node.position = LevelFile.vector(entry.position)
	_set_all(node, entry.properties)
	_file.add(_file.nodes[int(entry.node)], node, title)


func _texture(entry: Dictionary) -> ForceTexture:
	var texture := ForceTexture.new()
	_file.keep_fresh(texture)
	_set_all(texture, entry.properties)
	var axes: Array = entry.axes.map(LevelFile.vector)
	texture.pose = Transform3D(axes[0], axes[1], axes[2], LevelFile.vector(entry.origin))
	texture.half_size = Vector2(entry.half_size[0], entry.half_size[1])
	texture.size = Vector2i(entry.size[0], entry.size[1])
	for view: int in entry.frames:
		texture.frames.append(_file.bytes(view))
	return texture


static func _set_all(target: Object, properties: Dictionary) -> void:
	for property: String in properties:
		target.set(property, properties[property])
