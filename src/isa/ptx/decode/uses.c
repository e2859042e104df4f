#include "isa/ptx/decode/uses.h"

#include <stdlib.h>

Uses *find_uses(const Routine *routine)
{
    Uses *uses = allocate(routine->registers.count, sizeof *uses);
    for (uint32_t block = 0; block < routine->blocks.count; block++) {
        LIST_EACH(op, routine->blocks.items[block].ops) {
            for (const Value *value = op->values; value < op->values + op_value_count(op); value++) {
                if (value->kind != VALUE_REGISTER)
                    continue;
                Uses *of = &uses[value->index];
                MentionList *list = value < op_uses(op) ? &of->writers : &of->readers;
                LIST_PUSH(*list, (Mention){op, block});
            }
        }
    }
    return uses;
}

void free_uses(const Routine *routine, Uses *uses)
{
    for (size_t reg = 0; reg < routine->registers.count; reg++) {
        free(uses[reg].writers.items);
        free(uses[reg].readers.items);
    }
    free(uses);
}

const Mention *only_writer(const Uses *uses, Value value)
{
    return value.kind == VALUE_REGISTER && uses[value.index].writers.count == 1
               ? uses[value.index].writers.items
               : NULL;
}

LoopSpan *find_loop_spans(const Routine *routine)
{
    LoopSpan *spans = allocate(routine->blocks.count, sizeof *spans);
    for (uint32_t last = 0; last < routine->blocks.count; last++)
        LIST_EACH(first, routine->blocks.items[last].successors)
            for (uint32_t block = *first; block <= last && afford(routine, 1); block++)
                if (!spans[block].last || last - *first < spans[block].last - spans[block].first)
                    spans[block] = (LoopSpan){*first, last};
    return spans;
}

bool reads_any(const Op *op, const RegisterSet *registers)
{
    for (const Value *use = op_uses(op); use < op_uses(op) + op_use_count(op); use++)
        if (use->kind == VALUE_FIXED || (use->kind == VALUE_REGISTER && set_has(registers, use->index)))
            return true;
    return false;
}

static bool varies_by_itself(const Op *op)
{
    const Insn *in = &op->insn;
    bool is_private =
        in->flags & INSN_LOAD && (in->memory.space == SPACE_LOCAL || in->memory.space == SPACE_GENERIC);
    return op->idiom == IDIOM_LANE_ID || is_private ||
           in->flags & (INSN_ATOMIC | INSN_SHUFFLE | INSN_SERVICE);
}

RegisterSet *find_varying(const Routine *routine)
{
    RegisterSet *varying = new_register_set(routine);
    for (bool changed = true; changed && afford_round(routine);) {
        changed = false;
        LIST_EACH(block, routine->blocks) {
            LIST_EACH(op, block->ops) {
                if (!varies_by_itself(op) && !reads_any(op, varying))
                    continue;
                for (const Value *dst = op->values; dst < op_uses(op); dst++) {
                    if (dst->kind == VALUE_REGISTER && !set_has(varying, dst->index)) {
                        set_add(varying, dst->index);
                        changed = true;
                    }
                }
            }
        }
    }
    return varying;
}
