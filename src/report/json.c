/* Statistics as JSON, a line for each launch. They are streamed, since a run may have millions of figures. */
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "report/clause_figures.h"
#include "report/figures.h"
#include "report/text.h"

typedef struct {
    FigureWriter figures;
    bool object_is_empty, group_is_empty;
    size_t groups_opened;
} JsonWriter;

/* Every launch has all of these, in this order, even when they are empty. Those after by_opcode are only for
 * a GPU that runs clauses. */
static const char *const groups[] = {"counters",
                                     "by_class",
                                     "by_active_lanes",
                                     "by_opcode",
                                     "clauses",
                                     "utilisation",
                                     "by_slots",
                                     "by_alu_clause_length",
                                     "by_fetch_clause_length",
                                     "by_stack_depth"};

static void write_string(FILE *out, const char *text)
{
    char *printable = text_format("%s", text);
    text_make_printable(printable);
    json_t *string = json_string(printable);
    json_dumpf(string, out, JSON_ENCODE_ANY);
    json_decref(string);
    free(printable);
}

static void write_key(FILE *out, const char *name, bool *is_first)
{
    fputs_unlocked(*is_first ? "\"" : ", \"", out);
    fputs_unlocked(name, out);
    fputs_unlocked("\": ", out);
    *is_first = false;
}

static void open_groups_up_to(JsonWriter *json, const char *group)
{
    while (!json->groups_opened || strcmp(groups[json->groups_opened - 1], group) != 0) {
        if (json->groups_opened)
            fputc('}', json->figures.out);
        write_key(json->figures.out, groups[json->groups_opened++], &json->object_is_empty);
        fputc('{', json->figures.out);
        json->group_is_empty = true;
    }
}

static void write_figure(FigureWriter *writer, const Figure *figure)
{
    JsonWriter *json = (JsonWriter *)writer;
    if (figure->is_optional)
        return;
    if (figure->group)
        open_groups_up_to(json, figure->group);
    write_key(writer->out, figure->name, figure->group ? &json->group_is_empty : &json->object_is_empty);
    switch (figure->kind) {
    case FIGURE_NULL: fputs("null", writer->out); break;
    case FIGURE_TEXT: write_string(writer->out, figure->text); break;
    case FIGURE_SHAPE:
        fprintf(writer->out, "[%u, %u, %u]", figure->shape[0], figure->shape[1], figure->shape[2]);
        break;
    default: figure_write_plain(writer->out, figure);
    }
}

static void open_object(JsonWriter *json, const char *prefix)
{
    fprintf(json->figures.out, "%s{", prefix);
    json->object_is_empty = true;
    json->groups_opened = 0;
}

static void close_object(JsonWriter *json)
{
    open_groups_up_to(json, runs_clauses(json->figures.report->config) ? groups[COUNT_OF(groups) - 1]
                                                                       : "by_opcode");
    fputs("}}", json->figures.out);
}

static void write_config(FILE *out, const Config *config)
{
    SettingList all = settings_of(config);
    LIST_EACH(setting, all) {
        if (!setting_is_shown(setting))
            continue;
        fprintf(out, "%s\n    \"%s\": ", setting == all.items ? "" : ",", setting->name);
        if (setting->kind == SETTING_TEXT)
            write_string(out, setting_text(config, setting));
        else if (setting->kind == SETTING_CHOICE)
            write_string(out, setting_choice(setting, setting_number(config, setting)).text);
        else if (setting->kind == SETTING_SWITCH)
            fputs(setting_number(config, setting) ? "true" : "false", out);
        else
            fprintf(out, "%" PRIu64, setting_number(config, setting));
    }
}

static void write_notes(FILE *out, const char *name, const Notes *notes, bool even_if_empty)
{
    if (!notes->count && !even_if_empty)
        return;
    fprintf(out, ",\n  \"%s\": [", name);
    LIST_EACH(note, *notes) {
        fputs(note == notes->items ? "\n    {" : ",\n    {", out);
        LIST_EACH(field, note->fields) {
            fputs(field == note->fields.items ? "" : ", ", out);
            write_string(out, field->key);
            fputs(": ", out);
            if (field->text)
                write_string(out, field->text);
            else
                fprintf(out, "%" PRIu64, field->number);
        }
        fputc('}', out);
    }
    fputs("\n  ]", out);
}

void report_write_json_head(FILE *out, const char *gpu, const Config *config)
{
    fputs("{\n  \"format\": 1,\n  \"gpu\": ", out);
    write_string(out, gpu);
    fputs(",\n  \"config\": {", out);
    write_config(out, config);
    fputs("\n  }", out);
}

void report_write_json(FILE *out, const Report *report)
{
    report_write_json_head(out, report->gpu, report->config);
    fprintf(out, ",\n  \"stop_reason\": \"%s\",\n  \"elapsed_ns\": ", stop_reason_name(report->stop_reason));
    if (report->functional || report_has(report, TIMING_UNTIMED))
        fputs("null", out);
    else
        fprintf(out, "%" PRIu64, cycles_to_ns(report->config, results_elapsed(report->results)));
    if (report->times_only_some)
        fprintf(out, ",\n  \"elapsed_estimated\": %s",
                report_has(report, TIMING_ESTIMATED) ? "true" : "false");

    JsonWriter json = {.figures = figures_begin(out, report, write_figure)};
    fputs(",\n  \"kernels\": [", out);
    const char *separator = "\n    ";
    for (LaunchCursor at = {0}; results_next(report->results, &at); separator = ",\n    ") {
        open_object(&json, separator);
        figures_of_launch(&json.figures, &at);
        close_object(&json);
    }
    open_object(&json, "\n  ],\n  \"total\": ");
    figures_of_total(&json.figures);
    close_object(&json);
    figures_end(&json.figures);
#define WRITE_NOTES(id, name)                                   \
    write_notes(out, name, &report->results->notes[NOTES_##id], \
                NOTES_##id == NOTES_FINDINGS && report->is_checked);
    NOTE_LISTS(WRITE_NOTES)
    if (report->has_profile) {
        fputs(",\n  \"profile\": ", out);
        report_write_profile(out, report);
    }

    fprintf(out, ",\n  \"host\": {\"seconds\": %.6f, \"threads\": %u}\n}\n",
            results_host_seconds(report->results), report->threads);
}
