/* What a warp's addresses cost: the lines that they touch, and the passes that they take over shared memory.
 */
#pragma once

#include "exec/transfer.h"
#include "timing/core/requests.h"

typedef struct {
    unsigned count;
    LineAccess items[MAX_LANES * MAX_ACCESS_BYTES / 4];
} Lines;

/* Appends the lines that these lanes touch, in the order of their first lanes. */
void coalesce(const Access *access, LaneMask lanes, Lines *lines);

/* With lsu.address_rate, the cycles that the load/store unit takes to look at these lanes' addresses. */
unsigned address_cycles(const Config *config, const Access *access, LaneMask lanes);

typedef struct {
    unsigned passes;
    unsigned least; /* those of a conflict-free access of the same width */
} Passes;

/* Lanes that read or write one word share a pass; atomics on one word do not. */
Passes shared_passes(const Config *config, const Access *access, LaneMask lanes, bool is_atomic);
