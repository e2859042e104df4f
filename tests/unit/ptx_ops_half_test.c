/* PTX's instructions on floating point of under 32 bits, against MPFR. */
#include "support/form_check.h"

#include "exec/arith/host_float.h"
#include "isa/ptx/ops/atomics.h"

#include <mpfr.h>
#include <stdio.h>
#include <string.h>

#define RND "{.rn,.rz,.rm,.rp}"
#define IRND "{.rni,.rzi,.rmi,.rpi}"
#define INTEGERS "{.s8,.u8,.s16,.u16,.s32,.u32,.s64,.u64}"
#define F16S "{.f16,.f16x2}"
#define BF16S "{.bf16,.bf16x2}"
#define ALL_HALVES "{.f16,.f16x2,.ftz.f16,.ftz.f16x2,.bf16,.bf16x2}"

/* `unused` bits lie below the fraction. `largest` is the greatest finite number. */
typedef struct {
    const char *name;
    int bits, precision, least_exponent, unused;
    double largest;
} Format;

static const Format formats[] = {
    {"f16", 16, 11, -14, 0, 65504},          {"bf16", 16, 8, -126, 0, 0x1.fep127},
    {"tf32", 19, 11, -126, 13, 0x1.ffcp127}, {"f32", 32, 24, -126, 0, FLT_MAX},
    {"f64", 64, 53, -1022, 0, DBL_MAX},      {"e4m3", 8, 4, -6, 0, 448},
    {"e5m2", 8, 3, -14, 0, 57344},
};

/* What a mnemonic says. An integer type has no format. */
static struct {
    char mnemonic[64];
    const Format *result, *source;
    bool result_is_pair, source_is_pair, flush_source, flush_result, sat, relu, satfinite;
    mpfr_rnd_t rounding;
} form;

static void read_types(const char *mnemonic)
{
    bool first = true;
    for (const char *dot = mnemonic; (dot = strchr(dot, '.')); dot++) {
        size_t length = strcspn(dot + 1, ".");
        const Format *format = NULL;
        for (size_t i = 0; i < COUNT_OF(formats); i++)
            if (strncmp(dot + 1, formats[i].name, strlen(formats[i].name)) == 0)
                format = &formats[i];
        if (!format && ptx_type_named(dot + 1, length) == TYPE_NONE)
            continue;
        form.source = format;
        form.source_is_pair = dot[length - 1] == 'x';
        if (first) {
            form.result = format;
            form.result_is_pair = form.source_is_pair;
        }
        first = false;
    }
}

static void read_form(const FormCase *c)
{
    if (strcmp(form.mnemonic, c->mnemonic) == 0)
        return;
    snprintf(form.mnemonic, sizeof form.mnemonic, "%s", c->mnemonic);
    read_types(c->mnemonic);
    form.flush_source = has(c, "ftz") && (!has(c, "cvt") || form.source->bits == 32);
    form.flush_result = has(c, "ftz") && (!has(c, "cvt") || form.result->bits == 32);
    form.sat = has(c, "sat");
    form.relu = has(c, "relu");
    form.satfinite = has(c, "satfinite");
    form.rounding = has(c, "rz") || has(c, "rzi")   ? MPFR_RNDZ
                    : has(c, "rm") || has(c, "rmi") ? MPFR_RNDD
                    : has(c, "rp") || has(c, "rpi") ? MPFR_RNDU
                                                    : MPFR_RNDN;
}

static double decode(uint64_t bits, const Format *format, bool flush)
{
    uint64_t unit = bit(format->precision - 1), size = bits & low_bits(format->bits - 1);
    int biased = (int)(size / unit);
    double value = biased  ? ldexp((double)(size % unit + unit),
                                   biased - 1 + format->least_exponent - format->precision + 1)
                   : flush ? 0
                           : ldexp((double)size, format->least_exponent - format->precision + 1);
    if (value > format->largest)
        value = size % unit ? NAN : INFINITY;
    return copysign(value, bits >> (format->bits - 1) & 1 ? -1 : 1);
}

/* Of a number that the format holds. */
static uint64_t encode(double value, const Format *format)
{
    uint64_t sign = bit(format->bits - 1), unit = bit(format->precision - 1), size = sign - unit;
    if (isnan(value))
        return (sign - 1) << format->unused;
    if (isfinite(value)) {
        int exponent = value == 0 ? format->least_exponent : LARGER(ilogb(value), format->least_exponent);
        size = (exponent - format->least_exponent) * unit +
               (uint64_t)ldexp(fabs(value), format->precision - 1 - exponent);
    }
    return ((signbit(value) ? sign : 0) | size) << format->unused;
}

/* Sources with room for any operand, and a result with room for any exact one. */
static mpfr_t x[3], exact, result;

static uint64_t finish(void)
{
    const Format *format = form.result;
    mpfr_set_prec(result, format->precision);
    int ternary = mpfr_set(result, exact, form.rounding);
    if (form.flush_result && mpfr_regular_p(result) && mpfr_get_exp(result) <= format->least_exponent)
        mpfr_set_zero(result, mpfr_sgn(result));
    mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
    mpfr_set_emin(format->least_exponent - format->precision + 2);
    mpfr_set_emax(ilogb(format->largest) + 1);
    mpfr_subnormalize(result, mpfr_check_range(result, ternary, form.rounding), form.rounding);
    mpfr_set_emin(least);
    mpfr_set_emax(most);

    double value = mpfr_get_d(result, MPFR_RNDN);
    if (form.satfinite && fabs(value) > format->largest)
        value = copysign(format->largest, value);
    if ((form.relu && value <= 0) || (form.sat && !(value > 0)))
        value = 0;
    return encode(form.sat ? fmin(value, 1) : value, format);
}

static double number(const FormCase *c, unsigned n)
{
    return decode(c->in[n], form.source, form.flush_source);
}

static void load_sources(const FormCase *c)
{
    for (unsigned n = 0; n < c->source_count; n++) {
        if (form.source)
            mpfr_set_d(x[n], number(c, n), MPFR_RNDN);
        else if (ptx_types[c->source_type].kind == KIND_SIGNED)
            mpfr_set_si(x[n], (long)integer_value(c->in[n], c->source_type), MPFR_RNDN);
        else
            mpfr_set_ui(x[n], c->in[n], MPFR_RNDN);
    }
}

/* The high half of a pair comes from the sources' high halves, or from the first of two sources. */
static uint64_t each_half(const FormCase *c, FormReference reference)
{
    read_form(c);
    FormCase low = *c, high = *c;
    if (!form.result_is_pair)
        return reference(&low);
    if (form.source_is_pair)
        for (unsigned n = 0; n < c->source_count; n++)
            high.in[n] >>= form.source->bits;
    else
        low.in[0] = c->in[1];
    high.got >>= form.result->bits;
    return reference(&high) << form.result->bits | reference(&low);
}

#define FOR_EACH_HALF(name)                                                   \
    static uint64_t name##_of_one(FormCase *c);                               \
    static uint64_t name(FormCase *c) { return each_half(c, name##_of_one); } \
    static uint64_t name##_of_one(FormCase *c)

FOR_EACH_HALF(rounded)
{
    load_sources(c);
    if (has(c, "fma"))
        mpfr_fma(exact, x[0], x[1], x[2], MPFR_RNDN);
    else
        (has(c, "add") ? mpfr_add : has(c, "sub") ? mpfr_sub : mpfr_mul)(exact, x[0], x[1], MPFR_RNDN);
    return finish();
}

FOR_EACH_HALF(signed_as_named)
{
    mpfr_set_d(exact, has(c, "neg") ? -number(c, 0) : fabs(number(c, 0)), MPFR_RNDN);
    return finish();
}

FOR_EACH_HALF(extreme)
{
    load_sources(c);
    if (has(c, "NaN") && mpfr_unordered_p(x[0], x[1]))
        return encode(NAN, form.result);
    for (unsigned n = 0; n < 2 && has(c, "abs"); n++)
        mpfr_abs(x[n], x[n], MPFR_RNDN);
    (has(c, "min") ? mpfr_min : mpfr_max)(exact, x[0], x[1], MPFR_RNDN);
    if (has(c, "xorsign"))
        mpfr_setsign(exact, exact, (c->in[0] ^ c->in[1]) & 0x8000, MPFR_RNDN);
    return finish();
}

static void test_arithmetic(void **state)
{
    check_forms("{add,sub,mul}{,.rn}{,.ftz}{,.sat}" F16S, "111", rounded);
    check_forms("{add,sub,mul}{,.rn}" BF16S, "111", rounded);
    check_forms("fma.rn{,.ftz}{,.sat,.relu}" F16S, "1111", rounded);
    check_forms("fma.rn{,.relu}" BF16S, "1111", rounded);
    check_forms("{min,max}{,.NaN}{,.xorsign.abs}" ALL_HALVES, "111", extreme);
    check_forms("{neg,abs}" ALL_HALVES, "11", signed_as_named);
    sweep_forms("{neg,abs}{.f16,.ftz.f16,.bf16}", "11", signed_as_named);
    sweep_forms("{add,mul}{.f16,.ftz.f16,.bf16}", "111", rounded);
    sweep_forms("fma.rn{.f16,.ftz.f16,.bf16}", "1111", rounded);
}

/* Each product is a tie, which an addend far too small for a float's sum must break. */
static void test_fma_rounds_once(void **state)
{
    assert_int_equal(EVALUATE("fma.rn.f16", 0x5c01, 0x3e00, 0x8001), 0x5e01);
    assert_int_equal(EVALUATE("fma.rn.f16", 0x5c03, 0x3e00, 0x0001), 0x5e05);
    assert_int_equal(EVALUATE("fma.rn.bf16", 0x3f81, 0x3fc0, 0x8001), 0x3fc1);
    assert_int_equal(EVALUATE("fma.rn.bf16", 0x3f83, 0x3fc0, 0x0001), 0x3fc5);
}

/* Conversions */

/* A NaN keeps its sign and payload to and from double precision, and in the shift that widens a bf16. */
FOR_EACH_HALF(converted)
{
    const Format *from = form.source, *to = form.result;
    load_sources(c);
    mpfr_set(exact, x[0], MPFR_RNDN);
    if (!mpfr_nan_p(exact) || form.sat)
        return finish();
    if (strcmp(c->mnemonic, "cvt.f32.bf16") == 0)
        return c->in[0] << 16;
    if (from->bits != 64 && to->bits != 64)
        return finish();
    uint64_t payload = c->in[0] << (65 - from->precision) >> (65 - to->precision);
    return encode(copysign(INFINITY, number(c, 0)), to) | bit(to->precision - 2) | payload;
}

FOR_EACH_HALF(to_whole_number)
{
    load_sources(c);
    mpfr_rint(exact, x[0], form.rounding);
    return finish();
}

FOR_EACH_HALF(to_integer)
{
    load_sources(c);
    if (mpfr_nan_p(x[0]))
        return c->bits < 64 ? 0 : bit(63);
    return clamp_to_type(mpfr_sgn(x[0]) < 0 ? (Int128)mpfr_get_si(x[0], form.rounding)
                                            : (Int128)mpfr_get_ui(x[0], form.rounding),
                         c->type);
}

/* A tie moved a little outwards rounds away from zero. Of a NaN, ptxas's code only drops the low bits. */
FOR_EACH_HALF(ties_away)
{
    if (isnan(number(c, 0)))
        return (c->in[0] & 0xffffe000) - (form.satfinite ? 0x2000 : 0);
    mpfr_set_d(exact, number(c, 0) * (1 + 0x1p-40), MPFR_RNDN);
    return finish();
}

static void test_conversions_to_halves(void **state)
{
    check_forms("cvt" RND "{.f16,.sat.f16,.bf16}" INTEGERS, "11", converted);
    check_forms("cvt" RND "{.f16,.sat.f16,.bf16}{.f32,.ftz.f32,.f64}", "11", converted);
    check_forms("cvt{.rn,.rz}{,.relu}{,.satfinite}{.f16,.bf16,.tf32}.f32", "11", converted);
    check_forms("cvt{.rn,.rz}{,.relu}{,.satfinite}{.f16x2,.bf16x2}.f32", "111", converted);
    check_forms("cvt{,.rn,.rz,.rm,.rp}{.f16.bf16,.bf16.f16}", "11", converted);
    sweep_forms("cvt.rn{.f16.f32,.bf16.f32,.f16.f64,.f16.bf16,.bf16.f16,.f16.u16}", "11", converted);
    sweep_forms("cvt.rna{,.satfinite}.tf32.f32", "11", ties_away);
}

static void test_conversions_from_halves(void **state)
{
    check_forms("cvt{.ftz.f32,.sat.f32,.sat.f64,.f16,.sat.f16}.f16", "11", converted);
    check_forms("cvt{.ftz.f32,.bf16}.bf16", "11", converted);
    sweep_forms("cvt{.f32,.f64}{.f16,.bf16}", "11", converted);
    check_forms("cvt" IRND INTEGERS "{.f16,.sat.f16,.bf16}", "11", to_integer);
    sweep_forms("cvt" IRND ".s32{.f16,.bf16}", "11", to_integer);
    check_forms("cvt" IRND ".sat.f16.f16", "11", to_whole_number);
    sweep_forms("cvt" IRND "{.f16.f16,.bf16.bf16}", "11", to_whole_number);
}

static void test_eight_bit_floats(void **state)
{
    sweep_forms("cvt.rn.satfinite{,.relu}{.e4m3x2,.e5m2x2}.f32", "111", converted);
    sweep_forms("cvt.rn.satfinite{,.relu}{.e4m3x2,.e5m2x2}.f16x2", "11", converted);
    sweep_forms("cvt.rn{,.relu}.f16x2{.e4m3x2,.e5m2x2}", "11", converted);
}

/* Comparisons */

static bool holds(const FormCase *c, unsigned shift)
{
    FormCase half = {.in = {c->in[0] >> shift, c->in[1] >> shift}};
    double a = form.source ? number(&half, 0) : (double)integer_value(c->in[0], c->source_type);
    double b = form.source ? number(&half, 1) : (double)integer_value(c->in[1], c->source_type);
    const struct {
        const char *name;
        bool outcome;
    } comparisons[] = {
        {"eq", a == b},
        {"ne", islessgreater(a, b)},
        {"lt", a < b},
        {"le", a <= b},
        {"gt", a > b},
        {"ge", a >= b},
        {"equ", !islessgreater(a, b)},
        {"neu", a != b},
        {"ltu", !(a >= b)},
        {"leu", !(a > b)},
        {"gtu", !(a <= b)},
        {"geu", !(a < b)},
        {"num", !isunordered(a, b)},
        {"nan", isunordered(a, b)},
    };
    size_t i = 0;
    while (!has(c, comparisons[i].name))
        i++;
    bool outcome = comparisons[i].outcome, other = c->in[2];
    return has(c, "and")  ? outcome && other
           : has(c, "or") ? outcome || other
                          : outcome != (has(c, "xor") && other);
}

static uint64_t compare(FormCase *c)
{
    read_form(c);
    bool low = holds(c, 0), high = form.source_is_pair && holds(c, 16);
    c->expected[1] = high;
    if (has(c, "setp"))
        return low;
    uint64_t truth = form.result ? encode(1, form.result) : form.source_is_pair ? UINT16_MAX : UINT32_MAX;
    return truth * low | truth * high << 16;
}

#define COMPARISONS "{.eq,.ne,.lt,.le,.gt,.ge,.equ,.neu,.ltu,.leu,.gtu,.geu,.num,.nan}"
#define SET_TYPES                                                                                 \
    "{.f16.f16,.ftz.s16.f16,.u32.f16,.bf16.f16,.u16.bf16,.bf16.bf16,.ftz.f16x2.f16x2,.s32.f16x2," \
    ".bf16x2.bf16x2,.u32.bf16x2,.ftz.f16.f32,.bf16.f64,.f16.s32,.bf16.u16}"

static void test_comparisons(void **state)
{
    check_forms("setp" COMPARISONS "{.f16,.ftz.f16,.bf16}", "111", compare);
    check_forms("setp{.eq,.ltu}{.f16x2,.ftz.f16x2,.bf16x2}", "211", compare);
    check_forms("setp.le{.and,.or,.xor}{.f16,.bf16}", "1111", compare);
    check_forms("setp.neu{.and,.or,.xor}{.f16x2,.bf16x2}", "2111", compare);
    check_forms("set" COMPARISONS "{.f16x2,.u32}.f16x2", "111", compare);
    check_forms("set.ge" SET_TYPES, "111", compare);
    check_forms("set.lt{.and,.xor}" SET_TYPES, "1111", compare);
}

/* Within the manual's bound, the result stands. Otherwise it must be the nearest. */
FOR_EACH_HALF(approximately)
{
    bool is_exp = has(c, "ex2"), is_f16 = form.result->precision == 11;
    double a = number(c, 0), ideal = is_exp ? exp2(a) : tanh(a),
           got = decode(c->got, form.result, form.flush_result);
    double bound = is_exp ? exp2(is_f16 ? -9.9 : -7) * ideal : exp2(is_f16 ? -10.987 : -8);
    if (a != 0 && isfinite(a) && isfinite(ideal) && fabs(got - ideal) <= bound)
        return encode(got, form.result);
    mpfr_set_d(exact, ideal, MPFR_RNDN);
    return finish();
}

static void test_approximations(void **state)
{
    sweep_forms("{tanh.approx.f16,tanh.approx.bf16,ex2.approx.f16,ex2.approx.ftz.bf16}", "11", approximately);
    check_forms("{tanh.approx.f16,tanh.approx.bf16,ex2.approx.f16,ex2.approx.ftz.bf16}x2", "11",
                approximately);
}

/* The instruction has been held to MPFR above. */
static uint64_t as_atomic(FormCase *c)
{
    const char *operation = has(c, "add") ? "add" : has(c, "min") ? "min" : "max";
    uint64_t stored = ptx_atomic_operation(operation, c->type, SPACE_GLOBAL)(c->in[0], c->in[1], 0);
    assert_int_equal(stored >> c->bits, 0);
    return stored;
}

static void test_atomics(void **state) { check_forms("{add,min,max}{.f16,.bf16}{,x2}", "111", as_atomic); }

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_arithmetic),
        cmocka_unit_test(test_fma_rounds_once),
        cmocka_unit_test(test_conversions_to_halves),
        cmocka_unit_test(test_conversions_from_halves),
        cmocka_unit_test(test_eight_bit_floats),
        cmocka_unit_test(test_comparisons),
        cmocka_unit_test(test_approximations),
        cmocka_unit_test(test_atomics),
    };
    mpfr_inits2(64, x[0], x[1], x[2], result, NULL);
    mpfr_init2(exact, 512);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mpfr_clears(x[0], x[1], x[2], exact, result, NULL);
    mpfr_free_cache();
    return failures;
}
