#include "cli/sweep/outcome.h"

#include <stdlib.h>
#include <string.h>

#include "cli/saved_statistics.h"
#include "cli/sweep/points.h"
#include "report/report.h"

const char *const point_status_names[] = {"ok", "limited", "failed", "unfinished"};
const char *const sum_names[] = {
    "launches", "cycles", "time_ns", "warp_instructions", "thread_instructions", "groups_finished"};
const char *const trait_names[] = {"registers", "shared_bytes", "occupancy", "occupancy_limit", "limited_by"};

static json_t *load_stats(const Batch *batch, const Job *job)
{
    char *path = job_path(batch, job, POINT_STATS);
    json_t *stats = json_load_file(path, 0, NULL);
    free(path);
    return stats;
}

static const char *stop_reason_of(const json_t *stats)
{
    return json_string_value(json_object_get(stats, "stop_reason"));
}

static bool stopped_for(const json_t *stats, StopReason reason)
{
    return stop_reason_of(stats) && strcmp(stop_reason_of(stats), stop_reason_name(reason)) == 0;
}

static PointStatus judge(const Job *job, const json_t *stats, Error *why)
{
    if (stopped_for(stats, STOP_MAX_CYCLES) || stopped_for(stats, STOP_MAX_INSTRUCTIONS) ||
        stopped_for(stats, STOP_MAX_KERNELS))
        return POINT_LIMITED;
    if (!stop_reason_of(stats))
        fail(why, ERROR_INVALID, "exit status %d, and no statistics", job->exit_status);
    else if (!stopped_for(stats, STOP_FINISHED))
        fail(why, ERROR_INVALID, "%s, exit status %d", stop_reason_of(stats), job->exit_status);
    else if (job->exit_status)
        fail(why, ERROR_INVALID, "exit status %d", job->exit_status);
    else if (!json_array_size(json_object_get(stats, "kernels")))
        fail(why, ERROR_INVALID, "it launched no kernel");
    else
        return POINT_OK;
    return POINT_FAILED;
}

bool point_succeeded(const Batch *batch, const Job *job, Error *why)
{
    json_t *stats = load_stats(batch, job);
    PointStatus status = judge(job, stats, why);
    json_decref(stats);
    return status != POINT_FAILED;
}

/* Launches list their counters in one order, so the column after the last is tried first. */
static size_t column_named(Outcomes *outcomes, const char *name, size_t guess)
{
    Words *columns = &outcomes->columns;
    for (size_t i = 0; i < columns->count; i++)
        if (strcmp(columns->items[(guess + i) % columns->count], name) == 0)
            return (guess + i) % columns->count;
    LIST_PUSH(*columns, arena_format(&outcomes->arena, "%s", name));
    return columns->count - 1;
}

static void add_to(KernelTotals *kernel, size_t column, uint64_t count)
{
    while (kernel->sums.count <= column)
        LIST_PUSH(kernel->sums, 0);
    kernel->sums.items[column] += count;
}

static KernelTotals *kernel_named(Outcomes *outcomes, Outcome *outcome, const char *name, LaunchTiming timing)
{
    LIST_EACH(kernel, outcome->kernels)
        if (strcmp(kernel->name, name) == 0 &&
            (kernel->timing == TIMING_UNTIMED) == (timing == TIMING_UNTIMED))
            return kernel;
    LIST_PUSH(outcome->kernels, (KernelTotals){.name = arena_format(&outcomes->arena, "%s", name)});
    return &outcome->kernels.items[outcome->kernels.count - 1];
}

static void add_launch(Outcomes *outcomes, Outcome *outcome, json_t *launch)
{
    const char *name = json_string_value(json_object_get(launch, "name"));
    LaunchTiming timing = saved_launch_timing(launch);
    KernelTotals *kernel = kernel_named(outcomes, outcome, name ? name : "", timing);
    kernel->timing = timing == TIMING_TIMED ? kernel->timing : timing;
    outcomes->times_only_some |= json_object_get(launch, "timing") != NULL;
    uint64_t cycles = json_integer_value(json_object_get(launch, "cycles"));
    if (!kernel->sums.count || cycles > kernel->longest_cycles) {
        kernel->longest_cycles = cycles;
        for (size_t i = 0; i < TRAIT_COUNT; i++) {
            json_decref(kernel->traits[i]);
            kernel->traits[i] = json_incref(json_object_get(launch, trait_names[i]));
        }
    }
    add_to(kernel, SUM_LAUNCHES, 1);
    for (size_t i = SUM_LAUNCHES + 1; i < SUM_COUNT; i++)
        add_to(kernel, i, json_integer_value(json_object_get(launch, sum_names[i])));
    size_t column = SUM_COUNT - 1;
    json_t *counters = json_object_get(launch, "counters"), *count;
    json_object_foreach(counters, name, count)
    {
        column = column_named(outcomes, name, column + 1);
        add_to(kernel, column, json_integer_value(count));
    }
}

static Outcome read_outcome(Outcomes *outcomes, const Batch *batch, const Job *job)
{
    if (job->state == JOB_UNFINISHED)
        return (Outcome){.status = POINT_UNFINISHED};
    Error why;
    json_t *stats = load_stats(batch, job);
    Outcome outcome = {.status = judge(job, stats, &why)};
    if (stop_reason_of(stats))
        outcome.stop_reason = arena_format(&outcomes->arena, "%s", stop_reason_of(stats));
    /* These two stop a run at a different place each time. */
    if (!stopped_for(stats, STOP_MAX_SECONDS) && !stopped_for(stats, STOP_SIGNAL)) {
        json_t *launches = json_object_get(stats, "kernels");
        for (size_t i = 0; i < json_array_size(launches); i++)
            add_launch(outcomes, &outcome, json_array_get(launches, i));
    }
    json_decref(stats);
    return outcome;
}

void outcomes_read(Outcomes *outcomes, const Batch *batch)
{
    *outcomes = (Outcomes){0};
    for (size_t i = 0; i < SUM_COUNT; i++)
        LIST_PUSH(outcomes->columns, sum_names[i]);
    LIST_EACH(job, batch->jobs) {
        Outcome outcome = read_outcome(outcomes, batch, job);
        outcomes->count_by_status[outcome.status]++;
        LIST_PUSH(outcomes->points, outcome);
    }
    LIST_EACH(outcome, outcomes->points)
        LIST_EACH(kernel, outcome->kernels)
            add_to(kernel, outcomes->columns.count - 1, 0); /* so that each has every column */
}

void outcomes_free(Outcomes *outcomes)
{
    LIST_EACH(outcome, outcomes->points) {
        LIST_EACH(kernel, outcome->kernels) {
            free(kernel->sums.items);
            for (size_t i = 0; i < TRAIT_COUNT; i++)
                json_decref(kernel->traits[i]);
        }
        free(outcome->kernels.items);
    }
    free(outcomes->points.items);
    free(outcomes->columns.items);
    arena_free(&outcomes->arena);
}

bool outcome_has(const Outcome *outcome, LaunchTiming timing)
{
    LIST_EACH(kernel, outcome->kernels)
        if (kernel->timing == timing)
            return true;
    return false;
}

double outcome_total(const Outcomes *outcomes, const Outcome *outcome, const char *column)
{
    double total = 0;
    for (size_t i = 0; i < outcomes->columns.count; i++)
        if (strcasecmp(outcomes->columns.items[i], column) == 0)
            LIST_EACH(kernel, outcome->kernels)
                total += kernel->timing == TIMING_UNTIMED ? 0 : (double)kernel->sums.items[i];
    return total;
}
