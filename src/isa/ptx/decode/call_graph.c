/* Which functions a kernel can call, in what order to decode them, and which of them recurse. */
#include "isa/ptx/decode/routine.h"

#include <stdlib.h>

bool call_operands(const PtxInstruction *instruction, CallOperands *call)
{
    static const PtxOperand none = {.kind = OPERAND_LIST};
    if (!instruction->operand_count)
        return false;
    const PtxOperand *next = instruction->operands, *end = next + instruction->operand_count;
    call->results = next->kind == OPERAND_LIST ? next++ : &none;
    if (next == end)
        return false;
    call->target = next++;
    bool is_target_list = next + 1 == end && call->target->kind == OPERAND_REGISTER;
    call->arguments = next < end && next->kind == OPERAND_LIST && !is_target_list ? next : &none;
    return call->target->kind == OPERAND_FUNCTION || call->target->kind == OPERAND_REGISTER;
}

bool call_may_reach(const CallOperands *call, const PtxFunction *function)
{
    return function->address_taken && function->has_body && !function->is_kernel &&
           function->parameter_count == call->arguments->count &&
           function->result_count == call->results->count;
}

static void mark_taken_addresses(PtxModule *module)
{
    LIST_EACH(function, module->functions) {
        for (uint32_t index = 0; index < (*function)->instruction_count; index++) {
            const PtxInstruction *instruction = &(*function)->instructions[index];
            for (uint32_t position = 0; position < instruction->operand_count; position++)
                if (instruction->operands[position].kind == OPERAND_FUNCTION &&
                    !has_opcode(instruction, "call"))
                    instruction->operands[position].function->definition->address_taken = true;
        }
    }
    module->taken_addresses_marked = true;
}

/* Tarjan's search for strongly connected components. */
typedef struct {
    Decoder *decoder;
    LIST(Routine *) open;
    uint32_t visits, components, depth;
    bool is_too_deep;
} Search;

static Routine *visit(Search *search, PtxFunction *function);

static void add_callee(Search *search, Routine *caller, PtxFunction *function)
{
    Routine *callee = search->decoder->routine_of[function->number];
    enum { STEPS_FOR_A_CALLEE = 32 };
    search->is_too_deep |= !callee && search->depth == MAX_CALL_DEPTH;
    if (search->is_too_deep || !afford(caller, STEPS_FOR_A_CALLEE))
        return;
    if (!callee) {
        search->depth++;
        callee = visit(search, function);
        search->depth--;
    }
    if (!callee->component)
        caller->low_visit = (uint32_t)min_u64(caller->low_visit, callee->low_visit);
    caller->recursive |= callee == caller;
    LIST_PUSH(caller->callees, callee);
}

static void add_callees(Search *search, Routine *caller, const CallOperands *call)
{
    PtxModule *module = search->decoder->module;
    if (call->target->kind == OPERAND_FUNCTION) {
        PtxFunction *function = call->target->function->definition;
        if (function->has_body && !function->is_kernel)
            add_callee(search, caller, function);
        return;
    }
    if (!module->taken_addresses_marked)
        mark_taken_addresses(module);
    if (!afford(caller, module->functions.count))
        return;
    LIST_EACH(function, module->functions)
        if (call_may_reach(call, *function))
            add_callee(search, caller, *function);
}

static Routine *visit(Search *search, PtxFunction *function)
{
    Decoder *decoder = search->decoder;
    Routine *routine = decoder->routine_of[function->number] =
        arena_allocate(&decoder->scratch, 1, sizeof *routine);
    routine->function = function;
    routine->steps_left = &decoder->steps_left;
    routine->visit = routine->low_visit = ++search->visits;
    size_t depth = search->open.count;
    LIST_PUSH(search->open, routine);
    for (uint32_t index = 0; index < function->instruction_count; index++) {
        CallOperands call;
        if (has_opcode(&function->instructions[index], "call") &&
            call_operands(&function->instructions[index], &call))
            add_callees(search, routine, &call);
    }
    if (routine->low_visit != routine->visit)
        return routine;

    bool is_cycle = search->open.count - depth > 1;
    search->components++;
    while (search->open.count > depth) {
        Routine *member = search->open.items[--search->open.count];
        member->component = search->components;
        member->recursive |= is_cycle;
        LIST_PUSH(decoder->routines, member);
    }
    return routine;
}

bool find_routines(Decoder *decoder, PtxFunction *kernel)
{
    Search search = {.decoder = decoder};
    decoder->routine_of =
        arena_allocate(&decoder->scratch, decoder->module->functions.count, sizeof(Routine *));
    visit(&search, kernel);
    free(search.open.items);

    /* Components were completed callees first. */
    for (Routine **first = decoder->routines.items, **last = first + decoder->routines.count - 1;
         first < last; first++, last--) {
        Routine *swapped = *first;
        *first = *last;
        *last = swapped;
    }
    return !search.is_too_deep ||
           fail(decoder->error, ERROR_UNSUPPORTED, "%s:%u: its functions call each other more than %d deep",
                kernel->unit->name, kernel->line, MAX_CALL_DEPTH);
}
