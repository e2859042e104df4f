#include "isa/ptx/run/mbarrier.h"

static uint64_t pack(uint64_t phase, uint64_t pending, uint64_t expected)
{
    uint64_t mask = low_bits(MBARRIER_COUNT_BITS);
    return (phase & MBARRIER_PHASE) | (pending & mask) << MBARRIER_PENDING_SHIFT |
           (expected & mask) << MBARRIER_EXPECTED_SHIFT;
}

static uint64_t arrive(uint64_t old, uint64_t count, uint64_t dropped)
{
    uint64_t pending = ((old >> MBARRIER_PENDING_SHIFT) - count) & low_bits(MBARRIER_COUNT_BITS);
    uint64_t expected = (old >> MBARRIER_EXPECTED_SHIFT) - dropped;
    return pending || !count ? pack(old, pending, expected) : pack(~old, expected, expected);
}

uint64_t mbarrier_initialize(uint64_t old, uint64_t count, uint64_t unused) { return pack(0, count, count); }
uint64_t mbarrier_arrive(uint64_t old, uint64_t count, uint64_t unused) { return arrive(old, count, 0); }
uint64_t mbarrier_arrive_and_drop(uint64_t old, uint64_t count, uint64_t unused)
{
    return arrive(old, count, count);
}
