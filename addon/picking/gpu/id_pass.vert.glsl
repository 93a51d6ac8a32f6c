void main()
{
  vec4 row_x = FETCH(matrices, 3 * gl_InstanceID);
  vec4 row_y = FETCH(matrices, 3 * gl_InstanceID + 1);
  vec4 row_z = FETCH(matrices, 3 * gl_InstanceID + 2);

  /* The large numbers cancel first, exactly, before any small number is added. */
  vec3 from_eye = vec3(row_x.w, row_y.w, row_z.w) - settings.eye_high.xyz;
  from_eye += vec3(dot(row_x.xyz, position), dot(row_y.xyz, position), dot(row_z.xyz, position));
  from_eye -= settings.eye_low.xyz;
  view_position = vec3(dot(settings.to_view[0].xyz, from_eye),
                       dot(settings.to_view[1].xyz, from_eye),
                       dot(settings.to_view[2].xyz, from_eye));

  bool is_mirrored = dot(row_x.xyz, cross(row_y.xyz, row_z.xyz)) < 0.0;
  bool view_is_mirrored = dot(settings.to_view[0].xyz,
                              cross(settings.to_view[1].xyz, settings.to_view[2].xyz)) < 0.0;
  identity = ivec3(first_id + gl_InstanceID, triangle, is_mirrored != view_is_mirrored ? 1 : 0);
  PASS_ATTRIBUTES

  /* Only a perspective near plane clips here. The fragment shader tests the other planes. */
  bool is_perspective = settings.range.z > 0.0;
  float w = is_perspective ? -view_position.z : 1.0;
  gl_Position = vec4((view_position.xy - settings.window.xy * w) * settings.window.zw,
                     is_perspective ? w - settings.range.x : 0.0,
                     w);
}
