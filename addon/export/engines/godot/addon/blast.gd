# SPDX-License-Identifier: MIT
class_name TussockBlast
extends Node3D
## A shock wave: a ring that spreads through the plants.
##
## Add one to an explosion's scene, or call [method start]. Eight can spread at once.

## Emitted when the ring has faded away.
signal finished

const GROUP: StringName = &"tussock_blasts"

## Start as soon as the node is in the tree.
@export var autostart: bool = true
## In the units of Blender's force fields: 1 bends short grass by about 20 degrees.
@export_range(-100.0, 100.0, 0.1, "or_greater", "or_less") var strength: float = 12.0
## How fast the ring spreads.
@export_range(0.01, 100.0, 0.1, "or_greater", "suffix:m/s") var speed: float = 10.0
## From the ring's front to its back.
@export_range(0.01, 20.0, 0.1, "or_greater", "suffix:m") var width: float = 2.5
## The force has faded away at this distance.
@export_range(0.01, 100.0, 0.1, "or_greater", "suffix:m") var reach: float = 20.0

## How far the ring's front has come.
var front: float = 0.0


func _ready() -> void:
	if autostart:
		start()


func _process(delta: float) -> void:
	if not is_in_group(GROUP):
		return
	front += speed * delta
	if front > reach + width:
		remove_from_group(GROUP)
		finished.emit()


## Starts the ring from this node, or starts it again.
func start() -> void:
	front = 0.0
	add_to_group(GROUP)
