@tool
extends EditorPlugin
## With a level open in the editor, replaces its file as another export would.
##
## Prints the floats in the level's MultiMeshes, and its shapes' widths, after each version.


func _ready() -> void:
	var files: EditorFileSystem = EditorInterface.get_resource_filesystem()
	while files.is_scanning() or not ResourceLoader.exists("res://levels/open.glb"):
		await get_tree().create_timer(0.2).timeout
	await get_tree().create_timer(2.0).timeout
	EditorInterface.open_scene_from_path("res://open.tscn")
	for version: String in ["second", "third"]:
		# Godot notices a change by the file's time, in whole seconds.
		await get_tree().create_timer(1.5).timeout
		DirAccess.copy_absolute("res://%s.bytes" % version, "res://levels/open.glb")
		files.scan_sources()
		await files.resources_reimported
		await get_tree().create_timer(0.5).timeout
		var level: Node = EditorInterface.get_edited_scene_root()
		var floats: int = 0
		for node: MultiMeshInstance3D in level.find_children(
			"*", "MultiMeshInstance3D", true, false
		):
			floats += node.multimesh.buffer.size()
		var body: StaticBody3D = level.find_children("*", "StaticBody3D", true, false)[0]
		print(
			(
				"%s: %d floats, %.1f"
				% [version, floats, body.shape_owner_get_shape(0, 0).points[0].length()]
			)
		)
	get_tree().quit()
