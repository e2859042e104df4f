/* Joins a block's accesses to neighbouring words of shared memory into one of 8 or 16 bytes, where the
 * address is sure to be aligned for that. */
#include "exec/access.h"
#include "exec/transfer.h"
#include "isa/ptx/decode/flow.h"

#include <stdlib.h>

enum {
    VECTOR_BYTES = 16,
    MOST_ELEMENTS = VECTOR_BYTES / 4,
    REACH_OPS = 128, /* bounds the work, which is quadratic */
};

/* A value is `remainder` more than a multiple of `modulus`, a power of two. That is 0 until it has a value.
 */
typedef struct {
    uint8_t modulus, remainder;
} Residue;

static const Residue any_value = {1, 0};

/* Of `remainder` plus multiples of each of the bits in `steps`. */
static Residue residue(uint64_t steps, uint64_t remainder)
{
    unsigned modulus = 1U << lowest_bit(steps | VECTOR_BYTES);
    return (Residue){modulus, remainder % modulus};
}

static Residue residue_of(const Decoder *decoder, const Residue *residues, Value value)
{
    if (value.kind == VALUE_REGISTER)
        return residues[value.index];
    return is_literal(decoder, value) ? residue(0, constant_of(decoder, value)->value) : any_value;
}

static Residue sum(Residue a, Residue b) { return residue(a.modulus | b.modulus, a.remainder + b.remainder); }

static Residue product(Residue a, Residue b)
{
    return residue(a.modulus * b.modulus | a.modulus * b.remainder | b.modulus * a.remainder,
                   (uint64_t)a.remainder * b.remainder);
}

static Residue result_residue(const Decoder *decoder, const Residue *residues, const Op *op)
{
    Residue in[3] = {any_value, any_value, any_value};
    for (unsigned index = 0; index < op->insn.src_count && index < COUNT_OF(in); index++)
        if (!(in[index] = residue_of(decoder, residues, op_uses(op)[index])).modulus)
            return in[index];
    if (op->kind == OP_COPY)
        return in[0];
    switch (op->idiom) {
    case IDIOM_SIGN_EXTEND:
    case IDIOM_ZERO_EXTEND: return in[0];
    case IDIOM_ADD: return sum(in[0], in[1]);
    case IDIOM_SUBTRACT: return sum(in[0], residue(in[1].modulus, -(uint64_t)in[1].remainder));
    case IDIOM_MULTIPLY:
    case IDIOM_MULTIPLY_WIDE: return product(in[0], in[1]);
    case IDIOM_MULTIPLY_ADD: return sum(product(in[0], in[1]), in[2]);
    case IDIOM_AND:
        return residue((in[0].remainder | -in[0].modulus) & (in[1].remainder | -in[1].modulus), 0);
    case IDIOM_OR: return residue(in[0].remainder | in[0].modulus | in[1].remainder | in[1].modulus, 0);
    case IDIOM_SHIFT_LEFT: {
        const Constant *amount = constant_of(decoder, op_uses(op)[1]);
        bool is_known = amount && amount->kind == CONSTANT_LITERAL && amount->value < 64;
        return is_known ? product(in[0], residue(0, bit((unsigned)amount->value))) : any_value;
    }
    default: return any_value;
    }
}

/* Returns whether `known` had to change in order to cover `other` too. */
static bool widen(Residue *known, Residue other)
{
    Residue before = *known;
    if (other.modulus)
        *known = before.modulus
                     ? residue(before.modulus | other.modulus | (before.remainder ^ other.remainder),
                               other.remainder)
                     : other;
    return known->modulus != before.modulus;
}

/* By register, over all its writes. */
static Residue *find_residues(const Decoder *decoder, const Routine *routine)
{
    Residue *residues = allocate(routine->registers.count, sizeof *residues);
    Liveness liveness = find_liveness(routine);
    LIST_EACH(reg, liveness.in[0])
        residues[*reg] = any_value;
    free_liveness(&liveness);
    for (bool changed = true; changed && afford_round(routine);) {
        changed = false;
        LIST_EACH(block, routine->blocks)
            LIST_EACH(op, block->ops)
                for (const Value *dst = op->values; dst < op_uses(op); dst++)
                    if (dst->kind == VALUE_REGISTER)
                        changed |= widen(&residues[dst->index], result_residue(decoder, residues, op));
    }
    return residues;
}

static bool is_candidate(const Op *op)
{
    const Insn *in = &op->insn;
    return (in->flags == INSN_LOAD || in->flags == INSN_STORE) && in->memory.space == SPACE_SHARED &&
           in->memory.element_bytes >= 4 && op_value_count(op) == in->memory.elements + 1U;
}

static Value *data_of(const Op *op) { return op->values + (op->insn.flags == INSN_STORE); }

/* A literal address counts as an offset from nothing. */
static int64_t offset_of(const Decoder *decoder, const Op *op)
{
    const Constant *base = constant_of(decoder, op_uses(op)[0]);
    return (int64_t)op->insn.memory.offset +
           (base && base->kind == CONSTANT_LITERAL ? (int32_t)base->value : 0);
}

static bool is_alike(const Decoder *decoder, const Op *a, const Op *b)
{
    Value first = op_uses(a)[0];
    if (!is_candidate(b) || a->insn.flags != b->insn.flags ||
        a->insn.memory.element_bytes != b->insn.memory.element_bytes)
        return false;
    Value second = op_uses(b)[0];
    const Constant *one = constant_of(decoder, first), *other = constant_of(decoder, second);
    return (one && other && one->kind == CONSTANT_LITERAL && other->kind == CONSTANT_LITERAL) ||
           (first.kind == second.kind && first.index == second.index);
}

static bool writes_any_of(const Op *writer, const Op *op)
{
    for (const Value *dst = writer->values; dst < op_uses(writer); dst++)
        for (unsigned index = 0; index < op_value_count(op); index++)
            if (same_register(*dst, op->values[index]))
                return true;
    return false;
}

static bool can_pass(const Op *access, const Op *other)
{
    const Insn *in = &other->insn;
    bool may_be_shared =
        in->flags & INSN_ACCESS &&
        (in->memory.space == SPACE_SHARED || in->memory.space == SPACE_GENERIC || in->flags & INSN_COPIES);
    bool both_read = access->insn.flags == INSN_LOAD && (in->flags & ~INSN_GUARDED) == INSN_LOAD;
    return !(in->flags & (INSN_ORDERED | INSN_CONVERGENT)) && (!may_be_shared || both_read) &&
           !writes_any_of(access, other) && !writes_any_of(other, access);
}

typedef struct {
    Op *members[MOST_ELEMENTS]; /* in the block's order */
    unsigned count;
    int64_t start;
    unsigned bytes;
} Vector;

/* Looks from `first` on for accesses that cover the vector exactly. */
static bool gather(const Decoder *decoder, Op *first, const Op *end, Vector *vector)
{
    uint64_t missing = low_bits(vector->bytes);
    for (Op *op = first; op < end && missing; op++) {
        if (!is_alike(decoder, first, op))
            continue;
        uint64_t at = (uint64_t)(offset_of(decoder, op) - vector->start), bytes = access_bytes(&op->insn);
        if (at >= vector->bytes || at % bytes || low_bits((unsigned)bytes) << at & ~missing)
            continue;
        missing &= ~(low_bits((unsigned)bytes) << at);
        vector->members[vector->count++] = op;
    }
    return !missing && vector->count > 1;
}

/* Loads move up to the first, and stores down to the last. */
static Op *meeting_place(const Vector *vector)
{
    return vector->members[vector->members[0]->insn.flags == INSN_LOAD ? 0 : vector->count - 1];
}

static bool can_meet(const Vector *vector)
{
    const Op *place = meeting_place(vector);
    for (unsigned index = 0; index < vector->count; index++) {
        const Op *member = vector->members[index];
        for (const Op *other = member; other != place;) {
            other += member < place ? 1 : -1;
            bool is_fellow_store = false;
            for (unsigned later = index + 1; later < vector->count; later++)
                is_fellow_store |= other == vector->members[later];
            if (!is_fellow_store && !can_pass(member, other))
                return false;
        }
    }
    return true;
}

/* Leaves the other members as ops that do nothing. */
static void join(Decoder *decoder, const Vector *vector)
{
    Op *place = meeting_place(vector), joined = *place;
    MemoryOp *memory = &joined.insn.memory;
    bool is_load = joined.insn.flags == INSN_LOAD;
    memory->elements = (uint8_t)(vector->bytes / memory->element_bytes);
    memory->offset = (int32_t)(memory->offset + vector->start - offset_of(decoder, place));
    joined.insn.dst_count = is_load ? memory->elements : 0;
    joined.insn.src_count = is_load ? 1 : 1 + memory->elements;
    joined.values = arena_allocate(&decoder->scratch, memory->elements + 1U, sizeof(Value));
    op_uses(&joined)[0] = op_uses(place)[0];
    for (unsigned index = 0; index < vector->count; index++) {
        Op *member = vector->members[index];
        int64_t first = (offset_of(decoder, member) - vector->start) / memory->element_bytes;
        for (unsigned element = 0; element < member->insn.memory.elements; element++)
            data_of(&joined)[first + element] = data_of(member)[element];
        member->insn = (Insn){0};
    }
    *place = joined;
}

static void vectorise_block(Decoder *decoder, const Residue *residues, OpList *ops)
{
    LIST_EACH(op, *ops) {
        const Op *end = op + min_u64(REACH_OPS, (uint64_t)(ops->items + ops->count - op));
        for (unsigned bytes = VECTOR_BYTES; bytes >= 8 && is_candidate(op); bytes /= 2) {
            Residue base = residue_of(decoder, residues, op_uses(op)[0]);
            int64_t misalignment = (base.remainder + (int64_t)op->insn.memory.offset) & (bytes - 1);
            Vector vector = {.start = offset_of(decoder, op) - misalignment, .bytes = bytes};
            if (base.modulus >= bytes && gather(decoder, op, end, &vector) && can_meet(&vector))
                join(decoder, &vector);
        }
    }
    size_t kept = 0;
    LIST_EACH(op, *ops)
        if (op->insn.exec)
            ops->items[kept++] = *op;
    ops->count = kept;
}

void vectorise_routine(Decoder *decoder, Routine *routine)
{
    if (!decoder->shared_bytes && !decoder->dynamic_shared_align)
        return;
    Residue *residues = find_residues(decoder, routine);
    LIST_EACH(block, routine->blocks)
        vectorise_block(decoder, residues, &block->ops);
    free(residues);
}
