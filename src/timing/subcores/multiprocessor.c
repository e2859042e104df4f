/* The model of a core that is made of sub-cores: its warps' slots, and what the end of an access means to
 * them. */
#include "timing/subcores/waiting.h"

#include <stdlib.h>

static Core *create(const Config *config, unsigned index, HugePool *pool)
{
    Multiprocessor *sm = huge_pool_take(pool, sizeof *sm);
    Subcore *subcores = huge_pool_take(pool, config->core_subcores * sizeof(Subcore));
    sm->is_plain = config_runs_ptx(config) && config->core_issue_period == 1 &&
                   config->core_issue_width == 1 && config->core_collectors && !config->shared_separate;
    sm->port_step = (uint32_t)divide_up(bit(BANK_FRACTION_BITS), config->core_register_ports);
    sm->bank_mask = (uint32_t)config->core_register_banks - 1;
    sm->queue_cycles = config->lsu_queue + config->latency[UNIT_MEMORY];
    sm->subcore_count = (unsigned)config->core_subcores;
    sm->subcore_warps =
        (unsigned)divide_up(config->core_max_threads / config->core_warp_size, config->core_subcores);
    for (unsigned number = 0; number < MAX_SUBCORES; number++)
        sm->next_visit[number] = NEVER;
    for (unsigned number = 0; number < sm->subcore_count; number++) {
        Subcore *sub = sm->subcores[number] = subcores + number;
        sub->far_wake = NEVER;
        sub->stall_counter = COUNTER_stall_idle;
        sub->slots = huge_pool_take(pool, sm->subcore_warps * sizeof(WarpSlot));
        sub->policy.fetch_group = (unsigned)config->core_fetch_group;
        sub->policy.plugin =
            plugin_scheduler_create(config, index * sm->subcore_count + number, sm->subcore_warps);
    }
    sm->signals = allocate(config->core_max_groups, sizeof(GroupSignals));
    return &sm->core;
}

static void destroy(Core *core)
{
    Multiprocessor *sm = sm_of(core);
    FOR_EACH_SUBCORE(sub, sm) { plugin_scheduler_destroy(sub->policy.plugin); }
    for (unsigned index = 0; index < core->config->core_max_groups; index++)
        free(sm->signals[index].pending.items);
    copy_engine_free(&sm->copy_engine);
    free(sm->signals);
}

/* Warps are dealt round the sub-cores, the emptiest first. */
static WarpSlot *take_warp_slot(Multiprocessor *sm)
{
    unsigned best = sm->core.warps_started % sm->subcore_count;
    for (unsigned number = 0; number < sm->subcore_count; number++)
        if (count_bits(sm->subcores[number]->resident) < count_bits(sm->subcores[best]->resident))
            best = number;
    Subcore *sub = sm->subcores[best];
    unsigned index = lowest_bit(~sub->resident);
    WarpSlot *slot = &sub->slots[index];
    sub->resident |= bit(index);
    if (slot->uses_extras)
        memset(&slot->deferred_until, 0, sizeof *slot - offsetof(WarpSlot, deferred_until));
    slot->not_before = slot->ready_at = slot->last_result = 0;
    slot->results_pending = slot->accesses_pending = 0;
    slot->ahead = slot->wait = slot->fence = slot->blocked = 0;
    slot->subcore = (uint8_t)best;
    slot->index = (uint8_t)index;
    slot->bank_offset = sm->core.config->core_register_bank_offset ? slot->index : 0;
    policy_admit(&sub->policy, sub->resident, index);
    return slot;
}

static void reset_counters(const Core *core, WarpSlot *slot)
{
    if (!slot->counters)
        slot->counters = huge_pool_take(core->pool, WAIT_COUNTER_COUNT * sizeof(AccessCounter));
    for (WaitCounter counter = 0; counter < WAIT_COUNTER_COUNT; counter++)
        counter_reset(&slot->counters[counter]);
}

static void seat_warp(Core *core, GroupSlot *group, unsigned index)
{
    const Launch *launch = group->group.launch;
    const StepTable *table = launch->timing_table;
    WarpSlot *slot = take_warp_slot(sm_of(core));
    admit_warp(core, &slot->base, group, index);
    slot->next = table->steps;
    warm(slot->scoreboard);
    warm_registers(slot, slot->next->pieces);
    slot->uses_extras = table->is_asynchronous || slot->base.is_observed || !sm_of(core)->is_plain;
    subcore_of(core, slot)->account_of[slot->index] = group->account;
    if (slot->scoreboard_rows < launch->kernel->rows) {
        slot->scoreboard_rows = (uint32_t)max_u64(launch->kernel->rows, 2 * (uint64_t)slot->scoreboard_rows);
        slot->scoreboard = huge_pool_take(core->pool, slot->scoreboard_rows * sizeof(Stamp));
    }
    if (!sm_of(core)->is_plain && !config_runs_ptx(core->config))
        reset_counters(core, slot);
    slot->base.warp->slot = slot->index * sm_of(core)->subcore_count + slot->subcore;
}

static void seat_group(Core *core, GroupSlot *group)
{
    Multiprocessor *sm = sm_of(core);
    if (core->resident_groups == 1) {
        sm->pick = policy_of(core->config);
        sm->is_greedy = core->config->core_scheduler == SCHEDULER_GTO;
    }
    /* An empty core's turns start afresh with its next warp's, so a kernel's time does not depend on when it
     * starts. */
    for (unsigned number = 0; core->resident_groups == 1 && number < core->config->core_subcores; number++)
        sm->subcores[(core->warps_started + number) % sm->subcore_count]->phase =
            (uint8_t)((core->now + number) % core->config->core_issue_period);
    for (unsigned index = 0; index < group->group.warp_count; index++)
        seat_warp(core, group, index);
}

static void run_warp(Core *core, ResidentWarp *resident, Cycle asleep_until)
{
    WarpSlot *slot = slot_of(resident);
    sm_of(core)->subcores[slot->subcore]->halted &= ~bit(slot->index);
    if (asleep_until > core->now)
        slot->not_before = stamp(asleep_until, WAIT_SLEEP);
    prepare_warp(core, slot);
    visit_by(core, slot->subcore, core->now);
}

static void wake_warp(Core *core, ResidentWarp *resident, Cycle at)
{
    WarpSlot *slot = slot_of(resident);
    slot->not_before = max_u64(slot->not_before, stamp(at, WAIT_BARRIER));
    if (slot->blocked)
        prepare_warp(core, slot);
}

static void unseat_group(Core *core, GroupSlot *group)
{
    for (unsigned index = 0; index < group->group.warp_count; index++) {
        WarpSlot *slot = slot_of(group->warps[index]);
        Subcore *sub = sm_of(core)->subcores[slot->subcore];
        if (sub->halted & bit(slot->index))
            visit_by(core, slot->subcore, core->now); /* which ends its stall */
        sub->resident &= ~bit(slot->index);
        sub->halted &= ~bit(slot->index);
        if (slot->uses_extras)
            abandon_copies(core, slot);
    }
    signals_of(core, group)->pending.count = 0;
}

/* A warp keeps its slot until these have completed. */
static bool is_awaited(const Insn *in) { return in->dst_count || in->counted_by; }

uint32_t access_open(Core *core, WarpSlot *slot, const Insn *in)
{
    uint32_t ticket = ticket_open(core, &slot->base, in, TICKET_ACCESS);
    slot->accesses_pending++;
    slot->results_pending += is_awaited(in);
    deliver(core, slot, in, 0, stamp(PENDING, WAIT_MEMORY));
    if (in->counted_by)
        core->requests.tickets.items[ticket].counted_at =
            counter_start(&slot->counters[lowest_bit(in->counted_by)], core->now);
    return ticket;
}

static void ticket_completed(Core *core, const Ticket *ticket)
{
    if (UNLIKELY(ticket->kind == TICKET_BULK)) {
        bulk_ticket_completed(core, ticket);
        return;
    }
    WarpSlot *slot = slot_of(ticket->resident);
    const Insn *in = ticket->insn;
    if (ticket->kind == TICKET_BATCH) {
        batch_completed(core, ticket);
        return;
    }
    if (ticket->kind == TICKET_ACCESS) {
        slot->accesses_pending--;
        if (is_awaited(in)) {
            slot->results_pending--;
            slot->last_result = max_u64(slot->last_result, ticket->ready);
            deliver(core, slot, in, 0, stamp(ticket->ready, WAIT_MEMORY));
            if (in->counted_by)
                counter_finish(&slot->counters[lowest_bit(in->counted_by)], ticket->counted_at,
                               stamp(ticket->ready, WAIT_MEMORY));
        } else if (!slot->fence) {
            return;
        }
    }
    if (slot->fence)
        try_fence(core, slot);
    if (slot->blocked)
        prepare_warp(core, slot);
}

static void requests_drained(Core *core)
{
    for (unsigned subcore = 0; subcore < sm_of(core)->subcore_count; subcore++)
        visit_by(core, subcore, core->now);
}

static void end_starvation(Core *core)
{
    Multiprocessor *sm = sm_of(core);
    FOR_EACH_SUBCORE(sub, sm)
    FOR_EACH_BIT(index, sub->ready)
        if (sub->slots[index].ready_at + STARVATION_CYCLES < core->now) {
            sm->pick = fair_policy();
            sm->is_greedy = false;
        }
}

const CoreModel subcore_model = {.create = create,
                                 .destroy = destroy,
                                 .seat_group = seat_group,
                                 .unseat_group = unseat_group,
                                 .run_warp = run_warp,
                                 .wake_warp = wake_warp,
                                 .halt_warp = halt_warp,
                                 .quiet_at = group_quiet_at,
                                 .asleep_until = warp_asleep_until,
                                 .run = run_subcores,
                                 .end_starvation = end_starvation,
                                 .make_table = make_step_table,
                                 .ticket_completed = ticket_completed,
                                 .requests_drained = requests_drained,
                                 .warm = warm_core};
