/* The wavefront pool: what each wavefront waits for between the engines, and the cycles that this costs. */
#include "timing/clauses/state.h"

static void fall_asleep(ComputeUnit *unit, Wavefront *wave)
{
    unit->sleeping |= bit(wave->index);
    unit->next_wake = min_u64(unit->next_wake, wave->not_before);
    set_stall(unit, wave, wave->not_before_stall);
}

static void enqueue(ComputeUnit *unit, Wavefront *wave, const Insn *in)
{
    Arbiter *arbiter = !(in->flags & INSN_IN_CLAUSE) ? &unit->control_flow
                       : in->unit == UNIT_BUNDLE     ? &unit->alu
                                                     : &unit->fetch.arbiter;
    arbiter->ready |= bit(wave->index);
    set_stall(unit, wave, arbiter == &unit->fetch.arbiter ? COUNTER_stall_lsu_queue : COUNTER_stall_pipeline);
}

void release_from_barrier(ComputeUnit *unit, GroupSlot *group)
{
    uint64_t released = group->group.released;
    group->group.released = 0;
    FOR_EACH_BIT(index, released) {
        Wavefront *wave = wavefront_of(group->warps[index]);
        hold_until(wave, unit->core.now + unit->core.config->core_barrier_latency, COUNTER_stall_barrier);
        if (wave->blocked)
            route(unit, wave);
    }
}

/* The front end's own bookkeeping takes no time. */
static void skip_bookkeeping(ComputeUnit *unit, Wavefront *wave)
{
    while (wave->base.warp->state == WARP_RUNNING && next_insn(wave)->unit == UNIT_NONE)
        warp_step(bind_warp(&unit->core, &wave->base), next_insn(wave));
}

void route(ComputeUnit *unit, Wavefront *wave)
{
    wave->blocked = false;
    if (wave->reads_pending) {
        block(unit, wave, COUNTER_stall_memory);
        return;
    }
    skip_bookkeeping(unit, wave);
    if (UNLIKELY(wave->base.group->group.released))
        release_from_barrier(unit, wave->base.group);

    WarpState state = wave->base.warp->state;
    if (state != WARP_RUNNING && state != WARP_EXITED) {
        block(unit, wave, COUNTER_stall_barrier);
    } else if (wave->not_before > unit->core.now) {
        fall_asleep(unit, wave);
    } else if (state == WARP_EXITED) {
        unit->stalled[wave->stall] &= ~bit(wave->index);
        retire_warp(&unit->core, &wave->base);
    } else if (UNLIKELY(wave->base.group->phase != GROUP_RUNNING) &&
               !(next_insn(wave)->flags & INSN_IN_CLAUSE)) {
        block(unit, wave, COUNTER_stall_context_switch);
    } else if (UNLIKELY(!has_instruction(unit, wave, next_insn(wave)))) {
        block(unit, wave, COUNTER_stall_fetch);
    } else if (UNLIKELY(next_insn(wave)->flags & INSN_FENCE && wave->writes_pending)) {
        block(unit, wave, COUNTER_stall_fence);
    } else {
        enqueue(unit, wave, next_insn(wave));
    }
}

/* A wavefront that has to wait within a clause gives up its place too, but takes up the clause where it was.
 */
void leave_clause(ComputeUnit *unit, Place *place)
{
    Wavefront *wave = place->holder;
    place->holder = NULL;
    if (!continues_clause(wave, UNIT_BUNDLE) && !continues_clause(wave, UNIT_MEMORY))
        hold_until(wave, unit->core.now + unit->core.config->clause_switch_latency,
                   COUNTER_stall_clause_switch);
    route(unit, wave);
}

void wake_wavefronts(ComputeUnit *unit)
{
    WarpMask due = 0;
    Cycle next = NEVER;
    FOR_EACH_BIT(index, unit->sleeping) {
        Cycle wake = unit->wavefronts[index].not_before;
        due |= (WarpMask)(wake <= unit->core.now) << index;
        next = min_u64(next, wake > unit->core.now ? wake : NEVER);
    }
    unit->sleeping &= ~due;
    unit->next_wake = next;
    FOR_EACH_BIT(index, due)
        route(unit, &unit->wavefronts[index]);
}

/* The cycles that the ALU engine leaves empty go to what most of the wavefronts wait for. */
void charge_stalls(ComputeUnit *unit)
{
    Cycle cycles = unit->core.now - unit->charged_until, used = min_u64(cycles, unit->prepaid);
    unit->charged_until = unit->core.now;
    unit->prepaid -= used;
    if (used == cycles)
        return;
    unsigned most = 0;
    for (unsigned stall = COUNTER_stall_pipeline; stall < COUNTER_stall_context_switch; stall++)
        most = (unsigned)max_u64(most, count_bits(unit->stalled[stall]) << 8 | stall);
    Stall stall = most >> 8 ? (Stall)most : COUNTER_stall_context_switch;
    if (!unit->stalled[stall])
        return;
    Counters *counters =
        counters_of(&unit->core, unit->wavefronts[lowest_bit(unit->stalled[stall])].base.account);
    bool waits_to_send = stall == COUNTER_stall_lsu_queue && is_throttled(&unit->core);
    counters->values[waits_to_send ? COUNTER_stall_memory_throttle : stall] += cycles - used;
}
