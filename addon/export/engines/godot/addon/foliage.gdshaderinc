// SPDX-License-Identifier: MIT
// A glTF material whose vertices bend. The importer writes a shader that includes this, with a
// render_mode and a #define for each feature of the material.

#include "forces.gdshaderinc"
#include "tussock_bend.gdshaderinc"

#ifdef TUSSOCK_NEAREST
#define TUSSOCK_FILTER filter_nearest_mipmap
#else
#define TUSSOCK_FILTER filter_linear_mipmap
#endif
#ifdef TUSSOCK_CLAMPED
#define TUSSOCK_REPEAT repeat_disable
#else
#define TUSSOCK_REPEAT repeat_enable
#endif

// Stiffness, variation, the largest bend in radians, and flutter.
uniform vec4 tussock_foliage;
#ifdef TUSSOCK_ARCH
// The sizes of the packed offsets, branches and leaves, and how far branches sway.
uniform vec4 tussock_limbs;
// Whether each stem is pressed where it stands, so that a bush or a patch opens.
uniform bool tussock_opens;
#endif

// These have the names of BaseMaterial3D's properties.
uniform vec4 albedo_color : source_color = vec4(1.0);
uniform sampler2D albedo_texture : source_color, TUSSOCK_FILTER, TUSSOCK_REPEAT;
uniform float alpha_scissor_threshold = 0.5;
uniform float metallic;
uniform float metallic_specular = 0.5;
uniform float roughness = 1.0;
uniform vec3 uv1_scale = vec3(1.0);
uniform vec3 uv1_offset;
#ifdef TUSSOCK_ROUGHNESS_MAP
// As in glTF, roughness is in green, and metallic in blue.
uniform sampler2D roughness_texture : hint_default_white, TUSSOCK_FILTER, TUSSOCK_REPEAT;
#endif
#ifdef TUSSOCK_NORMAL_MAP
uniform sampler2D normal_texture : hint_normal, TUSSOCK_FILTER, TUSSOCK_REPEAT;
uniform float normal_scale = 1.0;
#endif
#ifdef TUSSOCK_EMISSION
uniform vec4 emission : source_color;
uniform sampler2D emission_texture : source_color, hint_default_black, TUSSOCK_FILTER, TUSSOCK_REPEAT;
uniform float emission_energy_multiplier = 1.0;
#endif
#ifdef TUSSOCK_OCCLUSION
uniform sampler2D ao_texture : hint_default_white, TUSSOCK_FILTER, TUSSOCK_REPEAT;
#endif

// CUSTOM0 has the root and the pin weight, CUSTOM1 the arm and the axis, and CUSTOM2 the phase and
// the pace. With TUSSOCK_ARCH, CUSTOM2 has three packed vectors, and then those two packed in one.
// An instance has its own phase, pace and freedom, and then 1.
void vertex() {
	UV = UV * uv1_scale.xy + uv1_offset.xy;
#ifndef TUSSOCK_STILL
#ifdef TUSSOCK_ARCH
	vec2 timing = vec2(float(int(CUSTOM2.w) >> 16) / 255.0, float(int(CUSTOM2.w) & 65535) / 65535.0);
#else
	vec2 timing = CUSTOM2.xy;
#endif
	vec4 plant = INSTANCE_CUSTOM.w > 0.5 ? vec4(0.0, INSTANCE_CUSTOM.xyz) : vec4(0.0, timing, 1.0);
	mat3 model = mat3(MODEL_MATRIX);
	vec3 root = (MODEL_MATRIX * vec4(CUSTOM0.xyz, 1.0)).xyz;
	vec3 axis = tussock_axis(CUSTOM1.w, model);

	vec3 force;
	vec3 gust;
	tussock_forces(root, force, gust);
	vec3 lean = tussock_lean(axis, plant, tussock_foliage, force, gust, tussock_time);
	float pace = plant.z * 1.5;
#ifdef TUSSOCK_ARCH
	if (tussock_opens) {
		// Half way up its stem, near enough for the vertices of one stem to agree.
		vec3 stem = VERTEX - root - model * CUSTOM1.xyz * 0.4;
		root += stem - axis * dot(stem, axis);
	}
#endif
	vec3 press = tussock_press(root, 0.5 / max(pace * pace, 0.01));
	lean = lean * (1.0 - length(press)) + press * tussock_foliage.z;

#ifdef TUSSOCK_ARCH
	vec3 turn = tussock_turn(axis, lean, 1.0, plant.w, tussock_foliage.z);
	VERTEX += tussock_bow(
			axis, turn, CUSTOM0.w, CUSTOM1.xyz, CUSTOM2.xyz, tussock_limbs, model, plant,
			tussock_foliage.w, force, tussock_time);
	turn *= 2.0 * CUSTOM0.w;
#else
	vec3 turn = tussock_turn(axis, lean, CUSTOM0.w, plant.w, tussock_foliage.z);
	VERTEX += tussock_swing(turn, model * CUSTOM1.xyz);
#endif
	NORMAL += tussock_swing(turn, NORMAL);
#ifdef TUSSOCK_NORMAL_MAP
	TANGENT += tussock_swing(turn, TANGENT);
	BINORMAL += tussock_swing(turn, BINORMAL);
#endif
#endif
}

void fragment() {
	vec4 color = albedo_color * texture(albedo_texture, UV);
#ifdef TUSSOCK_VERTEX_COLOR
	// The Compatibility renderer takes ALBEDO in sRGB, and glTF's colours are linear.
	vec3 tint = COLOR.rgb;
	if (OUTPUT_IS_SRGB) {
		tint = max(1.055 * pow(tint, vec3(1.0 / 2.4)) - 0.055, vec3(0.0));
	}
	color *= vec4(tint, COLOR.a);
#endif
	ALBEDO = color.rgb;
	METALLIC = metallic;
	ROUGHNESS = roughness;
	SPECULAR = metallic_specular;
#ifdef TUSSOCK_ROUGHNESS_MAP
	vec4 surface = texture(roughness_texture, UV);
	ROUGHNESS *= surface.g;
	METALLIC *= surface.b;
#endif
#ifdef TUSSOCK_NORMAL_MAP
	NORMAL_MAP = texture(normal_texture, UV).rgb;
	NORMAL_MAP_DEPTH = normal_scale;
#endif
#ifdef TUSSOCK_EMISSION
#ifdef TUSSOCK_EMISSION_MULTIPLIES
	EMISSION = emission.rgb * texture(emission_texture, UV).rgb * emission_energy_multiplier;
#else
	EMISSION = (emission.rgb + texture(emission_texture, UV).rgb) * emission_energy_multiplier;
#endif
#endif
#ifdef TUSSOCK_OCCLUSION
	AO = texture(ao_texture, UV).r;
#endif
#ifdef TUSSOCK_ALPHA
	ALPHA = color.a;
#endif
#ifdef TUSSOCK_SCISSOR
	ALPHA_SCISSOR_THRESHOLD = alpha_scissor_threshold;
#endif
}
