/* Statistics as CSV, a row for each launch. */
#include <string.h>

#include "report/figures.h"

typedef struct {
    FigureWriter figures;
    bool in_header, in_row;
} CsvWriter;

static void write_text(FILE *out, const char *text)
{
    fputc('"', out);
    /* A spreadsheet takes a cell that starts with one of these for a formula, even when it is quoted. */
    if (*text && strchr("=+-@ \t\r\n", *text))
        fputc('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            fputc_unlocked('"', out);
        fputc_unlocked(*text, out);
    }
    fputc('"', out);
}

static void write_cell(FigureWriter *writer, const Figure *figure)
{
    CsvWriter *csv = (CsvWriter *)writer;
    if (csv->in_row)
        fputc_unlocked(',', writer->out);
    csv->in_row = true;

    if (csv->in_header && figure->group && strcmp(figure->group, "counters") != 0)
        fprintf(writer->out, "%s.%s", figure->group, figure->name);
    else if (csv->in_header)
        fputs(figure->name, writer->out);
    else if (figure->kind == FIGURE_TEXT)
        write_text(writer->out, figure->text);
    else if (figure->kind == FIGURE_SHAPE)
        fprintf(writer->out, "%ux%ux%u", figure->shape[0], figure->shape[1], figure->shape[2]);
    else if (figure->kind != FIGURE_NULL)
        figure_write_plain(writer->out, figure);
}

static void write_row(CsvWriter *csv, const LaunchCursor *launch)
{
    figures_of_launch(&csv->figures, launch);
    fputc('\n', csv->figures.out);
    csv->in_header = csv->in_row = false;
}

void report_write_csv(FILE *out, const Report *report)
{
    CsvWriter csv = {.figures = figures_begin(out, report, write_cell), .in_header = true};
    write_row(&csv, &(LaunchCursor){0});
    for (LaunchCursor at = {0}; results_next(report->results, &at);)
        write_row(&csv, &at);
    figures_end(&csv.figures);
}
