void main()
{
  vec4 row_x = FETCH(matrices, 3 * gl_InstanceID);
  vec4 row_y = FETCH(matrices, 3 * gl_InstanceID + 1);
  vec4 row_z = FETCH(matrices, 3 * gl_InstanceID + 2);
  vec4 own = vec4(position, 1.0);
  vec4 placed = vec4(dot(row_x, own), dot(row_y, own), dot(row_z, own), 1.0);

  mirrored = dot(row_x.xyz, cross(row_y.xyz, row_z.xyz)) < 0.0 ? 1 : 0;
  PASS_ATTRIBUTES
  gl_Position = vec4(dot(settings.to_clip[0], placed),
                     dot(settings.to_clip[1], placed),
                     dot(settings.to_clip[2], placed),
                     dot(settings.to_clip[3], placed));
}
