/* What a warp's addresses cost: the lines that they touch. */
#pragma once

#include "timing/core/caches.h"

typedef struct {
    unsigned count;
    LineAccess items[MAX_ACCESS_LINES + 1]; /* the last is scratch */
} Lines;

/* Appends the lines that these lanes touch, in the order of their first lanes. */
void coalesce(const Access *access, LaneMask lanes, Lines *lines);
