/* Reads back the JSON that --stats wrote. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/record.h"

typedef struct {
    json_t *root, *launches;
    Config config;
} SavedStatistics;

/* `saved` must be freed even after a failure. */
bool saved_statistics_load(SavedStatistics *saved, const char *path, Error *error);
void saved_statistics_free(SavedStatistics *saved);

/* Fills in the figures of a launch from which its bottleneck and occupancy follow, and returns its name. */
const char *saved_statistics_launch(const SavedStatistics *saved, size_t number, KernelRecord *record);

LaunchTiming saved_launch_timing(const json_t *launch);
