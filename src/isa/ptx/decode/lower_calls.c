/* The calling convention. Arguments and results pass as 32-bit words in rows that all routines share, and so
 * does the return address. A routine's own rows and frame lie beyond its callers', so a call saves nothing.
 * Only recursion needs a stack, which grows upwards in local memory. All of this state is per lane, so lanes
 * that are at one pc can run together whatever calls led them there. */
#include "isa/ptx/decode/flow.h"
#include "isa/ptx/decode/lower.h"
#include "isa/ptx/run/control.h"
#include "isa/ptx/run/system_calls.h"

#include <stdlib.h>
#include <string.h>

enum { STACK_ALIGN = 16 };

static Value parameter_word(const PtxVariable *variable, uint64_t word)
{
    return (Value){VALUE_REGISTER, WIDTH_NARROW, variable_place(variable) + (uint32_t)word};
}

static void read_parameter(Lowering *l, const PtxVariable *variable, uint64_t offset, PtxType type, Value to)
{
    unsigned bits = ptx_types[type].bits;
    Value word = parameter_word(variable, offset / 4);
    if (bits >= 64)
        guarded(l, emit_copy(l, to, emit_pack(l, word, parameter_word(variable, offset / 4 + 1))));
    else if (bits == 32)
        guarded(l, emit_copy(l, to, word));
    else
        guarded(l, EMIT_FORM(l, ptx_types[type].kind == KIND_SIGNED ? "bfe.s32" : "bfe.u32", to, word,
                             literal(l, WIDTH_NARROW, offset % 4 * 8), literal(l, WIDTH_NARROW, bits)));
}

static void write_parameter(Lowering *l, const PtxVariable *variable, uint64_t offset, PtxType type,
                            Value from)
{
    unsigned bits = ptx_types[type].bits;
    Value word = parameter_word(variable, offset / 4);
    if (bits >= 64) {
        Value low = temporary(l, WIDTH_NARROW), high = temporary(l, WIDTH_NARROW);
        emit_unpack(l, low, high, from);
        guarded(l, emit_copy(l, word, low));
        guarded(l, emit_copy(l, parameter_word(variable, offset / 4 + 1), high));
    } else if (bits == 32) {
        guarded(l, emit_copy(l, word, from));
    } else {
        guarded(l, EMIT_FORM(l, "bfi.b32", word, from, word, literal(l, WIDTH_NARROW, offset % 4 * 8),
                             literal(l, WIDTH_NARROW, bits)));
    }
}

void lower_parameter_access(Lowering *l, bool is_load, PtxType type, unsigned elements)
{
    const PtxOperand *address = &l->instruction->operands[is_load],
                     *data = &l->instruction->operands[!is_load];
    const PtxVariable *variable = address->items[0].variable;
    uint64_t offset = address->value + address->items[0].value, size = min_u64(ptx_types[type].bits / 8, 8);
    Values values = {0};
    (is_load ? add_destinations : add_sources)(l, &values, data, type, elements);
    uint64_t room = round_up(variable->size, 4);
    if (offset > room || room - offset < values.count * size || offset % min_u64(size, 4))
        invalid(l, "it is misaligned or beyond %s", variable->name);
    for (unsigned index = 0; index < values.count && !l->failed; index++)
        (is_load ? read_parameter : write_parameter)(l, variable, offset + index * size, type,
                                                     values.values[index]);
}

/* Moves a register into the words from `*next` on, or out of them. */
static void pass_register(Lowering *l, Value value, uint32_t *next, bool outwards)
{
    Value low = fixed(l, (*next)++);
    if (value.width != WIDTH_WIDE)
        outwards ? emit_copy(l, low, value) : guarded(l, emit_copy(l, value, low));
    else if (outwards)
        emit_unpack(l, low, fixed(l, (*next)++), value);
    else
        guarded(l, emit_copy(l, value, emit_pack(l, low, fixed(l, (*next)++))));
}

static void pass_variable(Lowering *l, PtxVariable *variable, uint32_t *next, bool outwards)
{
    if (variable->space == PTX_REG) {
        for (uint32_t element = 0; element < variable->elements; element++)
            pass_register(l, written_register(l, variable->reg + element), next, outwards);
        return;
    }
    if (variable->space != PTX_PARAM || variable_space(variable) == SPACE_PARAMETER) {
        invalid(l, "%s cannot be passed in a call", variable->name);
        return;
    }
    for (uint32_t word = 0; word < divide_up(variable->size, 4) && !l->failed; word++) {
        if (is_in_registers(variable))
            pass_register(l, parameter_word(variable, word), next, outwards);
        else
            emit_local_access(l, outwards ? INSN_LOAD : INSN_STORE,
                              variable_address(l, variable, 0, WIDTH_WIDE), 4 * word, fixed(l, (*next)++));
    }
}

static void pass_variables(Lowering *l, PtxVariable *const *variables, uint32_t count, bool outwards)
{
    uint32_t next = FIXED_WORDS;
    for (uint32_t index = 0; index < count; index++)
        pass_variable(l, variables[index], &next, outwards);
}

/* `declared` are the callee's parameters or results, if it is known; they give a constant its type. */
static void pass_operands(Lowering *l, const PtxOperand *list, PtxVariable *const *declared, bool outwards)
{
    uint32_t next = FIXED_WORDS;
    for (uint32_t index = 0; index < list->count; index++) {
        const PtxOperand *operand = &list->items[index];
        if (operand->kind == OPERAND_VARIABLE) {
            pass_variable(l, operand->variable, &next, outwards);
            continue;
        }
        for (unsigned element = 0; element < element_count(operand); element++) {
            const PtxOperand *item = element_of(operand, element);
            PtxType type = item->kind == OPERAND_REGISTER ? l->function->registers[item->reg].type
                           : declared                     ? declared[index]->type
                                                          : TYPE_B32;
            pass_register(l, (outwards ? source : destination)(l, item, type), &next, outwards);
        }
    }
}

static void move_stack_pointer(Lowering *l, int64_t bytes)
{
    Value pointer = fixed(l, FIXED_STACK_POINTER);
    EMIT_FORM(l, "add.s64", pointer, pointer, literal(l, WIDTH_WIDE, (uint64_t)bytes));
}

void lower_prologue(Lowering *l)
{
    if (l->function->is_kernel)
        return;
    l->routine->return_address = new_register(l, WIDTH_NARROW);
    emit_copy(l, l->routine->return_address, fixed(l, FIXED_RETURN_ADDRESS));
    l->moves_stack = l->routine->recursive && l->frame_bytes;
    for (uint32_t index = 0; index < l->function->instruction_count; index++)
        l->moves_stack |= has_opcode(&l->function->instructions[index], "alloca");
    if (l->routine->recursive || l->moves_stack) {
        l->frame = new_register(l, WIDTH_WIDE);
        emit_copy(l, l->frame, fixed(l, FIXED_STACK_POINTER));
    }
    if (l->routine->recursive && l->frame_bytes)
        move_stack_pointer(l, l->frame_bytes);
    pass_variables(l, l->function->parameters, l->function->parameter_count, false);
}

void lower_epilogue(Lowering *l)
{
    Op *op;
    if (l->function->is_kernel) {
        op = emit(l, exec_exit, UNIT_BRANCH, NULL, 0, 0);
    } else {
        pass_variables(l, l->function->results, l->function->result_count, true);
        if (l->moves_stack)
            emit_copy(l, fixed(l, FIXED_STACK_POINTER), l->frame);
        op = emit(l, exec_return, UNIT_BRANCH, &l->routine->return_address, 0, 1);
    }
    op->insn.flags |= INSN_BRANCH | INSN_ORDERED;
    op->kind = OP_LEAVE;
}

static bool may_recurse(const Lowering *l, const CallOperands *call, const PtxFunction *callee)
{
    if (!l->routine->recursive || !afford(l->routine, l->routine->callees.count))
        return false;
    LIST_EACH(routine, l->routine->callees)
        if ((*routine)->component == l->routine->component &&
            (callee ? (*routine)->function == callee : call_may_reach(call, (*routine)->function)))
            return true;
    return false;
}

/* A conditional node's handle is the address of its value. */
static void emit_set_conditional(Lowering *l)
{
    Value values[] = {emit_pack(l, fixed(l, FIXED_WORDS), fixed(l, FIXED_WORDS + 1)),
                      fixed(l, FIXED_WORDS + 2)};
    guarded(l,
            emit_access(l, INSN_STORE, (MemoryOp){.space = SPACE_GLOBAL, .element_bytes = 4, .elements = 1},
                        values, 0, 2));
}

static void emit_system_call(Lowering *l, const char *name)
{
    const SystemCall *call = system_call_named(name);
    if (strcmp(name, "cudaGraphSetConditional") == 0) {
        emit_set_conditional(l);
    } else if (!call) {
        bool is_device_runtime = strncmp(name, "cuda", 4) == 0 || strncmp(name, "__cuda", 6) == 0;
        unsupported(l,
                    is_device_runtime ? "%s is part of dynamic parallelism, which is not supported"
                                      : "the program's PTX does not define %s",
                    name);
    } else {
        Values values = {0};
        for (unsigned word = 0; word < call->result_words; word++)
            add_value(l, &values, fixed(l, FIXED_WORDS + word));
        for (unsigned word = 0; word < call->argument_words; word++)
            add_value(l, &values, fixed(l, FIXED_WORDS + word));
        guarded(l, emit(l, call->exec, UNIT_MEMORY, values.values, call->result_words, call->argument_words))
            ->insn.flags |= INSN_SERVICE | INSN_ORDERED;
        l->decoder->uses_heap |= call->uses_heap;
    }
}

static void emit_call(Lowering *l, const CallOperands *call, const PtxFunction *callee)
{
    Value values[2] = {fixed(l, FIXED_RETURN_ADDRESS)};
    if (!callee)
        values[1] = source(l, call->target, TYPE_U64);
    Op *op = guarded(l, emit(l, callee ? exec_call : exec_call_indirect, UNIT_BRANCH, values, 1, !callee));
    op->insn.flags |= INSN_BRANCH | INSN_ORDERED;
    op->kind = OP_CALL;
    op->callee = callee ? l->decoder->routine_of[callee->number] : NULL;
    op->recurses = may_recurse(l, call, callee);
}

void lower_call(Lowering *l)
{
    take(l, "uni");
    CallOperands call;
    if (!call_operands(l->instruction, &call)) {
        invalid(l, "it names no function");
        return;
    }
    const PtxFunction *callee =
        call.target->kind == OPERAND_FUNCTION ? call.target->function->definition : NULL;
    if (callee && callee->is_kernel)
        invalid(l, "%s is a kernel", callee->name);
    else if (callee && (callee->parameter_count != call.arguments->count ||
                        callee->result_count != call.results->count))
        invalid(l, "its arguments or results are not those of %s", callee->name);
    if (l->failed)
        return;

    pass_operands(l, call.arguments, callee ? callee->parameters : NULL, true);
    if (callee && !callee->has_body)
        emit_system_call(l, callee->name);
    else
        emit_call(l, &call, callee);
    pass_operands(l, call.results, callee ? callee->results : NULL, false);
}

void lower_stack_save(Lowering *l)
{
    PtxType type = take_type(l);
    const PtxOperand *operands = expect_operands(l, 1, 1);
    if (operands)
        guarded(l, emit_copy(l, destination(l, &operands[0], type),
                             resize(l, fixed(l, FIXED_STACK_POINTER), width_of(type))));
}

void lower_stack_restore(Lowering *l)
{
    PtxType type = take_type(l);
    const PtxOperand *operands = expect_operands(l, 1, 1);
    if (operands)
        guarded(l, emit_copy(l, fixed(l, FIXED_STACK_POINTER),
                             resize(l, source(l, &operands[0], type), WIDTH_WIDE)));
}

static Value emit_round_up(Lowering *l, Value value, uint64_t step)
{
    Value raised = temporary(l, WIDTH_WIDE), rounded = temporary(l, WIDTH_WIDE);
    EMIT_FORM(l, "add.s64", raised, value, literal(l, WIDTH_WIDE, step - 1));
    EMIT_FORM(l, "and.b64", rounded, raised, literal(l, WIDTH_WIDE, -step));
    return rounded;
}

void lower_stack_allocate(Lowering *l)
{
    PtxType type = take_type(l);
    const PtxOperand *operands = expect_operands(l, 2, 3);
    if (!operands)
        return;
    uint64_t align = l->instruction->operand_count == 3 ? operands[2].value : 0;
    if (align & (align - 1))
        invalid(l, "its alignment is not a power of two");
    Value pointer = fixed(l, FIXED_STACK_POINTER),
          start = emit_round_up(l, pointer, max_u64(align, STACK_ALIGN));
    Value size = emit_round_up(l, resize(l, source(l, &operands[1], type), WIDTH_WIDE), STACK_ALIGN);
    guarded(l, EMIT_FORM(l, "add.s64", pointer, start, size));
    guarded(l, emit_copy(l, destination(l, &operands[0], type), resize(l, start, width_of(type))));
}

/* Stores or loads the live registers above the stack pointer, and returns the bytes that they take. */
static uint32_t transfer_live(Lowering *l, const RegisterSet *live, uint32_t kind)
{
    uint32_t bytes = 0;
    for (uint32_t index = 0; index < l->routine->registers.count; index++) {
        if (!set_has(live, index))
            continue;
        Width width = l->routine->registers.items[index].width;
        uint32_t size = width == WIDTH_WIDE ? 8 : 4, offset = (uint32_t)round_up(bytes, size);
        emit_local_access(l, kind, fixed(l, FIXED_STACK_POINTER), offset,
                          (Value){VALUE_REGISTER, width, index});
        bytes = offset + size;
    }
    return (uint32_t)round_up(bytes, STACK_ALIGN);
}

bool save_across_recursion(Decoder *decoder, Routine *routine)
{
    Liveness liveness = find_liveness(routine);
    RegisterSet *live = new_register_set(routine);
    Lowering l = {.decoder = decoder, .routine = routine, .function = routine->function};
    for (uint32_t index = 0; index < routine->blocks.count; index++) {
        OpList ops = routine->blocks.items[index].ops, saved = {0};
        l.ops = &saved;
        for (size_t position = 0; position < ops.count; position++) {
            l.origin = ops.items[position].origin;
            if (!ops.items[position].recurses || l.failed ||
                !afford(routine, 4 * (ops.count - position) + 2 * routine->registers.count)) {
                LIST_PUSH(saved, ops.items[position]);
                continue;
            }
            live_out(&liveness, index, live);
            for (size_t later = ops.count - 1; later > position; later--)
                step_back(routine, &ops.items[later], live);
            /* Even a call that keeps nothing takes some stack, so that endless recursion overflows it. */
            set_add(live, routine->return_address.index);
            int64_t bytes = transfer_live(&l, live, INSN_STORE);
            move_stack_pointer(&l, bytes);
            LIST_PUSH(saved, ops.items[position]);
            move_stack_pointer(&l, -bytes);
            transfer_live(&l, live, INSN_LOAD);
        }
        free(ops.items);
        routine->blocks.items[index].ops = saved;
    }
    free(live);
    free_liveness(&liveness);
    return !l.failed;
}
