/* Lowers a function: cuts it into blocks, and hands each instruction to what lowers its opcode. */
#include "isa/ptx/decode/lower.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void record_failure(Lowering *l, ErrorKind kind, const char *format, va_list arguments)
{
    if (l->failed)
        return;
    l->failed = true;
    char why[512];
    vsnprintf(why, sizeof why, format, arguments);
    const char *file = l->function->unit->name;
    if (l->instruction)
        fail(l->decoder->error, kind, "%s:%u: %s: %s", file, l->instruction->line, l->instruction->mnemonic,
             why);
    else
        fail(l->decoder->error, kind, "%s:%u: %s", file, l->function->line, why);
}

void invalid(Lowering *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record_failure(l, ERROR_INVALID, format, arguments);
    va_end(arguments);
}

void unsupported(Lowering *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record_failure(l, ERROR_UNSUPPORTED, format, arguments);
    va_end(arguments);
}

static void drop_modifier(Lowering *l, unsigned index)
{
    memmove(&l->modifiers[index], &l->modifiers[index + 1], (--l->modifier_count - index) * sizeof(char *));
}

int take_choice(Lowering *l, const char *choices)
{
    for (int choice = 0; *choices; choice++) {
        size_t length = strcspn(choices, "|");
        for (unsigned index = 0; index < l->modifier_count; index++) {
            if (strncmp(l->modifiers[index], choices, length) == 0 && !l->modifiers[index][length]) {
                drop_modifier(l, index);
                return choice;
            }
        }
        choices += length + (choices[length] == '|');
    }
    return -1;
}

bool take(Lowering *l, const char *choices) { return take_choice(l, choices) >= 0; }

PtxType take_type(Lowering *l)
{
    for (unsigned index = 0; index < l->modifier_count; index++) {
        PtxType type = ptx_type_named(l->modifiers[index], strlen(l->modifiers[index]));
        if (type != TYPE_NONE) {
            drop_modifier(l, index);
            return type;
        }
    }
    unsupported(l, "it has no type that is supported");
    return TYPE_B32;
}

const PtxOperand *expect_operands(Lowering *l, unsigned least, unsigned most)
{
    unsigned count = l->instruction->operand_count;
    if (count < least || count > most)
        invalid(l, "it has %u operands, and takes %u", count, count < least ? least : most);
    return l->failed ? NULL : l->instruction->operands;
}

void require_32_lanes(Lowering *l)
{
    if (l->decoder->config->core_warp_size != 32)
        unsupported(l, "it depends on warps of 32 lanes, and core.warp_size is %u",
                    (unsigned)l->decoder->config->core_warp_size);
}

void require_capability(Lowering *l, unsigned capability)
{
    const Config *config = l->decoder->config;
    if (config->gpu_compute_capability < capability)
        unsupported(l, "it needs gpu.compute_capability %u, and %s has %u", capability, config->gpu_name,
                    (unsigned)config->gpu_compute_capability);
}

/* Leaves the opcode in `words`. */
static void split_mnemonic(Lowering *l)
{
    l->modifier_count = 0;
    if (snprintf(l->words, sizeof l->words, "%s", l->instruction->mnemonic) >= (int)sizeof l->words)
        invalid(l, "it is too long for an instruction");
    for (char *dot = strchr(l->words, '.'); dot; dot = strchr(dot + 1, '.')) {
        *dot = '\0';
        if (l->modifier_count == MAX_MODIFIERS)
            invalid(l, "it has too many modifiers");
        else
            l->modifiers[l->modifier_count++] = dot + 1;
    }
}

static bool describe_form(Lowering *l, PtxForm *form)
{
    const PtxOperand *operands = l->instruction->operands;
    *form = (PtxForm){.mnemonic = l->instruction->mnemonic};
    form->operand_count = (unsigned)min_u64(l->instruction->operand_count, MAX_FORM_OPERANDS);
    for (unsigned index = 0; index < form->operand_count; index++) {
        const PtxOperand *operand = &operands[index];
        bool is_register = operand->kind == OPERAND_REGISTER;
        form->operands[index].elements = (uint8_t)min_u64(element_count(operand), UINT8_MAX);
        form->operands[index].constant = operand->kind == OPERAND_INTEGER;
        form->operands[index].negated =
            is_register && operand->negated && l->function->registers[operand->reg].type != TYPE_PRED;
        form->operands[index].selector = is_register ? operand->selector : NULL;
        form->operands[index].value = operand->value;
    }
    return form->operand_count == l->instruction->operand_count;
}

static bool select_with(PtxForm form, const char *modifiers, PtxSelection *selection)
{
    char mnemonic[sizeof((Lowering){0}).words + sizeof ".rn.ftz"];
    int opcode = (int)strcspn(form.mnemonic, ".");
    snprintf(mnemonic, sizeof mnemonic, "%.*s%s%s", opcode, form.mnemonic, modifiers, form.mnemonic + opcode);
    form.mnemonic = mnemonic;
    Error ignored;
    return ptx_select(&form, selection, &ignored);
}

/* Old PTX leaves modifiers unsaid. Before sm_20, single precision flushes subnormals, except on the way to or
 * from 64 bits. Before PTX 3.2, mad need not name its rounding. */
static bool select_as_of_old(const Lowering *l, const PtxForm *form, PtxSelection *selection)
{
    const PtxUnit *unit = l->function->unit;
    bool flushes = unit->target < 20 && strstr(form->mnemonic, ".f32") && !strstr(form->mnemonic, "64");
    bool rounds = has_opcode(l->instruction, "mad") && (unit->target < 20 || unit->version < 32);
    return (flushes && select_with(*form, ".ftz", selection)) ||
           (flushes && rounds && select_with(*form, ".rn.ftz", selection)) ||
           (rounds && select_with(*form, ".rn", selection));
}

static UnitClass lower_selected(Lowering *l)
{
    PtxForm form;
    PtxSelection selection;
    Error error;
    bool whole = describe_form(l, &form);
    if (l->function->unit->maps_f64_to_f32 && strstr(form.mnemonic, ".f64"))
        unsupported(l, "double precision is not supported with map_f64_to_f32");
    if (!select_as_of_old(l, &form, &selection) && !ptx_select(&form, &selection, &error)) {
        if (error.kind == ERROR_NOT_FOUND)
            unsupported(l, "this instruction is unknown or not supported");
        else
            (error.kind == ERROR_INVALID ? invalid : unsupported)(l, "%s", error.message);
        return UNIT_NONE;
    }
    if (!whole)
        invalid(l, "it has too many operands");
    l->modifier_count = 0;

    const PtxOperand *operands = l->instruction->operands;
    const PtxType *type = selection.types;
    Values values = {0};
    for (unsigned element = 0; element < element_count(&operands[0]); element++)
        add_destinations(l, &values, element_of(&operands[0], element), *type++, 1);
    if (selection.writes_carry)
        add_value(l, &values, l->carry);
    unsigned dst_count = values.count;
    for (unsigned index = 1; index < form.operand_count; index++)
        for (unsigned element = 0; element < element_count(&operands[index]); element++)
            add_sources(l, &values, element_of(&operands[index], element), *type++, 1);
    if (selection.reads_carry)
        add_value(l, &values, l->carry);

    Op *op = emit_selection(l, &selection, values.values, dst_count, values.count);
    if (strcmp(l->words, "mov") == 0 && values.count == 2)
        op->kind = OP_COPY;
    op->idiom = idiom_of(form.mnemonic);
    guarded(l, op);
    return selection.cost.unit == UNIT_NONE ? UNIT_INT : selection.cost.unit;
}

#define AS_ROW(opcode, name, unit) {opcode, lower_##name, UNIT_##unit},
static const struct {
    const char *opcode;
    void (*lower)(Lowering *l);
    UnitClass unit;
} lowerers[] = {LOWERED_OPCODES(AS_ROW)};

static UnitClass lower_instruction(Lowering *l)
{
    split_mnemonic(l);
    for (size_t index = 0; index < COUNT_OF(lowerers); index++) {
        if (strcmp(lowerers[index].opcode, l->words) == 0) {
            lowerers[index].lower(l);
            return lowerers[index].unit;
        }
    }
    return lower_selected(l);
}

bool has_opcode(const PtxInstruction *instruction, const char *opcode)
{
    size_t length = strcspn(instruction->mnemonic, ".");
    return strncmp(instruction->mnemonic, opcode, length) == 0 && !opcode[length];
}

static bool ends_block(const PtxInstruction *instruction)
{
    return has_opcode(instruction, "bra") || has_opcode(instruction, "brx") ||
           has_opcode(instruction, "ret") || has_opcode(instruction, "exit") ||
           has_opcode(instruction, "trap");
}

static void mark_labels(Lowering *l, const PtxOperand *operand, uint32_t *starts_block)
{
    enum { STEPS_FOR_A_TARGET = 32 }; /* many jumps can share one list, and each keeps a copy */
    if (operand->kind == OPERAND_LIST && !afford(l->routine, (uint64_t)STEPS_FOR_A_TARGET * operand->count))
        l->failed = true;
    if (operand->kind == OPERAND_LABEL)
        starts_block[operand->value] = true;
    for (uint32_t index = 0; operand->kind == OPERAND_LIST && index < operand->count && !l->failed; index++)
        mark_labels(l, &operand->items[index], starts_block);
}

/* All returns lead to the epilogue, where a warp reconverges before it leaves. A function's only `ret`, if it
 * is its last instruction, is the epilogue itself. */
static uint32_t body_length(const PtxFunction *function)
{
    uint32_t count = function->instruction_count, returns = 0;
    for (uint32_t index = 0; index < count; index++)
        returns += has_opcode(&function->instructions[index], "ret");
    const PtxInstruction *last = returns == 1 ? &function->instructions[count - 1] : NULL;
    return last && strcmp(last->mnemonic, "ret") == 0 && !last->guarded && !last->operand_count ? count - 1
                                                                                                : count;
}

static void cut_blocks(Lowering *l)
{
    const PtxFunction *function = l->function;
    uint32_t count = function->instruction_count, body = body_length(function);
    uint32_t *starts_block = l->block_of = arena_allocate(&l->decoder->scratch, count + 1, sizeof(uint32_t));
    starts_block[0] = starts_block[body] = true;
    for (uint32_t index = 0; index < body; index++) {
        const PtxInstruction *instruction = &function->instructions[index];
        starts_block[index + 1] |= ends_block(instruction);
        for (uint32_t position = 0; position < instruction->operand_count; position++)
            mark_labels(l, &instruction->operands[position], starts_block);
    }
    LIST_PUSH(l->routine->blocks, (Block){0});
    for (uint32_t index = 0; index <= count; index++) {
        if (starts_block[index] && index <= body)
            LIST_PUSH(l->routine->blocks, (Block){.first_written = index, .copies = 1});
        l->block_of[index] = (uint32_t)l->routine->blocks.count - 1;
        l->routine->blocks.items[l->block_of[index]].written_count += index < count;
    }
}

static void lower_block(Lowering *l, Block *block)
{
    for (uint32_t index = 0; index < block->written_count && !l->failed; index++) {
        l->origin = block->first_written + index;
        l->instruction = &l->function->instructions[l->origin];
        l->routine->written_units[l->origin] = lower_instruction(l);
        finish_widenings(l);
        if (l->modifier_count)
            unsupported(l, "the modifier .%s is not supported here", l->modifiers[0]);
    }
}

static bool falls_through(const Block *block)
{
    const Op *last = last_op(block);
    return !last || op_guarded(last) ||
           (last->kind != OP_JUMP && last->kind != OP_JUMP_TABLE && last->kind != OP_LEAVE);
}

static Value declare_register(Lowering *l, const PtxRegister *written, bool is_upper_half)
{
    Value value = new_register(l, width_of(written->type));
    l->routine->registers.items[value.index].written = written;
    l->routine->registers.items[value.index].is_upper_half = is_upper_half;
    return value;
}

static void declare_registers(Lowering *l)
{
    static const PtxRegister carry = {"CC.CF", TYPE_PRED};
    const PtxFunction *function = l->function;
    l->register_of = arena_allocate(&l->decoder->scratch, function->register_count, sizeof(uint32_t));
    for (uint32_t reg = 0; reg < function->register_count; reg++) {
        l->register_of[reg] = declare_register(l, &function->registers[reg], false).index;
        if (function->registers[reg].type == TYPE_B128)
            declare_register(l, &function->registers[reg], true);
    }
    l->carry = declare_register(l, &carry, false);
}

bool lower_routine(Decoder *decoder, Routine *routine)
{
    const PtxFunction *function = routine->function;
    if (function->error)
        return fail(decoder->error, ERROR_INVALID, "%s", function->error);
    Lowering lowering = {.decoder = decoder, .routine = routine, .function = function, .origin = NO_ORIGIN},
             *l = &lowering;
    routine->written_units = arena_allocate(&decoder->scratch, function->instruction_count, 1);
    declare_registers(l);
    cut_blocks(l);
    place_variables(l);

    uint32_t epilogue = (uint32_t)routine->blocks.count - 1;
    for (uint32_t index = 0; index <= epilogue && !l->failed; index++) {
        Block *block = l->block = &routine->blocks.items[index];
        l->ops = &block->ops;
        l->converged_ops = 0;
        if (index == 0) {
            lower_prologue(l);
        } else if (index < epilogue) {
            lower_block(l, block);
        } else {
            l->instruction = NULL;
            l->origin = block->written_count ? block->first_written : NO_ORIGIN;
            if (block->written_count)
                routine->written_units[l->origin] = UNIT_BRANCH;
            lower_epilogue(l);
        }
        if (falls_through(block))
            LIST_PUSH(block->successors, index + 1);
    }
    free(l->widenings.items);
    return !l->failed;
}
