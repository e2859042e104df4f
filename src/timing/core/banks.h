/* The passes, of a cycle each, that a warp's access takes over the banks of the L1 or of shared memory. */
#pragma once

#include "timing/core/coalesce.h"

typedef struct {
    unsigned passes;
    unsigned least; /* those of a conflict-free access of the same width */
} Passes;

/* Twelve bytes take sixteen's banks. */
static inline unsigned shared_item_bytes(const Access *access)
{
    return 2U << highest_bit((access->bytes - 1) | 3);
}

static inline bool is_in_one_row(const Config *config, const Access *access, bool is_atomic)
{
    return access->spread < config->shared_banks * 4 && !is_atomic;
}

Passes count_shared_passes(const Config *config, const Access *access, LaneMask lanes, bool is_atomic);

/* Lanes that read or write one word share a pass; atomics on one word do not. */
ALWAYS_INLINE Passes shared_passes(const Config *config, const Access *access, LaneMask lanes, bool is_atomic)
{
    if (!is_in_one_row(config, access, is_atomic) || config->shared_separate)
        return count_shared_passes(config, access, lanes, is_atomic);
    /* A broadcast still returns only eight bytes a lane in a pass. */
    unsigned passes = (shared_item_bytes(access) + 7) / 8;
    return (Passes){passes, passes};
}

/* Of the lanes that go to `space`, which touch these lines. */
Passes l1_passes(const Config *config, const Access *access, Space space, const Lines *lines);
