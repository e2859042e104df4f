/* From a machine instruction to a static one. */
#pragma once

#include "base/arena.h"
#include "exec/lanes.h"
#include "isa/gcn/decode/instruction.h"
#include "isa/gcn/wave.h"

typedef struct {
    Processor processor;
    const Config *config;
    const Kernel *kernel; /* whose instructions have their places, but are not all lowered */
    VectorWidth vector_width;
    Arena *arena; /* lives as long as the kernel */
    Error *error;
    unsigned vgprs, agprs;
    Address address; /* of the instruction in hand */
    LIST(uint64_t) constants;
} Lowering;

/* Where a field's register number `word` is, or its constant's word. A register that the kernel lacks has
 * been refused before. Vector registers are rows; anything else is for scalar_words(). */
Operand lower_field(Lowering *lowering, const Field *field, unsigned word);
Operand lower_sgpr(unsigned number);
Operand lower_constant(Lowering *lowering, uint64_t value);

/* Copies the operands into the kernel. */
void lower_operands(Lowering *lowering, Insn *in, const Operand *dst, unsigned dst_count, const Operand *src,
                    unsigned src_count);

/* Checks the operands, and hands the instruction to one of the three below. */
bool lower_instruction(Lowering *lowering, const Instruction *instruction, Insn *in);

/* Each is given an Insn with its opcode's unit and flags, one slot and its place. It sets the execute
 * function and the operands. A failure refuses the kernel, or in a function that it may never call, faults
 * there. */
bool lower_scalar(Lowering *lowering, const Instruction *instruction, Insn *in);
bool lower_vector(Lowering *lowering, const Instruction *instruction, Insn *in);
bool lower_access(Lowering *lowering, const Instruction *instruction, Insn *in);
