/* Binary floating point of any format and rounding, in integers. An operation gives its result unrounded,
 * so a fused multiply-add is soft_round(soft_add(soft_multiply(a, b), c)). */
#pragma once

#include "exec/arith/integer.h"

typedef enum { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP } Rounding;

/* A sign, an exponent and a fraction, laid out as in IEEE 754. */
typedef struct {
    uint8_t exponent_bits, fraction_bits;
} FloatFormat;

#define FORMAT_E4M3 ((FloatFormat){4, 3}) /* but for its largest exponent: see narrow_float.h */
#define FORMAT_E5M2 ((FloatFormat){5, 2})
#define FORMAT_F16 ((FloatFormat){5, 10})
#define FORMAT_BF16 ((FloatFormat){8, 7})
#define FORMAT_TF32 ((FloatFormat){8, 10})
#define FORMAT_F32 ((FloatFormat){8, 23})
#define FORMAT_F64 ((FloatFormat){11, 52})

typedef enum { SOFT_ZERO, SOFT_FINITE, SOFT_INFINITE, SOFT_NAN } SoftKind;

/* A SOFT_FINITE is significand * 2^exponent. An inexact one has over 60 bits, the lowest of them set. */
typedef struct {
    Uint128 significand;
    int exponent;
    SoftKind kind;
    bool negative;
} SoftFloat;

/* With `flush`, a subnormal number is read as zero. */
SoftFloat soft_unpack(uint64_t bits, FloatFormat format, bool flush);
SoftFloat soft_from_integer(Int128 value);

/* With `flush`, zero replaces a result that is below the normal range after rounding to full precision.
 * A NaN has every bit set but the sign. */
uint64_t soft_round(SoftFloat a, FloatFormat format, Rounding rounding, bool flush);

/* Operands are unpacked numbers; soft_add also takes products. The rounding decides the sign of x - x. */
SoftFloat soft_add(SoftFloat a, SoftFloat b, Rounding rounding);
SoftFloat soft_multiply(SoftFloat a, SoftFloat b);
SoftFloat soft_divide(SoftFloat a, SoftFloat b);
SoftFloat soft_square_root(SoftFloat a);
