/* Costs as one what the assembler makes one machine instruction of. The op whose work is taken over becomes
 * free but is still executed, so no rule here can change a value. */
#include "isa/ptx/decode/uses.h"
#include "isa/ptx/ops/forms.h"

#include <stdlib.h>

typedef struct {
    const Decoder *decoder;
    const Routine *routine;
    Uses *uses;
    LoopSpan *spans;
    RegisterSet *addresses; /* the registers that only ever go into addresses, by way of additions */
} Fusion;

static const Cost multiply_add = {UNIT_INT_MUL, 1, 1}, plain_integer = {UNIT_INT, 1, 1};

static Width result_width(const Op *op) { return op->values[0].width; }
static bool is_sum(const Op *op) { return op->idiom == IDIOM_ADD || op->idiom == IDIOM_SUBTRACT; }
static bool is_logic(const Op *op) { return op->idiom == IDIOM_AND || op->idiom == IDIOM_OR; }

static bool is_comparison(const Op *op)
{
    return op->idiom == IDIOM_COMPARE || op->idiom == IDIOM_COMPARE_SMALL || op->idiom == IDIOM_FLOAT_COMPARE;
}

static bool adds_literal(const Fusion *f, const Op *op)
{
    return op->idiom == IDIOM_ADD &&
           (is_literal(f->decoder, op_uses(op)[0]) || is_literal(f->decoder, op_uses(op)[1]));
}

static uint64_t last_literal(const Fusion *f, const Op *op, uint64_t otherwise)
{
    Value last = op_uses(op)[op->insn.src_count - 1];
    return is_literal(f->decoder, last) ? constant_of(f->decoder, last)->value : otherwise;
}

/* NULL unless its one result is a register that nothing else writes. */
static const MentionList *readers_of(const Fusion *f, const Op *op)
{
    bool is_single = op->insn.dst_count == 1 && !op_guarded(op) && only_writer(f->uses, op->values[0]);
    return is_single ? &f->uses[op->values[0].index].readers : NULL;
}

static Op *source_op(const Fusion *f, const Op *op, unsigned index)
{
    const Mention *writer = only_writer(f->uses, op_uses(op)[index]);
    return writer ? writer->op : NULL;
}

/* An access has room for a literal offset, which the assembler moves there from anywhere in the sum. */
static void fold_offset(const Fusion *f, Op *op)
{
    const MentionList *readers = readers_of(f, op);
    if (!readers || op->idiom != IDIOM_ADD)
        return;
    LIST_EACH(reader, *readers) {
        const Value *next = reader->op->values;
        if (!is_address_in(reader->op, op->values[0]) &&
            !(reader->op->idiom == IDIOM_ADD && next->kind == VALUE_REGISTER &&
              set_has(f->addresses, next->index)))
            return;
    }
    set_add(f->addresses, op->values[0].index);
    if (adds_literal(f, op))
        make_free(op);
}

/* Whether `reader` has room for the work of `op`, whose result it reads. */
static bool takes_over(const Fusion *f, const Op *reader, const Op *op, bool is_private)
{
    bool is_open = !reader->fused && !is_free(reader), joins_sum = is_open && is_sum(reader);
    switch (op->idiom) {
    case IDIOM_MULTIPLY_WIDE:                                             /* IMAD.WIDE */
    case IDIOM_SIGN_EXTEND: return is_open && reader->idiom == IDIOM_ADD; /* LEA.HI.X.SX32 */
    case IDIOM_MULTIPLY: return joins_sum && is_private;                  /* IMAD */
    case IDIOM_SHIFT_LEFT:                                                /* LEA */
    case IDIOM_SHIFT_RIGHT:                                               /* LEA.HI */
        return is_open && reader->idiom == IDIOM_ADD && last_literal(f, op, 32) < 32;
    case IDIOM_ADD:
    case IDIOM_SUBTRACT: return joins_sum && is_private && !op->fused; /* IADD3 */
    case IDIOM_NEGATE: return is_sum(reader);
    case IDIOM_AND:
    case IDIOM_OR: return is_open && is_logic(reader) && is_private && !op->fused; /* LOP3 */
    case IDIOM_NOT: return is_logic(reader);
    case IDIOM_FLOAT_SIGN: return reader->idiom >= IDIOM_FLOAT;
    case IDIOM_FLOAT_MULTIPLY: return is_open && reader->idiom == IDIOM_FLOAT_ADD && is_private; /* FFMA */
    default: return false;
    }
}

/* From Turing until Hopper, an access to shared memory can scale its address by 4, 8 or 16. */
static bool scales_address(const Fusion *f, const Op *access, const Op *op)
{
    uint64_t capability = f->decoder->config->gpu_compute_capability;
    return op->idiom == IDIOM_SHIFT_LEFT && last_literal(f, op, 0) - 2 <= 2 && capability >= 75 &&
           capability < 90 && access->insn.flags & INSN_ACCESS && access->insn.memory.space == SPACE_SHARED;
}

static void take_over(Op *reader, const Op *op)
{
    if (op->idiom == IDIOM_MULTIPLY_WIDE)
        set_cost(reader, multiply_add);
    else if (op->idiom == IDIOM_MULTIPLY)
        set_cost(reader, (Cost){op->insn.unit, op->insn.slots, op->insn.depth});
    reader->fused |= op->idiom != IDIOM_NEGATE && op->idiom != IDIOM_NOT && op->idiom != IDIOM_FLOAT_SIGN;
}

/* Whether all the readers of `through`, which is `op` or an offset from it, take over its work. They do so
 * if `commit` is set. */
static bool offer(const Fusion *f, const Op *op, const Op *through, uint32_t block, bool commit,
                  unsigned depth)
{
    enum { MOST_OFFSETS = 4 };
    const MentionList *readers = readers_of(f, through);
    if (!readers || depth > MOST_OFFSETS)
        return false;
    bool all = true;
    LIST_EACH(reader, *readers) {
        bool is_private = readers->count == 1 && reader->block == block && readers_of(f, op)->count == 1;
        if (is_free(reader->op) && adds_literal(f, reader->op)) {
            all &= offer(f, op, reader->op, block, commit, depth + 1);
        } else if (!takes_over(f, reader->op, op, is_private)) {
            all &= scales_address(f, reader->op, op) && is_address_in(reader->op, through->values[0]);
        } else if (commit) {
            take_over(reader->op, op);
        }
    }
    return all;
}

static void merge_into_readers(const Fusion *f, Op *op, uint32_t block)
{
    bool vanishes = offer(f, op, op, block, false, 0);
    /* A wide product is cheaper to make again than to add. */
    if (vanishes || op->idiom == IDIOM_MULTIPLY_WIDE)
        offer(f, op, op, block, true, 0);
    if (vanishes)
        make_free(op);
}

static bool is_small_load(const Op *op, unsigned bytes)
{
    return op && op->insn.flags & INSN_LOAD && op->insn.memory.element_bytes <= bytes;
}

/* A load extends a small value to the whole register, and so does a mask. */
static bool is_extended(const Fusion *f, const Op *op, unsigned index)
{
    const Op *source = source_op(f, op, index);
    return !source || is_small_load(source, 2) || source->idiom == IDIOM_AND;
}

/* A comparison can combine its result with another predicate. */
static bool ends_comparison(const Fusion *f, const Op *op)
{
    for (unsigned index = op->insn.src_count; index-- > 0;) {
        Op *source = source_op(f, op, index);
        const MentionList *readers = source ? readers_of(f, source) : NULL;
        if (readers && readers->count == 1 && is_comparison(source) && !source->fused && !is_free(source))
            return source->fused = true;
    }
    return false;
}

/* A logical operation can also say whether its result is zero. */
static bool tests_logic(const Fusion *f, const Op *op)
{
    const Op *source = source_op(f, op, 0);
    unsigned relation = modifiers(op->insn.variant).mode;
    return source && is_logic(source) && result_width(source) == WIDTH_NARROW && !is_free(source) &&
           last_literal(f, op, 1) == 0 && (relation == EQUAL || relation == (LESS | GREATER));
}

static bool has_only_literals(const Fusion *f, const Op *op)
{
    for (unsigned index = 0; index < op->insn.src_count; index++)
        if (!is_literal(f->decoder, op_uses(op)[index]))
            return false;
    return op->insn.src_count;
}

/* Whether the op's work is done by what made its sources, or by nothing at all. */
static bool is_redundant(const Fusion *f, const Op *op)
{
    if (op->insn.dst_count != 1 || op_guarded(op))
        return false;
    if (op->idiom != IDIOM_NONE && has_only_literals(f, op))
        return true;
    bool is_predicate = result_width(op) == WIDTH_PREDICATE;
    const Op *first = op->insn.src_count ? source_op(f, op, 0) : NULL;
    switch (op->idiom) {
    case IDIOM_ZERO_EXTEND: return true;
    case IDIOM_NOT: return is_predicate;
    case IDIOM_EXTEND_SMALL: return is_small_load(first, 2);
    case IDIOM_AND:
        if (last_literal(f, op, 0) == UINT8_MAX && first &&
            (is_small_load(first, 1) || (first->idiom == IDIOM_EXTEND_SMALL && is_free(first))))
            return true;
        return is_predicate && ends_comparison(f, op);
    case IDIOM_OR: return is_predicate && ends_comparison(f, op);
    case IDIOM_COMPARE:
    case IDIOM_COMPARE_SMALL: return tests_logic(f, op);
    case IDIOM_FLOAT_SATURATE: return first && first->insn.unit == UNIT_FP32;
    default: return false;
    }
}

/* Until Hopper, any arithmetic can read a word of constant memory at a known address. */
static bool is_constant_operand(const Fusion *f, const Op *op)
{
    return f->decoder->config->gpu_compute_capability < 90 && op->insn.flags == INSN_LOAD &&
           op->insn.memory.space == SPACE_CONSTANT && is_literal(f->decoder, op_uses(op)[0]);
}

/* A divisor's reciprocal is worked out once, ahead of a loop or by an earlier division. */
static bool has_reciprocal(const Fusion *f, const Op *op, uint32_t block)
{
    Value divisor = op_uses(op)[1];
    if (divisor.kind != VALUE_REGISTER)
        return divisor.kind == VALUE_CONSTANT && f->spans[block].last;
    const Mention *writer = only_writer(f->uses, divisor);
    if (!writer)
        return false;
    LIST_EACH(reader, f->uses[divisor.index].readers)
        if (!afford(f->routine, 1) ||
            (reader->block == block && reader->op < op && reader->op->idiom == IDIOM_DIVIDE &&
             same_register(op_uses(reader->op)[1], divisor)))
            return true;
    return f->spans[block].last && !span_has(f->spans[block], writer->block);
}

static void simplify(const Fusion *f, Op *op, uint32_t block)
{
    enum { RECIPROCAL_SLOTS = 9, QUOTIENT_DEPTH = 8 };
    if (is_redundant(f, op) || is_constant_operand(f, op))
        make_free(op);
    else if (op->idiom == IDIOM_COMPARE_SMALL && is_extended(f, op, 0) && is_extended(f, op, 1))
        set_cost(op, plain_integer);
    else if (op->idiom == IDIOM_MULTIPLY_SMALL && is_extended(f, op, 0) && is_extended(f, op, 1))
        set_cost(op, multiply_add);
    else if (op->idiom == IDIOM_TO_FLOAT && f->decoder->config->gpu_compute_capability >= 86)
        set_cost(op, plain_integer); /* I2FP */
    else if (op->idiom == IDIOM_DIVIDE && op->insn.unit == UNIT_SFU && has_reciprocal(f, op, block))
        set_cost(op, (Cost){UNIT_INT, op->insn.slots - RECIPROCAL_SLOTS, QUOTIENT_DEPTH, .helpers = 3});
}

void fuse_routine(const Decoder *decoder, Routine *routine)
{
    Fusion f = {decoder, routine, find_uses(routine), find_loop_spans(routine), new_register_set(routine)};
    Block *blocks = routine->blocks.items;
    for (size_t block = routine->blocks.count; block-- > 0;)
        for (size_t position = blocks[block].ops.count; position-- > 0;)
            fold_offset(&f, &blocks[block].ops.items[position]);
    for (uint32_t block = 0; block < routine->blocks.count; block++) {
        LIST_EACH(op, blocks[block].ops) {
            if (!is_free(op))
                simplify(&f, op, block);
            if (!is_free(op) && op->idiom != IDIOM_NONE)
                merge_into_readers(&f, op, block);
        }
    }
    free_uses(routine, f.uses);
    free(f.spans);
    free(f.addresses);
}
