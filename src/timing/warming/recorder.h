/* The witness of a launch without timing. It adds the lines that would reach the L2 to a history, and counts
 * what tells launches of one kernel apart besides their instructions. */
#pragma once

#include "exec/launch.h"
#include "timing/core/state.h"
#include "timing/warming/history.h"

typedef struct {
    uint64_t lines;          /* summed over accesses */
    uint64_t strides;        /* the logarithms of those in shared memory, which decide its conflicts */
    uint64_t sleep;          /* in cycles */
    uint64_t longest_warp;   /* in accesses to global memory */
    uint64_t heaviest_group; /* in instructions, between its first such access and its last */
} AccessCounts;

typedef struct {
    Witness witness;
    const Config *config;
    History *history;
    AccessCounts counts;

    /* The work-group that it last saw. */
    uint64_t launch;
    uint32_t group[3];
    Cycle group_start;
    unsigned side;
    uint32_t accesses[MAX_GROUP_WARPS];
} Recorder;

void recorder_init(Recorder *recorder, const Config *config, History *history);
