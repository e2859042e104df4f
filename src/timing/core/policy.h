/* Warp scheduling policies. A policy only chooses; the sub-core decides what is legal and acts. */
#pragma once

#include "base/config.h"

typedef uint64_t WarpMask; /* of a sub-core's slots */

typedef struct {
    unsigned last;        /* the slot that issued last */
    unsigned fetch_group; /* core.fetch_group */
    uint64_t *ages;       /* by slot; lower is older */
} PolicyState;

/* At least one warp is ready. If the choice cannot issue, the policy is asked again without it. */
typedef unsigned (*PickFn)(const PolicyState *state, WarpMask ready);

PickFn policy_of(const Config *config);
