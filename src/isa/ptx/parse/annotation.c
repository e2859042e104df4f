/* Directives that change no result: source positions, debug data and hints to the assembler. */
#include "isa/ptx/parse/parser.h"

#include <string.h>

/* A backslash only protects the character behind it. */
static const char *parse_string(Parser *p)
{
    const Token *token = current(p);
    if (token->kind != TOKEN_STRING)
        parser_fail_expecting(p, "a string");
    char *text = arena_allocate(p->arena, (size_t)(token->end - token->start), 1), *out = text;
    for (const char *in = token->start + 1; in < token->end - 1; in++)
        *out++ = *in == '\\' ? *++in : *in;
    advance(p);
    return text;
}

/* file = ".file" count [directory] string ["," timestamp ["," size]], after its keyword */
static void parse_file(Parser *p)
{
    uint32_t number = parser_expect_count(p, "a file number");
    if (number > MAX_FILE_NUMBER)
        parser_fail(p, "the file number %u is above the limit of %d", number, MAX_FILE_NUMBER);
    while (p->source_files.count <= number)
        LIST_PUSH(p->source_files, NULL);
    const char *name = parse_string(p);
    if (looking_at(p, TOKEN_STRING))
        name = parse_string(p);
    if (strlen(name) > MAX_FILE_NAME_BYTES)
        parser_fail(p, "the name of a file is longer than %d bytes", MAX_FILE_NAME_BYTES);
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    p->source_files.items[number] = name;
    for (int i = 0; i < 2 && take(p, ','); i++)
        parse_integer(p);
}

/* position = file-number line column */
static PtxPosition parse_position(Parser *p)
{
    PtxPosition position = {.file = parser_expect_count(p, "a file number")};
    position.line = parser_expect_count(p, "a line number");
    position.column = parser_expect_count(p, "a column number");
    return position;
}

/* A caller's own .loc is seldom far back. */
static uint32_t number_of_caller(Parser *p, PtxPosition caller)
{
    enum { SEARCHED = 1024 };
    for (size_t number = p->positions.count; number && number + SEARCHED > p->positions.count; number--) {
        const PtxPosition *known = &p->positions.items[number - 1];
        if (known->file == caller.file && known->line == caller.line && known->column == caller.column)
            return (uint32_t)number;
    }
    LIST_PUSH(p->positions, caller);
    return (uint32_t)p->positions.count;
}

/* debug-label = name | section's name */
static void parse_debug_label(Parser *p)
{
    if (!take(p, TOKEN_NAME) && !take(p, TOKEN_DIRECTIVE))
        parser_fail_expecting(p, "a label or a section's name");
}

/* location = ".loc" position {"," ("function_name" debug-label offset | "inlined_at" position)} */
static void parse_location(Parser *p)
{
    p->position = parse_position(p);
    while (take(p, ',')) {
        if (take_keyword(p, KEY_INLINED_AT)) {
            p->position.inlined_at = number_of_caller(p, parse_position(p));
        } else if (take_keyword(p, KEY_FUNCTION_NAME)) {
            parse_debug_label(p);
            parse_offset(p);
        } else {
            parser_fail_expecting(p, "function_name or inlined_at");
        }
    }
    LIST_PUSH(p->positions, p->position);
}

/* section = ".section" debug-label "{" data "}", after its keyword. Nothing reads the data. */
static void parse_section(Parser *p)
{
    uint32_t line = current(p)->line;
    parse_debug_label(p);
    if (!looking_at(p, '{'))
        parser_fail_expecting(p, "'{'");
    if (!lexer_skip_block(&p->lexer))
        parser_fail_at(p, line, "this section is never closed");
}

/* pragma = ".pragma" string {"," string} ";", after its keyword */
static void parse_pragma(Parser *p)
{
    do
        p->stays_rolled |= strcmp(parse_string(p), "nounroll") == 0;
    while (take(p, ','));
    parser_expect(p, ';');
}

/* annotation = location | file | section | pragma */
bool parse_annotation(Parser *p)
{
    if (take_keyword(p, KEY_LOC))
        parse_location(p);
    else if (take_keyword(p, KEY_FILE))
        parse_file(p);
    else if (take_keyword(p, KEY_SECTION))
        parse_section(p);
    else if (take_keyword(p, KEY_PRAGMA))
        parse_pragma(p);
    else
        return false;
    return true;
}
