/* What people and scripts read at the end of a run. */
#pragma once

#include <stdio.h>

#include "base/session.h"
#include "report/results.h"

typedef struct {
    const char *gpu; /* the preset or file, as named */
    const Config *config;
    bool functional, has_profile, is_checked;
    bool times_only_some; /* so each launch says where its cycles come from */
    unsigned threads;
    StopReason stop_reason;
    const Results *results;
} Report;

typedef void (*ReportWriter)(FILE *out, const Report *report);

void report_write_json(FILE *out, const Report *report);
void report_write_json_head(FILE *out, const char *gpu, const Config *config); /* its first keys */
void report_write_profile(FILE *out, const Report *report);                    /* a part of the JSON */
void report_write_csv(FILE *out, const Report *report);
void report_write_gpgpusim(FILE *out, const Report *report);
void report_write_page(FILE *out, const Report *report);
void report_write_summary(FILE *out, const Report *report);

static inline bool report_has(const Report *report, LaunchTiming timing)
{
    return report->results->launches_by_timing[timing] > 0;
}

/* Whether a launch, or a sum of launches, has cycles and counters at all. */
static inline bool has_cycles(const Report *report, const KernelRecord *record)
{
    return !report->functional && record->timing != TIMING_UNTIMED;
}

static inline const char *timing_name(LaunchTiming timing)
{
#define AS_TIMING_NAME(id, name) name,
    static const char *const names[] = {LAUNCH_TIMINGS(AS_TIMING_NAME)};
    return names[timing];
}

static inline const char *stop_reason_name(StopReason reason)
{
#define AS_STOP_NAME(id, name) name,
    static const char *const names[] = {STOP_REASONS(AS_STOP_NAME)};
    return names[reason];
}
