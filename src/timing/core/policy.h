/* Warp scheduling policies. A policy only chooses; the sub-core decides what is legal and acts. */
#pragma once

#include "base/config.h"

typedef uint64_t WarpMask; /* of a sub-core's slots */

typedef struct {
    unsigned last;                     /* the slot that issued last */
    unsigned fetch_group;              /* core.fetch_group */
    WarpMask older[MAX_SUBCORE_WARPS]; /* by slot: the warps that started before its own */
} PolicyState;

/* `ready` has the warps that could issue now, at least two. */
typedef unsigned (*PickFn)(const PolicyState *state, WarpMask ready);

PickFn policy_of(const Config *config);
