# SPDX-License-Identifier: MIT
@tool
extends EditorScenePostImport
## Finishes a level that Tussock exported. The level's .import file names this script.

const Bodies = preload("importer/bodies.gd")
const LevelFile = preload("importer/level_file.gd")
const Materials = preload("importer/materials.gd")
const Scatters = preload("importer/scatters.gd")
const Winds = preload("importer/winds.gd")
const FOLDER: String = "res://addons/tussock/"
const NEEDED: Array[String] = [
	"blast.gd",
	"foliage.gdshaderinc",
	"force_texture.gd",
	"forces.gdshaderinc",
	"pusher.gd",
	"trails.gd",
	"trails.gdshader",
	"tussock_bend.gdshaderinc",
]


func _post_import(scene: Node) -> Object:
	var file := LevelFile.new(get_source_file(), scene)
	if file.level.is_empty():
		return scene
	if file.level.format_version > LevelFile.FORMAT_VERSION:
		push_error(get_source_file() + " is from a newer Tussock. Export it to this project again.")
		return scene
	var materials := Materials.new()
	Scatters.new(file, materials).build()
	Winds.new(file, materials).build()
	Bodies.new(file).build()
	for light: Light3D in scene.find_children("*", "Light3D"):
		_match_blender(light)
	# A game that exports only its scenes' dependencies would miss what scripts and shaders load.
	scene.set_meta(
		&"_tussock_files",
		NEEDED.map(func(file_name: String) -> Resource: return load(FOLDER + file_name))
	)
	file.finish()
	return scene


## Godot's lights are pi times as bright as Blender's for the same number, and cast no shadow.
func _match_blender(light: Light3D) -> void:
	light.light_energy /= PI
	if light is DirectionalLight3D:
		light.shadow_enabled = true
		return
	light.set_param(Light3D.PARAM_ATTENUATION, 2.0)
	var reach: float = minf(light.get_param(Light3D.PARAM_RANGE), sqrt(light.light_energy / 0.002))
	light.set_param(Light3D.PARAM_RANGE, reach)
