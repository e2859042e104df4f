/* Everything that the processes of one run have reported. */
#pragma once

#include "base/record.h"
#include "report/notes.h"
#include "report/profiles.h"

/* The launches of one kernel function. */
typedef struct {
    char *symbol, *name;
    KernelRecord *sample; /* launches differ little, so each is kept compressed against the first */
    size_t index;         /* in order of first report */
} Function;

typedef struct {
    const Function *function; /* NULL for a launch that was never reported */
    char *packed;
    int packed_bytes;
    Cycle cycles;
    uint64_t warp_instructions;
} StoredLaunch;

typedef struct {
    LIST(StoredLaunch) launches; /* by number */
    Cycle elapsed;
    double host_seconds;
    bool has_queued_launches;
} ProcessResults;

/* A zeroed Results is empty. */
typedef struct {
    LIST(ProcessResults) processes; /* in order of connection, which is their order on the timeline */
    struct htab *functions;         /* by symbol */
    size_t function_count;
    uint64_t launches, cycles, warp_instructions; /* so far */
    uint64_t launches_by_timing[TIMING_COUNT];
    Profiles profiles;
    Notes notes[NOTE_LIST_COUNT];
} Results;

/* Keeps a launch's record, in place of any earlier one. */
const Function *results_add(Results *results, size_t process, const char *symbol, KernelRecord *record);

Cycle results_elapsed(const Results *results);
double results_host_seconds(const Results *results);
void results_free(Results *results);

/* Walks the launches in order: `LaunchCursor at = {0}; while (results_next(results, &at)) ...`. */
typedef struct {
    const Function *function;
    KernelRecord record; /* with its opcodes sorted by name, and its start on the whole run's timeline */
    size_t process, number;
    Cycle process_start;
    bool has_exact_start; /* all the launches before it were timed */
    uint64_t not_timed;
} LaunchCursor;

bool results_next(const Results *results, LaunchCursor *cursor);

/* Adds up what can be added, apart from the opcodes. */
void record_accumulate(KernelRecord *sum, const KernelRecord *record);

typedef LIST(OpcodeCount) OpcodeCounts; /* sorted by name */

void opcodes_accumulate(OpcodeCounts *sum, const KernelRecord *record);
