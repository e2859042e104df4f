/* What atom and red do to a value in memory. */
#pragma once

#include "exec/insn.h"
#include "isa/ptx/types.h"

/* `operation` is "add", "cas", "inc" and so on. NULL if there is no such operation on this type. */
AtomicFn ptx_atomic_operation(const char *operation, PtxType type, Space space);
