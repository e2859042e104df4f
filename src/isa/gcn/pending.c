/* The parts of the front end that refuse everything. */
#include "isa/gcn/lower.h"

/* Scalar instructions. */

bool lower_scalar(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    return fail(lowering->error, ERROR_UNSUPPORTED, "not supported");
}
