/* Running one of LLVM's programs as a child process. What it reads and writes stays in memory, so a build
 * leaves no file behind, however it ends. */
#pragma once

#include <stdio.h>

#include "api/opencl/compiler/bytes.h"

typedef struct {
    Arena *arena;
    const char *program; /* found on PATH */
    LIST(const char *) arguments;
    LIST(Bytes) inputs;       /* the first is its standard input */
    LIST(const char *) files; /* on disk, that the output depends on */
    bool varies;              /* the output depends on still more, so it cannot be cached */
} ToolCall;

typedef struct {
    Bytes output, messages;
} ToolResult;

#define TOOL_ADD(call, ...) tool_add(call, (const char *const[]){__VA_ARGS__, NULL})
void tool_add(ToolCall *call, const char *const *arguments);

/* Returns the path at which the program finds the input. */
const char *tool_add_input(ToolCall *call, Bytes input);

/* Returns the standard output, from the cache if it is there, or no `data` on failure. The program's messages
 * and the cause of a failure go to the log. Frees the call's lists. */
Bytes tool_run(ToolCall *call, FILE *log);
