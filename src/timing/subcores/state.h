/* What the parts of a streaming multiprocessor, or of a GCN compute unit, share. Nothing in it is ticked or
 * polled: a pipeline, a register bank or the L1 is the cycle at which it is next free, and a warp sleeps
 * until the cycle at which its next instruction can issue. */
#pragma once

#include "timing/core/plugin_scheduler.h"
#include "timing/subcores/steps.h"
#include "timing/subcores/wait_counters.h"

typedef enum { FENCE_NONE, FENCE_GROUP, FENCE_DEVICE } FenceScope;

typedef struct {
    uint32_t batch, previous_batch; /* tickets */
    uint32_t batches, batches_done, groups, groups_done, awaited_group;
    enum { AWAITS_NOTHING, AWAITS_GROUPS, AWAITS_BARRIER } awaits;
    Address barrier;
    Cycle landed;
} Copies;

typedef struct {
    uint32_t stores;
    Cycle at; /* of the last */
} BulkProgress;

/* A warp's work for the copy engine. Only its stores are in groups. */
typedef struct {
    uint32_t holds; /* copies that still need the work-group's shared memory, and so keep the warp */
    uint32_t stores, groups, awaited;
    BulkProgress read, landed;
    const BulkProgress *awaits; /* one of those, or NULL */
    uint32_t commits[8];        /* the stores up to the end of each of the latest groups */
} BulkCopies;

typedef struct {
    struct CopyJob *oldest, *sending, *newest; /* in one list */
    uint32_t in_flight;                        /* lines */
    Cycle free_at;
} CopyEngine;

/* A barrier in shared memory waits for a batch of a warp's copies. */
typedef struct {
    Address barrier;
    const struct WarpSlot *slot;
    uint32_t batch;
} CopySignal;

enum { PRODUCT_GROUPS = 8 };

/* When a warp's products in the tensor unit end: the last, and those of its latest groups. */
typedef struct {
    uint32_t groups;
    Cycle last_done, group_done[PRODUCT_GROUPS];
} Products;

/* The tensor units' reads of shared memory. */
typedef struct {
    Cycle free_at;
    Cycle displaced; /* the cycles that other accesses have taken since the last product */
} OperandStream;

typedef struct WarpSlot {
    ResidentWarp base;
    const Step *next;
    Stamp *scoreboard; /* by row: when its value is ready */
    Stamp not_before;
    Cycle ready_at, last_result;                /* the first is when its wait ends */
    uint32_t results_pending, accesses_pending; /* the first are among the second */
    uint32_t scoreboard_rows;
    uint8_t subcore, index, bank_offset;
    uint8_t ahead, lanes_ahead; /* the instructions that it has executed but not issued, and their lanes */
    uint8_t wait;               /* a Wait */
    uint8_t fence;              /* a FenceScope */
    bool blocked;               /* waiting for an event, not for a cycle */
    bool uses_extras;           /* without which they stay zero, and out of the host's cache */

    _Alignas(HOST_CACHE_LINE) AccessCounter *counters; /* by WaitCounter; NULL if the GPU's code has none */
    Cycle deferred_until; /* with no scoreboard, its rows matter only until then: see hold_rows */
    Cycle issued_until;
    Copies copies;
    Products products;
    BulkCopies bulk;
} WarpSlot;

typedef struct {
    LIST(CopySignal) pending;
    Cycle signalled_at;
    Cycle landed[MBARRIER_SLOTS]; /* the bulk copies that each has heard of */
} GroupSignals;

enum { MAX_SUBCORES = 16, MAX_COLLECTORS = 16, MAX_REGISTER_BANKS = 32, WHEEL_CYCLES = 64 };

/* The units that the sub-cores share, each behind a queue. */
typedef enum { QUEUE_GLOBAL, QUEUE_SHARED, QUEUE_COUNT } UnitQueue;

typedef struct {
    WarpMask wants; /* the warps whose next instruction goes there, and has a time */
    Cycle free_at;
    Cycle collector_free, second_free; /* when the first of its collectors is; of a pair, the other */
} PipeState;

typedef struct {
    _Alignas(HOST_CACHE_LINE) WarpMask ready;
    WarpMask issued; /* since warm_core last looked */
    uint64_t wheel_used;
    Cycle far_wake, free_at;
    Cycle banks_free;    /* all of them */
    Cycle stalled_since; /* its cycles from then on are not yet charged */
    uint16_t stall_counter;
    uint8_t stall_account;
    uint8_t phase; /* its turns are the cycles that leave this remainder by core.issue_period */
    WarpSlot *slots;
    WarpMask resident, warmed;
    WarpMask halted;                /* by a context switch */
    WarpMask far;                   /* asleep for longer than the wheel reaches */
    Cycle admitted_at[QUEUE_COUNT]; /* its place in a full queue, or 0 */
    WarpMask waiting[WAIT_COUNT];
    uint8_t pipe_of[MAX_SUBCORE_WARPS], account_of[MAX_SUBCORE_WARPS]; /* by slot */
    PipeState pipes[PIPE_FLAT + 1];
    WarpMask wheel[WHEEL_CYCLES]; /* by cycle: the warps that wake then */
    /* Most GPUs use only the start of the first of these. */
    PolicyState policy;
    uint64_t bank_free[MAX_REGISTER_BANKS];
    Cycle collectors[PIPE_COUNT]
                    [MAX_COLLECTORS]; /* unless they are pairs: when each is free, soonest first */
} Subcore;

typedef struct {
    Core core;
    bool is_plain, is_greedy; /* see issue.c; its policy is gto */
    unsigned subcore_count, subcore_warps;
    unsigned first_subcore; /* the one that has waited longest for the load/store unit goes first */
    uint32_t due;           /* the sub-cores to visit in this cycle, times DUE_TWICE */
    uint32_t port_step, bank_mask;
    Cycle queue_cycles; /* how far ahead a unit can be booked */
    PickFn pick;
    Cycle unit_free[QUEUE_COUNT], texture_free;
    OperandStream operands;
    Cycle next_visit[MAX_SUBCORES];
    Subcore *subcores[MAX_SUBCORES];
    uint64_t groups_warmed;
    GroupSignals *signals; /* by the work-group's slot */
    CopyEngine copy_engine;
    const WarpSlot *answered[64]; /* for warm_core; NULL ends them */
} Multiprocessor;

/* A mask of sub-cores is repeated, so that a round can start at any of them. */
enum { DUE_TWICE = 1 + (1 << MAX_SUBCORES) };

static inline Multiprocessor *sm_of(const Core *core) { return (Multiprocessor *)core; }
static inline WarpSlot *slot_of(const ResidentWarp *resident) { return (WarpSlot *)resident; }

#define FOR_EACH_SUBCORE(sub, sm) \
    for (Subcore *sub = (sm)->subcores[0]; (sub) <= (sm)->subcores[(sm)->subcore_count - 1]; (sub)++)

static inline bool has_collector_pairs(const Config *config)
{
    return config->core_collectors == 2 && config->core_collectors_per_class;
}

static inline GroupSignals *signals_of(const Core *core, const GroupSlot *group)
{
    return &sm_of(core)->signals[group - core->groups];
}

static inline Subcore *subcore_of(const Core *core, const WarpSlot *slot)
{
    return sm_of(core)->subcores[slot->subcore];
}

static inline void visit_by(Core *core, unsigned subcore, Cycle cycle)
{
    Multiprocessor *sm = sm_of(core);
    sm->next_visit[subcore] = min_u64(sm->next_visit[subcore], cycle);
    sm->due |= (cycle <= core->now ? (uint32_t)DUE_TWICE : 0) << subcore;
    core->next_visit = min_u64(core->next_visit, cycle);
}

static inline void set_results(WarpSlot *slot, const Insn *in, Stamp ready)
{
    for (unsigned index = 0; index < in->dst_count; index++)
        slot->scoreboard[in->dst[index].row] = ready;
    slot->scoreboard[0] = 0;
}

ALWAYS_INLINE void set_step_results(WarpSlot *slot, const Step *step, Stamp ready)
{
    if (LIKELY(step->result))
        slot->scoreboard[step->result] = ready;
    else
        set_results(slot, step->insn, ready);
}

/* An instruction's results are ready then, and each of these wait counters has one more access that ends
 * then. */
static inline void deliver(const Core *core, WarpSlot *slot, const Insn *in, unsigned counters, Stamp ready)
{
    if (core->config->core_scoreboard)
        set_results(slot, in, ready);
    FOR_EACH_BIT(index, counters)
        counter_finish(&slot->counters[index], counter_start(&slot->counters[index], core->now), ready);
}

/* issue.c */
void run_subcores(Core *core, Cycle until);

/* waiting.c */
void prepare_warp(Core *core, WarpSlot *slot); /* works out when its next instruction can issue */

/* halting.c */
void halt_warp(Core *core, ResidentWarp *resident);
Cycle group_quiet_at(const GroupSlot *group);
Cycle warp_asleep_until(const ResidentWarp *resident);

/* observing.c. `done` is when the instruction leaves its pipeline. */
void observe_issue(Core *core, WarpSlot *slot, LaneMask lanes, Cycle done);

/* warm.c */
void warm_core(Core *core, WarmStage stage);
void warm_released(Core *core, const GroupSlot *group, uint64_t warps);
void warm_access(const Core *core, const WarpSlot *slot, const Insn *in);

/* multiprocessor.c */
uint32_t access_open(Core *core, WarpSlot *slot, const Insn *in); /* a ticket that its results wait for */

/* lsu.c. `at` is when the instruction leaves its pipeline for the load/store unit. `lanes` may be none. */
void lsu_issue(Core *core, WarpSlot *slot, const Step *step, LaneMask lanes, Cycle at, Counters *counters);
void try_fence(Core *core, WarpSlot *slot);

/* tensor_unit.c. Returns when the instruction is done. */
Cycle tensor_issue(Core *core, WarpSlot *slot, const Insn *in);

/* texture_unit.c */
void texture_issue(Core *core, WarpSlot *slot, const Insn *in, LaneMask lanes, Cycle at);

/* copy_engine.c */
void bulk_issue(Core *core, WarpSlot *slot, const Insn *in);
void bulk_ticket_completed(Core *core, const Ticket *ticket);
void copy_engine_free(CopyEngine *engine);

/* copies.c. `barrier` is NULL for a group. */
void copy_started(Core *core, WarpSlot *slot, uint32_t ticket);
void commit_copies(Core *core, WarpSlot *slot, const Address *barrier);
void await_copies(Core *core, WarpSlot *slot, const Address *barrier, uint32_t groups_left);
void batch_completed(Core *core, const Ticket *batch);
void abandon_copies(Core *core, WarpSlot *slot);
