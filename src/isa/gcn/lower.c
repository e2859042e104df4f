#include "isa/gcn/lower.h"

#include "exec/access.h"
#include "isa/gcn/decode/immediates.h"

Operand lower_sgpr(unsigned number)
{
    if (number >= SGPR_EXEC)
        return (Operand){.pool = POOL_WARP, .offset = offsetof(Warp, active) + 4 * (number - SGPR_EXEC)};
    return (Operand){.pool = POOL_REGISTERS, .offset = 4 * number};
}

Operand lower_constant(Lowering *lowering, uint64_t value)
{
    LIST_PUSH(lowering->constants, value);
    return (Operand){.pool = POOL_CONSTANTS,
                     .offset = (uint32_t)(lowering->constants.count - 1) * sizeof value};
}

static Operand vector_row(unsigned index)
{
    unsigned row = SCALAR_ROWS + index;
    return (Operand){
        .pool = POOL_REGISTERS, .offset = row * ROW_BYTES, .row = (uint16_t)row, .bank_reads = 1};
}

static Operand constant_word(Lowering *lowering, uint64_t value, unsigned word)
{
    return lower_constant(lowering, word % 2 ? value >> 32 : value);
}

static uint64_t aperture(unsigned source)
{
    Address base = window_base(source <= SOURCE_SHARED_LIMIT ? SPACE_SHARED : SPACE_LOCAL);
    return source == SOURCE_SHARED_BASE || source == SOURCE_PRIVATE_BASE ? base : base + WINDOW_BYTES - 1;
}

Operand lower_field(Lowering *lowering, const Field *field, unsigned word)
{
    switch ((FieldKind)field->kind) {
    case FIELD_SGPR: return lower_sgpr(field->number + word);
    case FIELD_VGPR: return vector_row(field->number + word);
    case FIELD_AGPR: return vector_row(lowering->vgprs + field->number + word);
    case FIELD_CONSTANT: return constant_word(lowering, field->value, word);
    case FIELD_SPECIAL:
        if (field->number != SOURCE_SCC)
            return constant_word(lowering, aperture(field->number), word);
        return word ? lower_constant(lowering, 0) : lower_sgpr(SGPR_SCC_WORD);
    default: return lower_constant(lowering, 0);
    }
}

void lower_operands(Lowering *lowering, Insn *in, const Operand *dst, unsigned dst_count, const Operand *src,
                    unsigned src_count)
{
    Operand *operands = arena_allocate(lowering->arena, dst_count + src_count, sizeof *operands);
    for (unsigned index = 0; index < dst_count + src_count; index++)
        operands[index] = index < dst_count ? dst[index] : src[index - dst_count];
    in->dst = operands;
    in->src = operands + dst_count;
    in->dst_count = (uint8_t)dst_count;
    in->src_count = (uint8_t)src_count;
}

static bool check_field(const Lowering *lowering, const Field *field)
{
    unsigned end = field->number + field->words;
    if ((field->kind == FIELD_VGPR && end > lowering->vgprs) ||
        (field->kind == FIELD_AGPR && end > lowering->agprs))
        return fail(lowering->error, ERROR_INVALID, "the kernel's descriptor does not give it %c%u",
                    field->kind == FIELD_VGPR ? 'v' : 'a', end - 1);
    if (field->kind == FIELD_SGPR && end > (field->number < SGPR_EXEC ? SGPR_SCC_WORD : SGPR_COUNT))
        return fail(lowering->error, ERROR_INVALID, "an operand runs past the scalar registers");
    bool is_aperture = field->number >= SOURCE_SHARED_BASE && field->number <= SOURCE_PRIVATE_LIMIT;
    if (field->kind == FIELD_SPECIAL && !is_aperture && field->number != SOURCE_SCC)
        return fail(lowering->error, ERROR_UNSUPPORTED, "the source %s is not supported",
                    gcn_special_name(field->number));
    return true;
}

bool lower_instruction(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    const Opcode *opcode = instruction->opcode;
    for (unsigned index = 0; index < instruction->dst_count; index++)
        if (!check_field(lowering, &instruction->dst[index]))
            return false;
    for (unsigned index = 0; index < instruction->src_count; index++)
        if (!check_field(lowering, &instruction->src[index]))
            return false;
    in->unit = opcode->unit;
    in->flags = opcode->flags;
    in->slots = opcode->slots;
    switch (instruction->encoding) {
    case ENCODING_SOP1:
    case ENCODING_SOP2:
    case ENCODING_SOPK:
    case ENCODING_SOPC:
    case ENCODING_SOPP: return lower_scalar(lowering, instruction, in);
    case ENCODING_VOP1:
    case ENCODING_VOP2:
    case ENCODING_VOPC:
    case ENCODING_VOP3:
    case ENCODING_VOP3P: return lower_vector(lowering, instruction, in);
    default: return lower_access(lowering, instruction, in);
    }
}
