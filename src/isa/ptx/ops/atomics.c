#include "isa/ptx/ops/atomics.h"

#include "exec/arith/atomics.h"
#include "isa/ptx/ops/half_rules.h"

#include <string.h>

ALWAYS_INLINE uint32_t sum_f32(uint64_t old, uint64_t a, bool flush)
{
    float sum = f32_flush_if(f32_from_bits(old), flush) + f32_flush_if(f32_from_bits(a), flush);
    return f32_result(f32_flush_if(sum, flush));
}

ALWAYS_INLINE uint64_t sum_f64(double old, double a) { return f64_result_of_2(old + a, old, a); }

/* The L2's adder passes on a signalling NaN as it is. */
ALWAYS_INLINE uint64_t sum_f64_in_l2(double old, double a)
{
    return isnan(a) ? f64_bits(a) : isnan(old) ? f64_bits(old) : sum_f64(old, a);
}

ALWAYS_INLINE float sum_of_halves(float a, float b) { return a + b; }

#define OF_HALVES(operation, format, shift)                                                              \
    f32_to_narrow(operation(narrow_to_f32(old >> (shift), format), narrow_to_f32(a >> (shift), format)), \
                  format)
#define FORMAT_ATOMICS(name, operation, format)      \
    ATOMIC_FN(name, OF_HALVES(operation, format, 0)) \
    ATOMIC_FN(name##x2, OF_HALVES(operation, format, 0) | OF_HALVES(operation, format, 16) << 16)
#define HALF_ATOMICS(name, operation) \
    FORMAT_ATOMICS(name##_f16, operation, FORMAT_F16) FORMAT_ATOMICS(name##_bf16, operation, FORMAT_BF16)

// clang-format off
ATOMIC_FN(add_f32, sum_f32(old, a, false))
ATOMIC_FN(add_f32_flushing, sum_f32(old, a, true))
ATOMIC_FN(add_f64_in_l2, sum_f64_in_l2(f64_from_bits(old), f64_from_bits(a)))
ATOMIC_FN(add_f64, sum_f64(f64_from_bits(old), f64_from_bits(a)))
HALF_ATOMICS(add, sum_of_halves)
HALF_ATOMICS(min, f32_minimum)
HALF_ATOMICS(max, f32_maximum)

#define TYPES(first, second) (1ull << TYPE_##first | 1ull << TYPE_##second)
#define TYPE(only) TYPES(only, only)
#define HALF_ROWS(name)                                                     \
    {#name, TYPE(F16), name##_f16}, {#name, TYPE(F16X2), name##_f16x2},     \
    {#name, TYPE(BF16), name##_bf16}, {#name, TYPE(BF16X2), name##_bf16x2}

static const struct {
    const char *operation;
    uint64_t types;
    AtomicFn function;
    AtomicFn in_shared; /* where shared memory differs */
} atomics[] = {
    {"and", TYPES(B32, B64), and_bits},
    {"or", TYPES(B32, B64), or_bits},
    {"xor", TYPES(B32, B64), xor_bits},
    {"exch", TYPES(B32, B64), exchange},
    {"cas", TYPES(B32, B64) | TYPE(B16), compare_and_swap},
    {"add", TYPES(U32, S32), add_32},
    {"add", TYPES(U64, S64), add_64},
    {"add", TYPE(F32), add_f32_flushing, .in_shared = add_f32},
    {"add", TYPE(F64), add_f64_in_l2, .in_shared = add_f64},
    {"inc", TYPE(U32), increment},
    {"dec", TYPE(U32), decrement},
    {"min", TYPES(U32, U64), min_unsigned},
    {"min", TYPE(S32), min_s32},
    {"min", TYPE(S64), min_s64},
    {"max", TYPES(U32, U64), max_unsigned},
    {"max", TYPE(S32), max_s32},
    {"max", TYPE(S64), max_s64},
    HALF_ROWS(add),
    HALF_ROWS(min),
    HALF_ROWS(max),
};
// clang-format on

AtomicFn ptx_atomic_operation(const char *operation, PtxType type, Space space)
{
    for (size_t i = 0; i < COUNT_OF(atomics); i++)
        if (atomics[i].types & bit(type) && strcmp(atomics[i].operation, operation) == 0)
            return space == SPACE_SHARED && atomics[i].in_shared ? atomics[i].in_shared : atomics[i].function;
    return NULL;
}
