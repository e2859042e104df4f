/* Finds the valid name that a mistyped one was most likely meant to be. */
#pragma once

#include "base/util.h"

/* Set `typed`, offer every valid name, then end the message with the hint. */
typedef struct {
    const char *typed;
    const char *prefix; /* what the names are written after, or NULL */
    char name[128], hint[160];
    size_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *name);
bool nearest_is_close(const Nearest *nearest);

/* "; did you mean 'NAME'?", or "" if no name is close. */
const char *nearest_hint(Nearest *nearest);
