/* The options of `heddle run` and `heddle config`. */
#pragma once

#include <stdio.h>

#include "base/session.h"
#include "cli/config_load.h"

typedef struct {
    ConfigRequest gpu;
    RunOptions run; /* its Config is not loaded yet */
    const char *stats_path;
    double max_seconds; /* infinite for no limit */
    bool wants_help;
    char **operands; /* up to a NULL */
} Options;

typedef enum { NO_OPTIONS, OPTIONS_OF_CONFIG, OPTIONS_OF_RUN } OptionSet;

/* argv[0] is the subcommand. Those of `run` end at the program's name, since the rest are the program's. */
bool options_parse(int argc, char **argv, OptionSet set, Options *options, Error *error);
void options_print_help(FILE *out);
void options_free(Options *options);
