/* Shows a plug-in's DRAM scheduler a channel's queue, and checks its choice. */
#pragma once

#include "timing/memory/dram.h"

/* NULL if dram.scheduler is one of Heddle's own. */
DramPlugin *dram_plugin_create(const Config *config, unsigned channel);
void dram_plugin_destroy(DramPlugin *plugin);

/* A request has joined the end of that queue. */
void dram_plugin_note_arrival(const Dram *dram, DramDirection direction, Cycle now);

/* One of the first `count` requests in the current direction, which the caller then removes. */
size_t dram_plugin_choose(const Dram *dram, const MemoryWorker *worker, size_t count, Beat now);
