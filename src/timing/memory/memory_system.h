/* Everything beyond the cores: the crossbar, and partitions that each hold a DRAM channel from each side of
 * the L2, with their slices. It keeps tags and time, never data.
 *
 * A window [start, end), at most config_window() long, has two phases. First cores run to `end`, calling
 * memory_receive and memory_send. Then partitions run to `end + crossbar.latency`, by which time every
 * request that can reach them is known. Within a phase, different cores or partitions may run on different
 * host threads (`worker` says which); results never depend on which thread ran what, or in what order. */
#pragma once

#include "base/config.h"
#include "base/counters.h"

typedef enum { PACKET_READ, PACKET_WRITE, PACKET_ATOMIC } PacketKind;

/* A request for sectors of one line. Each gets exactly one reply: itself, with a later time. */
typedef struct {
    Cycle time;
    uint64_t line; /* its modelled address / LINE_BYTES */
    uint16_t core;
    uint16_t ticket;       /* the core's own; unique among its requests in flight */
    uint8_t kind;          /* a PacketKind */
    uint8_t sectors;       /* a mask */
    uint8_t whole_sectors; /* of a write or an atomic, those that it covers fully */
    uint8_t account;       /* whose counters it adds to */
    union {
        uint8_t atomic_depth; /* of an atomic, the most lanes that must go one by one */
        uint8_t write_lanes;
    };
    bool returns_data : 1; /* of an atomic */
    bool is_far : 1;       /* its line's home is on the other side of the L2 from its core */
    bool fills_copy : 1;   /* a read from the facing slice */
    uint16_t sender;       /* the crossbar's own: the core or slice that it last left */
    union {
        uint32_t
            whole_words; /* of a write, the line's 4-byte words that it covers fully; the L2 adds them up */
        uint32_t facing_mshr; /* of a read that fills a copy */
    };
} Packet;

/* A table in a constant, since the baseline x86-64 has no instruction to count bits. */
static inline unsigned sector_count(unsigned sectors) { return 0x4332322132212110 >> 4 * sectors & 7; }
static inline uint32_t sector_bytes(unsigned sectors) { return sector_count(sectors) * SECTOR_BYTES; }

enum { MAX_ACCOUNTS = 128, MAX_SIDES = 2 };

/* One host thread's view. Every account's pointer is always valid. */
typedef struct {
    unsigned index;
    Counters *accounts[MAX_ACCOUNTS];
} MemoryWorker;

typedef struct MemorySystem MemorySystem;

MemorySystem *memory_create(const Config *config, unsigned workers);
void memory_destroy(MemorySystem *memory);

/* Core phase. The packet is ready to leave at its time, which is in this window or any time after it. It
 * leaves behind the core's earlier packets. */
void memory_send(MemorySystem *memory, const MemoryWorker *worker, const Packet *packet);

/* Core phase, once for each core that runs. Gives the replies that the core has in hand before `end`, in
 * order of time. They stay valid until the core's next call. */
size_t memory_receive(MemorySystem *memory, const MemoryWorker *worker, unsigned core, Cycle end,
                      const Packet **replies);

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
typedef struct {
    uint64_t line : 40;
    uint64_t dirtied : 4, cleaned : 4; /* by kernels, and before that by copies from the host */
    /* A mask for the even cores' side of the L2, and above it one for the odd cores'. */
    uint64_t stale : 8; /* in a copy on that side, through a write from elsewhere */
    uint64_t read : 8;  /* since then */
} LineUse;

/* Leaves the L2 as those accesses would have, taking no time. */
void memory_warm(MemorySystem *memory, LineUse use);
