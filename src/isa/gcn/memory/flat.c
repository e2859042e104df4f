/* FLAT, GLOBAL and SCRATCH. A global address is followed as a generic one, since the kernel's arguments and
 * its dispatch packet are in a window. */
#include "isa/gcn/memory/to_shared.h"

typedef enum { VECTOR_ADDRESS, SCALAR_BASE, VECTOR_SCRATCH, SCALAR_SCRATCH } AddressForm;

ALWAYS_INLINE void access_flat(Exec *x, const Insn *in, AddressForm form)
{
    const Plan *plan = in->memory.details;
    const uint32_t *row = operand_lanes(x, plan->address);
    Address offset = (Address)(int64_t)plan->offset;
    access_begin(&x->access, access_bytes(in));
    switch (form) {
    case VECTOR_ADDRESS: gather_addresses(x, row, BASES_SPLIT, offset, UINT64_MAX); break;
    case SCALAR_BASE:
        gather_addresses(x, row, BASES_NARROW, scalar_pair(x, plan->base) + offset, UINT64_MAX);
        break;
    case VECTOR_SCRATCH: gather_addresses(x, row, BASES_NARROW, offset, UINT32_MAX); break;
    case SCALAR_SCRATCH: gather_one_address(x, (uint32_t)(scalar_word(x, plan->base) + offset)); break;
    }
    run_move(x, &plan->move);
}

VECTOR_LOOP(vector_address, access_flat(x, in, VECTOR_ADDRESS));
VECTOR_LOOP(scalar_base, access_flat(x, in, SCALAR_BASE));
VECTOR_LOOP(vector_scratch, access_flat(x, in, VECTOR_SCRATCH));
VECTOR_LOOP(scalar_scratch, access_flat(x, in, SCALAR_SCRATCH));

bool lower_flat_access(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    const Field *address = &instruction->src[0], *last = &instruction->src[instruction->src_count - 1];
    bool is_scratch = instruction->encoding == ENCODING_SCRATCH;
    bool has_base = instruction->encoding != ENCODING_FLAT && last->kind != FIELD_NONE;
    Plan *plan = plan_create(lowering, instruction, in, sizeof *plan);
    if (address->kind != FIELD_NONE)
        plan->address = lower_field(lowering, address, 0);
    if (instruction->encoding != ENCODING_FLAT)
        plan->base = lower_field(lowering, last, 0);
    plan_move(lowering, instruction, in->flags & INSN_LOAD ? NULL : &instruction->src[1],
              is_scratch ? SPACE_LOCAL : SPACE_GENERIC, &plan->move);
    const LaneLoop *loop = !is_scratch                   ? (has_base ? &scalar_base : &vector_address)
                           : address->kind == FIELD_NONE ? &scalar_scratch
                                                         : &vector_scratch;
    in->exec = loop->by_width[lowering->vector_width];
    return !instruction->lds || plan_load_to_shared(lowering, instruction, plan);
}
