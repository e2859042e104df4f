/* Lays the control-flow instructions out in their order, each with its clause behind it. */
#include "base/input_limits.h"
#include "isa/evergreen/control/control.h"

#include <stdlib.h>

enum { CONTROL_FLAGS = INSN_BRANCH | INSN_UNMASKED };

typedef struct {
    Lowering *lowering;
    Program program;
    bool *reachable;
    uint32_t *pc_of_address;
    LIST(uint32_t) jumps; /* instructions whose target is still an address */
} Layout;

static uint32_t next_pc(const Lowering *lowering) { return (uint32_t)lowering->code.count; }

/* What the hardware does without an instruction. */
static Insn *emit_bookkeeping(Lowering *lowering, const char *name, uint32_t address, uint32_t flags,
                              ExecFn exec)
{
    Insn *in = emit_insn(lowering, name, address, UNIT_NONE, flags | CONTROL_FLAGS, exec);
    in->weight = in->slots = 0;
    return in;
}

static void emit_fault(Lowering *lowering, const char *name, uint32_t address, uint32_t outside)
{
    emit_bookkeeping(lowering, name, address, 0, fault_outside_kernel)->variant = outside;
}

static bool lower_clause(Layout *layout, const Control *control, uint32_t address)
{
    Lowering *lowering = layout->lowering;
    const ControlOpcode *opcode = control->opcode;
    const Clause *clause = &control->clause;
    uint32_t head = next_pc(lowering) - 1;
    bool updates_mask = false;
    for (uint32_t word = 0; clause->words && word < clause->count; word++)
        if (layout->reachable[clause->address + word])
            return fail(lowering->error, ERROR_INVALID,
                        "the clause of %s at %u lies in the control-flow program", opcode->name, address);
    if (!clause->words)
        emit_fault(lowering, opcode->name, address, clause->address);
    else if (!(opcode->form == FORM_ALU            ? lower_alu_clause(lowering, clause, &updates_mask)
               : opcode->form == FORM_GLOBAL_SHARE ? lower_global_share_clause(lowering, clause)
                                                   : lower_fetch_clause(lowering, clause)))
        return false;

    lowering->code.items[head].branch.target = next_pc(lowering);
    if (opcode->after_clause && (updates_mask || opcode->after_clause != end_alu_clause))
        emit_bookkeeping(lowering, opcode->name, address, 0, opcode->after_clause);
    for (uint32_t pc = head + 1; pc < next_pc(lowering); pc++)
        lowering->code.items[pc].flags |= INSN_IN_CLAUSE;
    return true;
}

static bool lower_control(Layout *layout, const Control *control, uint32_t address)
{
    Lowering *lowering = layout->lowering;
    const ControlOpcode *opcode = control->opcode;
    switch (opcode->form) {
    case FORM_UNDEFINED:
        return fail(lowering->error, ERROR_INVALID, "the control-flow instruction at %u is undefined",
                    address);
    case FORM_REFUSED:
        return fail(lowering->error, ERROR_UNSUPPORTED, "%s at %u is not for compute kernels", opcode->name,
                    address);
    case FORM_EXPORT: return lower_export(lowering, opcode->name, layout->program.words[address], address);
    default: break;
    }
    bool waits = opcode->form == FORM_WAIT || opcode->form == FORM_WAIT_AND_FETCH;
    Insn *in = emit_insn(lowering, opcode->name, address, UNIT_BRANCH,
                         CONTROL_FLAGS | (waits ? INSN_FENCE | INSN_DEVICE_SCOPE : 0), opcode->exec);
    for (unsigned lock = 0; lock < COUNT_OF(control->clause.locks); lock++)
        in->flags |= control->clause.locks[lock].mode ? INSN_SCALAR : 0;
    /* The flags are the driver's to set, and it leaves them false. */
    bool lanes_pass = control->condition == IF_ACTIVE || control->condition == IF_NOT_FLAG;
    in->variant = (ControlDetails){{control->pops, control->table_index, lanes_pass}}.variant;
    in->branch.target = control->target;
    count_as(lowering, opcode->name, UNIT_BRANCH);
    if (opcode->form == FORM_JUMP)
        LIST_PUSH(layout->jumps, next_pc(lowering) - 1);
    return !control->clause.count || lower_clause(layout, control, address);
}

static bool lower_in_order(Layout *layout)
{
    Lowering *lowering = layout->lowering;
    for (uint32_t address = 0; address < layout->program.count; address++) {
        layout->pc_of_address[address] = layout->reachable[address] ? next_pc(lowering) : NO_PC;
        if (!layout->reachable[address])
            continue;
        Control control = control_decode(layout->program, address);
        if (!lower_control(layout, &control, address))
            return false;
        if (next_pc(lowering) > MAX_EVERGREEN_INSTRUCTIONS)
            return fail(lowering->error, ERROR_UNSUPPORTED, "it decodes to more than %d instructions",
                        MAX_EVERGREEN_INSTRUCTIONS);
        if (control.ends_program)
            emit_bookkeeping(lowering, control.opcode->name, address, 0, end_program);
        else if (address + 1 == layout->program.count)
            emit_fault(lowering, control.opcode->name, address, address + 1);
    }
    return true;
}

static void resolve_jumps(Layout *layout)
{
    Lowering *lowering = layout->lowering;
    LIST_EACH(pc, layout->jumps) {
        uint32_t target = lowering->code.items[*pc].branch.target;
        bool is_inside = target < layout->program.count;
        lowering->code.items[*pc].branch.target =
            is_inside ? layout->pc_of_address[target] : next_pc(lowering);
        if (!is_inside)
            emit_fault(lowering, lowering->origins.items[*pc].mnemonic, lowering->code.items[*pc].fetch_index,
                       target);
    }
}

const uint32_t *lower_program(Lowering *lowering, Program program)
{
    Layout layout = {.lowering = lowering,
                     .program = program,
                     .reachable = find_reachable(program),
                     .pc_of_address = arena_allocate(lowering->arena, program.count, sizeof(uint32_t))};
    bool is_lowered = lower_in_order(&layout);
    if (is_lowered)
        resolve_jumps(&layout);
    free(layout.reachable);
    free(layout.jumps.items);
    return is_lowered ? layout.pc_of_address : NULL;
}
