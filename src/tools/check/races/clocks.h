/* A vector clock: for some work-groups, warps and threads, the time before which their accesses are known to
 * have happened. Clocks never change once made, and share their parts, so passing one on costs nothing and
 * joining two costs only what they differ in. NULL knows nothing. */
#pragma once

#include "base/util.h"

typedef struct Clock Clock;
typedef uint64_t ClockKey;
typedef uint32_t Tick; /* each work-group counts its own */

/* An agent is a warp, or something that works for the work-group on its own, such as a warp's copies. */
static inline ClockKey group_key(uint32_t group) { return (ClockKey)group << 16; }
static inline ClockKey agent_key(uint32_t group, unsigned agent)
{
    return group_key(group) | (agent + 1) << 8;
}

static inline ClockKey thread_key(uint32_t group, unsigned warp, unsigned lane)
{
    return agent_key(group, warp) | (lane + 1);
}

Tick clock_at(const Clock *clock, ClockKey key);

/* These replace the clock that `into` owns. */
void clock_join(Clock **into, Clock *other);
void clock_raise(Clock **into, ClockKey key, Tick time);
void clock_assign(Clock **into, Clock *other);
