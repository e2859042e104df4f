/* The texture unit filters a few lanes a cycle, from texels in its own cache or in the L1. */
#include "timing/core/coalesce.h"
#include "timing/subcores/state.h"

static void read_texels(Core *core, uint32_t ticket, Counters *counters, const Access *texels, LaneMask some,
                        Cycle at)
{
    Cache *cache = core->config->texture_size ? &core->textures : &core->l1;
    Lines lines;
    lines.count = 0;
    coalesce(texels, some, &lines);
    for (const LineAccess *line = lines.items; line < lines.items + lines.count; line++) {
        unsigned missed =
            core->config->memory_perfect ? 0 : cache_read(core, cache, ticket, line->line, line->sectors, at);
        counters->texture_hits += sector_count(line->sectors & ~missed);
        counters->texture_misses += sector_count(missed);
    }
}

void texture_issue(Core *core, WarpSlot *slot, const Insn *in, LaneMask lanes, Cycle at)
{
    const Config *config = core->config;
    const Texels *texels = &core->worker->x.texels;
    Counters *counters = counters_of(core, slot->base.account);
    /* Texels wider than eight bytes filter at half the rate. */
    Cycle cycles = divide_up(count_bits(lanes), config->texture_rate) * max_u64(texels->steps, 1) *
                   divide_up(max_u64(texels->texel_bytes, 1), 8);
    Cycle start = max_u64(at, sm_of(core)->texture_free);
    sm_of(core)->texture_free = start + cycles;
    counters->texture_fetches++;
    counters->texture_busy_cycles += cycles;
    /* Its queue is in front of the load/store unit, so a backlog holds that up too. */
    sm_of(core)->unit_free[QUEUE_GLOBAL] = max_u64(sm_of(core)->unit_free[QUEUE_GLOBAL], start);

    uint32_t ticket = access_open(core, slot, in);
    Access part = {.bytes = 1, .spread = UINT64_MAX};
    for (unsigned first = 0; first < texels->count; first += MAX_LANES) {
        unsigned count = (unsigned)min_u64(texels->count - first, MAX_LANES);
        memcpy(part.address, texels->address + first, count * sizeof(Address));
        read_texels(core, ticket, counters, &part, low_bits(count), start);
    }
    core->requests.tickets.items[ticket].delay = (uint32_t)(cycles + config->texture_latency);
    ticket_release(core, ticket, start + core->l1.latency);
}
