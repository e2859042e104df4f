/* The L1, the constant cache and the instruction cache. A line is allocated when it misses. One that is
 * evicted before its fill comes only loses the chance to be joined, so a miss never waits for a way. */
#include "timing/core/state.h"

enum { ALL_SECTORS = (1 << LINE_SECTORS) - 1, SECTOR_WORDS = SECTOR_BYTES / 4 };

void cache_init(Cache *cache, uint64_t bytes, uint64_t ways, Indexing indexing, uint64_t latency)
{
    *cache = (Cache){.latency = (uint32_t)latency};
    tags_init(&cache->tags, bytes / LINE_BYTES, (unsigned)ways, indexing);
    cache->lines = tags_allocate_state(&cache->tags, sizeof(LineState));
}

void cache_free(Cache *cache)
{
    tags_free_state(&cache->tags, cache->lines, sizeof(LineState));
    tags_free(&cache->tags);
    replacer_destroy(cache->replacer);
}

static uint32_t words_of(unsigned sectors)
{
    uint32_t words = 0;
    FOR_EACH_BIT(sector, sectors)
        words |= (uint32_t)low_bits(SECTOR_WORDS) << sector * SECTOR_WORDS;
    return words;
}

static unsigned whole_sectors(uint32_t words)
{
    unsigned sectors = 0;
    for (unsigned sector = 0; sector < LINE_SECTORS; sector++)
        sectors |= ((uint8_t)(words >> sector * SECTOR_WORDS) == UINT8_MAX) << sector;
    return sectors;
}

static unsigned account_of(const Core *core, uint32_t ticket)
{
    return core->requests.tickets.items[ticket].resident->account;
}

static void write_back(Core *core, int slot, uint32_t ticket, unsigned account, Cycle at)
{
    LineState *state = &core->l1.lines[slot];
    Packet packet = {.time = at,
                     .line = tags_line(&core->l1.tags, slot),
                     .kind = PACKET_WRITE,
                     .sectors = state->dirty,
                     .whole_sectors = state->dirty & state->valid,
                     .whole_words = words_of(state->dirty & state->valid),
                     .account = (uint8_t)account};
    counters_of(core, account)->l1_writebacks += sector_count(state->dirty);
    state->dirty = 0;
    request_make(core, packet, NULL, NO_SLOT, ticket);
}

ALWAYS_INLINE void evict(Core *core, Cache *cache, int slot, uint64_t line, unsigned account, Cycle at)
{
    if (cache->may_be_dirty && cache->lines[slot].dirty)
        write_back(core, slot, 0, account, at);
    tags_place(&cache->tags, slot, line);
    cache->lines[slot] = (LineState){0};
}

static int find_or_allocate(Core *core, Cache *cache, uint64_t line, unsigned account, Cycle at)
{
    uint32_t set = tags_set(&cache->tags, line);
    int slot = tags_find(&cache->tags, set, line);
    if (slot == NO_SLOT)
        evict(core, cache, slot = tags_victim(&cache->tags, set), line, account, at);
    tags_touch(&cache->tags, slot);
    return slot;
}

/* The same for an L1 whose replacement is a plug-in's. */
static __attribute__((noinline)) int find_with_replacer(Core *core, uint64_t line, HeddleAccessKind kind,
                                                        unsigned account, Cycle at)
{
    Cache *l1 = &core->l1;
    CacheEvent event = {line, kind, core->now, counters_of(core, account)};
    uint32_t set = tags_set(&l1->tags, line);
    int slot = tags_find(&l1->tags, set, line);
    bool is_hit = slot != NO_SLOT;
    if (!is_hit)
        evict(core, l1, slot = replacer_victim(l1->replacer, set, event), line, account, at);
    tags_touch(&l1->tags, slot);
    replacer_use(l1->replacer, slot, is_hit, event);
    return slot;
}

ALWAYS_INLINE int find_data(Core *core, Cache *cache, uint32_t ticket, uint64_t line, HeddleAccessKind kind,
                            Cycle at)
{
    return UNLIKELY(cache->replacer) ? find_with_replacer(core, line, kind, account_of(core, ticket), at)
                                     : find_or_allocate(core, cache, line, account_of(core, ticket), at);
}

static void request_fill(Core *core, Cache *cache, int slot, unsigned sectors, uint32_t ticket,
                         unsigned account, Cycle at)
{
    Packet packet = {.time = at,
                     .line = tags_line(&cache->tags, slot),
                     .kind = PACKET_READ,
                     .sectors = (uint8_t)sectors,
                     .account = (uint8_t)account};
    uint32_t request = request_make(core, packet, cache, slot, ticket);
    LineState *state = &cache->lines[slot];
    state->pending |= sectors;
    for (unsigned sector = 0; sector < LINE_SECTORS; sector++)
        state->fills[sector] = sectors >> sector & 1 ? request : state->fills[sector];
}

void cache_fill(Cache *cache, const Request *request, uint32_t index)
{
    if (!tags_holds(&cache->tags, request->slot, request->packet.line))
        return;
    LineState *state = &cache->lines[request->slot];
    unsigned filled = 0;
    for (unsigned sector = 0; sector < LINE_SECTORS; sector++)
        filled |= (unsigned)(state->fills[sector] == index) << sector;
    state->valid |= filled & state->pending;
    state->pending &= ~filled;
}

static Lookup read_slot(Core *core, Cache *cache, uint32_t ticket, int slot, unsigned sectors, Cycle at)
{
    const LineState *state = &cache->lines[slot];
    Lookup lookup = {.missed = sectors & ~state->valid};
    if (!lookup.missed)
        return lookup;
    bool joins_any = cache != &core->l1 || core->config->l1_merge_across_warps;
    uint32_t joined = 0;
    FOR_EACH_BIT(sector, lookup.missed & state->pending) {
        uint32_t request = state->fills[sector];
        if (!joins_any &&
            core->requests.requests.items[request].owner != core->requests.tickets.items[ticket].age)
            continue;
        lookup.merged |= 1U << sector;
        if (request != joined)
            request_add_waiter(core, joined = request, ticket);
    }
    if (lookup.missed != lookup.merged)
        request_fill(core, cache, slot, lookup.missed & ~lookup.merged, ticket, account_of(core, ticket), at);
    return lookup;
}

Lookup cache_read(Core *core, Cache *cache, uint32_t ticket, uint64_t line, unsigned sectors, Cycle at)
{
    return read_slot(core, cache, ticket, find_data(core, cache, ticket, line, HEDDLE_READ, at), sectors, at);
}

static Packet packet_for(const Core *core, uint32_t ticket, PacketKind kind, const LineAccess *access,
                         Cycle at)
{
    return (Packet){.time = at,
                    .line = access->line,
                    .kind = kind,
                    .sectors = access->sectors,
                    .account = (uint8_t)account_of(core, ticket)};
}

void send_uncached(Core *core, uint32_t ticket, PacketKind kind, const LineAccess *access, Cycle at)
{
    Packet packet = packet_for(core, ticket, kind, access, at);
    if (kind == PACKET_WRITE) {
        packet.write_lanes = (uint8_t)access->lanes;
        packet.whole_words = access->whole_words ? access->words : 0;
        packet.whole_sectors = (uint8_t)whole_sectors(packet.whole_words);
    } else if (kind == PACKET_ATOMIC) {
        const Insn *in = core->requests.tickets.items[ticket].insn;
        unsigned lanes = in->memory.combines ? 1 : access->lanes;
        packet.atomic_depth =
            (uint8_t)divide_up(lanes * divide_up(access_bytes(in), 4), count_bits(access->words));
        packet.returns_data = in->dst_count;
        packet.whole_sectors = (uint8_t)whole_sectors(access->words);
    }
    request_make(core, packet, NULL, NO_SLOT, ticket);
}

void send_in_series(Core *core, uint32_t ticket, const LineAccess *access, Cycle at)
{
    Packet packet = packet_for(core, ticket, PACKET_ATOMIC, access, at);
    packet.atomic_depth = (uint8_t)access->lanes;
    packet.returns_data = core->requests.tickets.items[ticket].insn->dst_count;
    request_make(core, packet, NULL, NO_SLOT, ticket);
}

void l1_read(Core *core, uint32_t ticket, const LineAccess *access, bool bypass, Cycle at, Counters *counters)
{
    if (bypass || !core->config->l1_enabled) {
        counters->l1_read_bypasses += sector_count(access->sectors);
        send_uncached(core, ticket, PACKET_READ, access, at);
        return;
    }
    Lookup lookup = cache_read(core, &core->l1, ticket, access->line,
                               whole_pieces(access->sectors, core->config->l1_fill_size), at);
    counters->l1_read_hits += sector_count(access->sectors & ~lookup.missed);
    counters->l1_read_misses += sector_count(access->sectors & lookup.missed);
    counters->l1_read_merges += sector_count(access->sectors & lookup.merged);
}

void l1_write(Core *core, uint32_t ticket, const LineAccess *access, bool is_local, bool bypass, Cycle at)
{
    Cache *l1 = &core->l1;
    uint64_t policy = core->config->l1_write_policy;
    if (is_local || (policy == WRITE_BACK && !bypass)) {
        LineState *state = &l1->lines[find_data(core, l1, ticket, access->line, HEDDLE_WRITE, at)];
        state->dirty |= access->sectors;
        state->valid |= access->whole_words ? whole_sectors(access->words) : 0;
        state->is_local = is_local;
        l1->may_be_dirty = true;
        l1->has_dirty_globals |= !is_local;
        return;
    }
    int slot = tags_find(&l1->tags, tags_set(&l1->tags, access->line), access->line);
    if (slot != NO_SLOT && policy == WRITE_EVICT)
        l1->lines[slot].valid &= ~access->sectors;
    else if (slot != NO_SLOT && l1->replacer)
        find_data(core, l1, ticket, access->line, HEDDLE_WRITE, at);
    else if (slot != NO_SLOT)
        tags_touch(&l1->tags, slot);
    send_uncached(core, ticket, PACKET_WRITE, access, at);
}

/* Writes dirty global sectors back. */
static void l1_flush(Core *core, uint32_t ticket, unsigned account)
{
    Cache *l1 = &core->l1;
    for (int slot = 0; l1->has_dirty_globals && slot < (int)l1->tags.slots_reached; slot++)
        if (l1->lines[slot].dirty && !l1->lines[slot].is_local)
            write_back(core, slot, ticket, account, core->now);
    l1->has_dirty_globals = false;
}

/* The L1 then has what shared memory leaves. */
static void l1_invalidate(Core *core, unsigned account)
{
    counters_of(core, account)->l1_invalidations++;
    if (core->l1.may_be_dirty)
        memset(core->l1.lines, 0, core->l1.tags.slots_reached * sizeof(LineState));
    core->l1.may_be_dirty = false;
    if (core->l1.replacer)
        replacer_empty(core->l1.replacer, core->now, counters_of(core, account));
    uint64_t bytes = core->config->l1_size - core->carveout;
    tags_reset(&core->l1.tags, (bytes - min_u64(bytes, core->config->l1_reserved)) / LINE_BYTES);
    tags_reset(&core->textures.tags, core->config->texture_size / LINE_BYTES);
}

void control_caches(Core *core, const Insn *in, uint32_t ticket, unsigned account)
{
    bool is_scalar = in->flags & INSN_SCALAR;
    if (!is_scalar)
        l1_flush(core, ticket, account);
    if (!(in->flags & INSN_INVALIDATES))
        return;
    if (!is_scalar)
        l1_invalidate(core, account);
    if (is_scalar || in->flags & INSN_LAUNCH)
        tags_reset(&core->constants.tags, core->config->constant_size / LINE_BYTES);
}

/* A miss, or the first use of a line that was fetched ahead, fetches the lines that follow. */
static void prefetch_instructions(Core *core, const ResidentWarp *resident, uint64_t line, Cycle at)
{
    const Kernel *kernel = resident->group->group.launch->kernel;
    Cache *cache = &core->instructions;
    uint64_t last = min_u64(line + core->config->icache_prefetch,
                            (kernel->code_address + kernel->code_bytes - 1) / LINE_BYTES);
    while (line++ < last) {
        if (tags_find(&cache->tags, tags_set(&cache->tags, line), line) != NO_SLOT)
            continue;
        int ahead = find_or_allocate(core, cache, line, resident->account, at);
        cache->lines[ahead].prefetched = true;
        request_fill(core, cache, ahead, ALL_SECTORS, 0, resident->account, at);
    }
}

void fetch_instructions(Core *core, ResidentWarp *resident, const Insn *in)
{
    /* In straight code the next instructions were asked for as soon as the last had come. */
    uint64_t ahead = (uint64_t)in->fetch_index - resident->buffer_start,
             size = core->config->core_instruction_buffer;
    bool is_next = ahead >= size && ahead < 2 * size;
    const Kernel *kernel = resident->group->group.launch->kernel;
    Cache *cache = &core->instructions;
    Cycle ready = (is_next ? resident->buffer_filled : core->now) + cache->latency;
    uint64_t line = (kernel->code_address + (uint64_t)in->fetch_index * kernel->fetch_unit) / LINE_BYTES;
    resident->buffer_start = in->fetch_index;

    int found = find_or_allocate(core, cache, line, resident->account, core->now);
    LineState *state = &cache->lines[found];
    bool leads = state->prefetched || !(state->valid | state->pending);
    state->prefetched = false;
    if (state->valid) {
        counters_of(core, resident->account)->icache_hits++;
        resident->fetched = stamp(ready, WAIT_FETCH);
        resident->buffer_filled = max_u64(ready, core->now);
    } else {
        counters_of(core, resident->account)->icache_misses++;
        uint32_t ticket = ticket_open(core, resident, NULL, TICKET_FETCH);
        read_slot(core, cache, ticket, found, ALL_SECTORS, core->now);
        ticket_release(core, ticket, ready);
    }
    if (leads)
        prefetch_instructions(core, resident, line, core->now);
}

void core_warm_instructions(Core *core, uint64_t line)
{
    Cache *cache = &core->instructions;
    cache->lines[find_or_allocate(core, cache, line, 0, core->now)].valid = ALL_SECTORS;
}
