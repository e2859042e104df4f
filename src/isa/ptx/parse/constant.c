/* Constant expressions. They have C's operators and precedence, on 64-bit integers and doubles. */
#include "isa/ptx/parse/parser.h"

#include <string.h>

static Constant truth(bool value) { return (Constant){CONSTANT_SIGNED, {value}}; }
static Constant real(double value) { return (Constant){CONSTANT_F64, .real = value}; }

static Constant integer_only(Parser *p, Constant value)
{
    if (!is_integer_constant(value))
        parser_fail(p, "expected an integer, but found a floating-point constant");
    return value;
}

static ConstantKind common_kind(Parser *p, Constant a, Constant b)
{
    if (a.kind == CONSTANT_F32 || b.kind == CONSTANT_F32)
        parser_fail(p, "a 0f literal cannot be part of an expression");
    if (is_integer_constant(a) != is_integer_constant(b))
        parser_fail(p, "an expression cannot mix integers and floating-point constants");
    return a.kind == CONSTANT_UNSIGNED ? a.kind : b.kind;
}

static Constant combine_reals(Parser *p, int operation, double a, double b)
{
    switch (operation) {
    case '*': return real(a * b);
    case '/': return real(a / b);
    case '+': return real(a + b);
    case '-': return real(a - b);
    case '<': return truth(a < b);
    case '>': return truth(a > b);
    case TOKEN_LESS_EQUAL: return truth(a <= b);
    case TOKEN_GREATER_EQUAL: return truth(a >= b);
    case TOKEN_EQUAL: return truth(a == b);
    case TOKEN_NOT_EQUAL: return truth(a != b);
    default: parser_fail(p, "logical, bitwise and remainder operators take only integers");
    }
}

static uint64_t divisor(Parser *p, uint64_t value)
{
    if (value == 0)
        parser_fail(p, "division by zero in a constant expression");
    return value;
}

static uint64_t quotient(uint64_t a, uint64_t b, bool is_signed)
{
    if (!is_signed)
        return a / b;
    /* The host traps on the most negative number divided by -1. */
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t shifted_right(Constant value, uint64_t count)
{
    if (value.kind == CONSTANT_SIGNED)
        return (uint64_t)((int64_t)value.bits >> min_u64(count, 63));
    return count < 64 ? value.bits >> count : 0;
}

static bool is_less(uint64_t a, uint64_t b, bool is_signed)
{
    return is_signed ? (int64_t)a < (int64_t)b : a < b;
}

static Constant combine(Parser *p, int operation, Constant left, Constant right)
{
    ConstantKind kind = common_kind(p, left, right);
    if (kind == CONSTANT_F64)
        return combine_reals(p, operation, left.real, right.real);
    uint64_t a = left.bits, b = right.bits;
    bool is_signed = kind == CONSTANT_SIGNED;
    switch (operation) {
    case '*': return (Constant){kind, {a * b}};
    case '/': return (Constant){kind, {quotient(a, divisor(p, b), is_signed)}};
    case '%': return (Constant){CONSTANT_SIGNED, {a % divisor(p, b)}}; /* unlike C's, of unsigned operands */
    case '+': return (Constant){kind, {a + b}};
    case '-': return (Constant){kind, {a - b}};
    case TOKEN_SHIFT_LEFT: return (Constant){left.kind, {b < 64 ? a << b : 0}};
    case TOKEN_SHIFT_RIGHT: return (Constant){left.kind, {shifted_right(left, b)}};
    case '<': return truth(is_less(a, b, is_signed));
    case '>': return truth(is_less(b, a, is_signed));
    case TOKEN_LESS_EQUAL: return truth(!is_less(b, a, is_signed));
    case TOKEN_GREATER_EQUAL: return truth(!is_less(a, b, is_signed));
    case TOKEN_EQUAL: return truth(a == b);
    case TOKEN_NOT_EQUAL: return truth(a != b);
    case '&': return (Constant){kind, {a & b}};
    case '^': return (Constant){kind, {a ^ b}};
    case '|': return (Constant){kind, {a | b}};
    case TOKEN_AND: return truth(a && b);
    default: return truth(a || b);
    }
}

/* 0 for a token that is no binary operator. */
static const uint8_t precedences[TOKEN_INVALID + 1] = {
    [TOKEN_OR] = 1,
    [TOKEN_AND] = 2,
    ['|'] = 3,
    ['^'] = 4,
    ['&'] = 5,
    [TOKEN_EQUAL] = 6,
    [TOKEN_NOT_EQUAL] = 6,
    ['<'] = 7,
    ['>'] = 7,
    [TOKEN_LESS_EQUAL] = 7,
    [TOKEN_GREATER_EQUAL] = 7,
    [TOKEN_SHIFT_LEFT] = 8,
    [TOKEN_SHIFT_RIGHT] = 8,
    ['+'] = 9,
    ['-'] = 9,
    ['*'] = 10,
    ['/'] = 10,
    ['%'] = 10,
};

static Constant parse_unary(Parser *p);

/* cast = "(" (".s64" | ".u64") ")" unary, after its first bracket */
static Constant parse_cast(Parser *p)
{
    const char *type = current(p)->name->text;
    if (strcmp(type, ".s64") != 0 && strcmp(type, ".u64") != 0)
        parser_fail_expecting(p, ".s64 or .u64");
    advance(p);
    parser_expect(p, ')');
    return (Constant){type[1] == 's' ? CONSTANT_SIGNED : CONSTANT_UNSIGNED,
                      {integer_only(p, parse_unary(p)).bits}};
}

/* primary = number | "WARP_SZ" | "(" constant ")" | cast */
static Constant parse_primary(Parser *p)
{
    Constant value = current(p)->number;
    if (take(p, TOKEN_NUMBER))
        return value;
    if (take_keyword(p, KEY_WARP_SZ))
        return (Constant){CONSTANT_SIGNED, {p->warp_size}};
    if (!take(p, '('))
        parser_fail_expecting(p, "a value");
    if (looking_at(p, TOKEN_DIRECTIVE))
        return parse_cast(p);
    value = parse_constant(p);
    parser_expect(p, ')');
    return value;
}

static Constant negative(Constant value)
{
    if (is_integer_constant(value))
        value.bits = -value.bits;
    else
        value.bits ^= bit(value.kind == CONSTANT_F32 ? 31 : 63);
    return value;
}

/* unary = ("+" | "-" | "!" | "~") unary | primary */
static Constant parse_unary(Parser *p)
{
    Constant value;
    parser_nest(p);
    if (take(p, '+'))
        value = parse_unary(p);
    else if (take(p, '-'))
        value = negative(parse_unary(p));
    else if (take(p, '!'))
        value = truth(!integer_only(p, parse_unary(p)).bits);
    else if (take(p, '~'))
        value = (Constant){CONSTANT_UNSIGNED, {~integer_only(p, parse_unary(p)).bits}};
    else
        value = parse_primary(p);
    parser_unnest(p);
    return value;
}

/* binary = unary {operator unary}, with operators that bind tighter than `floor` */
static Constant parse_binary(Parser *p, unsigned floor)
{
    Constant value = parse_unary(p);
    while (precedences[current(p)->kind] > floor) {
        int operation = current(p)->kind;
        advance(p);
        value = combine(p, operation, value, parse_binary(p, precedences[operation]));
    }
    return value;
}

/* constant = binary ["?" constant ":" constant] */
Constant parse_constant(Parser *p)
{
    Constant condition = parse_binary(p, 0);
    if (!take(p, '?'))
        return condition;
    parser_nest(p);
    Constant if_true = parse_constant(p);
    parser_expect(p, ':');
    Constant if_false = parse_constant(p);
    parser_unnest(p);
    ConstantKind kind = common_kind(p, if_true, if_false);
    return (Constant){kind, {integer_only(p, condition).bits ? if_true.bits : if_false.bits}};
}

uint64_t parse_integer(Parser *p) { return integer_only(p, parse_constant(p)).bits; }

/* offset = [("+" | "-") constant]; the sign is read as part of the expression */
uint64_t parse_offset(Parser *p) { return looking_at(p, '+') || looking_at(p, '-') ? parse_integer(p) : 0; }
