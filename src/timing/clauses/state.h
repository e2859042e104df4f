/* Evergreen's compute unit. Its wavefronts wait in a pool for one of four engines. The control-flow engine
 * takes an instruction at a time, and passes a wavefront that starts a clause to the ALU or the fetch engine,
 * and one that stores to the export unit. There are no dependences within a clause: its wavefront comes back
 * when all of it is done.
 *
 * Nothing is ticked or polled. An engine is the cycle at which it is next free, and the unit is visited only
 * when one is, or when a wavefront wakes. */
#pragma once

#include "timing/core/fetch.h"
#include "timing/core/observing.h"
#include "timing/core/plugin_scheduler.h"

/* Why a wavefront is not issuing: the index of a stall counter. */
typedef uint8_t Stall;

typedef struct {
    ResidentWarp base;
    Cycle not_before, stalled_since; /* the second is kept only while it is observed */
    uint32_t reads_pending, writes_pending;
    uint8_t index;
    Stall stall, not_before_stall;
    bool blocked; /* waiting for an event, not for a cycle */
} Wavefront;

/* Those that wait for an engine. */
typedef struct {
    WarpMask ready;
    unsigned last; /* the one that it took last */
} Arbiter;

/* A wavefront's turns in the ALU engine, or the whole of the fetch engine or the export unit. */
typedef struct {
    Wavefront *holder; /* or NULL */
    Cycle until;
} Place;

typedef struct {
    Arbiter arbiter;
    Place place;
    bool interrupted; /* its holder must have its results before it goes on */
} MemoryEngine;

typedef struct {
    Core core;
    Cycle next_wake;
    WarpMask resident, sleeping;

    Arbiter control_flow, alu;
    Cycle control_flow_free;
    Place alu_places[MAX_ALU_WAVEFRONTS];
    Cycle turn_period; /* between two turns of one wavefront in the ALU engine */
    MemoryEngine fetch, export;

    Cycle charged_until;
    Cycle prepaid; /* the ALU engine's turns that are charged already, though they come after that */
    WarpMask stalled[COUNTER_stall_idle]; /* by Stall */

    PickFn pick;
    PolicyState policy;
    Wavefront wavefronts[];
} ComputeUnit;

static inline ComputeUnit *unit_of(const Core *core) { return (ComputeUnit *)core; }
static inline Wavefront *wavefront_of(const ResidentWarp *resident) { return (Wavefront *)resident; }

/* Of an instruction with a ticket: its wavefront cannot leave the clause without the answer. */
static inline bool is_read(const Insn *in)
{
    return in->dst_count || !(in->flags & (INSN_STORE | INSN_ATOMIC));
}

static inline const Insn *next_insn(const Wavefront *wave) { return &wave->base.code[wave->base.warp->pc]; }

static inline bool continues_clause(const Wavefront *wave, UnitClass kind)
{
    return wave->base.warp->state == WARP_RUNNING && next_insn(wave)->flags & INSN_IN_CLAUSE &&
           next_insn(wave)->unit == kind;
}

static inline void set_stall(ComputeUnit *unit, Wavefront *wave, Stall stall)
{
    if (UNLIKELY(is_observed(&wave->base))) {
        /* Time in the ALU engine is charged bundle by bundle. */
        if (wave->stall && wave->stall != COUNTER_stall_dependency && wave->base.warp->state != WARP_EXITED)
            observe_stall(&unit->core, &wave->base, next_insn(wave), wave->stall,
                          unit->core.now - wave->stalled_since);
        wave->stalled_since = unit->core.now;
    }
    unit->stalled[wave->stall] &= ~bit(wave->index);
    unit->stalled[wave->stall = stall] |= bit(wave->index);
}

static inline void block(ComputeUnit *unit, Wavefront *wave, Stall stall)
{
    wave->blocked = true;
    set_stall(unit, wave, stall);
}

static inline void hold_until(Wavefront *wave, Cycle cycle, Stall stall)
{
    if (cycle <= wave->not_before)
        return;
    wave->not_before = cycle;
    wave->not_before_stall = stall;
}

/* Takes one of the wavefronts that wait, by core.scheduler. */
static inline Wavefront *arbitrate(ComputeUnit *unit, Arbiter *arbiter)
{
    WarpMask ready = arbiter->ready;
    unit->policy.last = arbiter->last;
    if (UNLIKELY(unit->policy.plugin))
        arbiter->last =
            plugin_scheduler_pick(&unit->core, &unit->policy, ready, unit->wavefronts, sizeof(Wavefront));
    else
        arbiter->last = ready & (ready - 1) ? unit->pick(&unit->policy, ready) : lowest_bit(ready);
    arbiter->ready &= ~bit(arbiter->last);
    return &unit->wavefronts[arbiter->last];
}

/* The engines read far enough ahead that only a miss of the instruction cache delays them. */
ALWAYS_INLINE bool has_instruction(ComputeUnit *unit, Wavefront *wave, const Insn *in)
{
    if (!is_buffered(&unit->core, &wave->base, in->fetch_index)) {
        CodeLine code = code_line(&unit->core, wave->base.group->group.launch->kernel, in);
        ensure_fetched(&unit->core, &wave->base, in->fetch_index, &code);
    }
    return stamp_cycle(wave->base.fetched) < PENDING;
}

/* pool.c */
void route(ComputeUnit *unit, Wavefront *wave); /* to the engine that it needs next, once it can go on */
void leave_clause(ComputeUnit *unit, Place *place);
void release_from_barrier(ComputeUnit *unit, GroupSlot *group);
void wake_wavefronts(ComputeUnit *unit);
void charge_stalls(ComputeUnit *unit); /* up to now; it comes before any change to what wavefronts wait for */

/* Each does what is due now. The last two return when more will be, unless another wavefront comes first. */
void run_control_flow(ComputeUnit *unit);
Cycle run_alu_engine(ComputeUnit *unit);
Cycle run_memory_engine(ComputeUnit *unit, MemoryEngine *engine);
