#include "timing/core/policy.h"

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

PickFn fair_policy(void) { return loose_round_robin; }

PickFn policy_of(const Config *config)
{
    static const PickFn policies[] = {greedy_then_oldest, loose_round_robin,
                                      two_level}; /* as core.scheduler lists them */
    return config->core_scheduler < COUNT_OF(policies) ? policies[config->core_scheduler] : NULL;
}
