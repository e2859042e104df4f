#include "timing/memory/dram_plugin.h"

#include <stdlib.h>

#include "base/plugins.h"

struct DramPlugin {
    Instance instance;
    QUEUE(Cycle) arrivals[2]; /* beside Dram.waiting, whose requests stay small */
    HeddleDramRequest *views;
    const HeddleDramRequest **list;
};

DramPlugin *dram_plugin_create(const Config *config, unsigned channel)
{
    const Part *part = part_chosen(config, HEDDLE_ADD_DRAM_SCHEDULER, config->dram_scheduler);
    if (!part)
        return NULL;
    DramPlugin *plugin = allocate_aligned(sizeof *plugin);
    plugin->views = allocate(config->dram_queue, sizeof(HeddleDramRequest));
    plugin->list = allocate(config->dram_queue, sizeof(HeddleDramRequest *));
    for (size_t i = 0; i < config->dram_queue; i++)
        plugin->list[i] = &plugin->views[i];
    instance_init(&plugin->instance, part, config, channel);
    return plugin;
}

void dram_plugin_destroy(DramPlugin *plugin)
{
    if (!plugin)
        return;
    instance_free(&plugin->instance);
    free(plugin->views);
    free(plugin->list);
    free(plugin);
}

void dram_plugin_note_arrival(const Dram *dram, DramDirection direction, Cycle now)
{
    QUEUE_PUSH(dram->pool, dram->plugin->arrivals[direction], now);
}

size_t dram_plugin_choose(const Dram *dram, const MemoryWorker *worker, size_t count, Beat now)
{
    DramPlugin *plugin = dram->plugin;
    const DramRequest *requests = dram->waiting[dram->direction].first;
    Cycle *arrivals = plugin->arrivals[dram->direction].first++;
    for (size_t i = 0; i < count; i++) {
        const DramBank *bank = &dram->banks[requests[i].bank];
        plugin->views[i] = (HeddleDramRequest){.arrived = arrivals[i],
                                               .row = requests[i].row - 1,
                                               .bank_busy = max_u64(bank->can_precharge, now) - now,
                                               .bank = requests[i].bank,
                                               .bytes = sector_bytes(requests[i].sectors),
                                               .source = requests[i].account,
                                               .is_row_hit = bank->open_row == requests[i].row};
    }
    HeddleDramQueue queue = {.requests = plugin->list,
                             .count = (uint32_t)count,
                             .are_writes = dram->direction == DRAM_WRITE,
                             .bypasses = dram->bypasses[dram->direction]};
    Instance *instance = &plugin->instance;
    uint32_t choice = instance->part->dram_scheduler.pick(instance_at(instance, dram->next_pick), &queue);
    size_t chosen = instance_check_choice(instance, choice, queue.count, "request");
    instance_settle(instance, worker->accounts[requests[chosen].account]);
    memmove(arrivals + 1, arrivals, chosen * sizeof *arrivals);
    return chosen;
}
