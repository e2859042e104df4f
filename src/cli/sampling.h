/* The command's part of --time-kernels and --sample. */
#pragma once

#include "cli/options.h"
#include "report/results.h"

/* Adds to the options' choice of launches. */
bool sampling_take_choice(RunOptions *options, const char *text, Error *error);

/* Refuses the options that do not go with them. The configuration must be loaded. */
bool sampling_check(const Options *options, Error *error);

/* Tells of each part of the choice that chose nothing. */
void sampling_end(const Options *options, const Results *results);
