/* The functions that the driver gives a kernel. Each takes its arguments' words as sources, and gives its
 * result's words to its destinations. */
#pragma once

#include "exec/exec.h"

typedef struct {
    const char *name;
    ExecFn exec;
    uint8_t argument_words, result_words;
    bool uses_heap;
} SystemCall;

/* NULL if there is none of this name. */
const SystemCall *system_call_named(const char *name);
