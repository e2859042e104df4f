/* Finds the valid name that a mistyped one was most likely meant to be. */
#pragma once

#include "base/util.h"

/* Set `typed`, offer every valid name, then read `name`. */
typedef struct {
    const char *typed;
    char name[128];
    size_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *name);
