/* Cuts an access into runs of lanes whose addresses rise in small steps, such as the rows of a tile. */
#pragma once

#include "exec/exec.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

typedef struct {
    LaneMask firsts, lasts; /* of the runs that are left */
} LaneRuns;

/* A lane continues a run if its address is at most `step` above that of the lane before. */
ALWAYS_INLINE LaneRuns lane_runs(const Address *addresses, LaneMask lanes, uint64_t step)
{
    LaneMask jumps = 0; /* to the next lane */
    unsigned lane = lowest_bit(lanes), last = highest_bit(lanes);
#if defined(__SSE2__)
    for (; lane + 2 <= last; lane += 2) {
        __m128i rise = _mm_sub_epi64(_mm_loadu_si128((const __m128i *)(addresses + lane + 1)),
                                     _mm_loadu_si128((const __m128i *)(addresses + lane)));
        __m128i outside = _mm_or_si128(rise, _mm_sub_epi64(_mm_set1_epi64x((long long)step), rise));
        jumps |= (LaneMask)_mm_movemask_pd(_mm_castsi128_pd(outside)) << lane;
    }
#endif
    for (; lane < last; lane++)
        jumps |= (LaneMask)(addresses[lane + 1] - addresses[lane] > step) << lane;
    LaneMask joined = lanes & lanes >> 1 & ~jumps;
    return (LaneRuns){lanes & ~(joined << 1), lanes & ~joined};
}

/* Takes off the first run, and gives the addresses of its first lane and its last. */
ALWAYS_INLINE void lane_runs_take(LaneRuns *runs, const Address *addresses, Address *first, Address *last)
{
    *first = addresses[lowest_bit(runs->firsts)];
    *last = addresses[lowest_bit(runs->lasts)];
    runs->firsts &= runs->firsts - 1;
    runs->lasts &= runs->lasts - 1;
}
