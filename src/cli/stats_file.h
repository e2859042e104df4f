/* The file that --stats names. Nothing touches it until the run has ended. */
#pragma once

#include "cli/options.h"
#include "report/report.h"

/* Refuses a path that could not be written, or that is one of the run's inputs. */
bool stats_file_check(const Options *options, Error *error);

bool stats_file_write(const char *path, const Report *report, Error *error);
