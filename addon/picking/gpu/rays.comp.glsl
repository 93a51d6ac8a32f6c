/* Proposes each ray's nearest triangle. `tree_texels.py` describes the tables.
 *
 * Every test errs towards a hit, and the CPU checks the answer in double precision. */

#define MISSED -1.0
#define UNSETTLED -2.0
/* Some drivers silently end a loop at 65,535 iterations, and others reset a slow GPU. */
#define MAX_STEPS 12000
#define ROUNDING 1e-6

vec3 slopes_of(vec3 direction)
{
  vec3 is_flat = vec3(lessThan(abs(direction), vec3(1e-30)));
  return 1.0 / (direction + is_flat * 2e-30);
}

bool meets_box(vec3 low, vec3 high, vec3 origin, vec3 slopes, float spare, float end)
{
  vec3 a = (low - origin - spare) * slopes;
  vec3 b = (high - origin + spare) * slopes;
  vec3 entries = min(a, b);
  vec3 exits = max(a, b);
  float entry = max(max(entries.x, entries.y), max(entries.z, 0.0));
  return entry <= min(min(exits.x, exits.y), min(exits.z, end)) * (1.0 + ROUNDING);
}

float size_of(vec3 v)
{
  return abs(v.x) + abs(v.y) + abs(v.z);
}

/* Returns the distance, or a negative number for a miss. */
float intersect_triangle(vec3 a, vec3 b, vec3 c, vec3 origin, vec3 direction, float spare)
{
  vec3 first = b - a;
  vec3 second = c - a;
  vec3 offset = origin - a;
  vec3 normal = cross(first, second);
  vec3 swept = cross(offset, direction);
  float volume = -dot(direction, normal);
  float side = volume < 0.0 ? -1.0 : 1.0;
  float u = dot(second, swept) * side;
  float v = -dot(first, swept) * side;
  float slack = (spare + ROUNDING * size_of(offset)) * size_of(direction) *
                (size_of(first) + size_of(second));
  float lift = dot(offset, normal) * side;
  bool covers = volume != 0.0 && u >= -slack && v >= -slack && u + v <= abs(volume) + slack &&
                lift >= -spare * size_of(normal);
  return covers ? max(lift / abs(volume), 0.0) : -1.0;
}

void main()
{
  int ray = int(gl_GlobalInvocationID.x);
  if (ray >= ray_count) {
    return;
  }
  vec4 origin = FETCH(rays, 3 * ray);
  vec3 origin_low = FETCH(rays, 3 * ray + 1).xyz;
  vec3 direction = FETCH(rays, 3 * ray + 2).xyz;
  vec3 slopes = slopes_of(direction);
  float nearest = origin.w;
  vec2 answer = vec2(MISSED);
  int steps = 0;

  int node = 0;
  while (node >= 0 && steps < MAX_STEPS) {
    /* Finding a leaf before entering it keeps neighbouring rays in step with each other. */
    int row = -1;
    while (row < 0 && node >= 0 && steps++ < MAX_STEPS) {
      vec4 low = FETCH(scene, 2 * node);
      vec4 high = FETCH(scene, 2 * node + 1);
      bool met = meets_box(low.xyz, high.xyz, origin.xyz, slopes, 0.0, nearest);
      node = int(met && low.w >= 0.0 ? low.w : high.w);
      row = met ? -1 - int(low.w) : -1;
    }
    if (row < 0) {
      break;
    }

    int record = first_placement + 5 * row;
    vec4 row_x = FETCH(scene, record);
    vec4 row_y = FETCH(scene, record + 1);
    vec4 row_z = FETCH(scene, record + 2);
    ivec4 starts = ivec4(FETCH(scene, record + 3));
    float status = FETCH(scene, record + 4).x;
    steps = status == UNSETTLED ? MAX_STEPS : steps;
    int first_node = starts.x * ROW_LENGTH + starts.y;
    int first_corner = starts.z * ROW_LENGTH + starts.w;

    vec3 shift = (origin.xyz - vec3(row_x.w, row_y.w, row_z.w)) + origin_low;
    vec3 local = vec3(dot(row_x.xyz, shift), dot(row_y.xyz, shift), dot(row_z.xyz, shift));
    vec3 heading = vec3(dot(row_x.xyz, direction), dot(row_y.xyz, direction), dot(row_z.xyz, direction));
    vec3 local_slopes = slopes_of(heading);
    float spare = 0.25 * ROUNDING * dot(abs(row_x.xyz) + abs(row_y.xyz) + abs(row_z.xyz), abs(shift));

    int inner = status >= 0.0 ? 0 : -1;
    while (inner >= 0 && steps < MAX_STEPS) {
      int item = -1;
      while (item < 0 && inner >= 0 && steps++ < MAX_STEPS) {
        vec4 low = FETCH(meshes, first_node + 2 * inner);
        vec4 high = FETCH(meshes, first_node + 2 * inner + 1);
        bool met = meets_box(low.xyz, high.xyz, local, local_slopes, spare, nearest);
        inner = int(met && low.w >= 0.0 ? low.w : high.w);
        item = met ? -1 - int(low.w) : -1;
      }
      while (item >= 0 && steps++ < MAX_STEPS) {
        vec4 a = FETCH(meshes, first_corner + 3 * item);
        vec4 b = FETCH(meshes, first_corner + 3 * item + 1);
        vec4 c = FETCH(meshes, first_corner + 3 * item + 2);
        float hit_distance = intersect_triangle(a.xyz, b.xyz, c.xyz, local, heading, spare);
        if (hit_distance >= 0.0 && hit_distance <= nearest) {
          nearest = hit_distance;
          answer = vec2(float(row), a.w);
        }
        item = b.w > 0.0 ? -1 : item + 1;
      }
    }
  }
  answer.x = steps >= MAX_STEPS ? UNSETTLED : answer.x;
  imageStore(answers, ivec2(ray % ROW_LENGTH, ray / ROW_LENGTH), vec4(answer, 0.0, 0.0));
}
