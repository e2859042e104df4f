/* Removes what the vendor's assembler removes: most moves, loads of parameters and constants, and unused
 * results. */
#include "isa/ptx/decode/flow.h"

#include <stdlib.h>

typedef struct {
    uint32_t writes, reads;
    bool settled; /* written once, before every read */
    Value replacement;
} Usage;

static Usage *count_usage(const Routine *routine)
{
    Usage *usage = allocate(routine->registers.count, sizeof *usage);
    LIST_EACH(block, routine->blocks) {
        LIST_EACH(op, block->ops) {
            for (const Value *value = op->values; value < op->values + op_value_count(op); value++) {
                if (value->kind != VALUE_REGISTER)
                    continue;
                usage[value->index].writes += value < op_uses(op);
                usage[value->index].reads += value >= op_uses(op);
            }
        }
    }
    return usage;
}

static bool is_settled(const Usage *usage, Value value)
{
    return value.kind == VALUE_CONSTANT || (value.kind == VALUE_REGISTER && usage[value.index].settled);
}

static bool is_replaced(const Usage *usage, Value value)
{
    return value.kind == VALUE_REGISTER && usage[value.index].replacement.kind != VALUE_SINK;
}

/* Halves the chain of replacements on its way. */
static Value read_through(Usage *usage, Value value)
{
    while (is_replaced(usage, value)) {
        Value *next = &usage[value.index].replacement;
        if (is_replaced(usage, *next))
            *next = usage[next->index].replacement;
        value = *next;
    }
    return value;
}

/* Traces know a value by the register that the program put it in, though the decoder's own now holds it. */
static void pass_name_on(Routine *routine, const Op *copy, Value holder)
{
    if (holder.kind != VALUE_REGISTER || copy->values[1].kind != VALUE_REGISTER)
        return;
    Register *registers = routine->registers.items, *to = &registers[holder.index];
    if (to->written || registers[copy->values[1].index].written)
        return;
    to->written = registers[copy->values[0].index].written;
    to->is_upper_half = registers[copy->values[0].index].is_upper_half;
}

/* Between settled registers a copy can be read through, as in static single assignment form. */
static void propagate_copies(Routine *routine)
{
    Usage *usage = count_usage(routine);
    Liveness liveness = find_liveness(routine);
    for (size_t reg = 0; reg < routine->registers.count; reg++)
        usage[reg].settled = usage[reg].writes == 1;
    LIST_EACH(reg, liveness.in[0])
        usage[*reg].settled = false;
    LIST_EACH(block, routine->blocks) {
        LIST_EACH(op, block->ops) {
            if (op->kind != OP_COPY || op_guarded(op) || !is_settled(usage, op->values[0]) ||
                !is_settled(usage, op->values[1]))
                continue;
            /* In code that nothing reaches, copies can form a ring. */
            Value from = read_through(usage, op->values[1]);
            if (same_register(from, op->values[0]))
                continue;
            usage[op->values[0].index].replacement = from;
            pass_name_on(routine, op, from);
        }
    }
    LIST_EACH(block, routine->blocks)
        LIST_EACH(op, block->ops)
            for (Value *use = op_uses(op); use < op_uses(op) + op_use_count(op); use++)
                *use = read_through(usage, *use);
    free_liveness(&liveness);
    free(usage);
}

/* An op whose only use is to be copied by the next writes the copy's destination itself. */
static bool absorb_copy(Op *op, const Op *copy, const Usage *usage)
{
    if (copy->kind != OP_COPY || op_guarded(copy) || op_guarded(op) || op->insn.dst_count != 1 ||
        !same_register(op->values[0], copy->values[1]) || usage[copy->values[1].index].reads != 1 ||
        copy->values[0].kind != VALUE_REGISTER)
        return false;
    op->values[0] = copy->values[0];
    return true;
}

/* Turns unread destinations into sinks, and returns whether any other is left. */
static bool keep_read_results(Op *op, const Usage *usage)
{
    bool any = false;
    for (Value *dst = op->values; dst < op_uses(op); dst++) {
        if (dst->kind == VALUE_REGISTER && !usage[dst->index].reads)
            dst->kind = VALUE_SINK;
        any |= dst->kind != VALUE_SINK;
    }
    if (!any && op->insn.flags & INSN_ATOMIC) {
        op->values += op->insn.dst_count;
        op->insn.dst_count = 0;
        op->polls = false;
    }
    return any;
}

/* Goes backwards, so that one pass removes a whole chain. Returns whether it removed anything. */
static bool remove_unused(Routine *routine, Usage *usage)
{
    bool removed = false;
    for (size_t index = routine->blocks.count; index-- > 0;) {
        OpList *ops = &routine->blocks.items[index].ops;
        size_t first_kept = ops->count;
        for (size_t position = ops->count; position-- > 0;) {
            Op op = ops->items[position];
            if (keep_read_results(&op, usage) || op_has_effects(&op)) {
                first_kept += first_kept < ops->count && absorb_copy(&op, &ops->items[first_kept], usage);
                ops->items[--first_kept] = op;
                continue;
            }
            for (const Value *use = op_uses(&op); use < op_uses(&op) + op_use_count(&op); use++)
                if (use->kind == VALUE_REGISTER)
                    usage[use->index].reads--;
            removed = true;
        }
        for (size_t position = first_kept; position < ops->count; position++)
            ops->items[position - first_kept] = ops->items[position];
        ops->count -= first_kept;
    }
    return removed;
}

void fold_routine(Routine *routine)
{
    propagate_copies(routine);
    Usage *usage = count_usage(routine);
    while (afford_round(routine) && remove_unused(routine, usage))
        continue;
    free(usage);

    /* The copies that are left join the values of a variable, which the assembler gives one register. */
    LIST_EACH(block, routine->blocks)
        LIST_EACH(op, block->ops)
            if (op->kind == OP_COPY && op->values[1].kind != VALUE_CONSTANT && !op_guarded(op))
                make_free(op);
}
