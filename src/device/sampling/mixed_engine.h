/* The engine of a run in which only some launches are timed. */
#pragma once

#include "device/work.h"
#include "exec/engine.h"

/* Takes over `timed`, and gives it the launches that are neither untimed nor estimated. */
Engine *mixed_engine_create(Device *device, Engine *timed);

/* Before a module is unloaded. */
void mixed_engine_forget(Engine *engine, const Module *module);
