/* The fetch engine and the export unit. Each serves one wavefront at a time, and is free again as soon as it
 * has sent that one's addresses. Reads go through the L1, which stores neither use nor update. */
#include "timing/clauses/state.h"
#include "timing/core/coalesce.h"

static void coalesce_memory(const Access *access, Lines *lines, Counters *counters)
{
    lines->count = 0;
    coalesce(access, access->lanes[SPACE_GLOBAL] | access->lanes[SPACE_CONSTANT], lines);
    counters->lsu_requests += lines->count;
    for (unsigned index = 0; index < lines->count; index++)
        counters->lsu_sectors += sector_count(lines->items[index].sectors);
}

/* Takes as long as the addresses do, or the data. A launch brings its arguments with it, so they always hit.
 */
static Cycle fetch(Core *core, uint32_t ticket, const Insn *in, const Access *access, Counters *counters)
{
    const Config *config = core->config;
    Lines lines;
    coalesce_memory(access, &lines, counters);
    unsigned load[16] = {0}, cycles = 0, sectors = 0; /* each bank serves a sector a cycle */
    for (const LineAccess *line = lines.items; line < lines.items + lines.count; line++) {
        FOR_EACH_BIT(sector, line->sectors)
            cycles = (unsigned)max_u64(cycles,
                                       ++load[(line->line * LINE_SECTORS + sector) & (config->l1_banks - 1)]);
        sectors += sector_count(line->sectors);
        if (config->memory_perfect)
            counters->l1_read_hits += sector_count(line->sectors);
        else
            l1_read(core, ticket, &(LineBurst){line, 1, core->now + cycles - 1, NEVER},
                    in->flags & INSN_DEVICE_SCOPE, counters);
    }
    counters->lsu_global_loads++;
    counters->l1_bank_conflicts += cycles - divide_up(sectors, config->l1_banks);
    counters->lsu_busy_cycles += cycles;
    return max_u64(cycles, divide_up(config->core_warp_size, config->texture_rate));
}

/* The fast path only writes whole words. Anything else takes the complete path, on which the memory
 * controller reads, changes and writes for one lane at a time. */
static Cycle export(Core *core, uint32_t ticket, const Insn *in, const Access *access, Counters *counters)
{
    const Config *config = core->config;
    bool is_complete = in->flags & INSN_ATOMIC || access->bytes < 4;
    Cycle cycles = divide_up(config->core_warp_size * max_u64(access->bytes, 4), config->export_width);
    Lines lines;
    coalesce_memory(access, &lines, counters);
    for (unsigned index = 0; index < lines.count && !config->memory_perfect; index++) {
        Cycle at = core->now + index * cycles / lines.count;
        if (is_complete)
            send_in_series(core, ticket, &lines.items[index], at);
        else
            send_uncached(core, ticket, PACKET_WRITE, &lines.items[index], at);
    }
    ++*(in->flags & INSN_ATOMIC ? &counters->lsu_global_atomics : &counters->lsu_global_stores);
    ++*(is_complete ? &counters->export_complete_path : &counters->export_fast_path);
    return cycles;
}

/* Returns the cycles that it takes the engine. */
static Cycle access_memory(ComputeUnit *unit, MemoryEngine *engine, const Insn *in, Counters *counters)
{
    Core *core = &unit->core;
    Wavefront *wave = engine->place.holder;
    const Access *access = &core->worker->x.access;
    ++*(is_read(in) ? &wave->reads_pending : &wave->writes_pending);
    uint32_t ticket = ticket_open(core, &wave->base, in, TICKET_ACCESS);
    Cycle cycles =
        (in->flags & (INSN_STORE | INSN_ATOMIC) ? export : fetch)(core, ticket, in, access, counters);
    if (access->deferred)
        ticket_defer(core, ticket);
    /* Such a result is written at the window's end, and the rest of the clause must not overtake it. */
    engine->interrupted = access->deferred && is_read(in);
    if (is_read(in))
        core->requests.tickets.items[ticket].delay = (uint32_t)core->config->texture_latency;
    ticket_release(core, ticket, core->now + cycles + core->l1.latency);
    return cycles;
}

static void issue(ComputeUnit *unit, MemoryEngine *engine)
{
    Core *core = &unit->core;
    Wavefront *wave = engine->place.holder;
    Counters *counters = counters_of(core, wave->base.account);
    const Insn *in = next_insn(wave);
    Exec *x = bind_warp(core, &wave->base);
    engine->interrupted = false;
    Cycle cycles = core->config->interval[UNIT_MEMORY];
    if (warp_step(x, in) && in->flags & INSN_ACCESS && x->warp->state != WARP_FAULTED)
        cycles = max_u64(cycles, access_memory(unit, engine, in, counters));
    if (UNLIKELY(is_observed(&wave->base)))
        observe_timing(core, &wave->base, in, core->now, core->now + cycles);
    *(engine == &unit->fetch ? &counters->busy_memory : &counters->export_busy_cycles) += cycles;
    engine->place.until = core->now + cycles;
}

static void release(ComputeUnit *unit, MemoryEngine *engine)
{
    Wavefront *wave = engine->place.holder;
    if (engine == &unit->fetch) {
        leave_clause(unit, &engine->place);
        return;
    }
    engine->place.holder = NULL;
    hold_until(wave, unit->core.now + unit->core.config->latency[UNIT_BRANCH], COUNTER_stall_branch);
    route(unit, wave);
}

Cycle run_memory_engine(ComputeUnit *unit, MemoryEngine *engine)
{
    Place *place = &engine->place;
    Wavefront *wave = place->holder;
    if (wave && place->until > unit->core.now)
        return place->until;
    if (wave && (engine->interrupted || !continues_clause(wave, UNIT_MEMORY) ||
                 !has_instruction(unit, wave, next_insn(wave))))
        release(unit, engine);
    if (is_throttled(&unit->core) || (!place->holder && !engine->arbiter.ready))
        return NEVER;
    if (!place->holder)
        place->holder = arbitrate(unit, &engine->arbiter);
    issue(unit, engine);
    return place->until;
}
