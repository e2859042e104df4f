/* What the parser's files share. It descends recursively, with one function for each grammar rule.
 *
 * In the rules, [x] is optional, {x} repeats, and quoted text stands for itself.
 *
 * A mistake jumps to the nearest recovery point: the enclosing function body, or ptx_parse. All memory
 * belongs to the Parser or the arena, so a jump leaks nothing. */
#pragma once

#include "base/input_limits.h"
#include "isa/ptx/parse/lexer.h"

#include <setjmp.h>

/* One declaration of a name. */
typedef struct Binding {
    Name *name;
    Role role;
    unsigned depth;           /* of its scope; the module's is 0 */
    struct Binding *shadowed; /* the same name's declaration further out */
    struct Binding *next_in_scope;
    PtxOperand meaning; /* what the name stands for as an operand */
    PtxType type;       /* these three describe a range's registers */
    uint32_t elements, range_size;
} Binding;

typedef struct {
    Binding *bindings;
    size_t first_label_use;
} Scope;

/* An operand that waits for the end of a scope, because a label may be defined after its use. */
typedef struct {
    Name *name;
    uint32_t line;
    bool needs_code;     /* the label of a list or a prototype will not do */
    size_t position;     /* in `operands`, while its statement is being read */
    PtxOperand *operand; /* afterwards */
} LabelUse;

typedef struct {
    Lexer lexer;
    NameTable names;
    unsigned warp_size, nesting;
    uint64_t expansion_bytes;
    Arena *arena;  /* for the result */
    Arena scratch; /* for bindings */
    jmp_buf *recovery;
    Error error;

    Scope scopes[MAX_NESTING + 2];
    unsigned depth;
    Binding *spare_bindings;

    PtxUnit *unit;
    LIST(PtxFunction *) functions;
    LIST(PtxVariable *) module_variables;
    LIST(const char *) source_files;
    LIST(PtxPosition) positions;

    /* The function being read. */
    LIST(PtxVariable *) parameters;
    LIST(PtxVariable *) body_variables;
    LIST(PtxRegister) registers;
    LIST(PtxInstruction) instructions;
    LIST(LabelUse) label_uses;
    PtxPosition position;
    bool stays_rolled; /* for the next instruction */

    /* The statement being read. */
    LIST(PtxOperand) operands; /* a stack: the items of an inner bracket lie on top */
    LIST(uint8_t) initial;
    LIST(PtxRelocation) relocations;
    LIST(PtxProperty) properties;
} Parser;

/* Copies a LIST into the result. */
#define KEEP_LIST(parser, list) \
    arena_copy((parser)->arena, (list).items, (list).count, sizeof(__typeof__(*(list).items)))

/* parser.c: mistakes, and steps over single tokens */

_Noreturn void parser_fail_at(Parser *p, uint32_t line, const char *format, ...) PRINTF_LIKE(3, 4);
#define parser_fail(p, ...) parser_fail_at(p, (p)->lexer.token.line, __VA_ARGS__)
_Noreturn void parser_fail_expecting(Parser *p, const char *wanted);
void parser_expect(Parser *p, char punctuation);
Name *parser_expect_name(Parser *p, const char *wanted);
uint32_t parser_expect_count(Parser *p, const char *wanted); /* a literal that fits in 32 bits */
void parser_nest(Parser *p);
void parser_expand(Parser *p, uint64_t bytes); /* counts what a few characters make the parser keep */

static inline void parser_unnest(Parser *p) { p->nesting--; }
static inline const Token *current(const Parser *p) { return &p->lexer.token; }
static inline bool looking_at(const Parser *p, int kind) { return current(p)->kind == kind; }
static inline void advance(Parser *p) { lexer_advance(&p->lexer); }

static inline Token next_token(const Parser *p)
{
    Lexer ahead = p->lexer;
    lexer_advance(&ahead);
    return ahead.token;
}

static inline bool take(Parser *p, int kind)
{
    if (!looking_at(p, kind))
        return false;
    advance(p);
    return true;
}

static inline bool take_keyword(Parser *p, Keyword keyword)
{
    if (current(p)->keyword != keyword)
        return false;
    advance(p);
    return true;
}

/* scope.c */

void scope_open(Parser *p);
void scope_close(Parser *p);        /* resolves the uses of its labels */
void scope_abandon_body(Parser *p); /* after a mistake: back to the module's scope */
Binding *scope_declare(Parser *p, Name *name, Role role, uint32_t line);
uint32_t scope_declare_register(Parser *p, Name *name, PtxType type, uint32_t elements, uint32_t line);
const PtxOperand *scope_find_storage(Parser *p, Name *name); /* NULL unless a register or a variable */
Name *scope_numbered_name(Parser *p, const Name *prefix, uint32_t number);

/* constant.c */

Constant parse_constant(Parser *p);
uint64_t parse_integer(Parser *p);
uint64_t parse_offset(Parser *p);

static inline bool is_integer_constant(Constant value)
{
    return value.kind == CONSTANT_SIGNED || value.kind == CONSTANT_UNSIGNED;
}

/* variable.c and initialiser.c */

/* An array's lengths, outermost first, then a vector's. The first is 0 when it was left out. */
typedef struct {
    uint64_t lengths[MAX_DIMENSIONS + 1];
    unsigned count;
} Shape;

bool parse_declaration(Parser *p); /* false if none starts here */
PtxVariable *parse_parameter(Parser *p);
bool parse_attributes(Parser *p); /* true if .managed is among them */
void parse_initialiser(Parser *p, PtxVariable *variable, Shape *shape);

static inline uint32_t scalar_bytes(PtxType type) { return (uint32_t)divide_up(ptx_types[type].bits, 8); }

/* function.c, body.c and operand.c */

void parse_function(Parser *p, PtxLinkage linkage);
void parse_call_prototype(Parser *p);
PtxFunction *parse_function_name(Parser *p);
void parse_body(Parser *p, PtxFunction *function);
void parse_operands(Parser *p, PtxInstruction *instruction);
PtxOperand parse_branch_targets(Parser *p);
PtxOperand parse_call_targets(Parser *p);

/* annotation.c */

bool parse_annotation(Parser *p); /* false if none starts here */
