/* A sub-core's scheduler. An instruction is executed when it issues, and its results' times are worked out
 * there and then, by reserving an operand collector, register banks and a pipeline. Then the warp sleeps
 * until its next instruction's registers are ready. */
#include "timing/core/state.h"

#define AS_PIPE_OF(id, name, pipe, ...) [UNIT_##id] = PIPE_##pipe,
static const uint8_t pipe_of[UNIT_COUNT] = {UNIT_CLASSES(AS_PIPE_OF)};

void forget_wait(Core *core, WarpSlot *slot)
{
    core->subcores[slot->subcore].waiting[slot->wait] &= ~bit(slot->index);
}

static void wake_at(Subcore *sub, WarpSlot *slot, Cycle now, Cycle cycle)
{
    WarpMask warp = bit(slot->index);
    if (cycle <= now) {
        sub->ready |= warp;
    } else if (LIKELY(cycle - now < WHEEL_CYCLES)) {
        sub->wheel[cycle % WHEEL_CYCLES] |= warp;
        sub->wheel_used |= bit(cycle % WHEEL_CYCLES);
    } else {
        slot->wake = cycle;
        sub->far |= warp;
        sub->far_wake = min_u64(sub->far_wake, cycle);
    }
}

ALWAYS_INLINE void sleep_until(Core *core, WarpSlot *slot, Stamp until)
{
    Subcore *sub = &core->subcores[slot->subcore];
    Cycle cycle = stamp_cycle(until);
    forget_wait(core, slot);
    slot->wait = stamp_wait(until);
    sub->waiting[slot->wait] |= bit(slot->index);
    slot->blocked = cycle >= PENDING;
    if (slot->blocked)
        return;
    slot->pipe = pipe_of[slot->next->unit];
    sub->wants[slot->pipe] |= bit(slot->index);
    wake_at(sub, slot, core->now, cycle);
    visit_by(core, slot->subcore, max_u64(cycle, core->now));
}

static void release_from_barrier(Core *core, const WarpSlot *releaser)
{
    GroupSlot *group = releaser->group;
    uint64_t released = group->group.released;
    group->group.released = 0;
    FOR_EACH_BIT(index, released) {
        WarpSlot *slot = group->warps[index];
        slot->not_before =
            max_u64(slot->not_before, stamp(core->now + core->config->core_barrier_latency, WAIT_BARRIER));
        if (slot != releaser)
            prepare_warp(core, slot);
    }
}

/* Both reading and writing a register wait for its last write. */
ALWAYS_INLINE Stamp registers_ready(const WarpSlot *slot, const Insn *in)
{
    Stamp ready = slot->scoreboard[in->guard.row];
    for (const Operand *operand = in->dst, *end = in->src + in->src_count; operand < end; operand++)
        ready = max_u64(ready, slot->scoreboard[operand->row]);
    return ready;
}

ALWAYS_INLINE LaneMask execute(Core *core, WarpSlot *slot, const Insn *in)
{
    Exec *x = &core->worker->x;
    exec_bind(x, &slot->group->group, slot->warp);
    x->tally = core->worker->tallies[slot->account];
    x->now = core->now;
    return warp_step(x, in);
}

static void stop_warp(Core *core, WarpSlot *slot)
{
    if (slot->warp->state == WARP_EXITED && !slot->results_pending)
        retire_warp(core, slot);
    else
        sleep_until(core, slot, stamp(PENDING, slot->warp->state == WARP_EXITED ? WAIT_DRAIN : WAIT_BARRIER));
}

ALWAYS_INLINE void prepare(Core *core, WarpSlot *slot)
{
    for (;;) {
        if (UNLIKELY(slot->group->group.released))
            release_from_barrier(core, slot);
        if (UNLIKELY(slot->warp->state != WARP_RUNNING)) {
            stop_warp(core, slot);
            return;
        }
        const Insn *in = slot->next = &slot->code[slot->warp->pc];
        Stamp ready = registers_ready(slot, in);
        if (in->unit != UNIT_NONE) {
            if ((uint64_t)in->fetch_index - slot->buffer_start >= core->config->core_instruction_buffer)
                fetch_instructions(core, slot, in);
            sleep_until(core, slot, max_u64(ready, max_u64(slot->not_before, slot->fetched)));
            return;
        }
        /* What the assembler removes takes no time, and passes on the wait for its sources. */
        if (stamp_cycle(ready) >= PENDING) {
            sleep_until(core, slot, ready);
            return;
        }
        execute(core, slot, in);
        set_results(slot, in, ready);
    }
}

void prepare_warp(Core *core, WarpSlot *slot)
{
    slot->blocked = false;
    prepare(core, slot);
}

/* Returns the cycle in which the last operand is read. */
ALWAYS_INLINE Cycle read_registers(Core *core, Subcore *sub, const WarpSlot *slot, const Insn *in,
                                   Counters *counters)
{
    enum { FRACTION_BITS = 8 };
    const Config *config = core->config;
    uint64_t now = core->now << FRACTION_BITS, last = now;
    unsigned offset = config->core_register_bank_offset ? slot->index : 0, reads = 0;
    unsigned bank_mask = (unsigned)config->core_register_banks - 1;
    for (const Operand *source = in->src; source < in->src + in->src_count; source++) {
        for (unsigned word = 0; word < source->bank_reads; word++, reads++) {
            uint64_t *free_at = &sub->bank_free[(source->row + word + offset) & bank_mask];
            uint64_t start = max_u64(*free_at, now);
            *free_at = start + core->port_step;
            last = max_u64(last, start);
        }
    }
    counters->registers_reads += reads;
    counters->registers_bank_conflicts += (last >> FRACTION_BITS) - core->now;
    return last >> FRACTION_BITS;
}

ALWAYS_INLINE Collectors *collectors_for(const Core *core, Subcore *sub, Pipe pipe)
{
    return &sub->collectors[core->config->core_collectors_per_class ? pipe : 0];
}

ALWAYS_INLINE void hold_collector(const Core *core, Collectors *collectors, Cycle until)
{
    collectors->free_at[collectors->earliest] = until;
    unsigned earliest = 0;
    for (unsigned index = 1; index < core->config->core_collectors; index++)
        earliest = collectors->free_at[index] < collectors->free_at[earliest] ? index : earliest;
    collectors->earliest = earliest;
}

ALWAYS_INLINE void issue(Core *core, Subcore *sub, WarpSlot *slot, Pipe pipe)
{
    const Config *config = core->config;
    const Insn *in = slot->next;
    Counters *counters = counters_of(core, slot->account);
    LaneMask lanes = execute(core, slot, in);

    Cycle dispatch = max_u64(read_registers(core, sub, slot, in, counters), sub->pipe_free[pipe]);
    uint64_t interval = config->interval[in->unit], latency = config->latency[in->unit];
    hold_collector(core, collectors_for(core, sub, pipe), dispatch + 1);
    sub->pipe_free[pipe] = dispatch + in->slots * interval;
    sub->free_at = core->now + in->slots;
    sub->ready &= ~bit(slot->index);
    sub->wants[pipe] &= ~bit(slot->index);
    sub->issued |= bit(slot->index);
    sub->policy.last = slot->index;
    counters->scheduler_issue += in->slots;
    counters->values[COUNTER_busy_int + pipe] += in->slots * interval;

    Cycle done = dispatch + max_u64(in->depth * latency, (in->slots - 1) * interval + latency);
    if (pipe == PIPE_BRANCH) {
        slot->not_before = UNLIKELY(in->flags & INSN_SLEEP && lanes)
                               ? stamp(done + core->worker->x.sleep, WAIT_SLEEP)
                               : stamp(done, WAIT_BRANCH);
    } else if (pipe != PIPE_MEMORY) {
        set_results(slot, in, stamp(done, WAIT_DEPENDENCY));
    } else if (lanes && slot->warp->state != WARP_FAULTED) {
        lsu_issue(core, slot, in, lanes, done);
        core->first_subcore = slot->subcore + 1U == core->subcore_count ? 0 : slot->subcore + 1U;
    }
    prepare(core, slot);
}

/* The cycle at which a pipeline can take an instruction, and the stall counter to charge until then. */
ALWAYS_INLINE Cycle pipe_opens(const Core *core, Subcore *sub, Pipe pipe, unsigned *counter)
{
    const Collectors *collectors = collectors_for(core, sub, pipe);
    Cycle opens = collectors->free_at[collectors->earliest];
    *counter = sub->pipe_free[pipe] >= opens ? COUNTER_stall_pipeline : COUNTER_stall_collector;
    if (pipe != PIPE_MEMORY)
        return opens;
    if (core->requests.first_unsent) {
        *counter = COUNTER_stall_memory_throttle;
        return NEVER;
    }
    Cycle backlog = core->config->lsu_queue + core->config->latency[UNIT_MEMORY];
    if (core->lsu_free <= max_u64(opens, core->now) + backlog)
        return opens;
    *counter = COUNTER_stall_lsu_queue;
    return core->lsu_free - backlog;
}

static void begin_stall(Core *core, Subcore *sub, unsigned counter, unsigned warp)
{
    sub->stalled = true;
    sub->stalled_since = core->now;
    sub->stall_counter = (uint16_t)counter;
    sub->stall_account = sub->slots[warp].account;
}

/* With no warp ready, the cycles go to what most of the warps wait for. */
static void stall_on_waits(Core *core, Subcore *sub)
{
    unsigned most = 0;
    for (unsigned wait = 0; wait < WAIT_COUNT; wait++)
        most = (unsigned)max_u64(most, count_bits(sub->waiting[wait]) * STAMP_STEP + wait);
    if (most >= STAMP_STEP)
        begin_stall(core, sub, COUNTER_stall_dependency + most % STAMP_STEP,
                    lowest_bit(sub->waiting[most % STAMP_STEP]));
}

/* Issues if it can. Returns the next cycle at which it is worth trying with the warps that are ready now. */
ALWAYS_INLINE Cycle schedule(Core *core, Subcore *sub)
{
    if (sub->stalled)
        counters_of(core, sub->stall_account)->values[sub->stall_counter] += core->now - sub->stalled_since;
    sub->stalled = false;
    if (!sub->ready) {
        stall_on_waits(core, sub);
        return NEVER;
    }
    /* A warp is a candidate if its pipeline is open. Failing that, the stall is the first's to open. */
    Cycle retry = NEVER;
    WarpMask candidates = 0;
    unsigned first_counter = 0, first_warp = 0;
    for (WarpMask left = sub->ready; left;) {
        unsigned warp = lowest_bit(left), counter;
        Pipe pipe = sub->slots[warp].pipe;
        Cycle opens = pipe_opens(core, sub, pipe, &counter);
        candidates |= opens <= core->now ? left & sub->wants[pipe] : 0;
        left &= ~sub->wants[pipe];
        first_counter = opens <= retry ? counter : first_counter;
        first_warp = opens <= retry ? warp : first_warp;
        retry = min_u64(retry, opens);
    }
    if (!candidates) {
        begin_stall(core, sub, first_counter, first_warp);
        return retry;
    }
    WarpSlot *slot = &sub->slots[candidates & (candidates - 1) ? core->pick(&sub->policy, candidates)
                                                               : lowest_bit(candidates)];
    issue(core, sub, slot, slot->pipe);
    return sub->free_at;
}

static void wake_far_warps(Subcore *sub, Cycle now)
{
    WarpMask far = sub->far;
    sub->far = 0;
    sub->far_wake = NEVER;
    FOR_EACH_BIT(index, far)
        wake_at(sub, &sub->slots[index], now, sub->slots[index].wake);
}

/* A sub-core is visited in every cycle in which one of its warps wakes. Returns the next to visit it in. */
ALWAYS_INLINE Cycle visit(Core *core, Subcore *sub)
{
    Cycle now = core->now;
    sub->ready |= sub->wheel[now % WHEEL_CYCLES];
    sub->wheel[now % WHEEL_CYCLES] = 0;
    sub->wheel_used &= ~bit(now % WHEEL_CYCLES);
    if (UNLIKELY(now >= sub->far_wake))
        wake_far_warps(sub, now);

    Cycle next = now < sub->free_at ? sub->free_at : schedule(core, sub);
    uint64_t coming = sub->wheel_used >> now % WHEEL_CYCLES | sub->wheel_used << -now % WHEEL_CYCLES;
    return min_u64(min_u64(next, sub->far_wake), coming ? now + lowest_bit(coming) : NEVER);
}

void run_subcores(Core *core, Cycle until)
{
    unsigned count = core->subcore_count;
    uint64_t visits = 0;
    for (Cycle now; (now = next_visit(core)) < until; visits++) {
        core->now = now;
        for (unsigned left = count, index = core->first_subcore; left;
             left--, index = index + 1 == count ? 0 : index + 1)
            if (core->next_visit[index] == now)
                core->next_visit[index] = visit(core, &core->subcores[index]);
    }
    core->worker->events += visits;
}
