#include "report/figures.h"

#include <stdlib.h>
#include <string.h>

#include "base/plugins.h"
#include "report/bottleneck.h"
#include "report/clause_figures.h"
#include "report/counter_table.h"

#define EMIT(writer, ...) (writer)->write(writer, &(Figure){__VA_ARGS__})

FigureWriter figures_begin(FILE *out, const Report *report, void (*write)(FigureWriter *, const Figure *))
{
    FigureWriter writer = {.write = write, .out = out, .report = report};
    for (LaunchCursor at = {0}; results_next(report->results, &at);) {
        record_accumulate(&writer.total.record, &at.record);
        writer.total.time_ns += cycles_to_ns(report->config, at.record.cycles);
        writer.total.estimated_cycles += at.record.timing == TIMING_ESTIMATED ? at.record.cycles : 0;
        opcodes_accumulate(&writer.total.opcodes, &at.record);
    }
    if (report_has(report, TIMING_UNTIMED) && !report_has(report, TIMING_TIMED))
        writer.total.record.timing = TIMING_UNTIMED;
    return writer;
}

void figures_end(FigureWriter *writer) { free(writer->total.opcodes.items); }

/* A long run writes tens of millions of counts, too many for printf. */
static const char *decimal(char (*digits)[24], uint64_t count)
{
    char *first = *digits + sizeof *digits - 1;
    *first = '\0';
    do
        *--first = (char)('0' + count % 10);
    while (count /= 10);
    return first;
}

void figure_write_plain(FILE *out, const Figure *figure)
{
    char digits[24];
    if (figure->kind == FIGURE_COUNT)
        fputs_unlocked(decimal(&digits, figure->count), out);
    else if (figure->kind == FIGURE_FRACTION)
        fprintf(out, "%.4f", figure->fraction);
    else
        fputs_unlocked(figure->flag ? "true" : "false", out);
}

static void emit_count(FigureWriter *writer, const char *name, uint64_t count)
{
    EMIT(writer, .name = name, .kind = FIGURE_COUNT, .count = count);
}

static void emit_flag(FigureWriter *writer, const char *name, bool flag)
{
    EMIT(writer, .name = name, .kind = FIGURE_FLAG, .flag = flag);
}

static void emit_time(FigureWriter *writer, const char *name, bool is_known, uint64_t time)
{
    EMIT(writer, .name = name, .kind = is_known ? FIGURE_COUNT : FIGURE_NULL, .count = time);
}

static void emit_bin(FigureWriter *writer, const char *histogram, const char *name, uint64_t count)
{
    EMIT(writer, .group = histogram, .name = name, .is_optional = !count, .kind = FIGURE_COUNT,
         .count = count);
}

static void emit_sums(FigureWriter *writer, const KernelRecord *record, uint64_t time_ns)
{
    emit_time(writer, "cycles", has_cycles(writer->report, record), record->cycles);
    emit_time(writer, "time_ns", has_cycles(writer->report, record), time_ns);
    emit_count(writer, "warp_instructions", record->warp_instructions);
    emit_count(writer, "thread_instructions", record->thread_instructions);
    emit_count(writer, "groups_finished", record->groups_finished);
}

static void emit_bins(FigureWriter *writer, const char *histogram, const uint64_t *counts, uint64_t first,
                      uint64_t last)
{
    char digits[24];
    for (uint64_t bin = first; bin <= last; bin++)
        emit_bin(writer, histogram, decimal(&digits, bin), counts[bin]);
}

static void emit_utilisation(FigureWriter *writer, const char *name, const KernelRecord *record,
                             uint64_t busy)
{
    EMIT(writer, .group = "utilisation", .name = name,
         .kind = has_cycles(writer->report, record) ? FIGURE_FRACTION : FIGURE_NULL,
         .fraction = utilisation_of(writer->report->config, record, busy));
}

static void emit_clauses(FigureWriter *writer, const KernelRecord *record)
{
    const ClauseCounts *counts = &record->clauses;
#define EMIT_CLAUSE_COUNT(key) \
    EMIT(writer, .group = "clauses", .name = #key, .kind = FIGURE_COUNT, .count = counts->key);
    CLAUSE_COUNTS(EMIT_CLAUSE_COUNT)
    EMIT(writer, .group = "clauses", .name = "slot_occupancy", .kind = FIGURE_FRACTION,
         .fraction = slots_per_bundle(counts) / MAX_BUNDLE_SLOTS);
    EMIT(writer, .group = "clauses", .name = "max_stack_depth", .kind = FIGURE_COUNT,
         .count = deepest_stack(counts));

#define EMIT_UTILISATION(key, phrase, counter) \
    emit_utilisation(writer, #key, record, record->counters.counter);
    CLAUSE_ENGINES(EMIT_UTILISATION)
    emit_utilisation(writer, "lds", record, record->counters.shared_busy_cycles);

    emit_bins(writer, "by_slots", counts->by_slots, 1, MAX_BUNDLE_SLOTS);
    emit_bins(writer, "by_alu_clause_length", counts->by_alu_clause_length, 1, MAX_ALU_CLAUSE);
    emit_bins(writer, "by_fetch_clause_length", counts->by_fetch_clause_length, 1, MAX_FETCH_CLAUSE);
    emit_bins(writer, "by_stack_depth", counts->by_stack_depth, 0, MAX_STACK_DEPTH);
}

static void emit_groups(FigureWriter *writer, const KernelRecord *record, const OpcodeCount *opcodes,
                        size_t opcode_count)
{
#define AS_UNIT_NAME(id, name, ...) #name,
    static const char *const class_names[UNIT_COUNT] = {UNIT_CLASSES(AS_UNIT_NAME) "none"};

    FigureKind counter_kind = has_cycles(writer->report, record) ? FIGURE_COUNT : FIGURE_NULL;
    for (size_t i = 0; i < BUILT_IN_COUNTERS && !writer->report->functional; i++)
        EMIT(writer, .group = "counters", .name = counter_table[i].name,
             .is_optional = counter_kind == FIGURE_NULL, .kind = counter_kind,
             .count = record->counters.values[i]);
    const Plugins *plugins = writer->report->config->plugins; /* whose observers count without timing too */
    for (size_t i = 0; plugins && i < plugins->counters.count; i++)
        EMIT(writer, .group = "counters", .name = plugins->counters.items[i].name, .kind = FIGURE_COUNT,
             .count = record->counters.values[BUILT_IN_COUNTERS + i]);
    for (UnitClass unit = 0; unit < UNIT_COUNT; unit++)
        emit_bin(writer, "by_class", class_names[unit], record->by_class[unit]);
    emit_bins(writer, "by_active_lanes", record->by_active_lanes, 1, writer->report->config->core_warp_size);

    size_t at = 0;
    LIST_EACH(known, writer->total.opcodes) {
        uint64_t count = 0;
        for (; at < opcode_count && strcmp(opcodes[at].name, known->name) == 0; at++)
            count += opcodes[at].count;
        emit_bin(writer, "by_opcode", known->name, count);
    }
    if (runs_clauses(writer->report->config))
        emit_clauses(writer, record);
}

void figures_of_launch(FigureWriter *writer, const LaunchCursor *launch)
{
    const Report *report = writer->report;
    const Config *config = report->config;
    const KernelRecord *record = &launch->record;
    EMIT(writer, .name = "name", .kind = FIGURE_TEXT, .text = launch->function ? launch->function->name : "");
    EMIT(writer, .name = "grid", .kind = FIGURE_SHAPE, .shape = record->grid);
    EMIT(writer, .name = "block", .kind = FIGURE_SHAPE, .shape = record->block);
    emit_count(writer, "stream", record->stream);
    emit_flag(writer, "finished", record->finished);
    if (report->times_only_some) {
        EMIT(writer, .name = "timing", .kind = FIGURE_TEXT, .text = timing_name(record->timing));
        emit_flag(writer, "start_estimated", !launch->has_exact_start);
    }
    emit_time(writer, "start_cycle", has_cycles(report, record), record->start_cycle);
    emit_sums(writer, record, cycles_to_ns(config, record->cycles));

    emit_count(writer, "registers", record->registers);
    emit_count(writer, "scalar_registers", record->scalar_registers);
    emit_count(writer, "shared_bytes", record->shared_bytes);
    emit_count(writer, "groups_per_core", record->groups_per_core);
    EMIT(writer, .name = "occupancy", .kind = FIGURE_FRACTION,
         .fraction = occupancy_fraction(config, record));
    EMIT(writer, .name = "occupancy_limit", .kind = FIGURE_TEXT,
         .text = occupancy_limit_name(record->occupancy_limit));

    Bottleneck limit = bottleneck_of(config, record, 1);
    FigureKind limit_kind = has_cycles(report, record) ? FIGURE_TEXT : FIGURE_NULL;
    EMIT(writer, .name = "limited_by", .kind = limit_kind, .text = limit.cause);
    EMIT(writer, .name = "limited_by_detail", .kind = limit_kind, .text = limit.detail);

    emit_groups(writer, record, record->by_opcode, record->opcode_count);
}

void figures_of_total(FigureWriter *writer)
{
    const Total *total = &writer->total;
    const Report *report = writer->report;
    if (report->times_only_some) {
        emit_flag(writer, "estimated", report_has(report, TIMING_ESTIMATED));
        emit_flag(writer, "partial", report_has(report, TIMING_UNTIMED));
#define EMIT_LAUNCHES(id, name) \
    emit_count(writer, name "_launches", report->results->launches_by_timing[TIMING_##id]);
        LAUNCH_TIMINGS(EMIT_LAUNCHES)
        emit_count(writer, "estimated_cycles", total->estimated_cycles);
    }
    emit_sums(writer, &total->record, total->time_ns);
    emit_groups(writer, &total->record, total->opcodes.items, total->opcodes.count);
}
