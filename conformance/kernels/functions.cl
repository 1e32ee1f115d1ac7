// Every math function in the type T. `arguments` has three rows, and `results` one for each function.

#define JOINED(name, type) name##type
#define WITH_TYPE(name, type) JOINED(name, type)
#define ROW(number, name) results[number * EXTENT_X + POINT_X] = WITH_TYPE(name##_, T)

KERNEL void functions(T *results, const T *arguments) {
    const T x = arguments[POINT_X], y = arguments[EXTENT_X + POINT_X], z = arguments[2 * EXTENT_X + POINT_X];
    ROW(0, exp)(x);
    ROW(1, log)(x);
    ROW(2, sin)(x);
    ROW(3, cos)(x);
    ROW(4, tan)(x);
    ROW(5, asin)(x);
    ROW(6, acos)(x);
    ROW(7, tanh)(x);
    ROW(8, cbrt)(x);
    ROW(9, floor)(x);
    ROW(10, ceil)(x);
    ROW(11, pow)(x, y);
    ROW(12, atan2)(x, y);
    ROW(13, copysign)(x, y);
    ROW(14, fma)(x, y, z);
}
