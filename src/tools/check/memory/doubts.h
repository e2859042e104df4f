/* Follows the bits of a warp's registers that came from memory which nothing had written.
 *
 * It knows no opcode. It tries each instruction on copies of the warp, with several values in those bits, and
 * whatever then differs is in doubt too. So a mask, a select or a false condition ends a doubt, as it should.
 */
#pragma once

#include "exec/footprint.h"
#include "exec/warp.h"

/* Stands for the read that a doubt began with. Its numbers are the caller's, and 0 is none. */
typedef uint8_t Origin;

typedef struct Doubts Doubts; /* of one warp */
typedef struct Trials Trials; /* room to try instructions in */

Trials *trials_create(void);
Doubts *doubts_create(const Launch *launch); /* to be freed with `free` */
bool doubts_are_over(const Doubts *doubts);

typedef enum { USE_NONE, USE_IN_BRANCH, USE_IN_ADDRESS } Use;

/* Before a step, finds what it will do with doubtful bits. A use comes with its origin. */
Use doubts_try(Doubts *doubts, Trials *trials, const Exec *x, const Insn *in, Origin *origin);

/* Not 0 if doubtful bits chose what a lane loads in the step that was tried last. */
Origin trials_doubt_load(const Trials *trials, unsigned lane);

/* After the step, its results take effect. */
void doubts_commit(Doubts *doubts, const Trials *trials);

/* The registers that an access moves. */
typedef struct {
    Operand operands[16]; /* of each element */
    unsigned count;       /* 0 if they are not known */
    uint8_t element_bytes, part;
    bool is_scalar;
} Data;

typedef struct {
    uint64_t bytes;   /* a mask */
    bool is_computed; /* some byte is only partly in doubt, which no copy leads to */
    Origin origin;
} Doubted;

Doubted doubts_stored(const Doubts *doubts, const Data *data, unsigned lane);
void doubts_load(Doubts *doubts, const Data *data, unsigned lane, uint64_t bytes, Origin origin);
