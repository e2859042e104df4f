#include "isa/ptx/parse/lexer.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static const bool word_characters[256] = {
    ['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true, ['_'] = true, ['$'] = true,
};

static bool is_word_character(char c) { return word_characters[(uint8_t)c]; }
static char lower_case(char letter) { return letter | 0x20; }
static bool starts_with(const char *at, const char *prefix)
{
    return strncmp(at, prefix, strlen(prefix)) == 0;
}

static const char *word_end(const char *at)
{
    while (is_word_character(*at))
        at++;
    return at;
}

static const char *reject(Token *token, const char *end, const char *problem)
{
    token->kind = TOKEN_INVALID;
    token->problem = problem;
    return end;
}

/* The C preprocessor's line markers and the old form of debug data say nothing that is needed. */
static bool starts_ignored_line(const char *at)
{
    return starts_with(at, "#line") || (starts_with(at, "# ") && is_decimal_digit(at[2])) ||
           starts_with(at, "@@DWARF") || starts_with(at, "@@dwarf");
}

/* Stops at a comment that never closes, so that it becomes an invalid token. */
static const char *skip_blanks(const char *at, uint32_t *line)
{
    for (;;) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            *line += *at++ == '\n';
        } else if ((*at == '/' && at[1] == '/') || ((*at == '#' || *at == '@') && starts_ignored_line(at))) {
            at = strchrnul(at, '\n');
        } else if (*at == '/' && at[1] == '*') {
            const char *close = strstr(at + 2, "*/");
            if (!close)
                return at;
            for (; at < close + 2; at++)
                *line += *at == '\n';
        } else {
            return at;
        }
    }
}

/* 16 or more for a character that is no digit. */
static unsigned digit_value(char c)
{
    if (is_decimal_digit(c))
        return (unsigned)(c - '0');
    return lower_case(c) >= 'a' ? (unsigned)(lower_case(c) - 'a') + 10 : 16;
}

/* integer = digits ["U"] */
static const char *scan_integer(Token *token, const char *digits, unsigned base)
{
    const char *at = digits;
    uint64_t value = 0;
    for (unsigned digit; (digit = digit_value(*at)) < base; at++)
        if (__builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, digit, &value))
            return reject(token, word_end(at), "a number that does not fit in 64 bits");
    if (at == digits)
        return reject(token, word_end(at), "a malformed number");
    bool has_suffix = *at == 'U';
    token->number =
        (Constant){has_suffix || value > INT64_MAX ? CONSTANT_UNSIGNED : CONSTANT_SIGNED, {value}};
    return at + has_suffix;
}

/* exact-float = "0f" 8 hex digits | "0d" 16 hex digits */
static const char *scan_exact_float(Token *token, const char *digits, ConstantKind kind, long digit_count)
{
    const char *end = scan_integer(token, digits, 16);
    if (token->kind == TOKEN_INVALID || end - digits != digit_count || end[-1] == 'U')
        return reject(token, word_end(end),
                      "a malformed number (0f takes 8 hexadecimal digits, 0d takes 16)");
    token->number.kind = kind;
    return end;
}

/* The simulated program shares this process, and may have chosen a locale with a decimal comma. */
static const char *scan_decimal_float(Token *token, const char *at)
{
    char *end;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    token->number = (Constant){CONSTANT_F64, .real = strtod_l(at, &end, plain)};
    freelocale(plain);
    return end;
}

static const char *scan_literal(Token *token, const char *at)
{
    if (*at == '0')
        switch (lower_case(at[1])) {
        case 'x': return scan_integer(token, at + 2, 16);
        case 'b': return scan_integer(token, at + 2, 2);
        case 'f': return scan_exact_float(token, at + 2, CONSTANT_F32, 8);
        case 'd': return scan_exact_float(token, at + 2, CONSTANT_F64, 16);
        }
    const char *after = at;
    while (is_decimal_digit(*after))
        after++;
    if (*after == '.' || lower_case(*after) == 'e')
        return scan_decimal_float(token, at);
    return scan_integer(token, at, *at == '0' ? 8 : 10);
}

static const char *scan_number(Token *token, const char *at)
{
    token->kind = TOKEN_NUMBER;
    const char *end = scan_literal(token, at);
    return is_word_character(*end) ? reject(token, word_end(end), "a malformed number") : end;
}

static const char *scan_string(Token *token, const char *at)
{
    token->kind = TOKEN_STRING;
    for (at++; *at != '"'; at++) {
        at += *at == '\\';
        if (!*at || *at == '\n')
            return reject(token, at, "a string that is never closed");
    }
    return at + 1;
}

static const char *scan_word(Lexer *lexer, const char *at, TokenKind kind)
{
    const char *end = word_end(at + 1);
    lexer->token.kind = kind;
    lexer->token.name = names_intern(lexer->names, at, (size_t)(end - at));
    lexer->token.keyword = lexer->token.name->keyword;
    return end;
}

static const char *scan_operator(Token *token, const char *at)
{
    static const struct {
        char first, second;
        TokenKind kind;
    } pairs[] = {
        {'<', '<', TOKEN_SHIFT_LEFT},    {'>', '>', TOKEN_SHIFT_RIGHT}, {'<', '=', TOKEN_LESS_EQUAL},
        {'>', '=', TOKEN_GREATER_EQUAL}, {'=', '=', TOKEN_EQUAL},       {'!', '=', TOKEN_NOT_EQUAL},
        {'&', '&', TOKEN_AND},           {'|', '|', TOKEN_OR},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (at[0] == pairs[i].first && at[1] == pairs[i].second) {
            token->kind = pairs[i].kind;
            return at + 2;
        }
    token->kind = (unsigned char)*at;
    return at + 1;
}

/* Fills in the kind and the value of the token that starts here, and returns its end. */
static const char *scan_token(Lexer *lexer, const char *at)
{
    Token *token = &lexer->token;
    bool follows_value = token->kind == TOKEN_NUMBER || token->kind == ')'; /* then `%3` is a remainder */
    if (at == lexer->end) {
        token->kind = TOKEN_END;
        return at;
    }
    if (is_decimal_digit(*at) || (*at == '.' && is_decimal_digit(at[1])))
        return scan_number(token, at);
    if (is_word_character(*at) ||
        (*at == '%' && is_word_character(at[1]) && !(follows_value && is_decimal_digit(at[1]))))
        return scan_word(lexer, at, TOKEN_NAME);
    if (*at == '.' && is_word_character(at[1]))
        return scan_word(lexer, at, TOKEN_DIRECTIVE);
    if (*at == '"')
        return scan_string(token, at);
    if (*at == '/' && at[1] == '*')
        return reject(token, lexer->end, "a comment that is never closed");
    if (*at <= ' ' || *at > '~')
        return reject(token, at + 1, "a byte that is not printable ASCII");
    return scan_operator(token, at);
}

void lexer_advance(Lexer *lexer)
{
    Token *token = &lexer->token;
    token->keyword = KEY_NONE;
    token->start = skip_blanks(token->end, &token->line);
    token->end = scan_token(lexer, token->start);
}

void lexer_start(Lexer *lexer, const char *text, size_t length, NameTable *names)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    *lexer = (Lexer){.token = {.line = 1, .end = text}, .end = text + length, .names = names};
    if (starts_with(text, byte_order_mark))
        lexer->token.end += strlen(byte_order_mark);
    lexer_advance(lexer);
}

void lexer_widen_to_mnemonic(Lexer *lexer)
{
    Token *token = &lexer->token;
    const char *end = token->end;
    while (*end == '.' || (*end == ':' && end[1] == ':'))
        end = word_end(end + (*end == '.' ? 1 : 2));
    token->end = end;
    token->name = names_intern(lexer->names, token->start, (size_t)(end - token->start));
}

bool lexer_skip_block(Lexer *lexer)
{
    size_t depth = 0;
    do {
        if (lexer->token.kind == TOKEN_END)
            return false;
        depth += lexer->token.kind == '{';
        depth -= lexer->token.kind == '}';
        lexer_advance(lexer);
    } while (depth);
    return true;
}
