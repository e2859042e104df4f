/* Warp scheduling policies. A policy only chooses; the core decides what is legal and acts. */
#pragma once

#include "base/config.h"

typedef uint64_t WarpMask; /* of a sub-core's slots, or a wavefront pool's */

typedef struct PluginScheduler PluginScheduler;

typedef struct {
    PluginScheduler *plugin;           /* which then makes every choice */
    unsigned last;                     /* the slot that issued last */
    unsigned fetch_group;              /* core.fetch_group */
    WarpMask older[MAX_SUBCORE_WARPS]; /* by slot: the warps that started before its own */
} PolicyState;

/* `ready` has the warps that could issue now, at least two. */
typedef unsigned (*PickFn)(const PolicyState *state, WarpMask ready);

enum { SCHEDULER_GTO }; /* the first of core.scheduler */

ALWAYS_INLINE unsigned greedy_then_oldest(const PolicyState *state, WarpMask ready)
{
    WarpMask last = ready & bit(state->last), elders = last | (ready & -(WarpMask)!last);
    unsigned oldest;
    do
        oldest = lowest_bit(elders);
    while ((elders &= state->older[oldest]));
    return oldest;
}

/* NULL for a plug-in's. */
PickFn policy_of(const Config *config);

/* Warps that spin can keep a greedy policy for ever from the one that they wait for. So once a warp has been
 * ready for this long, its core goes over to fair_policy until it is empty. */
enum { STARVATION_CYCLES = 1 << 20 };
PickFn fair_policy(void);

/* The warp in this slot is now the youngest of those that are resident. */
static inline void policy_admit(PolicyState *state, WarpMask resident, unsigned index)
{
    FOR_EACH_BIT(other, resident)
        state->older[other] &= ~bit(index);
    state->older[index] = resident & ~bit(index);
}
