/* Keeps LLVM 19's back end for GCN from forgetting which lanes leave two loops at once. */
#pragma once

#include "api/opencl/compiler/bytes.h"

/* The IR is as a back end prints it when stopped after its control flow is annotated. */
Bytes move_breaks_to_latches(Arena *arena, Bytes ir);
