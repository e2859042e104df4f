/* Comparisons and tests. */
#include "isa/ptx/ops/half_rules.h"
#include "isa/ptx/ops/lane.h"

BINARY_LOOP(equal_32, uint32_t, uint32_t, uint32_t, a == b);
BINARY_LOOP(unequal_32, uint32_t, uint32_t, uint32_t, a != b);
BINARY_LOOP(less_s32, uint32_t, int32_t, int32_t, a < b);
BINARY_LOOP(less_u32, uint32_t, uint32_t, uint32_t, a < b);
BINARY_LOOP(at_most_s32, uint32_t, int32_t, int32_t, a <= b);
BINARY_LOOP(at_most_u32, uint32_t, uint32_t, uint32_t, a <= b);
BINARY_LOOP(greater_s32, uint32_t, int32_t, int32_t, a > b);
BINARY_LOOP(greater_u32, uint32_t, uint32_t, uint32_t, a > b);
BINARY_LOOP(at_least_s32, uint32_t, int32_t, int32_t, a >= b);
BINARY_LOOP(at_least_u32, uint32_t, uint32_t, uint32_t, a >= b);

/* The other types have one loop each, which finds the relation and asks whether the comparison has it. */
#define FLOAT_RELATION(a, b) (isunordered(a, b) ? UNORDERED : INTEGER_RELATION(a, b))

ALWAYS_INLINE uint32_t holds(uint32_t relation, uint32_t variant)
{
    return (relation & modifiers(variant).mode) != 0;
}

ALWAYS_INLINE uint32_t relation_16(uint32_t a, uint32_t b, PtxType type)
{
    int32_t first = (int32_t)extend_type(a, type), second = (int32_t)extend_type(b, type);
    return INTEGER_RELATION(first, second);
}

ALWAYS_INLINE uint32_t relation_f32(float a, float b) { return FLOAT_RELATION(a, b); }
ALWAYS_INLINE uint32_t relation_f64(double a, double b) { return FLOAT_RELATION(a, b); }

BINARY_LOOP(compare_16, uint32_t, uint32_t, uint32_t,
            holds(relation_16(a, b, modifiers(variant).type), variant));

/* Staying wide until the end spares the host a narrowing of each comparison. */
ALWAYS_INLINE uint32_t holds_64(int64_t a, int64_t b, uint32_t variant)
{
    uint64_t if_less = holds(LESS, variant), if_greater = holds(GREATER, variant),
             if_equal = holds(EQUAL, variant);
    return (uint32_t)(if_equal ^ (-(uint64_t)(a < b) & (if_less ^ if_equal)) ^
                      (-(uint64_t)(a > b) & (if_greater ^ if_equal)));
}

BINARY_LOOP(compare_s64, uint32_t, int64_t, int64_t, holds_64(a, b, variant));
BINARY_LOOP(compare_u64, uint32_t, int64_t, int64_t, holds_64(a ^ INT64_MIN, b ^ INT64_MIN, variant));
BINARY_LOOP(compare_f32, uint32_t, float, float, holds(relation_f32(a, b), variant));
BINARY_LOOP(compare_f32_ftz, uint32_t, float, float,
            holds(relation_f32(f32_flush(a), f32_flush(b)), variant));
BINARY_LOOP(compare_f64, uint32_t, double, double, holds(relation_f64(a, b), variant));

ALWAYS_INLINE uint32_t halves_compare(uint32_t a, uint32_t b, FloatFormat format, uint32_t variant)
{
    return holds(relation_f32(half_source(a, format, variant), half_source(b, format, variant)), variant);
}

/* A half of the result is `truth` where the comparison holds. */
ALWAYS_INLINE uint32_t pairs_compare(uint32_t a, uint32_t b, FloatFormat format, uint32_t truth,
                                     uint32_t variant)
{
    return (halves_compare(a, b, format, variant) | halves_compare(a >> 16, b >> 16, format, variant) << 16) *
           truth;
}

BINARY_LOOP(compare_f16, uint32_t, uint32_t, uint32_t, halves_compare(a, b, FORMAT_F16, variant));
BINARY_LOOP(compare_bf16, uint32_t, uint32_t, uint32_t, halves_compare(a, b, FORMAT_BF16, variant));
BINARY_LOOP(set_f16x2, uint32_t, uint32_t, uint32_t,
            pairs_compare(a, b, FORMAT_F16, f32_to_narrow(1, FORMAT_F16), variant));
BINARY_LOOP(set_mask_f16x2, uint32_t, uint32_t, uint32_t,
            pairs_compare(a, b, FORMAT_F16, UINT16_MAX, variant));

/* `shift` is 16 for the high halves of pairs. */
static bool compare(const Lane *lane, unsigned shift)
{
    Modifiers with = lane->with;
    PtxType type = with.source_type;
    Int128 a = source_as(lane, 0, type) >> shift, b = source_as(lane, 1, type) >> shift;
    return holds(type_is_float(type)
                     ? relation_f64(float_value(a, type, with.ftz), float_value(b, type, with.ftz))
                     : INTEGER_RELATION(a, b),
                 with.variant);
}

static bool combine(const Lane *lane, bool outcome)
{
    Boolean operation = lane->with.boolean;
    return operation == BOOLEAN_NONE ? outcome
                                     : apply_boolean(operation, outcome, source_as(lane, 2, TYPE_PRED));
}

LANE_BY_LANE(setp_any) { set_destination(lane, 0, TYPE_PRED, combine(lane, compare(lane, 0))); }

LANE_BY_LANE(setp_pair)
{
    bool outcome = compare(lane, 0), p = combine(lane, outcome);
    bool q = combine(lane, type_is_pair(lane->with.type) ? compare(lane, 16) : !outcome);
    set_destination(lane, 0, TYPE_PRED, p);
    set_destination(lane, 1, TYPE_PRED, q);
}

LANE_BY_LANE(set_any)
{
    PtxType type = lane->with.type;
    uint32_t truth = type_is_float(type) ? float_bits(1, type) : UINT32_MAX;
    uint32_t result = combine(lane, compare(lane, 0)) ? truth : 0;
    if (type_is_pair(lane->with.source_type))
        result = (result & UINT16_MAX) | (combine(lane, compare(lane, 16)) ? truth << 16 : 0);
    set_result(lane, result);
}

/* PTX counts zero as normal. */
#define CLASS_OF(size, least_normal)                            \
    (isnan(size)                               ? CLASS_NAN      \
     : (size) == INFINITY                      ? CLASS_INFINITE \
     : (size) >= (least_normal) || (size) == 0 ? CLASS_NORMAL   \
                                               : CLASS_SUBNORMAL)

UNARY_LOOP(testp_f32, uint32_t, float, holds(CLASS_OF(fabsf(a), FLT_MIN), variant));
UNARY_LOOP(testp_f64, uint32_t, double, holds(CLASS_OF(fabs(a), DBL_MIN), variant));

#define BIT_COMPARISON ".eq|ne"
#define SIGNED_COMPARISON BIT_COMPARISON "|lt|le|gt|ge"
#define UNSIGNED_COMPARISON SIGNED_COMPARISON "|lo|ls|hi|hs"
#define FLOAT_COMPARISON SIGNED_COMPARISON "|equ|neu|ltu|leu|gtu|geu|num|nan"
#define TEST ".finite|infinite|number|notanumber|normal|subnormal"

/* What can be compared, how, and with how many machine instructions. */
#define COMPARABLE(X)                                 \
    X(".b16|b32", BIT_COMPARISON, UNIT_INT, 1)        \
    X(".s16|s32", SIGNED_COMPARISON, UNIT_INT, 1)     \
    X(".u16|u32", UNSIGNED_COMPARISON, UNIT_INT, 1)   \
    X(".b64", BIT_COMPARISON, UNIT_INT, 2)            \
    X(".s64", SIGNED_COMPARISON, UNIT_INT, 2)         \
    X(".u64", UNSIGNED_COMPARISON, UNIT_INT, 2)       \
    X(".f32", FLOAT_COMPARISON "{.ftz}", UNIT_INT, 1) \
    X(".f64", FLOAT_COMPARISON, UNIT_FP64, 1)

// clang-format off
#define AS_GENERAL_FORMS(types, comparison, unit, n)                                                       \
    {"setp" comparison types, "pred|pred, T, T", &setp_pair, {unit, n, n}},                                \
    {"setp" comparison ".and|or|xor" types, "pred, T, T, pred", &setp_any, {unit, n, n}},                  \
    {"setp" comparison ".and|or|xor" types, "pred|pred, T, T, pred", &setp_pair, {unit, n, n}},            \
    {"set" comparison ".u32|s32|f32|f16|bf16" types, "T, S, S", &set_any, {unit, n + 1, n + 1}},                    \
    {"set" comparison ".and|or|xor.u32|s32|f32|f16|bf16" types, "T, S, S, pred", &set_any, {unit, n + 1, n + 1}},

/* Halves and pairs: what setp writes and with which loop, and the types that set can write. */
#define HALF_FORMS(type, predicates, setp, results)                                                  \
    {"setp" FLOAT_COMPARISON type, predicates ", T, T", &(setp), {UNIT_FP16, 1, 1}},                   \
    {"setp" FLOAT_COMPARISON ".and|or|xor" type, predicates ", T, T, pred", &(setp), {UNIT_FP16, 1, 1}}, \
    {"set" FLOAT_COMPARISON results type, "T, S, S", &set_any, {UNIT_FP16, 1, 1}},                   \
    {"set" FLOAT_COMPARISON ".and|or|xor" results type, "T, S, S, pred", &set_any, {UNIT_FP16, 1, 1}}

const Form ptx_compare_forms[] = {
    {"setp.eq.s32|u32|b32", "pred, T, T", &equal_32, {UNIT_INT, 1, 1}},
    {"setp.ne.s32|u32|b32", "pred, T, T", &unequal_32, {UNIT_INT, 1, 1}},
    {"setp.lt.s32", "pred, T, T", &less_s32, {UNIT_INT, 1, 1}},
    {"setp.le.s32", "pred, T, T", &at_most_s32, {UNIT_INT, 1, 1}},
    {"setp.gt.s32", "pred, T, T", &greater_s32, {UNIT_INT, 1, 1}},
    {"setp.ge.s32", "pred, T, T", &at_least_s32, {UNIT_INT, 1, 1}},
    {"setp.lt|lo.u32", "pred, T, T", &less_u32, {UNIT_INT, 1, 1}},
    {"setp.le|ls.u32", "pred, T, T", &at_most_u32, {UNIT_INT, 1, 1}},
    {"setp.gt|hi.u32", "pred, T, T", &greater_u32, {UNIT_INT, 1, 1}},
    {"setp.ge|hs.u32", "pred, T, T", &at_least_u32, {UNIT_INT, 1, 1}},
    {"setp" FLOAT_COMPARISON ".f32", "pred, T, T", &compare_f32, {UNIT_INT, 1, 1}},
    {"setp" FLOAT_COMPARISON ".ftz.f32", "pred, T, T", &compare_f32_ftz, {UNIT_INT, 1, 1}},
    {"setp" FLOAT_COMPARISON ".f64", "pred, T, T", &compare_f64, {UNIT_FP64, 1, 1}},
    {"setp" SIGNED_COMPARISON ".s64", "pred, T, T", &compare_s64, {UNIT_INT, 2, 2}},
    {"setp" UNSIGNED_COMPARISON ".u64", "pred, T, T", &compare_u64, {UNIT_INT, 2, 2}},
    {"setp" BIT_COMPARISON ".b64", "pred, T, T", &compare_u64, {UNIT_INT, 2, 2}},
    {"setp" SIGNED_COMPARISON ".s16", "pred, T, T", &compare_16, {UNIT_INT, 3, 2}, {UNIT_INT, 2, 2}},
    {"setp" UNSIGNED_COMPARISON ".u16", "pred, T, T", &compare_16, {UNIT_INT, 3, 2}, {UNIT_INT, 2, 2}},
    {"setp" BIT_COMPARISON ".b16", "pred, T, T", &compare_16, {UNIT_INT, 3, 2}, {UNIT_INT, 2, 2}},
    COMPARABLE(AS_GENERAL_FORMS)

    {"setp" FLOAT_COMPARISON "{.ftz}.f16", "pred, T, T", &compare_f16, {UNIT_FP16, 1, 1}},
    {"setp" FLOAT_COMPARISON ".bf16", "pred, T, T", &compare_bf16, {UNIT_FP16, 1, 1}},
    {"set" FLOAT_COMPARISON "{.ftz}.f16x2.f16x2", "T, S, S", &set_f16x2, {UNIT_FP16, 1, 1}},
    {"set" FLOAT_COMPARISON "{.ftz}" INT_32 ".f16x2", "T, S, S", &set_mask_f16x2, {UNIT_FP16, 1, 1}},
    HALF_FORMS("{.ftz}.f16", "pred", setp_any, ".u16|s16|u32|s32|f16|bf16"),
    HALF_FORMS(".bf16", "pred", setp_any, ".u16|s16|u32|s32|bf16"),
    HALF_FORMS("{.ftz}.f16x2", "pred|pred", setp_pair, ".u32|s32|f16x2"),
    HALF_FORMS(".bf16x2", "pred|pred", setp_pair, ".u32|s32|bf16x2"),

    {"testp" TEST ".f32", "pred, T", &testp_f32, {UNIT_INT, 2, 2}},
    {"testp" TEST ".f64", "pred, T", &testp_f64, {UNIT_INT, 3, 2}},
    {0},
};
// clang-format on
