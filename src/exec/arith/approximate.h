/* The transcendental functions of a GPU's special function unit. They are within the vendors' error bounds,
 * but not the hardware's bits. Only IEEE 754's basic operations are used, so every host agrees. */
#pragma once

#include "exec/arith/host_float.h"

/* For -126 <= n <= 127. */
ALWAYS_INLINE float power_of_two(int32_t n) { return f32_from_bits((uint32_t)(n + 127) << 23); }

ALWAYS_INLINE float approximate_exp2(float a)
{
    /* A sum with this has no fraction, and holds the nearest integer in its low bits. */
    const float rounder = 0x1.8p23f;
    float in_range = a < -160 ? -160 : a;
    in_range = in_range > 160 ? 160 : in_range;
    float rounded = in_range + rounder, f = in_range - (rounded - rounder);
    int32_t whole = (int32_t)(f32_bits(rounded) - f32_bits(rounder));

    /* Taylor's series: the coefficients are ln(2)^k / k!. */
    float sum = 1.5252734e-5f * f + 1.5403530e-4f;
    sum = (sum * f + 1.3333558e-3f) * f + 9.6181291e-3f;
    sum = (sum * f + 5.5504109e-2f) * f + 2.4022651e-1f;
    sum = (sum * f + 6.9314718e-1f) * f + 1;
    /* In two steps, to reach the subnormals and infinity. */
    return sum * power_of_two(whole >> 1) * power_of_two(whole - (whole >> 1));
}

ALWAYS_INLINE float approximate_log2(float a)
{
    /* a = m * 2^exponent, with m between the roots of 1/2 and 2. */
    uint32_t subnormal = all_ones_if(a < FLT_MIN);
    uint32_t bits = select_bits(subnormal, f32_bits(a * 0x1p24f), f32_bits(a));
    int32_t exponent = (int32_t)(bits - f32_bits((float)M_SQRT1_2)) >> 23;
    float m = f32_from_bits(bits - ((uint32_t)exponent << 23));

    /* The series of 2 atanh(s) / ln(2): the coefficients are 2 / (k ln(2)) for odd k. */
    float s = (m - 1) / (m + 1), z = s * s;
    float sum = (((0.32059890f * z + 0.41219858f) * z + 0.57707802f) * z + 0.96179669f) * z + 2.8853901f;
    float result = (float)(exponent - (int32_t)(subnormal & 24)) + s * sum;

    float outside = a == 0 ? -INFINITY : a < 0 ? NAN : a;
    return f32_from_bits(
        select_bits(all_ones_if((a > 0) & (a < INFINITY)), f32_bits(result), f32_bits(outside)));
}

/* The sine of 2 pi `turns`, for under 2^51 turns. */
ALWAYS_INLINE float approximate_sine_of_turns(double turns)
{
    const double rounder = 0x1.8p52;
    float fraction = (float)(turns - ((turns + rounder) - rounder));
    float size = fabsf(fraction), mirrored = 0.5f - size;
    float angle = SMALLER(size, mirrored) * (float)(2 * M_PI), z = angle * angle;

    /* Taylor's series. The first coefficient is -1 / 11!, made smaller so that a quarter turn reaches 1. */
    float sum = (-2.38e-8f * z + 1.0f / 362880) * z - 1.0f / 5040;
    sum = (sum * z + 1.0f / 120) * z - 1.0f / 6;
    float sine = angle * (sum * z + 1);
    return copysignf(sine > 1 ? 1 : sine, fraction);
}

/* An angle too large to have a fraction of a turn counts as 0, and an infinite one as NaN. */
ALWAYS_INLINE double radians_to_turns(float a)
{
    return (a * (fabsf(a) < 0x1p50f ? 1.0f : 0.0f)) * (0.5 / M_PI);
}

ALWAYS_INLINE float approximate_sin(float a) { return approximate_sine_of_turns(radians_to_turns(a)); }
ALWAYS_INLINE float approximate_cos(float a) { return approximate_sine_of_turns(radians_to_turns(a) + 0.25); }

ALWAYS_INLINE float approximate_tanh(float a)
{
    float size = fabsf(a), z = a * a;
    float far = 1 - 2 / (approximate_exp2(size * (float)(2 * M_LOG2E)) + 1);
    float near = size * (1 + z * (z * (2.0f / 15) - 1.0f / 3)); /* where the other would cancel */
    return copysignf(f32_from_bits(select_bits(all_ones_if(size < 0.125f), f32_bits(near), f32_bits(far))),
                     a);
}
