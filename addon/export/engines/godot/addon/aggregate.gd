# SPDX-License-Identifier: MIT
extends Node
## Keeps the bodies of an aggregate without self-collision from colliding with one another.

@export var bodies: Array[NodePath] = []


func _ready() -> void:
	for path: NodePath in bodies:
		var body := get_node(path) as RigidBody3D
		if body == null:
			continue
		for other: NodePath in bodies:
			if other != path:
				body.add_collision_exception_with(get_node(other))
