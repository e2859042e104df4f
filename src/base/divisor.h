/* Division by a number that is known in advance, as a multiplication. Many hosts divide ten times slower. */
#pragma once

#include "base/util.h"

typedef struct {
    uint64_t reciprocal;
    uint32_t value, shift;
} Divisor;

static inline Divisor divisor_of(uint64_t value)
{
    unsigned shift = value > 1 ? highest_bit(value - 1) + 1 : 0;
    return (Divisor){(uint64_t)(((unsigned __int128)1 << (63 + shift)) / (value ?: 1)) + 1, (uint32_t)value,
                     shift};
}

/* Exact for any number below 2^63. */
static inline uint64_t quotient(uint64_t number, const Divisor *divisor)
{
    return (uint64_t)((unsigned __int128)(2 * number) * divisor->reciprocal >> 64) >> divisor->shift;
}

static inline uint64_t quotient_up(uint64_t number, const Divisor *divisor)
{
    return quotient(number + divisor->value - 1, divisor);
}
