/* The timed GPU: a dispatcher, cores and a memory system, run in windows over host threads. */
#pragma once

#include "exec/engine.h"

Engine *timed_engine_create(const Config *config, const AddressSpace *memory, unsigned threads);
