/* The witness of a launch without timing. It adds the lines that would reach the L2 to a history, and counts
 * what tells launches of one kernel apart besides their instructions.
 *
 * Work-groups run one after another here, but side by side on a GPU, which leaves other lines in a full L2.
 * So each use first goes to the moment at which it would come if all work-groups took equally long. */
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

enum { MOMENTS_IN_A_LIFE = 15, MOMENTS = MOMENTS_IN_A_LIFE + 1 }; /* of a work-group */

typedef struct {
    uint32_t accesses;
    uint8_t loads_in_flight, age; /* the second is in moments */
} WarpProgress;

typedef struct {
    Witness witness;
    const Config *config;
    History *history;
    AccessCounts counts;      /* which its owner may reset */
    History moments[MOMENTS]; /* a ring, from `now` on */
    uint64_t now;

    /* The work-group that it last saw. */
    uint64_t launch;
    uint32_t group[3];
    Cycle group_start;
    unsigned side;
    WarpProgress warps[MAX_GROUP_WARPS];
} Recorder;

/* The history must be new. */
void recorder_init(Recorder *recorder, const Config *config, History *history);
void recorder_free(Recorder *recorder);

/* Brings the history up to date. */
void recorder_flush(Recorder *recorder);
