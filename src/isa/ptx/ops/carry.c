/* Extended precision: sums that pass a carry flag from one instruction to the next.
 *
 * The hardware subtracts by adding the complement, so after a subtraction the flag is set when there was no
 * borrow. That differs from the manual only in a chain that mixes additions and subtractions. */
#include "isa/ptx/ops/lane.h"

/* 32 bits */

ALWAYS_INLINE uint32_t carry_of(uint32_t a, uint32_t b, uint32_t carry)
{
    return select_bits(a ^ b, ~(a + b + carry), a) >> 31;
}

ALWAYS_INLINE uint32_t product_half(uint32_t a, uint32_t b, uint32_t variant)
{
    uint32_t high = (uint32_t)((uint64_t)a * b >> 32);
    uint32_t sign_terms = (-(a >> 31) & b) + (-(b >> 31) & a);
    high -= sign_terms & all_ones_if(modifiers(variant).type == TYPE_S32);
    return select_bits(all_ones_if(modifiers(variant).mode == HALF_HIGH), high, a * b);
}

BINARY_LOOP(add_cc_32, uint32_t, uint32_t, uint32_t, a + b, carry_of(a, b, 0));
TERNARY_LOOP(addc_32, uint32_t, uint32_t, uint32_t, uint32_t, a + b + c);
TERNARY_LOOP(addc_cc_32, uint32_t, uint32_t, uint32_t, uint32_t, a + b + c, carry_of(a, b, c));
BINARY_LOOP(sub_cc_32, uint32_t, uint32_t, uint32_t, a - b, carry_of(a, ~b, 1));
TERNARY_LOOP(subc_32, uint32_t, uint32_t, uint32_t, uint32_t, a + ~b + c);
TERNARY_LOOP(subc_cc_32, uint32_t, uint32_t, uint32_t, uint32_t, a + ~b + c, carry_of(a, ~b, c));
TERNARY_LOOP(mad_cc_32, uint32_t, uint32_t, uint32_t, uint32_t, product_half(a, b, variant) + c,
             carry_of(product_half(a, b, variant), c, 0));
QUATERNARY_LOOP(madc_32, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                product_half(a, b, variant) + c + d);
QUATERNARY_LOOP(madc_cc_32, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                product_half(a, b, variant) + c + d, carry_of(product_half(a, b, variant), c, d));

/* 64 bits */

ALWAYS_INLINE void add_terms(const Lane *lane, uint64_t a, uint64_t b, bool carry_in, unsigned carry)
{
    Uint128 sum = (Uint128)a + b + carry_in;
    set_result(lane, sum);
    if (carry & CARRY_OUT)
        set_destination(lane, 1, TYPE_PRED, sum >> 64);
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
        product >>= 64;
    add_terms(lane, product, source(lane, 2), carry & CARRY_IN && source_as(lane, 3, TYPE_PRED), carry);
}

LANE_BY_LANE(add_cc_64) { add(lane, CARRY_OUT); }
LANE_BY_LANE(addc_64) { add(lane, CARRY_IN); }
LANE_BY_LANE(addc_cc_64) { add(lane, CARRY_IN | CARRY_OUT); }
LANE_BY_LANE(sub_cc_64) { subtract(lane, CARRY_OUT); }
LANE_BY_LANE(subc_64) { subtract(lane, CARRY_IN); }
LANE_BY_LANE(subc_cc_64) { subtract(lane, CARRY_IN | CARRY_OUT); }
LANE_BY_LANE(mad_cc_64) { multiply_add(lane, CARRY_OUT); }
LANE_BY_LANE(madc_64) { multiply_add(lane, CARRY_IN); }
LANE_BY_LANE(madc_cc_64) { multiply_add(lane, CARRY_IN | CARRY_OUT); }

const Form ptx_carry_forms[] = {
    {"add.cc" INT_32, "T, T, T", &add_cc_32, {UNIT_INT, 1, 1}, .carry = CARRY_OUT},
    {"add.cc" INT_64, "T, T, T", &add_cc_64, {UNIT_INT, 2, 2}, .carry = CARRY_OUT},
    {"addc" INT_32, "T, T, T", &addc_32, {UNIT_INT, 1, 1}, .carry = CARRY_IN},
    {"addc" INT_64, "T, T, T", &addc_64, {UNIT_INT, 2, 2}, .carry = CARRY_IN},
    {"addc.cc" INT_32, "T, T, T", &addc_cc_32, {UNIT_INT, 1, 1}, .carry = CARRY_IN | CARRY_OUT},
    {"addc.cc" INT_64, "T, T, T", &addc_cc_64, {UNIT_INT, 2, 2}, .carry = CARRY_IN | CARRY_OUT},
    {"sub.cc" INT_32, "T, T, T", &sub_cc_32, {UNIT_INT, 1, 1}, .carry = CARRY_OUT},
    {"sub.cc" INT_64, "T, T, T", &sub_cc_64, {UNIT_INT, 2, 2}, .carry = CARRY_OUT},
    {"subc" INT_32, "T, T, T", &subc_32, {UNIT_INT, 1, 1}, .carry = CARRY_IN},
    {"subc" INT_64, "T, T, T", &subc_64, {UNIT_INT, 2, 2}, .carry = CARRY_IN},
    {"subc.cc" INT_32, "T, T, T", &subc_cc_32, {UNIT_INT, 1, 1}, .carry = CARRY_IN | CARRY_OUT},
    {"subc.cc" INT_64, "T, T, T", &subc_cc_64, {UNIT_INT, 2, 2}, .carry = CARRY_IN | CARRY_OUT},
    {"mad.lo|hi.cc" INT_32, "T, T, T, T", &mad_cc_32, {UNIT_INT_MUL, 2, 2}, .carry = CARRY_OUT},
    {"mad.lo|hi.cc" INT_64, "T, T, T, T", &mad_cc_64, {UNIT_INT_MUL, 7, 5}, .carry = CARRY_OUT},
    {"madc.lo|hi" INT_32, "T, T, T, T", &madc_32, {UNIT_INT_MUL, 2, 2}, .carry = CARRY_IN},
    {"madc.lo|hi" INT_64, "T, T, T, T", &madc_64, {UNIT_INT_MUL, 7, 5}, .carry = CARRY_IN},
    {"madc.lo|hi.cc" INT_32, "T, T, T, T", &madc_cc_32, {UNIT_INT_MUL, 2, 2}, .carry = CARRY_IN | CARRY_OUT},
    {"madc.lo|hi.cc" INT_64, "T, T, T, T", &madc_cc_64, {UNIT_INT_MUL, 7, 5}, .carry = CARRY_IN | CARRY_OUT},
    {0},
};
