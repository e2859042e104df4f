/* The simulator's end of its link to the `heddle run` that started the program. The command owns the
 * statistics and the exit status, so both survive whatever happens to the program. */
#pragma once

#include "base/campaign_request.h"
#include "base/error.h"
#include "base/fault_request.h"
#include "base/launch_choice.h"
#include "base/note.h"
#include "base/plugin_request.h"
#include "base/record.h"
#include "base/trace_request.h"

#define STOP_REASONS(X)                     \
    X(FINISHED, "finished")                 \
    X(UNSUPPORTED, "unsupported")           \
    X(DEVICE_FAULT, "device_fault")         \
    X(MAX_CYCLES, "max_cycles")             \
    X(MAX_INSTRUCTIONS, "max_instructions") \
    X(MAX_KERNELS, "max_kernels")           \
    X(MAX_SECONDS, "max_seconds")           \
    X(DEADLOCK, "deadlock")                 \
    X(CHECK_FAILED, "check_failed")         \
    X(SIGNAL, "signal")
#define AS_STOP_REASON(id, name) STOP_##id,
typedef enum { STOP_REASONS(AS_STOP_REASON) } StopReason;

#define NO_LIMIT UINT64_MAX

typedef struct {
    Config config;
    bool functional, profiles, checks, samples;
    char timed_kernels[MAX_CHOICE_BYTES]; /* a LaunchChoice; empty for all */
    unsigned threads;
    /* What is left of the run's limits, or NO_LIMIT. Cycles are kernels' cycles, as in the statistics' total.
     */
    uint64_t max_cycles, max_instructions, max_kernels;
    TraceRequest trace;
    PluginRequest plugins;
    FaultRequest faults;
    CampaignRequest campaign;
} RunOptions;

static inline bool times_only_some(const RunOptions *options)
{
    return options->samples || *options->timed_kernels;
}

typedef struct Session Session;

/* Fails when the process was not started by `heddle run`. */
Session *session_connect(RunOptions *options, Error *error);

/* A finished kernel, or a running one so far. `symbol` is its name in the module, still mangled. */
void session_send_kernel(Session *session, const char *symbol, const KernelRecord *record);

/* Once for a launch, after its last record. */
void session_send_profile(Session *session, const char *bytes, size_t size);

void session_send_note(Session *session, NoteList list, const NoteField *fields, size_t count);

/* This process's timeline and wall time inside the simulator so far, and whether it has launches to finish.
 */
void session_send_time(Session *session, Cycle elapsed, double host_seconds, bool has_queued_launches);

/* Puts a question to `heddle inject`, and returns its answer. */
uint8_t session_ask(Session *session, const void *bytes, size_t size);

int session_socket(const Session *session);

/* For the child of a fork, which then connects again when it has something to send. */
void session_hang_up(Session *session);

/* Has the command print `message`, which may have several lines, and note the reason (STOP_FINISHED for a
 * mere warning). Returns once it is printed. After a limit or a deadlock the caller flushes stdio and exits.
 */
void session_report(Session *session, StopReason reason, const char *message);
