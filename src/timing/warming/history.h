/* The lines that have been used, oldest first. Adding one is a single store. Now and then the uses of each
 * line are merged into its last, and those that are too old to be in the L2 are dropped. */
#pragma once

#include "timing/memory/memory_system.h"

typedef struct {
    LIST(LineUse) uses;
    size_t compact_at;
    uint64_t l2_lines,
        safe_lines;   /* so many as the second hardly ever evict another, even with their copies */
    uint32_t *places; /* by line_index: where a line's latest use may be, while they are being merged */
    unsigned index_bits;
} History;

void history_init(History *history, const Config *config);
void history_free(History *history);
void history_clear(History *history);
void history_compact(History *history);

/* Makes room for `count` more uses, which the caller stores and counts. */
static inline LineUse *history_extend(History *history, size_t count)
{
    if (UNLIKELY(history->uses.count >= history->compact_at))
        history_compact(history);
    LIST_RESERVE(history->uses, history->uses.count + count);
    return history->uses.items + history->uses.count;
}

static inline LineUse use_of_sectors(LineUse like, uint64_t line, unsigned sectors)
{
    const LineUse first_sector = {.dirtied = 1, .cleaned = 1, .stale = 0x11, .read = 0x11};
    return (LineUse){.bits = line | (like.bits & first_sector.bits * sectors)};
}

/* Stores `like` for each line from the byte `first` to `last`, with its masks cut to that range. */
ALWAYS_INLINE LineUse *put_uses(LineUse *next, LineUse like, Address first, Address last)
{
    unsigned sectors = 0xfU << first % LINE_BYTES / SECTOR_BYTES & 0xf;
    uint64_t line = first / LINE_BYTES;
    for (; line < last / LINE_BYTES; sectors = 0xf)
        *next++ = use_of_sectors(like, line++, sectors);
    *next = use_of_sectors(like, line, sectors & ((2U << last % LINE_BYTES / SECTOR_BYTES) - 1));
    return next + 1;
}

/* Returns the lines. */
ALWAYS_INLINE size_t history_add_range(History *history, LineUse like, Address address, uint64_t size)
{
    if (!size)
        return 0;
    LineUse *start = history_extend(history, size / LINE_BYTES + 2);
    size_t count = (size_t)(put_uses(start, like, address, address + size - 1) - start);
    history->uses.count += count;
    return count;
}

/* A copy or a fill, of which only the tail can stay in the L2. */
void history_add_transfer(History *history, Address address, uint64_t size);

void history_append(History *history, const History *later);

/* An index into a table of lines, which keeps neighbours together. */
static inline size_t line_index(uint64_t line, unsigned bits)
{
    return (line + (line >> bits) * 0x9e3779b1) & low_bits(bits);
}
