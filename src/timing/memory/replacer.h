/* Tells a plug-in's replacement policy what happens in one array of tags, and checks its victims. */
#pragma once

#include <heddle/plugin.h>

#include "base/counters.h"
#include "timing/memory/tags.h"

typedef struct Replacer Replacer;

typedef struct {
    uint64_t line; /* its modelled address / LINE_BYTES, whatever the tags hold for it */
    HeddleAccessKind kind;
    Cycle now;
    Counters *counters; /* NULL outside a kernel */
} CacheEvent;

/* NULL if the replacement of that level, 1 or 2, is Heddle's own. */
Replacer *replacer_create(const Config *config, unsigned level, unsigned number, const Tags *tags);
void replacer_destroy(Replacer *replacer);

/* An empty way, or else the policy's choice. A miss that has to wait and asks again gets the same answer. */
int replacer_victim(Replacer *replacer, uint32_t set, CacheEvent event);

/* The line was in this way, or has just been placed there. */
void replacer_use(Replacer *replacer, uint32_t set, unsigned way, bool is_hit, CacheEvent event);

/* Before tags_reset. */
void replacer_empty(Replacer *replacer, Cycle now, Counters *counters);
