/* What a functional run shows of a launch's cost. Launches of one kernel with near signatures take about the
 * same time. */
#pragma once

#include "timing/warming/recorder.h"

/* What must be equal. */
typedef struct {
    uint32_t block[3], cluster[3], dynamic_shared_bytes;
    int carveout_percent;
} Shape;

typedef struct {
    Shape shape;
    uint64_t groups, groups_on_a_core;
    uint64_t warp_instructions, thread_instructions;
    AccessCounts accesses;
    uint64_t cold_lines;  /* those that were probably not in the L2 */
    uint64_t *executions; /* by pc */
    uint32_t code_count;
} Signature;

/* A rough, direct-mapped stand-in for the L2, which is cheap enough to see every access. */
typedef struct {
    uint32_t *lines;
    unsigned bits;
} RecentLines;

void recent_lines_init(RecentLines *recent, const Config *config);
void recent_lines_add_transfer(RecentLines *recent, Address address, uint64_t size);

/* Of a finished launch, whose executions it borrows. Adds its lines to the recent ones. */
Signature signature_of(const Launch *launch, const Recorder *recorder, RecentLines *recent);

/* The largest of the differences, each in units of what it may be. Up to 1, the launches count as alike. */
double signature_distance(const Signature *a, const Signature *b);
