/* PTX's rules for subnormals, and which NaN an NVIDIA GPU gives. The host's choice of NaN never shows. */
#pragma once

#include "exec/arith/host_float.h"
#include "isa/ptx/ops/forms.h"

#define F32_NAN 0x7fffffffu
#define F64_NAN 0xfff8000000000000u

ALWAYS_INLINE float flushed(float a, uint32_t variant) { return f32_flush_if(a, modifiers(variant).ftz); }

ALWAYS_INLINE uint32_t f32_result(float result) { return isnan(result) ? F32_NAN : f32_bits(result); }

/* Double precision passes on an operand's sign and payload. Of several NaNs, it takes the last named here. */
ALWAYS_INLINE uint64_t f64_result_of_3(double result, double a, double b, double c)
{
    uint64_t nan = isnan(a) ? f64_bits(a) : F64_NAN;
    nan = isnan(b) ? f64_bits(b) : nan;
    nan = isnan(c) ? f64_bits(c) : nan;
    return isnan(result) ? nan | F64_QUIET : f64_bits(result);
}

ALWAYS_INLINE uint64_t f64_result_of_2(double result, double a, double b)
{
    return f64_result_of_3(result, a, b, 0);
}
ALWAYS_INLINE uint64_t f64_result(double result, double a) { return f64_result_of_3(result, a, 0, 0); }

/* Conversions keep the sign and as much of the payload as fits. */
ALWAYS_INLINE uint64_t widen_nan(uint32_t nan)
{
    return (uint64_t)(nan & F32_SIGN) << 32 | F64_EXPONENT | F64_QUIET | (uint64_t)nan << 29;
}

ALWAYS_INLINE uint32_t narrow_nan(uint64_t nan, FloatFormat format)
{
    unsigned sign_bit = format.exponent_bits + format.fraction_bits;
    uint32_t size = (uint32_t)((nan | F64_QUIET) >> (52 - format.fraction_bits)) & low_bits_32(sign_bit);
    return (uint32_t)(nan >> 63) << sign_bit | size;
}
