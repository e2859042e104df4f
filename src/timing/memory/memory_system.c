/* Joins the crossbar, the L2 slices and the DRAM channels, and runs each partition's events in order of time.
 * Within a cycle fills come first, then slices by number, then the DRAM scheduler. */
#include "timing/memory/memory_system.h"

#include "timing/memory/l2.h"

#include <stdlib.h>

typedef struct {
    _Alignas(HOST_CACHE_LINE) PacketQueue replies; /* past the core's port, but not yet given to it */
} CoreEnd;

typedef struct {
    _Alignas(HOST_CACHE_LINE) Dram dram;
    L2Slice *slices;
} Partition;

struct MemorySystem {
    Config config;
    AddressMap map;
    unsigned slice_count;
    Crossbar *requests, *replies;
    CoreEnd *cores;
    Partition *partitions;
    L2Slice *slices;
};

MemorySystem *memory_create(const Config *config, unsigned workers)
{
    MemorySystem *memory = allocate_aligned(sizeof *memory);
    AddressMap map = address_map(config);
    unsigned slice_count = map.channels * map.slices_per_channel;
    *memory = (MemorySystem){
        .config = *config,
        .map = map,
        .slice_count = slice_count,
        .requests = crossbar_create(config, TOWARDS_SLICES, workers),
        .replies = crossbar_create(config, TOWARDS_CORES, workers),
        .cores = allocate_aligned(config->core_count * sizeof(CoreEnd)),
        .partitions = allocate_aligned(map.channels * sizeof(Partition)),
        .slices = allocate_aligned(slice_count * sizeof(L2Slice)),
    };
    for (unsigned channel = 0; channel < map.channels; channel++) {
        Partition *partition = &memory->partitions[channel];
        unsigned first = channel * map.slices_per_channel;
        dram_init(&partition->dram, &memory->config);
        partition->slices = &memory->slices[first];
        for (unsigned i = 0; i < map.slices_per_channel; i++)
            l2_init(&partition->slices[i], &memory->config, first + i, &partition->dram, memory->replies);
    }
    return memory;
}

void memory_destroy(MemorySystem *memory)
{
    for (unsigned slice = 0; slice < memory->slice_count; slice++)
        l2_free(&memory->slices[slice]);
    for (unsigned channel = 0; channel < memory->map.channels; channel++)
        dram_free(&memory->partitions[channel].dram);
    for (unsigned core = 0; core < memory->config.core_count; core++)
        free(memory->cores[core].replies.storage);
    crossbar_destroy(memory->requests);
    crossbar_destroy(memory->replies);
    free(memory->cores);
    free(memory->partitions);
    free(memory->slices);
    free(memory);
}

void memory_send(MemorySystem *memory, const MemoryWorker *worker, const Packet *packet)
{
    unsigned slice = map_slice(&memory->map, packet->line);
    crossbar_send(memory->requests, worker, packet->core, slice, packet, packet->time);
}

size_t memory_receive(MemorySystem *memory, const MemoryWorker *worker, unsigned core, Cycle end,
                      const Packet **replies)
{
    PacketQueue *queue = &memory->cores[core].replies;
    crossbar_receive(memory->replies, worker, core, end, queue);
    *replies = queue->first;
    while (!QUEUE_EMPTY(*queue) && queue->first->time < end)
        queue->first++;
    crossbar_sleep(memory->replies, worker, core, QUEUE_EMPTY(*queue) ? NEVER : queue->first->time);
    return (size_t)(queue->first - *replies);
}

/* Runs the partition's events before `horizon`, and returns the time of its next. */
static Cycle run_events(Partition *partition, unsigned slice_count, const MemoryWorker *worker, Cycle horizon)
{
    Dram *dram = &partition->dram;
    L2Slice *slices = partition->slices;
    for (const DramFill *fill = dram->fills.first; fill != dram->fills.end && fill->time < horizon; fill++)
        l2_prefetch_fill(&slices[fill->client.slice], fill);
    for (;;) {
        L2Slice *slice = slices;
        for (unsigned i = 1; i < slice_count; i++)
            slice = slices[i].next_serve < slice->next_serve ? &slices[i] : slice;
        Cycle next_fill = QUEUE_EMPTY(dram->fills) ? NEVER : dram->fills.first->time;
        Cycle now = min_u64(next_fill, min_u64(slice->next_serve, dram->next_pick));
        if (now >= horizon)
            return now;

        if (now == next_fill) {
            const DramFill *fill = dram->fills.first++;
            l2_fill(&slices[fill->client.slice], worker, fill);
        } else if (now == slice->next_serve) {
            l2_serve(slice, worker);
        } else {
            dram_pick(dram, worker);
            for (unsigned i = 0; i < slice_count && dram_takes_write(dram); i++)
                l2_unblock(&slices[i], L2_NEEDS_WRITEBACK, now);
        }
    }
}

void memory_run_partition(MemorySystem *memory, const MemoryWorker *worker, unsigned partition, Cycle end)
{
    Cycle horizon = end + memory->config.crossbar_latency;
    unsigned slice_count = memory->map.slices_per_channel;
    L2Slice *slices = memory->partitions[partition].slices;
    for (unsigned i = 0; i < slice_count; i++)
        l2_receive(&slices[i], worker, memory->requests, horizon);
    Cycle next_event = run_events(&memory->partitions[partition], slice_count, worker, horizon);
    for (unsigned i = 0; i < slice_count; i++)
        crossbar_sleep(memory->requests, worker, slices[i].index, next_event);
}

unsigned memory_due_partitions(MemorySystem *memory, Cycle end, uint16_t *partitions)
{
    const Cycle *wake = crossbar_wake_times(memory->requests);
    Cycle horizon = end + memory->config.crossbar_latency;
    unsigned count = 0;
    for (unsigned channel = 0; channel < memory->map.channels; channel++) {
        bool due = false;
        for (unsigned i = 0; i < memory->map.slices_per_channel; i++)
            due |= *wake++ < horizon;
        if (due)
            partitions[count++] = (uint16_t)channel;
    }
    return count;
}

const Cycle *memory_reply_times(MemorySystem *memory) { return crossbar_wake_times(memory->replies); }

Cycle memory_next_work(MemorySystem *memory)
{
    const Cycle *wake = crossbar_wake_times(memory->requests);
    Cycle next = NEVER;
    for (unsigned slice = 0; slice < memory->slice_count; slice++)
        next = min_u64(next, wake[slice]);
    return next == NEVER ? NEVER : next - memory->config.crossbar_latency;
}

void memory_note_write(MemorySystem *memory, Address address, uint64_t size)
{
    if (!size)
        return;
    /* The tail of a copy that is larger than the L2 would evict all that came before it. */
    uint64_t first = (address + size - min_u64(size, memory->config.l2_size)) / SECTOR_BYTES;
    uint64_t end = divide_up(address + size, SECTOR_BYTES);
    for (uint64_t sector = first; sector < end;) {
        uint64_t line = sector / LINE_SECTORS, stop = min_u64(end, (line + 1) * LINE_SECTORS);
        unsigned sectors = (unsigned)low_bits((unsigned)(stop - sector)) << sector % LINE_SECTORS;
        l2_preload(&memory->slices[map_slice(&memory->map, line)], line, sectors);
        sector = stop;
    }
}
