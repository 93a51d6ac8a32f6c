struct TintSettings {
  /* The rows of the matrix from the world to clip space. */
  vec4 to_clip[4];
  vec4 color;
  /* x is the alpha threshold. */
  vec4 rules;
};
