/* From a kernel's words to static instructions: one for each control-flow instruction, followed by one for
 * each bundle or fetch of its clause. So a clause is entered and left by falling through. */
#pragma once

#include "base/arena.h"
#include "exec/lanes.h"
#include "isa/evergreen/wave.h"

/* Clause and jump addresses count these. */
typedef struct {
    uint32_t low, high;
} Words;

static inline uint32_t field(uint32_t word, unsigned first, unsigned count)
{
    return word >> first & (uint32_t)low_bits(count);
}

/* A window of 16 or 32 constants that a clause locks in the constant cache. */
typedef struct {
    uint8_t buffer, mode, line, index_mode;
} CacheLock;

/* It lies within the kernel. */
typedef struct {
    const Words *words;
    uint32_t address, count; /* both in Words */
    CacheLock locks[4];
} Clause;

/* A row of the launch that holds one value in every lane. */
typedef struct {
    bool is_parameter; /* `value` is then a byte offset in constant buffer 0 */
    uint32_t value;
} ConstantRow;

typedef struct {
    Arena *arena; /* lives as long as the kernel */
    Error *error;
    const Config *config;
    VectorWidth width;
    const char *file;
    uint32_t gprs; /* a work-item's; all of them have rows */
    uint32_t rows;
    uint32_t queue_rows;  /* the first of 2 * LDS_QUEUE_DEPTH, or 0 until they are needed */
    uint32_t return_rows; /* likewise, of what atomics return */
    uint32_t temporary_rows, lds_operand_rows; /* likewise, of clause temporaries and of copies for the LDS */
    uint32_t scratch_bytes;                    /* a work-item's: as far as any instruction can reach */
    LIST(Insn) code;
    LIST(InsnOrigin) origins;
    LIST(WrittenInsn) written;
    LIST(ConstantRow) constants;
    struct splay_tree_s *constant_indices;
} Lowering;

/* Appends an instruction of weight 1 and 1 slot, which is valid until the next is appended. */
Insn *emit_insn(Lowering *lowering, const char *mnemonic, uint32_t address, UnitClass unit, uint32_t flags,
                ExecFn exec);

/* Counts an opcode in the histograms whenever the last instruction executes. */
void count_as(Lowering *lowering, const char *opcode, UnitClass unit);

Operand constant_operand(Lowering *lowering, uint32_t value);
Operand parameter_operand(Lowering *lowering, uint32_t byte_offset); /* 0 beyond the buffer */

/* Gives the wavefront more rows, and returns the first. */
unsigned reserve_rows(Lowering *lowering, unsigned count);

/* Each of these fails with the instruction's name and address if it is undefined, malformed or only for
 * graphics. A listing prints any bits at all. */

/* alu/. Sets `*updates_mask` if the clause can change Wave.staying. */
bool lower_alu_clause(Lowering *lowering, const Clause *clause, bool *updates_mask);
void print_alu_clause(FILE *out, const Clause *clause);

/* memory/. An export is a control-flow instruction with an opcode from 64 up, such as MEM_RAT. */
bool lower_fetch_clause(Lowering *lowering, const Clause *clause);
void print_fetch_clause(FILE *out, const Clause *clause);
bool lower_global_share_clause(Lowering *lowering, const Clause *clause);
void print_global_share_clause(FILE *out, const Clause *clause);
bool lower_export(Lowering *lowering, const char *name, Words words, uint32_t address);
void print_export(FILE *out, Words words); /* what follows its name */
