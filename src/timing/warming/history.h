/* The lines that have been used, oldest first. Adding one is a single store. Now and then the uses of each
 * line are merged into its last, and those that are too old to be in the L2 are dropped. */
#pragma once

#include "timing/memory/memory_system.h"

typedef struct {
    LIST(LineUse) uses;
    size_t compact_at;
    uint64_t l2_lines;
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

/* Adds `like` for each line of a range of bytes, with its masks cut to the range. Returns the lines. */
size_t history_add_range(History *history, LineUse like, Address address, uint64_t size);

/* A copy or a fill, of which only the tail can stay in the L2. */
void history_add_transfer(History *history, Address address, uint64_t size);

void history_append(History *history, const History *later);

static inline LineUse use_of_sectors(LineUse like, uint64_t line, unsigned sectors)
{
    uint64_t bits, masks;
    _Static_assert(sizeof like == sizeof bits, "the line, and six masks above it");
    __builtin_memcpy(&masks, &like, sizeof masks);
    bits = line | (masks & (uint64_t)sectors * 0x111111 << 40);
    __builtin_memcpy(&like, &bits, sizeof bits);
    return like;
}

/* An index into a table of lines, which keeps neighbours together. */
static inline size_t line_index(uint64_t line, unsigned bits)
{
    return (line + (line >> bits) * 0x9e3779b1) & low_bits(bits);
}
