/* A warp and a work-group. A warp's state is one flat block without pointers: this header, the front end's
 * divergence state, the register rows, and its threads' local memory. */
#pragma once

#include "exec/exec.h"
#include "exec/observed.h"

#include <stdio.h>
#if defined(__SSE2__)
#include <emmintrin.h>
#endif

typedef enum {
    WARP_RUNNING,
    WARP_AT_BARRIER,
    WARP_STUCK, /* its lanes wait for each other in a way that cannot end */
    WARP_FAULTED,
    WARP_EXITED,
} WarpState;

#define NO_PC UINT32_MAX

typedef struct Warp {
    uint32_t pc, reconverge_pc;
    LaneMask active; /* the lanes at `pc` */
    LaneMask alive;  /* the lanes that exist and have not exited */
    WarpState state;
    uint32_t index; /* in its work-group */
    uint32_t slot;  /* in its core */
    uint32_t barrier, barrier_pc;
    uint32_t votes_for, votes_cast; /* the outcome of the last barrier that it waited at */
    uint32_t mbarrier;              /* the last that it tested */
    uint64_t divergence[];
} Warp;

/* After a work-group's numbered barriers come the other things that a warp at a barrier may wait for. */
enum {
    GROUP_BARRIERS = 16,
    BARRIER_CLUSTER = GROUP_BARRIERS,
    BARRIER_PREDECESSOR,
    BARRIER_REGISTERS,
    BARRIER_WARP_GROUP
};

enum { POOLING_WARPS = 64 };

/* What a work-group has told others, and the registers that its warps hand each other. */
typedef struct {
    uint64_t cluster_arrived; /* a mask of warps, in the barrier's current phase */
    bool has_told_cluster, has_told_dependents;
    int32_t spare_registers;                              /* summed over warps, each counting one thread's */
    int16_t gained[POOLING_WARPS], wanted[POOLING_WARPS]; /* since its start, and besides those */
} GroupSync;

typedef struct {
    uint64_t waiting;           /* a mask of warps */
    uint32_t arrived, expected; /* in warps; none expected means all that have not exited */
    uint32_t votes_for, votes_cast;
} Barrier;

/* What goes with the mbarriers' own words. Several may share a slot. */
enum { BARRIER_IN_MEMORY = 2 * GROUP_BARRIERS, MBARRIER_SLOTS = 32 };

typedef struct {
    uint64_t watchers;               /* warps that have tested it in this phase */
    uint32_t offset, expected_bytes; /* of the last to start a phase, for a deadlock's report */
} MbarrierSlot;

typedef struct {
    uint64_t asleep, has_news; /* masks of warps */
    MbarrierSlot slots[MBARRIER_SLOTS];
} Mbarriers;

typedef enum { SHADOW_MEMORY, SHADOW_RACES, SHADOW_CONVERGENCE, SHADOW_FAULTS, SHADOW_COUNT } GroupShadow;

typedef struct Group {
    const Launch *launch;
    uint32_t id[3];
    uint32_t size[3]; /* the launch's block, or less at the edge of its range */
    uint32_t warp_count, live_warps;
    uint32_t switches;      /* the times that it has been saved */
    uint32_t barriers_used; /* a mask; the others are zero */
    uint64_t released;      /* warps that a barrier has let go; the engine clears it */
    uint8_t *shared, *warps;
    Barrier barriers[GROUP_BARRIERS];
    GroupSync sync;
    struct Cluster *cluster; /* NULL if it is alone in its cluster */
    uint32_t rank;
    Mbarriers mbarriers;
    void *shadows[SHADOW_COUNT]; /* what a tool keeps for it from group_started on, even while it is saved */
    /* Kept from one work-group to the next. It is not cleared in between, but what it holds is the same on
     * every run. */
    void *storage, *own_storage; /* the second is the first, or NULL if that is lent */
    size_t storage_bytes;
} Group;

/* For an engine that has zeroed storage to offer, of at least that size, which outlives the work-group. */
size_t group_storage_bytes(const Launch *launch);
void group_lend_storage(Group *group, void *storage, size_t bytes);

/* Makes `group` the launch's work-group `number`, with storage whose contents are the caller's to fill. */
void group_place(Group *group, const Launch *launch, uint64_t number);

/* The same, with its warps at their first instruction. */
void group_start(Group *group, Exec *x, const Launch *launch, uint64_t number);
void group_free(Group *group);

static inline uint64_t group_number(const Group *group)
{
    const uint32_t *grid = group->launch->grid;
    return ((uint64_t)group->id[2] * grid[1] + group->id[1]) * grid[0] + group->id[0];
}

static inline Warp *group_warp(const Group *group, unsigned index)
{
    return (Warp *)(group->warps + index * group->launch->warp_bytes);
}

/* The current warp arrives at a barrier of `threads` threads, or of the whole work-group if that is 0. */
void barrier_arrive(Exec *x, uint32_t id, uint32_t threads, bool wait, uint32_t votes_for,
                    uint32_t votes_cast);

/* The current warp waits for one of the things that follow the numbered barriers. */
void warp_block(Exec *x, uint32_t barrier);

/* Lets go those of these warps that wait for it. */
void group_unblock(Group *group, uint32_t barrier, uint64_t warps);

/* The current work-group allows the launches that depend on its own to start. */
void signal_dependents(Exec *x);

/* The current warp's last lane has exited. */
void warp_exit(Exec *x);

/* Stops the current warp at the instruction that it is executing, for a mistake of the thread in `lane`. */
void warp_fault(Exec *x, FaultKind kind, unsigned lane, const char *format, ...) PRINTF_LIKE(4, 5);

/* A thread and its instruction, for a mistake that shows only when the warp has gone on. */
typedef struct {
    const Launch *launch;
    uint32_t group[3], thread[3], pc;
} Offender;

Offender offender_of(const Exec *x, unsigned lane);
void offender_fault(Exec *x, const Offender *offender, FaultKind kind, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Says what the warps of deadlocked work-groups wait for, a line each for the first few dozen. */
typedef struct {
    FILE *out;
    uint64_t warps;
} StuckReport;

void stuck_report_add(StuckReport *report, const Group *group);
void stuck_report_end(const StuckReport *report);

/* A lane's coordinates in its work-group. */
void thread_id(const Exec *x, unsigned lane, uint32_t id[3]);

ALWAYS_INLINE void exec_bind(Exec *x, Group *group, Warp *warp)
{
    const Launch *launch = group->launch;
    x->launch = launch;
    x->group = group;
    x->warp = warp;
    x->pools[POOL_REGISTERS] = (uint8_t *)warp + launch->registers_offset;
    x->pools[POOL_CONSTANTS] = launch->constants;
    x->pools[POOL_WARP] = (uint8_t *)warp;
}

/* The lanes in which a predicate is true. */
ALWAYS_INLINE LaneMask predicate_mask(const Exec *x, Operand predicate)
{
    const uint32_t *row = operand_lanes(x, predicate);
    LaneMask mask = 0;
#if defined(__SSE2__)
    for (unsigned lane = 0; lane < x->lanes; lane += 16) {
        const __m128i *words = (const __m128i *)(row + lane);
        __m128i bytes =
            _mm_packs_epi16(_mm_packs_epi32(words[0], words[1]), _mm_packs_epi32(words[2], words[3]));
        mask |= (LaneMask)_mm_movemask_epi8(_mm_cmpgt_epi8(bytes, _mm_setzero_si128())) << lane;
    }
#else
    for (unsigned lane = 0; lane < x->lanes; lane++)
        mask |= (LaneMask)((int32_t)row[lane] > 0) << lane;
#endif
    return mask;
}

ALWAYS_INLINE void count_step(Tally *tally, uint32_t pc, uint64_t weight, unsigned active_lanes)
{
    tally->executions[pc]++;
    tally->warp_instructions += weight;
    tally->by_active_lanes[active_lanes] += weight;
}

ALWAYS_INLINE LaneMask guarded_lanes(const Exec *x, const Insn *in, LaneMask active)
{
    if (!(in->flags & INSN_GUARDED))
        return active;
    LaneMask chosen = predicate_mask(x, in->guard);
    return active & (in->flags & INSN_GUARD_NEGATED ? ~chosen : chosen);
}

/* Executes that many INSN_SELF_CONTAINED instructions from the bound warp's pc on, without counting them. The
 * warp must not reconverge after any. */
ALWAYS_INLINE void run_self_contained(Exec *x, const Insn *in, uint32_t count)
{
    LaneMask active = x->warp->active;
    x->warp->pc += count;
    for (const Insn *end = in + count; in < end; in++)
        if (LIKELY(x->mask = guarded_lanes(x, in, active)))
            in->exec(x, in);
}

ALWAYS_INLINE LaneMask unobserved_step(Exec *x, const Insn *in)
{
    Warp *warp = x->warp;
    count_step(x->tally, warp->pc++, in->weight, count_bits(warp->active));
    LaneMask mask = guarded_lanes(x, in, warp->active);
    x->mask = mask;
    if (LIKELY(mask) || in->flags & INSN_UNMASKED)
        in->exec(x, in);
    if (UNLIKELY(warp->pc == warp->reconverge_pc) && warp->state <= WARP_AT_BARRIER)
        x->launch->kernel->front_end->reconverge(x);
    return mask;
}

/* Executes `in`, the instruction at the bound warp's pc. Returns the lanes that its guard let execute. */
ALWAYS_INLINE LaneMask warp_step(Exec *x, const Insn *in)
{
    return UNLIKELY(x->tally->is_observed) ? observed_step(x, in) : unobserved_step(x, in);
}
