/* Reciprocals, roots, and the steps of a division. A compiler divides by scaling both operands away from the
 * subnormals (v_div_scale), refining a reciprocal with fused multiply-adds, scaling the quotient back in the
 * last of those (v_div_fmas), and replacing it in the special cases (v_div_fixup). */
#include "isa/gcn/vector/body.h"
#include "isa/gcn/vector/numbers.h"

/* The root comes last, as it halves the first step's error. Scaling keeps the quotient normal. */
ALWAYS_INLINE float reciprocal_root(float a)
{
    float root = sqrtf(f32_if(a > 1, 4, 1) / fabsf(a)) * f32_if(a > 1, 0.5f, 1);
    return f32_if(a < 0, NAN, copysignf(root, a));
}

ALWAYS_INLINE int32_t biased_f32(float a) { return (int32_t)(f32_bits(a) >> 23 & 0xff); }
ALWAYS_INLINE int64_t biased_f64(double a) { return (int64_t)(f64_bits(a) >> 52 & 0x7ff); }

/* For a format: its type, its least normal number, the difference of exponents from which a quotient is huge,
 * the exponent up to which a numerator is tiny, the difference below which a quotient is zero, and the scale.
 */
#define DIVISION_STEPS(format, Float, size_of, with_sign, invalid, least, huge, tiny, vanishing, scale)     \
    ALWAYS_INLINE bool is_huge_##format(Float divisor, Float numerator)                                     \
    {                                                                                                       \
        return biased_##format(numerator) - biased_##format(divisor) >= (huge);                             \
    }                                                                                                       \
    ALWAYS_INLINE bool is_subnormal_##format(Float divisor, Float numerator)                                \
    {                                                                                                       \
        return size_of(numerator) * (1 / (least)) < size_of(divisor);                                       \
    }                                                                                                       \
    ALWAYS_INLINE bool needs_scaling_back_##format(Float divisor, Float numerator)                          \
    {                                                                                                       \
        return (divisor != 0) & (numerator != 0) &                                                          \
               (is_huge_##format(divisor, numerator) | is_subnormal_##format(divisor, numerator));          \
    }                                                                                                       \
    /* The cases in rising order of precedence. `a` is one of the other two. */                             \
    ALWAYS_INLINE Float scale_##format(Float a, Float divisor, Float numerator)                             \
    {                                                                                                       \
        bool subnormal = is_subnormal_##format(divisor, numerator), large = size_of(divisor) > 1 / (least); \
        Float by = format##_if(biased_##format(numerator) <= (tiny), scale, 1);                             \
        by = format##_if(subnormal, format##_if(a == numerator, scale, 1), by);                             \
        by = format##_if(large, format##_if(subnormal & (a != divisor), 1, 1 / (scale)), by);               \
        by = format##_if((size_of(divisor) < (least)), scale, by);                                          \
        by = format##_if(is_huge_##format(divisor, numerator), format##_if(a == divisor, scale, 1), by);    \
        return format##_if((divisor == 0) | (numerator == 0), format##_from_bits(invalid), a * by);         \
    }                                                                                                       \
    ALWAYS_INLINE Float fix_up_##format(Float quotient, Float divisor, Float numerator)                     \
    {                                                                                                       \
        bool over_infinity = size_of(divisor) == INFINITY, of_infinity = size_of(numerator) == INFINITY;    \
        bool zero = over_infinity | (numerator == 0), infinite = of_infinity | (divisor == 0);              \
        Float size = format##_if(isnan(quotient), INFINITY, quotient);                                      \
        size = format##_if(zero | (biased_##format(numerator) - biased_##format(divisor) < (vanishing)), 0, \
                           size);                                                                           \
        size = format##_if(infinite, INFINITY, size);                                                       \
        Float fixed =                                                                                       \
            with_sign(size, format##_from_bits(format##_bits(divisor) ^ format##_bits(numerator)));         \
        fixed = format##_if(zero & infinite, format##_from_bits(invalid), fixed);                           \
        fixed = format##_if(isnan(divisor), format##_quiet(divisor), fixed);                                \
        return format##_if(isnan(numerator), format##_quiet(numerator), fixed);                             \
    }

DIVISION_STEPS(f32, float, fabsf, copysignf, F32_INVALID, FLT_MIN, 96, 23, -150, 0x1p64f)
DIVISION_STEPS(f64, double, fabs, copysign, F64_INVALID, DBL_MIN, 768, 53, -1075, 0x1p128)

/* a * b + c, scaled back and rounded once. The size of `c`, the quotient so far, says in which direction. */
static uint64_t scaled_back(uint64_t a, uint64_t b, uint64_t c, FloatFormat format, int scale,
                            WaveRounding mode)
{
    static const Rounding roundings[] = {ROUND_NEAREST, ROUND_UP, ROUND_DOWN, ROUND_ZERO};
    SoftFloat product = soft_multiply(soft_unpack(a, format, false), soft_unpack(b, format, false));
    SoftFloat sum = soft_add(product, soft_unpack(c, format, false), roundings[mode]);
    bool is_large = c & bit(format.exponent_bits + format.fraction_bits - 1);
    sum.exponent += is_large ? scale : -scale;
    return soft_round(sum, format, roundings[mode], false);
}

ALWAYS_INLINE bool any_flag(const uint32_t *flags)
{
    uint32_t any = 0;
    for (size_t lane = 0; lane < WAVE_LANES; lane++)
        any |= flags[lane];
    return any;
}

/* A result that may be NaN is never written over a source, so the sources are still there for these. */
static void scale_back_f32(ROW_LOOP_PARAMETERS)
{
    for (size_t lane = 0; lane < WAVE_LANES; lane++)
        if (flags[lane])
            WRITE_U32(scaled_back(first[lane], second[lane], third[lane], FORMAT_F32, 64,
                                  wave_rounding(mode, MODE_ROUND_32)));
}

static void scale_back_f64(ROW_LOOP_PARAMETERS)
{
    for (size_t lane = 0; lane < WAVE_LANES; lane++)
        if (flags[lane])
            WRITE_U64(scaled_back(read_wide(first, lane), read_wide(second, lane), read_wide(third, lane),
                                  FORMAT_F64, 128, wave_rounding(mode, MODE_ROUND_64)));
}

ROW_LOOP(v_div_fmas_f32, MAP_ROWS((F32, F32, F32, F32), fmaf(a, b, c));
         if (any_flag(flags)) scale_back_f32(result, first, second, third, flags, mode));
ROW_LOOP(v_div_fmas_f64, MAP_ROWS((F64, F64, F64, F64), fma(a, b, c));
         if (any_flag(flags)) scale_back_f64(result, first, second, third, flags, mode));

#define ROWS "isa/gcn/vector/division.def"
#define TABLE gcn_division_bodies
#include "isa/gcn/vector/bodies.inc"
