/* Lays a kernel's routines end to end as static instructions, with their rows, targets and weights. */
#include "exec/warp.h"
#include "isa/ptx/decode/routine.h"
#include "isa/ptx/run/control.h"

#include <stdlib.h>
#include <string.h>

/* A warp's rows: two for results that nothing reads, the fixed ones, the narrow ones, the wide ones. */
enum { SINK_ROWS = 2, STACK_POINTER_ROW = SINK_ROWS, RETURN_ADDRESS_ROW = STACK_POINTER_ROW + 2 };

typedef struct {
    Decoder *decoder;
    Arena *arena;
    PtxKernel *kernel;
    Insn *code;
    InsnOrigin *origins;
    WrittenInsn *written;
    Operand *next_operand;
    uint32_t row_bytes, first_narrow_row, first_wide_row, machine_instructions;
    uint32_t *constant_slots; /* by the decoder's index: the kernel's, plus one */
    LIST(Constant) constants;
    LIST(uint32_t) jump_targets;
    bool any_polls;
} Linker;

static Operand row_operand(const Linker *linker, uint32_t row, Width width)
{
    return (Operand){row * linker->row_bytes, (uint16_t)row, POOL_REGISTERS, width_words(width)};
}

/* The pool holds only the constants that are still used. */
static Operand constant_operand(Linker *linker, uint32_t index)
{
    Kernel *kernel = &linker->kernel->kernel;
    if (!linker->constant_slots[index]) {
        Constant constant = linker->decoder->constants.items[index];
        constant.offset = kernel->constant_bytes;
        kernel->constant_bytes += linker->row_bytes << constant.wide;
        LIST_PUSH(linker->constants, constant);
        linker->constant_slots[index] = (uint32_t)linker->constants.count;
    }
    return (Operand){.offset = linker->constants.items[linker->constant_slots[index] - 1].offset,
                     .pool = POOL_CONSTANTS};
}

static Operand operand_of(Linker *linker, const Routine *routine, Value value)
{
    switch ((ValueKind)value.kind) {
    case VALUE_SINK: break;
    case VALUE_CONSTANT: return constant_operand(linker, value.index);
    case VALUE_FIXED:
        return row_operand(linker,
                           value.index == FIXED_STACK_POINTER
                               ? STACK_POINTER_ROW
                               : RETURN_ADDRESS_ROW + value.index - FIXED_RETURN_ADDRESS,
                           value.width);
    case VALUE_REGISTER: {
        uint32_t row = routine->registers.items[value.index].row;
        return row_operand(linker,
                           value.width == WIDTH_WIDE ? linker->first_wide_row + 2 * row
                                                     : linker->first_narrow_row + row,
                           value.width);
    }
    }
    return (Operand){0};
}

/* Every way round a loop has a backward branch, and each of its blocks lies within the span of one. */
static bool spans_a_poll(const Linker *linker, const Routine *routine, const Block *first, const Block *last)
{
    for (const Block *block = first;
         block <= last && linker->any_polls && afford(routine, 1 + block->ops.count); block++)
        LIST_EACH(op, block->ops)
            if (op->polls || op->kind == OP_CALL)
                return true;
    return false;
}

static void set_targets(Linker *linker, const Routine *routine, const Block *block, const Op *op, uint32_t pc)
{
    const Block *blocks = routine->blocks.items;
    Insn *in = &linker->code[pc];
    uint32_t join = block->join == NO_BLOCK ? NO_PC : blocks[block->join].pc;
    if (op->kind == OP_JUMP) {
        in->branch.target = blocks[op->target].pc;
        in->branch.join = join;
        in->variant |= spans_a_poll(linker, routine, &blocks[op->target], block) ? BRANCH_SPINS : 0;
    } else if (op->kind == OP_JUMP_TABLE) {
        in->branch.join = join;
        in->variant = (uint32_t)linker->jump_targets.count;
        for (uint32_t entry = 0; entry < in->branch.target; entry++)
            LIST_PUSH(linker->jump_targets, blocks[block->successors.items[entry]].pc);
    } else if (op->kind == OP_CALL) {
        in->branch.target = op->callee ? op->callee->blocks.items[0].pc : NO_PC;
        in->branch.join = pc + 1;
    }
}

static const char *source_file_of(const PtxUnit *unit, uint32_t file, uint32_t line)
{
    return line && file < unit->source_file_count ? unit->source_files[file] : NULL;
}

#define TRITON_LIBRARY "/triton/language/"

static void find_caller(const PtxUnit *unit, uint32_t number, InsnOrigin *origin)
{
    for (unsigned depth = 0; number && depth < MAX_NESTING;
         number = unit->positions[number - 1].inlined_at, depth++) {
        const PtxPosition *caller = &unit->positions[number - 1];
        const char *file = source_file_of(unit, caller->file, caller->line);
        if (file && !is_library_header(file) && !strstr(file, TRITON_LIBRARY)) {
            origin->caller_file = file;
            origin->caller_line = caller->line;
            return;
        }
    }
}

static InsnOrigin origin_of(const PtxFunction *function, uint32_t index)
{
    const PtxUnit *unit = function->unit;
    if (index == NO_ORIGIN)
        return (InsnOrigin){.mnemonic = function->name, .file = unit->name, .line = function->line};
    const PtxInstruction *instruction = &function->instructions[index];
    InsnOrigin origin = {.mnemonic = instruction->mnemonic,
                         .file = unit->name,
                         .source_file =
                             source_file_of(unit, instruction->source_file, instruction->source_line),
                         .line = instruction->line,
                         .source_line = instruction->source_line};
    bool is_tritons = origin.source_file && strstr(origin.source_file, TRITON_LIBRARY);
    if (is_tritons || (origin.source_file && is_library_header(origin.source_file)))
        find_caller(unit, instruction->inlined_at, &origin);
    /* To whoever writes a Triton kernel, tl.sum is an operator and not code to tune. */
    if (is_tritons && origin.caller_file) {
        origin.source_file = origin.caller_file;
        origin.source_line = origin.caller_line;
        origin.caller_file = NULL;
    }
    return origin;
}

/* Each instruction as written counts when its own op executes, or if it has none left, with the next one. */
static void set_weights(Linker *linker, const Routine *routine, const Block *block)
{
    Kernel *kernel = &linker->kernel->kernel;
    WrittenInsn *written = linker->written + kernel->written_count;
    for (uint32_t index = 0; index < block->written_count; index++)
        written[index].pc = NO_PC;
    for (size_t position = block->ops.count; position-- > 0;)
        if (block->ops.items[position].origin != NO_ORIGIN)
            written[block->ops.items[position].origin - block->first_written].pc =
                block->pc + (uint32_t)position;
    for (uint32_t index = block->written_count, next = block->pc + (uint32_t)block->ops.count - 1;
         index-- > 0;) {
        const char *mnemonic = routine->function->instructions[block->first_written + index].mnemonic;
        next = written[index].pc = written[index].pc == NO_PC ? next : written[index].pc;
        written[index].opcode = arena_string(linker->arena, mnemonic, strcspn(mnemonic, "."));
        written[index].unit = routine->written_units[block->first_written + index];
        linker->code[written[index].pc].weight++;
    }
    kernel->written_count += block->written_count;
}

/* A register is read once, however often it is named. The assembler also picks registers so that no three of
 * an instruction's lie in one of the two banks. */
static void spare_the_banks(Operand *sources, unsigned count)
{
    unsigned words[2] = {0};
    for (Operand *source = sources; source < sources + count; source++) {
        for (const Operand *earlier = sources; earlier < source; earlier++)
            if (earlier->bank_reads && earlier->row == source->row)
                source->bank_reads = 0;
        if (count == 3 && source->bank_reads == 1 && ++words[source->row % 2] == 3)
            source->bank_reads = 0;
    }
}

static void link_block(Linker *linker, const Routine *routine, const Block *block)
{
    uint32_t pc = block->pc;
    LIST_EACH(op, block->ops) {
        Insn *in = &linker->code[pc];
        *in = op->insn;
        in->dst = linker->next_operand;
        in->src = in->dst + in->dst_count;
        for (unsigned index = 0; index < in->dst_count + in->src_count; index++)
            *linker->next_operand++ = operand_of(linker, routine, op->values[index]);
        spare_the_banks(linker->next_operand - in->src_count, in->src_count);
        if (op_guarded(op))
            in->guard = operand_of(linker, routine, op_uses(op)[in->src_count]);
        if (op->is_arithmetic && !(in->flags & ~(INSN_GUARDED | INSN_GUARD_NEGATED)))
            in->flags |= INSN_SELF_CONTAINED;
        in->fetch_index = linker->machine_instructions;
        linker->machine_instructions += op->stands_in ? 0 : in->slots;
        linker->origins[pc] = origin_of(routine->function, op->origin);
        set_targets(linker, routine, block, op, pc++);
    }
    for (uint32_t copy = 0; copy < block->copies; copy++)
        set_weights(linker, routine, block);
}

/* Gives blocks their pcs, and makes room for everything. */
static void lay_out_code(Linker *linker)
{
    Kernel *kernel = &linker->kernel->kernel;
    size_t operands = 0, written = 0;
    Value *no_values = arena_allocate(&linker->decoder->scratch, 0, sizeof(Value));
    LIST_EACH(routine, linker->decoder->routines) {
        LIST_EACH(block, (*routine)->blocks) {
            if (block->written_count && !block->ops.count) /* something has to count its instructions */
                LIST_PUSH(block->ops, (Op){.insn = {.exec = exec_nothing, .unit = UNIT_NONE},
                                           .values = no_values,
                                           .origin = block->first_written});
            block->pc = kernel->code_count;
            kernel->code_count += (uint32_t)block->ops.count;
            written += (size_t)block->written_count * block->copies;
            LIST_EACH(op, block->ops) {
                operands += op_value_count(op);
                linker->any_polls |= op->polls;
            }
        }
    }
    kernel->code = linker->code = arena_allocate(linker->arena, kernel->code_count, sizeof(Insn));
    kernel->origins = linker->origins = arena_allocate(linker->arena, kernel->code_count, sizeof(InsnOrigin));
    kernel->written = linker->written = arena_allocate(linker->arena, written, sizeof(WrittenInsn));
    linker->next_operand = arena_allocate(linker->arena, operands, sizeof(Operand));
}

static void list_functions(Linker *linker)
{
    const Decoder *decoder = linker->decoder;
    uint32_t count = decoder->module->taken_addresses_marked ? (uint32_t)decoder->module->functions.count : 0;
    uint32_t *entries = arena_allocate(linker->arena, count, sizeof *entries);
    for (uint32_t number = 0; number < count; number++) {
        const Routine *routine = decoder->routine_of[number];
        entries[number] = routine && !routine->function->is_kernel ? routine->blocks.items[0].pc : NO_PC;
    }
    linker->kernel->function_entries = entries;
    linker->kernel->function_count = count;
}

bool link_kernel(Decoder *decoder, Footprint footprint, PtxKernel *kernel)
{
    Linker linker = {.decoder = decoder, .arena = &decoder->module->arena, .kernel = kernel};
    linker.row_bytes = (uint32_t)decoder->config->core_warp_size * sizeof(uint32_t);
    linker.first_narrow_row =
        decoder->uses_fixed_rows ? RETURN_ADDRESS_ROW + 1 + decoder->fixed_words : SINK_ROWS;
    linker.first_wide_row = linker.first_narrow_row + footprint.narrow_rows;
    kernel->kernel.rows = linker.first_wide_row + 2 * footprint.wide_rows;
    if (kernel->kernel.rows > UINT16_MAX)
        return fail(decoder->error, ERROR_UNSUPPORTED, "%s keeps more than %d registers live",
                    kernel->kernel.name, UINT16_MAX);
    kernel->stack_pointer = row_operand(&linker, STACK_POINTER_ROW, WIDTH_WIDE);
    linker.constant_slots = arena_allocate(&decoder->scratch, decoder->constants.count, sizeof(uint32_t));

    lay_out_code(&linker);
    LIST_EACH(routine, decoder->routines)
        LIST_EACH(block, (*routine)->blocks)
            link_block(&linker, *routine, block);
    list_functions(&linker);
    kernel->constants =
        arena_copy(linker.arena, linker.constants.items, linker.constants.count, sizeof(Constant));
    kernel->constant_count = (uint32_t)linker.constants.count;
    kernel->jump_targets =
        arena_copy(linker.arena, linker.jump_targets.items, linker.jump_targets.count, sizeof(uint32_t));
    free(linker.constants.items);
    free(linker.jump_targets.items);
    return true;
}
