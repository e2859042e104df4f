/* The command's side of --trace and --trace-thread. */
#pragma once

#include "cli/options.h"
#include "cli/output.h"

/* Checks the options, and fills in options->run.trace. A trace that is to replace a file goes to `draft`,
 * which the caller zeroes before and discards after. */
bool tracing_begin(Options *options, Output *draft, Error *error);

/* However the run has ended. */
bool tracing_end(const Options *options, Output *draft, Error *error);
