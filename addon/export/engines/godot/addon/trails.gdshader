// SPDX-License-Identifier: MIT
// One step of the trail map. A texel holds a cell's hardest press: its direction times its depth,
// its age in 64ths of a second, and the height of the pusher's bottom, modulo 64 m.
// The map wraps round, so a cell keeps its texel while the window moves.
shader_type canvas_item;
render_mode blend_disabled, unshaded;

uniform sampler2D last : filter_nearest;
uniform int size;
// The first cell of the window, now and at the last step.
uniform ivec2 window;
uniform ivec2 last_window;
uniform float cell_size;
uniform float ticks;
uniform float recovery;
// Two entries for each pusher: its stroke in metres from the window's corner, then its radius,
// softness, bottom and strength.
uniform vec4 pushers[64];
uniform int pusher_count;

void fragment() {
	ivec2 texel = ivec2(UV * float(size));
	ivec2 cell = (texel - window) & ivec2(size - 1);
	vec4 held = texelFetch(last, texel, 0);
	held.b = min(held.b + ticks, 2048.0);
	if (cell + window != ((texel - last_window) & ivec2(size - 1)) + last_window) {
		held = vec4(0.0);
	}
	float held_depth = length(held.rg) * (1.0 - smoothstep(0.0, recovery, held.b / 64.0));

	vec2 at = (vec2(cell) + 0.5) * cell_size;
	for (int pusher = 0; pusher < pusher_count; pusher++) {
		vec4 stroke = pushers[pusher * 2];
		vec4 body = pushers[pusher * 2 + 1];
		vec2 travel = stroke.zw - stroke.xy;
		float along = clamp(dot(at - stroke.xy, travel) / max(dot(travel, travel), 1e-12), 0.0, 1.0);
		vec2 away = at - stroke.xy - travel * along;
		float depth = (1.0 - smoothstep(body.x, body.x + body.y, length(away))) * body.w;
		// A full press keeps its direction, or plants would spin as the pusher passes over them.
		if (depth > 0.0 && depth > held_depth - 0.002) {
			vec2 direction = normalize(away + vec2(1e-5, 0.0));
			if (held_depth > 0.9 * body.w) {
				direction = normalize(held.rg);
			}
			held = vec4(direction * depth, 0.0, body.z);
			held_depth = depth;
		}
	}
	COLOR = held;
}
