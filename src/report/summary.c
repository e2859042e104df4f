/* The tables that end a run: a row for each kernel function, costliest first. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/bottleneck.h"
#include "report/clause_figures.h"
#include "report/report.h"
#include "report/text.h"

enum { MAX_ROWS = 20, MAX_NAME = 40, SHOWN_OPCODES = 4 };

typedef struct {
    const Function *function;
    char *label;
    uint64_t launches, time_ns;
    uint64_t cost, largest_cost; /* cycles, or without them instructions */
    KernelRecord sum;            /* with the shape of the costliest launch; estimated if any is */
    OpcodeCounts opcodes;        /* only of a GPU that runs clauses */
} Row;

static bool is_untimed(const KernelRecord *record) { return record->timing == TIMING_UNTIMED; }

static void add_launch(Row *row, const Report *report, const KernelRecord *record)
{
    uint64_t cost = has_cycles(report, record) ? record->cycles : record->warp_instructions;
    if (record->timing != TIMING_TIMED)
        row->sum.timing = record->timing;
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
    if (row->function && runs_clauses(report->config))
        opcodes_accumulate(&row->opcodes, record);
}

static int costliest_first(const void *first, const void *second)
{
    const Row *a = first, *b = second;
    if (is_untimed(&a->sum) != is_untimed(&b->sum))
        return is_untimed(&a->sum) ? 1 : -1;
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
    if (is_untimed(sum)) {
        fprintf(out, " %11s %10s %13s %6s  %s\n", "-", "-", text_count(sum->warp_instructions).text, "-",
                "(not timed)");
        return;
    }
    const char *mark = sum->timing == TIMING_ESTIMATED ? "~" : "";
    char *cycles = text_format("%s%s", mark, text_count(sum->cycles).text),
         *time = text_format("%s%s", mark, text_duration(row->time_ns).text),
         *ipc = text_format("%s%.1f", mark, (double)sum->warp_instructions / max_u64(sum->cycles, 1));
    fprintf(out, " %11s %10s %13s %6s", cycles, time, text_count(sum->warp_instructions).text, ipc);
    free(cycles);
    free(time);
    free(ipc);
    if (row->function) {
        Bottleneck limit = bottleneck_of(report->config, sum, row->launches);
        fprintf(out, "  %s%s (%s)", mark, limit.cause, limit.detail);
    }
    fputc('\n', out);
}

static void write_clauses(FILE *out, const Report *report, int width, const Row *rows, size_t count)
{
    fprintf(out, "\n%-*s %12s %13s %11s %6s %13s %5s%s\n", width, "kernel", "control flow", "bundles",
            "fetches", "slots", "clause length", "stack",
            report->functional ? "" : "  busy: CF  ALU fetch export");
    for (const Row *row = rows; row < rows + count; row++) {
        const ClauseCounts *counts = &row->sum.clauses;
        fprintf(out, "%-*s %12s %13s %11s %6.2f %6.1f / %4.1f %5u", width, row->label,
                text_count(counts->control_flow).text, text_count(counts->bundles).text,
                text_count(counts->fetches).text, slots_per_bundle(counts),
                mean_of(counts->bundles, counts->alu_clauses),
                mean_of(counts->fetches, counts->fetch_clauses), deepest_stack(counts));
#define AS_PERCENTAGE(key, phrase, counter) \
    , 100 * utilisation_of(report->config, &row->sum, row->sum.counters.counter)
        if (has_cycles(report, &row->sum))
            fprintf(out, " %8.0f%% %3.0f%% %4.0f%% %5.0f%%" CLAUSE_ENGINES(AS_PERCENTAGE));
        fputs(row->sum.timing == TIMING_ESTIMATED ? " ~\n" : "\n", out);
    }
}

static int commonest_first(const void *first, const void *second)
{
    const OpcodeCount *a = first, *b = second;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void write_opcodes(FILE *out, int width, Row *rows, size_t count)
{
    fprintf(out, "\n%-*s commonest opcodes\n", width, "kernel");
    for (Row *row = rows; row < rows + count; row++) {
        OpcodeCount *opcodes = row->opcodes.items;
        if (opcodes)
            qsort(opcodes, row->opcodes.count, sizeof *opcodes, commonest_first);
        uint64_t all = 0;
        LIST_EACH(opcode, row->opcodes)
            all += opcode->count;
        fprintf(out, "%-*s", width, row->label);
        for (size_t i = 0; i < min_u64(row->opcodes.count, SHOWN_OPCODES); i++)
            fprintf(out, "%s %s %.0f%%", i ? "," : "", opcodes[i].name, 100 * mean_of(opcodes[i].count, all));
        fputc('\n', out);
    }
}

/* A function's untimed launches have a row of their own, and `totals` has one for those too. */
static Row *sum_rows(const Report *report, Row totals[2], size_t *count)
{
    size_t *places = allocate(2 * report->results->function_count, sizeof *places);
    LIST(Row) rows = {0};
    for (LaunchCursor at = {0}; results_next(report->results, &at);) {
        size_t *place = &places[2 * at.function->index + is_untimed(&at.record)];
        if (!*place) {
            LIST_PUSH(rows, (Row){.function = at.function});
            *place = rows.count;
        }
        add_launch(&rows.items[*place - 1], report, &at.record);
        add_launch(&totals[is_untimed(&at.record)], report, &at.record);
    }
    free(places);
    if (rows.count)
        qsort(rows.items, rows.count, sizeof(Row), costliest_first);
    *count = rows.count;
    return rows.items;
}

static void write_table(FILE *out, const Report *report)
{
    Row totals[2] = {{.label = "total"}, {.label = "total"}};
    size_t count;
    Row *rows = sum_rows(report, totals, &count);
    size_t shown = min_u64(count, MAX_ROWS);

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
    for (Row *row = rows; row < rows + shown; row++)
        write_row(out, report, width, row);
    if (shown < count)
        fprintf(out, "(%zu more; --stats lists every launch)\n", count - shown);
    for (const Row *total = totals; total < totals + COUNT_OF(totals); total++)
        if (count > 1 && total->launches)
            write_row(out, report, width, total);
    if (report_has(report, TIMING_ESTIMATED))
        fputs("~ marks an estimate, from the launches that were timed\n", out);
    if (runs_clauses(report->config)) {
        write_clauses(out, report, width, rows, shown);
        write_opcodes(out, width, rows, shown);
    }
    for (Row *row = rows; row < rows + count; row++) {
        free(row->label);
        free(row->opcodes.items);
    }
    free(rows);
}

static void write_findings(FILE *out, const Report *report)
{
    size_t errors = 0, warnings = 0;
    LIST_EACH(note, report->results->notes[NOTES_FINDINGS]) {
        const NoteField *severity = note_field(note, "severity");
        ++*(severity && severity->text && strcmp(severity->text, "warning") == 0 ? &warnings : &errors);
    }
    if (errors)
        fprintf(out, "heddle: the check found %zu error%s", errors, errors == 1 ? "" : "s");
    else
        fputs("heddle: the check found no errors", out);
    if (warnings)
        fprintf(out, "; %zu warning%s", warnings, warnings == 1 ? "" : "s");
    fputc('\n', out);
}

void report_write_summary(FILE *out, const Report *report)
{
    uint64_t launches = report->results->launches;
    char *gpu = text_format("%s", report->gpu);
    text_make_printable(gpu);
    fprintf(out, "heddle: %s %s on %s%s", text_count(launches).text, launches == 1 ? "launch" : "launches",
            gpu, report->functional ? " without timing" : "");
    for (LaunchTiming timing = 0; timing < TIMING_COUNT && report->times_only_some; timing++)
        if (timing == TIMING_TIMED || report_has(report, timing))
            fprintf(out, ", %s %s", text_count(report->results->launches_by_timing[timing]).text,
                    timing_name(timing));
    fprintf(out, ", simulated in %.2f s", results_host_seconds(report->results));
    if (report->stop_reason != STOP_FINISHED)
        fprintf(out, "; stop reason: %s", stop_reason_name(report->stop_reason));
    fputc('\n', out);
    free(gpu);
    if (launches)
        write_table(out, report);
    if (report->is_checked)
        write_findings(out, report);
}
