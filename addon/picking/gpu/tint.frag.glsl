void main()
{
  bool counts = true;
  bool behind = gl_FrontFacing == (mirrored == 1);
  MATERIAL_TEST

  if (!counts) {
    discard;
  }
  tinted = settings.color;
}
