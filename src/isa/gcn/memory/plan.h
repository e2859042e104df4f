/* An access runs in two steps. Its own execute function works out the lanes' addresses, which is where the
 * families differ. Then an inner instruction, which knows only the data, moves them. */
#pragma once

#include "exec/access.h"
#include "exec/gather.h"
#include "isa/gcn/lower.h"

/* The start of each family's details. */
typedef struct {
    Insn move;
    int32_t offset;
    Operand address;      /* the first vector register of the address */
    Operand base, scalar; /* a scalar address or a descriptor, and a scalar offset */
} Plan;

/* Makes zeroed details of `size` bytes for `in`. They start with a Plan, which has the offset. */
void *plan_create(Lowering *lowering, const Instruction *instruction, Insn *in, size_t size);

/* Makes the inner instruction that moves all of an access's data. `data` is NULL for a load. */
void plan_move(Lowering *lowering, const Instruction *instruction, const Field *data, Space space,
               Insn *move);

/* The same for one of `parts` equal parts of a move. */
Insn part_of_move(Lowering *lowering, const Insn *move, unsigned part, unsigned parts);

ALWAYS_INLINE void run_move(Exec *x, const Insn *move) { move->exec(x, move); }

/* Runs a move for the lanes in `inside`, whose addresses are in x->access. The others are out of range. */
void move_inside(Exec *x, const Insn *move, LaneMask inside);

ALWAYS_INLINE uint32_t scalar_word(const Exec *x, Operand operand)
{
    return (uint32_t)read_element(scalar_words(x, operand), 4, false);
}

ALWAYS_INLINE uint64_t scalar_pair(const Exec *x, Operand operand)
{
    return read_element(scalar_words(x, operand), 8, false);
}

/* As gather_addresses, when every lane has the same one. */
ALWAYS_INLINE void gather_one_address(Exec *x, Address address)
{
    for (unsigned lane = 0; lane < WAVE_LANES; lane++)
        x->access.address[lane] = address;
    x->access.spread = 0;
    x->access.contiguous = false;
}

/* `width` bits from bit `first` on, of a descriptor or an offset. */
ALWAYS_INLINE uint32_t bits_of(uint32_t word, unsigned first, unsigned width)
{
    return word >> first & (uint32_t)low_bits(width);
}

AtomicFn gcn_atomic_operation(AtomicOp operation, OperandType type, Space space);

bool lower_scalar_access(Lowering *lowering, const Instruction *instruction, Insn *in);
bool lower_shared_access(Lowering *lowering, const Instruction *instruction, Insn *in);
bool lower_grid_barrier(Lowering *lowering, const Instruction *instruction, Insn *in);
bool lower_permute(Lowering *lowering, const Instruction *instruction, Insn *in);
bool lower_flat_access(Lowering *lowering, const Instruction *instruction, Insn *in);
bool lower_buffer_access(Lowering *lowering, const Instruction *instruction, Insn *in);
bool lower_image_access(Lowering *lowering, const Instruction *instruction, Insn *in);
