/* What a functional run shows of a launch's cost. Launches of one kernel with near signatures take about the
 * same time. */
#pragma once

#include "timing/warming/recorder.h"

/* What must be equal. */
typedef struct {
    uint32_t block[3], cluster[3], dynamic_shared_bytes;
    int carveout_percent;
} Shape;

typedef enum {
    COUNT_GROUPS,
    COUNT_GROUPS_ON_A_CORE,
    COUNT_WARP_INSTRUCTIONS,
    COUNT_THREAD_INSTRUCTIONS,
    COUNT_LINES,
    COUNT_COLD_LINES, /* those that were probably not in the L2 */
    COUNT_STRIDES,
    COUNT_SLEEP,
    COUNT_LONGEST_WARP, /* from here on they are extremes, not sums */
    COUNT_HEAVIEST_GROUP,
    SIGNATURE_COUNTS
} SignatureCount;

typedef struct {
    Shape shape;
    uint64_t counts[SIGNATURE_COUNTS];
    uint64_t *executions; /* by pc */
    uint32_t code_count;
} Signature;

/* The signatures between some that have taken the same time. */
typedef struct {
    Signature first; /* which owns its executions */
    uint64_t least[SIGNATURE_COUNTS], most[SIGNATURE_COUNTS];
    double most_paths_apart; /* from the first */
} Span;

/* A rough, direct-mapped stand-in for the L2, which is cheap enough to see every access. */
typedef struct {
    uint32_t *lines;
    unsigned bits;
} RecentLines;

void recent_lines_init(RecentLines *recent, const Config *config);
void recent_lines_add_transfer(RecentLines *recent, Address address, uint64_t size);

/* Of a finished launch, whose executions it borrows. Adds its lines to the recent ones. */
Signature signature_of(const Launch *launch, const Recorder *recorder, RecentLines *recent);

void span_init(Span *span, const Signature *first);
void span_widen(Span *span, const Signature *signature);

/* How far outside the span its farthest count lies, in units of what counts as alike. It may stop looking
 * once that is beyond `enough`. */
double span_distance(const Span *span, const Signature *signature, double enough);
