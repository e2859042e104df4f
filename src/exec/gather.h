/* The first step of an access: its lanes' addresses, and their summaries, into Exec. */
#pragma once

#include "exec/footprint.h"
#include "exec/lanes.h"
#include "exec/transfer.h"

typedef enum {
    BASES_NARROW, /* a row of words */
    BASES_WIDE,   /* 64-bit words */
    BASES_SPLIT,  /* a row of low words, and the row after it of high ones */
} BaseLayout;

ALWAYS_INLINE void access_begin(Access *access, unsigned bytes)
{
    memset(access->lanes, 0, sizeof access->lanes);
    access->bytes = bytes;
    access->deferred = access->remote = false;
}

/* For an access whose lanes will be filled in one by one. */
static inline void access_begin_scattered(Access *access, unsigned bytes)
{
    access_begin(access, bytes);
    access->contiguous = false;
    access->spread = UINT64_MAX;
}

ALWAYS_INLINE Address base_of_lane(const void *bases, BaseLayout layout, size_t lane, size_t lanes)
{
    const uint32_t *words = bases;
    return layout == BASES_WIDE    ? ((const uint64_t *)bases)[lane]
           : layout == BASES_SPLIT ? (Address)words[lanes + lane] << 32 | words[lane]
                                   : words[lane];
}

/* Left to itself, the compiler makes a poor job of the loop below. */
enum { QUAD_LANES = 4 };
typedef Address AddressQuad
    __attribute__((vector_size(QUAD_LANES * sizeof(Address)), aligned(sizeof(Address))));

ALWAYS_INLINE void gather_lanes(Exec *x, const void *bases, BaseLayout layout, Address offset,
                                Address kept_bits, bool is_whole)
{
#define FOUR_QUADS(c, d) \
    {0, 0, c, d}, {~0UL, 0, c, d}, {0, ~0UL, c, d}, { ~0UL, ~0UL, c, d }
    static const AddressQuad quad_masks[] = {FOUR_QUADS(0, 0), FOUR_QUADS(~0UL, 0), FOUR_QUADS(0, ~0UL),
                                             FOUR_QUADS(~0UL, ~0UL)};
#undef FOUR_QUADS
    Access *access = &x->access;
    LaneMask mask = x->mask;
    size_t lanes = x->lanes;
    unsigned first_lane = is_whole ? 0 : lowest_bit(mask), shift = lowest_bit(access->bytes);
    Address first = (base_of_lane(bases, layout, first_lane, lanes) + offset) & kept_bits;
    AddressQuad expected = first + (((AddressQuad){0, 1, 2, 3} - first_lane) << shift), spread = {0},
                irregular = {0};
    for (size_t chunk = 0; chunk < lanes; chunk += CHUNK_LANES) {
#pragma GCC unroll 4
        for (size_t i = 0; i < CHUNK_LANES; i += QUAD_LANES) {
            size_t lane = chunk + i;
            AddressQuad address = {
                base_of_lane(bases, layout, lane, lanes), base_of_lane(bases, layout, lane + 1, lanes),
                base_of_lane(bases, layout, lane + 2, lanes), base_of_lane(bases, layout, lane + 3, lanes)};
            address = (address + offset) & kept_bits;
            AddressQuad on = quad_masks[is_whole ? 15 : mask >> chunk >> i & 15],
                        difference = (address ^ first) & on;
            *(AddressQuad *)&access->address[lane] = difference ^ first;
            spread |= difference;
            irregular |= (address ^ expected) & on;
            expected += (Address)QUAD_LANES << shift;
        }
    }
    LaneMask run = mask >> first_lane;
    access->spread = spread[0] | spread[1] | spread[2] | spread[3];
    access->contiguous = !(irregular[0] | irregular[1] | irregular[2] | irregular[3] | (run & (run + 1))) &&
                         access->bytes >> shift == 1;
}

/* Inactive lanes get the first active lane's address, so that later loops need no mask. */
ALWAYS_INLINE void gather_addresses(Exec *x, const void *bases, BaseLayout layout, Address offset,
                                    Address kept_bits)
{
    if (count_bits(x->mask) == x->lanes)
        gather_lanes(x, bases, layout, offset, kept_bits, true);
    else
        gather_lanes(x, bases, layout, offset, kept_bits, false);
}
