/* Reads texel `index` of an array that `resources.table` laid out in rows. */
#define FETCH(table, index) texelFetch(table, ivec2((index) % ROW_LENGTH, (index) / ROW_LENGTH), 0)
