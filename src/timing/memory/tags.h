/* A set-associative array of tags with LRU replacement. A cache keeps its own state for each slot beside it.
 */
#pragma once

#include "base/util.h"

enum { NO_SLOT = -1 };

typedef struct {
    uint32_t sets, ways;
    uint64_t clock;
    uint64_t *keys; /* line + 1, so that untouched memory is an empty cache */
    uint64_t *used;
} Tags;

/* Room for `lines`, rounded down to whole sets, and at least one set. */
void tags_init(Tags *tags, uint64_t lines, unsigned ways);
void tags_free(Tags *tags);

/* Empties the array, and shapes it for `lines`, no more than it was made for. */
void tags_reset(Tags *tags, uint64_t lines);

static inline uint32_t tags_slots(const Tags *tags) { return tags->sets * tags->ways; }

/* Spreads values over any `count`. Each aligned run of `count` values covers every result once, so a
 * contiguous buffer spreads perfectly, and runs are rotated pseudo-randomly, so strides spread too. */
static inline uint32_t spread(uint64_t value, uint32_t count)
{
    uint64_t run = value / count;
    uint64_t mixed = run * 0x9e3779b97f4a7c15;
    mixed = ((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93) >> 32;
    uint32_t rotated = (uint32_t)(value - run * count) + (uint32_t)(mixed * count >> 32);
    return rotated < count ? rotated : rotated - count;
}

/* The first slot of a line's set. */
static inline uint32_t tags_set(const Tags *tags, uint64_t line)
{
    return spread(line, tags->sets) * tags->ways;
}

static inline int tags_find(const Tags *tags, uint32_t set, uint64_t line)
{
    for (uint32_t slot = set; slot < set + tags->ways; slot++)
        if (tags->keys[slot] == line + 1)
            return (int)slot;
    return NO_SLOT;
}

/* The set's least recently used slot; empty ones come first. */
static inline int tags_victim(const Tags *tags, uint32_t set)
{
    uint32_t victim = set;
    uint64_t oldest = tags->used[set];
    for (uint32_t slot = set + 1; slot < set + tags->ways; slot++) {
        victim = tags->used[slot] < oldest ? slot : victim;
        oldest = min_u64(oldest, tags->used[slot]);
    }
    return (int)victim;
}

static inline bool tags_holds(const Tags *tags, int slot, uint64_t line)
{
    return tags->keys[slot] == line + 1;
}
static inline uint64_t tags_line(const Tags *tags, int slot) { return tags->keys[slot] - 1; }
static inline void tags_touch(Tags *tags, int slot) { tags->used[slot] = ++tags->clock; }
static inline void tags_place(Tags *tags, int slot, uint64_t line) { tags->keys[slot] = line + 1; }
