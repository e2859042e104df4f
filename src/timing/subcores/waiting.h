/* Working out when a warp's next instruction can issue, and putting the warp to sleep until then. issue.c
 * explains `plain`. */
#pragma once

#include "timing/core/fetch.h"
#include "timing/subcores/state.h"

/* The sub-core's first turn from `cycle` on. */
ALWAYS_INLINE Cycle turn_from(const Core *core, const Subcore *sub, Cycle cycle, bool plain)
{
    return plain ? cycle : cycle + ((sub->phase - cycle) & (core->config->core_issue_period - 1));
}

ALWAYS_INLINE void set_alarm(Subcore *sub, WarpMask warp, Cycle cycle, Cycle now)
{
    if (LIKELY(cycle - now < WHEEL_CYCLES)) {
        sub->wheel[cycle % WHEEL_CYCLES] |= warp;
        sub->wheel_used |= bit(cycle % WHEEL_CYCLES);
    } else {
        sub->far |= warp;
        sub->far_wake = min_u64(sub->far_wake, cycle);
    }
}

/* Returns when it is ready, or NEVER if that is up to an event. The scheduler is free from `earliest` on,
 * which is not before `now`. */
ALWAYS_INLINE Cycle sleep_until(const Core *core, Subcore *sub, WarpSlot *slot, const Step *step, Stamp until,
                                Cycle now, Cycle earliest, bool plain)
{
    size_t index = slot->index, wait = stamp_wait(until);
    WarpMask warp = bit(index);
    Cycle cycle = stamp_cycle(until);
    sub->waiting[slot->wait] &= ~warp;
    sub->waiting[wait] |= warp;
    slot->wait = (uint8_t)wait;
    if (UNLIKELY(cycle >= PENDING)) {
        slot->blocked = true;
        return NEVER;
    }
    size_t pipe = step->pipe;
    sub->pipe_of[index] = (uint8_t)pipe;
    sub->pipes[pipe].wants |= warp;
    cycle = slot->ready_at = turn_from(core, sub, max_u64(cycle, now), plain);
    set_alarm(sub, warp, !plain ? max_u64(cycle, earliest) : cycle > now ? cycle : earliest, now);
    return cycle;
}

/* Both reading and writing a register wait for its last write. */
ALWAYS_INLINE Stamp registers_ready(const WarpSlot *slot, const Step *step)
{
    const Stamp *rows = slot->scoreboard;
    Stamp ready = max_u64(max_u64(rows[step->awaited[0]], rows[step->awaited[1]]),
                          max_u64(rows[step->awaited[2]], rows[step->awaited[3]]));
    if (UNLIKELY(step->awaits_more_rows)) {
        const Insn *in = step->insn;
        for (const Operand *operand = in->dst; operand < in->src + in->src_count; operand++)
            ready = max_u64(ready, rows[operand->row]);
    }
    return ready;
}

/* A wait is for its counts, and an access for room in its counters. */
ALWAYS_INLINE Stamp counters_ready(const Core *core, const WarpSlot *slot, const Insn *in)
{
    Stamp ready = 0;
    if (in->flags & INSN_WAITS)
        for (WaitCounter counter = 0; counter < WAIT_COUNTER_COUNT; counter++)
            ready = max_u64(ready, counter_falls_to(&slot->counters[counter], in->outstanding[counter]));
    FOR_EACH_BIT(counter, in->counted_by)
        ready = max_u64(
            ready, counter_falls_to(&slot->counters[counter], core->config->core_wait_counter_limit - 1));
    return ready;
}

ALWAYS_INLINE Stamp dependences_ready(const Core *core, const WarpSlot *slot, const Step *step, bool plain)
{
    if (plain)
        return registers_ready(slot, step);
    bool checks_rows = core->config->core_scoreboard || core->now < slot->deferred_until;
    return max_u64(checks_rows ? registers_ready(slot, step) : 0, counters_ready(core, slot, step->insn));
}

/* For a step that takes an issue slot. Returns as sleep_until does. */
ALWAYS_INLINE Cycle await_step(Core *core, Subcore *sub, WarpSlot *slot, const Step *step, Cycle now,
                               Cycle earliest, bool plain)
{
    slot->next = step;
    Stamp ready = max_u64(dependences_ready(core, slot, step, plain), slot->not_before);
    ensure_fetched(core, &slot->base, step->fetch_index, &step->code);
    return sleep_until(core, sub, slot, step, max_u64(ready, slot->base.fetched), now, earliest, plain);
}

ALWAYS_INLINE LaneMask execute(Core *core, WarpSlot *slot, const Insn *in)
{
    return warp_step(bind_warp(core, &slot->base), in);
}

/* Arithmetic gives the same results whenever it is done, so a run of it is executed at once, while the warp's
 * registers are in the host's cache, and is then only timed. A deferred result is not yet in its register,
 * and reconvergence may affect other warps. */
ALWAYS_INLINE void run_ahead(Core *core, WarpSlot *slot, const Step *step, bool was_bound)
{
    Warp *warp = slot->base.warp;
    uint32_t count = (uint32_t)min_u64(step->run_ahead, warp->reconverge_pc - step->pc - 1);
    if (core->requests.deferred.count || slot->base.is_observed)
        return;
    slot->ahead = (uint8_t)count;
    slot->lanes_ahead = (uint8_t)count_bits(warp->active);
    Exec *x = &core->worker->x;
    if (!was_bound || UNLIKELY(x->warp != warp))
        bind_warp(core, &slot->base);
    run_self_contained(x, step->insn, count);
}

ALWAYS_INLINE void warm_registers(const WarpSlot *slot, uint64_t pieces)
{
    const char *rows = (const char *)slot->base.warp + slot->base.group->group.launch->registers_offset;
    FOR_EACH_BIT(piece, pieces) {
        warm(rows + piece * REGISTER_PIECE_BYTES);
        warm(rows + piece * REGISTER_PIECE_BYTES + HOST_CACHE_LINE);
    }
}

/* Asks the host's cache for what the warp will execute next, apart from the pieces that it has just used. */
ALWAYS_INLINE void warm_next(const Core *core, const WarpSlot *slot, const Step *step, uint64_t used)
{
    warm_registers(slot, step->pieces & ~used);
    if (step->space == SPACE_GLOBAL)
        warm_access(core, slot, step->insn);
}

/* For an instruction that has been executed ahead. */
ALWAYS_INLINE void catch_up(Tally *tally, WarpSlot *slot, const Step *step)
{
    slot->ahead--;
    count_step(tally, step->pc, step->weight, slot->lanes_ahead);
}

/* As prepare_warp, for a sub-core that is being visited and so finds the warp's alarm itself. */
Cycle prepare_plain(Core *core, Subcore *sub, WarpSlot *slot);
Cycle prepare_general(Core *core, Subcore *sub, WarpSlot *slot);
