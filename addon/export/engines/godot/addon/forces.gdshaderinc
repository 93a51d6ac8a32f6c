// SPDX-License-Identifier: MIT
// The forces at a plant's root. TussockWind sets every uniform here.
// Fields and textures are in Blender's axes and units, so that they match the modifier's.

uniform float tussock_time;
// The seconds after which the motion repeats, or 0.
uniform float tussock_period;
// From the world to Blender's axes and units.
uniform mat4 tussock_to_blender;

// Six entries for each field: see TussockWind.fields.
uniform vec4 tussock_fields[96];
uniform int tussock_field_count;
// The strength, size and speed of the gusts.
uniform vec3 tussock_gusts;

// Two entries for each blast: its origin and front, then its strength, width and reach.
uniform vec4 tussock_blasts[16];
uniform int tussock_blast_count;

uniform sampler2DArray tussock_texture_0 : filter_linear, repeat_disable;
uniform sampler2DArray tussock_texture_1 : filter_linear, repeat_disable;
// Three entries for each texture: its axes, with its origin in W.
uniform vec4 tussock_projectors[6];
// For each texture: its strength, its frame and its inverse half size.
uniform vec4 tussock_players[2];

uniform sampler2D tussock_trails : filter_nearest;
// The first cell of the trail map, a cell's width, and the seconds that its ages lag behind.
uniform vec4 tussock_window;
// The seconds until a plant stands again, and the height of the tallest plant that is pushed.
uniform vec2 tussock_pushing;

// The angles that rates have reached. In a loop, each makes whole turns.
vec3 tussock_phase(vec3 rates, float time) {
	if (tussock_period <= 0.0) {
		return rates * time;
	}
	vec3 turns = max(floor(abs(rates) * tussock_period / TAU + 0.5), vec3(1.0));
	return sign(rates) * turns * TAU * fract(time / tussock_period);
}

#ifndef TUSSOCK_PHASE
#define TUSSOCK_PHASE(rates, time) tussock_phase(rates, time)
#endif

vec3 tussock_unit(vec3 v) {
	return v / max(length(v), 1e-12);
}

// curve: the power, the nearest distance that fades, and the farthest that is reached.
float tussock_falloff(vec3 curve, float reach) {
	return reach > curve.z ? 0.0 : pow(max(reach + 1.0 - curve.y, 1.0), -curve.x);
}

vec3 tussock_waves(vec3 at, vec3 turn, float number, vec3 phase) {
	vec3 c = cos(turn);
	vec3 s = sin(turn);
	at.yz = vec2(c.x * at.y - s.x * at.z, s.x * at.y + c.x * at.z);
	at.xz = vec2(c.y * at.x + s.y * at.z, c.y * at.z - s.y * at.x);
	at.xy = vec2(c.z * at.x - s.z * at.y, s.z * at.x + c.z * at.y);
	return sin(at * number + phase);
}

vec3 tussock_turbulence(vec3 at) {
	float now = tussock_time;
	vec3 bend = tussock_waves(at, vec3(0.9, 0.5, 2.1), 2.3, tussock_phase(vec3(0.9, -1.1, 0.7), now)) * 1.6;
	vec3 broad = tussock_waves(at, vec3(2.3, -0.7, 0.4), 3.3, bend + tussock_phase(vec3(1.3, 1.7, -1.1), now));
	return broad * 0.215 + tussock_waves(at, vec3(-0.6, 1.0, 1.2), 7.5, bend + broad) * 0.12;
}

// Surges along the wind and swirls across it, which travel downwind.
vec3 tussock_gust(vec3 root, vec3 normal) {
	float level = length(normal.xy);
	vec3 ahead = level > 0.05 ? vec3(normal.xy / level, 0.0) : vec3(1.0, 0.0, 0.0);
	vec3 side = vec3(ahead.y, -ahead.x, 0.0);
	float number = TAU / tussock_gusts.y;
	float along = dot(root, ahead) * number;
	float rate = tussock_gusts.z * number;
	vec3 drift = vec3(0.21, -0.17, 0.13);
	vec3 lengths = vec3(1.0, 2.3, 0.7);
	float across = dot(root, side) * number;
	vec3 fronts = sin(across * vec3(0.45, 0.8, 0.6) + along * drift - tussock_phase(rate * drift, tussock_time));
	vec3 waves = sin(along * lengths - tussock_phase(rate * lengths, tussock_time) + fronts * 1.5);
	vec3 surge = (normal + ahead * (1.0 - level)) * dot(waves, vec3(0.7, 0.3, 0.0));
	return surge + side * dot(waves, vec3(0.0, 0.1, 0.3)) * (2.0 - level);
}

// A blower's entries hold the rows of its inverse matrix, and its cone's cosines.
vec3 tussock_blower(int first, vec3 offset) {
	vec4 x = tussock_fields[first + 3];
	vec4 y = tussock_fields[first + 4];
	vec4 z = tussock_fields[first + 5];
	float facing = -tussock_unit(vec3(dot(x.xyz, offset), dot(y.xyz, offset), dot(z.xyz, offset))).z;
	float share = smoothstep(x.w, y.w, facing) * (1.0 - smoothstep(0.0, z.w, length(offset)));
	return tussock_unit(offset) * share * tussock_fields[first + 1].w;
}

// Adds one field. The numbers are those of Blender's enums, and type 0 is a blower.
void tussock_add_field(int first, vec3 root, inout vec3 force, inout vec3 gust) {
	int type = int(tussock_fields[first].w);
	vec3 offset = root - tussock_fields[first].xyz;
	if (type == 0) {
		force += tussock_blower(first, offset);
		return;
	}
	vec3 normal = tussock_fields[first + 1].xyz;
	ivec4 modes = ivec4(tussock_fields[first + 2]);
	int shape = modes.x;
	int falloff = modes.y;

	float height = dot(offset, normal);
	vec3 radial = offset - normal * height;
	vec3 away = shape == 1 ? normal * height : offset;
	away = shape == 4 || (shape == 1 && type == 2) ? radial : away;
	float reach = length(away);
	float strength = tussock_fields[first + 1].w;
	strength *= tussock_falloff(tussock_fields[first + 3].xyz, falloff > 0 ? abs(height) : reach);
	if (falloff > 0) {
		float angle = degrees(acos(clamp(dot(tussock_unit(offset), normal), -1.0, 1.0)));
		strength *= tussock_falloff(tussock_fields[first + 4].xyz, falloff == 2 ? angle : length(radial));
	}
	if ((modes.z == 1 && height < 0.0) || (modes.z == 2 && height > 0.0)) {
		return;
	}

	if (type == 4) {
		force += normal * strength;
		gust += tussock_gust(root, normal) * strength * tussock_gusts.x;
	} else if (type == 1) {
		force += tussock_unit(away) * strength / (modes.w == 1 ? max(reach * reach, 1e-12) : 1.0);
	} else if (type == 2 && shape == 0) {
		force += tussock_unit(cross(normal, offset)) * strength * reach;
	} else if (type == 2) {
		vec3 swirl = cross(normal, offset) * strength;
		force += swirl + cross(normal, swirl) * strength;
	} else {
		force += tussock_turbulence(offset / tussock_fields[first + 3].w) * strength;
	}
}

vec3 tussock_projected(sampler2DArray frames, int slot, vec3 root) {
	vec4 player = tussock_players[slot];
	if (player.x == 0.0) {
		return vec3(0.0);
	}
	vec4 x = tussock_projectors[slot * 3];
	vec4 y = tussock_projectors[slot * 3 + 1];
	vec4 z = tussock_projectors[slot * 3 + 2];
	vec3 offset = root - vec3(x.w, y.w, z.w);
	vec2 local = vec2(dot(offset, x.xyz), dot(offset, y.xyz)) * player.zw;
	if (max(abs(local.x), abs(local.y)) > 1.0) {
		return vec3(0.0);
	}
	vec4 texel = textureLod(frames, vec3(local * 0.5 + 0.5, player.y), 0.0);
	return mat3(x.xyz, y.xyz, z.xyz) * (texel.rgb * 2.0 - 1.0) * texel.a * player.x;
}

// The force and the gust at a root. All three are in the world.
void tussock_forces(vec3 root, out vec3 force, out vec3 gust) {
	vec3 in_blender = (tussock_to_blender * vec4(root, 1.0)).xyz;
	force = tussock_projected(tussock_texture_0, 0, in_blender);
	force += tussock_projected(tussock_texture_1, 1, in_blender);
	gust = vec3(0.0);
	for (int field = 0; field < tussock_field_count; field++) {
		tussock_add_field(field * 6, in_blender, force, gust);
	}
	mat3 turn = mat3(tussock_to_blender);
	float scale = max(length(turn[0]), 1e-12);
	force = force * turn / scale;
	gust = gust * turn / scale;

	for (int blast = 0; blast < tussock_blast_count; blast++) {
		vec4 ring = tussock_blasts[blast * 2];
		vec4 size = tussock_blasts[blast * 2 + 1];
		float reach = distance(root, ring.xyz);
		float share = 1.0 - smoothstep(0.0, size.y * 0.5, abs(reach - ring.w + size.y * 0.5));
		force += tussock_unit(root - ring.xyz) * share * size.x * (1.0 - smoothstep(0.0, size.z, reach));
	}
}

// One cell's press on a plant: see trails.gdshader for what a texel holds.
vec2 tussock_cell_press(ivec2 cell, ivec2 size, float ground, float height) {
	vec4 texel = texelFetch(tussock_trails, cell & (size - ivec2(1)), 0);
	float age = texel.b / 64.0 + tussock_window.w;
	float above = mod(texel.a - ground + 32.0, 64.0) - 32.0;
	float reaches = (1.0 - smoothstep(0.7 * height, height, above)) * step(-3.0, above);
	return texel.rg * reaches * (1.0 - smoothstep(0.0, tussock_pushing.x, age));
}

// How the pushers press a plant, as a direction times a share of its largest bend.
vec3 tussock_press(vec3 root, float height) {
	if (tussock_window.z == 0.0) {
		return vec3(0.0);
	}
	ivec2 size = textureSize(tussock_trails, 0);
	vec2 at = root.xz / tussock_window.z - 0.5;
	vec2 from_middle = abs((at - tussock_window.xy) / vec2(size) - 0.5);
	float share = 1.0 - smoothstep(0.44, 0.49, max(from_middle.x, from_middle.y));
	share *= 1.0 - smoothstep(tussock_pushing.y, 2.0 * tussock_pushing.y, height);
	if (share == 0.0) {
		return vec3(0.0);
	}
	// Ages cannot be blended, so each of the four nearest cells is decoded by itself.
	ivec2 cell = ivec2(floor(at));
	vec2 blend = fract(at);
	vec2 press = vec2(0.0);
	float depth = 0.0;
	for (int corner = 0; corner < 4; corner++) {
		ivec2 side = ivec2(corner & 1, corner >> 1);
		vec2 weights = mix(1.0 - blend, blend, vec2(side));
		vec2 own = tussock_cell_press(cell + side, size, root.y, height) * weights.x * weights.y;
		press += own;
		depth += length(own);
	}
	// In the middle of a path the cells point apart, and the plant must still lie down.
	press *= depth * share / max(length(press), 1e-6);
	return vec3(press.x, 0.0, press.y);
}
