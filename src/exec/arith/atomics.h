/* The integer atomic operations that every GPU has, as AtomicFns. */
#pragma once

#include "exec/arith/host_float.h"

#define ATOMIC_FN(name, new_value) \
    static inline uint64_t name(uint64_t old, uint64_t a, uint64_t b) { return new_value; }

/* The commonest has one address, so that an access can know it and do without the calls. */
uint64_t add_32(uint64_t old, uint64_t a, uint64_t b);

// clang-format off
ATOMIC_FN(and_bits, old & a)
ATOMIC_FN(or_bits, old | a)
ATOMIC_FN(xor_bits, old ^ a)
ATOMIC_FN(exchange, a)
ATOMIC_FN(compare_and_swap, old == a ? b : old)
ATOMIC_FN(add_64, old + a)
ATOMIC_FN(subtract, old - a)
ATOMIC_FN(subtract_reversed, a - old)
ATOMIC_FN(mask_or, (old & ~a) | b)
ATOMIC_FN(compare_and_swap_f32, f32_from_bits(old) == f32_from_bits(a) ? b : old)
ATOMIC_FN(increment, old >= a ? 0 : old + 1)
ATOMIC_FN(decrement, old == 0 || old > a ? a : old - 1)
ATOMIC_FN(min_unsigned, SMALLER(old, a))
ATOMIC_FN(min_s32, (int32_t)old < (int32_t)a ? old : a)
ATOMIC_FN(min_s64, (int64_t)old < (int64_t)a ? old : a)
ATOMIC_FN(max_unsigned, LARGER(old, a))
ATOMIC_FN(max_s32, (int32_t)old > (int32_t)a ? old : a)
ATOMIC_FN(max_s64, (int64_t)old > (int64_t)a ? old : a)
// clang-format on
