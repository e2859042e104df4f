/* The timed GPU: a dispatcher, cores and a memory system, run in windows over host threads. */
#pragma once

#include "exec/engine.h"
#include "timing/warming/warmth.h"

Engine *timed_engine_create(const Config *config, const AddressSpace *memory, unsigned threads);

/* Between calls of `advance`. Brings its caches up to date with the launches that it has not run. */
void timed_engine_warm(Engine *engine, Warmth *warmth);
