extends SceneTree
## Prints how long level.glb takes to load and to enter the tree, and how many nodes it has.


func _initialize() -> void:
	await process_frame
	var start: int = Time.get_ticks_msec()
	var level: Node = load("res://level.glb").instantiate()
	root.add_child(level)
	print("%d ms, %d nodes" % [Time.get_ticks_msec() - start, level.find_children("*").size() + 1])
	level.free()
	quit()
