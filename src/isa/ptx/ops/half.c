/* Half-precision and bfloat16 arithmetic. Bits above a type are arbitrary, so a loop for pairs also serves a
 * single number. Only the most common forms have a loop for one. */
#include "exec/arith/approximate.h"
#include "isa/ptx/ops/half_rules.h"

/* `operation` of the low halves, or of the high ones, with the modifiers in `with`. */
#define HALF(a, shift, format, with) half_source((a) >> (shift), format, with)
#define OF_1(operation, shift, format, with) \
    half_result(operation(HALF(a, shift, format, with)), format, with)
#define OF_2(operation, shift, format, with) \
    half_result(operation(HALF(a, shift, format, with), HALF(b, shift, format, with), with), format, with)
#define OF_3(operation, shift, format, with)                                                                 \
    half_result(                                                                                             \
        operation(HALF(a, shift, format, with), HALF(b, shift, format, with), HALF(c, shift, format, with)), \
        format, with)

#define LOOP_1(name, result) UNARY_LOOP(name, uint32_t, uint32_t, result)
#define LOOP_2(name, result) BINARY_LOOP(name, uint32_t, uint32_t, uint32_t, result)
#define LOOP_3(name, result) TERNARY_LOOP(name, uint32_t, uint32_t, uint32_t, uint32_t, result)

#define SINGLE_LOOP(name, sources, operation, format) \
    LOOP_##sources(name, OF_##sources(operation, 0, format, 0))
#define PAIR_LOOP(name, sources, operation, format, with)           \
    LOOP_##sources(name, OF_##sources(operation, 0, format, with) | \
                             OF_##sources(operation, 16, format, with) << 16)

#define ARITHMETIC_LOOPS(name, sources, of_f16, of_bf16)        \
    SINGLE_LOOP(name##_f16, sources, of_f16, FORMAT_F16);       \
    SINGLE_LOOP(name##_bf16, sources, of_bf16, FORMAT_BF16);    \
    PAIR_LOOP(name##_f16x2, sources, of_f16, FORMAT_F16, 0);    \
    PAIR_LOOP(name##_bf16x2, sources, of_bf16, FORMAT_BF16, 0); \
    PAIR_LOOP(name##_f16_modified, sources, of_f16, FORMAT_F16, variant)

#define MODIFIED_LOOPS(name, sources, operation)                      \
    PAIR_LOOP(name##_f16x2, sources, operation, FORMAT_F16, variant); \
    PAIR_LOOP(name##_bf16x2, sources, operation, FORMAT_BF16, variant)

ALWAYS_INLINE float sum(float a, float b, uint32_t variant) { return a + b; }
ALWAYS_INLINE float difference(float a, float b, uint32_t variant) { return a - b; }
ALWAYS_INLINE float product(float a, float b, uint32_t variant) { return a * b; }
ALWAYS_INLINE float negative(float a) { return -a; }

ARITHMETIC_LOOPS(add, 2, sum, sum);
ARITHMETIC_LOOPS(sub, 2, difference, difference);
ARITHMETIC_LOOPS(mul, 2, product, product);
ARITHMETIC_LOOPS(fma, 3, f16_fma_to_odd, bf16_fma_to_odd);
PAIR_LOOP(fma_bf16_modified, 3, bf16_fma_to_odd, FORMAT_BF16, variant);

ALWAYS_INLINE float extreme(float a, float b, uint32_t variant, bool largest)
{
    uint32_t sign_if_abs = F32_SIGN * modifiers(variant).abs;
    float first = f32_from_bits(f32_bits(a) & ~sign_if_abs),
          second = f32_from_bits(f32_bits(b) & ~sign_if_abs);
    float chosen = largest ? f32_maximum(first, second) : f32_minimum(first, second);
    uint32_t nan = all_ones_if(isunordered(a, b)) & F32_NAN * modifiers(variant).nan;
    return f32_from_bits(f32_bits(chosen) | ((f32_bits(a) ^ f32_bits(b)) & sign_if_abs) | nan);
}

ALWAYS_INLINE float least(float a, float b, uint32_t variant) { return extreme(a, b, variant, false); }
ALWAYS_INLINE float greatest(float a, float b, uint32_t variant) { return extreme(a, b, variant, true); }

MODIFIED_LOOPS(min, 2, least);
MODIFIED_LOOPS(max, 2, greatest);
MODIFIED_LOOPS(neg, 1, negative);
MODIFIED_LOOPS(abs, 1, fabsf);
MODIFIED_LOOPS(ex2, 1, approximate_exp2);
MODIFIED_LOOPS(tanh, 1, approximate_tanh);

// clang-format off
#define ARITHMETIC_FORMS(name, rounding, operands)                                          \
    {#name rounding ".f16", operands, &name##_f16, {UNIT_FP16, 1, 1}},                      \
    {#name rounding ".f16x2", operands, &name##_f16x2, {UNIT_FP16, 1, 1}},                  \
    {#name rounding ".bf16", operands, &name##_bf16, {UNIT_FP16, 1, 1}},                    \
    {#name rounding ".bf16x2", operands, &name##_bf16x2, {UNIT_FP16, 1, 1}},                \
    {#name rounding "{.ftz}{.sat}" F16S, operands, &name##_f16_modified, {UNIT_FP16, 1, 1}}

#define EXTREME_FORMS(name)                                                                   \
    {#name "{.ftz}{.NaN}" F16S, "T, T, T", &name##_f16x2, {UNIT_INT, 1, 1}},                  \
    {#name "{.ftz}{.NaN}.xorsign.abs" F16S, "T, T, T", &name##_f16x2, {UNIT_INT, 1, 1}},      \
    {#name "{.NaN}" BF16S, "T, T, T", &name##_bf16x2, {UNIT_INT, 1, 1}},                      \
    {#name "{.NaN}.xorsign.abs" BF16S, "T, T, T", &name##_bf16x2, {UNIT_INT, 1, 1}}
// clang-format on

const Form ptx_half_forms[] = {
    ARITHMETIC_FORMS(add, "{.rn}", "T, T, T"),
    ARITHMETIC_FORMS(sub, "{.rn}", "T, T, T"),
    ARITHMETIC_FORMS(mul, "{.rn}", "T, T, T"),
    ARITHMETIC_FORMS(fma, ".rn", "T, T, T, T"),
    {"fma.rn{.ftz}.relu" F16S, "T, T, T, T", &fma_f16_modified, {UNIT_FP16, 1, 1}},
    {"fma.rn.relu" BF16S, "T, T, T, T", &fma_bf16_modified, {UNIT_FP16, 1, 1}},
    EXTREME_FORMS(min),
    EXTREME_FORMS(max),
    {"neg{.ftz}" F16S, "T, T", &neg_f16x2, {UNIT_FP16, 1, 1}},
    {"neg" BF16S, "T, T", &neg_bf16x2, {UNIT_FP16, 1, 1}},
    {"abs{.ftz}" F16S, "T, T", &abs_f16x2, {UNIT_FP16, 1, 1}},
    {"abs" BF16S, "T, T", &abs_bf16x2, {UNIT_FP16, 1, 1}},

    {"ex2.approx.f16", "T, T", &ex2_f16x2, {UNIT_SFU, 1, 1}},
    {"ex2.approx.f16x2", "T, T", &ex2_f16x2, {UNIT_SFU, 2, 1}},
    {"ex2.approx.ftz.bf16", "T, T", &ex2_bf16x2, {UNIT_SFU, 1, 1}},
    {"ex2.approx.ftz.bf16x2", "T, T", &ex2_bf16x2, {UNIT_SFU, 2, 1}},
    {"tanh.approx.f16", "T, T", &tanh_f16x2, {UNIT_SFU, 1, 1}},
    {"tanh.approx.f16x2", "T, T", &tanh_f16x2, {UNIT_SFU, 2, 1}},
    {"tanh.approx.bf16", "T, T", &tanh_bf16x2, {UNIT_SFU, 1, 1}},
    {"tanh.approx.bf16x2", "T, T", &tanh_bf16x2, {UNIT_SFU, 2, 1}},
    {0},
};
