/* What turns ordinary accesses into loads and stores of tiles: each lane's address, and exchanges between
 * lanes. */
#pragma once

#include "isa/ptx/matrix/fragment.h"

enum { LANE_BITS = 5 };

/* A number for each lane: the first, plus a weight for each bit that is set in the lane's index. */
typedef union {
    uint64_t bits;
    struct {
        uint8_t first, weights[LANE_BITS];
    };
} LanePattern;

/* base + line * stride + byte. The sources are the base, the stride, and the LanePatterns of the lines and of
 * the bytes. The stride counts elements of `variant` bits. */
const LaneLoop *strided_address_loop(bool wide);

/* The lanes share out `variant` * 8 lines of 16 bytes, whose addresses the first lanes have. */
const LaneLoop *line_address_loop(bool wide);

/* Lanes that have each accessed n consecutive words hold n tiles interleaved. */
typedef enum {
    EXCHANGE_SEPARATE = 1 << 0,
    EXCHANGE_TRANSPOSE = 1 << 1, /* each tile, as 8 by 8 elements of 16 bits */
    EXCHANGE_INTERLEAVE = 1 << 2,
} Exchange;

/* Does those that `variant` names, in that order, to one, two or four registers. */
const LaneLoop *exchange_loop(void);
