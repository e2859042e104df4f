/* Bitwise logic, shifts and byte permutations. */
#include "isa/ptx/ops/lane.h"

BINARY_LOOP(and_32, uint32_t, uint32_t, uint32_t, (a & b));
BINARY_LOOP(and_64, uint64_t, uint64_t, uint64_t, (a & b));
BINARY_LOOP(or_32, uint32_t, uint32_t, uint32_t, a | b);
BINARY_LOOP(or_64, uint64_t, uint64_t, uint64_t, a | b);
BINARY_LOOP(xor_32, uint32_t, uint32_t, uint32_t, a ^ b);
BINARY_LOOP(xor_64, uint64_t, uint64_t, uint64_t, a ^ b);
UNARY_LOOP(not_predicate, uint32_t, uint32_t, a ^ 1);
UNARY_LOOP(not_32, uint32_t, uint32_t, ~a);
UNARY_LOOP(not_64, uint64_t, uint64_t, ~a);
LANE_BY_LANE(logical_not) { set_result(lane, source(lane, 0) == 0); }

/* In each position, bit 4a + 2b + c of the table. */
ALWAYS_INLINE uint32_t look_up_by_c(uint32_t c, uint32_t table)
{
    return select_bits(c, -(table >> 1 & 1), -(table & 1));
}

ALWAYS_INLINE uint32_t look_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table)
{
    return select_bits(a, select_bits(b, look_up_by_c(c, table >> 6), look_up_by_c(c, table >> 4)),
                       select_bits(b, look_up_by_c(c, table >> 2), look_up_by_c(c, table)));
}

QUATERNARY_LOOP(lop3, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, look_up(a, b, c, d));

LANE_BY_LANE(lop3_and_test)
{
    uint32_t result = look_up(source(lane, 0), source(lane, 1), source(lane, 2), source(lane, 3));
    bool test = apply_boolean(lane->with.boolean, result != 0, source_as(lane, 4, TYPE_PRED));
    set_result(lane, result);
    set_destination(lane, 1, TYPE_PRED, test);
}

BINARY_LOOP(shl_32, uint32_t, uint32_t, uint32_t, shift_left_32(a, b));
BINARY_LOOP(shl_64, uint64_t, uint64_t, uint32_t, shift_left_64(a, b));
BINARY_LOOP(shr_u16, uint32_t, uint32_t, uint32_t, shift_right_u32(a & 0xffff, b));
BINARY_LOOP(shr_s16, uint32_t, uint32_t, uint32_t, shift_right_s32((int32_t)extend_32(a, 16, true), b));
BINARY_LOOP(shr_u32, uint32_t, uint32_t, uint32_t, shift_right_u32(a, b));
BINARY_LOOP(shr_s32, uint32_t, int32_t, uint32_t, shift_right_s32(a, b));
BINARY_LOOP(shr_u64, uint64_t, uint64_t, uint32_t, shift_right_u64(a, b));
BINARY_LOOP(shr_s64, uint64_t, int64_t, uint32_t, shift_right_s64(a, b));

TERNARY_LOOP(shf_l_wrap, uint32_t, uint32_t, uint32_t, uint32_t, funnel_left(a, b, c & 31));
TERNARY_LOOP(shf_r_wrap, uint32_t, uint32_t, uint32_t, uint32_t, funnel_right(a, b, c & 31));
TERNARY_LOOP(shf_l_clamp, uint32_t, uint32_t, uint32_t, uint32_t, funnel_left(a, b, SMALLER(c, 32)));
TERNARY_LOOP(shf_r_clamp, uint32_t, uint32_t, uint32_t, uint32_t, funnel_right(a, b, SMALLER(c, 32)));

/* The selector's low three bits number a byte of b:a, and the fourth asks for its sign in every bit. */
ALWAYS_INLINE uint32_t pick_byte(uint32_t a, uint32_t b, uint32_t selector)
{
    uint32_t byte = select_bits(-(selector >> 2 & 1), b, a) >> (selector & 3) * 8;
    return select_bits(-(selector >> 3 & 1), -(byte >> 7 & 1), byte) & 0xff;
}

ALWAYS_INLINE uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors)
{
    return pick_byte(a, b, selectors) | pick_byte(a, b, selectors >> 4) << 8 |
           pick_byte(a, b, selectors >> 8) << 16 | pick_byte(a, b, selectors >> 12) << 24;
}

TERNARY_LOOP(prmt, uint32_t, uint32_t, uint32_t, uint32_t, permute(a, b, c));

LANE_BY_LANE(prmt_in_mode)
{
    static const uint16_t selectors[][4] = {
        [PERMUTE_F4E] = {0x3210, 0x4321, 0x5432, 0x6543}, [PERMUTE_B4E] = {0x5670, 0x6701, 0x7012, 0x0123},
        [PERMUTE_RC8] = {0x0000, 0x1111, 0x2222, 0x3333}, [PERMUTE_ECL] = {0x3210, 0x3211, 0x3222, 0x3333},
        [PERMUTE_ECR] = {0x0000, 0x1110, 0x2210, 0x3210}, [PERMUTE_RC16] = {0x1010, 0x3232, 0x1010, 0x3232},
    };
    set_result(lane,
               permute(source(lane, 0), source(lane, 1), selectors[lane->with.mode][source(lane, 2) & 3]));
}

const Form ptx_logic_forms[] = {
    {"and.b32|pred|b16", "T, T, T", &and_32, {UNIT_INT, 1, 1}},
    {"and.b64", "T, T, T", &and_64, {UNIT_INT, 2, 1}},
    {"or.b32|pred|b16", "T, T, T", &or_32, {UNIT_INT, 1, 1}},
    {"or.b64", "T, T, T", &or_64, {UNIT_INT, 2, 1}},
    {"xor.b32|pred|b16", "T, T, T", &xor_32, {UNIT_INT, 1, 1}},
    {"xor.b64", "T, T, T", &xor_64, {UNIT_INT, 2, 1}},
    {"not.pred", "T, T", &not_predicate, {UNIT_INT, 1, 1}},
    {"not.b16|b32", "T, T", &not_32, {UNIT_INT, 1, 1}},
    {"not.b64", "T, T", &not_64, {UNIT_INT, 2, 1}},
    {"cnot.b16|b32", "T, T", &logical_not, {UNIT_INT, 3, 3}},
    {"cnot.b64", "T, T", &logical_not, {UNIT_INT, 5, 4}},
    {"lop3.b32", "T, T, T, T, T", &lop3, {UNIT_INT, 1, 1}},
    {"lop3.and|or.b32", "T|pred, T, T, T, T, pred", &lop3_and_test, {UNIT_INT, 1, 1}},

    {"shl.b32", "T, T, u32", &shl_32, {UNIT_INT, 1, 1}},
    {"shl.b64", "T, T, u32", &shl_64, {UNIT_INT, 2, 1}},
    {"shl.b16", "T, T, u32", &shl_32, {UNIT_INT, 4, 4}, {UNIT_INT, 1, 1}},
    {"shr.u32|b32", "T, T, u32", &shr_u32, {UNIT_INT, 1, 1}},
    {"shr.s32", "T, T, u32", &shr_s32, {UNIT_INT, 1, 1}},
    {"shr.u64|b64", "T, T, u32", &shr_u64, {UNIT_INT, 2, 1}},
    {"shr.s64", "T, T, u32", &shr_s64, {UNIT_INT, 2, 1}},
    {"shr.u16|b16", "T, T, u32", &shr_u16, {UNIT_INT, 5, 4}, {UNIT_INT, 2, 2}},
    {"shr.s16", "T, T, u32", &shr_s16, {UNIT_INT, 5, 4}, {UNIT_INT, 2, 2}},
    {"shf.l.wrap.b32", "T, T, T, u32", &shf_l_wrap, {UNIT_INT, 1, 1}},
    {"shf.r.wrap.b32", "T, T, T, u32", &shf_r_wrap, {UNIT_INT, 1, 1}},
    {"shf.l.clamp.b32", "T, T, T, u32", &shf_l_clamp, {UNIT_INT, 1, 1}},
    {"shf.r.clamp.b32", "T, T, T, u32", &shf_r_clamp, {UNIT_INT, 1, 1}},

    {"prmt.b32", "T, T, T, T", &prmt, {UNIT_INT, 1, 1}},
    {"prmt.b32.f4e|b4e|rc8|ecl|ecr|rc16", "T, T, T, T", &prmt_in_mode, {UNIT_INT, 1, 1}},
    {0},
};
