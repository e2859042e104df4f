/* The PTX parser. Bodies are compared as text, in which a register is its number: r0, r1, ... */
#include "isa/ptx/parse/syntax.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* On one line with what follows, so that line numbers are those of the test's own text. */
#define HEADING ".version 8.7 .target sm_90a .address_size 64 "

static Arena arena;
static Error error;

static int free_arena(void **state)
{
    arena_free(&arena);
    return 0;
}

static char *PRINTF_LIKE(1, 2) format(const char *pattern, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    char *kept = arena_string(&arena, text, (size_t)length);
    free(text);
    return kept;
}

static PtxUnit *try_parse(const char *text, size_t length)
{
    return ptx_parse(&(PtxText){"t.ptx", text, length}, 32, &arena, &error);
}

static PtxUnit *parse(const char *declarations)
{
    const char *text = format(HEADING "%s", declarations);
    PtxUnit *unit = try_parse(text, strlen(text));
    if (!unit)
        fail_msg("%s", error.message);
    return unit;
}

static PtxFunction *parse_kernel(const char *body)
{
    return parse(format(".global .u32 table[8]; .func f(); .entry k() { %s }", body))->functions[1];
}

static const char *show_operand(const PtxOperand *operand);

static const char *show_operands(const PtxOperand *operands, uint32_t count, const char *separator)
{
    const char *text = "";
    for (uint32_t i = 0; i < count; i++)
        text = format("%s%s%s", text, i ? separator : "", show_operand(&operands[i]));
    return text;
}

static const char *show_operand(const PtxOperand *operand)
{
    const char *offset = operand->value ? format("%+" PRId64, (int64_t)operand->value) : "";
    switch (operand->kind) {
    case OPERAND_REGISTER:
        return format("%sr%u%s%s", operand->negated ? "!" : "", operand->reg,
                      operand->selector ? format(".%s", operand->selector) : "", offset);
    case OPERAND_SPECIAL: return operand->name;
    case OPERAND_INTEGER: return format("%" PRId64, (int64_t)operand->value);
    case OPERAND_F32: return format("0f%08" PRIx64, operand->value);
    case OPERAND_F64: return format("0d%016" PRIx64, operand->value);
    case OPERAND_VARIABLE: return format("%s%s", operand->variable->name, offset);
    case OPERAND_FUNCTION: return format("&%s", operand->function->name);
    case OPERAND_LABEL: return format("@%" PRIu64, operand->value);
    case OPERAND_SINK: return "_";
    case OPERAND_ADDRESS: return format("[%s]%s", show_operands(operand->items, operand->count, ","), offset);
    case OPERAND_VECTOR: return format("{%s}", show_operands(operand->items, operand->count, ","));
    case OPERAND_PAIR: return show_operands(operand->items, operand->count, "|");
    case OPERAND_LIST: return format("(%s)", show_operands(operand->items, operand->count, ","));
    default: return "prototype";
    }
}

static const char *show_body(const PtxFunction *function)
{
    const char *text = "";
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *it = &function->instructions[i];
        const char *guard = it->guarded ? format("@%sr%u ", it->guard_negated ? "!" : "", it->guard) : "";
        text = format("%s%s%s%s%s%s", text, i ? "; " : "", guard, it->mnemonic, it->operand_count ? " " : "",
                      show_operands(it->operands, it->operand_count, " "));
    }
    return function->error ? function->error : text;
}

#define assert_body(body, shown) assert_string_equal(show_body(parse_kernel(body)), shown)
#define assert_constant(expression, shown) assert_body("op " expression ";", "op " shown)

static void assert_mentions(const char *message, const char *part)
{
    if (!message || !strstr(message, part))
        fail_msg("'%s' does not mention '%s'", message ? message : "no error", part);
}

static void literals_have_every_form(void **state)
{
    assert_constant("42, 0x2A, 052, 0b101010, 42U, 0, WARP_SZ", "42 42 42 42 42 0 32");
    assert_constant("0f3F800000, -0F3f800000, 0d3FF0000000000000",
                    "0f3f800000 0fbf800000 0d3ff0000000000000");
    assert_constant("1.5, .5, 2., 25e-2",
                    "0d3ff8000000000000 0d3fe0000000000000 0d4000000000000000 0d3fd0000000000000");
}

static void expressions_follow_the_manual(void **state)
{
    assert_constant("1+2*3, (1+2)*3, 10-3-2, 1<<2+1, 6&3|8^1, 7%4, 1<2==1, !5, ~0", "7 9 5 8 11 3 1 0 -1");
    assert_constant("0?1:0?2:3, 1&&0, 1||0, 2>=2, 2<=1, 1!=1, 2>1", "3 0 1 1 0 0 1");
    assert_constant("-8>>1, (.u64)-8>>60, -1<0, -1<0U, (.s64)~0<0, -7/2, -1%10", "-4 15 1 0 1 -3 5");
    assert_constant("1<<64, -1>>99, (1<<63)/-1", "0 -1 -9223372036854775808");
    assert_constant("1.0/4.0+0.25, 1.0<2.0", "0d3fe0000000000000 1");
}

static void operands_have_every_form(void **state)
{
    assert_body(".reg .b64 a; ld.L1::evict_last.v2 [a+-4], [a-8], [0x100], [table+4], [a].unified, table[3], "
                "table+2, a+1;",
                "ld.L1::evict_last.v2 [r0]-4 [r0]-8 [256] [table]+4 [r0] table+12 table+2 r0+1");
    assert_body(".reg .b32 a, b; .reg .pred p; @!p tex {a,_}|p, [a, b, {a,b}], !p, -b.h1, _|p;",
                "@!r2 tex {r0,_}|r2 [r0,r1,{r0,r1}] !r2 !r1.h1 _|r2");
    assert_body("mov %tid.y, %laneid, %ctaid, f;", "mov %tid.y %laneid {%ctaid.x,%ctaid.y,%ctaid.z,0} &f");
    assert_body(".reg .v4 .f32 v; mov.v4 .f32 v, v.y, v.a;", "mov.v4.f32 {r0,r1,r2,r3} r1 r3");
}

static void calls_and_jump_tables_name_their_targets(void **state)
{
    assert_body(
        ".param .b32 x; .reg .b64 r; P: .callprototype (.param .b32 _) _ (.param .b8 _[4], .reg .b32 _);"
        "T: .calltargets f, k; call (x), r, (x, 1), P; call.uni r, (), T; call f, (5);",
        "call (x) r0 (x,1) prototype; call.uni r0 () (&f,&k); call &f (5)");
    assert_body("T: .branchtargets N<2>, END; N0: brx.idx 0, T; N1: ret; END:", "brx.idx 0 (@0,@1,@2); ret");
}

static void ranges_declare_only_the_registers_in_use(void **state)
{
    PtxFunction *kernel =
        parse_kernel(".reg .b32 %r<4000000000>; .reg .f64 d1<3>; op %r3999999999, d12, %r3999999999;");
    assert_string_equal(show_body(kernel), "op r0 r1 r0");
    assert_int_equal(kernel->register_count, 2);
    assert_string_equal(kernel->registers[1].name, "d12");
    assert_int_equal(kernel->registers[1].type, TYPE_F64);
    assert_body(".reg .b32 %r<2>; op %r2;", "op %r2");
}

static void inner_declarations_shadow_outer_ones(void **state)
{
    assert_body(".reg .b32 %r<9>; a %r1; { b %r1; .reg .b32 %r<2>; c %r1, %r5; } d %r1, %r5;",
                "a r0; b r0; c r1 r2; d r0 r2");
    assert_body("{ .reg .b32 table; a table; } b table;", "a r0; b table");
    assert_body("L: a; { bra L; L: b; } { L : c; bra L; } { bra L; bra table; } table: ret;",
                "a; bra @2; b; c; bra @3; bra @0; bra @7; ret");
}

static void variables_get_sizes_and_initial_bytes(void **state)
{
    PtxVariable **v =
        parse(".global .s16 m[][3] = {{1, -2}, {3}}; .const .f32 c[4] = {0.5, 0f40000000};"
              ".extern .shared .align 16 .b8 dynamic[]; .global .attribute(.managed) .v4 .u16 w[2], n<2>;"
              ".global .samplerref s = {filter_mode = nearest, normalized_coords = 1};")
            ->variables;
    assert_int_equal(v[0]->size, 12);
    assert_int_equal(v[0]->initial_size, 8);
    assert_memory_equal(v[0]->initial, ((int16_t[]){1, -2, 0, 3}), 8);
    assert_memory_equal(v[1]->initial, ((float[]){0.5f, 2}), 8);
    assert_true(v[2]->size == 0 && v[2]->align == 16 && v[2]->linkage == LINK_EXTERN);
    assert_true(v[3]->size == 16 && v[3]->align == 8 && v[3]->is_managed);
    assert_string_equal(v[5]->name, "n1");
    assert_string_equal(v[6]->properties[0].word, "nearest");
    assert_int_equal(v[6]->properties[1].number, 1);
}

static void initialisers_hold_addresses(void **state)
{
    PtxUnit *unit = parse(".func f(); .const .u32 x[4]; .global .u64 p[] = {x, generic(x)+8, f, p};"
                          ".global .u8 b[] = {0xff00(1000 + 546), 0xff0000(generic(x)+4)};");
    PtxVariable *x = unit->variables[0], *p = unit->variables[1], *b = unit->variables[2];
    const PtxRelocation *r = p->relocations;
    assert_int_equal(p->relocation_count, 4);
    assert_true(r[0].variable == x && !r[0].generic && r[0].bytes == 8);
    assert_true(r[1].offset == 8 && r[1].generic && r[1].addend == 8);
    assert_true(r[2].function == unit->functions[0] && r[3].variable == p);
    r = b->relocations;
    assert_int_equal(b->initial[0], 6);
    assert_true(r->offset == 1 && r->bytes == 1 && r->shift == 16 && r->generic && r->addend == 4);
}

static void a_declaration_and_its_definition_are_one_object(void **state)
{
    PtxUnit *unit = parse(".extern .global .u32 x[]; .weak .func (.reg .b32 r) f(.reg .v2 .b32 a); .func "
                          "(.reg .b32 r) g(.reg .v2 .b32 a);"
                          ".entry k { op f, x; } .visible .global .u32 x[2]; .extern .global .u32 x[];"
                          ".func (.reg .b32 out) f(.reg .v2 .b32 in) { op out, in; } .alias g, f;");
    PtxFunction *f = unit->functions[0];
    const PtxOperand *uses = unit->functions[2]->instructions[0].operands;
    assert_true(unit->function_count == 3 && unit->variable_count == 1);
    assert_true(uses[0].function == f && f->has_body && f->linkage == LINK_WEAK);
    assert_true(uses[1].variable->size == 8 && uses[1].variable->linkage == LINK_VISIBLE);
    assert_ptr_equal(unit->functions[1]->alias_of, f);
    assert_int_equal(f->parameters[0]->reg, 1);
    assert_string_equal(show_body(f), "op r0 {r1,r2}");
}

static void headings_keep_limits_and_ignore_pointer_hints(void **state)
{
    PtxUnit *unit = parse(
        ".entry k(.param .u64 .ptr .align 4 a, .param .u64 .ptr.global.align 16 b, .param .align 2 .b8 c[6])"
        ".maxntid 16, 8 .reqntid 32 .maxnreg 40 .minnctapersm 2 .pragma \"nounroll\"; .explicitcluster "
        ".reqnctapercluster 2, 3 {}"
        ".func .attribute(.unified(1, 2)) f() .noreturn .abi_preserve 8 .abi_preserve_control 2;");
    PtxFunction *k = unit->functions[0];
    assert_true(unit->version == 87 && unit->target == 90 && unit->address_bits == 64);
    assert_true(k->parameters[0]->align == 8 && k->parameters[1]->align == 8 && k->parameters[2]->align == 2);
    assert_memory_equal(k->max_threads, ((uint32_t[]){16, 8, 1}), sizeof k->max_threads);
    assert_memory_equal(k->cluster_size, ((uint32_t[]){2, 3, 1}), sizeof k->cluster_size);
    assert_true(k->required_threads[0] == 32 && k->max_registers == 40 && k->needs_cluster);
}

static void source_positions_survive_crlf_and_a_byte_order_mark(void **state)
{
    static const char text[] =
        "\xef\xbb\xbf" HEADING
        "// }\r\n.entry k() { a; /* \r\n */ .loc 2 9 3, function_name .debug_str+16, inlined_at 1 21 3\r\n"
        "b; }\r\n.file 2 \"c:\\\\x.cu\", 1339013327, 64118\r\n@@DWARF .4byte 0x6b5\r\n.section .debug_str { "
        "L: .b8 95 // }\r\n .b32 L+4 }\0\0";
    PtxUnit *unit = try_parse(text, sizeof text);
    assert_non_null(unit);
    const PtxInstruction *code = unit->functions[0]->instructions;
    assert_true(code[0].line == 2 && code[0].source_line == 0);
    assert_true(code[1].line == 4 && code[1].source_file == 2 && code[1].source_line == 9);
    assert_null(unit->source_files[1]);
    assert_string_equal(unit->source_files[2], "c:\\x.cu");
}

static void a_mistake_in_a_body_spares_the_other_functions(void **state)
{
    static const char *const cases[][2] = {
        {"bra nowhere;", "'nowhere' is not declared"},
        {"{ L: a; } bra L;", "'L' is not declared"},
        {"L: L: a;", "'L' is declared twice"},
        {".reg .b32 p; @p a;", "'p' is not a declared predicate"},
        {"{ { a 1 2; } }", "expected ';', but found '2'"},
        {"a 1/0;", "division by zero"},
        {"a 1+1.0;", "cannot mix"},
        {"a 0f3f80;", "malformed number"},
        {"a 089;", "malformed number"},
        {"a 99999999999999999999;", "does not fit"},
        {"a [%r1];", "'%r1' is not a declared register"},
        {".reg .v2 .b32 v; a v.z;", "no member '.z'"},
        {"T: .branchtargets T;", "does not label an instruction"},
        {".invented 3;", "'.invented' is not a directive"},
        {".shared .u32 s = 1;", "cannot have an initialiser"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        PtxUnit *unit = parse(format(
            ".entry bad() { .reg .b32 x; ret;\n%s }\n.entry good() { L: .reg .b32 x; bra L; }", cases[i][0]));
        assert_mentions(unit->functions[0]->error, "t.ptx:2: ");
        assert_mentions(unit->functions[0]->error, cases[i][1]);
        assert_int_equal(unit->functions[0]->instruction_count, 0);
        assert_string_equal(show_body(unit->functions[1]), "bra @0");
    }
}

static void any_other_mistake_fails_the_text(void **state)
{
    static const char *const cases[][2] = {
        {".entry k() { ret;", "the text ends here"},
        {".global .u32 x[2] = {1, 2, 3};", "too many values"},
        {".global .u32 x[-1];", "negative or too large"},
        {".global .u8 x[2][1<<40] = {{1}, {1}};", "gaps in initialisers"},
        {".global .u32 x = 1.5;", "cannot initialise 'x'"},
        {".global .u64 x = y;", "'y' is not declared"},
        {".global .align 3 .u32 x;", "not a power of two"},
        {".global .u32 x; .global .u32 x;", "declared twice"},
        {".global .u33 x;", "expected a type, but found '.u33'"},
        {".func f() {} .func f() {}", "already defined on line 2"},
        {".func f(); .func f(.param .b32 a) {}", "declared differently"},
        {".func f(); .func g(); .alias f, g; .alias g, f;", "cannot become an alias"},
        {"/* unfinished", "comment that is never closed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = format(HEADING "\n%s", cases[i][0]);
        assert_null(try_parse(text, strlen(text)));
        assert_mentions(error.message, "t.ptx:2: ");
        assert_mentions(error.message, cases[i][1]);
    }
    assert_null(try_parse("", 0));
    assert_mentions(error.message, "t.ptx:1: expected .version");
}

static char *repeated(const char *piece, size_t times)
{
    char *text = arena_allocate(&arena, times + 1, strlen(piece));
    for (char *end = text; times; times--)
        end = stpcpy(end, piece);
    return text;
}

static void deep_nesting_is_refused(void **state)
{
    enum { DEPTH = 200000 };
    static const char *const openers[] = {"(", "[", "-", "1?", "1?1:", "(.s64)"};
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        assert_mentions(parse_kernel(format("a %s;", repeated(openers[i], DEPTH)))->error, "nested");
    assert_mentions(parse_kernel(format("%s%s", repeated("{", DEPTH), repeated("}", DEPTH)))->error,
                    "nested");
}

static const char sample[] = HEADING
    ".file 1 \"a.cu\", 1, 2\n.extern .func (.param .b32 r) g(.param .b64 a);\n"
    ".global .align 8 .u64 t[][2] = {{g, generic(t)+8}, {0xff00(t), 1 ? 2 : -3 << 1}};\n"
    ".global .texref image = {width = 4}; /* c */ .const .f32 c = 1.5e3;\n"
    ".visible .entry k(.param .u64 .ptr .align 4 p, .reg .v2 .b32 v) .maxntid 8, 2 {\n"
    ".reg .pred %p<2>; .reg .b32 %r<9>; .local .b8 s[8]; .loc 1 2 3, function_name L, inlined_at 1 2 3\n"
    "T: .branchtargets A, B<1>; A: @!%p1 ld.L1::x {%r1, _}|%p0, [s+-4], v.x, %tid.x, t[1], 0f3f800000; // c\n"
    "{ .param .b32 a; P: .callprototype (.param .b32 _) _ (); call (a), %r2, (), P; bra B0; }\n"
    "B0: brx.idx %r3, T; .pragma \"nounroll\"; ret; }\n.section .debug_info { .b8 1, 2 }\n";

/* From a copy of the exact size, so that a sanitiser sees any read past its end. */
static bool parses_or_explains(const char *text, size_t length)
{
    char *exact = memcpy(allocate(length + !length, 1), text, length);
    PtxUnit *unit = try_parse(exact, length);
    free(exact);
    if (!unit)
        assert_mentions(error.message, "t.ptx:");
    bool sound = unit;
    for (uint32_t i = 0; unit && i < unit->function_count; i++) {
        show_body(unit->functions[i]); /* follows every pointer */
        sound &= !unit->functions[i]->error;
    }
    arena_free(&arena);
    return sound;
}

static void damaged_text_is_parsed_or_explained(void **state)
{
    enum { LENGTH = sizeof sample - 1, ROUNDS = 20000, LONGEST_SPLICE = 12 };
    assert_true(parses_or_explains(sample, LENGTH));
    for (size_t length = 0; length < LENGTH; length++)
        parses_or_explains(sample, length);

    unsigned seed = 1, refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char text[LENGTH];
        memcpy(text, sample, LENGTH);
        for (int edit = 0; edit <= round % 3; edit++) {
            char *place = text + rand_r(&seed) % (LENGTH - LONGEST_SPLICE);
            const char *source = sample + rand_r(&seed) % (LENGTH - LONGEST_SPLICE);
            if (rand_r(&seed) % 4)
                memcpy(place, source, 1 + (size_t)rand_r(&seed) % LONGEST_SPLICE);
            else
                *place = (char)rand_r(&seed);
        }
        refused += !parses_or_explains(text, LENGTH);
    }
    assert_in_range(refused, ROUNDS / 2, ROUNDS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(literals_have_every_form),
        cmocka_unit_test(expressions_follow_the_manual),
        cmocka_unit_test(operands_have_every_form),
        cmocka_unit_test(calls_and_jump_tables_name_their_targets),
        cmocka_unit_test(ranges_declare_only_the_registers_in_use),
        cmocka_unit_test(inner_declarations_shadow_outer_ones),
        cmocka_unit_test(variables_get_sizes_and_initial_bytes),
        cmocka_unit_test(initialisers_hold_addresses),
        cmocka_unit_test(a_declaration_and_its_definition_are_one_object),
        cmocka_unit_test(headings_keep_limits_and_ignore_pointer_hints),
        cmocka_unit_test(source_positions_survive_crlf_and_a_byte_order_mark),
        cmocka_unit_test(a_mistake_in_a_body_spares_the_other_functions),
        cmocka_unit_test(any_other_mistake_fails_the_text),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(damaged_text_is_parsed_or_explained),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
