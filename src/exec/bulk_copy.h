/* Copies that one thread hands to its core's copy engine. The data moves at once, or to another work-group at
 * the window's end: a kernel that waits for its copies cannot tell. With timing, the mbarrier hears of it
 * only when the engine is done. */
#pragma once

#include "exec/exec.h"
#include "exec/tensor_map.h"

typedef enum {
    BULK_LOAD,     /* from global to shared memory */
    BULK_STORE,    /* the other way */
    BULK_PREFETCH, /* to the L2 */
    BULK_FORWARD,  /* from shared memory to a member's */
    BULK_SEND,     /* from registers to a member's, which needs no engine */
} BulkKind;

/* Where a box's rows are in shared memory. */
typedef struct {
    uint32_t start, rows, row_bytes, pitch;
    uint32_t swizzle; /* the bits of an offset that its bits from 7 on are added to */
} Tile;

static inline uint32_t tile_bytes(const Tile *tile) { return tile->rows * tile->row_bytes; }

/* It moves in pieces of up to BULK_UNIT bytes, each at one of these. */
static inline uint32_t tile_offset(const Tile *tile, uint32_t row, uint32_t column)
{
    uint32_t offset = tile->start + row * tile->pitch + column;
    return offset ^ (offset >> 3 & tile->swizzle);
}

typedef struct BulkCopy {
    BulkKind kind;
    unsigned lane;
    Tile from, to;           /* whichever are in shared memory; the first is in the work-group's own */
    uint32_t ranks, barrier; /* a mask of the members that receive it, and their mbarrier's offset */
    BulkRuns runs;           /* its part in global memory */
    const void *data;        /* of BULK_SEND */
    AtomicFn reduce;         /* NULL to overwrite */
    unsigned element_bytes;  /* of a reduction */
    bool fills_nan, rounds_to_tf32;
} BulkCopy;

/* Takes over the runs. Shared memory has been checked; global memory has not. */
void bulk_copy_start(Exec *x, BulkCopy *copy);

/* What is left in Exec.bulk_requests for the timing model or a Witness, which frees it. */
typedef struct BulkRequest {
    struct BulkRequest *next;
    BulkKind kind;
    uint32_t bytes, ranks, barrier;
    bool reduces;
    BulkRuns runs; /* at modelled addresses */
} BulkRequest;

void bulk_requests_free(BulkRequest *first);
