/* A line is allocated when it misses. One that is evicted before its fill comes only loses the chance to be
 * joined, so a miss never waits for a way. */
#include "timing/core/sending.h"

void cache_init(const Core *core, Cache *cache, Purpose purpose, uint64_t bytes, uint64_t ways,
                Indexing indexing, uint64_t latency)
{
    *cache = (Cache){.latency = (uint32_t)latency, .purpose = purpose};
    tags_init(&cache->tags, bytes / LINE_BYTES, (unsigned)ways, indexing, core->pool);
}

static uint32_t words_of(unsigned sectors)
{
    uint32_t words = 0;
    FOR_EACH_BIT(sector, sectors)
        words |= (uint32_t)low_bits(SECTOR_WORDS) << sector * SECTOR_WORDS;
    return words;
}

static unsigned account_of(const Core *core, uint32_t ticket)
{
    return core->requests.tickets.items[ticket].resident->account;
}

static void write_back(Core *core, Tag *tag, uint32_t ticket, unsigned account, Cycle at)
{
    Payload payload = {.kind = PACKET_WRITE,
                       .sectors = tag->dirty,
                       .whole_sectors = tag->dirty & tag->valid,
                       .whole_words = words_of(tag->dirty & tag->valid)};
    counters_of(core, account)->l1_writebacks += sector_count(tag->dirty);
    tag->dirty = 0;
    request_make(core, FOR_TICKET, ticket, ticket, account, at, tag->key, payload, 0);
}

ALWAYS_INLINE Set set_of(const Cache *cache, uint64_t line)
{
    return tags_set(&cache->tags, tags_index(&cache->tags, line));
}

ALWAYS_INLINE void evict(Core *core, Cache *cache, Set set, unsigned way, uint64_t line, unsigned account,
                         Cycle at)
{
    if (UNLIKELY(cache->may_be_dirty) && set.ways[way].dirty)
        write_back(core, &set.ways[way], 0, account, at);
    tags_place(&cache->tags, set, way, line);
}

/* For an L1 whose replacement is a plug-in's. */
static __attribute__((noinline)) Tag *find_with_replacer(Core *core, uint64_t line, HeddleAccessKind kind,
                                                         unsigned account, Cycle at)
{
    Cache *l1 = &core->l1;
    CacheEvent event = {line, kind, core->now, counters_of(core, account)};
    uint32_t index = tags_index(&l1->tags, line);
    Set set = tags_set(&l1->tags, index);
    int way = tags_find(&l1->tags, set, line);
    bool is_hit = way != NO_WAY;
    if (!is_hit)
        evict(core, l1, set, way = replacer_victim(l1->replacer, index, event), line, account, at);
    tags_touch(&l1->tags, set, way);
    replacer_use(l1->replacer, index, way, is_hit, event);
    return &set.ways[way];
}

ALWAYS_INLINE Tag *find_or_allocate(Core *core, Cache *cache, Set set, uint64_t line, HeddleAccessKind kind,
                                    unsigned account, Cycle at)
{
    if (UNLIKELY(cache->replacer))
        return find_with_replacer(core, line, kind, account, at);
    int way = tags_find(&cache->tags, set, line);
    if (way == NO_WAY)
        evict(core, cache, set, way = tags_victim(&cache->tags, set), line, account, at);
    tags_touch(&cache->tags, set, way);
    return &set.ways[way];
}

Tag *cache_find(Core *core, Cache *cache, uint64_t line)
{
    return find_or_allocate(core, cache, set_of(cache, line), line, HEDDLE_READ, 0, core->now);
}

/* The ticket waits for the fills that these pending sectors are in. Returns the sectors that it could join.
 */
static unsigned join_fills(Core *core, const Tag *tag, unsigned sectors, uint32_t ticket, bool joins_any)
{
    const Requests *requests = &core->requests;
    unsigned merged = 0;
    uint32_t joined = 0;
    FOR_EACH_BIT(sector, sectors) {
        uint32_t fill = tag->fills[sector];
        if (!joins_any && requests->tickets.items[requests->fills.items[fill].ticket].age !=
                              requests->tickets.items[ticket].age)
            continue;
        merged |= 1U << sector;
        if (fill != joined)
            join_fill(core, joined = fill, ticket);
    }
    return merged;
}

/* Returns the absent sectors that others have asked for already. */
ALWAYS_INLINE unsigned await_sectors(Core *core, Purpose purpose, Tag *tag, uint64_t line, unsigned absent,
                                     uint32_t ticket, unsigned account, Cycle at)
{
    unsigned merged = absent & tag->pending;
    if (merged)
        merged =
            join_fills(core, tag, merged, ticket, purpose != FOR_L1 || core->config->l1_merge_across_warps);
    if (absent != merged)
        request_fill(core, purpose, tag, line, absent ^ merged, ticket, account, at);
    return merged;
}

unsigned cache_read(Core *core, Cache *cache, uint32_t ticket, uint64_t line, unsigned sectors, Cycle at)
{
    unsigned account = account_of(core, ticket);
    Tag *tag = find_or_allocate(core, cache, set_of(cache, line), line, HEDDLE_READ, account, at);
    unsigned absent = sectors & ~tag->valid;
    await_sectors(core, cache->purpose, tag, line, absent, ticket, account, at);
    return absent;
}

ALWAYS_INLINE void send_write(Core *core, uint32_t ticket, unsigned account, const LineAccess *access,
                              Cycle at)
{
    uint32_t words = access->whole_words ? access->words : 0;
    Payload payload = {words, PACKET_WRITE, access->sectors, (uint8_t)sectors_covered(words),
                       (uint8_t)access->lanes};
    request_make(core, FOR_TICKET, ticket, ticket, account, at, access->line, payload, 0);
}

static void send_atomic(Core *core, uint32_t ticket, const LineAccess *access, unsigned depth,
                        unsigned whole_sectors, Cycle at)
{
    Payload payload = {0, PACKET_ATOMIC, access->sectors, (uint8_t)whole_sectors, (uint8_t)depth};
    unsigned answer = core->requests.tickets.items[ticket].insn->dst_count ? access->sectors : 0;
    request_make(core, FOR_TICKET, ticket, ticket, account_of(core, ticket), at, access->line, payload,
                 answer);
}

void send_uncached(Core *core, uint32_t ticket, PacketKind kind, const LineAccess *access, Cycle at)
{
    if (kind == PACKET_WRITE) {
        send_write(core, ticket, account_of(core, ticket), access, at);
    } else if (kind == PACKET_ATOMIC) {
        const Insn *in = core->requests.tickets.items[ticket].insn;
        unsigned lanes = in->memory.combines ? 1 : access->lanes;
        uint64_t depth = divide_up(lanes * divide_up(access_bytes(in), 4), count_bits(access->words));
        send_atomic(core, ticket, access, (unsigned)depth, sectors_covered(access->words), at);
    } else {
        request_make(core, FOR_TICKET, ticket, ticket, account_of(core, ticket), at, access->line,
                     (Payload){.kind = PACKET_READ, .sectors = access->sectors}, access->sectors);
    }
}

void send_in_series(Core *core, uint32_t ticket, const LineAccess *access, Cycle at)
{
    send_atomic(core, ticket, access, access->lanes, 0, at);
}

static void read_past_l1(Core *core, uint32_t ticket, const LineBurst *burst, Counters *counters)
{
    for (unsigned index = 0; index < burst->count; index++) {
        counters->l1_read_bypasses += sector_count(burst->lines[index].sectors);
        send_uncached(core, ticket, PACKET_READ, &burst->lines[index], burst_time(burst, index));
    }
}

void l1_read(Core *core, uint32_t ticket, const LineBurst *burst, bool bypass, Counters *counters)
{
    if (bypass || !core->config->l1_enabled) {
        read_past_l1(core, ticket, burst, counters);
        return;
    }
    /* Asking for all the sets first lets the host overlap its misses. */
    Cache *l1 = &core->l1;
    Set sets[MAX_ACCESS_LINES];
    unsigned count = burst->count, account = account_of(core, ticket);
    for (unsigned index = 0; index < count; index++) {
        sets[index] = set_of(l1, burst->lines[index].line);
        warm(sets[index].groups);
        warm(sets[index].ways);
    }
    uint64_t fill_size = core->config->l1_fill_size;
    for (unsigned index = 0; index < count; index++) {
        uint64_t line = burst->lines[index].line;
        unsigned sectors = burst->lines[index].sectors;
        Tag *tag =
            find_or_allocate(core, l1, sets[index], line, HEDDLE_READ, account, burst_time(burst, index));
        unsigned absent = whole_pieces(sectors, fill_size) & ~tag->valid;
        counters->l1_read_hits += sector_count(sectors & ~absent);
        if (!absent)
            continue;
        counters->l1_read_misses += sector_count(sectors & absent);
        unsigned merged =
            await_sectors(core, FOR_L1, tag, line, absent, ticket, account, burst_time(burst, index));
        counters->l1_read_merges += sector_count(sectors & merged);
    }
}

static void keep_write(Core *core, const LineAccess *access, bool is_local, unsigned account, Cycle at)
{
    Cache *l1 = &core->l1;
    Tag *tag = find_or_allocate(core, l1, set_of(l1, access->line), access->line, HEDDLE_WRITE, account, at);
    tag->dirty |= access->sectors;
    tag->valid |= access->whole_words ? sectors_covered(access->words) : 0;
    tag->is_local = is_local;
    l1->may_be_dirty = true;
    l1->has_dirty_globals |= !is_local;
}

ALWAYS_INLINE void write_through(Core *core, uint32_t ticket, const LineAccess *access, unsigned account,
                                 Cycle at)
{
    Cache *l1 = &core->l1;
    Set set = set_of(l1, access->line);
    int way = tags_find(&l1->tags, set, access->line);
    if (way != NO_WAY && core->config->l1_write_policy == WRITE_EVICT)
        set.ways[way].valid &= ~access->sectors;
    else if (way != NO_WAY)
        find_or_allocate(core, l1, set, access->line, HEDDLE_WRITE, account, at);
    send_write(core, ticket, account, access, at);
}

void l1_write(Core *core, uint32_t ticket, const LineBurst *burst, bool is_local, bool bypass)
{
    unsigned account = account_of(core, ticket);
    if (is_local || (core->config->l1_write_policy == WRITE_BACK && !bypass))
        for (unsigned index = 0; index < burst->count; index++)
            keep_write(core, &burst->lines[index], is_local, account, burst_time(burst, index));
    else
        for (unsigned index = 0; index < burst->count; index++)
            write_through(core, ticket, &burst->lines[index], account, burst_time(burst, index));
}

/* Writes dirty global sectors back. */
static void l1_flush(Core *core, uint32_t ticket, unsigned account)
{
    Cache *l1 = &core->l1;
    for (unsigned way = 0; l1->has_dirty_globals && way < l1->tags.ways; way++) {
        for (uint32_t index = 0; index < l1->tags.sets.count.value; index++) {
            Tag *tag = &tags_set(&l1->tags, index).ways[way];
            if (tag->dirty && !tag->is_local)
                write_back(core, tag, ticket, account, core->now);
        }
    }
    l1->has_dirty_globals = false;
}

/* The L1 then has what shared memory leaves. */
static void l1_invalidate(Core *core, unsigned account)
{
    counters_of(core, account)->l1_invalidations++;
    if (core->l1.may_be_dirty)
        memset(core->l1.tags.tags, 0, core->l1.tags.capacity * sizeof(Tag));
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
