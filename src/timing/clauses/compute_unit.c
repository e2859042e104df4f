/* The model of a core that runs clauses: its wavefronts' slots, and the order in which things happen. */
#include "timing/clauses/state.h"

static Core *create(const Config *config, unsigned index, HugePool *pool)
{
    ComputeUnit *unit = huge_pool_take(pool, sizeof *unit + config->core_max_threads /
                                                                config->core_warp_size * sizeof(Wavefront));
    unit->next_wake = NEVER;
    unit->turn_period =
        max_u64(config->latency[UNIT_BUNDLE], config->clause_alu_wavefronts * config->interval[UNIT_BUNDLE]);
    unit->policy.fetch_group = (unsigned)config->core_fetch_group;
    unit->policy.plugin = plugin_scheduler_create(config, index, MAX_SUBCORE_WARPS);
    return &unit->core;
}

static void destroy(Core *core) { plugin_scheduler_destroy(unit_of(core)->policy.plugin); }

static void visit_now(Core *core) { core->next_visit = core->now; }

static void seat_group(Core *core, GroupSlot *group)
{
    ComputeUnit *unit = unit_of(core);
    charge_stalls(unit);
    /* So that a kernel's time does not depend on those before it. */
    if (!unit->resident) {
        unit->control_flow.last = unit->alu.last = unit->fetch.arbiter.last = unit->export.arbiter.last = 0;
        unit->pick = policy_of(core->config);
    }
    for (unsigned index = 0; index < group->group.warp_count; index++) {
        unsigned slot = lowest_bit(~unit->resident);
        Wavefront *wave = &unit->wavefronts[slot];
        *wave = (Wavefront){.index = (uint8_t)slot};
        admit_warp(core, &wave->base, group, index);
        wave->base.warp->slot = slot;
        unit->resident |= bit(slot);
        policy_admit(&unit->policy, unit->resident, slot);
    }
}

static void unseat_group(Core *core, GroupSlot *group)
{
    ComputeUnit *unit = unit_of(core);
    charge_stalls(unit);
    for (unsigned index = 0; index < group->group.warp_count; index++) {
        const Wavefront *wave = wavefront_of(group->warps[index]);
        unit->resident &= ~bit(wave->index);
        unit->stalled[wave->stall] &= ~bit(wave->index);
    }
}

static void run_warp(Core *core, ResidentWarp *resident, Cycle asleep_until)
{
    charge_stalls(unit_of(core));
    route(unit_of(core), wavefront_of(resident));
    visit_now(core);
}

/* One that is in an engine, or on its way to one, stops when it is next routed to the control-flow engine. */
static void halt_warp(Core *core, ResidentWarp *resident)
{
    ComputeUnit *unit = unit_of(core);
    Wavefront *wave = wavefront_of(resident);
    if (resident->group->phase != GROUP_RESTORING && !(unit->control_flow.ready & bit(wave->index)))
        return;
    charge_stalls(unit);
    unit->control_flow.ready &= ~bit(wave->index);
    block(unit, wave, COUNTER_stall_context_switch);
}

/* A barrier is in the middle of a clause, so a wavefront that waits at one is saved there. */
static Cycle quiet_at(const GroupSlot *group)
{
    for (unsigned index = 0; index < group->group.warp_count; index++) {
        const Wavefront *wave = wavefront_of(group->warps[index]);
        bool has_stopped = wave->blocked && (wave->stall == COUNTER_stall_context_switch ||
                                             wave->stall == COUNTER_stall_barrier);
        if (wave->writes_pending || !(has_stopped || wave->base.is_retired))
            return NEVER;
    }
    return 0;
}

static void ticket_completed(Core *core, const Ticket *ticket)
{
    ComputeUnit *unit = unit_of(core);
    Wavefront *wave = wavefront_of(ticket->resident);
    if (ticket->kind == TICKET_FETCH) {
        hold_until(wave, ticket->ready, COUNTER_stall_fetch);
    } else if (is_read(ticket->insn)) {
        hold_until(wave, ticket->ready, COUNTER_stall_memory);
        if (--wave->reads_pending)
            return;
    } else if (--wave->writes_pending) {
        return;
    }
    if (!wave->blocked)
        return;
    charge_stalls(unit);
    route(unit, wave);
    core->next_visit = min_u64(core->next_visit, max_u64(wave->not_before, core->now));
    core->next_visit = min_u64(core->next_visit, unit->next_wake);
}

/* An engine that lets a wavefront go may have given work to one that has had its turn, so this can return
 * now. */
static Cycle visit(ComputeUnit *unit)
{
    charge_stalls(unit);
    if (unit->next_wake <= unit->core.now)
        wake_wavefronts(unit);
    run_control_flow(unit);
    Cycle next = run_alu_engine(unit);
    if (unit->fetch.place.holder || unit->fetch.arbiter.ready)
        next = min_u64(next, run_memory_engine(unit, &unit->fetch));
    if (unit->export.place.holder || unit->export.arbiter.ready)
        next = min_u64(next, run_memory_engine(unit, &unit->export));
    if (unit->control_flow.ready)
        next = min_u64(next, max_u64(unit->control_flow_free, unit->core.now));
    return min_u64(next, unit->next_wake);
}

static void run(Core *core, Cycle until)
{
    ComputeUnit *unit = unit_of(core);
    for (; core->next_visit < until; core->worker->events++) {
        core->now = core->next_visit;
        core->next_visit = visit(unit);
    }
}

static void end_starvation(Core *core)
{
    ComputeUnit *unit = unit_of(core);
    FOR_EACH_BIT(index, unit->control_flow.ready | unit->alu.ready | unit->fetch.arbiter.ready |
                            unit->export.arbiter.ready) {
        const Wavefront *wave = &unit->wavefronts[index];
        if (max_u64(wave->base.started, wave->not_before) + STARVATION_CYCLES < core->now)
            unit->pick = fair_policy();
    }
}

const CoreModel clause_model = {.create = create,
                                .destroy = destroy,
                                .seat_group = seat_group,
                                .unseat_group = unseat_group,
                                .run_warp = run_warp,
                                .halt_warp = halt_warp,
                                .quiet_at = quiet_at,
                                .run = run,
                                .end_starvation = end_starvation,
                                .ticket_completed = ticket_completed,
                                .requests_drained = visit_now};
