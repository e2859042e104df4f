/* Rare forms run one lane at a time, with one body for all their types and modifiers:
 *
 *     LANE_BY_LANE(negate) { set_result(lane, -source(lane, 0)); }
 *
 * A body reads all its sources before it writes, since a destination may be one of them. */
#pragma once

#include "isa/ptx/ops/forms.h"

typedef struct {
    const Exec *x;
    const Insn *in;
    size_t index;
    Modifiers with;
} Lane;

/* The value of an integer, or the bits of anything else. */
ALWAYS_INLINE Int128 source_as(const Lane *lane, unsigned n, PtxType type)
{
    const void *lanes = operand_lanes(lane->x, lane->in->src[n]);
    uint64_t bits = type_bits(type) > 32 ? ((const uint64_t *)lanes)[lane->index]
                                         : ((const uint32_t *)lanes)[lane->index];
    bits = extend_64(bits, type_bits(type), type_is_signed(type));
    return type_is_signed(type) ? (Int128)(int64_t)bits : (Int128)bits;
}

ALWAYS_INLINE void set_destination(const Lane *lane, unsigned n, PtxType type, Uint128 value)
{
    void *lanes = operand_lanes(lane->x, lane->in->dst[n]);
    if (type_bits(type) > 32)
        ((uint64_t *)lanes)[lane->index] = (uint64_t)value;
    else
        ((uint32_t *)lanes)[lane->index] = (uint32_t)value;
}

/* The same, for operands of the instruction's first type. */
ALWAYS_INLINE Int128 source(const Lane *lane, unsigned n) { return source_as(lane, n, lane->with.type); }
ALWAYS_INLINE void set_result(const Lane *lane, Uint128 value)
{
    set_destination(lane, 0, lane->with.type, value);
}

ALWAYS_INLINE void run_each_lane(const Exec *x, const Insn *in, void (*body)(const Lane *))
{
    Lane lane = {.x = x, .in = in, .with = modifiers(in->variant)};
    FOR_EACH_LANE(index, x->mask) {
        lane.index = index;
        body(&lane);
    }
}

#define LANE_BY_LANE(name)                                \
    static inline void name##_lane(const Lane *lane);     \
    SCALAR_LOOP(name, run_each_lane(x, in, name##_lane)); \
    static inline void name##_lane(const Lane *lane)
