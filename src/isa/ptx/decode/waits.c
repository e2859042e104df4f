/* Recognises the loops that wait for an mbarrier and nothing else, so that a warp may sleep in them. One
 * that can also time out, or that does other work meanwhile, is not among them. */
#include "isa/ptx/decode/uses.h"
#include "isa/ptx/run/control.h"

#include <stdlib.h>

static bool is_idle(const Op *op)
{
    return op->kind != OP_CALL && op->kind != OP_LEAVE &&
           !(op->insn.flags &
             (INSN_STORE | INSN_ATOMIC | INSN_BARRIER | INSN_CONVERGENT | INSN_SERVICE | INSN_BULK));
}

static void mark_results(const Op *op, RegisterSet *varying, bool vary)
{
    for (const Value *dst = op->values; dst < op_uses(op); dst++)
        if (dst->kind == VALUE_REGISTER)
            (vary ? set_add : set_remove)(varying, dst->index);
}

/* Whether the block's jump goes the same way each time, for as long as no mbarrier changes. */
static bool is_decided_by_mbarrier(const Block *block, RegisterSet *varying)
{
    LIST_EACH(op, block->ops) {
        if (op->kind == OP_JUMP)
            return !reads_any(op, varying);
        bool repeats =
            insn_tests_mbarrier(&op->insn) || !(op->insn.flags & (INSN_ACCESS | INSN_ORDERED | INSN_TEXTURE));
        mark_results(op, varying, !repeats || op_guarded(op) || reads_any(op, varying));
    }
    return false;
}

/* Whether a lane that goes from the block `test` to `next` can only come back, with no effect and to the same
 * answer. */
static bool only_returns(const Routine *routine, uint32_t test, uint32_t next)
{
    enum { BYTES_CLEARED_IN_A_STEP = 64 };
    if (!afford(routine, (routine->blocks.count + routine->registers.count / 8) / BYTES_CLEARED_IN_A_STEP))
        return false;
    RegisterSet *varying = new_register_set(routine);
    bool *reached = allocate(routine->blocks.count, sizeof *reached), idle = true;
    IndexList pending = {0};
    LIST_PUSH(pending, next);
    while (pending.count && idle) {
        uint32_t index = pending.items[--pending.count];
        if (reached[index])
            continue;
        reached[index] = true;
        const Block *block = &routine->blocks.items[index];
        idle = afford(routine, 4 * (block->ops.count + block->successors.count));
        LIST_EACH(op, block->ops) {
            idle &= is_idle(op);
            mark_results(op, varying, true);
        }
        LIST_EACH(successor, block->successors)
            if (index != test)
                LIST_PUSH(pending, *successor);
    }
    bool returns = idle && reached[test] && is_decided_by_mbarrier(&routine->blocks.items[test], varying);
    free(pending.items);
    free(reached);
    free(varying);
    return returns;
}

static bool tests_mbarrier(const Block *block)
{
    LIST_EACH(op, block->ops)
        if (insn_tests_mbarrier(&op->insn))
            return true;
    return false;
}

void mark_mbarrier_waits(Routine *routine)
{
    for (uint32_t index = 0; index < routine->blocks.count; index++) {
        const Block *block = &routine->blocks.items[index];
        Op *jump = tests_mbarrier(block) ? &block->ops.items[block->ops.count - 1] : NULL;
        if (!jump || jump->kind != OP_JUMP || !op_guarded(jump))
            continue;
        if (only_returns(routine, index, jump->target))
            jump->insn.variant = BRANCH_WAITS_IF_TAKEN;
        else if (only_returns(routine, index, index + 1))
            jump->insn.variant = BRANCH_WAITS_UNLESS_TAKEN;
        else
            continue;
        jump->insn.exec = exec_waiting_branch;
        jump->insn.flags |= INSN_UNMASKED;
    }
}
