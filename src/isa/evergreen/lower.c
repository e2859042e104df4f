#include "isa/evergreen/lower.h"

#include <libiberty/splay-tree.h>

Insn *emit_insn(Lowering *lowering, const char *mnemonic, uint32_t address, UnitClass unit, uint32_t flags,
                ExecFn exec)
{
    LIST_PUSH(lowering->origins, (InsnOrigin){.mnemonic = mnemonic, .file = lowering->file});
    LIST_PUSH(lowering->code, (Insn){.exec = exec,
                                     .flags = flags,
                                     .unit = unit,
                                     .slots = 1,
                                     .depth = 1,
                                     .weight = 1,
                                     .fetch_index = address});
    return &lowering->code.items[lowering->code.count - 1];
}

void count_as(Lowering *lowering, const char *opcode, UnitClass unit)
{
    LIST_PUSH(lowering->written, (WrittenInsn){opcode, (uint32_t)lowering->code.count - 1, unit});
}

static Operand constant_row(Lowering *lowering, ConstantRow wanted)
{
    splay_tree_key key = (uint64_t)wanted.value << 1 | wanted.is_parameter;
    splay_tree_node node = splay_tree_lookup(lowering->constant_indices, key);
    if (!node) {
        node = splay_tree_insert(lowering->constant_indices, key, lowering->constants.count);
        LIST_PUSH(lowering->constants, wanted);
    }
    return (Operand){.offset = (uint32_t)node->value * ROW_BYTES, .pool = POOL_CONSTANTS};
}

Operand constant_operand(Lowering *lowering, uint32_t value)
{
    return constant_row(lowering, (ConstantRow){false, value});
}

Operand parameter_operand(Lowering *lowering, uint32_t byte_offset)
{
    return constant_row(lowering, (ConstantRow){true, byte_offset});
}

unsigned reserve_rows(Lowering *lowering, unsigned count)
{
    lowering->rows += count;
    return lowering->rows - count;
}
