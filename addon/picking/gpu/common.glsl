/* Texel `place` of an array that `resources.table` laid out in rows. */
#define FETCH(table, place) texelFetch(table, ivec2((place) % ROW_LENGTH, (place) / ROW_LENGTH), 0)
