/* The subcommands that only print. */
#pragma once

#include "base/settings.h"

bool print_presets(Error *error);
void print_counters(void);

/* As a file that --gpu reads back. */
void print_config(const Config *config);
