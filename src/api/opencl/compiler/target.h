/* What differs between the instruction sets, and the steps from which each makes its code. */
#pragma once

#include "api/opencl/compiler/compiler.h"
#include "api/opencl/compiler/signatures.h"
#include "api/opencl/compiler/tool.h"

struct Target {
    const char *name; /* as in a file of builtins */
    bool has_images;
    unsigned lacking_options;
    const char
        *partial_extensions;   /* which a program may use in part, though the device does not report them */
    const char *source_option; /* for the program's own text, or NULL */
    void (*add_machine)(const Compilation *job, ToolCall *call);
    Bytes (*generate)(const Compilation *job, Bytes object);
    Signatures (*signatures)(Arena *arena, Bytes code); /* once the device has loaded it */
};

extern const Target ptx_target, gcn_target, evergreen_target;

ToolCall start_back_end(const Compilation *job, Bytes object);
void add_installed_library(ToolCall *call, const char *path);

/* Compiles and adds those of Heddle's own files that the object needs. */
bool add_builtins(const Compilation *job, ToolCall *call, Bytes object, bool has_edge_groups);

const char *source_name(Arena *arena, const char *symbol);
