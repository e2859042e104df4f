/* An L2 slice's tags, MSHRs and timing; l2.h has the rules. */
#include "timing/memory/l2.h"

#include <stdlib.h>

enum { ALL_SECTORS = (1 << LINE_SECTORS) - 1, SECTOR_WORDS = SECTOR_BYTES / 4 };

void l2_init(L2Slice *slice, const Config *config, unsigned index, uint8_t index_in_partition, L2Links links)
{
    *slice = (L2Slice){.next_serve = NEVER,
                       .config = config,
                       .map = address_map(config),
                       .index = index,
                       .index_in_partition = index_in_partition,
                       .links = links};
    LIST_PUSH(slice->mshrs, (L2Mshr){0});
    LIST_PUSH(slice->waiters, (L2Waiter){0});
}

/* Tags are made on first use, so that a short run pays only for the slices that it reaches. */
static void ensure_tags(L2Slice *slice)
{
    if (LIKELY(slice->lines))
        return;
    const Config *config = slice->config;
    uint64_t slices = config->dram_channels * config->l2_slices_per_channel;
    tags_init(&slice->tags, config->l2_size / LINE_BYTES / slices, (unsigned)config->l2_ways,
              (Indexing)config->l2_indexing);
    slice->lines = tags_allocate_state(&slice->tags, sizeof *slice->lines);
    slice->replacer = replacer_create(config, 2, slice->index, &slice->tags);
}

void l2_free(L2Slice *slice)
{
    tags_free_state(&slice->tags, slice->lines, sizeof *slice->lines);
    tags_free(&slice->tags);
    replacer_destroy(slice->replacer);
    free(slice->requests.storage);
    free(slice->far_reads.storage);
    free(slice->mshrs.items);
    free(slice->waiters.items);
}

static bool wants_copy(const Packet *packet) { return packet->is_far & (packet->kind == PACKET_READ); }
static uint64_t key_of(const L2Slice *slice, uint64_t line, bool is_copy)
{
    return 2 * map_channel_line(&slice->map, line) + is_copy;
}
static uint64_t channel_line_in(const L2Slice *slice, int slot) { return tags_line(&slice->tags, slot) / 2; }

/* The slice holds one of each slices_per_channel consecutive lines of its channel. */
static uint32_t set_of(const L2Slice *slice, uint64_t key)
{
    uint32_t slices = slice->map.slices_per_channel;
    return tags_set(&slice->tags, slices == 1 ? key / 2 : key / 2 / slices);
}

static unsigned sectors_within(uint32_t words)
{
    unsigned sectors = 0;
    for (unsigned sector = 0; sector < LINE_SECTORS; sector++)
        sectors |= (unsigned)((uint8_t)(words >> sector * SECTOR_WORDS) == UINT8_MAX) << sector;
    return sectors;
}

/* A part of a sector is merged with the rest. A run of such updates to one line looks its tag up once. */
static Cycle merge_cycles(const L2Slice *slice, const Packet *packet)
{
    Cycle cycles = sector_count(packet->sectors & ~packet->whole_sectors) * slice->config->l2_merge_interval;
    return cycles - (cycles && packet->line == slice->last_updated);
}

/* The cycles that a request holds the slice before its data passes the port. */
static Cycle lanes_delay(const L2Slice *slice, const Packet *packet)
{
    const Config *config = slice->config;
    if (packet->kind == PACKET_READ)
        return 0;
    Cycle held = merge_cycles(slice, packet);
    if (packet->kind == PACKET_ATOMIC) {
        Cycle in_series = max_u64(packet->atomic_depth, 1) * config->l2_atomic_interval;
        return max_u64(held, max_u64(sector_count(packet->sectors), in_series)) - 1;
    }
    if (config->l2_write_rate)
        held = max_u64(held, divide_up(packet->write_lanes, config->l2_write_rate));
    return held ? held - min_u64(held, divide_up(sector_bytes(packet->sectors), config->l2_width)) : 0;
}

static void schedule_first_request(L2Slice *slice)
{
    bool is_far_first =
        !QUEUE_EMPTY(slice->far_reads) &&
        (QUEUE_EMPTY(slice->requests) ||
         slice->far_reads.first->time <= max_u64(slice->requests.first->time, slice->port.free));
    slice->serving = is_far_first ? &slice->far_reads : &slice->requests;
    const Packet *first = slice->serving->first;
    slice->next_serve = QUEUE_EMPTY(*slice->serving)
                            ? NEVER
                            : max_u64(first->time, slice->port.free) + lanes_delay(slice, first);
}

/* Between two visits to a slice the host's cache has lost most of it. Asking for a whole window's state at
 * once overlaps those misses, which would otherwise be most of the L2's cost. */
static void prefetch_lines(const L2Slice *slice, const Packet *first, const Packet *end)
{
    for (const Packet *packet = first; packet < end; packet++) {
        uint64_t key = key_of(slice, packet->line, wants_copy(packet));
        int slot = tags_guess(&slice->tags, set_of(slice, key), key);
        warm(&slice->tags.keys[slot]);
        warm(&slice->lines[slot]);
    }
}

void l2_prefetch_fill(const L2Slice *slice, const DramFill *fill)
{
    const L2Mshr *mshr = &slice->mshrs.items[fill->client.mshr];
    const L2Waiter *waiter = &slice->waiters.items[mshr->first_waiter];
    warm(&waiter->packet);
    warm(&waiter->missing);
    warm(&slice->lines[mshr->slot]);
}

void l2_receive(L2Slice *slice, const MemoryWorker *worker, Crossbar *requests, Cycle end)
{
    size_t backlog = QUEUE_LENGTH(slice->requests);
    crossbar_receive(requests, worker, slice->index, end, &slice->requests);
    if (QUEUE_LENGTH(slice->requests) == backlog)
        return;
    ensure_tags(slice);
    prefetch_lines(slice, slice->requests.first + backlog, slice->requests.end);
    if (!backlog && QUEUE_EMPTY(slice->far_reads))
        schedule_first_request(slice);
}

static void reply(L2Slice *slice, const MemoryWorker *worker, const Packet *packet, Cycle now)
{
    const Config *config = slice->config;
    if (packet->fills_copy) {
        DramClient client = {packet->facing_mshr, slice->links.facing->index_in_partition};
        QUEUE_PUSH(*slice->links.crossing,
                   (DramFill){now + config->l2_side_latency, client, packet->sectors});
        return;
    }
    crossbar_send(slice->links.replies, worker, slice->index, packet->core, packet, now + config->l2_latency);
}

/* It takes its turn there at once: the whole of l2.side_latency is paid on the way back. */
static void ask_home(L2Slice *slice, const Packet *packet, unsigned sectors, uint32_t mshr, Cycle now)
{
    L2Slice *home = slice->links.facing;
    ensure_tags(home);
    Packet read = {.time = now,
                   .line = packet->line,
                   .facing_mshr = mshr,
                   .kind = PACKET_READ,
                   .sectors = (uint8_t)sectors,
                   .account = packet->account,
                   .fills_copy = true};
    QUEUE_PUSH(home->far_reads, read);
    if (home->state == L2_RUNNING && QUEUE_LENGTH(home->far_reads) == 1 &&
        (QUEUE_EMPTY(home->requests) || home->requests.first->time > now))
        schedule_first_request(home);
}

static void drop_copy(const L2Slice *slice, uint64_t home_key, unsigned sectors)
{
    L2Slice *facing = slice->links.facing;
    int slot = tags_find(&facing->tags, set_of(facing, home_key + 1), home_key + 1);
    if (slot != NO_SLOT)
        facing->lines[slot].valid &= ~sectors;
}

static uint32_t take_mshr(L2Slice *slice, int slot, bool is_for_copy)
{
    slice->mshrs_counted += !is_for_copy;
    if (!slice->free_mshr) {
        slice->free_mshr = (uint32_t)slice->mshrs.count;
        LIST_PUSH(slice->mshrs, (L2Mshr){0});
    }
    uint32_t index = slice->free_mshr;
    slice->free_mshr = slice->mshrs.items[index].next_free;
    slice->mshrs.items[index] = (L2Mshr){.slot = (uint32_t)slot, .is_for_copy = is_for_copy};
    return index;
}

static void append_waiter(L2Slice *slice, L2Mshr *mshr, uint32_t index)
{
    slice->waiters.items[index].next = 0;
    *(mshr->first_waiter ? &slice->waiters.items[mshr->last_waiter].next : &mshr->first_waiter) = index;
    mshr->last_waiter = index;
}

static void add_waiter(L2Slice *slice, L2Mshr *mshr, const Packet *packet, unsigned missing)
{
    if (!slice->free_waiter) {
        slice->free_waiter = (uint32_t)slice->waiters.count;
        LIST_PUSH(slice->waiters, (L2Waiter){0});
    }
    uint32_t index = slice->free_waiter;
    L2Waiter *waiter = &slice->waiters.items[index];
    slice->free_waiter = waiter->next;
    waiter->packet = *packet;
    waiter->missing = (uint8_t)missing;
    append_waiter(slice, mshr, index);
}

static void wait_for_fill(L2Slice *slice, const MemoryWorker *worker, const Packet *packet, int slot,
                          unsigned missing, Cycle now)
{
    L2Line *line = &slice->lines[slot];
    if (!line->mshr)
        line->mshr = take_mshr(slice, slot, wants_copy(packet));
    L2Mshr *mshr = &slice->mshrs.items[line->mshr];
    unsigned to_fetch = missing & ~mshr->pending;
    if (to_fetch && mshr->is_for_copy) {
        Counters *counters = worker->accounts[packet->account];
        counters->l2_far_reads += sector_count(to_fetch);
        counters->l2_read_misses -= sector_count(to_fetch); /* its home counts them */
        ask_home(slice, packet, to_fetch, line->mshr, now);
    } else if (to_fetch) {
        dram_request(slice->links.dram, worker, now, DRAM_READ, channel_line_in(slice, slot), to_fetch,
                     packet->account, (DramClient){line->mshr, slice->index_in_partition});
    }
    mshr->pending |= to_fetch;
    add_waiter(slice, mshr, packet, missing);
}

/* DRAM takes whole sectors, so an incomplete one is read first, unless it is on its way already. */
static void write_back(L2Slice *slice, const MemoryWorker *worker, int slot, unsigned account, Cycle now)
{
    const L2Line *line = &slice->lines[slot];
    uint64_t channel_line = channel_line_in(slice, slot);
    DramClient nobody = {.slice = DRAM_NOBODY};
    unsigned incomplete = line->dirty & ~line->valid & ~slice->mshrs.items[line->mshr].pending;
    if (incomplete)
        dram_request(slice->links.dram, worker, now, DRAM_READ, channel_line, incomplete, account, nobody);
    dram_request(slice->links.dram, worker, now, DRAM_WRITE, channel_line, line->dirty, account, nobody);
    worker->accounts[account]->l2_writebacks += sector_count(line->dirty);
}

static void replace(L2Slice *slice, int slot, uint64_t key)
{
    tags_place(&slice->tags, slot, key);
    slice->lines[slot] = (L2Line){0};
}

/* What keeps a request from using `slot`, which holds its line or else its victim. */
static L2State obstacle(const L2Slice *slice, const Packet *packet, int slot, bool present)
{
    const L2Line *line = &slice->lines[slot];
    if (slice->mshrs_counted == slice->config->l2_mshrs && packet->kind != PACKET_WRITE &&
        !wants_copy(packet) && (!present || (packet->sectors & ~line->valid && !line->mshr)))
        return L2_NEEDS_MSHR;
    if (!dram_takes_write(slice->links.dram) && !present && line->dirty)
        return L2_NEEDS_WRITEBACK;
    return L2_RUNNING;
}

/* Updates the line and the counters, and returns the sectors that the request must wait for. */
static unsigned access_line(L2Line *line, const Packet *packet, Counters *counters)
{
    unsigned absent = packet->sectors & ~line->valid, present = packet->sectors & line->valid;
    switch ((PacketKind)packet->kind) {
    case PACKET_READ:
        line->is_copied |= packet->fills_copy;
        counters->l2_read_hits += sector_count(present);
        counters->l2_read_misses += sector_count(absent);
        break;
    case PACKET_WRITE:
        counters->l2_write_hits += sector_count(present);
        counters->l2_write_misses += sector_count(absent);
        line->words |= packet->whole_words;
        line->valid |= packet->whole_sectors | sectors_within(line->words);
        line->dirty |= packet->sectors;
        return 0;
    case PACKET_ATOMIC:
        counters->l2_atomics += sector_count(packet->sectors);
        line->dirty |= packet->sectors;
        break;
    }
    return absent;
}

static CacheEvent event_of(const Packet *packet, Cycle now, Counters *counters)
{
    static const HeddleAccessKind kinds[] = {
        [PACKET_READ] = HEDDLE_READ, [PACKET_WRITE] = HEDDLE_WRITE, [PACKET_ATOMIC] = HEDDLE_ATOMIC};
    return (CacheEvent){packet->line, kinds[packet->kind], now, counters};
}

void l2_serve(L2Slice *slice, const MemoryWorker *worker)
{
    Cycle now = slice->next_serve;
    const Packet *packet = slice->serving->first;
    Counters *counters = worker->accounts[packet->account];
    uint64_t key = key_of(slice, packet->line, wants_copy(packet));
    uint32_t set = set_of(slice, key);
    int slot = tags_find(&slice->tags, set, key);
    bool present = slot != NO_SLOT;
    if (!present)
        slot = UNLIKELY(slice->replacer)
                   ? replacer_victim(slice->replacer, set, event_of(packet, now, counters))
                   : tags_victim(&slice->tags, set);

    L2State state = obstacle(slice, packet, slot, present);
    if (state != L2_RUNNING) {
        if (state != slice->state)
            ++*(state == L2_NEEDS_MSHR ? &counters->l2_mshr_waits : &counters->l2_writeback_waits);
        slice->state = state;
        slice->next_serve = NEVER;
        return;
    }
    slice->state = L2_RUNNING;

    if (!present) {
        if (slice->lines[slot].dirty)
            write_back(slice, worker, slot, packet->account, now);
        replace(slice, slot, key);
    }
    tags_touch(&slice->tags, slot);
    if (UNLIKELY(slice->replacer))
        replacer_use(slice->replacer, slot, present, event_of(packet, now, counters));
    if (slice->lines[slot].is_copied &&
        (packet->kind == PACKET_ATOMIC || (packet->kind == PACKET_WRITE && !packet->is_far)))
        drop_copy(slice, key, packet->sectors);
    unsigned missing = access_line(&slice->lines[slot], packet, counters);
    if (missing)
        wait_for_fill(slice, worker, packet, slot, missing, now);
    else
        reply(slice, worker, packet, now);

    /* An atomic's sectors have had their cycles already. */
    uint32_t bytes = packet->kind == PACKET_ATOMIC ? 0 : sector_bytes(packet->sectors);
    port_reserve(&slice->port, (uint32_t)slice->config->l2_width, now, bytes);
    counters->l2_busy_cycles += lanes_delay(slice, packet) + slice->port.free - now;
    slice->last_updated = packet->kind == PACKET_READ ? slice->last_updated : packet->line;
    slice->serving->first++;
    schedule_first_request(slice);
}

void l2_fill(L2Slice *slice, const MemoryWorker *worker, const DramFill *fill)
{
    L2Mshr *mshr = &slice->mshrs.items[fill->client.mshr];
    mshr->pending &= ~fill->sectors;

    uint32_t next = mshr->first_waiter;
    mshr->first_waiter = 0;
    for (uint32_t index; (index = next);) {
        L2Waiter *waiter = &slice->waiters.items[index];
        next = waiter->next;
        waiter->missing &= ~fill->sectors;
        if (waiter->missing) {
            append_waiter(slice, mshr, index);
        } else {
            reply(slice, worker, &waiter->packet, fill->time);
            waiter->next = slice->free_waiter;
            slice->free_waiter = index;
        }
    }

    L2Line *line = &slice->lines[mshr->slot];
    if (line->mshr == fill->client.mshr) {
        line->valid |= fill->sectors;
        line->mshr = mshr->pending ? line->mshr : 0;
    }
    if (!mshr->pending) {
        mshr->next_free = slice->free_mshr;
        slice->free_mshr = fill->client.mshr;
        slice->mshrs_counted -= !mshr->is_for_copy;
        l2_unblock(slice, L2_NEEDS_MSHR, fill->time);
    }
}

/* Makes the line the most recently used, in no time and at no cost to DRAM. */
static L2Line *bring_in(L2Slice *slice, uint64_t line, bool is_copy, HeddleAccessKind kind)
{
    ensure_tags(slice);
    uint64_t key = key_of(slice, line, is_copy);
    uint32_t set = set_of(slice, key);
    int slot = tags_find(&slice->tags, set, key);
    bool present = slot != NO_SLOT;
    CacheEvent event = {.line = line, .kind = kind};
    if (!present) {
        slot =
            slice->replacer ? replacer_victim(slice->replacer, set, event) : tags_victim(&slice->tags, set);
        replace(slice, slot, key);
    }
    if (slice->replacer)
        replacer_use(slice->replacer, slot, present, event);
    tags_touch(&slice->tags, slot);
    return &slice->lines[slot];
}

void l2_preload(L2Slice *slice, uint64_t line, unsigned sectors)
{
    L2Line *home = bring_in(slice, line, false, HEDDLE_HOST_COPY);
    if (home->is_copied)
        drop_copy(slice, key_of(slice, line, false), sectors);
    home->valid |= sectors;
    home->dirty &= ~sectors;
}

void l2_warm(L2Slice *slice, LineUse use, unsigned far_side)
{
    unsigned far_reads = far_side < MAX_SIDES ? use.read >> far_side * LINE_SECTORS & ALL_SECTORS : 0;
    unsigned near_reads =
        (far_side < MAX_SIDES ? use.read >> !far_side * LINE_SECTORS : use.read | use.read >> LINE_SECTORS) &
        ALL_SECTORS;
    unsigned written = use.dirtied | use.cleaned, at_home = near_reads | written;
    if (far_reads && !at_home) {
        L2Line *copy = bring_in(slice->links.facing, use.line, true, HEDDLE_READ);
        if (!(far_reads & ~copy->valid))
            return;
    }
    L2Line *home = bring_in(slice, use.line, false,
                            use.dirtied   ? HEDDLE_WRITE
                            : use.cleaned ? HEDDLE_HOST_COPY
                                          : HEDDLE_READ);
    if (home->is_copied && written)
        drop_copy(slice, key_of(slice, use.line, false), use.stale >> far_side * LINE_SECTORS & ALL_SECTORS);
    home->valid |= at_home | far_reads;
    home->dirty = (home->dirty & ~use.cleaned) | use.dirtied;
    home->is_copied |= far_reads != 0;
    if (far_reads)
        bring_in(slice->links.facing, use.line, true, HEDDLE_READ)->valid |= far_reads;
}
