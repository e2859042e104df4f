/* The conversions that machine learning uses: between single precision and 16 bits, tf32 or pairs of 8 bits.
 * convert.c has the other forms with f16 and bf16. */
#include "isa/ptx/ops/half_rules.h"
#include "isa/ptx/ops/lane.h"

enum { TF32_DROPPED_BITS = 13 };

UNARY_LOOP(from_f16, uint32_t, uint32_t, f32_result(narrow_to_f32(a, FORMAT_F16)));
UNARY_LOOP(from_bf16, uint32_t, uint32_t, a << 16);
UNARY_LOOP(to_f16, uint32_t, float, f32_to_narrow(a, FORMAT_F16));
UNARY_LOOP(to_bf16, uint32_t, float, f32_to_narrow(a, FORMAT_BF16));

/* `infinity` is the size that follows the largest finite one. */
ALWAYS_INLINE uint32_t to_nearest(float a, FloatFormat format, uint32_t infinity, uint32_t variant)
{
    return narrow_encode(clamped(a, variant), format, infinity - modifiers(variant).satfinite);
}

ALWAYS_INLINE uint32_t pair_to_nearest(float high, float low, FloatFormat format, uint32_t variant)
{
    uint32_t infinity = format.exponent_bits == FORMAT_E4M3.exponent_bits ? 0x7f : narrow_infinity(format);
    return to_nearest(high, format, infinity, variant) * 2 * narrow_sign(format) |
           to_nearest(low, format, infinity, variant);
}

BINARY_LOOP(to_f16x2, uint32_t, float, float, pair_to_nearest(a, b, FORMAT_F16, variant));
BINARY_LOOP(to_bf16x2, uint32_t, float, float, pair_to_nearest(a, b, FORMAT_BF16, variant));
BINARY_LOOP(to_e4m3x2, uint32_t, float, float, pair_to_nearest(a, b, FORMAT_E4M3, variant));
BINARY_LOOP(to_e5m2x2, uint32_t, float, float, pair_to_nearest(a, b, FORMAT_E5M2, variant));

ALWAYS_INLINE uint32_t halves_to_bytes(uint32_t a, FloatFormat format, uint32_t variant)
{
    return pair_to_nearest(narrow_to_f32(a >> 16, FORMAT_F16), narrow_to_f32(a, FORMAT_F16), format, variant);
}

UNARY_LOOP(f16x2_to_e4m3x2, uint32_t, uint32_t, halves_to_bytes(a, FORMAT_E4M3, variant));
UNARY_LOOP(f16x2_to_e5m2x2, uint32_t, uint32_t, halves_to_bytes(a, FORMAT_E5M2, variant));
UNARY_LOOP(from_e4m3x2, uint32_t, uint32_t,
           pair_to_nearest(e4m3_to_f32(a >> 8), e4m3_to_f32(a), FORMAT_F16, variant));
UNARY_LOOP(from_e5m2x2, uint32_t, uint32_t,
           pair_to_nearest(narrow_to_f32(a >> 8, FORMAT_E5M2), narrow_to_f32(a, FORMAT_E5M2), FORMAT_F16,
                           variant));

/* Ties go away from zero. In machine code this is an integer addition that skips what is not finite. */
ALWAYS_INLINE uint32_t tf32_ties_away(float a, uint32_t variant)
{
    uint32_t unit = 1u << TF32_DROPPED_BITS;
    uint32_t rounded = (f32_bits(a) + (all_ones_if(fabsf(a) < INFINITY) & unit / 2)) & -unit;
    bool finite = fabsf(f32_from_bits(rounded)) < INFINITY;
    return rounded - (all_ones_if(!finite) & unit * modifiers(variant).satfinite);
}

UNARY_LOOP(to_tf32_ties_away, uint32_t, float, tf32_ties_away(a, variant));

static uint32_t rounded_source(const Lane *lane, unsigned n)
{
    Modifiers with = lane->with;
    FloatFormat format = type_format(with.type);
    float a = clamped(f32_from_bits(source_as(lane, n, TYPE_F32)), with.variant);
    uint32_t bits = soft_round(soft_unpack(f32_bits(a), FORMAT_F32, false), format, with.rounding, false);
    return bits - (with.satfinite && (bits & ~narrow_sign(format)) == narrow_infinity(format));
}

LANE_BY_LANE(to_half) { set_result(lane, rounded_source(lane, 0)); }
LANE_BY_LANE(to_pair) { set_result(lane, rounded_source(lane, 0) << 16 | rounded_source(lane, 1)); }
LANE_BY_LANE(to_tf32) { set_result(lane, rounded_source(lane, 0) << TF32_DROPPED_BITS); }

const Form ptx_convert_narrow_forms[] = {
    {"cvt{.ftz}.f32.f16", "T, S", &from_f16, {UNIT_FP16, 1, 1}},
    {"cvt{" RND "}.f32.bf16", "T, S", &from_bf16, {UNIT_INT, 1, 1}},
    {"cvt.rn.f16.f32", "T, S", &to_f16, {UNIT_INT, 1, 1}},
    {"cvt.rn.bf16.f32", "T, S", &to_bf16, {UNIT_INT, 1, 1}},
    {"cvt.rn|rz{.relu}{.satfinite}.f16|bf16.f32", "T, S", &to_half, {UNIT_INT, 1, 1}},
    {"cvt.rn{.relu}{.satfinite}.f16x2.f32", "T, S, S", &to_f16x2, {UNIT_INT, 1, 1}},
    {"cvt.rn{.relu}{.satfinite}.bf16x2.f32", "T, S, S", &to_bf16x2, {UNIT_INT, 1, 1}},
    {"cvt.rz{.relu}{.satfinite}.f16x2|bf16x2.f32", "T, S, S", &to_pair, {UNIT_INT, 1, 1}},
    {"cvt.rna.tf32.f32", "T, S", &to_tf32_ties_away, {UNIT_INT, 3, 3}},
    {"cvt.rna.satfinite.tf32.f32", "T, S", &to_tf32_ties_away, {UNIT_INT, 5, 5}},
    {"cvt.rn|rz{.relu}{.satfinite}.tf32.f32", "T, S", &to_tf32, {UNIT_INT, 1, 1}},
    {"cvt.rn.satfinite{.relu}.e4m3x2.f32", "T, S, S", &to_e4m3x2, {UNIT_INT, 1, 1}},
    {"cvt.rn.satfinite{.relu}.e5m2x2.f32", "T, S, S", &to_e5m2x2, {UNIT_INT, 1, 1}},
    {"cvt.rn.satfinite{.relu}.e4m3x2.f16x2", "T, S", &f16x2_to_e4m3x2, {UNIT_INT, 1, 1}},
    {"cvt.rn.satfinite{.relu}.e5m2x2.f16x2", "T, S", &f16x2_to_e5m2x2, {UNIT_INT, 1, 1}},
    {"cvt.rn{.relu}.f16x2.e4m3x2", "T, S", &from_e4m3x2, {UNIT_INT, 1, 1}},
    {"cvt.rn{.relu}.f16x2.e5m2x2", "T, S", &from_e5m2x2, {UNIT_INT, 1, 1}},
    {0},
};
