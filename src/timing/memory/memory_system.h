/* Everything beyond the cores: the crossbar, and partitions that each hold a DRAM channel from each side of
 * the L2, with their slices. It keeps tags and time, never data.
 *
 * A window [start, end), at most config_window() long, has two phases. First cores run to `end`, calling
 * memory_receive and memory_send. Then partitions run to `end + crossbar.latency`, by which time every
 * request that can reach them is known. Within a phase, different cores or partitions may run on different
 * host threads (`worker` says which); results never depend on which thread ran what, or in what order. */
#pragma once

#include "base/counters.h"
#include "base/huge_pool.h"
#include "timing/memory/packet.h"

enum { MAX_ACCOUNTS = 128, MAX_SIDES = 2 };

/* One host thread's view. Every account's pointer is always valid. */
typedef struct {
    unsigned index;
    Counters *accounts[MAX_ACCOUNTS];
} MemoryWorker;

typedef struct MemorySystem MemorySystem;

MemorySystem *memory_create(const Config *config, unsigned workers, HugePool *pool);
void memory_destroy(MemorySystem *memory);

/* Core phase. Each of a core's requests is ready to leave at its time, which is in this window or any time
 * after it, and leaves behind the earlier ones. */
void memory_send(MemorySystem *memory, const MemoryWorker *worker, unsigned core, const Packet *packets,
                 size_t count);

/* Core phase, once for each core that runs. Gives the replies that the core has in hand before `end`, in
 * order of time. They stay valid until the core's next call. */
size_t memory_receive(MemorySystem *memory, const MemoryWorker *worker, unsigned core, Cycle end,
                      const Reply **replies);

/* Partition phase. */
void memory_run_partition(MemorySystem *memory, const MemoryWorker *worker, unsigned index, Cycle end);

/* Between phases, on one thread. These are called for every window, so they must be cheap when little goes
 * on. */

/* Lists the partitions, at most dram.channels, that have work in a window that ends at `end`. */
unsigned memory_due_partitions(MemorySystem *memory, Cycle end, uint16_t *partitions);

/* For each core, a time before which no reply that exists now reaches it; NEVER if there is none. */
const Cycle *memory_reply_times(MemorySystem *memory);

/* The latest start of a window that skips no partition's work; NEVER if they have none. */
Cycle memory_next_work(MemorySystem *memory);

/* A copy from the host has passed through the L2, taking no time. It leaves the sectors present and clean. */
void memory_note_write(MemorySystem *memory, Address address, uint64_t size);

/* What some accesses to a line add up to, in masks of sectors. */
typedef union {
    struct {
        uint64_t line : 40;
        uint64_t dirtied : 4, cleaned : 4; /* by kernels, and before that by copies from the host */
        /* A mask for the even cores' side of the L2, and above it one for the odd cores'. */
        uint64_t stale : 8; /* in a copy on that side, through a write from elsewhere */
        uint64_t read : 8;  /* since then */
    };
    uint64_t bits;
} LineUse;

/* Leaves the L2 as those accesses would have, taking no time. */
void memory_warm(MemorySystem *memory, LineUse use);
