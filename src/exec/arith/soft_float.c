#include "exec/arith/soft_float.h"

static SoftFloat special(SoftKind kind, bool negative)
{
    return (SoftFloat){.kind = kind, .negative = negative};
}

static SoftFloat finite_number(bool negative, Uint128 significand, int exponent)
{
    return (SoftFloat){significand, exponent, significand ? SOFT_FINITE : SOFT_ZERO, negative};
}

static int top_bit(Uint128 a)
{
    return (int)(a >> 64 ? 64 + highest_bit((uint64_t)(a >> 64)) : highest_bit((uint64_t)a));
}

/* The same number, its significand shifted up to end at bit `top`. */
static SoftFloat normalised(SoftFloat a, int top)
{
    int shift = top - top_bit(a.significand);
    a.significand <<= shift;
    a.exponent -= shift;
    return a;
}

/* The lowest bit of the result records whether any ones were lost. */
static Uint128 shift_right_sticky(Uint128 a, int shift)
{
    if (shift >= 128)
        return a != 0;
    return a >> shift | (a >> shift << shift != a);
}

static int least_normal_exponent(FloatFormat format) { return 2 - (1 << (format.exponent_bits - 1)); }

SoftFloat soft_unpack(uint64_t bits, FloatFormat format, bool flush)
{
    uint64_t fraction = bits & low_bits(format.fraction_bits);
    uint64_t biased = bits >> format.fraction_bits & low_bits(format.exponent_bits);
    bool negative = bits >> (format.fraction_bits + format.exponent_bits) & 1;
    int exponent = least_normal_exponent(format) - format.fraction_bits;
    if (biased == low_bits(format.exponent_bits))
        return special(fraction ? SOFT_NAN : SOFT_INFINITE, negative);
    if (biased == 0)
        return finite_number(negative, flush ? 0 : fraction, exponent);
    return finite_number(negative, fraction | bit(format.fraction_bits), exponent + (int)biased - 1);
}

SoftFloat soft_from_integer(Int128 value)
{
    return finite_number(value < 0, value < 0 ? -(Uint128)value : (Uint128)value, 0);
}

static bool rounds_outwards(Rounding rounding, bool negative)
{
    return rounding == (negative ? ROUND_DOWN : ROUND_UP);
}

/* The magnitude of `a` as a whole number of units of 2^unit. */
static uint64_t round_to_units(SoftFloat a, int unit, Rounding rounding)
{
    int shift = unit - 2 - a.exponent;
    Uint128 quarters = shift > 0 ? shift_right_sticky(a.significand, shift) : a.significand << -shift;
    uint64_t units = (uint64_t)(quarters >> 2), rest = quarters & 3;
    if (rounding == ROUND_NEAREST)
        return units + (rest + (units & 1) > 2);
    return units + (rest && rounds_outwards(rounding, a.negative));
}

static uint64_t infinity_of(FloatFormat format)
{
    return low_bits(format.exponent_bits) << format.fraction_bits;
}

static uint64_t round_magnitude(SoftFloat a, FloatFormat format, Rounding rounding, bool flush)
{
    int least = least_normal_exponent(format), binade = a.exponent + top_bit(a.significand);
    if (binade < least && flush) {
        uint64_t carry =
            round_to_units(a, binade - format.fraction_bits, rounding) >> (format.fraction_bits + 1);
        return binade + (int)carry < least ? 0 : bit(format.fraction_bits);
    }
    binade = LARGER(binade, least);
    /* The leading one, and any carry out of the fraction, add to the exponent. */
    Uint128 bits = ((Uint128)(binade - least) << format.fraction_bits) +
                   round_to_units(a, binade - format.fraction_bits, rounding);
    if (bits < infinity_of(format))
        return (uint64_t)bits;
    bool overflows = rounding == ROUND_NEAREST || rounds_outwards(rounding, a.negative);
    return infinity_of(format) - !overflows;
}

uint64_t soft_round(SoftFloat a, FloatFormat format, Rounding rounding, bool flush)
{
    unsigned sign_bit = format.exponent_bits + format.fraction_bits;
    uint64_t sign = (uint64_t)a.negative << sign_bit;
    switch (a.kind) {
    case SOFT_ZERO: return sign;
    case SOFT_INFINITE: return sign | infinity_of(format);
    case SOFT_NAN: return low_bits(sign_bit);
    default: return sign | round_magnitude(a, format, rounding, flush);
    }
}

SoftFloat soft_add(SoftFloat a, SoftFloat b, Rounding rounding)
{
    bool opposite = a.negative != b.negative;
    SoftFloat cancelled = special(SOFT_ZERO, rounding == ROUND_DOWN);
    if (a.kind != b.kind)
        return a.kind > b.kind ? a : b;
    if (a.kind != SOFT_FINITE)
        return !opposite ? a : a.kind == SOFT_ZERO ? cancelled : special(SOFT_NAN, false);

    a = normalised(a, 125);
    b = normalised(b, 125);
    bool a_larger = a.exponent != b.exponent ? a.exponent > b.exponent : a.significand > b.significand;
    SoftFloat large = a_larger ? a : b, small = a_larger ? b : a;
    Uint128 aligned = shift_right_sticky(small.significand, large.exponent - small.exponent);
    large.significand += opposite ? -aligned : aligned;
    return large.significand ? large : cancelled;
}

SoftFloat soft_multiply(SoftFloat a, SoftFloat b)
{
    bool negative = a.negative != b.negative;
    SoftKind larger = LARGER(a.kind, b.kind);
    if (larger >= SOFT_INFINITE)
        return special(SMALLER(a.kind, b.kind) == SOFT_ZERO ? SOFT_NAN : larger, negative);
    return finite_number(negative, a.significand * b.significand, a.exponent + b.exponent);
}

SoftFloat soft_divide(SoftFloat a, SoftFloat b)
{
    bool negative = a.negative != b.negative;
    if (a.kind == SOFT_NAN || b.kind == SOFT_NAN || (a.kind == b.kind && a.kind != SOFT_FINITE))
        return special(SOFT_NAN, false);
    if (a.kind != b.kind)
        return special(a.kind > b.kind ? SOFT_INFINITE : SOFT_ZERO, negative);

    a = normalised(a, 126);
    b = normalised(b, 63);
    Uint128 quotient = a.significand / b.significand;
    bool inexact = quotient * b.significand != a.significand;
    return finite_number(negative, quotient | inexact, a.exponent - b.exponent);
}

SoftFloat soft_square_root(SoftFloat a)
{
    if (a.negative && a.kind != SOFT_ZERO)
        return special(SOFT_NAN, false);
    if (a.kind != SOFT_FINITE)
        return a;

    a = normalised(a, 124);
    if (a.exponent % 2)
        a = normalised(a, 125);
    /* From 52 good bits, one step of Newton's gives the integer root or one more. */
    Uint128 root = (uint64_t)__builtin_sqrt((double)a.significand);
    root = (root + a.significand / root) / 2;
    root -= root * root > a.significand;
    return finite_number(false, root | (root * root != a.significand), a.exponent / 2);
}
