/* The table that ends a run: a row for each kernel function, costliest first. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/bottleneck.h"
#include "report/report.h"
#include "report/text.h"

enum { MAX_ROWS = 20, MAX_NAME = 40 };

typedef struct {
    const Function *function;
    char *label;
    uint64_t launches, time_ns;
    uint64_t cost, largest_cost; /* cycles, or instructions in a functional run */
    KernelRecord sum;            /* with the shape of the costliest launch */
} Row;

static void add_launch(Row *row, const Report *report, const KernelRecord *record)
{
    uint64_t cost = report->functional ? record->warp_instructions : record->cycles;
    if (cost >= row->largest_cost) {
        row->largest_cost = cost;
        memcpy(row->sum.grid, record->grid, sizeof record->grid);
        memcpy(row->sum.block, record->block, sizeof record->block);
        row->sum.groups_per_core = record->groups_per_core;
        row->sum.occupancy_limit = record->occupancy_limit;
    }
    row->launches++;
    row->cost += cost;
    row->time_ns += cycles_to_ns(report->config, record->cycles);
    record_accumulate(&row->sum, record);
}

static int costliest_first(const void *first, const void *second)
{
    const Row *a = first, *b = second;
    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    return strcmp(a->function->symbol, b->function->symbol);
}

/* Keeps the function's own name, at the expense of its template arguments and then of its namespaces. */
static char *short_name(const char *symbol)
{
    char *name = text_demangle(symbol, true);
    char *arguments = strchr(name, '<');
    if (strlen(name) > MAX_NAME && arguments && strlen(arguments) > strlen("<...>"))
        snprintf(arguments, strlen(arguments), "<...>");
    size_t length = strlen(name);
    char *label =
        length > MAX_NAME ? text_format("...%s", name + length - (MAX_NAME - 3)) : text_format("%s", name);
    text_make_printable(label);
    free(name);
    return label;
}

static void write_row(FILE *out, const Report *report, int width, const Row *row)
{
    const KernelRecord *sum = &row->sum;
    fprintf(out, "%-*s %8s", width, row->label, text_count(row->launches).text);
    if (report->functional) {
        fprintf(out, " %17s %19s\n", text_count(sum->warp_instructions).text,
                text_count(sum->thread_instructions).text);
        return;
    }
    fprintf(out, " %11s %10s %13s %6.1f", text_count(sum->cycles).text, text_duration(row->time_ns).text,
            text_count(sum->warp_instructions).text,
            (double)sum->warp_instructions / max_u64(sum->cycles, 1));
    if (row->function) {
        Bottleneck limit = bottleneck_of(report->config, sum, row->launches);
        fprintf(out, "  %s (%s)", limit.cause, limit.detail);
    }
    fputc('\n', out);
}

static void write_table(FILE *out, const Report *report)
{
    size_t count = report->results->function_count, shown = min_u64(count, MAX_ROWS);
    Row *rows = allocate(count, sizeof *rows), total = {.label = "total"};
    for (LaunchCursor at = {0}; results_next(report->results, &at);) {
        rows[at.function->index].function = at.function;
        add_launch(&rows[at.function->index], report, &at.record);
        add_launch(&total, report, &at.record);
    }
    qsort(rows, count, sizeof *rows, costliest_first);

    int width = strlen("kernel");
    for (Row *row = rows; row < rows + shown; row++) {
        row->label = short_name(row->function->symbol);
        width = (int)max_u64(width, strlen(row->label));
    }
    fprintf(out, "%-*s %8s", width, "kernel", "launches");
    if (report->functional)
        fprintf(out, " %17s %19s\n", "warp instructions", "thread instructions");
    else
        fprintf(out, " %11s %10s %13s %6s  %s\n", "cycles", "time", "instructions", "IPC", "limited by");
    for (Row *row = rows; row < rows + shown; row++) {
        write_row(out, report, width, row);
        free(row->label);
    }
    if (shown < count)
        fprintf(out, "(%zu more; --stats lists every launch)\n", count - shown);
    if (count > 1)
        write_row(out, report, width, &total);
    free(rows);
}

void report_write_summary(FILE *out, const Report *report)
{
    uint64_t launches = report->results->launches;
    char *gpu = text_format("%s", report->gpu);
    text_make_printable(gpu);
    fprintf(out, "heddle: %s %s on %s%s, simulated in %.2f s", text_count(launches).text,
            launches == 1 ? "launch" : "launches", gpu, report->functional ? " without timing" : "",
            results_host_seconds(report->results));
    if (report->stop_reason != STOP_FINISHED)
        fprintf(out, "; stop reason: %s", stop_reason_name(report->stop_reason));
    fputc('\n', out);
    free(gpu);
    if (launches)
        write_table(out, report);
}
