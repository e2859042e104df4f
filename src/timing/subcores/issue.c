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
            lsu_issue(core, slot, step, lanes, done, counters);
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
}

/* Returns the step that follows, or NULL if the warp has stopped or has let others go. */
static __attribute__((noinline)) const Step *issue_unexecuted(Core *core, Subcore *sub, WarpSlot *slot,
                                                              Counters *counters)
{
    execute_and_issue(core, sub, slot, counters, true);
    const Warp *warp = slot->base.warp;
    if (UNLIKELY(slot->base.group->group.released || warp->state != WARP_RUNNING))
        return NULL;
    const Step *step = slot->next - slot->next->pc + warp->pc;
    if (step->run_ahead)
        run_ahead(core, slot, step, true);
    if (core->worker->is_cold)
        warm_next(core, slot, step + slot->ahead, slot->next->pieces);
    return step;
}

/* What prepare_plain does in the common cases, which need no look at the warp itself. */
ALWAYS_INLINE bool go_on_to(Core *core, Subcore *sub, WarpSlot *slot, const Step *step, Tally *tally,
                            Cycle now)
{
    for (; step->kind == STEP_FREE; step++) {
        Stamp ready = registers_ready(slot, step);
        if (UNLIKELY(!slot->ahead || stamp_cycle(ready) >= PENDING))
            return false;
        catch_up(tally, slot, step);
        set_step_results(slot, step, ready);
    }
    await_step(core, sub, slot, step, now, sub->free_at, true);
    return true;
}

ALWAYS_INLINE void take_scheduler(Subcore *sub, size_t index, const Step *step, Tally *tally, Cycle now)
{
    Cycle cycles = step->turn;
    tally->counters.scheduler_issue += cycles;
    sub->stalled_since = sub->free_at = now + cycles;
    sub->policy.last = (unsigned)index;
}

ALWAYS_INLINE void leave_queue(Subcore *sub, size_t index, size_t pipe)
{
    WarpMask warp = bit((unsigned)index);
    sub->ready ^= warp;
    sub->pipes[pipe].wants ^= warp;
    sub->issued |= warp;
}

ALWAYS_INLINE void take_plain_turn(Core *core, Subcore *sub, size_t index, size_t pipe, Cycle now)
{
    WarpSlot *slot = &sub->slots[index];
    const Step *step = slot->next;
    Tally *tally = tally_of(core, &slot->base);
    take_scheduler(sub, index, step, tally, now);
    leave_queue(sub, index, pipe);
    if (slot->ahead) {
        catch_up(tally, slot, step);
        Cycle dispatch = book_pipe(core, sub, slot, step, pipe, now, &tally->counters, true);
        set_step_results(slot, step, stamp(dispatch + step->latency, WAIT_DEPENDENCY));
        step++;
    } else {
        step = issue_unexecuted(core, sub, slot, &tally->counters);
    }
    if (UNLIKELY(!step || !go_on_to(core, sub, slot, step, tally, now)))
        prepare_plain(core, sub, slot);
}

ALWAYS_INLINE unsigned pick(const Core *core, Subcore *sub, WarpMask candidates)
{
    if (sm_of(core)->is_greedy)
        return greedy_then_oldest(&sub->policy, candidates);
    if (sub->policy.plugin)
        return plugin_scheduler_pick(core, &sub->policy, candidates, sub->slots, sizeof(WarpSlot));
    return candidates & (candidates - 1) ? sm_of(core)->pick(&sub->policy, candidates)
                                         : lowest_bit(candidates);
}

/* Each instruction of a turn goes to another pipeline. */
ALWAYS_INLINE void take_general_turn(Core *core, Subcore *sub, WarpMask candidates, Cycle now)
{
    unsigned index = pick(core, sub, candidates);
    take_scheduler(sub, index, sub->slots[index].next, tally_of(core, &sub->slots[index].base), now);
    for (uint64_t room = core->config->core_issue_width;; index = pick(core, sub, candidates)) {
        WarpSlot *slot = &sub->slots[index];
        candidates &= ~rivals_for(sub, sub->pipe_of[index]);
        leave_queue(sub, index, sub->pipe_of[index]);
        execute_and_issue(core, sub, slot, counters_of(core, slot->base.account), false);
        prepare_general(core, sub, slot);
        if (!--room || !candidates)
            return;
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
    bool has_rare = sub->waiting[WAIT_FENCE] | sub->waiting[WAIT_SLEEP] | sub->waiting[WAIT_DRAIN];
#pragma GCC unroll WAIT_COUNT
    for (unsigned wait = 0; wait < WAIT_COUNT; wait++) {
        if ((wait == WAIT_FENCE || wait >= WAIT_SLEEP) && LIKELY(!has_rare))
            continue;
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

/* Returns the ready warps whose pipelines are open. If there are none, the stall is the first's to open, and
 * `retry` is the turn in which it does. */
ALWAYS_INLINE WarpMask find_candidates(const Core *core, Subcore *sub, Cycle now, Cycle *retry, bool plain)
{
    Cycle first = NEVER;
    WarpMask candidates = 0, left = sub->ready;
    unsigned first_counter = 0, first_warp = 0;
    do {
        unsigned warp = lowest_bit(left), pipe = sub->pipe_of[warp], counter;
        Cycle opens = pipe_opens(core, sub, pipe, &counter, plain);
        candidates |= opens <= now ? left & sub->pipes[pipe].wants : 0;
        left &= ~sub->pipes[pipe].wants;
        first_counter = opens <= first ? counter : first_counter;
        first_warp = opens <= first ? warp : first_warp;
        first = min_u64(first, opens);
    } while (left);
    begin_stall(sub, first_counter, first_warp);
    *retry = first == NEVER ? NEVER : turn_from(core, sub, first, plain);
    return candidates;
}

enum { NO_WARP = -1 };

static __attribute__((noinline)) int choose_among_all(const Core *core, Subcore *sub, Cycle *retry)
{
    WarpMask candidates = find_candidates(core, sub, core->now, retry, true);
    return candidates ? (int)pick(core, sub, candidates) : NO_WARP;
}

/* The usual policy's first choice can nearly always issue, so only that one's pipeline is looked at. */
ALWAYS_INLINE int choose_plainly(const Core *core, Subcore *sub, Cycle now, Cycle *retry)
{
    WarpMask for_memory = sub->pipes[PIPE_MEMORY].wants, ready = sub->ready;
    WarpMask open = ready & ~(for_memory & -(WarpMask)global_queue_is_shut(core, now));
    while (LIKELY(open && sm_of(core)->is_greedy)) {
        unsigned index = greedy_then_oldest(&sub->policy, open);
        const PipeState *state = &sub->pipes[sub->pipe_of[index]];
        if (LIKELY(state->collector_free <= now))
            return (int)index;
        open &= ~state->wants;
    }
    if (open || ready & ~for_memory)
        return choose_among_all(core, sub, retry);
    unsigned counter;
    *retry = pipe_opens(core, sub, PIPE_MEMORY, &counter, true);
    begin_stall(sub, counter, lowest_bit(ready));
    return NO_WARP;
}

ALWAYS_INLINE Cycle next_in_wheel(const Subcore *sub, Cycle now)
{
    uint64_t coming = sub->wheel_used >> now % WHEEL_CYCLES | sub->wheel_used << -now % WHEEL_CYCLES;
    return coming ? now + lowest_bit(coming) : NEVER;
}

ALWAYS_INLINE void wake_warps(Subcore *sub, Cycle cycle)
{
    sub->ready |= sub->wheel[cycle % WHEEL_CYCLES];
    sub->wheel[cycle % WHEEL_CYCLES] = 0;
    sub->wheel_used &= ~bit(cycle % WHEEL_CYCLES);
}

/* Spares the visits that could only wake warps, or find that none is ready once the scheduler is free. Those
 * beyond this window are kept, since the next one starts at the first. Returns the next but for far alarms.
 */
ALWAYS_INLINE Cycle after_turn(const Core *core, Subcore *sub, Cycle now)
{
    Cycle free_at = sub->free_at, alarm = next_in_wheel(sub, now);
    if (UNLIKELY(free_at >= core->window_end))
        return min_u64(free_at, alarm);
    for (; UNLIKELY(alarm < free_at); alarm = next_in_wheel(sub, now))
        wake_warps(sub, alarm);
    if (sub->ready | (alarm == free_at))
        return free_at;
    stall_on_waits(sub);
    return alarm;
}

/* Issues if it can. Returns as after_turn does. */
ALWAYS_INLINE Cycle schedule(Core *core, Subcore *sub, Cycle now, bool plain)
{
    counters_of(core, sub->stall_account)->values[sub->stall_counter] += now - sub->stalled_since;
    sub->stalled_since = now;
    Cycle retry = turn_from(core, sub, now, plain);
    if (UNLIKELY(!sub->ready || retry != now)) {
        stall_on_waits(sub);
        retry = sub->ready ? retry : NEVER;
    } else if (plain) {
        int index = choose_plainly(core, sub, now, &retry);
        if (index != NO_WARP) {
            take_plain_turn(core, sub, (unsigned)index, sub->pipe_of[index], now);
            return after_turn(core, sub, now);
        }
    } else {
        WarpMask candidates = find_candidates(core, sub, now, &retry, false);
        if (candidates) {
            take_general_turn(core, sub, candidates, now);
            return after_turn(core, sub, now);
        }
    }
    return min_u64(retry, next_in_wheel(sub, now));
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
    Cycle next = UNLIKELY(now < sub->free_at) ? min_u64(sub->free_at, next_in_wheel(sub, now))
                                              : schedule(core, sub, now, plain);
    return min_u64(next, sub->far_wake);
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

/* Within a cycle they go round from `first_subcore`. */
static __attribute__((noinline)) void run_together(Core *core, Cycle until)
{
    enum { USUAL_SUBCORES = 4 };
    Multiprocessor *sm = sm_of(core);
    for (;;) {
        Cycle now = LIKELY(sm->subcore_count <= USUAL_SUBCORES) ? find_due(sm, USUAL_SUBCORES)
                                                                : find_due(sm, MAX_SUBCORES);
        if (now >= until) {
            core->next_visit = now;
            return;
        }
        core->now = now;
        core->worker->events += 2; /* about so many visits */
        uint32_t round = (uint32_t)low_bits(MAX_SUBCORES) << sm->first_subcore, left = sm->due & round;
        do {
            unsigned index = lowest_bit(left) % MAX_SUBCORES;
            round &= left ^ -left;
            sm->next_visit[index] = visit(core, sm->subcores[index], now, true);
        } while ((left = sm->due & round));
    }
}

/* Sub-cores that take turns are seldom due in the same cycle. */
static __attribute__((noinline)) void run_in_turn(Core *core, Cycle until)
{
    Multiprocessor *sm = sm_of(core);
    for (;; core->worker->events++) {
        uint64_t first = UINT64_MAX;
        for (unsigned index = 0; index < sm->subcore_count; index++)
            first = min_u64(first, sm->next_visit[index] * MAX_SUBCORES + index); /* NEVER stays large */
        Cycle now = first / MAX_SUBCORES;
        unsigned index = first % MAX_SUBCORES;
        if (now >= until) {
            core->next_visit = sm->next_visit[index];
            return;
        }
        core->now = now;
        sm->next_visit[index] = visit(core, sm->subcores[index], now, false);
    }
}

void run_subcores(Core *core, Cycle until)
{
    (sm_of(core)->is_plain ? run_together : run_in_turn)(core, until);
}
