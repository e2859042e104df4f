/* Reports mistakes, and takes the single tokens that a rule requires. */
#include "isa/ptx/parse/parser.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_QUOTED_LENGTH = 60 };

void parser_fail_at(Parser *p, uint32_t line, const char *format, ...)
{
    char cause[sizeof p->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail(&p->error, ERROR_INVALID, "%s:%u: %s", p->unit->name, line, cause);
    longjmp(*p->recovery, 1);
}

void parser_fail_expecting(Parser *p, const char *wanted)
{
    const Token *token = current(p);
    if (token->kind == TOKEN_END)
        parser_fail(p, "expected %s, but the text ends here", wanted);
    if (token->kind == TOKEN_INVALID)
        parser_fail(p, "expected %s, but found %s", wanted, token->problem);
    int length = (int)min_u64((uint64_t)(token->end - token->start), MAX_QUOTED_LENGTH);
    parser_fail(p, "expected %s, but found '%.*s'", wanted, length, token->start);
}

void parser_expect(Parser *p, char punctuation)
{
    if (!take(p, punctuation))
        parser_fail_expecting(p, (char[]){'\'', punctuation, '\'', '\0'});
}

Name *parser_expect_name(Parser *p, const char *wanted)
{
    if (!looking_at(p, TOKEN_NAME))
        parser_fail_expecting(p, wanted);
    Name *name = current(p)->name;
    advance(p);
    return name;
}

uint32_t parser_expect_count(Parser *p, const char *wanted)
{
    Constant number = current(p)->number;
    if (!looking_at(p, TOKEN_NUMBER) || !is_integer_constant(number) || number.bits > UINT32_MAX)
        parser_fail_expecting(p, wanted);
    advance(p);
    return (uint32_t)number.bits;
}

void parser_nest(Parser *p)
{
    if (++p->nesting > MAX_NESTING)
        parser_fail(p, "blocks, brackets or operators are nested more than %d deep", MAX_NESTING);
}

void parser_expand(Parser *p, uint64_t bytes)
{
    if (bytes > MAX_EXPANSION_BYTES - p->expansion_bytes)
        parser_fail(p, "ranges of names and gaps in initialisers expand to more than %d MiB",
                    MAX_EXPANSION_BYTES >> 20);
    p->expansion_bytes += bytes;
}
