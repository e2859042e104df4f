/* Follows the addresses of shared variables through a function's arithmetic, over all writes of a register.
 */
#include "isa/ptx/decode/pointers.h"

#include <string.h>

struct Pointer {
    enum { POINTER_UNSET, POINTER_NONE, POINTER_INTO, POINTER_UNSURE } kind;
    const PtxVariable *variable; /* with POINTER_INTO */
};

static const Pointer none = {POINTER_NONE, NULL}, unsure = {POINTER_UNSURE, NULL};

static Pointer pointer_in(const Pointer *pointers, const PtxOperand *operand)
{
    if (operand->kind == OPERAND_REGISTER)
        return pointers[operand->reg];
    const PtxVariable *variable = operand->kind == OPERAND_VARIABLE ? operand->variable->definition : NULL;
    if (!variable || variable->space != PTX_SHARED)
        return none;
    return variable->linkage == LINK_EXTERN ? unsure : (Pointer){POINTER_INTO, variable};
}

static Pointer either(Pointer a, Pointer b)
{
    if (!a.kind || !b.kind)
        return a.kind ? a : b;
    return a.kind == b.kind && a.variable == b.variable ? a : unsure;
}

static Pointer sum(Pointer a, Pointer b)
{
    if (!a.kind || !b.kind)
        return (Pointer){0};
    return a.kind == POINTER_NONE ? b : b.kind == POINTER_NONE ? a : unsure;
}

static bool has_opcode(const PtxInstruction *instruction, const char *opcode)
{
    size_t length = strlen(opcode);
    return strncmp(instruction->mnemonic, opcode, length) == 0 && instruction->mnemonic[length] == '.';
}

/* Whether the result is this operand plus some amount. */
static bool is_term(const PtxInstruction *in, uint32_t index)
{
    if (index == 1 &&
        (has_opcode(in, "mov") || has_opcode(in, "cvt") || has_opcode(in, "cvta") || has_opcode(in, "sub")))
        return true;
    return has_opcode(in, "add") || (index == 3 && has_opcode(in, "mad"));
}

static Pointer result_of(const Pointer *pointers, const PtxInstruction *instruction)
{
    const PtxOperand *operands = instruction->operands;
    uint32_t count = instruction->operand_count;
    if (has_opcode(instruction, "selp") && count == 4)
        return either(pointer_in(pointers, &operands[1]), pointer_in(pointers, &operands[2]));
    Pointer result = none;
    for (uint32_t index = 1; index < count; index++) {
        Pointer term = pointer_in(pointers, &operands[index]);
        result = sum(result, term.kind == POINTER_INTO && !is_term(instruction, index) ? unsure : term);
    }
    return result;
}

/* Returns whether a register's pointer had to change. */
static bool assign(Pointer *pointers, const PtxOperand *target, Pointer value)
{
    if (target->kind == OPERAND_REGISTER) {
        Pointer before = pointers[target->reg];
        pointers[target->reg] = either(before, value);
        return pointers[target->reg].kind != before.kind;
    }
    bool changed = false;
    if (target->kind == OPERAND_VECTOR || target->kind == OPERAND_PAIR || target->kind == OPERAND_LIST)
        for (uint32_t index = 0; index < target->count; index++)
            changed |= assign(pointers, &target->items[index], value.kind == POINTER_INTO ? unsure : value);
    return changed;
}

Pointer *find_pointers(const PtxFunction *function)
{
    Pointer *pointers = allocate(function->register_count + 1, sizeof *pointers);
    for (uint32_t index = 0; index < function->parameter_count; index++) {
        const PtxVariable *parameter = function->parameters[index];
        for (uint32_t element = 0; parameter->space == PTX_REG && element < parameter->elements; element++)
            pointers[parameter->reg + element] = none;
    }
    enum { MOST_ROUNDS = 256 }; /* a round follows pointers over one backward jump */
    for (unsigned round = 0, changed = true; changed; round++) {
        if (round == MOST_ROUNDS)
            for (uint32_t reg = 0; reg < function->register_count; reg++)
                pointers[reg] = unsure;
        changed = false;
        for (uint32_t index = 0; index < function->instruction_count; index++) {
            const PtxInstruction *instruction = &function->instructions[index];
            if (instruction->operand_count)
                changed |= assign(pointers, instruction->operands, result_of(pointers, instruction));
        }
    }
    return pointers;
}

const PtxVariable *addressed_variable(const Pointer *pointers, const PtxInstruction *instruction)
{
    for (uint32_t index = 0; index < instruction->operand_count; index++)
        if (instruction->operands[index].kind == OPERAND_ADDRESS)
            return pointer_in(pointers, instruction->operands[index].items).variable;
    return NULL;
}
