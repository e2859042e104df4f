/* Names the parameters of a function that a table gives only the types of.
 *
 * For the types (int, char *), PARAMETERS gives `int a2, char *a1` and ARGUMENTS gives `a2, a1`. */
#pragma once

#define FIFTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, fifteenth, ...) fifteenth
#define NUMBERED(M, ...)                                                                              \
    FIFTEENTH(__VA_ARGS__ __VA_OPT__(, ) LAST_14, LAST_13, LAST_12, LAST_11, LAST_10, LAST_9, LAST_8, \
              LAST_7, LAST_6, LAST_5, LAST_4, LAST_3, LAST_2, LAST_1, LAST_0, )                       \
    (M, __VA_ARGS__)
#define LAST_0(M, ...)
#define LAST_1(M, type) M(type, a1)
#define LAST_2(M, type, ...) M(type, a2), LAST_1(M, __VA_ARGS__)
#define LAST_3(M, type, ...) M(type, a3), LAST_2(M, __VA_ARGS__)
#define LAST_4(M, type, ...) M(type, a4), LAST_3(M, __VA_ARGS__)
#define LAST_5(M, type, ...) M(type, a5), LAST_4(M, __VA_ARGS__)
#define LAST_6(M, type, ...) M(type, a6), LAST_5(M, __VA_ARGS__)
#define LAST_7(M, type, ...) M(type, a7), LAST_6(M, __VA_ARGS__)
#define LAST_8(M, type, ...) M(type, a8), LAST_7(M, __VA_ARGS__)
#define LAST_9(M, type, ...) M(type, a9), LAST_8(M, __VA_ARGS__)
#define LAST_10(M, type, ...) M(type, a10), LAST_9(M, __VA_ARGS__)
#define LAST_11(M, type, ...) M(type, a11), LAST_10(M, __VA_ARGS__)
#define LAST_12(M, type, ...) M(type, a12), LAST_11(M, __VA_ARGS__)
#define LAST_13(M, type, ...) M(type, a13), LAST_12(M, __VA_ARGS__)
#define LAST_14(M, type, ...) M(type, a14), LAST_13(M, __VA_ARGS__)
#define AS_PARAMETER(type, name) type name
#define AS_ARGUMENT(type, name) name
#define PARAMETERS(...) NUMBERED(AS_PARAMETER, __VA_ARGS__)
#define ARGUMENTS(...) NUMBERED(AS_ARGUMENT, __VA_ARGS__)
