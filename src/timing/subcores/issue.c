/* A sub-core's scheduler. An instruction is executed by the time that it issues, and its results' times are
 * worked out there and then, by reserving an operand collector, register banks and a pipeline. Then the warp
 * sleeps until its next instruction can issue.
 *
 * The code is compiled twice, since most GPUs need only a part of it. A `plain` core issues one instruction
 * in any cycle, has a scoreboard, collectors and no separate shared memory, and runs code without wait
 * counters. */
#include "timing/subcores/pipelines.h"
#include "timing/subcores/waiting.h"

ALWAYS_INLINE Stamp branch_resolves(const Core *core, const WarpSlot *slot, const Step *step, LaneMask lanes,
                                    Cycle done)
{
    uint32_t flags = step->insn->flags;
    if (UNLIKELY(flags & INSN_SLEEP && (lanes || flags & INSN_UNMASKED)))
        return stamp(done + core->worker->x.sleep, WAIT_SLEEP);
    bool is_taken = ((flags & INSN_BRANCH) != 0) & (slot->base.warp->pc != step->pc + 1);
    return stamp(done + is_taken * core->config->core_taken_branch_latency, WAIT_BRANCH);
}

/* Returns when the instruction is done, or leaves its pipeline for the load/store unit. */
ALWAYS_INLINE Cycle send_down_pipe(Core *core, Subcore *sub, WarpSlot *slot, const Step *step, LaneMask lanes,
                                   Counters *counters, bool plain)
{
    Cycle now = core->now;
    bool is_flat = !plain && step->pipe == PIPE_FLAT;
    Cycle dispatch =
        book_pipe(core, sub, slot, step, is_flat ? PIPE_MEMORY : step->pipe, now, counters, plain);
    if (is_flat)
        dispatch = max_u64(dispatch, book_pipe(core, sub, slot, step, PIPE_SHARED, now, counters, plain));

    Cycle done = dispatch + step->latency;
    if (step->kind == STEP_MEMORY) {
        uint64_t busy = counters->lsu_busy_cycles;
        if ((lanes || !plain) && slot->base.warp->state != WARP_FAULTED)
            lsu_issue(core, slot, step->insn, lanes, done);
        sm_of(core)->operands.displaced += counters->lsu_busy_cycles - busy;
    } else if (step->kind == STEP_BRANCH) {
        slot->not_before = branch_resolves(core, slot, step, lanes, done);
    } else if (plain || step->kind == STEP_ARITHMETIC) {
        set_step_results(slot, step, stamp(done, WAIT_DEPENDENCY));
    } else {
        /* A matrix product goes on beside the warp, whose code leaves time for it. */
        Cycle goes_on = step->pipe == PIPE_TENSOR ? dispatch + core->config->latency[UNIT_TENSOR] : done;
        slot->not_before = stamp(goes_on, WAIT_DEPENDENCY);
    }
    return done;
}

ALWAYS_INLINE void execute_and_issue(Core *core, Subcore *sub, WarpSlot *slot, Counters *counters, bool plain)
{
    const Step *step = slot->next;
    LaneMask lanes = execute(core, slot, step->insn);
    Cycle done;
    /* Tensor work takes no collector, and leaves the scoreboard alone: the program waits for it itself. */
    if (UNLIKELY(step->kind == STEP_TENSOR_WORK))
        done = lanes ? tensor_issue(core, slot, step->insn) : core->now + 1;
    else
        done = send_down_pipe(core, sub, slot, step, lanes, counters, plain);
    if (UNLIKELY(slot->base.is_observed))
        observe_issue(core, slot, lanes, done);
    (plain ? prepare_plain : prepare_general)(core, sub, slot);
}

/* The common case: arithmetic that has been executed ahead, after which the warp simply goes on. */
ALWAYS_INLINE void issue_executed(Core *core, Subcore *sub, WarpSlot *slot, Tally *tally, Cycle now)
{
    const Step *step = slot->next;
    catch_up(tally, slot, step);
    Cycle dispatch = book_pipe(core, sub, slot, step, step->pipe, now, &tally->counters, true);
    set_step_results(slot, step, stamp(dispatch + step->latency, WAIT_DEPENDENCY));
    if (LIKELY(step[1].kind != STEP_FREE))
        await_step(core, sub, slot, step + 1, now, true);
    else
        prepare_plain(core, sub, slot);
}

ALWAYS_INLINE unsigned pick(const Core *core, Subcore *sub, WarpMask candidates)
{
    if (LIKELY(sm_of(core)->is_greedy))
        return greedy_then_oldest(&sub->policy, candidates);
    if (sub->policy.plugin)
        return plugin_scheduler_pick(core, &sub->policy, candidates, sub->slots, sizeof(WarpSlot));
    return candidates & (candidates - 1) ? sm_of(core)->pick(&sub->policy, candidates)
                                         : lowest_bit(candidates);
}

ALWAYS_INLINE void take_turn(Core *core, Subcore *sub, WarpMask candidates, Cycle now, bool plain)
{
    unsigned index = pick(core, sub, candidates);
    WarpSlot *slot = &sub->slots[index];
    Tally *tally = tally_of(core, &slot->base);
    Cycle cycles = slot->next->turn;
    tally->counters.scheduler_issue += cycles;
    sub->stalled_since = sub->free_at = now + cycles;
    sub->policy.last = index;
    for (uint64_t room = plain ? 1 : core->config->core_issue_width;;) {
        unsigned pipe = sub->pipe_of[index];
        WarpMask warp = bit(index);
        if (!plain)
            candidates &= ~rivals_for(sub, pipe);
        sub->ready ^= warp;
        sub->wants[pipe] ^= warp;
        sub->issued |= warp;
        if (plain && slot->ahead)
            issue_executed(core, sub, slot, tally, now);
        else
            execute_and_issue(core, sub, slot, &tally->counters, plain);
        if (!--room || !candidates)
            return;
        slot = &sub->slots[index = pick(core, sub, candidates)];
        tally = tally_of(core, &slot->base);
    }
}

ALWAYS_INLINE void begin_stall(Subcore *sub, unsigned counter, unsigned warp)
{
    sub->stall_counter = (uint16_t)counter;
    sub->stall_account = sub->account_of[warp];
}

/* With no warp ready, the cycles go to what most of the warps wait for. */
ALWAYS_INLINE void stall_on_waits(Subcore *sub)
{
    unsigned most = 0;
#pragma GCC unroll WAIT_COUNT
    for (unsigned wait = 0; wait < WAIT_COUNT; wait++) {
        unsigned votes = count_bits(sub->waiting[wait]) * STAMP_STEP + wait;
        most = votes > most ? votes : most;
    }
    if (LIKELY(most >= STAMP_STEP))
        begin_stall(sub, COUNTER_stall_dependency + most % STAMP_STEP,
                    lowest_bit(sub->waiting[most % STAMP_STEP]));
    else if (sub->halted)
        begin_stall(sub, COUNTER_stall_context_switch, lowest_bit(sub->halted));
    else
        sub->stall_counter = COUNTER_stall_idle; /* which is worked out anew for each record */
}

/* The ready warps whose pipelines are open. `first` gets a key for the pipeline that opens first: that cycle,
 * above the complement of its first warp. */
ALWAYS_INLINE WarpMask find_candidates(const Core *core, Subcore *sub, Cycle now, uint64_t *first, bool plain)
{
    const Cycle latest = UINT64_MAX / MAX_SUBCORE_WARPS;
    Cycle memory_opens = is_throttled(core) ? latest : queue_opens(core, sub, QUEUE_GLOBAL, true);
    WarpMask left = sub->ready, candidates = left;
    uint64_t least = UINT64_MAX;
    do {
        unsigned warp = lowest_bit(left), pipe = sub->pipe_of[warp], counter;
        Cycle opens =
            plain ? max_u64(collector_opens(core, sub, pipe), memory_opens & -(Cycle)(pipe == PIPE_MEMORY))
                  : min_u64(pipe_opens(core, sub, pipe, &counter, false), latest);
        candidates &= ~(sub->wants[pipe] & -(WarpMask)(opens > now));
        left &= ~sub->wants[pipe];
        least = min_u64(least, opens * MAX_SUBCORE_WARPS + (warp ^ (MAX_SUBCORE_WARPS - 1)));
    } while (left);
    *first = least;
    return candidates;
}

ALWAYS_INLINE uint64_t alarms_from(const Subcore *sub, Cycle cycle)
{
    return sub->wheel_used >> cycle % WHEEL_CYCLES | sub->wheel_used << -cycle % WHEEL_CYCLES;
}

ALWAYS_INLINE Cycle next_alarm(const Subcore *sub, Cycle now)
{
    uint64_t coming = alarms_from(sub, now);
    return min_u64(sub->far_wake, coming ? now + lowest_bit(coming) : NEVER);
}

ALWAYS_INLINE void wake_warps(Subcore *sub, Cycle cycle)
{
    sub->ready |= sub->wheel[cycle % WHEEL_CYCLES];
    sub->wheel[cycle % WHEEL_CYCLES] = 0;
    sub->wheel_used &= ~bit(cycle % WHEEL_CYCLES);
}

/* Spares the visits that could only wake warps, or find that none is ready once the scheduler is free. Those
 * beyond this window are kept, since the next one starts at the first. */
ALWAYS_INLINE Cycle after_turn(const Core *core, Subcore *sub, Cycle now)
{
    Cycle free_at = sub->free_at;
    if (UNLIKELY(free_at >= core->window_end || free_at - now >= WHEEL_CYCLES))
        return min_u64(free_at, next_alarm(sub, now));
    FOR_EACH_BIT(cycles, alarms_from(sub, now) & (bit((unsigned)(free_at - now)) - 1))
        wake_warps(sub, now + cycles);
    wake_warps(sub, free_at);
    if (sub->ready)
        return min_u64(free_at, sub->far_wake);
    stall_on_waits(sub);
    return next_alarm(sub, now);
}

/* Issues if it can. Returns the cycle of the next visit. */
ALWAYS_INLINE Cycle schedule(Core *core, Subcore *sub, Cycle now, bool plain)
{
    counters_of(core, sub->stall_account)->values[sub->stall_counter] += now - sub->stalled_since;
    sub->stalled_since = now;
    Cycle turn = turn_from(core, sub, now, plain);
    if (UNLIKELY(!sub->ready || turn != now)) {
        stall_on_waits(sub);
        return min_u64(sub->ready ? turn : NEVER, next_alarm(sub, now));
    }
    uint64_t first;
    WarpMask candidates = find_candidates(core, sub, now, &first, plain);
    if (candidates) {
        take_turn(core, sub, candidates, now, plain);
        return after_turn(core, sub, now);
    }
    unsigned warp = ~first % MAX_SUBCORE_WARPS, counter;
    Cycle retry = pipe_opens(core, sub, sub->pipe_of[warp], &counter, plain);
    begin_stall(sub, counter, warp);
    return min_u64(retry == NEVER ? NEVER : turn_from(core, sub, retry, plain), next_alarm(sub, now));
}

static void wake_far_warps(Subcore *sub, Cycle now)
{
    WarpMask far = sub->far;
    sub->far = 0;
    sub->far_wake = NEVER;
    FOR_EACH_BIT(index, far)
        set_alarm(sub, bit(index), max_u64(sub->slots[index].ready_at, now), now);
}

/* A sub-core is visited whenever one of its warps wakes, or may issue. Returns the cycle of the next visit.
 */
ALWAYS_INLINE Cycle visit(Core *core, Subcore *sub, Cycle now, bool plain)
{
    if (UNLIKELY(now >= sub->far_wake))
        wake_far_warps(sub, now);
    wake_warps(sub, now);
    if (UNLIKELY(now < sub->free_at))
        return min_u64(sub->free_at, next_alarm(sub, now));
    return schedule(core, sub, now, plain);
}

/* Returns the next cycle in which a sub-core is due, and notes which are. Absent ones never are. */
ALWAYS_INLINE Cycle find_due(Multiprocessor *sm, unsigned count)
{
    Cycle now = sm->next_visit[0];
    for (unsigned index = 1; index < count; index++)
        now = min_u64(now, sm->next_visit[index]);
    unsigned due = 0;
    for (unsigned index = count; index-- > 0;)
        due += due + (sm->next_visit[index] == now);
    sm->due = due * DUE_TWICE;
    return now;
}

/* Within a cycle they go round from `first_subcore`. Returns the visits made. */
static uint64_t run_together(Core *core, Cycle until)
{
    enum { USUAL_SUBCORES = 4 };
    Multiprocessor *sm = sm_of(core);
    for (uint64_t visits = 0;;) {
        Cycle now = LIKELY(sm->subcore_count <= USUAL_SUBCORES) ? find_due(sm, USUAL_SUBCORES)
                                                                : find_due(sm, MAX_SUBCORES);
        if (now >= until) {
            core->next_visit = now;
            return visits;
        }
        core->now = now;
        uint32_t round = (uint32_t)low_bits(MAX_SUBCORES) << sm->first_subcore, left = sm->due & round;
        do {
            unsigned index = lowest_bit(left) % MAX_SUBCORES;
            round &= left ^ -left;
            sm->next_visit[index] = visit(core, &sm->subcores[index], now, true);
            visits++;
        } while ((left = sm->due & round));
    }
}

/* Sub-cores that take turns are seldom due in the same cycle. */
static uint64_t run_in_turn(Core *core, Cycle until)
{
    Multiprocessor *sm = sm_of(core);
    for (uint64_t visits = 0;; visits++) {
        uint64_t first = UINT64_MAX;
        for (unsigned index = 0; index < sm->subcore_count; index++)
            first = min_u64(first, sm->next_visit[index] * MAX_SUBCORES + index); /* NEVER stays large */
        Cycle now = first / MAX_SUBCORES;
        unsigned index = first % MAX_SUBCORES;
        if (now >= until) {
            core->next_visit = sm->next_visit[index];
            return visits;
        }
        core->now = now;
        sm->next_visit[index] = visit(core, &sm->subcores[index], now, false);
    }
}

void run_subcores(Core *core, Cycle until)
{
    core->worker->events += sm_of(core)->is_plain ? run_together(core, until) : run_in_turn(core, until);
}
