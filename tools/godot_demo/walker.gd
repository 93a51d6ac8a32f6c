# SPDX-License-Identifier: MIT
extends CharacterBody3D
## Walks with the arrow keys, and sets off a blast with Space.
##
## Given a file name after "--", it walks by itself, saves a picture there and quits.

const SPEED: float = 4.0
const SECONDS_TO_PICTURE: float = 1.8

var _picture: String = "".join(OS.get_cmdline_user_args())


func _ready() -> void:
	if _picture:
		await get_tree().create_timer(SECONDS_TO_PICTURE).timeout
		await RenderingServer.frame_post_draw
		get_viewport().get_texture().get_image().save_jpg(_picture, 0.88)
		print("The walker stands at %.2v." % position)
		get_tree().quit(0 if is_on_floor() else 1)


func _physics_process(delta: float) -> void:
	var heading: Vector2 = Input.get_vector(&"ui_left", &"ui_right", &"ui_up", &"ui_down")
	if _picture:
		heading = Vector2.RIGHT
	velocity = Vector3(heading.x * SPEED, velocity.y, heading.y * SPEED) + get_gravity() * delta
	move_and_slide()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_accept"):
		var blast := TussockBlast.new()
		blast.position = position
		blast.finished.connect(blast.queue_free)
		add_sibling(blast)
