/* GPU floating point from the host's own operations, without branches so that it vectorises. The host always
 * rounds to nearest and keeps subnormals. Which NaN comes out is left to the instruction set. */
#pragma once

#include "exec/arith/soft_float.h"

#include <float.h>
#include <math.h>

#define F32_SIGN 0x80000000u
#define F32_EXPONENT 0x7f800000u
#define F32_ONE 0x3f800000u
#define F64_SIGN 0x8000000000000000u
#define F64_EXPONENT 0x7ff0000000000000u
#define F64_QUIET 0x0008000000000000u

typedef union {
    float value;
    uint32_t bits;
} F32;

typedef union {
    double value;
    uint64_t bits;
} F64;

ALWAYS_INLINE uint32_t f32_bits(float value) { return (F32){.value = value}.bits; }
ALWAYS_INLINE uint64_t f64_bits(double value) { return (F64){.value = value}.bits; }
ALWAYS_INLINE float f32_from_bits(uint32_t bits) { return (F32){.bits = bits}.value; }
ALWAYS_INLINE double f64_from_bits(uint64_t bits) { return (F64){.bits = bits}.value; }

/* `a`, or a zero of its sign. */
ALWAYS_INLINE float f32_zero_if(float a, bool condition)
{
    return f32_from_bits(f32_bits(a) & ~(all_ones_if(condition) & ~F32_SIGN));
}

ALWAYS_INLINE float f32_flush_if(float a, bool flush) { return f32_zero_if(a, fabsf(a) < FLT_MIN * flush); }
ALWAYS_INLINE float f32_flush(float a) { return f32_flush_if(a, true); }

/* Flushing goes by the result as rounded to full precision. Just below the normal range that is not the
 * host's result, so the caller also works out `doubled`, with operands scaled to give twice as much. */
ALWAYS_INLINE float f32_flush_result(float result, float doubled)
{
    return f32_zero_if(result, fabsf(doubled) < 2 * FLT_MIN);
}

/* Clamps to [+0, 1]; a NaN becomes +0. */
ALWAYS_INLINE float f32_saturate(float a)
{
    float positive = a > 0 ? a : 0;
    return positive < 1 ? positive : 1;
}

ALWAYS_INLINE double f64_saturate(double a) { return a > 0 ? SMALLER(a, 1) : 0; }

/* These put -0 below +0, and prefer a number to a NaN. */
ALWAYS_INLINE float f32_minimum(float a, float b)
{
    return f32_from_bits(f32_bits((a < b) | isnan(b) ? a : b) | (a == b ? f32_bits(a) : 0));
}

ALWAYS_INLINE double f64_minimum(double a, double b)
{
    return f64_from_bits(f64_bits((a < b) | isnan(b) ? a : b) | (a == b ? f64_bits(a) : 0));
}

ALWAYS_INLINE float f32_maximum(float a, float b) { return -f32_minimum(-a, -b); }
ALWAYS_INLINE double f64_maximum(double a, double b) { return -f64_minimum(-a, -b); }

/* Rounds value + error, where `error` is under a unit in the last place of `value`: takes the nearest float,
 * and steps to its neighbour if that lies on the wrong side. Not for ROUND_NEAREST. */
ALWAYS_INLINE float f32_round_directed(double value, double error, Rounding rounding)
{
    float nearest = (float)value;
    /* Scaled so that no excess is too small for a float. It is NaN if the value is not finite. */
    float excess = (float)(((value - nearest) + error) * 0x1p200);
    uint32_t sign = f32_bits(nearest) & F32_SIGN;
    float outward_excess = f32_from_bits(f32_bits(excess) ^ sign);
    /* The sign of the numbers that round away from zero; towards zero, a value that no sign has. */
    static const uint32_t outward_signs[] = {[ROUND_ZERO] = 1, [ROUND_DOWN] = F32_SIGN, [ROUND_UP] = 0};
    uint32_t outward_sign = outward_signs[rounding];
    uint32_t step =
        select_bits(all_ones_if(sign == outward_sign), outward_excess > 0, all_ones_if(outward_excess < 0));
    return f32_from_bits(f32_bits(nearest) + step);
}

/* a * b + c. The product of two floats is exact in a double, and Knuth's two-sum finds the sum's error. */
ALWAYS_INLINE float f32_fma_directed(float a, float b, float c, Rounding rounding)
{
    double product = (double)a * b, sum = product + c, c_part = sum - product;
    double error = (product - (sum - c_part)) + (c - c_part);
    float result = f32_round_directed(sum, error, rounding);
    /* Rounding down, terms that cancel give -0. Any other zero already has the sign that this gives it. */
    uint32_t any_sign = (f32_bits(a) ^ f32_bits(b)) | f32_bits(c);
    uint32_t cancelled = all_ones_if((float)(sum * 0x1p200) == 0);
    return f32_from_bits(f32_bits(result) | (any_sign & cancelled & (rounding == ROUND_DOWN ? F32_SIGN : 0)));
}

/* The same for a sum of doubles. With the larger term first, its error is exact, or infinite if it overflows.
 */
ALWAYS_INLINE double f64_add_directed(double a, double b, Rounding rounding)
{
    double sum = a + b, error = fabs(a) > fabs(b) ? b - (sum - a) : a - (sum - b);
    uint64_t sign = f64_bits(sum) & F64_SIGN;
    double outward_error = f64_from_bits(f64_bits(error) ^ sign);
    bool outward = rounding == (sign ? ROUND_DOWN : ROUND_UP);
    if (sum == 0 && rounding == ROUND_DOWN)
        return -(-a - b);
    return f64_from_bits(f64_bits(sum) + (outward & (outward_error > 0)) - (!outward & (outward_error < 0)));
}

ALWAYS_INLINE double f64_round_to_integer(double a, Rounding rounding)
{
    switch (rounding) {
    case ROUND_ZERO: return trunc(a);
    case ROUND_DOWN: return floor(a);
    case ROUND_UP: return ceil(a);
    default: return rint(a);
    }
}

/* These truncate and clamp; a NaN gives 0. */
ALWAYS_INLINE uint32_t f32_to_s32(float a)
{
    uint32_t in_range = (uint32_t)(int32_t)f32_zero_if(a, !(fabsf(a) < 0x1p31f));
    return in_range | (a >= 0x1p31f ? INT32_MAX : 0) | (a <= -0x1p31f ? (uint32_t)INT32_MIN : 0);
}

ALWAYS_INLINE uint32_t f32_to_u32(float a)
{
    return (uint32_t)f32_zero_if(a, !((a > 0) & (a < 0x1p32f))) | all_ones_if(a >= 0x1p32f);
}

/* The same, but a NaN gives a number with only its top bit set. */
ALWAYS_INLINE uint32_t f64_to_s32(double a)
{
    double above_least = a > INT32_MIN ? a : INT32_MIN;
    return (uint32_t)(int32_t)SMALLER(above_least, INT32_MAX);
}

ALWAYS_INLINE uint64_t f64_to_s64(double a)
{
    return a >= 0x1p63 ? INT64_MAX : (uint64_t)(int64_t)(a > -0x1p63 ? a : -0x1p63);
}

ALWAYS_INLINE uint32_t f64_to_u32(double a)
{
    double positive = isnan(a) ? 0x1p31 : LARGER(a, 0);
    return (uint32_t)SMALLER(positive, UINT32_MAX);
}

ALWAYS_INLINE uint64_t f64_to_u64(double a)
{
    return a >= 0x1p64 ? UINT64_MAX : (uint64_t)(isnan(a) ? 0x1p63 : LARGER(a, 0));
}
