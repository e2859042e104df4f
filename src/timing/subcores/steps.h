/* What a scheduler needs to know of each of a kernel's instructions on this GPU, worked out once. */
#pragma once

#include "timing/core/state.h"

typedef enum {
    STEP_FREE,       /* the assembler removes it */
    STEP_ARITHMETIC, /* the scoreboard holds its results */
    STEP_BLOCKING,   /* arithmetic that its warp waits for */
    STEP_BRANCH,
    STEP_MEMORY, /* it goes on to the load/store unit */
    STEP_TENSOR_WORK,
} StepKind;

/* What a flat access waits for: PIPE_MEMORY and PIPE_SHARED at once. */
enum { PIPE_FLAT = PIPE_COUNT };

/* A register bank has several ports, so its time is kept in fractions of a cycle. */
enum { BANK_FRACTION_BITS = 8 };

enum { REGISTER_PIECE_BYTES = 2 * HOST_CACHE_LINE };

typedef struct Step {
    _Alignas(HOST_CACHE_LINE) const Insn *insn;
    CodeLine code;
    /* A mask of the first pieces of a warp's registers: those that are used by executing this, and the run
     * that then goes ahead. It is only for warming the host's cache. */
    uint64_t pieces;
    uint32_t pc, weight, fetch_index;
    uint32_t busy, latency; /* from entering its pipeline until another can, and until it is done */
    uint16_t register_reads;
    uint16_t turn;         /* the cycles for which it takes the scheduler */
    uint16_t awaited[4];   /* its rows, or row 0: read whole, and so without a branch */
    uint16_t result;       /* its one row to write, or 0 if it has none or several */
    uint8_t kind, pipe;    /* a StepKind; a Pipe or PIPE_FLAT */
    uint8_t run_ahead;     /* the instructions from here on that may be executed before they issue */
    uint8_t space;         /* see plain_space */
    bool awaits_more_rows; /* than `awaited` holds */
    bool is_light;         /* see book_pipe */
} Step;

typedef struct {
    bool is_asynchronous; /* some step leaves work to the copy engine or the tensor unit */
    Step steps[];         /* by pc */
} StepTable;

/* The same for every core of a GPU. The caller frees it. */
void *make_step_table(const Core *core, const Kernel *kernel);
