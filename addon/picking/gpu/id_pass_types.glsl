struct PassSettings {
  /* The rows of the rotation from the world to the view. */
  vec4 to_view[3];
  /* The eye is at eye_high + eye_low. One float is too coarse 10 km from the origin. */
  vec4 eye_high;
  vec4 eye_low;
  /* The target's centre (xy) and its inverse half size (zw), in view space at depth 1. */
  vec4 window;
  /* Near, far, 1 for perspective, 1 when peeling. */
  vec4 range;
  /* The alpha threshold, 1 to cull every back face, and the scale from depth to level. */
  vec4 rules;
  /* In view space. An unused plane is zero. */
  vec4 clip_planes[6];
};
