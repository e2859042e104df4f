/* An L2 slice's tags, MSHRs and timing; l2.h has the rules. */
#include "timing/memory/l2.h"

#include "base/host_cache.h"

void l2_init(L2Slice *slice, const Config *config, unsigned index, uint8_t index_in_partition, L2Links links)
{
    *slice = (L2Slice){.next_serve = NEVER,
                       .port = port_of_width(config->l2_width),
                       .config = config,
                       .map = address_map(config),
                       .index = index,
                       .index_in_partition = index_in_partition,
                       .links = links};
    *POOLED_APPEND(slice->links.pool, slice->mshrs) = (L2Mshr){0};
    *POOLED_APPEND(slice->links.pool, slice->waiters) = (L2Waiter){0};
}

/* Tags are made on first use, so that a short run pays only for the slices that it reaches. */
static void ensure_tags(L2Slice *slice)
{
    if (LIKELY(slice->tags.tags))
        return;
    const Config *config = slice->config;
    tags_init(&slice->tags, slice_lines(config), (unsigned)config->l2_ways, (Indexing)config->l2_indexing,
              slice->links.pool);
    slice->replacer = replacer_create(config, 2, slice->index, &slice->tags);
}

void l2_free(L2Slice *slice) { replacer_destroy(slice->replacer); }

static bool wants_copy(const Packet *packet) { return packet->label.answer & ANSWER_FROM_COPY; }

ALWAYS_INLINE uint64_t key_of(uint64_t line, bool is_copy) { return 2 * line + is_copy; }

static uint64_t line_in(const Tag *tag) { return (uint64_t)tag->key / 2; }

/* A part of a sector is merged with the rest. A run of such updates to one line looks its tag up once. */
ALWAYS_INLINE Cycle merge_cycles(const L2Slice *slice, const Packet *packet)
{
    Cycle cycles = sector_count(packet->payload.sectors & ~packet->payload.whole_sectors) *
                   slice->config->l2_merge_interval;
    return cycles - ((cycles != 0) & (packet->line == slice->last_updated));
}

/* The cycles that a write or an atomic holds the slice before its data passes the port. */
ALWAYS_INLINE Cycle update_delay(const L2Slice *slice, const Packet *packet)
{
    const Config *config = slice->config;
    const Payload *payload = &packet->payload;
    Cycle held = merge_cycles(slice, packet);
    if (payload->kind == PACKET_ATOMIC) {
        Cycle in_series = max_u64(payload->lanes, 1) * config->l2_atomic_interval;
        return max_u64(held, max_u64(sector_count(payload->sectors), in_series)) - 1;
    }
    if (config->l2_write_rate)
        held = max_u64(held, divide_up(payload->lanes, config->l2_write_rate));
    return held -
           min_u64(held, port_cycles(&slice->port, sector_bytes(payload->sectors) + slice->port.width - 1));
}

ALWAYS_INLINE void schedule_first_request(L2Slice *slice)
{
    PacketQueue *queue = &slice->requests;
    if (!QUEUE_EMPTY(slice->far_reads) &&
        (QUEUE_EMPTY(*queue) ||
         slice->far_reads.first->time <= max_u64(queue->first->time, slice->port.free)))
        queue = &slice->far_reads;
    slice->serving = queue;
    if (QUEUE_EMPTY(*queue)) {
        slice->next_serve = NEVER;
        return;
    }
    const Packet *first = queue->first;
    Cycle delay = slice->delay = first->payload.kind == PACKET_READ ? 0 : update_delay(slice, first);
    slice->next_serve = max_u64(first->time, slice->port.free) + delay;
}

/* Between two visits to a slice the host's cache has lost most of it. Asking for a whole window's state at
 * once overlaps those misses, which would otherwise be most of the L2's cost. */
static void prefetch_tags(const L2Slice *slice, const Packet *first, const Packet *end)
{
    for (const Packet *packet = first; packet < end; packet++) {
        uint64_t key = key_of(packet->line, wants_copy(packet));
        touch(tags_guess(tags_set(&slice->tags, packet->set), key));
    }
}

void l2_prefetch_fill(const L2Slice *slice, const DramFill *fill)
{
    const L2Mshr *mshr = &slice->mshrs.items[fill->client.mshr];
    warm(&slice->waiters.items[mshr->first_waiter]);
    warm(mshr->tag);
}

void l2_receive(L2Slice *slice, const MemoryWorker *worker, Crossbar *requests, Cycle end)
{
    slice->replies = crossbar_outlet(slice->links.replies, worker, slice->index);
    size_t backlog = QUEUE_LENGTH(slice->requests);
    crossbar_receive_requests(requests, worker, slice->index, end, &slice->requests);
    if (QUEUE_LENGTH(slice->requests) == backlog)
        return;
    ensure_tags(slice);
    warm(&slice->mshrs.items[slice->free_mshr]);
    warm(&slice->waiters.items[slice->free_waiter]);
    prefetch_tags(slice, slice->requests.first + backlog, slice->requests.end);
    if (!backlog && QUEUE_EMPTY(slice->far_reads))
        schedule_first_request(slice);
}

ALWAYS_INLINE void reply(L2Slice *slice, const MemoryWorker *worker, Label label, Cycle now)
{
    const Config *config = slice->config;
    if (label.answer & ANSWER_TO_COPY) {
        DramClient client = {label.tag, slice->links.facing->index_in_partition};
        QUEUE_PUSH(slice->links.pool, *slice->links.crossing,
                   (DramFill){now + config->l2_side_latency, client, label.answer & ALL_SECTORS});
        return;
    }
    Counters *counters = worker->accounts[label.account];
    uint32_t bytes = reply_bytes(label);
    counters->crossbar_reply_bytes += bytes;
    Reply *answer = crossbar_post(&slice->replies, label.sender, now + config->l2_latency, bytes,
                                  sizeof(Reply), counters);
    answer->label = label;
    answer->label.sender = (uint16_t)slice->index;
}

/* It takes its turn there at once: the whole of l2.side_latency is paid on the way back. */
static void ask_home(L2Slice *slice, const Packet *packet, unsigned sectors, uint32_t mshr, Cycle now)
{
    L2Slice *home = slice->links.facing;
    ensure_tags(home);
    QUEUE_PUSH(slice->links.pool, home->far_reads,
               (Packet){.time = now,
                        .label = {.tag = mshr,
                                  .account = packet->label.account,
                                  .answer = (uint8_t)(sectors | ANSWER_TO_COPY)},
                        .line = packet->line,
                        .set = packet->set,
                        .payload = {.kind = PACKET_READ, .sectors = (uint8_t)sectors}});
    if (home->state == L2_RUNNING && QUEUE_LENGTH(home->far_reads) == 1 &&
        (QUEUE_EMPTY(home->requests) || home->requests.first->time > now))
        schedule_first_request(home);
}

static void drop_copy(const L2Slice *slice, uint64_t home_key, unsigned sectors)
{
    const L2Slice *facing = slice->links.facing;
    Set set = tags_set(&facing->tags, map_set(&facing->map, home_key / 2));
    int way = tags_find(&facing->tags, set, home_key + 1);
    if (way != NO_WAY)
        set.ways[way].valid &= ~sectors;
}

static uint32_t take_mshr(L2Slice *slice, Tag *tag, bool is_for_copy)
{
    slice->mshrs_counted += !is_for_copy;
    if (!slice->free_mshr) {
        slice->free_mshr = (uint32_t)slice->mshrs.count;
        *POOLED_APPEND(slice->links.pool, slice->mshrs) = (L2Mshr){0};
    }
    uint32_t index = slice->free_mshr;
    slice->free_mshr = slice->mshrs.items[index].next_free;
    warm(&slice->mshrs.items[slice->free_mshr]);
    slice->mshrs.items[index] = (L2Mshr){.tag = tag, .is_for_copy = is_for_copy};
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
        *POOLED_APPEND(slice->links.pool, slice->waiters) = (L2Waiter){0};
    }
    uint32_t index = slice->free_waiter;
    L2Waiter *waiter = &slice->waiters.items[index];
    slice->free_waiter = waiter->next;
    warm(&slice->waiters.items[slice->free_waiter]);
    waiter->label = packet->label;
    waiter->missing = (uint8_t)missing;
    append_waiter(slice, mshr, index);
}

static void wait_for_fill(L2Slice *slice, const MemoryWorker *worker, const Packet *packet, Tag *tag,
                          unsigned missing, Cycle now)
{
    if (!tag->mshr)
        tag->mshr = take_mshr(slice, tag, wants_copy(packet));
    L2Mshr *mshr = &slice->mshrs.items[tag->mshr];
    unsigned to_fetch = missing & ~mshr->pending, account = packet->label.account;
    if (to_fetch && mshr->is_for_copy) {
        Counters *counters = worker->accounts[account];
        counters->l2_far_reads += sector_count(to_fetch);
        counters->l2_read_misses -= sector_count(to_fetch); /* its home counts them */
        ask_home(slice, packet, to_fetch, tag->mshr, now);
    } else if (to_fetch) {
        dram_request(slice->links.dram, worker, now, DRAM_READ, map_channel_line(&slice->map, line_in(tag)),
                     to_fetch, account, (DramClient){tag->mshr, slice->index_in_partition});
    }
    mshr->pending |= to_fetch;
    add_waiter(slice, mshr, packet, missing);
}

/* DRAM takes whole sectors, so an incomplete one is read first, unless it is on its way already. */
static void write_back(L2Slice *slice, const MemoryWorker *worker, const Tag *tag, unsigned account,
                       Cycle now)
{
    uint64_t channel_line = map_channel_line(&slice->map, line_in(tag));
    DramClient nobody = {.slice = DRAM_NOBODY};
    unsigned incomplete = tag->dirty & ~tag->valid & ~slice->mshrs.items[tag->mshr].pending;
    if (incomplete)
        dram_request(slice->links.dram, worker, now, DRAM_READ, channel_line, incomplete, account, nobody);
    dram_request(slice->links.dram, worker, now, DRAM_WRITE, channel_line, tag->dirty, account, nobody);
    worker->accounts[account]->l2_writebacks += sector_count(tag->dirty);
}

/* What keeps a request from using `tag`, which is its line's or else its victim's. */
ALWAYS_INLINE L2State obstacle(const L2Slice *slice, const Packet *packet, const Tag *tag, bool present)
{
    if (UNLIKELY(slice->mshrs_counted == slice->config->l2_mshrs) && packet->payload.kind != PACKET_WRITE &&
        !wants_copy(packet) && (!present || (packet->payload.sectors & ~tag->valid && !tag->mshr)))
        return L2_NEEDS_MSHR;
    if (!present && !dram_takes_write(slice->links.dram) && tag->dirty)
        return L2_NEEDS_WRITEBACK;
    return L2_RUNNING;
}

/* Updates the line and the counters, and returns the sectors that the request must wait for. */
ALWAYS_INLINE unsigned access_line(L2Slice *slice, Tag *tag, const Packet *packet, Counters *counters)
{
    const Payload *payload = &packet->payload;
    unsigned sectors = payload->sectors, absent = sectors & ~tag->valid, present = sectors ^ absent;
    if (payload->kind == PACKET_READ) {
        if (packet->label.answer & ANSWER_TO_COPY)
            tag->is_copied = true;
        counters->l2_read_hits += sector_count(present);
        counters->l2_read_misses += sector_count(absent);
        return absent;
    }
    if (tag->is_copied && (payload->kind == PACKET_ATOMIC || !(packet->label.answer & ANSWER_CROSSES)))
        drop_copy(slice, tag->key, sectors);
    slice->last_updated = packet->line;
    tag->dirty |= sectors;
    if (payload->kind == PACKET_ATOMIC) {
        counters->l2_atomics += sector_count(sectors);
        return absent;
    }
    counters->l2_write_hits += sector_count(present);
    counters->l2_write_misses += sector_count(absent);
    tag->words |= payload->whole_words;
    tag->valid |= payload->whole_sectors | sectors_covered(tag->words);
    return 0;
}

static CacheEvent event_of(const Packet *packet, Cycle now, Counters *counters)
{
    static const HeddleAccessKind kinds[] = {
        [PACKET_READ] = HEDDLE_READ, [PACKET_WRITE] = HEDDLE_WRITE, [PACKET_ATOMIC] = HEDDLE_ATOMIC};
    return (CacheEvent){packet->line, kinds[packet->payload.kind], now, counters};
}

/* Returns whether it was a hit. Unless it is the partition's next event, nothing else is served. */
ALWAYS_INLINE bool serve(L2Slice *slice, const MemoryWorker *worker, bool is_next)
{
    Cycle now = slice->next_serve;
    const Packet *packet = slice->serving->first;
    Counters *counters = worker->accounts[packet->label.account];
    uint64_t key = key_of(packet->line, wants_copy(packet));
    uint32_t index = packet->set;
    Set set = tags_set(&slice->tags, index);
    int way = tags_find(&slice->tags, set, key);
    bool present = way != NO_WAY;
    bool hits = present &&
                (packet->payload.kind == PACKET_WRITE || !(packet->payload.sectors & ~set.ways[way].valid));
    if (!hits && !is_next)
        return false;
    if (!present)
        way = UNLIKELY(slice->replacer)
                  ? replacer_victim(slice->replacer, index, event_of(packet, now, counters))
                  : tags_victim(&slice->tags, set);
    Tag *tag = &set.ways[way];

    L2State state = hits ? L2_RUNNING : obstacle(slice, packet, tag, present);
    if (state != L2_RUNNING) {
        if (state != slice->state)
            ++*(state == L2_NEEDS_MSHR ? &counters->l2_mshr_waits : &counters->l2_writeback_waits);
        slice->state = state;
        slice->next_serve = NEVER;
        return false;
    }
    slice->state = L2_RUNNING;

    if (!present) {
        if (tag->dirty)
            write_back(slice, worker, tag, packet->label.account, now);
        tags_place(&slice->tags, set, way, key);
    }
    tags_touch(&slice->tags, set, way);
    if (UNLIKELY(slice->replacer))
        replacer_use(slice->replacer, index, way, present, event_of(packet, now, counters));
    unsigned missing = access_line(slice, tag, packet, counters);
    if (missing)
        wait_for_fill(slice, worker, packet, tag, missing, now);
    else
        reply(slice, worker, packet->label, now);

    /* An atomic's sectors have had their cycles already. */
    port_reserve(&slice->port, now,
                 packet->payload.kind == PACKET_ATOMIC ? 0 : sector_bytes(packet->payload.sectors));
    counters->l2_busy_cycles += slice->delay + slice->port.free - now;
    slice->serving->first++;
    schedule_first_request(slice);
    return hits;
}

void l2_serve(L2Slice *slice, const MemoryWorker *worker, Cycle until)
{
    for (bool hit = serve(slice, worker, true); hit && slice->next_serve < until;)
        hit = serve(slice, worker, false);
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
            reply(slice, worker, waiter->label, fill->time);
            waiter->next = slice->free_waiter;
            slice->free_waiter = index;
        }
    }

    Tag *tag = mshr->tag;
    if (tag->mshr == fill->client.mshr) {
        tag->valid |= fill->sectors;
        tag->mshr = mshr->pending ? tag->mshr : 0;
    }
    if (!mshr->pending) {
        mshr->next_free = slice->free_mshr;
        slice->free_mshr = fill->client.mshr;
        slice->mshrs_counted -= !mshr->is_for_copy;
        l2_unblock(slice, L2_NEEDS_MSHR, fill->time);
    }
}

/* Makes the line the most recently used, in no time and at no cost to DRAM. */
static Tag *bring_in(L2Slice *slice, uint64_t line, bool is_copy, HeddleAccessKind kind)
{
    ensure_tags(slice);
    uint64_t key = key_of(line, is_copy);
    uint32_t index = map_set(&slice->map, line);
    Set set = tags_set(&slice->tags, index);
    int way = tags_find(&slice->tags, set, key);
    bool present = way != NO_WAY;
    CacheEvent event = {.line = line, .kind = kind};
    if (!present) {
        way =
            slice->replacer ? replacer_victim(slice->replacer, index, event) : tags_victim(&slice->tags, set);
        tags_place(&slice->tags, set, way, key);
    }
    if (slice->replacer)
        replacer_use(slice->replacer, index, way, present, event);
    tags_touch(&slice->tags, set, way);
    return &set.ways[way];
}

void l2_preload(L2Slice *slice, uint64_t line, unsigned sectors)
{
    Tag *home = bring_in(slice, line, false, HEDDLE_HOST_COPY);
    if (home->is_copied)
        drop_copy(slice, home->key, sectors);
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
        Tag *copy = bring_in(slice->links.facing, use.line, true, HEDDLE_READ);
        if (!(far_reads & ~copy->valid))
            return;
    }
    Tag *home = bring_in(slice, use.line, false,
                         use.dirtied   ? HEDDLE_WRITE
                         : use.cleaned ? HEDDLE_HOST_COPY
                                       : HEDDLE_READ);
    if (home->is_copied && written)
        drop_copy(slice, home->key, use.stale >> far_side * LINE_SECTORS & ALL_SECTORS);
    home->valid |= at_home | far_reads;
    home->dirty = (home->dirty & ~use.cleaned) | use.dirtied;
    home->is_copied |= far_reads != 0;
    if (far_reads)
        bring_in(slice->links.facing, use.line, true, HEDDLE_READ)->valid |= far_reads;
}
