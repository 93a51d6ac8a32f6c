// SPDX-License-Identifier: MIT
// Bends a plant that Tussock exported for Unity or Unreal, as its modifier does.
// docs/unity.md and docs/unreal.md in Tussock's repository show how to connect it.
//
// Define TUSSOCK_UNREAL in Unreal. Vectors and lengths are the engine's own.

#ifndef TUSSOCK_BEND_INCLUDED
#define TUSSOCK_BEND_INCLUDED

// The way that the plant grows in mesh space, from the vertex colour's blue and alpha.
float3 TussockAxis(float4 color)
{
  float2 folded = floor(color.ba * 255.0 + 0.5) / 127.0 - 1.0;
  float3 axis = float3(folded, 1.0 - abs(folded.x) - abs(folded.y));
  axis.xy += min(axis.z, 0.0) * (step(0.0, axis.xy) * 2.0 - 1.0);
  return normalize(axis);
}

// From the plant's root to the vertex, in mesh space. Subtract this from the vertex's position.
float3 TussockFromRoot(float4 color, float2 uv1, float2 uv2, float2 uv3)
{
  // The third set has two parts of an offset across the axis. The axis's longest part is left out.
  float3 axis = TussockAxis(color);
  float3 sizes = abs(axis) * float3(1.0, 1.001, 1.002);
  float3 offset;
  if (sizes.z >= max(sizes.x, sizes.y)) offset = float3(uv3, -dot(uv3, axis.xy) / axis.z);
  else if (sizes.y >= sizes.x) offset = float3(uv3.x, -dot(uv3, axis.xz) / axis.y, uv3.y);
  else offset = float3(-dot(uv3, axis.yz) / axis.x, uv3);
  return offset + float3(uv1, uv2.x);
}

// Turns a world vector of Blender's, as a force texture holds it, into the engine's axes.
float3 TussockFromBlender(float3 v)
{
#ifdef TUSSOCK_UNREAL
  return float3(v.x, -v.y, v.z);
#else
  return float3(-v.x, v.z, -v.y);
#endif
}

// Where a root is in a baked force texture. bounds: the JSON file's min and max, in metres.
// tile: the frame's column and row. tiles: the flipbook, or 1. size: one frame's pixels.
// The third part is 1 inside the bounds, and 0 outside.
float3 TussockForceUV(float3 root, float4 bounds, float2 tile, float2 tiles, float2 size)
{
#ifdef TUSSOCK_UNREAL
  float2 ground = float2(root.x, -root.y) * 0.01;
#else
  float2 ground = -root.xz;
#endif
  float2 uv = (ground - bounds.xy) / (bounds.zw - bounds.xy);
  float inside = step(max(abs(uv.x - 0.5), abs(uv.y - 0.5)), 0.5);
  uv = (tile + clamp(float2(uv.x, 1.0 - uv.y), 0.5 / size, 1.0 - 0.5 / size)) / tiles;
#ifndef TUSSOCK_UNREAL
  uv.y = 1.0 - uv.y;
#endif
  return float3(uv, inside);
}

// The force in the world, from a texel of a baked force texture and the JSON file's scale.
float3 TussockForce(float4 texel, float scale)
{
  return TussockFromBlender((texel.rgb * 2.0 - 1.0) * texel.a * scale);
}

// The plant's random number, from 0 to 1.
float TussockLuck(float4 color, float phase)
{
  float luck = color.g + phase;
  return luck > 1.0 ? luck - 1.0 : luck;
}

// What a turn adds to a vector.
float3 TussockSwing(float3 turn, float3 arm)
{
  float3 across = cross(turn, arm);
  return (across + cross(turn, across)) * 2.0 / (1.0 + dot(turn, turn));
}

// The whole plant's turn, as a pivot times the tangent of half the angle.
float3 TussockTurn(
    float4 color, float2 uv2, float3 axis, float4 settings, float3 force, float phase, float time)
{
  float stiffness = settings.x, variation = settings.y;
  float maxBend = settings.z, flutter = settings.w;
  float luck = TussockLuck(color, phase) * 2.0 - 1.0;
  float height = uv2.y * length(axis);
#ifdef TUSSOCK_UNREAL
  height *= 0.01;
#endif
  float pace = sqrt(0.5 / clamp(height, 0.25, 15.0)), size = pow(pace, 1.2);
  axis = normalize(axis);

  // Where the force holds the plant. A load from above buckles the plant.
  float weight = max(-dot(force, axis), 0.0);
  float3 sideways = force - axis * dot(force, axis);
  float push = max(length(sideways), 1e-9);
  float give = size * (1.0 + 0.7 * variation * luck) * 0.4 * pow(10.0, 1.0 - 2.0 * stiffness);
  float demand = push * (1.0 + weight / (push + 0.3 * weight)) * give / max(maxBend, 1e-6);
  float3 lean = sideways * (tanh(min(demand, 9.0)) * maxBend / push);
  float2 tremble = sin(luck * float2(41.0, 67.0) + pace * time * float2(9.0, 12.7));
  lean += TussockFromBlender(float3(tremble, 0.0)) * min(length(force) * 0.6, 1.0) * size * flutter * 0.09;

  float3 pivot = cross(axis, lean);
  float angle = max(length(pivot), 1e-9);
  return pivot * (tan(min(angle, maxBend) * 0.5) / angle);
}

// How far the vertex moves in the world. axis and arm: TussockAxis(color) and (uv1, uv2.x), turned from
// mesh space into the world. settings: the object's tussock_foliage. phase: from 0 to 1, added to
// the mesh's own, so that copies of one mesh differ.
float3 TussockBend(
    float4 color, float2 uv2, float3 axis, float3 arm, float4 settings, float3 force, float phase,
    float time)
{
  return TussockSwing(TussockTurn(color, uv2, axis, settings, force, phase, time) * color.r, arm);
}

// A vector of an arching plant, from the top 3 x bits of an integer of 24 bits.
float3 TussockUnpack(float word, int bits, float size)
{
  int whole = (int)word;
  int3 steps = (int3(whole, whole, whole) >> (24 - int3(1, 2, 3) * bits)) & ((1 << bits) - 1);
  float3 share = (float3)steps / (float)((1 << (bits - 1)) - 1) - 1.0;
  return share * abs(share) * size;
}

// A turn that swings with the force, across it and about the plant's axis.
float3 TussockWobble(float3 axis, float3 stir, float handedness, float3 angles, float phase)
{
  float3 waves = sin(angles + phase * float3(1.0, 1.7, 2.3));
  return cross(axis, stir) * waves.x + (stir * waves.y + axis * length(stir) * waves.z) * handedness;
}

// As TussockBend, for an object that has tussock_arch, which is passed as arch. model takes a
// vector from mesh space into the world. uv4 and uv5 must be 32-bit floats.
float3 TussockArch(
    float3x3 model, float4 color, float2 uv1, float2 uv2, float2 uv4, float2 uv5, float4 settings,
    float4 arch, float3 force, float phase, float time)
{
  float3 axis = mul(model, TussockAxis(color));
  float3 turn = TussockTurn(color, uv2, axis, settings, force, phase, time);
  axis = normalize(axis);
  float3 stir = (force - axis * dot(force, axis)) / (length(force) + 2.5);
  // Both engines are left-handed.
  float handedness = determinant(model) < 0.0 ? 1.0 : -1.0;
  float copy = (float)((int)(TussockLuck(color, phase) * 255.0 + 0.5) & 15);

  // Leaves turn about their pivots, and branches carry them.
  float start = (float)((int)uv5.x & 63) * 0.77 + copy * 1.3;
  float3 shaken = TussockWobble(axis, stir, handedness, float3(10.7, 14.3, 17.9) * time, start);
  float3 limb = TussockSwing(shaken * settings.w * 0.5, mul(model, TussockUnpack(uv5.x, 6, arch.z)));
  start = (float)((int)uv4.y & 7) * 2.4 + copy * 0.39;
  float3 swayed = TussockWobble(axis, stir, handedness, float3(5.1, 6.3, 4.4) * time, start);
  float3 branch = mul(model, TussockUnpack(uv4.y, 7, arch.y));
  limb += TussockSwing((swayed * 0.055 + turn * 0.3) * arch.w, branch + limb);

  // The stem carries both. Two turns follow its curve closely enough that lengths hold.
  float3 offset = mul(model, TussockUnpack(uv4.x, 8, arch.x));
  float3 moved = TussockSwing(turn * color.r, mul(model, float3(uv1, uv2.x)) - 2.0 * offset);
  return moved + TussockSwing(turn * color.r * 2.0, offset + limb) + limb;
}

// As TussockFromRoot, for an object that has tussock_arch.
float3 TussockArchFromRoot(float4 color, float2 uv1, float2 uv2, float2 uv3, float2 uv5)
{
  return TussockFromRoot(color, uv1, uv2, uv3) + TussockAxis(color) * uv5.y;
}

#ifndef TUSSOCK_UNREAL
// For Shader Graph's Custom Function nodes. Model is a Transformation Matrix node's Model.

void TussockRoot_float(
    float4x4 Model, float3 Position, float4 Color, float2 UV1, float2 UV2, float2 UV3, out float3 Root)
{
  Root = mul(Model, float4(Position - TussockFromRoot(Color, UV1, UV2, UV3), 1.0)).xyz;
}

void TussockForceUV_float(
    float3 Root, float4 Bounds, float2 Tile, float2 Tiles, float2 Size, out float2 UV, out float Inside)
{
  float3 found = TussockForceUV(Root, Bounds, Tile, Tiles, Size);
  UV = found.xy;
  Inside = found.z;
}

void TussockForce_float(float4 Texel, float Scale, out float3 Force)
{
  Force = TussockForce(Texel, Scale);
}

void TussockBend_float(
    float4x4 Model, float4 Color, float2 UV1, float2 UV2, float4 Settings, float3 Force, float Phase,
    float Time, out float3 Offset)
{
  float3 axis = mul(Model, float4(TussockAxis(Color), 0.0)).xyz;
  float3 arm = mul(Model, float4(UV1, UV2.x, 0.0)).xyz;
  Offset = TussockBend(Color, UV2, axis, arm, Settings, Force, Phase, Time);
}

void TussockArch_float(
    float4x4 Model, float4 Color, float2 UV1, float2 UV2, float2 UV4, float2 UV5, float4 Settings,
    float4 Arch, float3 Force, float Phase, float Time, out float3 Offset)
{
  Offset = TussockArch((float3x3)Model, Color, UV1, UV2, UV4, UV5, Settings, Arch, Force, Phase, Time);
}
#endif

#endif
