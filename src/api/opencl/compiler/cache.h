/* What tools have given before, in files under XDG_CACHE_HOME. An entry appears whole or not at all, and one
 * that was damaged is a miss. A cache that cannot be written only costs time. */
#pragma once

#include "api/opencl/compiler/tool.h"

/* The path of the call's entry, or NULL if the user has no cache. `program` is the path of the tool. */
const char *cache_entry(const ToolCall *call, const char *program);

bool cache_read(Arena *arena, const char *entry, ToolResult *result);
void cache_write(Arena *arena, const char *entry, const ToolResult *result);
