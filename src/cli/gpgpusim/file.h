/* Reads GPGPU-Sim's configuration as assignments to Heddle's settings. */
#pragma once

#include "cli/ini_file.h"

bool gpgpusim_is_config(const char *name);
bool gpgpusim_file_read(FILE *file, const char *name, Arena *arena, Assignments *assignments, Error *error);
