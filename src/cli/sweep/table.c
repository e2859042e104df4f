#include "cli/sweep/table.h"

#include <inttypes.h>
#include <string.h>

#include "cli/csv_text.h"
#include "cli/values.h"
#include "report/report.h"

/* Each cell but a row's first starts with its comma. */
static void write_text(FILE *out, const char *text)
{
    fputc(',', out);
    csv_write_text(out, text);
}

static void write_header(FILE *out, const SweepFile *sweep, const Outcomes *outcomes)
{
    fputs("point,program", out);
    LIST_EACH(axis, sweep->axes)
        write_text(out, axis->key);
    fputs(",status,exit_status,stop_reason,kernel", out);
    fputs(outcomes->times_only_some ? ",timing,ipc" : ",ipc", out);
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        write_text(out, trait_names[i]);
    LIST_EACH(column, outcomes->columns)
        write_text(out, *column);
    fputc('\n', out);
}

static void write_point(FILE *out, const SweepFile *sweep, size_t point, const Job *job,
                        const Outcome *outcome)
{
    size_t configurations = configuration_count(sweep);
    fprintf(out, "%zu", point + 1);
    write_text(out, sweep->programs.items[point / configurations].name);
    for (size_t axis = 0; axis < sweep->axes.count; axis++) {
        const char *value = value_at(sweep, point % configurations, axis);
        uint64_t number;
        if (axis != GPU_AXIS && parse_count(value, "bytes", &number))
            fprintf(out, ",%" PRIu64, number);
        else
            write_text(out, value);
    }
    fprintf(out, ",%s,", point_status_names[outcome->status]);
    if (outcome->status != POINT_UNFINISHED)
        fprintf(out, "%d", job->exit_status);
    write_text(out, outcome->stop_reason ? outcome->stop_reason : "");
}

static void write_kernel(FILE *out, const Outcomes *outcomes, const KernelTotals *kernel)
{
    const uint64_t *sums = kernel->sums.items;
    write_text(out, kernel->name);
    if (outcomes->times_only_some)
        write_text(out, timing_name(kernel->timing));
    fputc(',', out);
    if (sums[SUM_CYCLES])
        fprintf(out, "%.4f", (double)sums[SUM_WARP_INSTRUCTIONS] / (double)sums[SUM_CYCLES]);
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        const json_t *trait = kernel->traits[i];
        if (json_is_number(trait))
            fprintf(out, ",%.*f", json_is_real(trait) ? 4 : 0, json_number_value(trait));
        else
            write_text(out, json_is_string(trait) ? json_string_value(trait) : "");
    }
    for (size_t column = 0; column < kernel->sums.count; column++) {
        bool needs_timing = column == SUM_CYCLES || column == SUM_TIME || column >= SUM_COUNT;
        if (needs_timing && kernel->timing == TIMING_UNTIMED && !sums[column])
            fputc(',', out);
        else
            fprintf(out, ",%" PRIu64, sums[column]);
    }
    fputc('\n', out);
}

static void write_no_kernel(FILE *out, const Outcomes *outcomes)
{
    fputs(",,", out); /* its name and IPC */
    for (size_t i = 0; i < outcomes->times_only_some + TRAIT_COUNT + outcomes->columns.count; i++)
        fputc(',', out);
    fputc('\n', out);
}

void table_write(FILE *out, const SweepFile *sweep, const Batch *batch, const Outcomes *outcomes)
{
    write_header(out, sweep, outcomes);
    for (size_t point = 0; point < outcomes->points.count; point++) {
        const Outcome *outcome = &outcomes->points.items[point];
        for (size_t row = 0; row < max_u64(outcome->kernels.count, 1); row++) {
            write_point(out, sweep, point, &batch->jobs.items[point], outcome);
            if (outcome->kernels.count)
                write_kernel(out, outcomes, &outcome->kernels.items[row]);
            else
                write_no_kernel(out, outcomes);
        }
    }
}
