# SPDX-License-Identifier: MIT
@tool
extends RefCounted
## Gives meshes materials that look as the imported ones do, and that bend or take a tint.

const INCLUDE: String = "res://addons/tussock/foliage.gdshaderinc"
const COPIED: Array[StringName] = [
	&"albedo_color",
	&"albedo_texture",
	&"alpha_scissor_threshold",
	&"ao_texture",
	&"emission",
	&"emission_energy_multiplier",
	&"emission_texture",
	&"metallic",
	&"metallic_specular",
	&"normal_scale",
	&"normal_texture",
	&"roughness",
	&"roughness_texture",
	&"uv1_offset",
	&"uv1_scale",
]

## The bending materials of each wind, by the wind's index.
var of_winds: Dictionary[int, Array] = {}

var _meshes: Dictionary[Array, Mesh] = {}
var _materials: Dictionary[Array, Material] = {}
var _shaders: Dictionary[String, Shader] = {}


## Returns the mesh to draw. [param wind] is -1 for a mesh that stands still.
## [param settings] has uniforms by name.
## [param tinted] lists the surfaces that take the instance colour.
func dress(mesh: Mesh, wind: int, settings: Dictionary, tinted: PackedInt32Array) -> Mesh:
	if wind < 0 and tinted.is_empty():
		return mesh
	var key: Array = [mesh, wind, settings, tinted]
	if not _meshes.has(key):
		var copy: ArrayMesh = mesh.duplicate()
		if wind >= 0:
			# A shadow mesh has only positions, so its shadow would stand still.
			copy.shadow_mesh = null
		for surface: int in copy.get_surface_count():
			var source: Material = mesh.surface_get_material(surface)
			if wind >= 0 or surface in tinted:
				copy.surface_set_material(
					surface, _material(source, wind, settings, surface in tinted)
				)
		_meshes[key] = copy
	return _meshes[key]


func _material(source: Material, wind: int, settings: Dictionary, is_tinted: bool) -> Material:
	var key: Array = [source, wind, settings, is_tinted]
	if _materials.has(key):
		return _materials[key]
	var made: Material = source.duplicate() if source else StandardMaterial3D.new()
	# A tinted rock gets our shader too, as Compatibility would take its linear tint for sRGB.
	if made is BaseMaterial3D:
		made.vertex_color_use_as_albedo = made.vertex_color_use_as_albedo or is_tinted
		made = _converted(made, wind < 0, settings.has(&"tussock_limbs"))
	# A shader of the user's own, set in the Import dock, moves too if it has the includes.
	if wind >= 0 and made is ShaderMaterial:
		for uniform: StringName in settings:
			made.set_shader_parameter(uniform, settings[uniform])
		of_winds.get_or_add(wind, []).append(made)
	_materials[key] = made
	return made


func _converted(source: BaseMaterial3D, is_still: bool, arches: bool) -> ShaderMaterial:
	var code: String = _code(source, is_still, arches)
	if not _shaders.has(code):
		_shaders[code] = Shader.new()
		_shaders[code].code = code
	var material := ShaderMaterial.new()
	material.resource_name = source.resource_name
	material.shader = _shaders[code]
	for property: StringName in COPIED:
		material.set_shader_parameter(property, source.get(property))
	return material


static func _code(source: BaseMaterial3D, is_still: bool, arches: bool) -> String:
	var alpha: BaseMaterial3D.Transparency = source.transparency
	var modes: Dictionary[String, bool] = {
		"world_vertex_coords": true,
		"diffuse_burley": true,
		"cull_disabled": source.cull_mode == BaseMaterial3D.CULL_DISABLED,
		"unshaded": source.shading_mode == BaseMaterial3D.SHADING_MODE_UNSHADED,
		"depth_prepass_alpha": alpha == BaseMaterial3D.TRANSPARENCY_ALPHA_DEPTH_PRE_PASS,
	}
	var features: Dictionary[String, bool] = {
		"STILL": is_still,
		"ARCH": arches,
		"ALPHA": alpha != BaseMaterial3D.TRANSPARENCY_DISABLED,
		"SCISSOR": alpha == BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR,
		"VERTEX_COLOR": source.vertex_color_use_as_albedo,
		"ROUGHNESS_MAP": source.roughness_texture != null,
		"NORMAL_MAP": source.normal_enabled,
		"EMISSION": source.emission_enabled,
		"EMISSION_MULTIPLIES": source.emission_operator == BaseMaterial3D.EMISSION_OP_MULTIPLY,
		"OCCLUSION": source.ao_enabled and not source.ao_on_uv2,
		"NEAREST": source.texture_filter % 2 == BaseMaterial3D.TEXTURE_FILTER_NEAREST,
		"CLAMPED": not source.texture_repeat,
	}
	var lines: Array[String] = ["shader_type spatial;"]
	lines.append("render_mode %s;" % ", ".join(_chosen(modes)))
	for feature: String in _chosen(features):
		lines.append("#define TUSSOCK_" + feature)
	lines.append('#include "%s"\n' % INCLUDE)
	return "\n".join(lines)


static func _chosen(choices: Dictionary[String, bool]) -> Array:
	return choices.keys().filter(func(key: String) -> bool: return choices[key])
