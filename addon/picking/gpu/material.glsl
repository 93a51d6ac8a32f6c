/* The steps of `scene/alpha/expression.py`. */

float op_ADD(float a, float b) { return a + b; }
float op_SUBTRACT(float a, float b) { return a - b; }
float op_MULTIPLY(float a, float b) { return a * b; }
float op_DIVIDE(float a, float b) { return b != 0.0 ? a / b : 0.0; }
float op_MULTIPLY_ADD(float a, float b, float c) { return a * b + c; }
float op_POWER(float a, float b)
{
  if (b == 0.0) {
    return 1.0;
  }
  if (a >= 0.0) {
    return pow(a, b);
  }
  return b != floor(b) ? 0.0 : (fract(b * 0.5) == 0.0 ? 1.0 : -1.0) * pow(-a, b);
}
float op_LOGARITHM(float a, float b) { return a > 0.0 && b > 0.0 ? op_DIVIDE(log(a), log(b)) : 0.0; }
float op_SQRT(float a) { return sqrt(max(a, 0.0)); }
float op_INVERSE_SQRT(float a) { return op_DIVIDE(1.0, op_SQRT(a)); }
float op_ABSOLUTE(float a) { return abs(a); }
float op_EXPONENT(float a) { return exp(a); }
float op_MINIMUM(float a, float b) { return min(a, b); }
float op_MAXIMUM(float a, float b) { return max(a, b); }
float op_LESS_THAN(float a, float b) { return a < b ? 1.0 : 0.0; }
float op_GREATER_THAN(float a, float b) { return a > b ? 1.0 : 0.0; }
float op_SIGN(float a) { return sign(a); }
float op_COMPARE(float a, float b, float c) { return abs(a - b) <= max(c, 1e-5) ? 1.0 : 0.0; }
float op_ROUND(float a) { return floor(a + 0.5); }
float op_FLOOR(float a) { return floor(a); }
float op_CEIL(float a) { return ceil(a); }
float op_TRUNC(float a) { return trunc(a); }
float op_FRACT(float a) { return fract(a); }
float op_MODULO(float a, float b) { return b != 0.0 ? a - trunc(a / b) * b : 0.0; }
float op_FLOORED_MODULO(float a, float b) { return fract(op_DIVIDE(a, b)) * b; }
float op_SNAP(float a, float b) { return floor(op_DIVIDE(a, b)) * b; }
float op_WRAP(float a, float high, float low) { return op_FLOORED_MODULO(a - low, high - low) + low; }
float op_PINGPONG(float a, float b) { return abs(op_FLOORED_MODULO(a - b, 2.0 * b) - b); }
float op_SINE(float a) { return sin(a); }
float op_COSINE(float a) { return cos(a); }
float op_TANGENT(float a) { return tan(a); }
float op_RADIANS(float a) { return a * 0.017453292519943295; }
float op_DEGREES(float a) { return a * 57.29577951308232; }

#define WRAP_REPEAT 0
#define WRAP_EXTEND 1
#define WRAP_CLIP 2
#define WRAP_MIRROR 3

/* Filtered by hand: Python cannot set a sampler's state, and the CPU must get the same value. */
float texel_at(sampler2D plane, vec2 cell, vec2 size, int wrap)
{
  if (wrap == WRAP_REPEAT) {
    cell -= size * floor((cell + 0.5) / size);
  }
  else if (wrap == WRAP_MIRROR) {
    cell -= 2.0 * size * floor((cell + 0.5) / (2.0 * size));
    cell = min(cell, 2.0 * size - 1.0 - cell);
  }
  vec2 inside = clamp(cell, vec2(0.0), size - 1.0);
  bool is_cut = wrap == WRAP_CLIP && (inside.x != cell.x || inside.y != cell.y);
  return is_cut ? 0.0 : texelFetch(plane, ivec2(inside), 0).x;
}

float sample_closest(sampler2D plane, vec2 uv, int wrap)
{
  vec2 size = vec2(textureSize(plane, 0));
  return texel_at(plane, floor(uv * size), size, wrap);
}

float sample_linear(sampler2D plane, vec2 uv, int wrap)
{
  vec2 size = vec2(textureSize(plane, 0));
  vec2 in_texels = uv * size - 0.5;
  vec2 cell = floor(in_texels);
  vec2 share = in_texels - cell;
  float below = mix(texel_at(plane, cell, size, wrap),
                    texel_at(plane, cell + vec2(1.0, 0.0), size, wrap), share.x);
  float above = mix(texel_at(plane, cell + vec2(0.0, 1.0), size, wrap),
                    texel_at(plane, cell + 1.0, size, wrap), share.x);
  return mix(below, above, share.y);
}

/* Returns the UV of position `along` in a ramp's table, whose end entries are at 0 and 1. */
vec2 ramp_uv(sampler2D table, float along, bool blends)
{
  float size = float(textureSize(table, 0).x);
  return vec2((along * (size - 1.0) + (blends ? 0.5 : 0.0)) / size, 0.5);
}

float from_srgb(float value)
{
  return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}
