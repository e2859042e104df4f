/* PTX's floating-point instructions and comparisons, against MPFR. */
#include "support/form_check.h"

#include "exec/arith/host_float.h"

#include <mpfr.h>

#define RND "{.rn,.rz,.rm,.rp}"
#define IRND "{.rni,.rzi,.rmi,.rpi}"
#define FLOATS "{.f32,.ftz.f32,.f64}"
#define SATURATED_TOO "{.f32,.ftz.f32,.sat.f32,.ftz.sat.f32,.f64}"
#define INTEGERS "{.s8,.u8,.s16,.u16,.s32,.u32,.s64,.u64}"

#define GPU_NAN 0x7fffffffu

static double number_of_type(const FormCase *c, unsigned n, PtxType type)
{
    if (type == TYPE_F64)
        return f64_from_bits(c->in[n]);
    float a = f32_from_bits(c->in[n]);
    return has(c, "ftz") && fpclassify(a) == FP_SUBNORMAL ? copysign(0, a) : a;
}

static double number(const FormCase *c, unsigned n) { return number_of_type(c, n, c->source_type); }

/* A double-precision NaN is one of the operands made quiet, if any of them is a NaN. */
static uint64_t expected_nan(const FormCase *c)
{
    uint64_t nan = c->type == TYPE_F32 ? GPU_NAN : 0xfff8000000000000;
    bool any_nan = false;
    for (unsigned n = 0; n < c->source_count && c->type == TYPE_F64; n++) {
        if (isnan(number(c, n)) && (!any_nan || (c->in[n] | F64_QUIET) == c->got))
            nan = c->in[n] | F64_QUIET;
        any_nan |= isnan(number(c, n));
    }
    return nan;
}

static uint64_t encode(const FormCase *c, double result)
{
    if (has(c, "sat"))
        result = result > 1 ? 1 : result > 0 ? result : 0;
    return isnan(result) ? expected_nan(c) : c->type == TYPE_F32 ? f32_bits(result) : f64_bits(result);
}

static mpfr_rnd_t rounding_of(const FormCase *c)
{
    return has(c, "rz") || has(c, "rzi")   ? MPFR_RNDZ
           : has(c, "rm") || has(c, "rmi") ? MPFR_RNDD
           : has(c, "rp") || has(c, "rpi") ? MPFR_RNDU
                                           : MPFR_RNDN;
}

/* Brings a result of the type's precision into its range of exponents. `ternary` says how MPFR rounded it. */
static uint64_t finish(const FormCase *c, mpfr_t result, int ternary)
{
    bool single = c->type == TYPE_F32;
    if (single && has(c, "ftz") && mpfr_regular_p(result) && mpfr_get_exp(result) < FLT_MIN_EXP)
        mpfr_set_zero(result, mpfr_sgn(result));
    mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
    mpfr_set_emin(single ? FLT_MIN_EXP - FLT_MANT_DIG + 1 : DBL_MIN_EXP - DBL_MANT_DIG + 1);
    mpfr_set_emax(single ? FLT_MAX_EXP : DBL_MAX_EXP);
    mpfr_subnormalize(result, mpfr_check_range(result, ternary, rounding_of(c)), rounding_of(c));
    mpfr_set_emin(least);
    mpfr_set_emax(most);
    return encode(c, mpfr_get_d(result, MPFR_RNDN));
}

/* With room for any operand. */
static mpfr_t operands[3], result_f32, result_f64;

static mpfr_ptr load_operands(const FormCase *c)
{
    for (unsigned n = 0; n < c->source_count; n++) {
        if (ptx_types[c->source_type].kind == KIND_FLOAT)
            mpfr_set_d(operands[n], number(c, n), MPFR_RNDN);
        else if (ptx_types[c->source_type].kind == KIND_SIGNED)
            mpfr_set_si(operands[n], (long)integer_value(c->in[n], c->source_type), MPFR_RNDN);
        else
            mpfr_set_ui(operands[n], c->in[n], MPFR_RNDN);
    }
    return c->type == TYPE_F32 ? result_f32 : result_f64;
}

static uint64_t rounded(FormCase *c)
{
    mpfr_ptr r = load_operands(c), a = operands[0], b = operands[1];
    mpfr_rnd_t mode = rounding_of(c);
    int ternary = has(c, "add")    ? mpfr_add(r, a, b, mode)
                  : has(c, "sub")  ? mpfr_sub(r, a, b, mode)
                  : has(c, "mul")  ? mpfr_mul(r, a, b, mode)
                  : has(c, "div")  ? mpfr_div(r, a, b, mode)
                  : has(c, "rcp")  ? mpfr_ui_div(r, 1, a, mode)
                  : has(c, "sqrt") ? mpfr_sqrt(r, a, mode)
                  : has(c, "abs")  ? mpfr_abs(r, a, mode)
                  : has(c, "neg")  ? mpfr_neg(r, a, mode)
                  : has(c, "cvt")  ? mpfr_set(r, a, mode)
                                   : mpfr_fma(r, a, b, operands[2], mode);
    return finish(c, r, ternary);
}

static void test_rounded_arithmetic(void **state)
{
    check_forms("{add,sub,mul}{,.rn,.rz,.rm,.rp}" SATURATED_TOO, "111", rounded);
    check_forms("{fma,mad}" RND SATURATED_TOO, "1111", rounded);
    check_forms("div" RND FLOATS, "111", rounded);
    check_forms("{rcp,sqrt}" RND FLOATS, "11", rounded);
    check_forms("{abs,neg}" FLOATS, "11", rounded);
}

static uint64_t extreme(FormCase *c)
{
    mpfr_ptr result = load_operands(c);
    mpfr_set_nan(result);
    for (unsigned n = 0; n < c->source_count; n++) {
        if (has(c, "NaN") && mpfr_nan_p(operands[n]))
            return GPU_NAN;
        if (has(c, "abs"))
            mpfr_abs(operands[n], operands[n], MPFR_RNDN);
        (has(c, "min") ? mpfr_min : mpfr_max)(result, result, operands[n], MPFR_RNDN);
    }
    if (has(c, "xorsign"))
        mpfr_setsign(result, result, (c->in[0] ^ c->in[1]) >> 31, MPFR_RNDN);
    return finish(c, result, 0);
}

static uint64_t copy_sign(FormCase *c)
{
    return (c->in[0] & bit(c->bits - 1)) | (c->in[1] & low_bits(c->bits - 1));
}
static uint64_t select_by_sign(FormCase *c) { return number(c, 2) >= 0 ? c->in[0] : c->in[1]; }

static void test_choices(void **state)
{
    check_forms("{min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.f32", "111", extreme);
    check_forms("{min,max}{,.ftz}{,.NaN}{,.abs}.f32", "1111", extreme);
    check_forms("{min,max}.f64", "111", extreme);
    check_forms("copysign{.f32,.f64}", "111", copy_sign);
    check_forms("slct{,.ftz}{.u16,.f32,.b64}.f32", "1111", select_by_sign);
}

static uint64_t change_precision(FormCase *c)
{
    if (!isnan(number(c, 0)) || has(c, "sat"))
        return rounded(c);
    if (c->type == TYPE_F32)
        return (c->in[0] >> 63 << 31) | 0x7fc00000 | (c->in[0] >> 29 & low_bits(23));
    uint64_t nan = has(c, "ftz") ? GPU_NAN : c->in[0];
    return (nan >> 31 << 63) | 0x7ff8000000000000 | (nan & low_bits(23)) << 29;
}

static uint64_t to_whole_number(FormCase *c)
{
    mpfr_ptr result = load_operands(c);
    mpfr_rint(result, operands[0], rounding_of(c));
    return finish(c, result, 0);
}

static uint64_t to_integer(FormCase *c)
{
    load_operands(c);
    if (mpfr_nan_p(operands[0]))
        return c->source_type == TYPE_F32 && c->bits < 64 ? 0 : integer_value(bit(c->bits - 1), c->type);
    Int128 whole = mpfr_sgn(operands[0]) < 0 ? (Int128)mpfr_get_si(operands[0], rounding_of(c))
                                             : (Int128)mpfr_get_ui(operands[0], rounding_of(c));
    return clamp_to_type(whole, c->type);
}

static uint64_t unchanged(FormCase *c) { return c->in[0]; }

static void test_conversions(void **state)
{
    check_forms("cvt" RND "{.f32,.ftz.f32,.sat.f32,.f64,.sat.f64}" INTEGERS, "11", rounded);
    check_forms("cvt" RND "{,.ftz}{,.sat}.f32.f64", "11", change_precision);
    check_forms("cvt{,.ftz}{,.sat}.f64.f32", "11", change_precision);
    check_forms("cvt{.ftz.f32.f32,.sat.f32.f32,.ftz.sat.f32.f32,.sat.f64.f64}", "11", rounded);
    check_forms("cvt{.f32.f32,.f64.f64}", "11", unchanged);
    check_forms("cvt" IRND "{,.sat}{.f32.f32,.ftz.f32.f32,.f64.f64}", "11", to_whole_number);
    check_forms("cvt" IRND "{,.sat}" INTEGERS FLOATS, "11", to_integer);
}

static bool comparison_holds(const FormCase *c)
{
    bool less, equal;
    if (ptx_types[c->source_type].kind == KIND_FLOAT) {
        if (isunordered(number(c, 0), number(c, 1)))
            return has(c, "equ") || has(c, "neu") || has(c, "ltu") || has(c, "leu") || has(c, "gtu") ||
                   has(c, "geu") || has(c, "nan");
        less = number(c, 0) < number(c, 1);
        equal = number(c, 0) == number(c, 1);
    } else {
        less = integer_value(c->in[0], c->source_type) < integer_value(c->in[1], c->source_type);
        equal = c->in[0] == c->in[1];
    }
    return has(c, "eq") || has(c, "equ")                   ? equal
           : has(c, "ne") || has(c, "neu")                 ? !equal
           : has(c, "lt") || has(c, "ltu") || has(c, "lo") ? less
           : has(c, "le") || has(c, "leu") || has(c, "ls") ? less || equal
           : has(c, "gt") || has(c, "gtu") || has(c, "hi") ? !less && !equal
           : has(c, "ge") || has(c, "geu") || has(c, "hs") ? !less
                                                           : has(c, "num");
}

static bool combined(const FormCase *c, bool a)
{
    return has(c, "and") ? a && c->in[2] : has(c, "or") ? a || c->in[2] : has(c, "xor") ? a != c->in[2] : a;
}

static uint64_t compare(FormCase *c)
{
    bool holds = comparison_holds(c);
    c->expected[1] = combined(c, !holds);
    return !combined(c, holds) ? 0 : has(c, "setp") ? 1 : c->type == TYPE_F32 ? F32_ONE : UINT32_MAX;
}

static uint64_t classify(FormCase *c)
{
    int class = c->type == TYPE_F32 ? fpclassify(f32_from_bits(c->in[0])) : fpclassify(number(c, 0));
    return has(c, "finite")       ? class != FP_NAN && class != FP_INFINITE
           : has(c, "infinite")   ? class == FP_INFINITE
           : has(c, "number")     ? class != FP_NAN
           : has(c, "notanumber") ? class == FP_NAN
           : has(c, "normal")     ? class == FP_NORMAL || class == FP_ZERO
                                  : class == FP_SUBNORMAL;
}

#define SOME_COMPARISONS "{.ne.b16,.lt.s32,.hs.u16,.eq.b64,.ge.s64,.lo.u64,.leu.f32,.eq.ftz.f32,.gt.f64}"

static void test_comparisons(void **state)
{
    check_forms("setp{.eq,.ne}{.b16,.b32,.b64}", "111", compare);
    check_forms("setp{.eq,.ne,.lt,.le,.gt,.ge}{.s16,.s32,.s64,.u16,.u32,.u64}", "111", compare);
    check_forms("setp{.lo,.ls,.hi,.hs}{.u16,.u32,.u64}", "111", compare);
    check_forms("setp{.eq,.ne,.lt,.le,.gt,.ge}{,u}" FLOATS, "111", compare);
    check_forms("setp{.num,.nan}" FLOATS, "111", compare);
    check_forms("setp" SOME_COMPARISONS, "211", compare);
    check_forms("setp{.and,.or,.xor}" SOME_COMPARISONS, "1111", compare);
    check_forms("setp{.and,.or,.xor}" SOME_COMPARISONS, "2111", compare);
    check_forms("set{.u32,.s32,.f32}" SOME_COMPARISONS, "111", compare);
    check_forms("set{.and,.or,.xor}{.u32,.f32}" SOME_COMPARISONS, "1111", compare);
    check_forms("testp{.finite,.infinite,.number,.notanumber,.normal,.subnormal}{.f32,.f64}", "11", classify);
}

/* Approximations */

static double ideal_value(const FormCase *c)
{
    mpfr_ptr r = result_f64, a = operands[0];
    load_operands(c);
    if (has(c, "rsqrt") && mpfr_zero_p(a))
        return copysign(INFINITY, number(c, 0));
    if (has(c, "div"))
        return number(c, 0) / number(c, 1);
    if (has(c, "rcp"))
        return 1 / number(c, 0);
    (has(c, "sqrt")    ? mpfr_sqrt
     : has(c, "rsqrt") ? mpfr_rec_sqrt
     : has(c, "sin")   ? mpfr_sin
     : has(c, "cos")   ? mpfr_cos
     : has(c, "lg2")   ? mpfr_log2
     : has(c, "ex2")   ? mpfr_exp2
                       : mpfr_tanh)(r, a, MPFR_RNDN);
    return mpfr_get_d(r, MPFR_RNDN);
}

/* The manual's bound. */
static double allowed_error(const FormCase *c, double ideal)
{
    double a = fabs(number(c, 0)), size = fabs(ideal), last_place = ldexp(1, ilogb(fmax(size, FLT_MIN)) - 23);
    if (has(c, "sin") || has(c, "cos"))
        return a <= 2 * M_PI ? exp2(-20.5) : a <= 100 * M_PI ? exp2(-14.7) : 2;
    if (has(c, "lg2"))
        return a > 0.5 && a < 2 ? exp2(-22) : exp2(-22) * size;
    return has(c, "rcp")     ? last_place
           : has(c, "sqrt")  ? exp2(-23) * size
           : has(c, "rsqrt") ? exp2(-22.9) * size
           : has(c, "tanh")  ? exp2(-11) * size
                             : 2 * last_place;
}

static uint64_t approximately(FormCase *c)
{
    double ideal = ideal_value(c), got = f32_from_bits(c->got), divisor = number(c, 1);
    if (has(c, "div") && has(c, "approx") && fabs(divisor) > 0x1p126)
        return encode(c, number(c, 0) * copysign(0, divisor));
    if (!isfinite(ideal) || ideal == 0 ||
        (c->source_count == 1 && !(fabs(number(c, 0)) > 0 && isfinite(number(c, 0)))))
        return encode(c, ideal);
    double allowed = allowed_error(c, ideal);
    bool close = fabs(got - ideal) <= allowed;
    bool overflowed = got == copysign(INFINITY, ideal) && fabs(ideal) + allowed > FLT_MAX;
    bool flushed = has(c, "ftz") && c->got == f32_bits(copysign(0, ideal)) && fabs(ideal) - allowed < FLT_MIN;
    if (has(c, "ftz") && fpclassify((float)got) == FP_SUBNORMAL)
        return c->got & F32_SIGN;
    return close || overflowed || flushed ? c->got : encode(c, ideal);
}

static uint64_t approximately_f64(FormCase *c)
{
    bool gross = has(c, "ftz");
    if (gross)
        c->in[0] &= fpclassify(number(c, 0)) == FP_SUBNORMAL ? F64_SIGN : ~low_bits(32);
    double ideal = ideal_value(c);
    if (isnan(ideal))
        return gross ? 0x7fffffff00000000 : expected_nan(c);
    if (fabs(ideal) < DBL_MIN)
        return f64_bits(copysign(0, ideal));
    bool close =
        isfinite(ideal) && fabs(f64_from_bits(c->got) - ideal) <= fabs(ideal) * (gross ? 0x1p-20 : 0x1p-51);
    return !close ? f64_bits(ideal) : gross ? c->got & ~low_bits(32) : c->got;
}

static void test_approximations(void **state)
{
    for (int repeat = 0; repeat < 3; repeat++) {
        check_forms("{rcp,sqrt,rsqrt,sin,cos,lg2,ex2}.approx{,.ftz}.f32", "11", approximately);
        check_forms("tanh.approx.f32", "11", approximately);
        check_forms("div{.approx,.full}{,.ftz}.f32", "111", approximately);
        check_forms("{rcp.approx.ftz,rsqrt.approx.ftz,rsqrt.approx}.f64", "11", approximately_f64);
    }
}

static void test_powers_of_two_are_exact(void **state)
{
    for (int exponent = -149; exponent < 128; exponent++) {
        assert_int_equal(EVALUATE("ex2.approx.f32", f32_bits(exponent)), f32_bits(ldexpf(1, exponent)));
        assert_int_equal(EVALUATE("lg2.approx.f32", f32_bits(ldexpf(1, exponent))), f32_bits(exponent));
    }
}

static void test_faults_of_other_simulators(void **state)
{
    assert_int_equal(EVALUATE("add.rm.f32", F32_ONE, f32_bits(0x1p-24f)), 0x3f800000);
    assert_int_equal(EVALUATE("add.rp.f32", F32_ONE, f32_bits(0x1p-24f)), 0x3f800001);
    assert_int_equal(EVALUATE("cvt.rz.f32.s32", 16777219), 0x4b800001);
    uint32_t factor = f32_bits(1 + 0x1p-12f);
    assert_int_equal(EVALUATE("fma.rn.f32", factor, factor, f32_bits(-1)), f32_bits(0x1p-11f + 0x1p-24f));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rounded_arithmetic),
        cmocka_unit_test(test_choices),
        cmocka_unit_test(test_conversions),
        cmocka_unit_test(test_comparisons),
        cmocka_unit_test(test_approximations),
        cmocka_unit_test(test_powers_of_two_are_exact),
        cmocka_unit_test(test_faults_of_other_simulators),
    };
    mpfr_inits2(64, operands[0], operands[1], operands[2], NULL);
    mpfr_init2(result_f32, FLT_MANT_DIG);
    mpfr_init2(result_f64, DBL_MANT_DIG);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mpfr_clears(operands[0], operands[1], operands[2], result_f32, result_f64, NULL);
    mpfr_free_cache();
    return failures;
}
