# SPDX-License-Identifier: MIT
@tool
class_name TussockWind
extends Node3D
## Moves the plants of one foliage modifier: by its fields, force textures, pushers and blasts.
##
## Move or turn this node to move or turn its fields.

const Blast = preload("blast.gd")
const ForceTexture = preload("force_texture.gd")
const Pusher = preload("pusher.gd")
const Trails = preload("trails.gd")
const MAX_BLASTS: int = 8
const ENTRIES_A_FIELD: int = 6
const TO_Z_UP: Basis = Basis(Vector3.RIGHT, Vector3.BACK, Vector3.DOWN)

## Scales every force field and force texture.
@export_range(0.0, 4.0, 0.01, "or_greater") var strength: float = 1.0
## How much a Wind field surges and swirls.
@export_range(0.0, 1.0, 0.01) var gusts: float = 0.6
## The distance from one gust to the next.
@export_range(0.1, 100.0, 0.1, "or_greater", "suffix:m") var gust_size: float = 8.0
## How fast gusts travel.
@export_range(0.0, 50.0, 0.1, "or_greater", "suffix:m/s") var gust_speed: float = 3.5
## How long a pushed plant takes to stand again.
@export_range(0.01, 30.0, 0.01, "suffix:s") var recovery: float = 1.5
## Taller plants give way less, and those twice as tall not at all.
@export_range(0.01, 20.0, 0.01, "or_greater", "suffix:m") var tallest_pushed: float = 2.5
## How fast [member time] runs. Zero holds the wind still.
@export_range(0.0, 4.0, 0.01, "or_greater") var speed_scale: float = 1.0
## The painted and the baked force texture, where the modifier has them.
@export var textures: Array[ForceTexture] = []

## Blender's frame divided by its frame rate, at the start.
@export_storage var start_time: float = 0.0
## The seconds after which the wind repeats, as with Loop in Blender. Zero never repeats.
@export_storage var period: float = 0.0
@export_storage var metres_per_unit: float = 1.0
## Six entries for each field, in Blender's axes and units, as forces.gdshaderinc reads them.
@export_storage var fields: PackedVector4Array
@export_storage var materials: Array[ShaderMaterial] = []

## The wind's clock, in seconds.
var time: float = 0.0


func _ready() -> void:
	time = start_time
	_apply()


func _process(delta: float) -> void:
	time += delta * speed_scale
	# Deferred, so that pushers and the camera have moved.
	_apply.call_deferred()


func _apply() -> void:
	if not is_inside_tree():
		return
	var to_blender := Transform3D(TO_Z_UP.scaled(Vector3.ONE / metres_per_unit))
	var blasts: PackedVector4Array = _blasts()
	var values: Dictionary[StringName, Variant] = {
		&"tussock_time": time,
		&"tussock_period": period,
		&"tussock_to_blender": to_blender * global_transform.affine_inverse(),
		&"tussock_fields": _scaled_fields(),
		&"tussock_field_count": floori(fields.size() / float(ENTRIES_A_FIELD)),
		&"tussock_gusts": Vector3(gusts, gust_size / metres_per_unit, gust_speed / metres_per_unit),
		&"tussock_blasts": blasts,
		&"tussock_blast_count": blasts.size() >> 1,
		&"tussock_pushing": Vector2(recovery, tallest_pushed),
	}
	values.merge(_texture_values())
	for material: ShaderMaterial in materials:
		for key: StringName in values:
			material.set_shader_parameter(key, values[key])
	var trails: Trails = null if Engine.is_editor_hint() else _trails()
	if trails:
		trails.apply(materials, recovery)
	else:
		for material: ShaderMaterial in materials:
			material.set_shader_parameter(&"tussock_window", Vector4.ZERO)


func _scaled_fields() -> PackedVector4Array:
	var scaled: PackedVector4Array = fields.duplicate()
	for entry: int in range(1, scaled.size(), ENTRIES_A_FIELD):
		scaled[entry].w *= strength
	return scaled


func _texture_values() -> Dictionary[StringName, Variant]:
	var values: Dictionary[StringName, Variant] = {}
	var projectors := PackedVector4Array()
	var players := PackedVector4Array()
	for played: ForceTexture in textures.slice(0, 2):
		values[StringName("tussock_texture_%d" % players.size())] = played.texture()
		for axis: int in 3:
			var direction: Vector3 = played.pose.basis[axis]
			projectors.append(
				Vector4(direction.x, direction.y, direction.z, played.pose.origin[axis])
			)
		var inverse: Vector2 = Vector2.ONE / played.half_size
		players.append(
			Vector4(played.strength * strength, played.frame_at(time), inverse.x, inverse.y)
		)
	players.resize(2)
	values[&"tussock_projectors"] = projectors
	values[&"tussock_players"] = players
	return values


func _blasts() -> PackedVector4Array:
	var entries := PackedVector4Array()
	for blast: Blast in get_tree().get_nodes_in_group(Blast.GROUP).slice(-MAX_BLASTS):
		var origin: Vector3 = blast.global_position
		entries.append(Vector4(origin.x, origin.y, origin.z, blast.front))
		entries.append(Vector4(blast.strength, blast.width, blast.reach, 0.0))
	return entries


func _trails() -> Trails:
	for trails: Trails in get_tree().get_nodes_in_group(Trails.GROUP):
		if trails.get_viewport() == get_viewport():
			return trails
	if not get_tree().has_group(Pusher.GROUP):
		return null
	var made := Trails.new()
	add_child(made, false, INTERNAL_MODE_BACK)
	return made
