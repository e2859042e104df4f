/* Drives a MemorySystem through its windows, with fake cores that send a script of packets. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

/* cmocka needs the headers above to come first. */
#include <cmocka.h>

#include "timing/memory/address_map.h"
#include "timing/memory/memory_system.h"

enum { RIG_WORKERS = 5, RIG_CORES = 132, UNLIMITED_CREDITS = UINT16_MAX };

/* A request in plain terms. */
typedef struct {
    Cycle time;
    uint64_t line;
    uint32_t whole_words;
    uint16_t core;
    uint8_t kind, sectors, whole_sectors, account, atomic_depth;
    bool returns_data;
} Scripted;

typedef struct {
    LIST(Scripted) script; /* a request's ticket is its place here */
    LIST(Cycle) answered;
    size_t sent, received;
} FakeCore;

typedef struct {
    Config config; /* may change until the first rig_run */
    unsigned credits;
    uint64_t shuffle; /* if not 0, seeds which worker runs each core and partition, and in what order */
    HugePool *pool;
    MemorySystem *memory;
    MemoryWorker workers[RIG_WORKERS];
    Counters counters;
    FakeCore cores[RIG_CORES];
    Cycle now, last_reply;
    uint64_t windows;
} Rig;

/* Round numbers: one channel, a DRAM cycle is a core cycle, and a sector takes one on the DRAM bus. */
static inline Config small_config(void)
{
    Config config;
    config_init(&config);
    config.core_count = 4;
    config.core_clock = config.dram_clock = 1000;
    config.crossbar_latency = 10;
    config.crossbar_core_width = config.crossbar_slice_width = config.crossbar_write_width = config.l2_width =
        LINE_BYTES;
    config.l2_latency = 30;
    config.dram_channels = config.l2_slices_per_channel = 1;
    config.l2_size = 64 * KIB;
    config.dram_bus_width = 128;
    config.dram_latency = 100;
    config.dram_t_cl = 11;
    config.dram_t_rcd = 13;
    config.dram_t_rp = 17;
    config.dram_t_ras = 40;
    config.dram_t_rrd = 3;
    config.dram_t_turnaround = 7;
    config.dram_t_rfc = 0;
    return config;
}

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return *state >> 33;
}

static inline Rig *rig_create(Config config)
{
    Rig *rig = allocate(1, sizeof *rig);
    rig->config = config;
    rig->pool = huge_pool_create();
    rig->credits = UNLIMITED_CREDITS;
    for (unsigned worker = 0; worker < RIG_WORKERS; worker++) {
        rig->workers[worker].index = worker;
        for (unsigned account = 0; account < MAX_ACCOUNTS; account++)
            rig->workers[worker].accounts[account] = &rig->counters;
    }
    return rig;
}

static inline MemorySystem *rig_memory(Rig *rig)
{
    if (!rig->memory)
        rig->memory = memory_create(&rig->config, RIG_WORKERS, rig->pool);
    return rig->memory;
}

static inline void rig_destroy(Rig *rig)
{
    for (unsigned core = 0; core < RIG_CORES; core++) {
        free(rig->cores[core].script.items);
        free(rig->cores[core].answered.items);
    }
    memory_destroy(rig_memory(rig));
    huge_pool_destroy(rig->pool);
    free(rig);
}

/* Returns the packet's ticket. */
static inline unsigned rig_add(Rig *rig, Scripted packet)
{
    FakeCore *core = &rig->cores[packet.core];
    LIST_PUSH(core->script, packet);
    LIST_PUSH(core->answered, NEVER);
    return (unsigned)core->script.count - 1;
}

/* A write covers its sectors fully. */
static inline unsigned rig_access(Rig *rig, unsigned core, Cycle time, PacketKind kind, uint64_t line,
                                  unsigned sectors)
{
    return rig_add(rig, (Scripted){.time = time,
                                   .line = line,
                                   .core = (uint16_t)core,
                                   .kind = (uint8_t)kind,
                                   .sectors = (uint8_t)sectors,
                                   .whole_sectors = kind == PACKET_WRITE ? (uint8_t)sectors : 0,
                                   .atomic_depth = 1});
}

static inline Cycle rig_answer(const Rig *rig, unsigned core, unsigned ticket)
{
    return rig->cores[core].answered.items[ticket];
}

static inline Cycle fake_core_next_send(const Rig *rig, const FakeCore *core)
{
    bool can_send = core->sent < core->script.count && core->sent - core->received < rig->credits;
    return can_send ? core->script.items[core->sent].time : NEVER;
}

static inline void fake_core_send(Rig *rig, const MemoryWorker *worker, FakeCore *core, Cycle now, Cycle end)
{
    while (fake_core_next_send(rig, core) < end) {
        Scripted *packet = &core->script.items[core->sent];
        packet->time = max_u64(packet->time, now);
        bool gets_data =
            packet->kind == PACKET_READ || (packet->kind == PACKET_ATOMIC && packet->returns_data);
        Packet request = {
            .time = packet->time,
            .line = packet->line,
            .label = {(uint32_t)core->sent++, packet->core, packet->account, gets_data ? packet->sectors : 0},
            .payload = {packet->whole_words, packet->kind, packet->sectors, packet->whole_sectors,
                        packet->atomic_depth}};
        memory_send(rig->memory, worker, packet->core, &request, 1);
    }
}

/* Checks what holds for every reply: it comes once, in order, in its window, and a round trip late at least.
 */
static inline void fake_core_run(Rig *rig, const MemoryWorker *worker, unsigned index, Cycle end)
{
    FakeCore *core = &rig->cores[index];
    const Reply *replies;
    size_t count = memory_receive(rig->memory, worker, index, end, &replies);
    Cycle now = rig->now;
    fake_core_send(rig, worker, core, now, end);
    for (size_t i = 0; i < count; i++) {
        const Reply *reply = &replies[i];
        assert_true(reply->label.tag < core->sent);
        const Scripted *request = &core->script.items[reply->label.tag];
        assert_true(reply->label.account == request->account && reply->time >= now && reply->time < end &&
                    reply->time >= request->time + config_window(&rig->config) &&
                    core->answered.items[reply->label.tag] == NEVER);
        now = core->answered.items[reply->label.tag] = reply->time;
        rig->last_reply = max_u64(rig->last_reply, now);
        core->received++;
        fake_core_send(rig, worker, core, now, end);
    }
}

static inline const MemoryWorker *rig_worker(Rig *rig)
{
    return &rig->workers[rig->shuffle ? next_random(&rig->shuffle) % RIG_WORKERS : 0];
}

/* Runs until nothing is left to do, skipping idle time, and checks that every request was answered. */
static inline void rig_run(Rig *rig)
{
    MemorySystem *memory = rig_memory(rig);
    unsigned cores = (unsigned)rig->config.core_count;
    for (;; rig->windows++) {
        const Cycle *reply_times = memory_reply_times(memory);
        Cycle wake[RIG_CORES], start = memory_next_work(memory);
        for (unsigned core = 0; core < cores; core++) {
            wake[core] = min_u64(reply_times[core], fake_core_next_send(rig, &rig->cores[core]));
            start = min_u64(start, wake[core]);
        }
        if (start == NEVER)
            break;
        rig->now = max_u64(rig->now, start);
        Cycle window = config_window(&rig->config);
        Cycle end = rig->now + window - (rig->shuffle ? next_random(&rig->shuffle) % window : 0);
        unsigned first = rig->shuffle ? (unsigned)next_random(&rig->shuffle) % 1000 : 0;

        for (unsigned i = 0; i < cores; i++)
            if (wake[(first + i) % cores] < end)
                fake_core_run(rig, rig_worker(rig), (first + i) % cores, end);
        uint16_t due[1024];
        unsigned due_count = memory_due_partitions(memory, end, due);
        for (unsigned i = 0; i < due_count; i++)
            memory_run_partition(memory, rig_worker(rig), due[(first + i) % due_count], end);
        rig->now = end;
    }
    for (unsigned core = 0; core < cores; core++)
        assert_int_equal(rig->cores[core].received, rig->cores[core].script.count);
}
