#include "timing/core/coalesce.h"

static uint32_t words_between(unsigned start, unsigned end)
{
    return (uint32_t)(bit((end + 3) / 4) - bit(start / 4));
}

static void coalesce_contiguous(const Access *access, LaneMask lanes, Lines *lines)
{
    Address next = access->address[lowest_bit(lanes)],
            end = next + (Address)count_bits(lanes) * access->bytes;
    while (next < end) {
        unsigned start = next % LINE_BYTES, bytes = (unsigned)min_u64(end - next, LINE_BYTES - start);
        uint32_t words = words_between(start, start + bytes);
        lines->items[lines->count++] =
            (LineAccess){next / LINE_BYTES, words, (uint16_t)(bytes >> lowest_bit(access->bytes)),
                         (uint8_t)sectors_touched(words), (start | bytes) % 4 == 0};
        next += bytes;
    }
}

enum { HASH_BITS = 9, RUN_LANES = 16 };

typedef struct {
    LineAccess *found;
    size_t count;
    uint8_t by_hash[1 << HASH_BITS]; /* an index into `found`, plus one */
} LineSet;

/* Whether the line is new is seldom predictable, so nothing branches on that. */
ALWAYS_INLINE LineAccess *entry_of(LineSet *set, uint64_t line, bool whole_words)
{
    size_t hash = line * 0x9e3779b97f4a7c15 >> (64 - HASH_BITS), next = set->count + 1;
    set->found[set->count] = (LineAccess){.line = line, .whole_words = whole_words};
    for (;; hash = (hash + 1) % COUNT_OF(set->by_hash)) {
        size_t known = set->by_hash[hash], number = known | (next & -(size_t)!known);
        if (LIKELY(set->found[number - 1].line == line)) {
            set->by_hash[hash] = (uint8_t)number;
            set->count += !known;
            return &set->found[number - 1];
        }
    }
}

/* Bytes that may straddle lines. Each line gets a lane for every 2^lane_shift of them, and at least one. */
ALWAYS_INLINE void add_range(LineSet *set, Address next, Address end, unsigned lane_shift)
{
    while (next < end) {
        unsigned start = next % LINE_BYTES, bytes = (unsigned)min_u64(end - next, LINE_BYTES - start);
        LineAccess *entry = entry_of(set, next / LINE_BYTES, true);
        entry->words |= words_between(start, start + bytes);
        entry->whole_words &= (start | bytes) % 4 == 0;
        entry->lanes += max_u64(bytes >> lane_shift, 1);
        next += bytes;
    }
}

/* As a row of a tile is. */
ALWAYS_INLINE bool is_run(const Address *addresses, unsigned bytes)
{
    if (bytes < 4 || addresses[RUN_LANES - 1] - addresses[0] != (Address)(RUN_LANES - 1) * bytes)
        return false;
    Address irregular = 0;
    for (size_t lane = 1; lane < RUN_LANES - 1; lane++)
        irregular |= (addresses[lane] - addresses[lane - 1]) ^ bytes;
    return !irregular;
}

ALWAYS_INLINE void add_aligned(LineSet *set, const Access *access, LaneMask lanes)
{
    unsigned bytes = access->bytes;
    while (lanes) {
        unsigned first = lowest_bit(lanes);
        LaneMask run = low_bits(RUN_LANES) << first;
        const Address *addresses = &access->address[first];
        if (first > MAX_LANES - RUN_LANES || run & ~lanes || !is_run(addresses, bytes))
            break;
        add_range(set, *addresses, *addresses + (Address)RUN_LANES * bytes, lowest_bit(bytes));
        lanes ^= run;
    }
    uint32_t first_words = (uint32_t)low_bits((bytes + 3) / 4);
    FOR_EACH_LANE(lane, lanes) {
        Address address = access->address[lane];
        LineAccess *entry = entry_of(set, address / LINE_BYTES, bytes >= 4);
        entry->words |= first_words << address % LINE_BYTES / 4;
        entry->lanes++;
    }
}

static __attribute__((noinline)) void coalesce_scattered(const Access *access, LaneMask lanes, Lines *lines)
{
    LineSet set = {.found = lines->items + lines->count};
    unsigned bytes = access->bytes;
    bool is_odd_size = bytes & (bytes - 1);
    if (LIKELY(!is_odd_size && !((access->address[lowest_bit(lanes)] | access->spread) & (bytes - 1)))) {
        add_aligned(&set, access, lanes);
    } else {
        FOR_EACH_LANE(lane, lanes)
            add_range(&set, access->address[lane], access->address[lane] + bytes, highest_bit(LINE_BYTES));
    }
    for (LineAccess *line = set.found; line < set.found + set.count; line++)
        line->sectors = (uint8_t)sectors_touched(line->words);
    lines->count += set.count;
}

void coalesce(const Access *access, LaneMask lanes, Lines *lines)
{
    if (lanes)
        (access->contiguous ? coalesce_contiguous : coalesce_scattered)(access, lanes, lines);
}
