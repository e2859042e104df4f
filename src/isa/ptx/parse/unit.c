/* The top of the grammar: a whole PTX text. */
#include "isa/ptx/parse/parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* version = ".version" major "." minor */
static void parse_version(Parser *p)
{
    if (!take_keyword(p, KEY_VERSION))
        parser_fail_expecting(p, ".version, with which PTX begins");
    Constant number = current(p)->number;
    if (!looking_at(p, TOKEN_NUMBER) || number.kind != CONSTANT_F64 ||
        !(number.real >= 1 && number.real < 100))
        parser_fail_expecting(p, "a version such as 8.7");
    p->unit->version = (uint32_t)(number.real * 10 + 0.5);
    advance(p);
}

/* target = ".target" name {"," name}, after its keyword */
static void parse_target(Parser *p)
{
    do {
        uint32_t line = current(p)->line;
        const char *name = parser_expect_name(p, "a target such as sm_90")->text;
        if (sscanf(name, "sm_%4u", &p->unit->target) == 1 ||
            sscanf(name, "compute_%4u", &p->unit->target) == 1) {
            p->unit->is_for_target_alone = name[strlen(name) - 1] == 'a';
            continue;
        }
        if (strcmp(name, "map_f64_to_f32") == 0)
            p->unit->maps_f64_to_f32 = true;
        else if (strcmp(name, "debug") != 0 && strcmp(name, "texmode_unified") != 0 &&
                 strcmp(name, "texmode_independent") != 0)
            parser_fail_at(p, line, "the target '%s' is not supported", name);
    } while (take(p, ','));
}

/* address-size = ".address_size" ("32" | "64"), after its keyword */
static void parse_address_size(Parser *p)
{
    uint32_t line = current(p)->line, bits = parser_expect_count(p, "32 or 64");
    if (bits != 32 && bits != 64)
        parser_fail_at(p, line, "the address size must be 32 or 64, not %u", bits);
    p->unit->address_bits = bits;
}

/* alias = ".alias" function "," function ";", after its keyword */
static void parse_alias(Parser *p)
{
    PtxFunction *alias = parse_function_name(p);
    parser_expect(p, ',');
    PtxFunction *original = parse_function_name(p);
    for (unsigned depth = 1; original->alias_of; original = original->alias_of)
        if (++depth > MAX_NESTING)
            parser_fail(p, "aliases are nested more than %d deep", MAX_NESTING);
    if (alias->is_kernel || alias->has_body || alias->alias_of || alias == original)
        parser_fail(p, "'%s' cannot become an alias of '%s'", alias->name, original->name);
    alias->alias_of = original;
    parser_expect(p, ';');
}

/* unit = version target {target | address-size | alias | annotation | declaration | ";"} */
static void parse_unit(Parser *p)
{
    parse_version(p);
    if (current(p)->keyword != KEY_TARGET)
        parser_fail_expecting(p, ".target");
    while (!looking_at(p, TOKEN_END)) {
        if (take_keyword(p, KEY_TARGET))
            parse_target(p);
        else if (take_keyword(p, KEY_ADDRESS_SIZE))
            parse_address_size(p);
        else if (take_keyword(p, KEY_ALIAS))
            parse_alias(p);
        else if (!take(p, ';') && !parse_annotation(p) && !parse_declaration(p))
            parser_fail_expecting(p, "a function, a variable or a directive of the module");
    }
    p->unit->functions = KEEP_LIST(p, p->functions);
    p->unit->function_count = (uint32_t)p->functions.count;
    p->unit->variables = KEEP_LIST(p, p->module_variables);
    p->unit->variable_count = (uint32_t)p->module_variables.count;
    p->unit->source_files = KEEP_LIST(p, p->source_files);
    p->unit->positions = KEEP_LIST(p, p->positions);
    p->unit->source_file_count = (uint32_t)p->source_files.count;
}

static bool try_unit(Parser *p)
{
    jmp_buf recovery;
    p->recovery = &recovery;
    if (setjmp(recovery))
        return false;
    parse_unit(p);
    return true;
}

static void free_parser(Parser *p)
{
    void *lists[] = {p->functions.items,    p->module_variables.items, p->source_files.items,
                     p->parameters.items,   p->body_variables.items,   p->registers.items,
                     p->instructions.items, p->label_uses.items,       p->operands.items,
                     p->initial.items,      p->relocations.items,      p->properties.items,
                     p->positions.items};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    arena_free(&p->scratch);
    names_free(&p->names);
    free(p);
}

PtxUnit *ptx_parse(const PtxText *text, unsigned warp_size, Arena *arena, Error *error)
{
    size_t length = text->length;
    while (length && !text->text[length - 1]) /* fat binaries pad with NULs */
        length--;
    if (length > MAX_PTX_BYTES) {
        fail(error, ERROR_UNSUPPORTED, "%s: it is more than %d MiB of PTX", text->name, MAX_PTX_BYTES >> 20);
        return NULL;
    }

    PtxUnit *unit = arena_allocate(arena, 1, sizeof *unit);
    unit->name = arena_string(arena, text->name, strlen(text->name));
    unit->address_bits = 32;

    Parser *p = allocate(1, sizeof *p);
    *p = (Parser){.warp_size = warp_size, .arena = arena, .unit = unit};
    names_init(&p->names, arena);
    /* The copy ends in a NUL, which stops every scan without a test of the length. */
    lexer_start(&p->lexer, length ? arena_string(&p->scratch, text->text, length) : "", length, &p->names);
    if (!try_unit(p)) {
        *error = p->error;
        unit = NULL;
    }
    free_parser(p);
    return unit;
}
