#include "timing/core/banks.h"

enum { QUAD = 4, MAX_TAG_BANKS = 16, USUAL_PLANES = 6, MOST_PLANES = 10 };

/* The most lines that have any one word of the 32 in common. The counts are kept a bit to a plane. */
ALWAYS_INLINE unsigned deepest_word(const Lines *lines, unsigned plane_count)
{
    uint32_t planes[MOST_PLANES] = {0};
    for (const LineAccess *line = lines->items; line < lines->items + lines->count; line++) {
        uint32_t carry = line->words;
        for (unsigned plane = 0; plane < plane_count; plane++) {
            uint32_t before = planes[plane];
            planes[plane] = before ^ carry;
            carry &= before;
        }
    }
    unsigned depth = 0;
    uint32_t deepest = UINT32_MAX;
    for (unsigned plane = plane_count; plane-- > 0;) {
        uint32_t deeper = deepest & planes[plane];
        deepest = deeper ?: deepest;
        depth += depth + (deeper != 0);
    }
    return depth;
}

typedef struct {
    uint16_t lookups[MAX_TAG_BANKS];
    unsigned cycles;
} TagBanks;

/* The last digit becomes the exclusive or of all. */
static uint64_t fold_digits(uint64_t number, uint64_t base)
{
    for (unsigned digits = 8; digits; digits /= 2)
        number ^= number >> digits * lowest_bit(base);
    return number;
}

static void look_up(TagBanks *banks, const Config *config, uint64_t line)
{
    unsigned bank = line & (config->l1_tag_banks - 1);
    banks->cycles = (unsigned)max_u64(banks->cycles, ++banks->lookups[bank]);
}

/* The data lies in 32 banks of words, as shared memory does. */
static __attribute__((noinline)) unsigned cycles_by_warp(const Config *config, const Lines *lines)
{
    TagBanks tags = {0};
    for (const LineAccess *line = lines->items; line < lines->items + lines->count; line++)
        look_up(&tags, config, fold_digits(line->line, config->l1_tag_banks));
    if (tags.cycles == lines->count)
        return tags.cycles;
    return (unsigned)max_u64(tags.cycles, lines->count >> USUAL_PLANES ? deepest_word(lines, MOST_PLANES)
                                                                       : deepest_word(lines, USUAL_PLANES));
}

/* Words have four banks, and take two cycles if they spread over a whole line. Wider items have a line's
 * worth of banks, and come at once from lines in different tag banks. A line here is what a miss fetches. */
static unsigned cycles_of_quad(const Config *config, const Access *access, LaneMask quad)
{
    bool is_wide = access->bytes > 4;
    unsigned shift = highest_bit(max_u64(access->bytes, 4) - 1) + 1,
             line_shift = lowest_bit(config->l1_fill_size);
    uint64_t banks = is_wide ? max_u64(config->l1_fill_size >> shift, 1) : QUAD;
    Address low = UINT64_MAX, high = 0;
    unsigned depth = 0;
    TagBanks tags = {0};
    FOR_EACH_LANE(lane, quad) {
        Address address = access->address[lane];
        unsigned rivals = 1;
        bool is_new_line = is_wide;
        FOR_EACH_LANE(earlier, quad & low_bits(lane)) {
            uint64_t distance = (address >> shift) - (access->address[earlier] >> shift);
            rivals += distance && !(distance & (banks - 1));
            is_new_line &= address >> line_shift != access->address[earlier] >> line_shift;
        }
        depth = (unsigned)max_u64(depth, rivals);
        low = min_u64(low, address);
        high = max_u64(high, address);
        if (is_new_line)
            look_up(&tags, config, address >> line_shift);
    }
    return (unsigned)max_u64(depth, is_wide ? tags.cycles : 1 + (high + 4 - low >= config->l1_fill_size));
}

/* A quad takes at least a cycle, but up to four quads of the same or consecutive words go together. */
static __attribute__((noinline)) unsigned cycles_by_quad(const Config *config, const Access *access,
                                                         LaneMask lanes)
{
    enum { TOGETHER = 4 * QUAD };
    if (access->contiguous || !access->spread)
        return access->bytes <= 4 ? 1 : (unsigned)divide_up(count_bits(lanes), QUAD);
    unsigned cycles = 0;
    Address run_end = 0;
    for (LaneMask left = lanes, quad; left; left &= ~quad) {
        unsigned first = lowest_bit(left) & -QUAD;
        quad = left & low_bits(QUAD) << first;
        Address low = access->address[lowest_bit(quad)], high = access->address[highest_bit(quad)];
        bool is_packed = high - low < (Address)QUAD * access->bytes;
        if (!is_packed)
            cycles += cycles_of_quad(config, access, quad);
        else
            cycles += access->bytes > 4 || first % TOGETHER == 0 || low - run_end > access->bytes;
        run_end = is_packed ? high : 0;
    }
    return cycles;
}

Passes l1_passes(const Config *config, const Access *access, Space space, const Lines *lines)
{
    LaneMask lanes = access->lanes[space];
    uint64_t bytes = count_bits(lanes) * max_u64(access->bytes, 4);
    unsigned least = (unsigned)((bytes - 1) / SECTOR_BYTES >> lowest_bit(config->l1_banks)) + 1;
    bool by_quad = config->lsu_banking == BANKING_QUAD && space == SPACE_GLOBAL;
    unsigned passes = by_quad             ? cycles_by_quad(config, access, lanes)
                      : lines->count == 1 ? 1
                                          : cycles_by_warp(config, lines);
    return (Passes){(unsigned)max_u64(passes, least), least};
}

/* The most different items that any one bank is asked for. A bank here is as wide as an item. */
static unsigned deepest_bank(const Access *access, LaneMask lanes, unsigned shift, unsigned banks,
                             bool is_atomic)
{
    uint8_t depth[MAX_LANES] = {0}, newest[MAX_LANES], earlier[MAX_LANES];
    unsigned deepest = 0;
    if (is_atomic) {
        FOR_EACH_LANE(lane, lanes)
            depth[access->address[lane] >> shift & (banks - 1)]++;
        uint8_t most = 0;
        for (unsigned bank = 0; bank < MAX_LANES; bank++)
            most = depth[bank] > most ? depth[bank] : most;
        return most;
    }
    FOR_EACH_LANE(lane, lanes) {
        uint64_t item = access->address[lane] >> shift;
        unsigned bank = item & (banks - 1), left = depth[bank];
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

/* Whether the lanes from the first of these to the last are all in its row. The idle ones can only say no. */
static bool part_is_in_one_row(const Access *access, LaneMask part, unsigned row_bytes)
{
    const Address *first = &access->address[lowest_bit(part)];
    Address spread = 0;
    for (size_t lane = 0, count = highest_bit(part) + 1 - lowest_bit(part); lane < count; lane++)
        spread |= first[lane] ^ *first;
    return spread < row_bytes;
}

Passes count_shared_passes(const Config *config, const Access *access, LaneMask lanes, bool is_atomic)
{
    /* One pass moves a row of the banks, so a wide access goes a part of the warp at a time. */
    unsigned row_bytes = (unsigned)config->shared_banks * 4;
    unsigned item_bytes = shared_item_bytes(access);
    bool in_one_row = is_in_one_row(config, access, is_atomic);
    unsigned shift = lowest_bit(item_bytes), banks = (unsigned)max_u64(row_bytes >> shift, 1);
    unsigned part_lanes = (unsigned)min_u64(item_bytes == 4 ? MAX_LANES : banks, config->shared_pass_lanes),
             rows_per_item = (unsigned)max_u64(item_bytes >> lowest_bit(row_bytes), 1);
    unsigned ports = (unsigned)config->shared_ports;
    Passes result = {0};
    for (unsigned first = 0; first < MAX_LANES && lanes >> first; first += part_lanes) {
        LaneMask part = lanes & low_bits(part_lanes) << first;
        if (!part)
            continue;
        unsigned even = (count_bits(part) + banks - 1) >> lowest_bit(banks), depth;
        if (!in_one_row && access->contiguous && access->bytes >= 4)
            depth = even;
        else if (in_one_row || (!is_atomic && part_is_in_one_row(access, part, row_bytes)))
            depth = 1;
        else
            depth = deepest_bank(access, part, shift, banks, is_atomic);
        result.passes += (depth * rows_per_item + ports - 1) / ports;
        result.least += ((unsigned)min_u64(even, depth) * rows_per_item + ports - 1) / ports;
    }
    return result;
}
