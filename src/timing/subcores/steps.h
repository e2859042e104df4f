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

/* Nearly every instruction fits in the short arrays, which are read whole and so without a branch. */
typedef struct Step {
    _Alignas(HOST_CACHE_LINE) const Insn *insn;
    CodeLine code;
    uint32_t pc, weight, fetch_index;
    uint32_t busy, latency; /* from entering its pipeline until another can, and until it is done */
    uint16_t awaited[4];    /* its rows, or row 0 */
    uint16_t result;        /* its one row to write, or 0 if it has none or several */
    uint16_t bank_time[2];  /* that it takes of each of `banks` */
    uint8_t banks[2];
    uint16_t register_reads;
    uint16_t turn;         /* the cycles for which it takes the scheduler */
    uint8_t kind, pipe;    /* a StepKind; a Pipe or PIPE_FLAT */
    uint8_t run_ahead;     /* the instructions from here on that may be executed before they issue */
    bool awaits_more_rows; /* than `awaited` holds */
    bool uses_more_banks;  /* than `banks` holds */
} Step;

typedef struct {
    bool is_asynchronous; /* some step leaves work to the copy engine or the tensor unit */
    Step steps[];         /* by pc */
} StepTable;

/* The same for every core of a GPU. The caller frees it. */
void *make_step_table(const Core *core, const Kernel *kernel);
