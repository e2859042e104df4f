/* What an instruction needs in order to issue: an operand collector, register banks, a pipeline, and room in
 * the queue of a unit that the sub-cores share. issue.c explains `plain`. */
#pragma once

#include "timing/subcores/state.h"

/* Books the banks and a collector. Returns the cycle in which the instruction enters the pipeline. */
Cycle collect_operands(Core *core, Subcore *sub, const WarpSlot *slot, Pipe pipe, Counters *counters);

ALWAYS_INLINE void hold_one_of_pair(PipeState *state, Cycle until)
{
    state->collector_free = state->second_free;
    state->second_free = until;
}

/* The same for the pipeline too. Most instructions are light: free banks give them their operands at once,
 * and are free again before the next can issue, so there is nothing to book. */
ALWAYS_INLINE Cycle book_pipe(Core *core, Subcore *sub, const WarpSlot *slot, const Step *step, size_t pipe,
                              Cycle now, Counters *counters, bool plain)
{
    PipeState *state = &sub->pipes[pipe];
    Cycle dispatch = now;
    if (plain && LIKELY(step->is_light && sub->banks_free <= now)) {
        dispatch = max_u64(now, state->free_at);
        hold_one_of_pair(state, dispatch + 1);
    } else if (plain || core->config->core_collectors) {
        dispatch = collect_operands(core, sub, slot, pipe, counters);
    }
    if (plain || core->config->core_collectors)
        counters->registers_reads += step->register_reads;
    Cycle busy = step->busy;
    state->free_at = dispatch + busy;
    counters->values[COUNTER_busy_int + pipe] += busy;
    if (!plain && (pipe == PIPE_MEMORY || pipe == PIPE_SHARED))
        sub->admitted_at[pipe == PIPE_SHARED ? QUEUE_SHARED : QUEUE_GLOBAL] = 0;
    return dispatch;
}

/* When turns are staggered, room in a full queue could always appear just before the same sub-core's. So one
 * that finds the queue full keeps its place. */
ALWAYS_INLINE Cycle queue_opens(const Core *core, Subcore *sub, UnitQueue queue, bool plain)
{
    Cycle backlog = sm_of(core)->queue_cycles;
    Cycle opens = max_u64(sm_of(core)->unit_free[queue], backlog) - backlog;
    if (plain)
        return opens;
    if (!sub->admitted_at[queue] && opens > core->now)
        sub->admitted_at[queue] = opens;
    return sub->admitted_at[queue];
}

ALWAYS_INLINE bool global_queue_is_shut(const Core *core, Cycle now)
{
    return is_throttled(core) | (sm_of(core)->unit_free[QUEUE_GLOBAL] > now + sm_of(core)->queue_cycles);
}

ALWAYS_INLINE Cycle one_pipe_opens(const Core *core, Subcore *sub, Pipe pipe, unsigned *counter, bool plain)
{
    Cycle opens =
        plain || core->config->core_collectors ? sub->pipes[pipe].collector_free : sub->pipes[pipe].free_at;
    *counter = sub->pipes[pipe].free_at >= opens ? COUNTER_stall_pipeline : COUNTER_stall_collector;
    if (pipe != PIPE_MEMORY && (plain || pipe != PIPE_SHARED))
        return opens;
    if (pipe == PIPE_MEMORY && is_throttled(core)) {
        *counter = COUNTER_stall_memory_throttle;
        return NEVER;
    }
    Cycle has_room = queue_opens(core, sub, pipe == PIPE_MEMORY ? QUEUE_GLOBAL : QUEUE_SHARED, plain);
    if (has_room <= max_u64(opens, core->now))
        return opens;
    *counter = COUNTER_stall_lsu_queue;
    return has_room;
}

/* The cycle at which a pipeline can take an instruction, and the stall counter to charge until then. */
ALWAYS_INLINE Cycle pipe_opens(const Core *core, Subcore *sub, unsigned pipe, unsigned *counter, bool plain)
{
    if (plain || pipe != PIPE_FLAT)
        return one_pipe_opens(core, sub, pipe, counter, plain);
    unsigned shared_counter;
    Cycle global = one_pipe_opens(core, sub, PIPE_MEMORY, counter, plain);
    Cycle shared = one_pipe_opens(core, sub, PIPE_SHARED, &shared_counter, plain);
    *counter = shared > global ? shared_counter : *counter;
    return max_u64(global, shared);
}

/* The warps that cannot issue in a turn in which this pipeline is taken. */
ALWAYS_INLINE WarpMask rivals_for(const Subcore *sub, unsigned pipe)
{
    if (pipe == PIPE_FLAT)
        return sub->pipes[PIPE_FLAT].wants | sub->pipes[PIPE_MEMORY].wants | sub->pipes[PIPE_SHARED].wants;
    return sub->pipes[pipe].wants |
           (pipe == PIPE_MEMORY || pipe == PIPE_SHARED ? sub->pipes[PIPE_FLAT].wants : 0);
}
