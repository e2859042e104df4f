#include "timing/memory/tags.h"

#include <stdlib.h>
#include <string.h>

static uint32_t sets_for(uint64_t lines, unsigned ways) { return (uint32_t)max_u64(lines / ways, 1); }

void tags_init(Tags *tags, uint64_t lines, unsigned ways)
{
    *tags = (Tags){.sets = sets_for(lines, ways), .ways = ways};
    tags->keys = allocate(tags_slots(tags), sizeof *tags->keys);
    tags->used = allocate(tags_slots(tags), sizeof *tags->used);
}

void tags_free(Tags *tags)
{
    free(tags->keys);
    free(tags->used);
}

void tags_reset(Tags *tags, uint64_t lines)
{
    if (tags->clock) {
        memset(tags->keys, 0, tags_slots(tags) * sizeof *tags->keys);
        memset(tags->used, 0, tags_slots(tags) * sizeof *tags->used);
    }
    tags->clock = 0;
    tags->sets = sets_for(lines, tags->ways);
}
