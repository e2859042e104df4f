/* What the runtime tells the driver API, with the lock held. */
#pragma once

#include <stdbool.h>

/* A call that needs a context uses the primary one if the thread has none; cudaSetDevice does in any case. */
void driver_note_runtime_call(bool needs_context, bool selects_device);
