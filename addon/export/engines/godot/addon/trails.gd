# SPDX-License-Identifier: MIT
class_name TussockTrails
extends Node
## The map of where pushers have pressed the plants. It follows the camera.
##
## One is made when the first [TussockPusher] appears. Add your own only to change its settings.

const GROUP: StringName = &"tussock_trails"
const Pusher = preload("pusher.gd")
const STEP_SHADER: Shader = preload("trails.gdshader")
const MAX_PUSHERS: int = 32
## Ages count in ticks, because a half float would round a frame's seconds away.
const TICKS_A_SECOND: float = 64.0

## The width of the square in which plants can be pushed.
@export_range(8.0, 512.0, 1.0, "or_greater", "suffix:m") var width: float = 64.0
## The cells along one side. This is read when the node enters the tree.
@export_enum("256:256", "512:512", "1024:1024", "2048:2048") var resolution: int = 512
## The map's middle. Without one, the map lies ahead of the camera.
@export var follow: Node3D

var _maps: Array[SubViewport] = []
var _materials: Array[ShaderMaterial] = []
var _step: int = 0
var _window: Vector2i = Vector2i.ZERO
var _lag: float = 0.0
var _drawn_frame: int = -1


func _enter_tree() -> void:
	add_to_group(GROUP)
	while _maps.size() < 2:
		_add_map()


func _process(delta: float) -> void:
	_lag += delta


## Draws this frame's presses, once, and hands the map to the materials.
func apply(materials: Array[ShaderMaterial], recovery: float) -> void:
	if _drawn_frame != Engine.get_frames_drawn():
		_drawn_frame = Engine.get_frames_drawn()
		_draw_step(recovery)
	var window := Vector4(_window.x, _window.y, _cell_size(), _lag)
	for material: ShaderMaterial in materials:
		material.set_shader_parameter(&"tussock_trails", _maps[_step % 2].get_texture())
		material.set_shader_parameter(&"tussock_window", window)


func _add_map() -> void:
	var map := SubViewport.new()
	map.size = Vector2i(resolution, resolution)
	map.disable_3d = true
	map.use_hdr_2d = true
	map.transparent_bg = true
	map.render_target_update_mode = SubViewport.UPDATE_DISABLED
	var material := ShaderMaterial.new()
	material.shader = STEP_SHADER
	var sheet := ColorRect.new()
	sheet.size = map.size
	sheet.material = material
	map.add_child(sheet)
	add_child(map, false, INTERNAL_MODE_FRONT)
	_maps.append(map)
	_materials.append(material)


func _cell_size() -> float:
	return width / _maps[0].size.x


func _middle() -> Vector3:
	if is_instance_valid(follow):
		return follow.global_position
	var camera: Camera3D = get_viewport().get_camera_3d()
	if camera == null:
		return Vector3.ZERO
	return camera.global_position - camera.global_basis.z.normalized() * width / 4.0


func _draw_step(recovery: float) -> void:
	var size: int = _maps[0].size.x
	var middle: Vector3 = _middle()
	# The first step reads a map that was never drawn, so its last window lies far off.
	var last_window: Vector2i = _window
	_window = (
		Vector2i((Vector2(middle.x, middle.z) / _cell_size()).floor()) - Vector2i.ONE * (size >> 1)
	)
	if _step == 0:
		last_window = _window + Vector2i.ONE * size
	_step += 1
	var ticks: float = floorf(_lag * TICKS_A_SECOND)
	_lag -= ticks / TICKS_A_SECOND
	var strokes: PackedVector4Array = _strokes(middle)
	var values: Dictionary[StringName, Variant] = {
		&"last": _maps[1 - _step % 2].get_texture(),
		&"size": size,
		&"window": _window,
		&"last_window": last_window,
		&"cell_size": _cell_size(),
		&"ticks": ticks,
		&"recovery": recovery,
		&"pushers": strokes,
		&"pusher_count": strokes.size() >> 1,
	}
	for key: StringName in values:
		_materials[_step % 2].set_shader_parameter(key, values[key])
	_maps[_step % 2].render_target_update_mode = SubViewport.UPDATE_ONCE


func _strokes(middle: Vector3) -> PackedVector4Array:
	var pushers: Array[Pusher] = []
	for pusher: Pusher in get_tree().get_nodes_in_group(Pusher.GROUP):
		if pusher.is_visible_in_tree() and pusher.get_viewport() == get_viewport():
			pushers.append(pusher)
	if pushers.size() > MAX_PUSHERS:
		pushers.sort_custom(_is_nearer.bind(middle))
		pushers.resize(MAX_PUSHERS)
	var corner: Vector2 = Vector2(_window) * _cell_size()
	var strokes := PackedVector4Array()
	for pusher: Pusher in pushers:
		var start: Vector3 = pusher.stroke_start(_step)
		var end: Vector3 = pusher.global_position
		var bottom: float = fposmod(end.y - pusher.depth, 64.0)
		strokes.append(
			Vector4(start.x - corner.x, start.z - corner.y, end.x - corner.x, end.z - corner.y)
		)
		strokes.append(Vector4(pusher.radius, pusher.softness, bottom, pusher.strength))
	return strokes


static func _is_nearer(first: Node3D, second: Node3D, middle: Vector3) -> bool:
	return first.global_position.distance_to(middle) < second.global_position.distance_to(middle)
