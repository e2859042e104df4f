/* The figures of a launch, named once for every file format. */
#pragma once

#include "report/report.h"

typedef enum {
    FIGURE_NULL,
    FIGURE_COUNT,
    FIGURE_FRACTION,
    FIGURE_FLAG,
    FIGURE_TEXT,
    FIGURE_SHAPE,
} FigureKind;

typedef struct {
    const char *group; /* NULL, or what holds it: "counters", "by_class" */
    const char *name;
    bool is_optional; /* an empty bin of a histogram, or a counter of an untimed launch */
    FigureKind kind;
    union {
        uint64_t count;
        double fraction;
        bool flag;
        const char *text;
        const uint32_t *shape;
    };
} Figure;

/* The sum over all launches. */
typedef struct {
    KernelRecord record;
    uint64_t time_ns;
    Cycle estimated_cycles;
    OpcodeCounts opcodes;
} Total;

/* A format receives the same figures in the same order for every launch of a run, with empty bins included.
 */
typedef struct FigureWriter FigureWriter;
struct FigureWriter {
    void (*write)(FigureWriter *writer, const Figure *figure);
    FILE *out;
    const Report *report;
    Total total;
};

FigureWriter figures_begin(FILE *out, const Report *report, void (*write)(FigureWriter *, const Figure *));
void figures_of_launch(FigureWriter *writer, const LaunchCursor *launch);
void figures_of_total(FigureWriter *writer);
void figures_end(FigureWriter *writer);

/* Writes a count, a fraction or a flag, which look alike in every format. */
void figure_write_plain(FILE *out, const Figure *figure);
