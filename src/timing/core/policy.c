#include "timing/core/policy.h"

static unsigned greedy_then_oldest(const PolicyState *state, WarpMask ready)
{
    if (ready & bit(state->last))
        return state->last;
    uint64_t oldest = UINT64_MAX;
    FOR_EACH_BIT(slot, ready)
        oldest = min_u64(oldest, state->ages[slot] * MAX_SUBCORE_WARPS + slot);
    return oldest % MAX_SUBCORE_WARPS;
}

static unsigned loose_round_robin(const PolicyState *state, WarpMask ready)
{
    WarpMask later = ready & ~low_bits(state->last + 1);
    return lowest_bit(later ? later : ready);
}

/* Round robin within one group of slots until all of them stall, so that groups reach their loads at
 * different times. */
static unsigned two_level(const PolicyState *state, WarpMask ready)
{
    WarpMask group = low_bits(state->fetch_group) << (state->last - state->last % state->fetch_group);
    return loose_round_robin(state, ready & group ? ready & group : ready);
}

PickFn policy_of(const Config *config)
{
    static const PickFn policies[] = {greedy_then_oldest, loose_round_robin,
                                      two_level}; /* as core.scheduler lists them */
    return policies[config->core_scheduler];
}
