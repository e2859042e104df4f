/* Declarations of variables, registers and parameters. */
#include "isa/ptx/parse/parser.h"

#define MAX_VARIABLE_BYTES ((uint64_t)1 << 48)

/* linkage = [".extern" | ".visible" | ".weak" | ".common"] */
static PtxLinkage parse_linkage(Parser *p)
{
    if (take_keyword(p, KEY_EXTERN))
        return LINK_EXTERN;
    if (take_keyword(p, KEY_VISIBLE))
        return LINK_VISIBLE;
    if (take_keyword(p, KEY_WEAK))
        return LINK_WEAK;
    return take_keyword(p, KEY_COMMON) ? LINK_COMMON : LINK_INTERNAL;
}

/* space = ".reg" | ".global" | ".shared" | ".local" | ".const" | ".param" | ".tex" */
static bool parse_space(Parser *p, PtxSpace *space)
{
    switch (current(p)->keyword) {
    case KEY_REG: *space = PTX_REG; break;
    case KEY_TEX:
    case KEY_GLOBAL: *space = PTX_GLOBAL; break;
    case KEY_SHARED: *space = PTX_SHARED; break;
    case KEY_LOCAL: *space = PTX_LOCAL; break;
    case KEY_CONST: *space = PTX_CONST; break;
    case KEY_PARAM: *space = PTX_PARAM; break;
    default: return false;
    }
    advance(p);
    return true;
}

/* alignment = ".align" count, after its keyword */
static uint32_t parse_alignment(Parser *p)
{
    uint32_t line = current(p)->line, align = parser_expect_count(p, "an alignment");
    if (count_bits(align) != 1)
        parser_fail_at(p, line, "the alignment %u is not a power of two", align);
    return align;
}

/* attributes = ".attribute" "(" attribute {"," attribute} ")", after its keyword
 * attribute  = ".managed" | ".unified" "(" constant "," constant ")" */
bool parse_attributes(Parser *p)
{
    bool is_managed = false;
    parser_expect(p, '(');
    do {
        if (take_keyword(p, KEY_MANAGED)) {
            is_managed = true;
            continue;
        }
        if (!take_keyword(p, KEY_UNIFIED))
            parser_fail_expecting(p, ".managed or .unified");
        parser_expect(p, '(');
        parse_integer(p);
        parser_expect(p, ',');
        parse_integer(p);
        parser_expect(p, ')');
    } while (take(p, ','));
    parser_expect(p, ')');
    return is_managed;
}

/* pointer = ".ptr" [space] [alignment], after its keyword. It describes what is pointed at, as a hint. */
static void parse_pointer_hint(Parser *p)
{
    PtxSpace target;
    parse_space(p, &target);
    if (take_keyword(p, KEY_ALIGN))
        parse_alignment(p);
}

/* type = ".b32" | ".f64" | ".pred" | ... */
static PtxType parse_type(Parser *p)
{
    const Name *name = current(p)->name;
    PtxType type =
        looking_at(p, TOKEN_DIRECTIVE) ? ptx_type_named(name->text + 1, name->length - 1) : TYPE_NONE;
    if (type == TYPE_NONE)
        parser_fail_expecting(p, "a type");
    advance(p);
    return type;
}

/* qualifiers = {alignment | attributes | pointer | ".v2" | ".v4" | ".v8" | type}, with exactly one type */
static void parse_qualifiers(Parser *p, PtxVariable *variable)
{
    variable->elements = 1;
    for (;;) {
        if (take_keyword(p, KEY_ALIGN))
            variable->align = parse_alignment(p);
        else if (take_keyword(p, KEY_ATTRIBUTE))
            variable->is_managed = parse_attributes(p);
        else if (take_keyword(p, KEY_PTR))
            parse_pointer_hint(p);
        else if (take_keyword(p, KEY_V2))
            variable->elements = 2;
        else if (take_keyword(p, KEY_V4))
            variable->elements = 4;
        else if (take_keyword(p, KEY_V8))
            variable->elements = 8;
        else if (variable->type == TYPE_NONE)
            variable->type = parse_type(p);
        else
            break;
    }
    if (variable->type == TYPE_PRED && variable->space != PTX_REG)
        parser_fail(p, "a predicate must be declared with .reg");
    variable->size = scalar_bytes(variable->type) * variable->elements;
    if (!variable->align)
        variable->align = (uint32_t)variable->size;
}

/* dimensions = ["[" [constant] "]" {"[" constant "]"}] */
static Shape parse_dimensions(Parser *p, const PtxVariable *variable)
{
    Shape shape = {0};
    while (take(p, '[')) {
        if (variable->space == PTX_REG)
            parser_fail(p, "the register '%s' cannot be an array", variable->name);
        if (shape.count == MAX_DIMENSIONS)
            parser_fail(p, "'%s' has more than %d dimensions", variable->name, MAX_DIMENSIONS);
        uint64_t length = looking_at(p, ']') ? 0 : parse_integer(p);
        if (length == 0 && shape.count > 0)
            parser_fail(p, "only the first dimension of '%s' may be empty", variable->name);
        shape.lengths[shape.count++] = length;
        parser_expect(p, ']');
    }
    if (variable->elements > 1)
        shape.lengths[shape.count++] = variable->elements;
    return shape;
}

static uint64_t size_in_bytes(Parser *p, const PtxVariable *variable, const Shape *shape)
{
    uint64_t size = scalar_bytes(variable->type);
    for (unsigned i = shape->count; i-- > 0;)
        if (__builtin_mul_overflow(size, shape->lengths[i], &size) || size > MAX_VARIABLE_BYTES)
            parser_fail_at(p, variable->line, "the size of '%s' is negative or too large", variable->name);
    return size;
}

/* An .extern declaration and the definition, in either order, share one PtxVariable. */
static PtxVariable *declare_variable(Parser *p, Name *name, const PtxVariable *declared)
{
    const Binding *binding = name->bindings[ROLE_STORAGE];
    if (binding && binding->depth == p->depth && binding->meaning.kind == OPERAND_VARIABLE) {
        PtxVariable *earlier = binding->meaning.variable;
        if (earlier->space == declared->space && declared->linkage == LINK_EXTERN)
            return earlier;
        if (earlier->space == declared->space && earlier->linkage == LINK_EXTERN) {
            *earlier = *declared;
            return earlier;
        }
    }
    PtxVariable *variable = arena_copy(p->arena, declared, 1, sizeof *declared);
    scope_declare(p, name, ROLE_STORAGE, declared->line)->meaning =
        (PtxOperand){OPERAND_VARIABLE, .variable = variable};
    if (p->depth == 0)
        LIST_PUSH(p->module_variables, variable);
    else
        LIST_PUSH(p->body_variables, variable);
    return variable;
}

/* range = "<" count ">", after its first bracket */
static void parse_range(Parser *p, Name *prefix, PtxVariable declared)
{
    uint32_t count = parser_expect_count(p, "the number of names");
    parser_expect(p, '>');
    if (declared.space == PTX_REG) {
        Binding *range = scope_declare(p, prefix, ROLE_RANGE, declared.line);
        range->type = declared.type;
        range->elements = declared.elements;
        range->range_size = count;
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        Name *name = scope_numbered_name(p, prefix, i);
        declared.name = name->text;
        declare_variable(p, name, &declared);
    }
}

/* declarator = name (range | dimensions ["=" initialiser]) */
static void parse_declarator(Parser *p, PtxVariable declared)
{
    declared.line = current(p)->line;
    Name *name = parser_expect_name(p, "a name to declare");
    declared.name = name->text;
    if (take(p, '<')) {
        parse_range(p, name, declared);
        return;
    }
    Shape shape = parse_dimensions(p, &declared);
    if (declared.space == PTX_REG) {
        scope_declare_register(p, name, declared.type, declared.elements, declared.line);
        return;
    }
    declared.size = size_in_bytes(p, &declared, &shape);
    PtxVariable *variable = declare_variable(p, name, &declared);
    if (!take(p, '='))
        return;
    if (declared.linkage == LINK_EXTERN || (declared.space != PTX_GLOBAL && declared.space != PTX_CONST))
        parser_fail(p, "'%s' cannot have an initialiser: only .global and .const definitions can",
                    name->text);
    parse_initialiser(p, variable, &shape);
    variable->size = size_in_bytes(p, variable, &shape);
}

/* declaration = linkage (function | space qualifiers declarator {"," declarator} ";") */
bool parse_declaration(Parser *p)
{
    PtxVariable common = {.linkage = parse_linkage(p)};
    Keyword keyword = current(p)->keyword;
    if (keyword == KEY_ENTRY || keyword == KEY_FUNC) {
        parse_function(p, common.linkage);
        return true;
    }
    if (!parse_space(p, &common.space)) {
        if (common.linkage != LINK_INTERNAL)
            parser_fail_expecting(p, "a function or a variable");
        return false;
    }
    if (p->depth == 0 && (common.space == PTX_REG || common.space == PTX_PARAM))
        parser_fail(p, ".reg and .param variables must be declared inside a function");
    parse_qualifiers(p, &common);
    if (keyword == KEY_TEX) {
        common.type = TYPE_TEXREF;
        common.align = scalar_bytes(TYPE_TEXREF);
    }
    do
        parse_declarator(p, common);
    while (take(p, ','));
    parser_expect(p, ';');
    return true;
}

/* parameter = (".param" | ".reg") qualifiers name dimensions */
PtxVariable *parse_parameter(Parser *p)
{
    PtxVariable *parameter = arena_allocate(p->arena, 1, sizeof *parameter);
    if (current(p)->keyword != KEY_PARAM && current(p)->keyword != KEY_REG)
        parser_fail_expecting(p, ".param or .reg");
    parse_space(p, &parameter->space);
    parse_qualifiers(p, parameter);
    parameter->line = current(p)->line;
    parameter->name = parser_expect_name(p, "a parameter's name")->text;
    Shape shape = parse_dimensions(p, parameter);
    parameter->size = size_in_bytes(p, parameter, &shape);
    return parameter;
}
