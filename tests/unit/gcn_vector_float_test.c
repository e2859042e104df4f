/* GCN's floating-point instructions, against MPFR for what rounds and the host's libm for what is exact. */
#include "support/wave_rig.h"

#include <mpfr.h>
#include <stdio.h>
#include <string.h>

static Registers before, after;

static FloatFormat format_of(ValueKind kind)
{
    return kind == HALVES ? FORMAT_F16 : kind == FLOATS ? FORMAT_F32 : FORMAT_F64;
}
static unsigned sign_bit(FloatFormat f) { return f.exponent_bits + f.fraction_bits; }
static int bias(FloatFormat f) { return (int)low_bits(f.exponent_bits - 1); }
static uint64_t infinity(FloatFormat f) { return low_bits(f.exponent_bits) << f.fraction_bits; }
static uint64_t quiet_bit(FloatFormat f) { return bit(f.fraction_bits - 1); }
static uint64_t bits_of(uint64_t pair, FloatFormat f) { return pair & low_bits(sign_bit(f) + 1); }

static double value_of(uint64_t bits, FloatFormat f)
{
    uint64_t size = bits & low_bits(sign_bit(f)), fraction = size & low_bits(f.fraction_bits);
    int exponent = (int)(size >> f.fraction_bits);
    double value = size > infinity(f)    ? NAN
                   : size == infinity(f) ? INFINITY
                                         : ldexp((double)(fraction + (exponent ? bit(f.fraction_bits) : 0)),
                                                 LARGER(exponent, 1) - bias(f) - f.fraction_bits);
    return bits >> sign_bit(f) & 1 ? -value : value;
}

/* Of a number that the format holds. A NaN is that of an invalid operation. */
static uint64_t encode(double value, FloatFormat f)
{
    uint64_t sign = (uint64_t)(signbit(value) || isnan(value)) << sign_bit(f);
    if (!isfinite(value) || value == 0)
        return sign | (value == 0 ? 0 : infinity(f)) | (isnan(value) ? quiet_bit(f) : 0);
    int exponent = LARGER(ilogb(value), 1 - bias(f));
    return sign | (((uint64_t)(exponent + bias(f) - 1) << f.fraction_bits) +
                   (uint64_t)ldexp(fabs(value), f.fraction_bits - exponent));
}

static double flushed(double value, FloatFormat f)
{
    return fabs(value) < ldexp(1, 1 - bias(f)) ? copysign(0, value) : value;
}

typedef enum {
    ADD,
    SUBTRACT,
    REVERSED,
    MULTIPLY,
    FUSED,
    UNFUSED,
    SCALE,
    COPY,
    EXP,
    LOG,
    RCP,
    SQRT,
    RSQ,
    SIN,
    COS
} Function;

static double rounded(Function function, double a, double b, double c, FloatFormat f, mpfr_rnd_t rounding)
{
    if (function == UNFUSED) {
        double product = flushed(rounded(MULTIPLY, flushed(a, f), flushed(b, f), 0, f, rounding), f);
        return flushed(rounded(ADD, product, flushed(c, f), 0, f, rounding), f);
    }
    MPFR_DECL_INIT(x, 53);
    MPFR_DECL_INIT(y, 53);
    MPFR_DECL_INIT(z, 53);
    mpfr_t result;
    mpfr_init2(result, f.fraction_bits + 1);
    mpfr_set_d(x, a, MPFR_RNDN);
    mpfr_set_d(y, b, MPFR_RNDN);
    mpfr_set_d(z, c, MPFR_RNDN);
    int excess = 0;
    switch (function) {
    case ADD: excess = mpfr_add(result, x, y, rounding); break;
    case SUBTRACT: excess = mpfr_sub(result, x, y, rounding); break;
    case REVERSED: excess = mpfr_sub(result, y, x, rounding); break;
    case MULTIPLY: excess = mpfr_mul(result, x, y, rounding); break;
    case FUSED: excess = mpfr_fma(result, x, y, z, rounding); break;
    case SCALE: excess = mpfr_mul_2si(result, x, (long)b, rounding); break;
    case EXP: excess = mpfr_exp2(result, x, rounding); break;
    case LOG: excess = mpfr_log2(result, x, rounding); break;
    case RCP: excess = mpfr_ui_div(result, 1, x, rounding); break;
    case SQRT: excess = mpfr_sqrt(result, x, rounding); break;
    case RSQ:
        excess = a == 0 ? mpfr_ui_div(result, 1, x, rounding) : mpfr_rec_sqrt(result, x, rounding);
        break;
    case SIN: excess = mpfr_sinu(result, x, 1, rounding); break;
    case COS: excess = mpfr_cosu(result, x, 1, rounding); break;
    default: excess = mpfr_set(result, x, rounding);
    }
    mpfr_set_emin(2 - bias(f) - f.fraction_bits);
    mpfr_set_emax(bias(f) + 1);
    mpfr_subnormalize(result, mpfr_check_range(result, excess, rounding), rounding);
    mpfr_set_emin(MPFR_EMIN_DEFAULT);
    mpfr_set_emax(MPFR_EMAX_DEFAULT);
    double value = mpfr_get_d(result, MPFR_RNDN);
    mpfr_clear(result);
    return value;
}

typedef struct {
    const char *text;
    Function function;
    ValueKind result, source;
} Case;

static unsigned source_count(Function function) { return function < FUSED ? 2 : function <= UNFUSED ? 3 : 1; }

/* `single` is the bit for single precision, and `mode` has those for the others two places up. */
static bool keeps(uint32_t mode, uint32_t single, ValueKind kind)
{
    return mode & (kind == FLOATS ? single : single << 2);
}

static uint64_t expected_bits(Case c, unsigned lane, mpfr_rnd_t rounding)
{
    FloatFormat from = format_of(c.source), to = format_of(c.result);
    double in[3] = {0};
    for (unsigned n = 0; n < source_count(c.function); n++) {
        uint64_t bits = bits_of(pair_of(&before.v[2 + 2 * n], lane), from);
        in[n] = value_of(bits, from);
        if (c.source == INTEGERS)
            in[n] = strstr(c.text, "_u32")   ? (double)(uint32_t)bits
                    : strstr(c.text, "_i32") ? (double)(int32_t)bits
                    : strstr(c.text, "_u16") ? (uint16_t)bits
                                             : (int16_t)bits;
        else if (isnan(in[n]))
            return (bits >> sign_bit(from) << sign_bit(to)) | infinity(to) | quiet_bit(to) |
                   bits << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
        else if (!keeps(before.mode, MODE_KEEP_SUBNORMAL_INPUTS_32, c.source))
            in[n] = flushed(in[n], from);
    }
    if (c.function == SCALE)
        in[1] = (int32_t)before.v[8][lane];
    double result = rounded(c.function, in[0], in[1], in[2], to, rounding);
    return encode(keeps(before.mode, MODE_KEEP_SUBNORMAL_RESULTS_32, c.result) ? result : flushed(result, to),
                  to);
}

static Listing assembled(const Case *cases, size_t count)
{
    Listing listing = {.processor = GFX90A};
    for (size_t line = 0; line < count; line++)
        listing_add(&listing, "%s", cases[line].text);
    listing_assemble(&listing);
    return listing;
}

static void fail_lane(const char *text, unsigned lane, uint64_t got, uint64_t wanted)
{
    fail_msg("%s in mode %#x of %#lx, %#lx and %#lx gives %#lx, not %#lx", text, before.mode,
             pair_of(&before.v[2], lane), pair_of(&before.v[4], lane), pair_of(&before.v[6], lane), got,
             wanted);
}

static void test_rounding_in_every_mode(void **state)
{
    static const Case cases[] = {
        {"v_add_f32 v0, v2, v4", ADD, FLOATS, FLOATS},
        {"v_sub_f32 v0, v2, v4", SUBTRACT, FLOATS, FLOATS},
        {"v_subrev_f32 v0, v2, v4", REVERSED, FLOATS, FLOATS},
        {"v_mul_f32 v0, v2, v4", MULTIPLY, FLOATS, FLOATS},
        {"v_fma_f32 v0, v2, v4, v6", FUSED, FLOATS, FLOATS},
        {"v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[6:7]", FUSED, FLOATS, FLOATS},
        {"v_mad_f32 v0, v2, v4, v6", UNFUSED, FLOATS, FLOATS},
        {"v_ldexp_f32 v0, v2, v8", SCALE, FLOATS, FLOATS},
        {"v_add_f64 v[0:1], v[2:3], v[4:5]", ADD, DOUBLES, DOUBLES},
        {"v_mul_f64 v[0:1], v[2:3], v[4:5]", MULTIPLY, DOUBLES, DOUBLES},
        {"v_fma_f64 v[0:1], v[2:3], v[4:5], v[6:7]", FUSED, DOUBLES, DOUBLES},
        {"v_ldexp_f64 v[0:1], v[2:3], v8", SCALE, DOUBLES, DOUBLES},
        {"v_add_f16 v0, v2, v4", ADD, HALVES, HALVES},
        {"v_sub_f16 v0, v2, v4", SUBTRACT, HALVES, HALVES},
        {"v_subrev_f16 v0, v2, v4", REVERSED, HALVES, HALVES},
        {"v_mul_f16 v0, v2, v4", MULTIPLY, HALVES, HALVES},
        {"v_fma_f16 v0, v2, v4, v6", FUSED, HALVES, HALVES},
        {"v_pk_fma_f16 v0, v2, v4, v6", FUSED, HALVES, HALVES},
        {"v_mad_f16 v0, v2, v4, v6", UNFUSED, HALVES, HALVES},
        {"v_ldexp_f16 v0, v2, v8", SCALE, HALVES, HALVES},
        {"v_cvt_f16_f32 v0, v2", COPY, HALVES, FLOATS},
        {"v_cvt_f32_f16 v0, v2", COPY, FLOATS, HALVES},
        {"v_cvt_f32_f64 v0, v[2:3]", COPY, FLOATS, DOUBLES},
        {"v_cvt_f64_f32 v[0:1], v2", COPY, DOUBLES, FLOATS},
        {"v_cvt_f32_i32 v0, v2", COPY, FLOATS, INTEGERS},
        {"v_cvt_f32_u32 v0, v2", COPY, FLOATS, INTEGERS},
        {"v_cvt_f64_i32 v[0:1], v2", COPY, DOUBLES, INTEGERS},
        {"v_cvt_f64_u32 v[0:1], v2", COPY, DOUBLES, INTEGERS},
        {"v_cvt_f16_i16 v0, v2", COPY, HALVES, INTEGERS},
        {"v_cvt_f16_u16 v0, v2", COPY, HALVES, INTEGERS},
        {"v_cvt_pkrtz_f16_f32 v0, v2, v4", COPY, HALVES, FLOATS},
    };
    static const mpfr_rnd_t roundings[] = {MPFR_RNDN, MPFR_RNDU, MPFR_RNDD, MPFR_RNDZ};
    Listing listing = assembled(cases, COUNT_OF(cases));
    for (size_t line = 0; line < COUNT_OF(cases); line++) {
        Case c = cases[line];
        for (uint32_t round = 0; round < 256 + 64; round++) {
            registers_fill(&before, c.source, true);
            before.mode = round < 256 ? MODE_IEEE | round : COMPUTE_MODE;
            int reach = 2 * bias(format_of(c.result)) + 200 * (int)(round % 2);
            for (unsigned lane = 0; lane < WAVE_LANES; lane++)
                before.v[8][lane] = (uint32_t)(random_bits() % (2 * reach) - reach);
            after = before;
            listing_run(&listing, line, &after);
            mpfr_rnd_t rounding = strstr(c.text, "rtz")
                                      ? MPFR_RNDZ
                                      : roundings[before.mode >> (c.result == FLOATS ? 0 : 2) & 3];
            for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
                uint64_t got = bits_of(pair_of(after.v, lane), format_of(c.result)),
                         wanted = expected_bits(c, lane, rounding);
                if (got != wanted)
                    fail_lane(c.text, lane, got, wanted);
            }
        }
    }
    listing_free(&listing);
}

/* The manual allows one unit in the last place; only the two neighbours of the true value pass here. */
static void test_approximations(void **state)
{
    static const Case cases[] = {
        {"v_exp_f32 v0, v2", EXP, FLOATS, FLOATS},
        {"v_log_f32 v0, v2", LOG, FLOATS, FLOATS},
        {"v_exp_legacy_f32 v0, v2", EXP, FLOATS, FLOATS},
        {"v_log_legacy_f32 v0, v2", LOG, FLOATS, FLOATS},
        {"v_rcp_f32 v0, v2", RCP, FLOATS, FLOATS},
        {"v_rcp_iflag_f32 v0, v2", RCP, FLOATS, FLOATS},
        {"v_sqrt_f32 v0, v2", SQRT, FLOATS, FLOATS},
        {"v_rsq_f32 v0, v2", RSQ, FLOATS, FLOATS},
        {"v_sin_f32 v0, v2", SIN, FLOATS, FLOATS},
        {"v_cos_f32 v0, v2", COS, FLOATS, FLOATS},
        {"v_exp_f16 v0, v2", EXP, HALVES, HALVES},
        {"v_log_f16 v0, v2", LOG, HALVES, HALVES},
        {"v_rcp_f16 v0, v2", RCP, HALVES, HALVES},
        {"v_sqrt_f16 v0, v2", SQRT, HALVES, HALVES},
        {"v_rsq_f16 v0, v2", RSQ, HALVES, HALVES},
        {"v_sin_f16 v0, v2", SIN, HALVES, HALVES},
        {"v_cos_f16 v0, v2", COS, HALVES, HALVES},
        {"v_rcp_f64 v[0:1], v[2:3]", RCP, DOUBLES, DOUBLES},
        {"v_sqrt_f64 v[0:1], v[2:3]", SQRT, DOUBLES, DOUBLES},
        {"v_rsq_f64 v[0:1], v[2:3]", RSQ, DOUBLES, DOUBLES},
    };
    Listing listing = assembled(cases, COUNT_OF(cases));
    for (size_t line = 0; line < COUNT_OF(cases); line++) {
        Case c = cases[line];
        FloatFormat f = format_of(c.result);
        for (unsigned round = 0; round < 64; round++) {
            registers_fill(&before, c.source, true);
            after = before;
            listing_run(&listing, line, &after);
            if (c.result == FLOATS && c.function < SIN)
                before.mode = 0; /* they flush in any mode */
            for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
                uint64_t got = bits_of(pair_of(after.v, lane), f), below = expected_bits(c, lane, MPFR_RNDD);
                bool zeros = c.function == SIN && value_of(got, f) == 0 && value_of(below, f) == 0;
                bool close =
                    c.function == RSQ && c.result == DOUBLES && got - below + 1 <= 3; /* may be 2^29 */
                if (got != below && !zeros && !close && got != expected_bits(c, lane, MPFR_RNDU))
                    fail_lane(c.text, lane, got, below);
            }
        }
    }
    listing_free(&listing);
}

/* LLVM's sequences must give IEEE 754's quotient of v[2:3] and v[4:5]. */
static void check_division(ValueKind kind, const char *const *lines)
{
    FloatFormat f = format_of(kind);
    Listing listing = {.processor = GFX900};
    while (*lines)
        listing_add(&listing, "%s", *lines++);
    listing_assemble(&listing);
    for (unsigned round = 0; round < 600; round++) {
        registers_fill(&before, kind, true);
        after = before;
        for (size_t line = 0; line < listing.lines.count; line++)
            listing_run(&listing, line, &after);
        for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
            double a = value_of(pair_of(&before.v[2], lane), f), b = value_of(pair_of(&before.v[4], lane), f);
            uint64_t got = bits_of(pair_of(after.v, lane), f),
                     wanted = encode(kind == FLOATS ? (float)a / (float)b : a / b, f);
            if (isnan(a) || isnan(b))
                wanted = bits_of(pair_of(&before.v[isnan(a) ? 2 : 4], lane), f) | quiet_bit(f);
            if (got != wanted)
                fail_lane("division", lane, got, wanted);
        }
    }
    listing_free(&listing);
}

static void test_division(void **state)
{
    check_division(FLOATS, (const char *[]){"v_div_scale_f32 v8, s[0:1], v4, v4, v2",
                                            "v_div_scale_f32 v9, vcc, v2, v4, v2", "v_rcp_f32 v10, v8",
                                            "v_fma_f32 v11, -v8, v10, 1.0", "v_fma_f32 v10, v11, v10, v10",
                                            "v_mul_f32 v11, v9, v10", "v_fma_f32 v12, -v8, v11, v9",
                                            "v_fma_f32 v11, v12, v10, v11", "v_fma_f32 v8, -v8, v11, v9",
                                            "v_div_fmas_f32 v8, v8, v10, v11",
                                            "v_div_fixup_f32 v0, v8, v4, v2", NULL});
    check_division(
        DOUBLES,
        (const char *[]){
            "v_div_scale_f64 v[8:9], s[0:1], v[4:5], v[4:5], v[2:3]", "v_rcp_f64 v[10:11], v[8:9]",
            "v_fma_f64 v[12:13], -v[8:9], v[10:11], 1.0", "v_fma_f64 v[10:11], v[10:11], v[12:13], v[10:11]",
            "v_div_scale_f64 v[14:15], vcc, v[2:3], v[4:5], v[2:3]",
            "v_fma_f64 v[12:13], -v[8:9], v[10:11], 1.0", "v_fma_f64 v[10:11], v[10:11], v[12:13], v[10:11]",
            "v_mul_f64 v[12:13], v[14:15], v[10:11]", "v_fma_f64 v[8:9], -v[8:9], v[12:13], v[14:15]",
            "v_div_fmas_f64 v[8:9], v[8:9], v[10:11], v[12:13]",
            "v_div_fixup_f64 v[0:1], v[8:9], v[4:5], v[2:3]", NULL});
}

static void test_segments_of_two_over_pi(void **state)
{
    MPFR_DECL_INIT(constant, 1201);
    MPFR_DECL_INIT(bits, 1400);
    mpfr_const_pi(bits, MPFR_RNDN);
    mpfr_ui_div(constant, 2, bits, MPFR_RNDZ);
    Listing listing = assembled(&(Case){.text = "v_trig_preop_f64 v[0:1], v[2:3], v4"}, 1);
    for (unsigned round = 0; round < 64; round++) {
        registers_fill(&before, DOUBLES, true);
        for (unsigned lane = 0; lane < WAVE_LANES; lane++)
            before.v[4][lane] = lane < 48 ? lane % 3 : (uint32_t)random_bits();
        after = before;
        listing_run(&listing, 0, &after);
        for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
            long exponent = before.v[3][lane] >> 20 & 0x7ff,
                 shift = before.v[4][lane] % 32 * 53 + LARGER(exponent - 1077, 0);
            mpfr_mul_2si(bits, constant, shift, MPFR_RNDZ);
            mpfr_frac(bits, bits, MPFR_RNDZ);
            mpfr_mul_2si(bits, bits, 53, MPFR_RNDZ);
            mpfr_trunc(bits, bits);
            mpfr_mul_2si(bits, bits, (exponent >= 1968 ? 128 : 0) - 53 - shift, MPFR_RNDZ);
            assert_int_equal(pair_of(after.v, lane), f64_bits(mpfr_get_d(bits, MPFR_RNDZ)));
        }
    }
    listing_free(&listing);
}

/* Exact instructions, the same for each format */

static FloatFormat current;

static uint64_t unless_nan(uint64_t source, double result)
{
    return isnan(value_of(source, current)) ? bits_of(source, current) | quiet_bit(current)
                                            : encode(result, current);
}

static bool signals(uint64_t a) { return isnan(value_of(a, current)) && !(a & quiet_bit(current)); }

static uint64_t extreme(uint64_t a, uint64_t b, bool largest)
{
    double x = value_of(a, current), y = value_of(b, current);
    if (signals(a) || signals(b))
        return unless_nan(signals(a) ? a : b, 0);
    bool less = x < y || (x == y && signbit(x));
    return bits_of(isnan(x) || (!isnan(y) && less == largest) ? b : a, current);
}

static uint64_t median(Inputs in)
{
    double a = value_of(in.a, current), b = value_of(in.b, current), c = value_of(in.c, current),
           top = fmax(fmax(a, b), c);
    if (isnan(a) || isnan(b) || isnan(c))
        return extreme(extreme(in.a, in.b, false), in.c, false);
    return top == a ? extreme(in.b, in.c, true) : extreme(in.a, top == b ? in.c : in.b, true);
}

static unsigned class_of(uint64_t bits)
{
    double a = value_of(bits, current);
    unsigned from_zero = isinf(a) ? 3 : a == 0 ? 0 : flushed(a, current) == 0 ? 1 : 2;
    return isnan(a) ? !signals(bits) : signbit(a) ? 5 - from_zero : 6 + from_zero;
}

static int64_t whole(double a, double least, double most)
{
    return isnan(a) ? 0 : (int64_t)fmin(fmax(a, least), most);
}
static double nearest(Function function, double a, double b, double c, FloatFormat f)
{
    return rounded(function, a, b, c, f, MPFR_RNDN);
}

#define FLOAT_COMPARISON(test, type, A, B, outcome) \
    FLAGGED("v_cmp_" test "_" type " s[0:1], " A ", " B, 0, outcome)
#define EXACT_INSTRUCTIONS(type, exponent_type, D, A, B)                                                     \
    const double a = value_of(in.a, current), b = value_of(in.b, current);                                   \
    const double below_one = 1 - ldexp(1, -1 - current.fraction_bits);                                       \
    int exponent = 0;                                                                                        \
    const double mantissa = isfinite(a) ? frexp(a, &exponent) : a;                                           \
    REFERENCE("v_trunc_" type " " D ", " A, unless_nan(in.a, trunc(a)));                                     \
    REFERENCE("v_ceil_" type " " D ", " A, unless_nan(in.a, ceil(a)));                                       \
    REFERENCE("v_floor_" type " " D ", " A, unless_nan(in.a, floor(a)));                                     \
    REFERENCE("v_floor_" type " " D ", -|" A "|",                                                            \
              unless_nan(in.a | bit(sign_bit(current)), floor(-fabs(a))));                                   \
    REFERENCE("v_rndne_" type " " D ", " A, unless_nan(in.a, nearbyint(a)));                                 \
    REFERENCE("v_trunc_" type " " D ", " A " clamp", encode(a >= 1, current));                               \
    REFERENCE(                                                                                               \
        "v_fract_" type " " D ", " A,                                                                        \
        unless_nan(in.a, isinf(a) ? NAN : fmin(nearest(SUBTRACT, a, floor(a), 0, current), below_one)));     \
    REFERENCE("v_frexp_mant_" type " " D ", " A, unless_nan(in.a, mantissa));                                \
    REFERENCE("v_frexp_exp_" exponent_type "_" type " v0, " A, bits_of(exponent, current));                  \
    REFERENCE("v_min_" type " " D ", " A ", " B, extreme(in.a, in.b, false));                                \
    REFERENCE("v_max_" type " " D ", " A ", " B, extreme(in.a, in.b, true));                                 \
    FLOAT_COMPARISON("class", type, A, "v4", in.b >> class_of(in.a) & 1);                                    \
    FLOAT_COMPARISON("class", type, "-" A, "v5", in.b >> 32 >> class_of(in.a ^ bit(sign_bit(current))) & 1); \
    FLOAT_COMPARISON("f", type, A, B, false);                                                                \
    FLOAT_COMPARISON("lt", type, A, B, a < b);                                                               \
    FLOAT_COMPARISON("lt", type, "|" A "|", "0.5", fabs(a) < 0.5);                                           \
    FLOAT_COMPARISON("eq", type, A, B, a == b);                                                              \
    FLOAT_COMPARISON("le", type, A, B, a <= b);                                                              \
    FLOAT_COMPARISON("gt", type, A, B, a > b);                                                               \
    FLOAT_COMPARISON("lg", type, A, B, islessgreater(a, b));                                                 \
    FLOAT_COMPARISON("ge", type, A, B, a >= b);                                                              \
    FLOAT_COMPARISON("o", type, A, B, !isunordered(a, b));                                                   \
    FLOAT_COMPARISON("u", type, A, B, isunordered(a, b));                                                    \
    FLOAT_COMPARISON("nge", type, A, B, !(a >= b));                                                          \
    FLOAT_COMPARISON("nlg", type, A, B, !islessgreater(a, b));                                               \
    FLOAT_COMPARISON("ngt", type, A, B, !(a > b));                                                           \
    FLOAT_COMPARISON("nle", type, A, B, !(a <= b));                                                          \
    FLOAT_COMPARISON("neq", type, A, B, a != b);                                                             \
    FLOAT_COMPARISON("nlt", type, A, B, !(a < b));                                                           \
    FLOAT_COMPARISON("tru", type, A, B, true)

static uint32_t signed_norm(double a) { return (uint16_t)whole(nearbyint(a * 32767), -32767, 32767); }
static uint32_t unsigned_norm(double a) { return (uint32_t)whole(nearbyint(a * 65535), 0, 65535); }

static Uint128 exact_halves(size_t index, Inputs in, const char **text)
{
    const uint32_t kept = in.old & 0xffff0000;
    EXACT_INSTRUCTIONS("f16", "i16", "v0", "v2", "v4");
    REFERENCE("v_min3_f16 v0, v2, v4, v6", kept | extreme(extreme(in.a, in.b, false), in.c, false));
    REFERENCE("v_max3_f16 v0, v2, v4, v6", kept | extreme(extreme(in.a, in.b, true), in.c, true));
    REFERENCE("v_med3_f16 v0, v2, v4, v6", kept | median(in));
    REFERENCE("v_pk_min_f16 v0, v2, v4", extreme(in.a, in.b, false) | extreme(in.a >> 16, in.b >> 16, false)
                                                                          << 16);
    REFERENCE("v_pk_max_f16 v0, v2, v4 op_sel:[1,0] neg_hi:[0,1]",
              extreme(in.a >> 16, in.b, true) | extreme(in.a >> 16, in.b >> 16 ^ 0x8000, true) << 16);
    REFERENCE("v_pack_b32_f16 v0, v2, -v4 op_sel:[1,0,0]", (in.a >> 16 & 0xffff) | (in.b ^ 0x8000) << 16);
    REFERENCE("v_cvt_i16_f16 v0, v2", (uint16_t)whole(a, INT16_MIN, INT16_MAX));
    REFERENCE("v_cvt_u16_f16 v0, v2", whole(a, 0, UINT16_MAX));
    REFERENCE("v_cvt_norm_i16_f16 v0, v2", signed_norm(a));
    REFERENCE("v_cvt_norm_u16_f16 v0, v2", unsigned_norm(a));
    REFERENCE("v_cvt_pknorm_i16_f16 v0, v2, v4", signed_norm(a) | signed_norm(b) << 16);
    REFERENCE("v_cvt_pknorm_u16_f16 v0, v2, v4", unsigned_norm(a) | unsigned_norm(b) << 16);
    return 0;
}

static Uint128 exact_floats(size_t index, Inputs in, const char **text)
{
    EXACT_INSTRUCTIONS("f32", "i32", "v0", "v2", "v4");
    REFERENCE("v_min3_f32 v0, v2, v4, v6", extreme(extreme(in.a, in.b, false), in.c, false));
    REFERENCE("v_max3_f32 v0, v2, v4, v6", extreme(extreme(in.a, in.b, true), in.c, true));
    REFERENCE("v_med3_f32 v0, v2, v4, v6", median(in));
    REFERENCE("v_cvt_i32_f32 v0, v2", whole(a, INT32_MIN, INT32_MAX));
    REFERENCE("v_cvt_u32_f32 v0, v2", whole(a, 0, UINT32_MAX));
    REFERENCE("v_cvt_flr_i32_f32 v0, v2", whole(floor(a), INT32_MIN, INT32_MAX));
    REFERENCE("v_cvt_rpi_i32_f32 v0, v2", whole(floorf((float)a + 0.5f), INT32_MIN, INT32_MAX));
    REFERENCE("v_cvt_pknorm_i16_f32 v0, v2, v4", signed_norm(a) | signed_norm(b) << 16);
    REFERENCE("v_cvt_pknorm_u16_f32 v0, v2, v4", unsigned_norm(a) | unsigned_norm(b) << 16);
    REFERENCE("v_cvt_pk_u8_f32 v0, v2, 1, v6", (in.c & ~0xff00) | whole(nearbyint(a), 0, 255) << 8);
    REFERENCE("v_cvt_pkaccum_u8_f32 v0, v2, 0", (in.old & ~0xff) | whole(nearbyint(a), 0, 255));
    REFERENCE("v_cvt_f32_ubyte0 v0, v2", f32_bits((uint8_t)in.a));
    REFERENCE("v_cvt_f32_ubyte1 v0, v2", f32_bits((uint8_t)(in.a >> 8)));
    REFERENCE("v_cvt_f32_ubyte2 v0, v2", f32_bits((uint8_t)(in.a >> 16)));
    REFERENCE("v_cvt_f32_ubyte3 v0, v2", f32_bits((uint8_t)(in.a >> 24)));
    REFERENCE("v_cvt_off_f32_i4 v0, v2", f32_bits(0.0625f * (float)((int)(in.a & 7) - (int)(in.a & 8))));
    return 0;
}

static Uint128 exact_doubles(size_t index, Inputs in, const char **text)
{
    EXACT_INSTRUCTIONS("f64", "i32", "v[0:1]", "v[2:3]", "v[4:5]");
    REFERENCE("v_cvt_i32_f64 v0, v[2:3]", whole(a, INT32_MIN, INT32_MAX));
    REFERENCE("v_cvt_u32_f64 v0, v[2:3]", whole(a, 0, UINT32_MAX));
    return 0;
}

static void test_exact_instructions(void **state)
{
    static const References references[] = {
        [HALVES] = exact_halves, [FLOATS] = exact_floats, [DOUBLES] = exact_doubles};
    for (ValueKind kind = HALVES; kind <= DOUBLES; kind++) {
        current = format_of(kind);
        check_references(GFX900, kind, references[kind]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rounding_in_every_mode),
        cmocka_unit_test(test_approximations),
        cmocka_unit_test(test_division),
        cmocka_unit_test(test_segments_of_two_over_pi),
        cmocka_unit_test(test_exact_instructions),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mpfr_free_cache();
    return failures;
}
