/* A wavefront's state. Its rows hold the scalar registers, one word each and in the order of their numbers in
 * an instruction; then the vector registers, a row each; then the accumulation registers. So a 64-bit vector
 * operand is two rows, of low and of high words. EXEC is the warp's mask of active lanes. */
#pragma once

#include "exec/warp.h"

enum { WAVE_LANES = 64, ROW_BYTES = WAVE_LANES * sizeof(uint32_t), SCALAR_ROWS = 2 };

/* The numbers of scalar operands. SCC is kept, as 0 or 1, in a word that no instruction can name. */
enum {
    SGPR_FLAT_SCRATCH = 102,
    SGPR_XNACK_MASK = 104,
    SGPR_VCC = 106,
    SGPR_M0 = 124,
    SGPR_SCC_WORD = 125,
    SGPR_EXEC = 126,
    SGPR_COUNT = 128,
    SOURCE_SHARED_BASE = 235,
    SOURCE_SHARED_LIMIT,
    SOURCE_PRIVATE_BASE,
    SOURCE_PRIVATE_LIMIT,
    SOURCE_VCCZ = 251,
    SOURCE_EXECZ,
    SOURCE_SCC,
};

/* Fields of the MODE register. Those for double precision hold for half precision too. */
enum {
    MODE_ROUND_32 = 3 << 0,
    MODE_ROUND_64 = 3 << 2,
    MODE_KEEP_SUBNORMAL_INPUTS_32 = 1 << 4,
    MODE_KEEP_SUBNORMAL_RESULTS_32 = 1 << 5,
    MODE_KEEP_SUBNORMAL_INPUTS_64 = 1 << 6,
    MODE_KEEP_SUBNORMAL_RESULTS_64 = 1 << 7,
    MODE_DX10_CLAMP = 1 << 8,
    MODE_IEEE = 1 << 9,
    MODE_FP16_OVERFLOW = 1 << 23,
    MODE_GPR_INDEX = 1 << 27,
};

/* What the front end keeps in Warp.divergence. */
typedef struct {
    uint32_t mode;
    uint32_t grid_round; /* of the barrier over the grid, in which it arrived */
    bool waits_for_grid;
} Wave;

ALWAYS_INLINE Wave *wave_of(const Exec *x) { return (Wave *)x->warp->divergence; }
ALWAYS_INLINE uint32_t *wave_sgprs(const Exec *x) { return (uint32_t *)x->pools[POOL_REGISTERS]; }

/* The words of a scalar operand: registers, EXEC or a constant. */
ALWAYS_INLINE void *scalar_words(const Exec *x, Operand operand)
{
    return x->pools[operand.pool] + operand.offset;
}
