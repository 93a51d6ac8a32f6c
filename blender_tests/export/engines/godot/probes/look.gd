extends SceneTree
## Renders each job of a JSON file with an orthographic camera, into PNG files.
##
## A job has a scene and shots. A shot has a file, an eye, a target and a width. It may set the
## wind's time, walk a pusher along a path, start a blast, and wait for some frames.

var _camera := Camera3D.new()


func _initialize() -> void:
	var jobs: Array = JSON.parse_string(
		FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0])
	)
	await process_frame
	RenderingServer.set_default_clear_color(Color.BLACK)
	_camera.projection = Camera3D.PROJECTION_ORTHOGONAL
	_camera.keep_aspect = Camera3D.KEEP_WIDTH
	_camera.far = 60.0
	root.add_child(_camera)
	for job: Dictionary in jobs:
		var scene: Node3D = load(job.scene).instantiate()
		root.add_child(scene)
		for shot: Dictionary in job.shots:
			await _take(scene, shot)
		scene.free()
	quit()


func _take(scene: Node3D, shot: Dictionary) -> void:
	_camera.size = shot.width
	_camera.look_at_from_position(_vector(shot.eye), _vector(shot.target), _vector(shot.up))
	for wind: TussockWind in scene.find_children("*", "TussockWind"):
		wind.speed_scale = 0.0
		wind.time = shot.get("time", wind.time)
	if shot.has("walk"):
		var pusher := TussockPusher.new()
		scene.add_child(pusher)
		for place: Array in shot.walk:
			pusher.position = _vector(place)
			await RenderingServer.frame_post_draw
		pusher.hide()
	if shot.has("blast"):
		var blast := TussockBlast.new()
		blast.position = _vector(shot.blast)
		scene.add_child(blast)
		blast.set_process(false)
		blast.front = shot.front
	for frame: int in shot.get("frames", 1):
		await process_frame
		await RenderingServer.frame_post_draw
	root.get_texture().get_image().save_png(shot.file)


func _vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])
