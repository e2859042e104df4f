/* Reads a sweep file. What its names mean is checked later, by grid.h and programs.h. */
#pragma once

#include "cli/jobs/host.h"

enum { GPU_AXIS = 0 };

/* Each origin is a "file:line". */
typedef struct {
    const char *key, *origin;
    Words values;
} Axis;

typedef struct {
    const char *name, *origin, *inputs_origin;
    Words command, inputs;
} SweptProgram;

/* A column of the CSV, or one divided by another. */
typedef struct {
    const char *title, *numerator, *denominator;
} PlottedFigure;

typedef struct {
    const char *folder; /* absolute; the file's paths are relative to it */
    LIST(SweptProgram) programs;
    LIST(Axis) axes; /* the GPUs, then the settings */
    Words plugins;
    Words run_options; /* the limits, and which launches are timed */
    LIST(PlottedFigure) figures;
    size_t x_axis;
    const char *plugins_origin, *figures_origin;
    Arena arena;
} SweepFile;

/* Free it either way. */
bool sweep_file_read(SweepFile *sweep, const char *path, Error *error);
void sweep_file_free(SweepFile *sweep);

const char *sweep_file_resolve(SweepFile *sweep, const char *path);

/* A configuration is one value of each axis. They are numbered with the last axis changing fastest. */
size_t configuration_count(const SweepFile *sweep);
size_t axis_stride(const SweepFile *sweep, size_t axis);
const char *value_at(const SweepFile *sweep, size_t configuration, size_t axis);

/* "a100, l1.size=64KiB": the GPU and the settings that vary, other than `omitted_axis`. */
const char *configuration_label(SweepFile *sweep, size_t configuration, size_t omitted_axis);

/* Puts "file:line: " before the error's message, and returns false. */
bool blame(const char *origin, Error *error);
