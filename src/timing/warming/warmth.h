/* What launches that ran without timing would have left in the caches that outlive a launch. It is only noted
 * as they run, and reaches the caches when a timed launch needs it. */
#pragma once

#include "exec/launch.h"
#include "timing/warming/history.h"

struct Core;

typedef struct {
    const Config *config;
    History data;
    LIST(struct CodeUse *) code; /* the latest last */
} Warmth;

void warmth_init(Warmth *warmth, const Config *config);
void warmth_free(Warmth *warmth);

static inline bool warmth_is_empty(const Warmth *warmth)
{
    return !warmth->data.uses.count && !warmth->code.count;
}

/* The instructions that a finished launch has executed. */
void warmth_add_code(Warmth *warmth, const Launch *launch);

/* Leaves it empty. */
void warmth_apply(Warmth *warmth, MemorySystem *memory, struct Core **cores);
