/* What PTX's modifiers do to the operands and results of half-precision and bfloat16 instructions. */
#pragma once

#include "exec/arith/narrow_float.h"
#include "isa/ptx/ops/float_rules.h"

#define F16S ".f16|f16x2"
#define BF16S ".bf16|bf16x2"

ALWAYS_INLINE float flush_below(float a, float limit, uint32_t variant)
{
    return f32_zero_if(a, fabsf(a) < f32_from_bits(f32_bits(limit) * modifiers(variant).ftz));
}

ALWAYS_INLINE float half_source(uint32_t bits, FloatFormat format, uint32_t variant)
{
    return flush_below(narrow_to_f32(bits, format), narrow_least_normal(format), variant);
}

/* .relu leaves a NaN alone, where .sat makes it zero. */
ALWAYS_INLINE float clamped(float a, uint32_t variant)
{
    uint32_t bits = f32_bits(a) & ~(all_ones_if(a <= 0) & -modifiers(variant).relu);
    return f32_from_bits(select_bits(-modifiers(variant).sat, f32_bits(f32_saturate(a)), bits));
}

ALWAYS_INLINE uint32_t half_result(float a, FloatFormat format, uint32_t variant)
{
    return f32_to_narrow(flush_below(clamped(a, variant), narrow_flush_limit(format), variant), format);
}

/* Any floating-point operand, or the low half of a pair, with a subnormal read as zero if `flush`. */
static inline double float_value(uint64_t bits, PtxType type, bool flush)
{
    if (type == TYPE_F64)
        return f64_from_bits(bits);
    if (type == TYPE_F32)
        return f32_flush_if(f32_from_bits((uint32_t)bits), flush);
    return half_source((uint32_t)bits, half_format(type), VARIANT_WITH(ftz, flush));
}

/* The bits of a number that the type holds exactly, and that is not NaN. */
static inline uint64_t float_bits(double value, PtxType type)
{
    if (type == TYPE_F64)
        return f64_bits(value);
    return type == TYPE_F32 ? f32_bits((float)value) : f32_to_narrow((float)value, half_format(type));
}
