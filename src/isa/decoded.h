/* A kernel is decoded once. So is one that is refused, or each attempt to launch it would take more memory.
 */
#pragma once

#include "base/arena.h"
#include "exec/kernel.h"

/* Zeroed, it has not been tried. */
typedef struct {
    const Kernel *kernel;
    const Error *error;
} Decoded;

static inline bool decoded_is_known(const Decoded *decoded) { return decoded->kernel || decoded->error; }

/* The kernel, or NULL and its error. The first time, `error` is the decoder's and is kept. */
static inline const Kernel *decoded_result(Decoded *decoded, Arena *arena, Error *error)
{
    if (decoded->error)
        *error = *decoded->error;
    else if (!decoded->kernel)
        decoded->error = arena_copy(arena, error, 1, sizeof *error);
    return decoded->kernel;
}
