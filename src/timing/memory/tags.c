/* The storage of a tag array; tags.h has the layout. */
#include "timing/memory/tags.h"

#include <string.h>

static bool has_divisor(uint32_t number)
{
    for (uint32_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return true;
    return false;
}

Sets sets_for(uint64_t lines, unsigned ways, Indexing indexing)
{
    uint32_t sets = (uint32_t)max_u64(lines / ways, 1);
    while (indexing == INDEXING_PRIME && has_divisor(sets))
        sets--;
    return (Sets){divisor_of(sets), indexing};
}

static size_t group_bytes(const Tags *tags)
{
    return sizeof(WayGroup) * tags->sets.count.value * tags->groups_per_set;
}

void tags_init(Tags *tags, uint64_t lines, unsigned ways, Indexing indexing, HugePool *pool)
{
    *tags = (Tags){.ways = ways, .groups_per_set = (uint32_t)divide_up(ways, GROUP_WAYS)};
    tags->sets = sets_for(lines, ways, indexing);
    tags->capacity = tags->sets.count.value * ways;
    tags->groups = huge_pool_take(pool, group_bytes(tags));
    tags->tags = huge_pool_take(pool, tags->capacity * sizeof(Tag));
}

void tags_reset(Tags *tags, uint64_t lines)
{
    if (tags->is_used)
        memset(tags->groups, 0, group_bytes(tags));
    tags->is_used = false;
    tags->sets = sets_for(lines, tags->ways, tags->sets.indexing);
}
