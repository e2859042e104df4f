/* What became of each point, read from its exit status and its statistics. */
#pragma once

#include <jansson.h>

#include "base/record.h"
#include "cli/jobs/jobs.h"

typedef enum { POINT_OK, POINT_LIMITED, POINT_FAILED, POINT_UNFINISHED, POINT_STATUS_COUNT } PointStatus;
extern const char *const point_status_names[POINT_STATUS_COUNT];

/* The figures that add up over launches are these, and then the counters. */
enum { SUM_LAUNCHES, SUM_CYCLES, SUM_TIME, SUM_WARP_INSTRUCTIONS, SUM_COUNT = SUM_WARP_INSTRUCTIONS + 3 };
extern const char *const sum_names[SUM_COUNT];

/* The figures that do not add up, which are taken from a kernel function's longest launch. */
enum { TRAIT_COUNT = 5 };
extern const char *const trait_names[TRAIT_COUNT];

typedef struct {
    const char *name;
    LIST(uint64_t) sums; /* by column */
    json_t *traits[TRAIT_COUNT];
    uint64_t longest_cycles;
    LaunchTiming timing; /* estimated if any launch is; a function's untimed launches are kept apart */
} KernelTotals;

typedef struct {
    PointStatus status;
    const char *stop_reason;    /* NULL without statistics */
    LIST(KernelTotals) kernels; /* in the order of their first launches */
} Outcome;

typedef struct {
    LIST(Outcome) points; /* as the batch's jobs */
    Words columns;        /* the names of the sums */
    size_t count_by_status[POINT_STATUS_COUNT];
    bool times_only_some;
    Arena arena;
} Outcomes;

/* For a Batch. A point that stopped at a limit of cycles, instructions or kernels has not failed. */
bool point_succeeded(const Batch *batch, const Job *job, Error *why);

void outcomes_read(Outcomes *outcomes, const Batch *batch);
void outcomes_free(Outcomes *outcomes);

bool outcome_has(const Outcome *outcome, LaunchTiming timing);

/* A column's sum over the point's kernels, other than the untimed ones. */
double outcome_total(const Outcomes *outcomes, const Outcome *outcome, const char *column);
