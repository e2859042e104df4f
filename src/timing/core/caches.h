/* A core's caches. They hold tags only: values are the exec layer's business. */
#pragma once

#include "exec/transfer.h"
#include "timing/core/requests.h"
#include "timing/memory/replacer.h"

typedef struct {
    Tags tags;
    Replacer *replacer; /* NULL for LRU */
    uint32_t latency;
    uint8_t purpose; /* a Purpose */
    bool may_be_dirty, has_dirty_globals;
} Cache;

enum { MAX_ACCESS_LINES = MAX_LANES * MAX_ACCESS_BYTES / 4 };

/* One line of a warp's access. */
typedef struct {
    uint64_t line;
    uint32_t words; /* those that it touches */
    uint16_t lanes;
    uint8_t sectors;
    bool whole_words;
} LineAccess;

/* Lines that are looked up one a cycle from `first` on, but none after `last`. */
typedef struct {
    const LineAccess *lines;
    unsigned count;
    Cycle first, last;
} LineBurst;

static inline Cycle burst_time(const LineBurst *burst, unsigned index)
{
    return min_u64(burst->first + index, burst->last);
}

/* Widens a mask of sectors to whole pieces of this size. */
static inline unsigned whole_pieces(unsigned sectors, uint64_t bytes)
{
    if (bytes == SECTOR_BYTES)
        return sectors;
    return bytes == LINE_BYTES ? 0xf : sectors | (sectors & 0x5) << 1 | (sectors & 0xa) >> 1;
}

void cache_init(const struct Core *core, Cache *cache, Purpose purpose, uint64_t bytes, uint64_t ways,
                Indexing indexing, uint64_t latency);

/* Makes the line the most recently used, in a cache that is never written. */
Tag *cache_find(struct Core *core, Cache *cache, uint64_t line);

/* The ticket waits for those of the sectors that are absent, which are returned. */
unsigned cache_read(struct Core *core, Cache *cache, uint32_t ticket, uint64_t line, unsigned sectors,
                    Cycle at);

/* A load's lines, through the L1 if there is one and `bypass` is false. */
void l1_read(struct Core *core, uint32_t ticket, const LineBurst *burst, bool bypass, Counters *counters);
void l1_write(struct Core *core, uint32_t ticket, const LineBurst *burst, bool is_local, bool bypass);

/* Goes to the L2 without a look in the L1. */
void send_uncached(struct Core *core, uint32_t ticket, PacketKind kind, const LineAccess *access, Cycle at);

/* The same for an update whose lanes the L2 takes one by one, even at different addresses. */
void send_in_series(struct Core *core, uint32_t ticket, const LineAccess *access, Cycle at);

/* Does what a fence, an invalidation or a launch does to the core's caches. The ticket, which may be 0, waits
 * for what is written back. */
void control_caches(struct Core *core, const Insn *in, uint32_t ticket, unsigned account);
