/* Until when a warp waits, and why. */
#pragma once

#include "base/counters.h"

/* Why a warp is not ready. In the order of the counters from stall.dependency on. */
typedef enum {
    WAIT_DEPENDENCY,
    WAIT_BRANCH,
    WAIT_SHARED_MEMORY,
    WAIT_FETCH,
    WAIT_MEMORY,
    WAIT_FENCE,
    WAIT_BARRIER,
    WAIT_SLEEP,
    WAIT_DRAIN,
    WAIT_COUNT
} Wait;
_Static_assert(COUNTER_stall_dependency + WAIT_DRAIN == COUNTER_stall_drain,
               "waits follow the stall counters");

/* A cycle and the reason for waiting until then, so that the later of two stamps brings its reason with it.
 */
typedef uint64_t Stamp;
#define PENDING ((Cycle)1 << 59) /* until an event that has no time yet */

enum { STAMP_STEP = 16 };
static inline Stamp stamp(Cycle cycle, Wait wait) { return cycle * STAMP_STEP + wait; }
static inline Cycle stamp_cycle(Stamp value) { return value / STAMP_STEP; }
static inline Wait stamp_wait(Stamp value) { return value % STAMP_STEP; }
