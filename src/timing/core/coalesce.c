#include "timing/core/coalesce.h"

static LineAccess span(uint64_t line, unsigned start, unsigned end, unsigned lanes, bool whole_words)
{
    uint32_t words = (uint32_t)(low_bits((end + 3) / 4) & ~low_bits(start / 4));
    uint8_t sectors =
        (uint8_t)(low_bits((end + SECTOR_BYTES - 1) / SECTOR_BYTES) & ~low_bits(start / SECTOR_BYTES));
    return (LineAccess){line, words, (uint16_t)lanes, sectors, whole_words};
}

static void coalesce_contiguous(const Access *access, LaneMask lanes, Lines *lines)
{
    Address next = access->address[lowest_bit(lanes)],
            end = next + (Address)count_bits(lanes) * access->bytes;
    while (next < end) {
        unsigned start = next % LINE_BYTES, bytes = (unsigned)min_u64(end - next, LINE_BYTES - start);
        lines->items[lines->count++] = span(next / LINE_BYTES, start, start + bytes,
                                            bytes >> lowest_bit(access->bytes), (start | bytes) % 4 == 0);
        next += bytes;
    }
}

typedef struct {
    LineAccess *found;
    unsigned count;
    uint8_t by_hash[256]; /* an index into `found`, plus one */
} LineSet;

ALWAYS_INLINE LineAccess *entry_of(LineSet *set, uint64_t line, bool whole_words)
{
    uint8_t hash = (uint8_t)(line * 0x9e3779b97f4a7c15 >> 56);
    while (set->by_hash[hash] && set->found[set->by_hash[hash] - 1].line != line)
        hash++;
    if (!set->by_hash[hash]) {
        set->found[set->count++] = (LineAccess){.line = line, .whole_words = whole_words};
        set->by_hash[hash] = (uint8_t)set->count;
    }
    return &set->found[set->by_hash[hash] - 1];
}

/* An access that is not aligned to its size may straddle sectors and lines. */
ALWAYS_INLINE void add_unaligned(LineSet *set, Address next, Address end)
{
    while (next < end) {
        unsigned start = next % LINE_BYTES, bytes = (unsigned)min_u64(end - next, LINE_BYTES - start);
        LineAccess part = span(next / LINE_BYTES, start, start + bytes, 1, (start | bytes) % 4 == 0);
        LineAccess *entry = entry_of(set, part.line, true);
        entry->words |= part.words;
        entry->sectors |= part.sectors;
        entry->whole_words &= part.whole_words;
        entry->lanes++;
        next += bytes;
    }
}

void coalesce(const Access *access, LaneMask lanes, Lines *lines)
{
    if (!lanes)
        return;
    if (access->contiguous) {
        coalesce_contiguous(access, lanes, lines);
        return;
    }
    LineSet set = {.found = lines->items + lines->count};
    unsigned bytes = access->bytes;
    uint32_t first_words = (uint32_t)low_bits((bytes + 3) / 4);
    bool is_odd_size = bytes & (bytes - 1);
    FOR_EACH_LANE(lane, lanes) {
        Address address = access->address[lane];
        if (UNLIKELY(is_odd_size || address & (bytes - 1))) {
            add_unaligned(&set, address, address + bytes);
            continue;
        }
        LineAccess *entry = entry_of(&set, address / LINE_BYTES, bytes >= 4);
        entry->words |= first_words << address % LINE_BYTES / 4;
        entry->sectors |= 1 << address % LINE_BYTES / SECTOR_BYTES;
        entry->lanes++;
    }
    lines->count += set.count;
}

/* Four neighbouring lanes whose addresses are the same or consecutive take only the time of their data. */
unsigned address_cycles(const Config *config, const Access *access, LaneMask lanes)
{
    enum { QUAD = 4 };
    unsigned scattered = 0;
    for (LaneMask left = access->contiguous || !access->spread ? 0 : lanes, quad; left; left &= ~quad) {
        quad = left & low_bits(QUAD) << (lowest_bit(left) & -QUAD);
        Address extent = access->address[highest_bit(quad)] - access->address[lowest_bit(quad)];
        scattered += extent < (Address)QUAD * access->bytes ? 0 : count_bits(quad);
    }
    uint64_t packed_bytes = (count_bits(lanes) - scattered) * max_u64(access->bytes, 4);
    return (unsigned)(divide_up(scattered, config->lsu_address_rate) +
                      divide_up(packed_bytes, config->l1_banks * SECTOR_BYTES));
}

/* The most different items that any one bank is asked for. A bank here is as wide as an item. */
static unsigned deepest_bank(const Access *access, LaneMask lanes, unsigned shift, unsigned banks,
                             bool is_atomic)
{
    uint8_t depth[MAX_LANES] = {0}, newest[MAX_LANES], earlier[MAX_LANES];
    unsigned deepest = 0;
    FOR_EACH_LANE(lane, lanes) {
        uint64_t item = access->address[lane] >> shift;
        unsigned bank = item & (banks - 1), left = is_atomic ? 0 : depth[bank];
        for (unsigned other = left ? newest[bank] : 0; left && access->address[other] >> shift != item;
             left--)
            other = earlier[other];
        if (left)
            continue;
        earlier[lane] = depth[bank] ? newest[bank] : 0;
        newest[bank] = (uint8_t)lane;
        deepest = (unsigned)max_u64(deepest, ++depth[bank]);
    }
    return deepest;
}

Passes shared_passes(const Config *config, const Access *access, LaneMask lanes, bool is_atomic)
{
    /* One pass moves a row of the banks, so a wide access goes a part of the warp at a time. */
    unsigned row_bytes = (unsigned)config->shared_banks * 4;
    unsigned item_bytes =
        2U << highest_bit(max_u64(access->bytes, 4) - 1); /* twelve bytes take sixteen's banks */
    bool in_one_row = access->spread < row_bytes && !is_atomic;
    if (in_one_row && !config->shared_separate) {
        unsigned passes =
            (item_bytes + 7) / 8; /* a broadcast still returns only eight bytes a lane in a pass */
        return (Passes){passes, passes};
    }
    unsigned shift = lowest_bit(item_bytes), banks = (unsigned)max_u64(row_bytes >> shift, 1);
    unsigned part_lanes = (unsigned)min_u64(item_bytes == 4 ? MAX_LANES : banks, config->shared_pass_lanes),
             rows_per_item = (unsigned)max_u64(item_bytes >> lowest_bit(row_bytes), 1);
    unsigned ports = (unsigned)config->shared_ports;
    Passes result = {0};
    for (unsigned first = 0; first < MAX_LANES && lanes >> first; first += part_lanes) {
        LaneMask part = lanes & low_bits(part_lanes) << first;
        unsigned even = (count_bits(part) + banks - 1) >> lowest_bit(banks);
        unsigned depth = in_one_row ? part != 0
                         : access->contiguous && access->bytes >= 4
                             ? even
                             : deepest_bank(access, part, shift, banks, is_atomic);
        result.passes += (depth * rows_per_item + ports - 1) / ports;
        result.least += ((unsigned)min_u64(even, depth) * rows_per_item + ports - 1) / ports;
    }
    return result;
}
