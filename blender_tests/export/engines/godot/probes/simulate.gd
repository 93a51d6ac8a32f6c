extends SceneTree
## Runs each job of a JSON file in Godot's physics, and writes what happened to another.
##
## A job has a scene, a number of steps, rays as [from, to, mask], and balls to drop as [at, mask].
## Walks, as [from, motion], move a character's capsule. It may raise the whole level while
## that runs.


## On a busy machine, unthrottled steps outrun the worker threads until Jolt warns that it is out of
## jobs. Waiting for a task behind them lets the workers catch up.
func _physics_process(_delta: float) -> bool:
	var task: int = WorkerThreadPool.add_task(OS.delay_usec.bind(1), true)
	WorkerThreadPool.wait_for_task_completion(task)
	return false


func _initialize() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	var jobs: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(arguments[0]))
	var results: Dictionary = {}
	await process_frame
	for title: String in jobs:
		results[title] = await _run(jobs[title])
	FileAccess.open(arguments[1], FileAccess.WRITE).store_string(JSON.stringify(results))
	quit()


func _run(job: Dictionary) -> Dictionary:
	var scene: Node3D = load(job.scene).instantiate()
	var found: Dictionary = {"entered": [], "heights": {}, "rays": [], "balls": []}
	var balls: Array = job.get("balls", []).map(_ball)
	for ball: Node in balls:
		scene.add_child(ball)
	root.add_child(scene)
	for body: Node in scene.find_children("*", "CollisionObject3D"):
		if body.has_signal(&"body_entered"):
			body.body_entered.connect(
				func(other: Node) -> void: found.entered.append([_title(body), _title(other)])
			)
	for player: AnimationPlayer in scene.find_children("*", "AnimationPlayer"):
		player.play(player.get_animation_list()[0])
	for step: int in job.steps:
		await physics_frame
		if step == 1:
			scene.position.y += job.get("raise", 0.0)
	for node: Node3D in scene.find_children("*", "Node3D"):
		found.heights[scene.get_path_to(node)] = node.global_position.y
	for ball: Node3D in balls:
		found.balls.append(ball.position.y)
	var space: PhysicsDirectSpaceState3D = scene.get_world_3d().direct_space_state
	for ray: Array in job.get("rays", []):
		var query := PhysicsRayQueryParameters3D.create(_vector(ray[0]), _vector(ray[1]), ray[2])
		var hit: Dictionary = space.intersect_ray(query)
		found.rays.append(hit.position.distance_to(query.from) if hit else -1.0)
	found.walks = job.get("walks", []).map(_walk.bind(scene))
	found.rigid = {}
	for body: RigidBody3D in scene.find_children("*", "RigidBody3D"):
		var at: Vector3 = body.global_position
		found.rigid[body.name] = [at.x, at.y, at.z, body.global_basis.y.y, body.mass]
	scene.free()
	return found


## Returns how far the character gets.
func _walk(entry: Array, scene: Node) -> float:
	var character := CharacterBody3D.new()
	var shape := CollisionShape3D.new()
	shape.shape = CapsuleShape3D.new()
	shape.shape.radius = 0.3
	shape.shape.height = 1.7
	character.add_child(shape)
	character.position = _vector(entry[0])
	character.collision_layer = 0
	scene.add_child(character)
	for step: int in 60:
		if character.move_and_collide(_vector(entry[1]) / 60):
			break
	return character.position.distance_to(_vector(entry[0]))


func _ball(entry: Array) -> RigidBody3D:
	var ball := RigidBody3D.new()
	var shape := CollisionShape3D.new()
	shape.shape = SphereShape3D.new()
	shape.shape.radius = 0.1
	ball.add_child(shape)
	ball.position = _vector(entry[0])
	ball.collision_mask = entry[1]
	return ball


## A body under its mesh has its class for a name.
func _title(body: Node) -> String:
	return body.get_parent().name if body.name == body.get_class() else body.name


func _vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])
