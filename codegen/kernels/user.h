// What a user's kernel has on every backend.

#define INSIDE (POINT_X < EXTENT_X && POINT_Y < EXTENT_Y && POINT_Z < EXTENT_Z)

// These names are devmath's own, and a user may want them.
#undef BLOCK
#undef ARRAY_PARAMETER
#undef UNARY
#undef BINARY
#undef COMPARISON
#undef INTEGER
#undef FLOAT
#undef COMPLEX
#undef SATURATE
#undef NARROW
#undef PAIR
#undef ARRAY
