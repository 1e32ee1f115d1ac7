// A source that has uses of its own for names that the dialect also has.

#define atomic_add_i32(x, y) ((x) + (y))

FUNCTION f32 exp_f32(const f32 x) { return 1.0f + x; }

KERNEL void own_names(f32 *x) {
    const f32 PRIVATE = 2.0f, EACH_THREAD = 3.0f, log_f32 = 4.0f;
    x[POINT_X] = atomic_add_i32(exp_f32(x[POINT_X]), PRIVATE * EACH_THREAD + log_f32);
}
