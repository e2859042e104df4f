/* Takes load off the integer pipeline, as the assembler does: what is the same in all lanes goes to the
 * uniform datapath, and additions, moves and shifts can be written as multiply-adds. */
#include "isa/ptx/decode/uses.h"

#include <stdlib.h>

/* By block: whether only some of a warp's remaining lanes may be there. */
static bool *find_divergent(const Routine *routine, const RegisterSet *varying)
{
    uint32_t count = (uint32_t)routine->blocks.count;
    uint32_t *ends =
        allocate(count + 1, sizeof *ends); /* by block: of the longest stretch that starts there */
    for (uint32_t index = 0; index < count; index++) {
        const Block *block = &routine->blocks.items[index];
        const Op *jump = last_op(block);
        if (!jump || jump->kind != OP_JUMP || jump->target == count - 1 || !reads_any(jump, varying))
            continue;
        uint32_t *end = &ends[min_u64(jump->target, index + 1)];
        *end = (uint32_t)max_u64(*end, block->join);
    }
    bool *divergent = allocate(count, sizeof *divergent);
    for (uint32_t index = 0, end = 0; index < count; index++) {
        end = (uint32_t)max_u64(end, ends[index]);
        divergent[index] = index < end;
    }
    free(ends);
    return divergent;
}

static bool is_uniform(const Op *op, const RegisterSet *varying, const RegisterSet *in_lanes)
{
    return op->idiom >= IDIOM_ADD && op->idiom <= IDIOM_NOT && op->idiom != IDIOM_DIVIDE && !is_free(op) &&
           op->values[0].kind == VALUE_REGISTER && !set_has(varying, op->values[0].index) &&
           !reads_any(op, in_lanes);
}

static bool can_multiply(const Decoder *decoder, const Op *op)
{
    if (op->insn.unit != UNIT_INT || op->insn.dst_count != 1 || op->values[0].width != WIDTH_NARROW ||
        op->fused)
        return false;
    return op->kind == OP_COPY || op->idiom == IDIOM_ADD || op->idiom == IDIOM_SUBTRACT ||
           op->idiom == IDIOM_NEGATE ||
           (op->idiom == IDIOM_SHIFT_LEFT && is_literal(decoder, op_uses(op)[1]));
}

static void balance(const Decoder *decoder, const Block *block)
{
    const uint64_t *interval = decoder->config->interval;
    int64_t excess = 0; /* of the integer pipeline's cycles over the multiplier's */
    LIST_EACH(op, block->ops) {
        const Insn *in = &op->insn;
        int sign = in->unit == UNIT_INT ? 1 : in->unit == UNIT_INT_MUL || in->unit == UNIT_FP32 ? -1 : 0;
        excess += sign ? (int64_t)interval[in->unit] * sign * (in->slots - in->helpers) : 0;
    }
    int64_t gain = (int64_t)(interval[UNIT_INT] + interval[UNIT_INT_MUL]);
    LIST_EACH(op, block->ops) {
        if (excess >= gain && can_multiply(decoder, op)) {
            op->insn.unit = UNIT_INT_MUL;
            excess -= gain;
        }
    }
}

/* The lanes vote, reduce their operands and elect one, and then share out a result. */
static void combine_lanes(Op *op, const RegisterSet *varying)
{
    Insn *in = &op->insn;
    Value address = op_uses(op)[0];
    in->memory.combines &=
        address.kind != VALUE_FIXED && !(address.kind == VALUE_REGISTER && set_has(varying, address.index));
    unsigned helpers = !in->memory.combines ? 0 : in->dst_count ? 8 : 4;
    in->slots += helpers;
    in->helpers += helpers;
}

void choose_pipelines(const Decoder *decoder, const Routine *routine)
{
    RegisterSet *varying = find_varying(routine), *in_lanes = new_register_set(routine);
    bool *divergent = find_divergent(routine, varying);
    bool has_datapath = decoder->config->gpu_compute_capability >= 75 && routine->function->is_kernel;
    for (uint32_t index = 0; index < routine->blocks.count; index++) {
        const Block *block = &routine->blocks.items[index];
        LIST_EACH(op, block->ops) {
            if (op->insn.flags & INSN_ATOMIC)
                combine_lanes(op, varying);
            if (has_datapath && !divergent[index] && is_uniform(op, varying, in_lanes)) {
                op->insn.unit = UNIT_SCALAR;
                continue;
            }
            bool stays_uniform = (is_free(op) || op->kind == OP_COPY || op->idiom == IDIOM_GROUP_ID) &&
                                 !reads_any(op, in_lanes);
            for (const Value *dst = op->values; dst < op_uses(op) && !stays_uniform; dst++)
                if (dst->kind == VALUE_REGISTER)
                    set_add(in_lanes, dst->index);
        }
        balance(decoder, block);
    }
    free(divergent);
    free(in_lanes);
    free(varying);
}
