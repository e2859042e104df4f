/* The checker of memory as a tool: it follows work-groups, launches and allocations. */
#include <stdlib.h>
#include <string.h>

#include "tools/check/checkers.h"
#include "tools/check/memory/checker.h"

/* Work-groups and launches. */

static void group_started(Tool *tool, Group *group, unsigned core, Cycle now)
{
    Checker *checker = (Checker *)tool;
    GroupState *state = checker->spare.count ? checker->spare.items[--checker->spare.count] : NULL;
    if (!state)
        LIST_PUSH(checker->groups, state = allocate(1, sizeof *state));
    const Launch *launch = state->launch = group->launch;
    state->shared_bytes = launch->kernel->shared_bytes + launch->dynamic_shared_bytes;
    state->written_below = 0;
    size_t bytes = state->shared_bytes + sizeof(uint64_t); /* the excess ends a search for unwritten bytes */
    LIST_RESERVE(state->shared, bytes);
    memset(state->shared.items, UNWRITTEN, bytes);
    state->origins.count = state->warps.count = 0;
    while (state->warps.count < group->warp_count)
        LIST_PUSH(state->warps, (WarpShadow){0});
    group->shadows[SHADOW_MEMORY] = state;
}

static void retire(Checker *checker, GroupState *state)
{
    LIST_EACH(warp, state->warps) {
        memory_end_doubts(checker, warp);
        free(warp->local);
    }
    state->launch = NULL;
    LIST_PUSH(checker->spare, state);
}

static void group_ended(Tool *tool, Group *group, unsigned core, Cycle now)
{
    retire((Checker *)tool, group->shadows[SHADOW_MEMORY]);
}

static void launch_confined(Tool *tool, uint64_t number, Address base, uint64_t size)
{
    LIST_PUSH(((Checker *)tool)->parts, (Part){number, base, size});
}

static void launch_ended(Tool *tool, const Launch *launch, Cycle end)
{
    Checker *checker = (Checker *)tool;
    LIST_EACH(state, checker->groups)
        if ((*state)->launch == launch)
            retire(checker, *state);
    size_t kept = 0;
    LIST_EACH(part, checker->parts)
        if (part->launch != launch->number)
            checker->parts.items[kept++] = *part;
    checker->parts.count = kept;
}

/* Allocations. */

static void memory_allocated(Tool *tool, const Allocation *allocation)
{
    blocks_add(&((Checker *)tool)->blocks, allocation);
}
static void memory_freed(Tool *tool, Address base, uint64_t size)
{
    blocks_free(&((Checker *)tool)->blocks, base, size);
}

static void memory_written(Tool *tool, Address to, Address from, uint64_t size)
{
    blocks_copy(&((Checker *)tool)->blocks, to, from, size);
}

static void memory_abandoned(Tool *tool, bool could_be_freed)
{
    Checker *checker = (Checker *)tool;
    if (could_be_freed)
        blocks_report_leaks(&checker->blocks, checker->findings);
    blocks_free(&checker->blocks, 0, UINT64_MAX);
}

Tool *memory_checker_create(const RunOptions *options, Findings *findings)
{
    Checker *checker = allocate(1, sizeof *checker);
    checker->tool = (Tool){.watched_flags = WATCHED_FLAGS,
                           .launch_ended = launch_ended,
                           .group_started = group_started,
                           .group_ended = group_ended,
                           .before_step = memory_before_step,
                           .after_step = memory_after_step,
                           .before_move = memory_before_move,
                           .copy_started = memory_copy_started,
                           .member_accessed = memory_member_accessed,
                           .access_refused = memory_access_refused,
                           .memory_allocated = memory_allocated,
                           .memory_freed = memory_freed,
                           .memory_abandoned = memory_abandoned,
                           .memory_written = memory_written,
                           .launch_confined = launch_confined};
    checker->findings = findings;
    checker->isa = config_isa(&options->config);
    checker->trials = trials_create();
    return &checker->tool;
}
