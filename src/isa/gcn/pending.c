/* The parts of the front end that refuse everything. */
#include "isa/gcn/lower.h"

bool gcn_decode(Processor processor, const uint32_t *words, size_t count, Instruction *instruction,
                Error *error)
{
    return fail(error, ERROR_UNSUPPORTED, "not supported");
}

/* Scalar instructions. */

bool lower_scalar(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    return fail(lowering->error, ERROR_UNSUPPORTED, "not supported");
}

/* Accesses. */

bool lower_access(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    return fail(lowering->error, ERROR_UNSUPPORTED, "not supported");
}
