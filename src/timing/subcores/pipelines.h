/* What an instruction needs in order to issue: an operand collector, register banks, a pipeline, and room in
 * the queue of a unit that the sub-cores share. issue.c explains `plain`. */
#pragma once

#include "timing/subcores/state.h"

/* Returns when the bank is next free. */
ALWAYS_INLINE uint64_t book_bank(const Core *core, Subcore *sub, unsigned bank, uint64_t now, uint32_t time)
{
    uint64_t *free_at = &sub->bank_free[bank & sm_of(core)->bank_mask];
    return *free_at = max_u64(*free_at, now) + time;
}

static __attribute__((noinline)) uint64_t book_every_bank(const Core *core, Subcore *sub, const Insn *in,
                                                          unsigned offset, uint64_t now)
{
    uint64_t end = 0;
    for (const Operand *source = in->src; source < in->src + in->src_count; source++)
        for (unsigned word = 0; word < source->bank_reads; word++)
            end =
                max_u64(end, book_bank(core, sub, source->row + word + offset, now, sm_of(core)->port_step));
    return end;
}

/* Returns the cycle in which the last operand is read. */
ALWAYS_INLINE Cycle read_registers(Core *core, Subcore *sub, const WarpSlot *slot, const Step *step,
                                   Cycle now, Counters *counters)
{
    uint64_t start = now << BANK_FRACTION_BITS, end;
    unsigned offset = slot->bank_offset;
    if (UNLIKELY(step->uses_more_banks)) {
        end = book_every_bank(core, sub, step->insn, offset, start);
    } else {
        end = book_bank(core, sub, step->banks[0] + offset, start, step->bank_time[0]);
        end = max_u64(end, book_bank(core, sub, step->banks[1] + offset, start, step->bank_time[1]));
    }
    uint64_t reads = step->register_reads;
    Cycle delay = (end - start - sm_of(core)->port_step) >> BANK_FRACTION_BITS & -(uint64_t)(reads != 0);
    counters->registers_reads += reads;
    counters->registers_bank_conflicts += delay;
    return now + delay;
}

/* Takes the collector that is free first, and keeps them in that order. */
ALWAYS_INLINE void hold_collector(const Core *core, Subcore *sub, Pipe pipe, Cycle until)
{
    unsigned class = pipe & sm_of(core)->collector_classes;
    Cycle(*rank)[PIPE_COUNT] = sub->collectors;
    for (Cycle(*last)[PIPE_COUNT] = rank + sm_of(core)->last_collector; rank < last; rank++) {
        Cycle other = rank[1][class];
        rank[0][class] = min_u64(other, until);
        until = max_u64(other, until);
    }
    rank[0][class] = until;
}

/* Returns the cycle in which the instruction enters the pipeline. */
ALWAYS_INLINE Cycle book_pipe(Core *core, Subcore *sub, const WarpSlot *slot, const Step *step, Pipe pipe,
                              Cycle now, Counters *counters, bool plain)
{
    Cycle dispatch = now, busy = step->busy;
    if (plain || core->config->core_collectors) {
        dispatch = max_u64(read_registers(core, sub, slot, step, now, counters), sub->pipe_free[pipe]);
        hold_collector(core, sub, pipe, dispatch + 1);
    }
    sub->pipe_free[pipe] = dispatch + busy;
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

ALWAYS_INLINE Cycle collector_opens(const Core *core, const Subcore *sub, Pipe pipe)
{
    return sub->collectors[0][pipe & sm_of(core)->collector_classes];
}

ALWAYS_INLINE Cycle one_pipe_opens(const Core *core, Subcore *sub, Pipe pipe, unsigned *counter, bool plain)
{
    Cycle opens =
        plain || core->config->core_collectors ? collector_opens(core, sub, pipe) : sub->pipe_free[pipe];
    *counter = sub->pipe_free[pipe] >= opens ? COUNTER_stall_pipeline : COUNTER_stall_collector;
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
        return sub->wants[PIPE_FLAT] | sub->wants[PIPE_MEMORY] | sub->wants[PIPE_SHARED];
    return sub->wants[pipe] | (pipe == PIPE_MEMORY || pipe == PIPE_SHARED ? sub->wants[PIPE_FLAT] : 0);
}
