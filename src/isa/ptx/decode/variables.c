/* Gives variables their places for one kernel. While it is decoded, a variable that is not in device memory
 * has one of the marks below in its `address`, with its offset or its first register. */
#include "exec/launch.h"
#include "isa/ptx/decode/lower.h"

#include <inttypes.h>

#define IN_MEMORY ((Address)1 << 63)
#define IN_FRAME ((Address)1 << 62)
#define IN_REGISTERS ((Address)1 << 61)

enum { MAX_SHARED_BYTES = 1 << 30, FRAME_ALIGN = 16 };

uint32_t variable_place(const PtxVariable *variable) { return (uint32_t)variable->address; }

bool is_in_registers(const PtxVariable *variable) { return variable->address & IN_REGISTERS; }

static void mark(Decoder *decoder, PtxVariable *variable, Address place)
{
    LIST_PUSH(decoder->placed, variable);
    variable->address = place;
}

/* Takes the variable's bytes from the end of a space that holds at most `limit`. Parameters move as whole
 * words. */
static uint32_t take_bytes(Lowering *l, const PtxVariable *variable, uint32_t *used, uint64_t limit)
{
    uint64_t unit = variable->space == PTX_PARAM ? 4 : 1,
             offset = round_up(*used, max_u64(variable->align, unit));
    if (variable->size > limit || offset + variable->size > limit) {
        invalid(l, "%s, of %" PRIu64 " bytes, does not fit in its state space", variable->name,
                variable->size);
        return 0;
    }
    *used = (uint32_t)(offset + round_up(variable->size, unit));
    return (uint32_t)offset;
}

bool lay_out_parameters(Decoder *decoder, const PtxFunction *function, Kernel *kernel)
{
    Parameter *parameters =
        arena_allocate(&decoder->module->arena, function->parameter_count, sizeof *parameters);
    uint64_t bytes = 0;
    for (uint32_t index = 0; index < function->parameter_count; index++) {
        PtxVariable *variable = function->parameters[index];
        bytes = round_up(bytes, max_u64(variable->align, 1));
        if (bytes + variable->size > MAX_PTX_PARAMETER_BYTES)
            return fail(decoder->error, ERROR_INVALID, "%s:%u: the kernel's parameters take more than %d KiB",
                        function->unit->name, variable->line, MAX_PTX_PARAMETER_BYTES >> 10);
        parameters[index] = (Parameter){(uint32_t)bytes, (uint32_t)variable->size};
        mark(decoder, variable, IN_MEMORY | bytes);
        bytes += parameters[index].size;
    }
    kernel->parameters = parameters;
    kernel->parameter_count = function->parameter_count;
    kernel->parameter_bytes = (uint32_t)bytes;
    return true;
}

static void place_in_frame(Lowering *l, PtxVariable *variable)
{
    if (l->routine->recursive && variable->align > FRAME_ALIGN)
        unsupported(l, "%s is aligned to more than %d bytes in a recursive function", variable->name,
                    FRAME_ALIGN);
    mark(l->decoder, variable, IN_FRAME | take_bytes(l, variable, &l->frame_bytes, MAX_LOCAL_BYTES));
}

/* A function's parameters, and a call's arguments, are words in registers unless their address is taken. */
static void place_parameter(Lowering *l, PtxVariable *variable)
{
    if (variable->space == PTX_PARAM && variable->size > MAX_PTX_PARAMETER_BYTES)
        invalid(l, "%s is too large for a parameter", variable->name);
    if (variable->space != PTX_PARAM || variable->address || l->failed)
        return;
    mark(l->decoder, variable, IN_REGISTERS | l->routine->registers.count);
    for (uint64_t word = 0; word < divide_up(variable->size, 4); word++)
        new_register(l, WIDTH_NARROW);
}

void place_variables(Lowering *l)
{
    const PtxFunction *function = l->function;
    Routine *routine = l->routine;
    l->frame_bytes = routine->recursive ? 0 : routine->base.local_bytes;
    for (uint32_t index = 0; index < function->instruction_count; index++) {
        const PtxInstruction *instruction = &function->instructions[index];
        for (uint32_t position = 0; position < instruction->operand_count; position++) {
            const PtxOperand *operand = &instruction->operands[position];
            if (operand->kind == OPERAND_VARIABLE && operand->variable->space == PTX_PARAM &&
                !operand->variable->address) {
                place_in_frame(l, operand->variable);
                l->has_parameters_in_memory = true;
            }
        }
    }
    for (uint32_t index = 0; index < function->parameter_count; index++)
        place_parameter(l, function->parameters[index]);
    for (uint32_t index = 0; index < function->result_count; index++)
        place_parameter(l, function->results[index]);
    for (uint32_t index = 0; index < function->variable_count; index++) {
        if (function->variables[index]->space == PTX_LOCAL)
            place_in_frame(l, function->variables[index]);
        place_parameter(l, function->variables[index]);
    }
    l->frame_bytes = (uint32_t)round_up(l->frame_bytes, FRAME_ALIGN);
    routine->end.local_bytes = routine->recursive ? routine->base.local_bytes : l->frame_bytes;
}

Space variable_space(const PtxVariable *variable)
{
    switch (variable->space) {
    case PTX_SHARED: return SPACE_SHARED;
    case PTX_LOCAL: return SPACE_LOCAL;
    case PTX_CONST: return SPACE_CONSTANT;
    case PTX_PARAM: return variable->address & IN_MEMORY ? SPACE_PARAMETER : SPACE_LOCAL;
    default: return SPACE_GLOBAL;
    }
}

/* Shared memory holds only the variables that the kernel can reach. */
static Value shared_address(Lowering *l, PtxVariable *variable, uint64_t offset, Width width)
{
    Decoder *decoder = l->decoder;
    if (variable->linkage == LINK_EXTERN) {
        decoder->dynamic_shared_align =
            (uint32_t)max_u64(decoder->dynamic_shared_align, max_u64(variable->align, 16));
        return decoder_constant(
            decoder,
            (Constant){.value = offset, .kind = CONSTANT_DYNAMIC_SHARED, .wide = width == WIDTH_WIDE});
    }
    if (!variable->address)
        mark(decoder, variable,
             IN_MEMORY | take_bytes(l, variable, &decoder->shared_bytes, MAX_SHARED_BYTES));
    return literal(l, width, variable_place(variable) + offset);
}

Value variable_address(Lowering *l, PtxVariable *variable, uint64_t offset, Width width)
{
    if (variable->space == PTX_SHARED)
        return shared_address(l, variable, offset, width);
    if (variable->address & IN_FRAME && l->routine->recursive) {
        Value address = temporary(l, WIDTH_WIDE);
        EMIT_FORM(l, "add.s64", address, l->frame, literal(l, WIDTH_WIDE, variable_place(variable) + offset));
        return resize(l, address, width);
    }
    if (variable->address & (IN_FRAME | IN_MEMORY))
        return literal(l, width, variable_place(variable) + offset);
    if (ptx_types[variable->type].kind == KIND_OPAQUE && offset)
        unsupported(l, "%s is an array of .%s, which is not supported", variable->name,
                    ptx_types[variable->type].name);
    else if (!variable->address || is_in_registers(variable))
        invalid(l, "%s is not defined in memory", variable->name);
    else if (width != WIDTH_WIDE)
        unsupported(l, "the address of %s does not fit in 32 bits", variable->name);
    return literal(l, width, variable->address + offset);
}
