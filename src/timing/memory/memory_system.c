/* Joins the crossbar, the L2 slices and the DRAM channels, and runs each partition's events in order of time.
 * Within a cycle fills come first, then slices by number, then the DRAM scheduler. */
#include "timing/memory/memory_system.h"

#include "timing/memory/l2.h"

typedef struct {
    _Alignas(HOST_CACHE_LINE) ReplyQueue replies; /* past the core's port, but not yet given to it */
} CoreEnd;

typedef struct {
    _Alignas(HOST_CACHE_LINE) Dram drams[MAX_SIDES];
    FillQueue crossing; /* copies on their way from one side to the other */
    L2Slice *slices;
    unsigned sides, slice_count;
} Partition;

struct MemorySystem {
    Config config;
    HugePool *pool;
    AddressMap map;
    unsigned slice_count, partition_count;
    Crossbar requests, replies;
    CoreEnd *cores;
    Partition *partitions;
    L2Slice *slices;
};

static void init_partition(MemorySystem *memory, Partition *partition, unsigned channel)
{
    unsigned per_side = memory->map.slices_per_channel.value, first = channel * per_side;
    partition->sides = (unsigned)min_u64(memory->map.sides, memory->map.channels.value - channel);
    partition->slice_count = partition->sides * per_side;
    partition->slices = &memory->slices[first];
    for (unsigned side = 0; side < partition->sides; side++)
        dram_init(&partition->drams[side], &memory->config, channel + side, memory->pool);
    for (unsigned i = 0; i < partition->slice_count; i++) {
        L2Links links = {.pool = memory->pool,
                         .dram = &partition->drams[i / per_side],
                         .replies = &memory->replies,
                         .facing = &partition->slices[(i + per_side) % partition->slice_count],
                         .crossing = &partition->crossing};
        l2_init(&partition->slices[i], &memory->config, first + i, (uint8_t)i, links);
    }
}

MemorySystem *memory_create(const Config *config, unsigned workers, HugePool *pool)
{
    MemorySystem *memory = huge_pool_take(pool, sizeof *memory);
    AddressMap map = address_map(config);
    unsigned slice_count = map.channels.value * map.slices_per_channel.value;
    *memory = (MemorySystem){
        .config = *config,
        .pool = pool,
        .map = map,
        .slice_count = slice_count,
        .partition_count = (unsigned)divide_up(map.channels.value, map.sides),
        .cores = huge_pool_take(pool, config->core_count * sizeof(CoreEnd)),
        .partitions = huge_pool_take(pool, map.channels.value * sizeof(Partition)),
        .slices = huge_pool_take(pool, slice_count * sizeof(L2Slice)),
    };
    crossbar_init(&memory->requests, config, TOWARDS_SLICES, workers, pool);
    crossbar_init(&memory->replies, config, TOWARDS_CORES, workers, pool);
    for (unsigned index = 0; index < memory->partition_count; index++)
        init_partition(memory, &memory->partitions[index], index * map.sides);
    return memory;
}

void memory_destroy(MemorySystem *memory)
{
    for (unsigned slice = 0; slice < memory->slice_count; slice++)
        l2_free(&memory->slices[slice]);
    for (unsigned index = 0; index < memory->partition_count; index++)
        for (unsigned side = 0; side < memory->partitions[index].sides; side++)
            dram_free(&memory->partitions[index].drams[side]);
}

void memory_send(MemorySystem *memory, const MemoryWorker *worker, unsigned core, const Packet *packets,
                 size_t count)
{
    const AddressMap map = memory->map;
    Outlet outlet = crossbar_outlet(&memory->requests, worker, core);
    for (const Packet *packet = packets; packet < packets + count; packet++) {
        uint64_t line = packet->line;
        unsigned channel = map_channel(&map, line), crossing = 0;
        if (map.sides > 1) {
            unsigned near = map_near_channel(&map, channel, core);
            bool is_read = packet->payload.kind == PACKET_READ;
            crossing = (near != channel) * (is_read ? ANSWER_FROM_COPY : ANSWER_CROSSES);
            channel = is_read ? near : channel;
        }
        unsigned slice = map_slice(&map, line, channel);
        uint32_t set = map_set(&map, line), bytes = request_bytes(packet->payload);
        Counters *counters = worker->accounts[packet->label.account];
        counters->crossbar_requests++;
        Packet *posted = crossbar_post(&outlet, slice, packet->time, bytes, sizeof(Packet), counters);
        counters->crossbar_request_bytes += bytes;
        posted->label = packet->label;
        posted->label.answer = (uint8_t)(packet->label.answer | crossing);
        posted->place = line | (uint64_t)set << LINE_BITS;
        posted->payload = packet->payload;
    }
}

size_t memory_receive(MemorySystem *memory, const MemoryWorker *worker, unsigned core, Cycle end,
                      const Reply **replies)
{
    ReplyQueue *queue = &memory->cores[core].replies;
    crossbar_receive_replies(&memory->replies, worker, core, end, queue);
    *replies = queue->first;
    queue->first = queue->end;
    while (queue->first != *replies && queue->first[-1].time >= end)
        queue->first--;
    crossbar_sleep(&memory->replies, worker, core, QUEUE_EMPTY(*queue) ? NEVER : queue->first->time);
    return (size_t)(queue->first - *replies);
}

static Cycle first_time(const FillQueue *fills) { return QUEUE_EMPTY(*fills) ? NEVER : fills->first->time; }

/* Runs the partition's events before `horizon`, and returns the time of its next. */
ALWAYS_INLINE Cycle run_events(Partition *partition, unsigned sides, const MemoryWorker *worker,
                               Cycle horizon)
{
    L2Slice *slices = partition->slices;
    Dram *drams = partition->drams;
    for (const Dram *dram = drams; dram < drams + sides; dram++)
        for (const DramFill *fill = dram->fills.first; fill != dram->fills.end && fill->time < horizon;
             fill++)
            l2_prefetch_fill(&slices[fill->client.slice], fill);
    for (;;) {
        L2Slice *slice = slices;
        for (unsigned i = 1; i < partition->slice_count; i++)
            slice = slices[i].next_serve < slice->next_serve ? &slices[i] : slice;
        Dram *dram = drams;
        FillQueue *fills = &dram->fills;
        if (sides > 1) {
            dram += drams[1].next_pick < dram->next_pick;
            fills = first_time(&drams[1].fills) < first_time(fills) ? &drams[1].fills : fills;
            fills = first_time(&partition->crossing) < first_time(fills) ? &partition->crossing : fills;
        }
        Cycle next_fill = first_time(fills);
        Cycle now = min_u64(next_fill, min_u64(slice->next_serve, dram->next_pick));
        if (now >= horizon)
            return now;

        if (now == next_fill) {
            DramFill fill = *fills->first++;
            l2_fill(&slices[fill.client.slice], worker, &fill);
        } else if (now == slice->next_serve) {
            /* A fill that DRAM has yet to pick is a while away. */
            l2_serve(slice, worker,
                     sides > 1 ? now : min_u64(min_u64(next_fill, horizon), now + dram->latency));
        } else {
            dram_pick(dram, worker);
            for (unsigned i = 0; i < partition->slice_count && dram_takes_write(dram); i++)
                l2_unblock(&slices[i], L2_NEEDS_WRITEBACK, now);
        }
    }
}

void memory_run_partition(MemorySystem *memory, const MemoryWorker *worker, unsigned index, Cycle end)
{
    Cycle horizon = end + memory->config.crossbar_latency;
    Partition *partition = &memory->partitions[index];
    for (unsigned i = 0; i < partition->slice_count; i++)
        l2_receive(&partition->slices[i], worker, &memory->requests, horizon);
    Cycle next_event = partition->sides == 1 ? run_events(partition, 1, worker, horizon)
                                             : run_events(partition, MAX_SIDES, worker, horizon);
    for (unsigned i = 0; i < partition->slice_count; i++)
        crossbar_sleep(&memory->requests, worker, partition->slices[i].index, next_event);
}

unsigned memory_due_partitions(MemorySystem *memory, Cycle end, uint16_t *partitions)
{
    const Cycle *wake = crossbar_wake_times(&memory->requests);
    Cycle horizon = end + memory->config.crossbar_latency;
    unsigned count = 0, per_partition = memory->partitions->slice_count;
    for (unsigned index = 0, slice = 0; index < memory->partition_count; index++) {
        bool due = false;
        for (unsigned stop = (unsigned)min_u64(slice + per_partition, memory->slice_count); slice < stop;
             slice++)
            due |= wake[slice] < horizon;
        if (due)
            partitions[count++] = (uint16_t)index;
    }
    return count;
}

const Cycle *memory_reply_times(MemorySystem *memory) { return crossbar_wake_times(&memory->replies); }

Cycle memory_next_work(MemorySystem *memory)
{
    const Cycle *wake = crossbar_wake_times(&memory->requests);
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
        l2_preload(&memory->slices[map_slice(&memory->map, line, map_channel(&memory->map, line))], line,
                   sectors);
        sector = stop;
    }
}

void memory_warm(MemorySystem *memory, LineUse use)
{
    unsigned home = map_channel(&memory->map, use.line), other_side = !(home % 2);
    bool has_copy = map_near_channel(&memory->map, home, other_side) != home;
    l2_warm(&memory->slices[map_slice(&memory->map, use.line, home)], use, has_copy ? other_side : MAX_SIDES);
}
