// SPDX-License-Identifier: MIT
// Bends a plant that Tussock exported, as its modifier does. World space is glTF's, with Y up.
// docs/shader.md in Tussock's repository explains the inputs, and how to port this.

// The angle that a rate has reached. Define this otherwise to make the motion loop.
#ifndef TUSSOCK_PHASE
#define TUSSOCK_PHASE(rates, time) ((rates) * (time))
#endif

// The force at a root, from a baked force texture whose top row is at V = 0.
// bounds: the JSON file's min and max. tile: its frame's column and row. tiles: its flipbook, or 1.
vec3 tussock_force(sampler2D forces, vec3 root, vec4 bounds, float scale, vec2 tile, vec2 tiles)
{
  vec2 uv = (vec2(root.x, -root.z) - bounds.xy) / (bounds.zw - bounds.xy);
  if (any(greaterThan(abs(uv - 0.5), vec2(0.5)))) return vec3(0.0);
  vec2 margin = 0.5 * tiles / vec2(textureSize(forces, 0));
  uv = clamp(vec2(uv.x, 1.0 - uv.y), margin, 1.0 - margin);
  vec4 texel = textureLod(forces, (tile + uv) / tiles, 0.0);
  vec3 force = (texel.rgb * 2.0 - 1.0) * texel.a * scale;
  return vec3(force.x, force.z, -force.y);
}

// The way that a plant grows in the world, from the fourth UV set's V.
vec3 tussock_axis(float packed_axis, mat3 model)
{
  float high = floor(packed_axis / 2048.0);
  vec2 folded = vec2(high, packed_axis - high * 2048.0) / 1023.0 - 1.0;
  vec3 axis = vec3(folded, 1.0 - abs(folded.x) - abs(folded.y));
  axis.xy += min(axis.z, 0.0) * (step(0.0, axis.xy) * 2.0 - 1.0);
  return normalize(model * axis);
}

// Where a force holds a plant: a direction times an angle. A gust adds no flutter.
vec3 tussock_lean(vec3 axis, vec4 plant, vec4 settings, vec3 force, vec3 gust, float time)
{
  float stiffness = settings.x, variation = settings.y;
  float max_bend = settings.z, flutter = settings.w;
  float luck = plant.y * 2.0 - 1.0, pace = plant.z * 1.5, size = pow(pace, 1.2);

  // A load from above buckles the plant.
  vec3 felt = force + gust;
  float weight = max(-dot(felt, axis), 0.0);
  vec3 sideways = felt - axis * dot(felt, axis);
  float push = max(length(sideways), 1e-9);
  float give = size * (1.0 + 0.7 * variation * luck) * 0.4 * pow(10.0, 1.0 - 2.0 * stiffness);
  float demand = push * (1.0 + weight / (push + 0.3 * weight)) * give / max(max_bend, 1e-6);
  vec3 lean = sideways * (tanh(min(demand, 9.0)) * max_bend / push);
  vec2 tremble = sin(luck * vec2(41.0, 67.0) + TUSSOCK_PHASE(pace * vec3(9.0, 12.7, 0.0), time).xy);
  lean.xz += vec2(tremble.x, -tremble.y) * min(length(force) * 0.6, 1.0) * size * flutter * 0.09;
  return lean;
}

// A vertex's share of a lean, as a pivot times the tangent of half the angle.
vec3 tussock_turn(vec3 axis, vec3 lean, float pin, float freedom, float max_bend)
{
  vec3 pivot = cross(axis, lean);
  float angle = max(length(pivot), 1e-9);
  return pivot * (tan(min(angle, max_bend) * freedom * 0.5) * pin / angle);
}

// What a turn adds to a vector, such as an arm or a normal.
vec3 tussock_swing(vec3 turn, vec3 arm)
{
  vec3 across = cross(turn, arm);
  return (across + cross(turn, across)) * 2.0 / (1.0 + dot(turn, turn));
}

// How far a vertex moves, in world space. It turns about the plant's base, so that lengths hold.
// pin: the colour's red. arm_axis: the third and fourth UV sets. model: from the mesh to the world.
// plant: the node's tussock_plant, or else (the second UV set's V, green, blue, 1).
// settings: the node's tussock_foliage. baked: this frame's entry in the bend array, or zero.
vec3 tussock_bend(
    float pin, vec4 arm_axis, mat3 model, vec4 plant, vec4 settings, vec3 force, vec3 baked, float time)
{
  vec3 axis = tussock_axis(arm_axis.w, model);
  vec3 lean = baked + tussock_lean(axis, plant, settings, force, vec3(0.0), time);
  return tussock_swing(tussock_turn(axis, lean, pin, plant.w, settings.z), model * arm_axis.xyz);
}

// A vector of an arching plant, from the top 3 x bits of an integer of 24 bits.
vec3 tussock_unpack(float word, int bits, float size)
{
  ivec3 steps = (ivec3(int(word)) >> (ivec3(24) - ivec3(1, 2, 3) * bits)) & ivec3((1 << bits) - 1);
  vec3 share = vec3(steps) / float((1 << (bits - 1)) - 1) - 1.0;
  return share * abs(share) * size;
}

// A turn that swings with the force, across it and about the plant's axis.
vec3 tussock_wobble(vec3 axis, vec3 stir, float handedness, vec3 rates, float phase, float time)
{
  vec3 waves = sin(TUSSOCK_PHASE(rates, time) + phase * vec3(1.0, 1.7, 2.3));
  return cross(axis, stir) * waves.x + (stir * waves.y + axis * length(stir) * waves.z) * handedness;
}

// How far a vertex of an arching plant moves. turn: tussock_turn with a pin of 1. The rest is as
// for tussock_arch.
vec3 tussock_bow(
    vec3 axis, vec3 turn, float pin, vec3 arm, vec3 words, vec4 arch, mat3 model, vec4 plant,
    float flutter, vec3 force, float time)
{
  vec3 stir = (force - axis * dot(force, axis)) * plant.w / (length(force) + 2.5);
  float handedness = sign(dot(cross(model[0], model[1]), model[2]));
  float phase = float(int(plant.y * 255.0 + 0.5) & 15);

  // Leaves turn about their pivots, and branches carry them.
  float start = float(int(words.z) & 63) * 0.77 + phase * 1.3;
  vec3 shaken = tussock_wobble(axis, stir, handedness, vec3(10.7, 14.3, 17.9), start, time);
  vec3 limb = tussock_swing(shaken * flutter * 0.5, model * tussock_unpack(words.z, 6, arch.z));
  start = float(int(words.y) & 7) * 2.4 + phase * 0.39;
  vec3 swayed = tussock_wobble(axis, stir, handedness, vec3(5.1, 6.3, 4.4), start, time);
  vec3 branch = model * tussock_unpack(words.y, 7, arch.y);
  limb += tussock_swing((swayed * 0.055 + turn * 0.3) * arch.w, branch + limb);

  // The stem carries both. Two turns follow its curve closely enough that lengths hold.
  vec3 offset = model * tussock_unpack(words.x, 8, arch.x);
  vec3 moved = tussock_swing(turn * pin, model * arm - 2.0 * offset);
  return moved + tussock_swing(turn * pin * 2.0, offset + limb) + limb;
}

// As tussock_bend, for a mesh whose node has tussock_arch, which is passed as arch.
// words: the first three values of the fifth and sixth UV sets.
vec3 tussock_arch(
    float pin, vec4 arm_axis, vec3 words, vec4 arch, mat3 model, vec4 plant, vec4 settings,
    vec3 force, vec3 baked, float time)
{
  vec3 axis = tussock_axis(arm_axis.w, model);
  vec3 lean = baked + tussock_lean(axis, plant, settings, force, vec3(0.0), time);
  vec3 turn = tussock_turn(axis, lean, 1.0, plant.w, settings.z);
  return tussock_bow(axis, turn, pin, arm_axis.xyz, words, arch, model, plant, settings.w, force, time);
}
