/* Integer operations that GPUs have and C lacks or leaves undefined. All are defined for any operands. */
#pragma once

#include "base/util.h"

typedef __int128 Int128;
typedef unsigned __int128 Uint128;

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

ALWAYS_INLINE uint32_t all_ones_if(bool condition) { return -(uint32_t)condition; }

/* A shift by the width or more shifts everything out. */
ALWAYS_INLINE uint32_t shift_left_32(uint32_t a, uint32_t n) { return (a << (n & 31)) & all_ones_if(n < 32); }
ALWAYS_INLINE uint32_t shift_right_u32(uint32_t a, uint32_t n)
{
    return (a >> (n & 31)) & all_ones_if(n < 32);
}
ALWAYS_INLINE int32_t shift_right_s32(int32_t a, uint32_t n) { return a >> SMALLER(n, 31); }
ALWAYS_INLINE uint64_t shift_left_64(uint64_t a, uint64_t n) { return (a << (n & 63)) & -(uint64_t)(n < 64); }
ALWAYS_INLINE uint64_t shift_right_u64(uint64_t a, uint64_t n)
{
    return (a >> (n & 63)) & -(uint64_t)(n < 64);
}

/* AVX2 has no arithmetic shift of 64 bits. */
ALWAYS_INLINE int64_t shift_right_s64(int64_t a, uint64_t n)
{
    uint64_t sign = -(uint64_t)(a < 0);
    return (int64_t)(shift_right_u64((uint64_t)a ^ sign, n) ^ sign);
}

/* The high and the low word of high:low, shifted by 0 to 32. */
ALWAYS_INLINE uint32_t funnel_left(uint32_t low, uint32_t high, uint32_t n)
{
    return shift_left_32(high, n) | shift_right_u32(low, 32 - n);
}

ALWAYS_INLINE uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t n)
{
    return shift_left_32(high, 32 - n) | shift_right_u32(low, n);
}

ALWAYS_INLINE uint32_t low_bits_32(uint32_t count) { return ~shift_left_32(UINT32_MAX, count); }

/* The low `bits` bits of `a`, extended with zeros or with their sign. */
ALWAYS_INLINE uint32_t extend_32(uint32_t a, uint32_t bits, bool is_signed)
{
    uint32_t mask = low_bits_32(bits), sign = (mask ^ mask >> 1) & all_ones_if(is_signed);
    return ((a & mask) ^ sign) - sign;
}

ALWAYS_INLINE uint64_t extend_64(uint64_t a, uint32_t bits, bool is_signed)
{
    uint64_t mask = low_bits(bits), sign = (mask ^ mask >> 1) & -(uint64_t)is_signed;
    return ((a & mask) ^ sign) - sign;
}

/* The nearest value that an integer of `bits` bits holds. */
ALWAYS_INLINE Int128 saturate_integer(Int128 a, unsigned bits, bool is_signed)
{
    Int128 most = low_bits(bits - is_signed), least = is_signed ? -most - 1 : 0;
    return a < least ? least : SMALLER(a, most);
}

ALWAYS_INLINE uint32_t magnitude_32(int32_t a) { return a < 0 ? -(uint32_t)a : (uint32_t)a; }
ALWAYS_INLINE uint64_t magnitude_64(int64_t a) { return a < 0 ? -(uint64_t)a : (uint64_t)a; }

/* A double's quotient of 32-bit integers truncates to the exact one, and hosts divide doubles in vectors.
 * A divisor of 0 counts as 1: what a GPU gives for it is the caller's business. */
ALWAYS_INLINE uint32_t quotient_u32(uint32_t a, uint32_t b) { return (uint32_t)((double)a / (b + (b == 0))); }

/* The most negative number over -1 wraps round to itself. */
ALWAYS_INLINE uint32_t quotient_s32(int32_t a, int32_t b)
{
    int32_t divisor = (uint32_t)b + 1 <= 1 ? 1 : b;
    uint32_t negate = all_ones_if(b == -1);
    return ((uint32_t)(int32_t)((double)a / divisor) ^ negate) - negate;
}

ALWAYS_INLINE uint32_t swap_bit_groups(uint32_t a, uint32_t lower_groups, unsigned size)
{
    return (a & lower_groups) << size | (a >> size & lower_groups);
}

ALWAYS_INLINE uint32_t reverse_bits_32(uint32_t a)
{
    a = swap_bit_groups(a, 0x55555555, 1);
    a = swap_bit_groups(a, 0x33333333, 2);
    a = swap_bit_groups(a, 0x0f0f0f0f, 4);
    return __builtin_bswap32(a);
}

/* Sums ever wider groups, because most hosts count bits in one lane at a time. */
ALWAYS_INLINE uint32_t count_bits_32(uint32_t a)
{
    a -= a >> 1 & 0x55555555;
    a = (a & 0x33333333) + (a >> 2 & 0x33333333);
    a = (a + (a >> 4)) & 0x0f0f0f0f;
    a += a >> 8;
    return (a + (a >> 16)) & 63;
}

/* The bits that it takes to write `a`: 0 for 0. */
ALWAYS_INLINE uint32_t bit_length_32(uint32_t a)
{
    a |= a >> 1;
    a |= a >> 2;
    a |= a >> 4;
    a |= a >> 8;
    return count_bits_32(a | a >> 16);
}

ALWAYS_INLINE uint32_t bit_length_64(uint64_t a) { return a ? highest_bit(a) + 1 : 0; }

/* Each bit from `ones` where `selector` has a 1, and otherwise from `zeros`. */
ALWAYS_INLINE uint32_t select_bits(uint32_t selector, uint32_t ones, uint32_t zeros)
{
    return zeros ^ ((zeros ^ ones) & selector);
}
