/* A phi of one value and `undef` counts as uniform, and gets a scalar register that the other branch is free
 * to overwrite. So the back end has a pass that replaces such a phi by its value. Where that value leaves a
 * divergent loop, this makes the next phi one of the same kind, which the pass misses as it runs only once.
 * Here the back end is stopped, and the pass is repeated. */
#include "api/opencl/compiler/gcn_loops.h"

#include <stdlib.h>

#include "api/opencl/compiler/gcn_breaks.h"
#include "api/opencl/compiler/ir_text.h"

#define PASS "amdgpu-rewrite-undef-for-phi"

enum { REPEATS = 32 }; /* one for each loop of a nest; those with nothing to do cost little */

/* Blocks are numbered in order, so a loop has one that is reached from itself or a later one.
 *
 *   12:                 ; preds = %20, %3 */
bool has_loop(Bytes object)
{
    for (const char *line = object.data; *line; line = next_line(line)) {
        char *at;
        long block = strtol(line, &at, 10);
        if (*at != ':')
            continue;
        while (*(at += strcspn(at, "%\n")) == '%')
            if (strtol(at + 1, &at, 10) >= block)
                return true;
    }
    return false;
}

/* A stopped back end prints YAML, whose first document is the IR. */
static Bytes ir_in_yaml(Arena *arena, Bytes yaml)
{
    const char *start = next_line(yaml.data);
    return bytes_copy(arena, start, (size_t)(strstr(start, "\n...\n") - start));
}

/* A loop with several ways in gets a guard block. There even a phi of a constant and `undef`, which the pass
 * leaves alone, sends lanes the wrong way. So in such a function no phi keeps an `undef`. */
static Bytes define_phis_of_irreducible(Arena *arena, Bytes ir)
{
    Edit edit = {.rest = ir.data};
    for (const char *guard = ir.data; (guard = strstr(guard, "\n  irr.guard"));) {
        const char *start = guard, *end = strstr(guard, "\n  }");
        while (!starts_with(start, "\n  define "))
            start--;
        for (const char *at = start; at < end; at++)
            if (starts_with(at, "[ undef, %"))
                edit_replace(&edit, at, "[ undef", "[ zeroinitializer");
        guard = end;
    }
    return edit_finish(arena, &edit, "");
}

bool settle_loop_exits(const Compilation *job, ToolCall *call)
{
    TOOL_ADD(call, "-S", "-mllvm", ("-stop-after=" PASS));
    Bytes yaml = tool_run(call, job->log);
    if (!yaml.data)
        return false;
    ToolCall repeat = {.arena = job->arena, .program = "opt-19"};
    const char *passes = "-passes=" PASS;
    for (int i = 1; i < REPEATS; i++)
        passes = arena_format(job->arena, "%s," PASS, passes);
    Bytes ir = move_breaks_to_latches(job->arena, ir_in_yaml(job->arena, yaml));
    TOOL_ADD(&repeat, passes, "-o", "-", tool_add_input(&repeat, define_phis_of_irreducible(job->arena, ir)));
    Bytes settled = tool_run(&repeat, job->log);
    if (!settled.data)
        return false;
    *call = start_back_end(job, settled);
    TOOL_ADD(call, "-Xclang", "-disable-llvm-passes", "-mllvm", ("-start-after=" PASS));
    return true;
}
