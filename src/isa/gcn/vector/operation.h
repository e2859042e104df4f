/* A vector instruction as it runs: its body's loop, and the stages that stand between that and the registers.
 * Most instructions need few stages or none, and have an execute function that knows only those. */
#pragma once

#include "isa/gcn/lower.h"
#include "isa/gcn/vector/body.h"

#include <string.h>

enum {
    /* Of a source, in order. */
    STAGE_SPREAD = 1 << 0,      /* a scalar becomes a row */
    STAGE_SHUFFLE = 1 << 1,     /* DPP */
    STAGE_SELECT = 1 << 2,      /* a byte or a half, extended */
    STAGE_PICK_HALVES = 1 << 3, /* op_sel of a dot product */
    STAGE_SIGNS = 1 << 4,       /* abs and neg */
    STAGE_WIDEN = 1 << 5,       /* from half precision */

    STAGE_MASK_IN = 1 << 6,
    STAGE_MASK_OUT = 1 << 7,

    /* Of the result, in order. */
    STAGE_NANS = 1 << 8,
    STAGE_OMOD = 1 << 9,
    STAGE_CLAMP = 1 << 10,  /* a float, or a 16-bit integer */
    STAGE_NARROW = 1 << 11, /* to half precision */
    STAGE_PLACE = 1 << 12,  /* in a byte or a half of its register */

    STAGE_INDEX = 1 << 13, /* v_movrel */
    /* Not asked for, but done when MODE differs from USUAL_MODE: flushing, directed rounding, indexing. */
    STAGE_MODE = 1 << 14,
};

enum {
    USUAL_MODE = MODE_KEEP_SUBNORMAL_INPUTS_32 | MODE_KEEP_SUBNORMAL_RESULTS_32 |
                 MODE_KEEP_SUBNORMAL_INPUTS_64 | MODE_KEEP_SUBNORMAL_RESULTS_64,
    DIRECT_STAGES = STAGE_SPREAD | STAGE_SIGNS | STAGE_MASK_IN | STAGE_MASK_OUT | STAGE_NANS,
    MAX_SOURCES = 3,
    MAX_WORDS = 4, /* of an operand */
};

typedef struct {
    uint32_t offset;
    uint8_t pool, words, stages;
    uint8_t unflushed_by; /* the bit of MODE without which its subnormals are zero; none for an integer */
} Source;

typedef struct {
    uint32_t keep, flip; /* of the word with its sign */
    uint8_t shift, bits; /* of the selected part */
    uint8_t high_shift;  /* of the second half picked */
    bool is_signed;
    uint8_t type; /* an OperandType */
    bool is_vgpr;
} SourceModifiers;

typedef struct {
    LaneMask enabled, sourced; /* by the row and bank masks; the lanes that have one to read from */
    bool reads_zero;           /* for a lane that is missing or idle, or else the reader is not written */
    uint8_t from[WAVE_LANES];
} Shuffle;

/* Ordered so that a plain instruction reads one line of the host's cache. */
typedef struct {
    RowLoop loop;
    uint32_t heeded_mode; /* the bits of MODE that matter to it */
    uint32_t offset;      /* of its result */
    uint16_t stages;      /* with those of its sources */
    uint8_t words;        /* of its result */
    bool inverts_mask, writes_exec;
    uint8_t unflushed_by;
    uint8_t rounded_by; /* a field of MODE */
    uint8_t type;
    Source sources[MAX_SOURCES];
    Operand mask_in, mask_out;

    ExecFn staged; /* its execute function with every stage that it needs */
    SourceModifiers modifiers[MAX_SOURCES];
    uint8_t nan_sources; /* a mask of those whose NaNs a result can take */
    uint8_t omod;
    uint8_t shift, bits, unused; /* its place, and an SdwaUnused for the rest */
    bool is_vgpr, accumulates;   /* the third source is the result's register */
    uint16_t rules, vgprs;
    const Shuffle *shuffle;
} Operation;

ALWAYS_INLINE uint32_t *register_rows(const Exec *x, uint32_t offset)
{
    return (uint32_t *)(x->pools[POOL_REGISTERS] + offset);
}

ALWAYS_INLINE LaneMask read_lane_mask(const Exec *x, Operand mask)
{
    LaneMask bits;
    memcpy(&bits, scalar_words(x, mask), sizeof bits);
    return bits;
}

/* Idle lanes get zero. */
ALWAYS_INLINE void write_lane_mask(Exec *x, const Operation *op, LaneMask flags, LaneMask active)
{
    LaneMask bits = (flags ^ -(LaneMask)op->inverts_mask) & active;
    memcpy(scalar_words(x, op->mask_out), &bits, sizeof bits);
    if (op->writes_exec)
        x->warp->active = bits;
}

/* Insn.details is an Operation, or for a packed instruction two: of its low and of its high element. */
ExecFn operation_runner(const Operation *operation, VectorWidth width);
ExecFn packed_runner(VectorWidth width);

/* NULL, with an error, if the control means nothing on this processor. */
const Shuffle *lower_dpp(Lowering *lowering, const Instruction *instruction);

/* Gives the timing model the rows that an instruction names. With `reads_result`, those are sources too. */
void list_rows(Lowering *lowering, const Instruction *instruction, Insn *in, bool reads_result);

/* False if it is not one of the instructions that reach single lanes, swap registers or do nothing. */
bool lower_lane_move(Lowering *lowering, const Instruction *instruction, Insn *in);

bool lower_matrix_product(Lowering *lowering, const Instruction *instruction, Insn *in);
