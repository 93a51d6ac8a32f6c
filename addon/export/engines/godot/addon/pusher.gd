# SPDX-License-Identifier: MIT
class_name TussockPusher
extends Node3D
## Parts the grass. Put one under any character, vehicle or ball.
##
## Plants lie down round it, and stand again after the Recovery that they have in Blender.
## Hide the node to turn it off.

const GROUP: StringName = &"tussock_pushers"
## A longer step than this is a teleport, and leaves no trail.
const LONGEST_STROKE: float = 8.0

## Plants within this distance lie down fully.
@export_range(0.0, 10.0, 0.01, "or_greater", "suffix:m") var radius: float = 0.4
## How far past the radius plants still give way.
@export_range(0.01, 5.0, 0.01, "or_greater", "suffix:m") var softness: float = 0.5
## From this node down to the pusher's bottom. Plants that end below the bottom are left alone,
## and so are plants that grow over 3 m above it.
@export_range(0.0, 10.0, 0.01, "or_greater", "suffix:m") var depth: float = 1.0
## The share of their largest bend that plants take.
@export_range(0.0, 1.0, 0.01) var strength: float = 1.0

var _last: Vector3 = Vector3.INF
var _last_step: int = -1


func _enter_tree() -> void:
	add_to_group(GROUP)


## Returns where the pusher was at the trail map's last step, and remembers where it is now.
func stroke_start(step: int) -> Vector3:
	var is_known: bool = _last_step == step - 1
	var start: Vector3 = _last
	_last = global_position
	_last_step = step
	return start if is_known and start.distance_to(_last) < LONGEST_STROKE else _last
