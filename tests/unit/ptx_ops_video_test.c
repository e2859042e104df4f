/* PTX's video instructions, against plain integer arithmetic. */
#include "support/form_check.h"

#include "exec/arith/integer.h"

#include <string.h>

#define SIGN "{.s32,.u32}"
#define SOME_TYPES "{.u32.u32.u32,.s32.s32.s32,.s32.u32.s32,.u32.s32.u32}"
#define COMPARISON "{.eq,.ne,.lt,.le,.gt,.ge}"

static bool opcode_is(const FormCase *c, const char *start)
{
    return strncmp(c->mnemonic, start, strlen(start)) == 0;
}

/* Operand 0 is the result. The types follow the opcode here, and a comparison has none for its result. */
static bool is_signed(const FormCase *c, int operand)
{
    ptrdiff_t position = operand - opcode_is(c, "vset");
    return position >= 0 && strchr(c->mnemonic, '.')[1 + 4 * position] == 's';
}

static Int128 wrapped(Int128 value, int bits, bool with_sign)
{
    Int128 range = (Int128)1 << bits, rest = (value % range + range) % range;
    return with_sign && rest >= range / 2 ? rest - range : rest;
}

static Int128 saturated(Int128 value, int bits, bool with_sign)
{
    Int128 range = (Int128)1 << bits, least = with_sign ? -range / 2 : 0;
    return value < least ? least : value >= least + range ? least + range - 1 : value;
}

static Int128 operate(const FormCase *c, Int128 a, Int128 b)
{
    if (opcode_is(c, "vsh")) {
        Int128 power = (Int128)1 << (has(c, "wrap") ? b % 32 : SMALLER(b, 32));
        return opcode_is(c, "vshl") ? wrapped(a * power, 34, true) : (a - (a < 0 ? power - 1 : 0)) / power;
    }
    return opcode_is(c, "vadd")       ? a + b
           : opcode_is(c, "vsub")     ? a - b
           : opcode_is(c, "vavrg")    ? (a + b) / 2 + (a + b) % 2
           : opcode_is(c, "vabsdiff") ? LARGER(a, b) - SMALLER(a, b)
           : opcode_is(c, "vmin")     ? SMALLER(a, b)
           : opcode_is(c, "vmax")     ? LARGER(a, b)
           : a < b                    ? has(c, "lt") || has(c, "le") || has(c, "ne")
           : a > b                    ? has(c, "gt") || has(c, "ge") || has(c, "ne")
                                      : has(c, "eq") || has(c, "le") || has(c, "ge");
}

static int selected_bits(const char *selector) { return !selector ? 32 : selector[0] == 'h' ? 16 : 8; }
static int selected_offset(const char *selector)
{
    return selector ? (selector[1] - '0') * selected_bits(selector) : 0;
}

static Int128 part(const FormCase *c, int operand)
{
    const char *selector = c->form->operands[operand].selector;
    return wrapped(c->in[operand - 1] >> selected_offset(selector), selected_bits(selector),
                   is_signed(c, operand));
}

static uint64_t replaced(uint64_t word, int offset, int bits, Int128 value)
{
    return (word & ~(low_bits(bits) << offset)) | (uint64_t)wrapped(value, bits, false) << offset;
}

static uint64_t scalar(FormCase *c)
{
    const char *selector = c->form->operands[0].selector;
    Int128 result = operate(c, part(c, 1), part(c, 2)), third = wrapped(c->in[2], 32, is_signed(c, 0));
    result = has(c, "sat") ? saturated(result, selected_bits(selector), is_signed(c, 0))
                           : wrapped(result, 33, true);
    return has(c, "add")   ? result + third
           : has(c, "min") ? SMALLER(result, third)
           : has(c, "max") ? LARGER(result, third)
                           : replaced(c->in[2], selected_offset(selector), selected_bits(selector), result);
}

static void test_scalar(void **state)
{
    check_forms("{vadd,vsub,vabsdiff,vmin,vmax}" SIGN SIGN SIGN "{,.sat}", "111", scalar);
    check_forms("{vshl,vshr}" SIGN SIGN ".u32{,.sat}{.clamp,.wrap}", "111", scalar);
    check_forms("vset" SIGN SIGN COMPARISON, "111", scalar);
    check_forms("{vadd,vsub,vabsdiff}" SOME_TYPES "{,.sat}{.add,.min,.max}", "1111", scalar);
    check_forms("vset.s32.u32.lt{.add,.min,.max}", "1 1.h1 1.b0 1", scalar);
    static const char *const shapes[] = {"1.b0 1.b1 1.b2 1", "1.b1 1.b3 1.h0 1", "1.b2 1.h1 1 1",
                                         "1.b3 1 1.b0 1",    "1.h0 1.h0 1.h1 1", "1.h1 1.b2 1.b3 1"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        check_forms("{vsub,vmax}" SOME_TYPES "{,.sat}", shapes[i], scalar);
        check_forms("{vshl.s32.s32.u32.sat.wrap,vshr.u32.s32.u32.clamp,vset.s32.s32.ge}", shapes[i], scalar);
    }
}

static uint64_t multiply_add(FormCase *c)
{
    bool negate_product = c->form->operands[1].negated != c->form->operands[2].negated;
    bool negate_third = c->form->operands[3].negated;
    bool with_sign = is_signed(c, 1) || is_signed(c, 2) || negate_product || negate_third;
    Int128 product = part(c, 1) * part(c, 2);
    Int128 sum = (negate_product ? ~product : product) +
                 wrapped(negate_third ? ~c->in[2] : c->in[2], 32, with_sign) +
                 (has(c, "po") || negate_product || negate_third);
    sum >>= has(c, "shr7") ? 7 : has(c, "shr15") ? 15 : 0;
    return has(c, "sat") ? saturated(sum, 32, with_sign) : sum;
}

static void test_multiply_add(void **state)
{
    check_forms("vmad" SOME_TYPES "{,.po}{,.sat}{,.shr7,.shr15}", "1111", multiply_add);
    static const char *const shapes[] = {"1 -1.h0 1.b3 1", "1 1 -1 1", "1 1.h1 1.h0 -1", "1 -1.b1 -1 -1",
                                         "1 -1 -1 1"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_forms("vmad" SOME_TYPES "{,.sat,.sat.shr7}", shapes[i], multiply_add);
}

static uint64_t simd(FormCase *c)
{
    int count = strchr(c->mnemonic, '.')[-1] - '0', bits = 32 / count;
    uint64_t both = c->in[1] << 32 | c->in[0], d = c->in[2];
    const char *mask = c->form->operands[0].selector;
    for (int n = 0; n < count; n++) {
        Int128 elements[2];
        for (int side = 0; side < 2; side++) {
            const char *selector = c->form->operands[1 + side].selector;
            int index = selector ? selector[count - n] - '0' : side * count + n;
            elements[side] = wrapped(both >> index * bits, bits, is_signed(c, 1 + side));
        }
        Int128 result = operate(c, elements[0], elements[1]);
        if (has(c, "sat"))
            result = saturated(result, bits, is_signed(c, 0));
        if (!mask || strchr(mask, '0' + n))
            d = has(c, "add") ? d + (uint64_t)result : replaced(d, n * bits, bits, result);
    }
    return d;
}

static void test_simd(void **state)
{
    check_forms("{vadd,vsub,vavrg,vabsdiff,vmin,vmax}{2,4}" SOME_TYPES "{,.sat,.add}", "1111", simd);
    check_forms("vset{2,4}{.s32.s32,.u32.u32,.s32.u32}" COMPARISON "{,.add}", "1111", simd);
    static const char *const pairs[] = {"1.h0 1.h01 1.h23 1", "1.h1 1.h33 1.h02 1", "1.h10 1 1.h10 1"};
    static const char *const quads[] = {"1.b0 1.b0123 1.b4567 1", "1.b31 1.b7250 1.b1636 1",
                                        "1.b210 1.b4444 1 1"};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        check_forms("{vsub2.s32.u32.s32.sat,vavrg2.u32.s32.s32,vset2.u32.s32.le.add}", pairs[i], simd);
        check_forms("{vabsdiff4.u32.u32.s32,vabsdiff4.s32.s32.u32.add,vset4.s32.u32.gt}", quads[i], simd);
    }
}

static void test_wrong_selectors_and_signs_are_invalid(void **state)
{
    static const char *const forms[][2] = {
        {"vadd.u32.u32.u32", "1111"},           {"vadd.u32.u32.u32", "1.b0 1 1"},
        {"vadd.u32.u32.u32.add", "111"},        {"vadd.u32.u32.u32.add", "1.b0 1 1 1"},
        {"vadd.u32.u32.u32.add", "1 1 1 1.b0"}, {"vadd.u32.u32.u32", "1 1.b4 1"},
        {"vadd.u32.u32.u32", "1 -1 1"},         {"vmad.u32.u32.u32", "1 -1 1 -1"},
        {"vmad.u32.u32.u32.po", "1 1 1 -1"},    {"vmad.u32.u32.u32", "1.h0 1 1 1"},
        {"vadd2.u32.u32.u32", "1 1.h40 1 1"},   {"vadd2.u32.u32.u32", "1 1.b10 1 1"},
        {"vadd4.u32.u32.u32", "1.b01 1 1 1"},   {"vadd4.u32.u32.u32", "1 1 1.b321 1"},
        {"vadd4.u32.u32.u32", "1.b 1 1 1"},     {"vadd4.u32.u32.u32", "1 1 -1 1"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        PtxSelection selection;
        Error error;
        assert_false(select_form(forms[i][0], forms[i][1], &selection, &error));
        assert_int_equal(error.kind, ERROR_INVALID);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scalar),
        cmocka_unit_test(test_multiply_add),
        cmocka_unit_test(test_simd),
        cmocka_unit_test(test_wrong_selectors_and_signs_are_invalid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
