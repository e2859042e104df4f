/* PTX's integer, bit and move instructions, against references that work in 128 bits or bit by bit. */
#include "support/form_check.h"

typedef __int128 Int128;

#define INTEGERS "{.s16,.u16,.s32,.u32,.s64,.u64}"
#define WORDS "{.s32,.u32}"
#define WORDS_AND_LONGS "{.s32,.u32,.s64,.u64}"
#define BITS "{.b16,.b32,.b64}"
#define ANY_TYPE "{.b16,.b32,.b64,.s16,.u16,.s32,.u32,.s64,.u64,.f32,.f64}"
#define ALL_INTEGERS "{.s8,.u8,.s16,.u16,.s32,.u32,.s64,.u64}"

static Int128 value(const FormCase *c, unsigned n) { return integer_value(c->in[n], c->type); }
static bool is_signed(PtxType type) { return ptx_types[type].kind == KIND_SIGNED; }
static uint64_t bit_at(uint64_t a, uint64_t position) { return position < 64 && a >> position & 1; }
static uint64_t finish(const FormCase *c, Int128 exact)
{
    return has(c, "sat") ? clamp_to_type(exact, c->type) : exact;
}

static Int128 simple(const FormCase *c, Int128 a, Int128 b)
{
    Int128 result = has(c, "add")   ? a + b
                    : has(c, "sub") ? a - b
                    : has(c, "neg") ? -a
                    : has(c, "abs") ? (a < 0 ? -a : a)
                    : has(c, "sad") ? (a < b ? b - a : a - b) + c->in[2]
                    : has(c, "div") ? (b ? a / b : -1)
                    : has(c, "rem") ? (b ? a % b : -1)
                    : has(c, "min") ? (a < b ? a : b)
                                    : (a > b ? a : b);
    return has(c, "relu") && result < 0 ? 0 : result;
}

static uint64_t arithmetic(FormCase *c) { return finish(c, simple(c, value(c, 0), value(c, 1))); }

static uint64_t halves(FormCase *c)
{
    PtxType type = has(c, "s16x2") ? TYPE_S16 : TYPE_U16;
    uint16_t low = simple(c, integer_value(c->in[0], type), integer_value(c->in[1], type));
    uint16_t high = simple(c, integer_value(c->in[0] >> 16, type), integer_value(c->in[1] >> 16, type));
    return (uint64_t)high << 16 | low;
}

static void test_arithmetic(void **state)
{
    check_forms("{add,sub,div,rem,min,max}" INTEGERS, "111", arithmetic);
    check_forms("{add.sat,sub.sat,min.relu,max.relu}.s32", "111", arithmetic);
    check_forms("{neg,abs}{.s16,.s32,.s64}", "11", arithmetic);
    check_forms("sad" INTEGERS, "1111", arithmetic);
    check_forms("{add,min,max}{.s16x2,.u16x2}", "111", halves);
    check_forms("{min,max}.relu.s16x2", "111", halves);
}

static Int128 product_part(const FormCase *c)
{
    Int128 product = (Int128)((unsigned __int128)value(c, 0) * value(c, 1));
    return has(c, "hi") ? product >> c->bits : product;
}

static uint64_t multiply(FormCase *c)
{
    Int128 addend = has(c, "sat") ? value(c, 2) : (Int128)c->in[2];
    return finish(c, (Int128)((unsigned __int128)product_part(c) + addend));
}

/* The field of `bits` bits at `position`. */
static int64_t field(uint64_t a, unsigned position, unsigned bits, bool with_sign)
{
    int64_t result = a >> position & low_bits(bits);
    return with_sign && result >> (bits - 1) ? result - ((int64_t)1 << bits) : result;
}

static uint64_t multiply_24(FormCase *c)
{
    int64_t product = field(c->in[0], 0, 24, is_signed(c->type)) * field(c->in[1], 0, 24, is_signed(c->type));
    return finish(c, (has(c, "hi") ? product >> 16 : product) + value(c, 2));
}

static uint64_t dot_product(FormCase *c)
{
    unsigned count = has(c, "dp4a") ? 4 : 2, first_byte = has(c, "hi") ? 2 : 0;
    int64_t sum = c->in[2];
    for (unsigned i = 0; i < count; i++)
        sum += field(c->in[0], i * 32 / count, 32 / count, is_signed(c->type)) *
               field(c->in[1], (first_byte + i) * 8, 8, is_signed(c->source_type));
    return sum;
}

static void test_multiplication(void **state)
{
    check_forms("mul{.lo,.hi}" INTEGERS, "111", multiply);
    check_forms("mad{.lo,.hi}" INTEGERS, "1111", multiply);
    check_forms("mul.wide{.s16,.u16,.s32,.u32}", "111", multiply);
    check_forms("mad{.wide.s16,.wide.u16,.wide.s32,.wide.u32,.hi.sat.s32}", "1111", multiply);
    check_forms("mul24{.lo,.hi}" WORDS, "111", multiply_24);
    check_forms("mad24{.lo.s32,.lo.u32,.hi.s32,.hi.u32,.hi.sat.s32}", "1111", multiply_24);
    check_forms("{dp4a,dp2a.lo,dp2a.hi}" WORDS WORDS, "1111", dot_product);
}

static uint64_t carrying(FormCase *c)
{
    uint64_t flag = c->in[c->source_count - 1];
    if (has(c, "sub") || has(c, "subc")) {
        Int128 difference = (Int128)c->in[0] - c->in[1] - (has(c, "subc") && !flag);
        c->expected[1] = difference >= 0;
        return difference;
    }
    Int128 sum = has(c, "add") || has(c, "addc") ? (Int128)c->in[0] + c->in[1]
                                                 : (product_part(c) & low_bits(c->bits)) + c->in[2];
    sum += (has(c, "addc") || has(c, "madc")) && flag;
    c->expected[1] = sum > low_bits(c->bits);
    return sum;
}

static void test_carries(void **state)
{
    check_forms("{add.cc,addc,addc.cc,sub.cc,subc,subc.cc}" WORDS_AND_LONGS, "111", carrying);
    check_forms("{mad.cc,madc,madc.cc}{.lo,.hi}" WORDS_AND_LONGS, "1111", carrying);
}

static uint64_t logic(FormCase *c)
{
    uint64_t a = c->in[0], b = c->in[1];
    uint64_t result = has(c, "and")   ? a & b
                      : has(c, "or")  ? a | b
                      : has(c, "xor") ? a ^ b
                      : has(c, "not") ? ~a
                                      : !a;
    return result & low_bits(c->bits);
}

static uint64_t look_up(FormCase *c)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 32; i++)
        result |= bit_at(c->in[3], 4 * bit_at(c->in[0], i) + 2 * bit_at(c->in[1], i) + bit_at(c->in[2], i))
                  << i;
    c->expected[1] = has(c, "and") ? result && c->in[4] : result || c->in[4];
    return result;
}

static uint64_t shift(FormCase *c)
{
    unsigned count = min_u64(c->in[1], c->bits);
    return has(c, "shl") ? (Int128)((unsigned __int128)c->in[0] << count) : value(c, 0) >> count;
}

static uint64_t funnel_shift(FormCase *c)
{
    uint64_t both = c->in[1] << 32 | c->in[0],
             count = has(c, "clamp") ? min_u64(c->in[2], 32) : c->in[2] % 32;
    return has(c, "l") ? both << count >> 32 : both >> count;
}

static unsigned byte_selector(const FormCase *c, unsigned i)
{
    unsigned n = c->in[2] % 4;
    return has(c, "f4e")    ? n + i
           : has(c, "b4e")  ? (n - i) % 8
           : has(c, "rc8")  ? n
           : has(c, "ecl")  ? max_u64(n, i)
           : has(c, "ecr")  ? min_u64(n, i)
           : has(c, "rc16") ? n % 2 * 2 + i % 2
                            : c->in[2] >> 4 * i & 15;
}

static uint64_t permute(FormCase *c)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        unsigned selector = byte_selector(c, i);
        uint8_t byte = (c->in[1] << 32 | c->in[0]) >> selector % 8 * 8;
        result |= (uint64_t)(selector < 8 ? byte : byte < 128 ? 0 : 255) << 8 * i;
    }
    return result;
}

static void test_logic_and_shifts(void **state)
{
    check_forms("{and,or,xor}{.pred,.b16,.b32,.b64}", "111", logic);
    check_forms("{not,cnot}" BITS, "11", logic);
    check_forms("not.pred", "11", logic);
    check_forms("lop3.b32", "11111", look_up);
    check_forms("lop3{.and,.or}.b32", "211111", look_up);
    check_forms("{shl,shr}" BITS, "111", shift);
    check_forms("shr" INTEGERS, "111", shift);
    check_forms("shf{.l,.r}{.clamp,.wrap}.b32", "1111", funnel_shift);
    check_forms("prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", "1111", permute);
}

static uint64_t scan_bits(FormCase *c)
{
    uint64_t ones = 0, reversed = 0, top = c->bits - 1;
    int highest = -1;
    for (unsigned i = 0; i <= top; i++) {
        ones += bit_at(c->in[0], i);
        reversed |= bit_at(c->in[0], i) << (top - i);
        highest = bit_at(c->in[0], i) != (value(c, 0) < 0) ? (int)i : highest;
    }
    if (has(c, "bfind"))
        return has(c, "shiftamt") && highest >= 0 ? top - highest : (uint64_t)highest;
    return has(c, "popc") ? ones : has(c, "brev") ? reversed : top - highest;
}

static uint64_t nth_set_bit(FormCase *c)
{
    int64_t offset = (int32_t)c->in[2], base = c->in[1], seen = 0;
    for (int64_t position = base; position >= 0 && position<32; position += offset> 0 ? 1 : -1) {
        seen += bit_at(c->in[0], position);
        if (offset == 0 ? seen && position == base : seen == offset || seen == -offset)
            return position;
    }
    return -1;
}

static uint64_t field_operand(const FormCase *c, unsigned n)
{
    return c->bits == 32 ? c->in[n] % 256 : c->in[n];
}

static uint64_t extract(const FormCase *c, uint64_t position, uint64_t length)
{
    uint64_t sign = is_signed(c->type) && length && bit_at(c->in[0], min_u64(position + length, c->bits) - 1),
             result = 0;
    for (unsigned i = 0; i < c->bits; i++)
        result |= (i < length && position + i < c->bits ? bit_at(c->in[0], position + i) : sign) << i;
    return result;
}

static uint64_t insert(uint64_t from, uint64_t into, uint64_t position, uint64_t length)
{
    for (uint64_t i = 0; i < length && position + i < 64; i++)
        into = (into & ~bit(position + i)) | bit_at(from, i) << (position + i);
    return into;
}

static uint64_t bit_field(FormCase *c)
{
    if (has(c, "bfe"))
        return extract(c, field_operand(c, 1), field_operand(c, 2));
    if (has(c, "bfi"))
        return insert(c->in[0], c->in[1], field_operand(c, 2), field_operand(c, 3));
    uint64_t limit = has(c, "wrap") ? 31 : UINT32_MAX;
    return has(c, "szext") ? extract(c, 0, c->in[1] & limit)
                           : insert(-1, 0, c->in[0] & limit, c->in[1] & limit);
}

static void test_bit_fields(void **state)
{
    check_forms("{popc,clz,brev}{.b32,.b64}", "11", scan_bits);
    check_forms("bfind{,.shiftamt}" WORDS_AND_LONGS, "11", scan_bits);
    check_forms("fns.b32", "1111", nth_set_bit);
    check_forms("bfe" WORDS_AND_LONGS, "1111", bit_field);
    check_forms("bfi{.b32,.b64}", "11111", bit_field);
    check_forms("{szext.s32,szext.u32,bmsk.b32}{.clamp,.wrap}", "111", bit_field);
}

static uint64_t move(FormCase *c)
{
    for (unsigned n = 0; n < c->result_count; n++)
        c->expected[n] = c->in[n];
    return c->in[0];
}

static uint64_t repack(FormCase *c)
{
    unsigned __int128 whole = 0;
    for (unsigned n = 0; n < c->source_count; n++)
        whole |= (unsigned __int128)c->in[n] << n * c->bits / c->source_count;
    for (unsigned n = 0; n < c->result_count; n++)
        c->expected[n] = whole >> n * c->bits / c->result_count;
    return whole;
}

static uint64_t choose(FormCase *c)
{
    return (has(c, "selp") ? c->in[2] != 0 : (int32_t)c->in[2] >= 0) ? c->in[0] : c->in[1];
}

static void test_moves(void **state)
{
    check_forms("mov" ANY_TYPE, "11", move);
    check_forms("mov{.pred,.b128}", "11", move);
    check_forms("mov.v2{.b32,.f64}", "22", move);
    check_forms("mov.v4{.u16,.f32}", "44", move);
    check_forms("mov{.b16,.b32,.b64,.b128}", "12", repack);
    check_forms("mov{.b16,.b32,.b64,.b128}", "21", repack);
    check_forms("mov{.b32,.b64,.b128}", "14", repack);
    check_forms("mov{.b32,.b64,.b128}", "41", repack);
    check_forms("selp" ANY_TYPE, "1111", choose);
    check_forms("slct" ANY_TYPE ".s32", "1111", choose);
}

static uint64_t convert(FormCase *c)
{
    return integer_value(finish(c, integer_value(c->in[0], c->source_type)), c->type);
}

static uint64_t convert_pair(FormCase *c)
{
    unsigned bits = has(c, "s2") || has(c, "u2") ? 2 : has(c, "s4") || has(c, "u4") ? 4 : c->bits;
    int64_t least = has(c, "s2") || has(c, "s4") || has(c, "s8") || has(c, "s16") ? -(1 << (bits - 1)) : 0;
    int64_t most = least + (1 << bits) - 1;
    uint64_t result = c->in[2];
    for (unsigned n = 0; n < 2; n++) {
        int32_t a = (int32_t)c->in[n];
        result = result << bits | ((a < least ? least : a > most ? most : a) & low_bits(bits));
    }
    return result;
}

static void test_conversions(void **state)
{
    check_forms("cvt{,.sat}" ALL_INTEGERS ALL_INTEGERS, "11", convert);
    check_forms("cvt.pack.sat{.s16,.u16}.s32", "111", convert_pair);
    check_forms("cvt.pack.sat{.s2,.u2,.s4,.u4,.s8,.u8}.s32.b32", "1111", convert_pair);
}

static void test_faults_of_other_simulators(void **state)
{
    assert_int_equal(EVALUATE("bfe.u32", UINT32_MAX, 32, 8), 0);
    assert_int_equal(EVALUATE("bfe.s32", UINT32_MAX, 32, 8), UINT32_MAX);
    assert_int_equal(EVALUATE("mul.hi.s64", -1, 1), -1);
    assert_int_equal(EVALUATE("mul.hi.s64", -bit(32), bit(32)), -1);
    assert_int_equal(EVALUATE("mul.hi.s64", bit(63), bit(63)), bit(62));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_arithmetic),  cmocka_unit_test(test_multiplication),
        cmocka_unit_test(test_carries),     cmocka_unit_test(test_logic_and_shifts),
        cmocka_unit_test(test_bit_fields),  cmocka_unit_test(test_moves),
        cmocka_unit_test(test_conversions), cmocka_unit_test(test_faults_of_other_simulators),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
