/* The storage of a tag array; tags.h has the layout. */
#include "timing/memory/tags.h"

#include <stdlib.h>
#include <string.h>

static bool has_divisor(uint32_t number)
{
    for (uint32_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return true;
    return false;
}

static uint32_t sets_for(const Tags *tags, uint64_t lines)
{
    uint32_t sets = (uint32_t)max_u64(lines / tags->ways, 1);
    while (tags->indexing == INDEXING_PRIME && has_divisor(sets))
        sets--;
    return sets;
}

static size_t group_bytes(const Tags *tags)
{
    return sizeof(WayGroup) * tags->sets.value * tags->groups_per_set;
}

void tags_init(Tags *tags, uint64_t lines, unsigned ways, Indexing indexing)
{
    *tags =
        (Tags){.ways = ways, .groups_per_set = (uint32_t)divide_up(ways, GROUP_WAYS), .indexing = indexing};
    tags->sets = divisor_of(sets_for(tags, lines));
    tags->capacity = tags->sets.value * ways;
    tags->groups = allocate_aligned(group_bytes(tags));
    tags->tags = allocate_aligned(tags->capacity * sizeof(Tag));
}

void tags_free(Tags *tags)
{
    free(tags->groups);
    free(tags->tags);
}

void tags_reset(Tags *tags, uint64_t lines)
{
    if (tags->is_used)
        memset(tags->groups, 0, group_bytes(tags));
    tags->is_used = false;
    tags->sets = divisor_of(sets_for(tags, lines));
}
