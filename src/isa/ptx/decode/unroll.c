/* Unrolls the short counted loops of one block, as the assembler does. That spreads the cost of the counters
 * and the branch over several trips, and lets their loads overlap. A loop becomes four blocks:
 *
 *   entry:    unless every lane has UNROLLED_TRIPS left, go to rest
 *   unrolled: that many trips; if every lane has as many more, go to unrolled
 *   leave:    lanes that have finished go past the loop
 *   rest:     the loop as it was
 *
 * No lane leaves within the unrolled trips, so a warp executes just the instructions that it would have. */
#include "isa/ptx/decode/uses.h"
#include "isa/ptx/ops/forms.h"
#include "isa/ptx/run/control.h"

#include <stdlib.h>

enum { MOST_SLOTS = 50, MOST_OPS = 4 * MOST_SLOTS, NEW_BLOCKS = 3 };

/* A value in a trip: what `base` held at the trip's start, plus `offset`. The base is a sink if unknown. */
typedef struct {
    Value base;
    uint64_t offset;
} Affine;

typedef struct {
    Decoder *decoder;
    Routine *routine;
    const Op *ops;
    unsigned count; /* without the branch, which follows */
    const IndexList *live_out;
} Loop;

/* The last op before `end` that writes the value, or NULL. */
static const Op *writer_before(const Loop *loop, const Op *end, Value value)
{
    for (const Op *op = end; op-- > loop->ops;)
        for (const Value *dst = op->values; dst < op_uses(op); dst++)
            if (same_register(*dst, value))
                return op;
    return NULL;
}

static const Op *branch_of(const Loop *loop) { return &loop->ops[loop->count]; }

static bool is_invariant(const Loop *loop, Value value)
{
    return value.kind != VALUE_FIXED && !writer_before(loop, branch_of(loop), value);
}

static Affine trace(const Loop *loop, const Op *reader, Value value)
{
    uint64_t offset = 0;
    for (const Op *op = reader; (op = writer_before(loop, op, value)); value = op_uses(op)[0]) {
        const Constant *step = op->idiom == IDIOM_ADD ? constant_of(loop->decoder, op_uses(op)[1]) : NULL;
        bool steps = step && step->kind == CONSTANT_LITERAL && modifiers(op->insn.variant).type != TYPE_S16 &&
                     modifiers(op->insn.variant).type != TYPE_U16;
        if (op_guarded(op) || (!steps && op->kind != OP_COPY))
            return (Affine){0};
        offset += steps ? step->value : 0;
    }
    return (Affine){value, offset};
}

/* What each trip adds to a register, or 0 if it is not a counter. */
static uint64_t step_of(const Loop *loop, Value value)
{
    Affine end = trace(loop, branch_of(loop), value);
    return same_register(end.base, value) ? end.offset : 0;
}

/* Makes the op that asks whether the loop has trips left. False if the loop is not counted. */
static bool make_test(const Loop *loop, Op *test)
{
    const Op *branch = branch_of(loop), *compare = writer_before(loop, branch, op_uses(branch)[0]);
    if (!compare || compare->idiom != IDIOM_COMPARE || op_value_count(compare) != 3 ||
        op_uses(compare)[0].width != WIDTH_NARROW)
        return false;
    bool swapped = is_invariant(loop, op_uses(compare)[0]);
    Value bound = op_uses(compare)[!swapped];
    Affine counter = trace(loop, compare, op_uses(compare)[swapped]);
    uint32_t step = (uint32_t)step_of(loop, counter.base);
    if (!step || !is_invariant(loop, bound))
        return false;

    Modifiers with = modifiers(compare->insn.variant);
    unsigned holds = branch->insn.flags & INSN_GUARD_NEGATED ? ~with.mode : with.mode;
    *test = *branch;
    test->insn.variant = (holds & (swapped ? GREATER : LESS) ? TRIPS_IF_LESS : 0) |
                         (holds & (swapped ? LESS : GREATER) ? TRIPS_IF_GREATER : 0) |
                         (holds & EQUAL ? TRIPS_IF_EQUAL : 0) |
                         (type_is_signed(with.type) ? TRIPS_SIGNED : 0);
    Value values[] = {counter.base, bound,
                      decoder_constant(loop->decoder, (Constant){.value = (uint32_t)counter.offset}),
                      decoder_constant(loop->decoder, (Constant){.value = step}), op_uses(branch)[0]};
    test->values = arena_copy(&loop->decoder->scratch, values, COUNT_OF(values), sizeof(Value));
    test->insn.src_count = COUNT_OF(values) - 1;
    return true;
}

static bool is_short_loop(const PtxFunction *function, const Block *block, uint32_t index)
{
    const Op *branch = last_op(block);
    if (!branch || branch->kind != OP_JUMP || branch->target != index || !op_guarded(branch) ||
        block->ops.count > MOST_OPS || function->instructions[block->first_written].stays_rolled)
        return false;
    unsigned slots = 0;
    LIST_EACH(op, block->ops) {
        if (op->polls || op->kind == OP_CALL || op->insn.flags & (INSN_CONVERGENT | INSN_SERVICE))
            return false;
        slots += op->insn.slots;
    }
    return slots <= MOST_SLOTS;
}

static bool is_linear_in_sources(const Loop *loop, const Op *op)
{
    switch (op->idiom) {
    case IDIOM_ADD:
    case IDIOM_SUBTRACT:
    case IDIOM_SIGN_EXTEND:
    case IDIOM_ZERO_EXTEND: return true;
    case IDIOM_MULTIPLY:
    case IDIOM_MULTIPLY_ADD:
    case IDIOM_MULTIPLY_WIDE:
    case IDIOM_SHIFT_LEFT: return is_literal(loop->decoder, op_uses(op)[1]);
    default: return op->kind == OP_COPY;
    }
}

/* Finds the ops that one copy can do for all: their results differ by a literal from trip to trip, and are
 * needed only in addresses, which have room for it. */
static void find_shared_ops(const Loop *loop, bool *shared)
{
    for (unsigned index = 0; index < loop->count; index++) {
        const Op *op = &loop->ops[index];
        shared[index] = is_linear_in_sources(loop, op) && !op_guarded(op);
        for (const Value *use = op_uses(op); use < op_uses(op) + op->insn.src_count && shared[index]; use++) {
            const Op *writer = writer_before(loop, op, *use);
            shared[index] =
                writer ? shared[writer - loop->ops] : is_invariant(loop, *use) || step_of(loop, *use);
        }
    }
    bool is_needed[MOST_OPS] = {0};
    const Op *compare = writer_before(loop, branch_of(loop), op_uses(branch_of(loop))[0]);
    for (const Op *op = loop->ops; op < branch_of(loop); op++) {
        for (const Value *use = op_uses(op); use < op_uses(op) + op->insn.src_count; use++) {
            const Op *writer = writer_before(loop, op, *use);
            writer = writer ? writer : writer_before(loop, branch_of(loop), *use);
            if (writer && !shared[op - loop->ops] && op != compare && !is_address_in(op, *use))
                is_needed[writer - loop->ops] = true;
        }
    }
    for (unsigned index = 0; index < loop->count; index++)
        shared[index] &= !is_needed[index];
}

static bool is_written_under_guard(const Loop *loop, Value value)
{
    for (const Op *op = branch_of(loop); (op = writer_before(loop, op, value));)
        if (op_guarded(op))
            return true;
    return false;
}

static bool outlasts_trip(const Loop *loop, Value value)
{
    LIST_EACH(reg, *loop->live_out)
        if (*reg == value.index)
            return true;
    return same_register(value, op_uses(branch_of(loop))[0]);
}

/* Where an op of this trip finds a source, given the copies of the ops so far. */
static Value renamed(const Loop *loop, const Op *copies, unsigned trip, const Op *reader, Value value)
{
    const Op *writer = writer_before(loop, reader, value);
    if (!writer && trip) {
        writer = writer_before(loop, branch_of(loop), value);
        trip--;
    }
    for (unsigned index = 0; writer && index < writer->insn.dst_count; index++)
        if (same_register(writer->values[index], value))
            return copies[(size_t)trip * loop->count + (size_t)(writer - loop->ops)].values[index];
    return value;
}

/* Trips write registers of their own, so that the scheduler can interleave them. */
static void copy_trip(const Loop *loop, const bool *shared, unsigned trip, Op *copies)
{
    Routine *routine = loop->routine;
    bool is_last = trip == UNROLLED_TRIPS - 1;
    for (const Op *op = loop->ops; op < branch_of(loop); op++) {
        Op copy = *op;
        copy.values = arena_copy(&loop->decoder->scratch, op->values, op_value_count(op), sizeof(Value));
        for (Value *use = op_uses(&copy); use < op_uses(&copy) + op_use_count(op); use++)
            *use = renamed(loop, copies, trip, op, *use);
        bool is_counter = op->insn.dst_count == 1 && step_of(loop, op->values[0]);
        for (Value *dst = copy.values; dst < op_uses(&copy); dst++) {
            if (dst->kind != VALUE_REGISTER || (is_last && outlasts_trip(loop, *dst)) ||
                is_written_under_guard(loop, *dst))
                continue;
            Register fresh = routine->registers.items[dst->index];
            dst->index = (uint32_t)routine->registers.count;
            LIST_PUSH(routine->registers, fresh);
        }
        if (shared[op - loop->ops] && (is_counter ? !is_last : trip > 0))
            make_free(&copy);
        copies[(size_t)trip * loop->count + (size_t)(op - loop->ops)] = copy;
    }
}

static Block block_ending_in(Block block, Op jump, uint32_t target, uint32_t next)
{
    jump.target = target;
    LIST_PUSH(block.ops, jump);
    LIST_PUSH(block.successors, target);
    LIST_PUSH(block.successors, next);
    return block;
}

/* Makes the blocks that go ahead of the loop's own, from number `first` on. */
static void unroll(const Loop *loop, const Block *original, Op test, uint32_t first, Block *blocks)
{
    Arena *scratch = &loop->decoder->scratch;
    uint32_t rest = first + NEW_BLOCKS;
    Op entry = test, leave = *branch_of(loop);
    entry.values = arena_copy(scratch, test.values, test.insn.src_count, sizeof(Value));
    entry.insn.exec = exec_branch_unless_trips_left;
    entry.insn.flags &= ~(INSN_GUARDED | INSN_GUARD_NEGATED);
    add_helpers(&entry, 1); /* its comparison */
    blocks[0] = block_ending_in((Block){0}, entry, rest, first + 1);

    Block unrolled = {.first_written = original->first_written,
                      .written_count = original->written_count,
                      .copies = UNROLLED_TRIPS};
    bool shared[MOST_OPS];
    find_shared_ops(loop, shared);
    unrolled.ops.count = unrolled.ops.capacity = (size_t)UNROLLED_TRIPS * loop->count;
    unrolled.ops.items = allocate(unrolled.ops.count, sizeof(Op));
    for (unsigned trip = 0; trip < UNROLLED_TRIPS; trip++)
        copy_trip(loop, shared, trip, unrolled.ops.items);
    test.insn.exec = exec_branch_if_trips_left;
    blocks[1] = block_ending_in(unrolled, test, first + 1, first + 2);

    leave.values = arena_copy(scratch, leave.values, 1, sizeof(Value));
    leave.insn.flags ^= INSN_GUARD_NEGATED;
    blocks[2] = block_ending_in((Block){0}, leave, rest + 1, rest);
}

/* A jump into an unrolled loop goes to its entry, unless it is the loop's own. */
static void renumber(Block *block, uint32_t index, const uint32_t *starts)
{
    uint32_t own = starts[index + 1] - 1;
    LIST_EACH(successor, block->successors)
        *successor = *successor == index ? own : starts[*successor];
    Op *jump = last_op(block);
    if (jump && jump->kind == OP_JUMP)
        jump->target = jump->target == index ? own : starts[jump->target];
}

bool unroll_loops(Decoder *decoder, Routine *routine)
{
    uint32_t count = (uint32_t)routine->blocks.count, *starts = allocate(count + 1, sizeof *starts);
    Liveness liveness = find_liveness(routine);
    Block *old = routine->blocks.items;
    routine->blocks = (__typeof__(routine->blocks)){0};
    for (uint32_t index = 0; index < count; index++) {
        Loop loop = {decoder, routine, old[index].ops.items, (unsigned)old[index].ops.count - 1,
                     &liveness.out[index]};
        Op test;
        if (is_short_loop(routine->function, &old[index], index) && make_test(&loop, &test) &&
            afford(routine, UNROLLED_TRIPS * (loop.count + loop.live_out->count) * loop.count)) {
            LIST_RESERVE(routine->blocks, starts[index] + NEW_BLOCKS);
            unroll(&loop, &old[index], test, starts[index], &routine->blocks.items[starts[index]]);
            routine->blocks.count += NEW_BLOCKS;
        }
        LIST_PUSH(routine->blocks, old[index]);
        starts[index + 1] = (uint32_t)routine->blocks.count;
    }
    for (uint32_t index = 0; index < count; index++)
        renumber(&routine->blocks.items[starts[index + 1] - 1], index, starts);
    free_lists(liveness.in, count);
    free_lists(liveness.out, count);
    free(old);
    free(starts);
    return routine->blocks.count > count;
}
