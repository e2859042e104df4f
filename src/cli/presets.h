/* The files of gpus/, which the build embeds. */
#pragma once

#include "base/util.h"

typedef struct {
    const char *name, *text;
} Preset;

extern const Preset presets[];
extern const size_t preset_count;
