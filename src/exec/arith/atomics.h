/* The integer atomic operations that every GPU has, as AtomicFns. */
#pragma once

#include "exec/arith/host_float.h"

#define ATOMIC(name, new_value) \
    static inline uint64_t name(uint64_t old, uint64_t a, uint64_t b) { return new_value; }

// clang-format off
ATOMIC(and_bits, old & a)
ATOMIC(or_bits, old | a)
ATOMIC(xor_bits, old ^ a)
ATOMIC(exchange, a)
ATOMIC(compare_and_swap, old == a ? b : old)
ATOMIC(add_32, (uint32_t)(old + a))
ATOMIC(add_64, old + a)
ATOMIC(increment, old >= a ? 0 : old + 1)
ATOMIC(decrement, old == 0 || old > a ? a : old - 1)
ATOMIC(min_unsigned, SMALLER(old, a))
ATOMIC(min_s32, (int32_t)old < (int32_t)a ? old : a)
ATOMIC(min_s64, (int64_t)old < (int64_t)a ? old : a)
ATOMIC(max_unsigned, LARGER(old, a))
ATOMIC(max_s32, (int32_t)old > (int32_t)a ? old : a)
ATOMIC(max_s64, (int64_t)old > (int64_t)a ? old : a)
// clang-format on
