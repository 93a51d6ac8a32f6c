# SPDX-License-Identifier: MIT
class_name TussockWalker
extends CharacterBody3D
## A stand-in player, to try a level at once. Add one above the ground, and run the scene.
##
## The up and down arrows walk, and left and right turn. It collides with every layer, parts the
## grass, and brings its own shape and camera.

const Pusher = preload("pusher.gd")
const HEIGHT: float = 1.6
const RADIUS: float = 0.3

## How fast it walks.
@export_range(0.1, 20.0, 0.1, "suffix:m/s") var speed: float = 3.5
## How fast it turns.
@export_range(10.0, 360.0, 1.0, "suffix:°/s") var turn_speed: float = 140.0


func _ready() -> void:
	collision_mask = 0xFFFFFFFF
	var capsule := CapsuleShape3D.new()
	var mesh := CapsuleMesh.new()
	for each: Resource in [capsule, mesh]:
		each.set(&"radius", RADIUS)
		each.set(&"height", HEIGHT)
	var shape := CollisionShape3D.new()
	shape.shape = capsule
	var body := MeshInstance3D.new()
	body.mesh = mesh
	for part: Node3D in [shape, body, Pusher.new()]:
		part.position.y = HEIGHT / 2.0
		add_child(part)
	var camera := Camera3D.new()
	camera.position = Vector3(0.0, 3.0, 4.0)
	camera.rotation.x = -0.45
	add_child(camera)
	camera.make_current()


func _physics_process(delta: float) -> void:
	rotate_y(Input.get_axis(&"ui_right", &"ui_left") * deg_to_rad(turn_speed) * delta)
	var ahead: Vector3 = basis.z * Input.get_axis(&"ui_up", &"ui_down") * speed
	velocity = Vector3(ahead.x, velocity.y, ahead.z) + get_gravity() * delta
	move_and_slide()
