/* Holds a bulk copy to its allocations. What it writes counts as written, whatever it read. */
#include <string.h>

#include "tools/check/copy_touches.h"
#include "tools/check/memory/checker.h"

static void mark_written(void *context, const Touch *touch)
{
    GroupState *state = context;
    FOR_EACH_LANE(lane, touch->lanes)
        if (touch->address[lane] + touch->bytes <= state->shared_bytes)
            memset(state->shared.items + touch->address[lane], WRITTEN, touch->bytes);
}

static void check_run(const Step *step, const BulkCopy *copy, const BulkRun *run)
{
    Block *block = blocks_find(&step->checker->blocks, run->address, step->pc);
    if (block && !block->is_freed && run->address + run->bytes <= block->base + block->size) {
        if (copy->kind == BULK_STORE && block->unwritten)
            block_write(block, run->address, run->bytes);
        return;
    }
    Touch touch = {copy->kind == BULK_STORE ? INSN_STORE : INSN_LOAD, SPACE_GLOBAL, .bytes = run->bytes};
    touch.address[copy->lane] = run->address;
    step_report(step, block && block->is_freed ? FINDING_USE_AFTER_FREE : FINDING_OUT_OF_BOUNDS, &touch,
                copy->lane);
}

void memory_copy_started(Tool *tool, const Exec *x, const BulkCopy *copy)
{
    Step step = step_of(tool, x, &x->launch->kernel->code[x->warp->pc - 1]);
    LIST_EACH(run, copy->runs)
        check_run(&step, copy, run);
    FOR_EACH_BIT(rank, copy->ranks) {
        const Group *member = running_member(x->group, rank);
        if (member)
            touch_tile(x, &copy->to, INSN_STORE, mark_written, member->shadows[SHADOW_MEMORY]);
    }
}
