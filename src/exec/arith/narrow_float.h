/* Floating point of 16 and 8 bits, by way of floats and without branches, so that it vectorises. A float has
 * over twice their precision, so a sum or product that is rounded to a float first still rounds correctly. */
#pragma once

#include "exec/arith/host_float.h"

ALWAYS_INLINE uint32_t narrow_sign(FloatFormat format)
{
    return (uint32_t)bit(format.exponent_bits + format.fraction_bits);
}
ALWAYS_INLINE uint32_t narrow_infinity(FloatFormat format)
{
    return narrow_sign(format) - (1u << format.fraction_bits);
}

/* What to add to a float's bits to turn the format's exponent into its own. */
ALWAYS_INLINE uint32_t exponent_rebias(FloatFormat format)
{
    return (128u - (1u << (format.exponent_bits - 1))) << 23;
}
ALWAYS_INLINE float narrow_least_normal(FloatFormat format)
{
    return f32_from_bits(exponent_rebias(format) + (1u << 23));
}

/* Exact. Sizes from `first_special` up are infinity or NaN, and bits above the sign do not count. */
ALWAYS_INLINE float narrow_decode(uint32_t bits, FloatFormat format, uint32_t first_special)
{
    if (format.exponent_bits == 8)
        return f32_from_bits(bits << (23 - format.fraction_bits));
    uint32_t size = bits & (narrow_sign(format) - 1);
    uint32_t normal = (size << (23 - format.fraction_bits)) + exponent_rebias(format);
    uint32_t subnormal = f32_bits(f32_from_bits(normal + (1u << 23)) - narrow_least_normal(format));
    uint32_t wide = select_bits(all_ones_if((int32_t)size < 1 << format.fraction_bits), subnormal, normal);
    wide |= all_ones_if((int32_t)size >= (int32_t)first_special) & F32_EXPONENT;
    return f32_from_bits(wide | (bits << (31 - format.exponent_bits - format.fraction_bits) & F32_SIGN));
}

/* Rounds to nearest, and to a size of at most `largest`. A NaN has every bit set but the sign. */
ALWAYS_INLINE uint32_t narrow_encode(float a, FloatFormat format, uint32_t largest)
{
    unsigned dropped = 23 - format.fraction_bits;
    uint32_t rebased = f32_bits(fabsf(a)) - exponent_rebias(format);
    uint32_t size = (rebased + (1u << (dropped - 1)) - 1 + (rebased >> dropped & 1)) >> dropped;
    if (format.exponent_bits < 8) {
        /* The last place of a sum with this is the format's least subnormal. */
        float rounder = narrow_least_normal(format) * (float)(1u << dropped);
        size = select_bits(all_ones_if(fabsf(a) < narrow_least_normal(format)),
                           f32_bits(fabsf(a) + rounder) - f32_bits(rounder), size);
    }
    uint32_t sign = (f32_bits(a) & F32_SIGN) >> (31 - format.exponent_bits - format.fraction_bits);
    return select_bits(all_ones_if(isnan(a)), narrow_sign(format) - 1, sign | SMALLER(size, largest));
}

ALWAYS_INLINE float narrow_to_f32(uint32_t bits, FloatFormat format)
{
    return narrow_decode(bits, format, narrow_infinity(format));
}
ALWAYS_INLINE uint32_t f32_to_narrow(float a, FloatFormat format)
{
    return narrow_encode(a, format, narrow_infinity(format));
}

/* E4M3 has no infinity: only the size with every bit set is special, and that is NaN. */
ALWAYS_INLINE float e4m3_to_f32(uint32_t bits) { return narrow_decode(bits, FORMAT_E4M3, 0x7f); }

/* A number of unbounded range, rounded to the format's precision, is subnormal if its size is below this. */
ALWAYS_INLINE float narrow_flush_limit(FloatFormat format)
{
    return f32_from_bits(f32_bits(narrow_least_normal(format)) - (1u << (22 - format.fraction_bits)));
}

/* Rounding to odd keeps enough for a second rounding to be correct: an inexact result is whichever of its two
 * neighbours has its last bit set. `excess` is the exact result less `nearest`; NaN counts as none. */
ALWAYS_INLINE float f32_round_to_odd(float nearest, float excess)
{
    float outward = f32_from_bits(f32_bits(excess) ^ (f32_bits(nearest) & F32_SIGN));
    return f32_from_bits((f32_bits(nearest) + all_ones_if(outward < 0)) | (fabsf(excess) > 0));
}

/* a * b + c, rounded to odd. A product of halves is exact in a float, and two-sum finds the sum's error. */
ALWAYS_INLINE float f16_fma_to_odd(float a, float b, float c)
{
    float product = a * b, sum = product + c, c_part = sum - product;
    return f32_round_to_odd(sum, (product - (sum - c_part)) + (c - c_part));
}

/* The same for bfloat16, whose products need a double's range. */
ALWAYS_INLINE float bf16_fma_to_odd(float a, float b, float c)
{
    double product = (double)a * b, sum = product + c, c_part = sum - product;
    double error = (product - (sum - c_part)) + (c - c_part);
    float nearest = (float)sum;
    return f32_round_to_odd(nearest, (float)(((sum - nearest) + error) * 0x1p200));
}
