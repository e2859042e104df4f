/* Comparisons and tests. */
#include "exec/arith/host_float.h"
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
#define INTEGER_RELATION(a, b) ((a) < (b) ? LESS : (a) > (b) ? GREATER : EQUAL)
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
BINARY_LOOP(compare_s64, uint32_t, int64_t, int64_t, holds(INTEGER_RELATION(a, b), variant));
BINARY_LOOP(compare_u64, uint32_t, uint64_t, uint64_t, holds(INTEGER_RELATION(a, b), variant));
BINARY_LOOP(compare_f32, uint32_t, float, float, holds(relation_f32(a, b), variant));
BINARY_LOOP(compare_f32_ftz, uint32_t, float, float,
            holds(relation_f32(f32_flush(a), f32_flush(b)), variant));
BINARY_LOOP(compare_f64, uint32_t, double, double, holds(relation_f64(a, b), variant));

static bool compare(const Lane *lane)
{
    Modifiers with = lane->with;
    Int128 a = source_as(lane, 0, with.source_type), b = source_as(lane, 1, with.source_type);
    if (with.source_type == TYPE_F64)
        return holds(relation_f64(f64_from_bits(a), f64_from_bits(b)), with.variant);
    if (with.source_type == TYPE_F32)
        return holds(
            relation_f32(f32_flush_if(f32_from_bits(a), with.ftz), f32_flush_if(f32_from_bits(b), with.ftz)),
            with.variant);
    return holds(INTEGER_RELATION(a, b), with.variant);
}

static bool combine(const Lane *lane, bool outcome)
{
    Boolean operation = lane->with.boolean;
    return operation == BOOLEAN_NONE ? outcome
                                     : apply_boolean(operation, outcome, source_as(lane, 2, TYPE_PRED));
}

LANE_BY_LANE(setp_any) { set_destination(lane, 0, TYPE_PRED, combine(lane, compare(lane))); }

LANE_BY_LANE(setp_pair)
{
    bool outcome = compare(lane), p = combine(lane, outcome), q = combine(lane, !outcome);
    set_destination(lane, 0, TYPE_PRED, p);
    set_destination(lane, 1, TYPE_PRED, q);
}

LANE_BY_LANE(set_any)
{
    uint32_t truth = lane->with.type == TYPE_F32 ? F32_ONE : UINT32_MAX;
    set_result(lane, combine(lane, compare(lane)) ? truth : 0);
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
    {"set" comparison ".u32|s32|f32" types, "T, S, S", &set_any, {unit, n + 1, n + 1}},                    \
    {"set" comparison ".and|or|xor.u32|s32|f32" types, "T, S, S, pred", &set_any, {unit, n + 1, n + 1}},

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

    {"testp" TEST ".f32", "pred, T", &testp_f32, {UNIT_INT, 2, 2}},
    {"testp" TEST ".f64", "pred, T", &testp_f64, {UNIT_INT, 3, 2}},
    {0},
};
// clang-format on
