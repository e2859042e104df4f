#include "timing/memory/replacer.h"

#include <stdlib.h>
#include <string.h>

#include "base/plugins.h"

struct Replacer {
    Instance instance;
    const Tags *tags;
    unsigned level;
    uint64_t *addresses, *marks; /* set by set */
    int victim;                  /* chosen but not yet evicted, or NO_WAY */
    uint64_t victim_for;         /* a line */
};

Replacer *replacer_create(const Config *config, unsigned level, unsigned number, const Tags *tags)
{
    const Part *part = part_chosen(config, HEDDLE_ADD_REPLACEMENT,
                                   level == 1 ? config->l1_replacement : config->l2_replacement);
    if (!part)
        return NULL;
    Replacer *replacer = allocate_aligned(sizeof *replacer);
    *replacer = (Replacer){.tags = tags,
                           .level = level,
                           .addresses = allocate(tags->capacity, sizeof(uint64_t)),
                           .marks = allocate(tags->capacity, sizeof(uint64_t)),
                           .victim = NO_WAY};
    instance_init(&replacer->instance, part, config, number);
    return replacer;
}

void replacer_destroy(Replacer *replacer)
{
    if (!replacer)
        return;
    instance_free(&replacer->instance);
    free(replacer->addresses);
    free(replacer->marks);
    free(replacer);
}

static HeddleCacheAccess access_view(const Replacer *replacer, uint32_t set, uint32_t way, CacheEvent event)
{
    size_t first = (size_t)set * replacer->tags->ways;
    return (HeddleCacheAccess){.address = event.line * LINE_BYTES,
                               .kind = event.kind,
                               .level = replacer->level,
                               .set = set,
                               .sets = replacer->tags->sets.count.value,
                               .ways = replacer->tags->ways,
                               .way = way,
                               .addresses = replacer->addresses + first,
                               .marks = replacer->marks + first};
}

/* A copy from the host takes no time in the L2, so it comes in the cycle of the event before it. */
static HeddleContext *context_for(Instance *instance, CacheEvent event)
{
    return event.kind == HEDDLE_HOST_COPY ? &instance->context : instance_at(instance, event.now);
}

int replacer_victim(Replacer *replacer, uint32_t set, CacheEvent event)
{
    const Tags *tags = replacer->tags;
    int oldest = tags_victim(tags, tags_set(tags, set));
    if (way_is_empty(tags_set(tags, set), (unsigned)oldest))
        return oldest;
    if (replacer->victim != NO_WAY && replacer->victim_for == event.line)
        return replacer->victim;
    Instance *instance = &replacer->instance;
    HeddleCacheAccess access = access_view(replacer, set, HEDDLE_NONE, event);
    uint32_t way = instance->part->replacement.victim(context_for(instance, event), &access);
    instance_settle(instance, event.counters);
    replacer->victim = (int)instance_check_choice(instance, way, tags->ways, "way");
    replacer->victim_for = event.line;
    return replacer->victim;
}

void replacer_use(Replacer *replacer, uint32_t set, unsigned way, bool is_hit, CacheEvent event)
{
    const Tags *tags = replacer->tags;
    Instance *instance = &replacer->instance;
    HeddleCacheAccess access = access_view(replacer, set, way, event);
    replacer->addresses[(size_t)access.set * tags->ways + access.way] = access.address;
    replacer->victim = NO_WAY;
    void (*hook)(HeddleContext *, const HeddleCacheAccess *) =
        is_hit ? instance->part->replacement.hit : instance->part->replacement.fill;
    if (hook)
        hook(context_for(instance, event), &access);
    instance_settle(instance, event.counters);
}

void replacer_empty(Replacer *replacer, Cycle now, Counters *counters)
{
    Instance *instance = &replacer->instance;
    if (replacer->tags->is_used) {
        memset(replacer->addresses, 0, replacer->tags->capacity * sizeof(uint64_t));
        memset(replacer->marks, 0, replacer->tags->capacity * sizeof(uint64_t));
    }
    if (instance->part->replacement.emptied)
        instance->part->replacement.emptied(instance_at(instance, now));
    instance_settle(instance, counters);
}
