/* Costs branches as the assembler leaves them: it predicates the short ones, turns around those that only
 * skip a jump, and brackets the divergent ones with instructions that reconverge the warp.
 *
 * A predicated branch is still executed, for free, so the lanes and the counts stay as written. A warp that
 * skips a side pays for it at a stand-in. */
#include "isa/ptx/decode/uses.h"
#include "isa/ptx/run/control.h"

#include <stdlib.h>

enum { MOST_PREDICATED = 10, MOST_PREDICATED_WITH_LOADS = 14, NOT_PREDICABLE = 1000 };

static Op *jump_of(const Block *block)
{
    Op *op = last_op(block);
    return op && op->kind == OP_JUMP ? op : NULL;
}

static bool is_conditional(const Op *jump)
{
    return jump && op_guarded(jump) && jump->insn.exec == exec_branch;
}

/* Without the jump that may end it. */
static unsigned side_slots(const Block *block)
{
    unsigned slots = 0;
    LIST_EACH(op, block->ops)
        slots += op->kind == OP_JUMP ? 0 : op->insn.slots;
    return slots;
}

static bool can_predicate(const Block *side)
{
    unsigned most = MOST_PREDICATED;
    LIST_EACH(op, side->ops) {
        bool is_plain =
            op->kind == OP_PLAIN || op->kind == OP_COPY || (op->kind == OP_JUMP && !op_guarded(op));
        if (!is_plain || op->polls || op->insn.flags & (INSN_BARRIER | INSN_CONVERGENT))
            return false;
        if (op->insn.flags & INSN_LOAD && op->insn.memory.space == SPACE_GLOBAL)
            most = MOST_PREDICATED_WITH_LOADS;
    }
    return side_slots(side) <= most;
}

static bool polls(const Block *block)
{
    LIST_EACH(op, block->ops)
        if (op->polls || insn_tests_mbarrier(&op->insn))
            return true;
    return false;
}

/* Lanes that go there exit, and need not wait for the others. */
static bool is_kernel_end(const Routine *routine, uint32_t block)
{
    return block == NO_BLOCK || (routine->function->is_kernel && block == routine->blocks.count - 1);
}

/* Takes `if (c) a` and `if (c) a else b`, where each side is one block. */
static void predicate(const Routine *routine, const IndexList *predecessors, uint32_t index)
{
    Block *block = &routine->blocks.items[index], *then = block + 1, *otherwise = block + 2;
    Op *branch = jump_of(block);
    if (!is_conditional(branch) || branch->target != index + 2 || predecessors[index + 1].count != 1 ||
        !can_predicate(then) || polls(block))
        return;
    Op *skip = jump_of(then);
    if (skip && (skip->target != index + 3 || predecessors[index + 2].count != 1 || jump_of(otherwise) ||
                 !can_predicate(otherwise)))
        return;
    if (is_kernel_end(routine, skip ? index + 3 : index + 2))
        return;
    make_free(branch);
    branch->insn.exec = exec_predicating_branch;
    branch->insn.flags |= INSN_UNMASKED;
    if (skip) {
        make_free(skip);
        branch->insn.variant = side_slots(otherwise) ? BRANCH_HAS_ELSE : 0;
    }
}

static void drop_jump(const Routine *routine, const IndexList *predecessors, uint32_t index)
{
    const Block *block = &routine->blocks.items[index];
    Op *jump = jump_of(block);
    if (!jump || op_guarded(jump))
        return;
    const Op *before = jump_of(block - 1);
    bool is_turned_around = !side_slots(block) && predecessors[index].count == 1 && is_conditional(before) &&
                            before->target == index + 1;
    if (jump->target == index + 1 || is_turned_around)
        make_free(jump);
}

/* BSSY and BSYNC, which the first op after the join pays for. */
static void charge_reconvergence(const Routine *routine, uint32_t join)
{
    for (uint32_t index = join; index < routine->blocks.count && afford(routine, 1); index++) {
        LIST_EACH(op, routine->blocks.items[index].ops) {
            if (!afford(routine, 1) || !is_free(op)) {
                add_helpers(op, 2);
                return;
            }
        }
    }
}

void charge_branches(const Routine *routine)
{
    uint32_t count = (uint32_t)routine->blocks.count;
    IndexList *predecessors = find_predecessors(routine);
    RegisterSet *varying = find_varying(routine);
    bool *reconverges = allocate(count, sizeof *reconverges);
    for (uint32_t index = 1; index < count; index++) {
        predicate(routine, predecessors, index);
        drop_jump(routine, predecessors, index);
        const Block *block = &routine->blocks.items[index];
        const Op *jump = jump_of(block);
        if (is_conditional(jump) && reads_any(jump, varying) && !is_kernel_end(routine, block->join))
            reconverges[block->join] = true;
    }
    for (uint32_t index = 0; index < count; index++)
        if (reconverges[index])
            charge_reconvergence(routine, index);
    free(reconverges);
    free(varying);
    free_lists(predecessors, count);
}

static Op stand_in(Op op, const Block *side)
{
    op.stands_in = true;
    if (side_slots(side)) {
        set_cost(&op, (Cost){.unit = UNIT_INT, .slots = 1, .depth = 1});
        add_helpers(&op, side_slots(side) - 1);
    }
    return op;
}

void add_stand_ins(Routine *routine)
{
    LIST_EACH(block, routine->blocks) {
        const Op *last = last_op(block);
        if (!last || last->insn.exec != exec_predicating_branch)
            continue;
        Op jump = *last,
           nothing = {.insn.exec = exec_nothing, .values = last->values, .origin = last->origin};
        bool has_else = jump.insn.variant & BRANCH_HAS_ELSE;
        jump.insn = (Insn){.exec = exec_branch, .flags = INSN_BRANCH, .unit = UNIT_NONE};
        LIST_PUSH(block->ops, stand_in(jump, block + 1));
        if (has_else)
            LIST_PUSH(block->ops, stand_in(nothing, block + 2));
    }
}
