void main()
{
  float depth = -view_position.z;
  bool counts = depth >= settings.range.x && depth <= settings.range.y;
  for (int plane = 0; plane < 6; plane++) {
    counts = counts && dot(settings.clip_planes[plane], vec4(view_position, 1.0)) >= 0.0;
  }

  bool behind = gl_FrontFacing == (identity.z == 1);
  counts = counts && !(behind && settings.rules.y > 0.0);
  MATERIAL_TEST

  uint id = uint(identity.x);
  uint face = uint(identity.y);
  /* Depth is stored linearly, so that precision does not depend on the clip start. */
  float level = clamp((depth - settings.range.x) * settings.rules.z, 0.0, 0.75);

  if (settings.range.w > 0.0) {
    /* At equal depth the face drawn first wins, and ids rise in drawing order. So coincident
     * faces are peeled one at a time. */
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    uint last_id = texelFetch(peeled_id, pixel, 0).x;
    uint last_face = texelFetch(peeled_triangle, pixel, 0).x;
    float last_level = uintBitsToFloat(texelFetch(peeled_level, pixel, 0).x);
    bool drawn_later = id > last_id || (id == last_id && face > last_face);
    counts = counts && last_id != 0u && (level > last_level || (level == last_level && drawn_later));
  }

  if (!counts) {
    discard;
  }
  found_id = id;
  found_triangle = face;
  found_level = floatBitsToUint(level);
  gl_FragDepth = level;
}
