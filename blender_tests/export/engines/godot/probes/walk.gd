extends SceneTree
## Holds the up arrow for a TussockWalker in a scene, and writes where it ends to a JSON file.


func _initialize() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	await process_frame
	root.add_child(load(arguments[0]).instantiate())
	var walker := TussockWalker.new()
	walker.position = Vector3(0.0, 1.0, 4.0)
	root.add_child(walker)
	Input.action_press(&"ui_up")
	for step: int in 180:
		await physics_frame
	var found: Dictionary = {
		"position": [walker.position.x, walker.position.y, walker.position.z],
		"is_on_floor": walker.is_on_floor(),
		"has_trails": has_group(&"tussock_trails"),
	}
	FileAccess.open(arguments[1], FileAccess.WRITE).store_string(JSON.stringify(found))
	quit()
