/* The files of builtins/, which the build puts into the library. */
#pragma once

#include "base/util.h"

typedef struct {
    const char *name, *text;
} BuiltinFile;

extern const BuiltinFile builtin_files[];
extern const size_t builtin_file_count;
