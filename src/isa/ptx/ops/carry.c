/* Extended precision: sums that pass a carry flag from one instruction to the next.
 *
 * The hardware subtracts by adding the complement, so after a subtraction the flag is set when there was no
 * borrow. That differs from the manual only in a chain that mixes additions and subtractions. */
#include "isa/ptx/ops/lane.h"

ALWAYS_INLINE void add_terms(const Lane *lane, Uint128 a, Uint128 b, bool carry_in, unsigned carry)
{
    unsigned bits = type_bits(lane->with.type);
    Uint128 sum = (a & low_bits(bits)) + (b & low_bits(bits)) + carry_in;
    set_result(lane, sum);
    if (carry & CARRY_OUT)
        set_destination(lane, 1, TYPE_PRED, sum >> bits);
}

ALWAYS_INLINE void add(const Lane *lane, unsigned carry)
{
    add_terms(lane, source(lane, 0), source(lane, 1), carry & CARRY_IN && source_as(lane, 2, TYPE_PRED),
              carry);
}

ALWAYS_INLINE void subtract(const Lane *lane, unsigned carry)
{
    add_terms(lane, source(lane, 0), ~source(lane, 1), !(carry & CARRY_IN) || source_as(lane, 2, TYPE_PRED),
              carry);
}

ALWAYS_INLINE void multiply_add(const Lane *lane, unsigned carry)
{
    Uint128 product = (Uint128)source(lane, 0) * (Uint128)source(lane, 1);
    if (lane->with.mode == HALF_HIGH)
        product >>= type_bits(lane->with.type);
    add_terms(lane, product, source(lane, 2), carry & CARRY_IN && source_as(lane, 3, TYPE_PRED), carry);
}

LANE_BY_LANE(add_cc) { add(lane, CARRY_OUT); }
LANE_BY_LANE(addc) { add(lane, CARRY_IN); }
LANE_BY_LANE(addc_cc) { add(lane, CARRY_IN | CARRY_OUT); }
LANE_BY_LANE(sub_cc) { subtract(lane, CARRY_OUT); }
LANE_BY_LANE(subc) { subtract(lane, CARRY_IN); }
LANE_BY_LANE(subc_cc) { subtract(lane, CARRY_IN | CARRY_OUT); }
LANE_BY_LANE(mad_cc) { multiply_add(lane, CARRY_OUT); }
LANE_BY_LANE(madc) { multiply_add(lane, CARRY_IN); }
LANE_BY_LANE(madc_cc) { multiply_add(lane, CARRY_IN | CARRY_OUT); }

const Form ptx_carry_forms[] = {
    {"add.cc" INT_32, "T, T, T", &add_cc, {UNIT_INT, 1, 1}, .carry = CARRY_OUT},
    {"add.cc" INT_64, "T, T, T", &add_cc, {UNIT_INT, 2, 2}, .carry = CARRY_OUT},
    {"addc" INT_32, "T, T, T", &addc, {UNIT_INT, 1, 1}, .carry = CARRY_IN},
    {"addc" INT_64, "T, T, T", &addc, {UNIT_INT, 2, 2}, .carry = CARRY_IN},
    {"addc.cc" INT_32, "T, T, T", &addc_cc, {UNIT_INT, 1, 1}, .carry = CARRY_IN | CARRY_OUT},
    {"addc.cc" INT_64, "T, T, T", &addc_cc, {UNIT_INT, 2, 2}, .carry = CARRY_IN | CARRY_OUT},
    {"sub.cc" INT_32, "T, T, T", &sub_cc, {UNIT_INT, 1, 1}, .carry = CARRY_OUT},
    {"sub.cc" INT_64, "T, T, T", &sub_cc, {UNIT_INT, 2, 2}, .carry = CARRY_OUT},
    {"subc" INT_32, "T, T, T", &subc, {UNIT_INT, 1, 1}, .carry = CARRY_IN},
    {"subc" INT_64, "T, T, T", &subc, {UNIT_INT, 2, 2}, .carry = CARRY_IN},
    {"subc.cc" INT_32, "T, T, T", &subc_cc, {UNIT_INT, 1, 1}, .carry = CARRY_IN | CARRY_OUT},
    {"subc.cc" INT_64, "T, T, T", &subc_cc, {UNIT_INT, 2, 2}, .carry = CARRY_IN | CARRY_OUT},
    {"mad.lo|hi.cc" INT_32, "T, T, T, T", &mad_cc, {UNIT_INT_MUL, 2, 2}, .carry = CARRY_OUT},
    {"mad.lo|hi.cc" INT_64, "T, T, T, T", &mad_cc, {UNIT_INT_MUL, 7, 5}, .carry = CARRY_OUT},
    {"madc.lo|hi" INT_32, "T, T, T, T", &madc, {UNIT_INT_MUL, 2, 2}, .carry = CARRY_IN},
    {"madc.lo|hi" INT_64, "T, T, T, T", &madc, {UNIT_INT_MUL, 7, 5}, .carry = CARRY_IN},
    {"madc.lo|hi.cc" INT_32, "T, T, T, T", &madc_cc, {UNIT_INT_MUL, 2, 2}, .carry = CARRY_IN | CARRY_OUT},
    {"madc.lo|hi.cc" INT_64, "T, T, T, T", &madc_cc, {UNIT_INT_MUL, 7, 5}, .carry = CARRY_IN | CARRY_OUT},
    {0},
};
