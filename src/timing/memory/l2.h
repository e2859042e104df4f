/* One slice of the L2: sectored, write-back, and the place where atomics are done.
 *
 * It serves requests in order, l2.width bytes and at most one request a cycle. A reply is ready l2.latency
 * after its request is served, or after the last fill that it waits for.
 *
 *   read     Absent sectors are fetched. A line has one MSHR, which later misses join.
 *   write    Never fetches. Written words add up, and a sector is present once all of its words are written.
 *            One that is still incomplete is fetched only when it is read or evicted.
 *   atomic   Reads and dirties its sectors, holding the slice for a cycle per sector or l2.atomic_interval
 * per update of one address, whichever is longer.
 *
 * With two sides, a read goes to its core's side. If the line's home is on the other, the slice keeps a copy,
 * which it fetches from the facing slice. Writes and atomics go straight home. They drop their sectors from
 * the copy, except for a write that comes from the copy's side.
 *
 * The slice blocks while its first request needs an MSHR, or room in DRAM's queue for the line that it
 * evicts.
 */
#pragma once

#include "timing/memory/address_map.h"
#include "timing/memory/crossbar.h"
#include "timing/memory/dram.h"
#include "timing/memory/port.h"
#include "timing/memory/replacer.h"

typedef enum { L2_RUNNING, L2_NEEDS_MSHR, L2_NEEDS_WRITEBACK } L2State;

/* A line may be evicted while its fill is on the way. The waiters are still answered. MSHRs and waiters are
 * numbered from 1, so that 0 means none. */
typedef struct {
    Tag *tag;
    uint32_t first_waiter, last_waiter;
    uint32_t next_free;
    uint8_t pending;  /* sectors */
    bool is_for_copy; /* these are not counted, or two facing slices could wait for each other for ever */
} L2Mshr;

typedef struct {
    Label label;
    uint32_t next;
    uint8_t missing; /* sectors */
} L2Waiter;

typedef struct {
    HugePool *pool;
    Dram *dram;
    Crossbar *replies;
    struct L2Slice *facing;
    FillQueue *crossing; /* fills for the partition's copies */
} L2Links;

typedef struct L2Slice {
    _Alignas(HOST_CACHE_LINE) Cycle next_serve; /* when l2_serve is due; NEVER while idle or blocked */
    Cycle delay; /* the part of its wait for which that request holds the slice */
    PacketQueue requests, far_reads;
    PacketQueue *serving; /* the one whose first request is next */
    L2State state;
    Port port;
    uint64_t last_updated; /* the line of the last write or atomic */

    Outlet replies; /* of the host thread that runs it */

    Tags tags;          /* of keys: twice the line, plus one for a copy */
    Replacer *replacer; /* NULL for LRU */
    LIST(L2Mshr) mshrs; /* these two grow on demand, and freed entries are chained for reuse */
    LIST(L2Waiter) waiters;
    uint32_t free_mshr, free_waiter, mshrs_counted;

    const Config *config;
    AddressMap map;
    unsigned index; /* over the whole GPU */
    uint8_t index_in_partition;
    L2Links links;
} L2Slice;

void l2_init(L2Slice *slice, const Config *config, unsigned index, uint8_t index_in_partition, L2Links links);
void l2_free(L2Slice *slice);

/* Begins a window. Takes the requests that reach the slice before `end`. */
void l2_receive(L2Slice *slice, const MemoryWorker *worker, Crossbar *requests, Cycle end);

/* Serves the first request, or blocks on it, at slice->next_serve. A hit concerns no other part of the
 * partition, so after one it goes on with the hits that follow before `until`, by when no fill may come. */
void l2_serve(L2Slice *slice, const MemoryWorker *worker, Cycle until);

void l2_fill(L2Slice *slice, const MemoryWorker *worker, const DramFill *fill);

/* A hint to the host that l2_fill will follow soon. */
void l2_prefetch_fill(const L2Slice *slice, const DramFill *fill);

/* What a slice may be blocked on has become free. */
static inline void l2_unblock(L2Slice *slice, L2State need, Cycle now)
{
    if (slice->state == need)
        slice->next_serve = now;
}

/* Makes sectors present and clean, in no time and at no cost to DRAM. */
void l2_preload(L2Slice *slice, uint64_t line, unsigned sectors);

/* Likewise for a line at its home. `far_side` is that of the cores that keep a copy, or MAX_SIDES for none.
 */
void l2_warm(L2Slice *slice, LineUse use, unsigned far_side);
