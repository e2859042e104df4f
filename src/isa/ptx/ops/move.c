/* Copying, packing and unpacking, and choosing between two values. */
#include "exec/arith/host_float.h"
#include "isa/ptx/ops/lane.h"

/* Warps have an even number of lanes. A plain copy would become a memcpy in narrow pieces, which is slower.
 */
#define COPY_OF(value) ((value) | (x->lanes & 1))

UNARY_LOOP(move_32, uint32_t, uint32_t, COPY_OF(a));
UNARY_LOOP(move_64, uint64_t, uint64_t, COPY_OF(a));

BINARY_LOOP(pack_2x8, uint32_t, uint32_t, uint32_t, (a & 0xff) | b << 8);
BINARY_LOOP(pack_2x16, uint32_t, uint32_t, uint32_t, (a & 0xffff) | b << 16);
BINARY_LOOP(pack_2x32, uint64_t, uint32_t, uint32_t, a | (uint64_t)b << 32);
QUATERNARY_LOOP(pack_4x8, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                (a & 0xff) | (b & 0xff) << 8 | (c & 0xff) << 16 | d << 24);
QUATERNARY_LOOP(pack_4x16, uint64_t, uint32_t, uint32_t, uint32_t, uint32_t,
                ((a & 0xffff) | b << 16) | (uint64_t)((c & 0xffff) | d << 16) << 32);
QUATERNARY_LOOP(pack_4x32, uint64_t, uint32_t, uint32_t, uint32_t, uint32_t, a | (uint64_t)b << 32,
                c | (uint64_t)d << 32);
BINARY_LOOP(move_2x64, uint64_t, uint64_t, uint64_t, COPY_OF(a), COPY_OF(b));

UNARY_LOOP(unpack_2x8, uint32_t, uint32_t, a & 0xff, a >> 8);
UNARY_LOOP(unpack_2x16, uint32_t, uint32_t, a & 0xffff, a >> 16);
UNARY_LOOP(unpack_2x32, uint32_t, uint64_t, (uint32_t)a, (uint32_t)(a >> 32));

LANE_BY_LANE(unpack_quarters)
{
    Uint128 whole = source(lane, 0);
    if (lane->with.type == TYPE_B128)
        whole |= (Uint128)source(lane, 1) << 64;
    for (unsigned n = 0; n < 4; n++)
        set_destination(lane, n, TYPE_B32, whole >> n * type_bits(lane->with.type) / 4);
}

ALWAYS_INLINE void move_vector(const Lane *lane, unsigned count)
{
    Int128 elements[4];
    for (unsigned n = 0; n < count; n++)
        elements[n] = source(lane, n);
    for (unsigned n = 0; n < count; n++)
        set_destination(lane, n, lane->with.type, elements[n]);
}

LANE_BY_LANE(move_v2) { move_vector(lane, 2); }
LANE_BY_LANE(move_v4) { move_vector(lane, 4); }

TERNARY_LOOP(select_32, uint32_t, uint32_t, uint32_t, uint32_t, select_bits(-c, a, b));
TERNARY_LOOP(select_64, uint64_t, uint64_t, uint64_t, uint32_t, b ^ ((a ^ b) & -(uint64_t)c));

LANE_BY_LANE(select_by_sign)
{
    Int128 c = source_as(lane, 2, lane->with.source_type);
    bool first = lane->with.source_type == TYPE_F32
                     ? f32_flush_if(f32_from_bits((uint32_t)c), lane->with.ftz) >= 0
                     : c >= 0;
    set_result(lane, source(lane, first ? 0 : 1));
}

const Form ptx_move_forms[] = {
    {"mov" ANY_UP_TO_32 "|pred", "T, T", &move_32, {UNIT_INT, 1, 1}},
    {"mov" ANY_64, "T, T", &move_64, {UNIT_INT, 2, 1}},
    {"mov.b64", "T, b32|b32", &pack_2x32, {UNIT_NONE}},
    {"mov.b64", "b32|b32, T", &unpack_2x32, {UNIT_NONE}},
    {"mov.b64", "T, b16|b16|b16|b16", &pack_4x16, {UNIT_INT, 2, 1}},
    {"mov.b64", "b16|b16|b16|b16, T", &unpack_quarters, {UNIT_INT, 2, 1}},
    {"mov.b32", "T, b16|b16", &pack_2x16, {UNIT_INT, 1, 1}},
    {"mov.b32", "b16|b16, T", &unpack_2x16, {UNIT_INT, 1, 1}},
    {"mov.b32", "T, b8|b8|b8|b8", &pack_4x8, {UNIT_INT, 3, 2}},
    {"mov.b32", "b8|b8|b8|b8, T", &unpack_quarters, {UNIT_INT, 3, 1}},
    {"mov.b16", "T, b8|b8", &pack_2x8, {UNIT_INT, 1, 1}},
    {"mov.b16", "b8|b8, T", &unpack_2x8, {UNIT_INT, 1, 1}},
    {"mov.b128", "T, T", &move_2x64, {UNIT_INT, 4, 1}},
    {"mov.b128", "T, b64|b64", &move_2x64, {UNIT_NONE}},
    {"mov.b128", "b64|b64, T", &move_2x64, {UNIT_NONE}},
    {"mov.b128", "T, b32|b32|b32|b32", &pack_4x32, {UNIT_NONE}},
    {"mov.b128", "b32|b32|b32|b32, T", &unpack_quarters, {UNIT_NONE}},
    {"mov.v2" ANY_UP_TO_32, "T|T, T|T", &move_v2, {UNIT_INT, 2, 1}},
    {"mov.v2" ANY_64, "T|T, T|T", &move_v2, {UNIT_INT, 4, 1}},
    {"mov.v4" ANY_UP_TO_32, "T|T|T|T, T|T|T|T", &move_v4, {UNIT_INT, 4, 1}},

    {"selp" ANY_UP_TO_32, "T, T, T, pred", &select_32, {UNIT_INT, 1, 1}},
    {"selp" ANY_64, "T, T, T, pred", &select_64, {UNIT_INT, 2, 1}},
    {"slct" ANY_UP_TO_32 ".s32", "T, T, T, S", &select_by_sign, {UNIT_INT, 2, 2}},
    {"slct" ANY_64 ".s32", "T, T, T, S", &select_by_sign, {UNIT_INT, 3, 2}},
    {"slct{.ftz}" ANY_UP_TO_32 ".f32", "T, T, T, S", &select_by_sign, {UNIT_INT, 2, 2}},
    {"slct{.ftz}" ANY_64 ".f32", "T, T, T, S", &select_by_sign, {UNIT_INT, 3, 2}},
    {0},
};
