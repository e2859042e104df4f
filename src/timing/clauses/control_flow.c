/* The control-flow engine. It is pipelined, so it serves other wavefronts while one's jump is resolved. */
#include "timing/clauses/state.h"

/* A clause that uses constants starts once the constant cache has them. */
static void lock_constants(ComputeUnit *unit, Wavefront *wave, const Insn *in, Counters *counters)
{
    Core *core = &unit->core;
    uint64_t line = argument_line(wave->base.group->group.launch->kernel);
    const Tag *tag = tags_peek(&core->constants.tags, line);
    if (LIKELY(tag && tag->valid) || core->config->memory_perfect) {
        counters->constant_hits++;
        return;
    }
    counters->constant_misses++;
    wave->reads_pending++;
    uint32_t ticket = ticket_open(core, &wave->base, in, TICKET_ACCESS);
    cache_read(core, &core->constants, ticket, line, low_bits(LINE_SECTORS), core->now);
    ticket_release(core, ticket, core->now + core->constants.latency);
}

static void issue(ComputeUnit *unit, Wavefront *wave)
{
    Core *core = &unit->core;
    const Config *config = core->config;
    Counters *counters = counters_of(core, wave->base.account);
    const Insn *in = next_insn(wave);
    unit->control_flow_free = core->now + config->interval[UNIT_BRANCH];
    counters->busy_branch += config->interval[UNIT_BRANCH];
    if (in->unit == UNIT_MEMORY) {
        unit->export.arbiter.ready |= bit(wave->index);
        set_stall(unit, wave, COUNTER_stall_lsu_queue);
        return;
    }
    warp_step(bind_warp(core, &wave->base), in);
    counters->core_fences += (in->flags & INSN_FENCE) != 0;
    /* The way to a clause's engine is part of clause.switch_latency. */
    if (!continues_clause(wave, UNIT_BUNDLE) && !continues_clause(wave, UNIT_MEMORY)) {
        bool is_taken = in->flags & INSN_BRANCH && next_insn(wave) != in + 1;
        hold_until(wave,
                   core->now + config->latency[UNIT_BRANCH] +
                       (is_taken ? config->core_taken_branch_latency : 0),
                   COUNTER_stall_branch);
    } else if (in->flags & INSN_SCALAR) {
        lock_constants(unit, wave, in, counters);
    }
    if (UNLIKELY(is_observed(&wave->base)))
        observe_timing(core, &wave->base, in, core->now, core->now + config->latency[UNIT_BRANCH]);
    route(unit, wave);
}

void run_control_flow(ComputeUnit *unit)
{
    if (unit->control_flow.ready && unit->control_flow_free <= unit->core.now)
        issue(unit, arbitrate(unit, &unit->control_flow));
}
