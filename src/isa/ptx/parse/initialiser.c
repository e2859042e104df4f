/* Turns an initialiser into a variable's first bytes, and a list of the addresses still to be filled in. */
#include "isa/ptx/parse/parser.h"

static void store(Parser *p, const PtxVariable *variable, uint64_t offset, unsigned __int128 value)
{
    parser_expand(p, offset - p->initial.count); /* short inner lists leave gaps */
    uint64_t end = offset + scalar_bytes(variable->type);
    LIST_RESERVE(p->initial, end);
    while (p->initial.count < offset)
        p->initial.items[p->initial.count++] = 0;
    for (; p->initial.count < end; value >>= 8)
        p->initial.items[p->initial.count++] = (uint8_t)value;
}

static double as_double(Constant value)
{
    union {
        uint32_t bits;
        float real;
    } single = {(uint32_t)value.bits};
    switch (value.kind) {
    case CONSTANT_SIGNED: return (double)(int64_t)value.bits;
    case CONSTANT_UNSIGNED: return (double)value.bits;
    case CONSTANT_F32: return single.real;
    default: return value.real;
    }
}

static unsigned __int128 converted(Parser *p, const PtxVariable *variable, Constant value)
{
    PtxType type = variable->type;
    if (is_integer_constant(value) && ptx_types[type].kind != KIND_FLOAT)
        return value.kind == CONSTANT_SIGNED ? (unsigned __int128)(int64_t)value.bits : value.bits;
    if (type == TYPE_F32 || type == TYPE_B32) {
        union {
            float real;
            uint32_t bits;
        } single = {(float)as_double(value)};
        return value.kind == CONSTANT_F32 ? value.bits : single.bits;
    }
    if (type == TYPE_F64 || type == TYPE_B64)
        return (Constant){.real = as_double(value)}.bits;
    parser_fail(p, "this value cannot initialise '%s', whose type is .%s", variable->name,
                ptx_types[type].name);
}

static bool looking_at_address(const Parser *p)
{
    return looking_at(p, TOKEN_NAME) && current(p)->keyword != KEY_WARP_SZ;
}

/* symbol = (variable | function) offset */
static void parse_symbol(Parser *p, PtxRelocation *relocation)
{
    uint32_t line = current(p)->line;
    Name *name = parser_expect_name(p, "a variable or a function");
    const PtxOperand *storage = scope_find_storage(p, name);
    if (storage && storage->kind == OPERAND_VARIABLE &&
        (storage->variable->space == PTX_GLOBAL || storage->variable->space == PTX_CONST))
        relocation->variable = storage->variable;
    else if (storage)
        parser_fail_at(p, line, "an initialiser cannot hold the address of '%s': it is not .global or .const",
                       name->text);
    else if (name->function)
        relocation->function = name->function;
    else
        parser_fail_at(p, line, "'%s' is not declared", name->text);
    relocation->addend = (int64_t)parse_offset(p);
}

/* address = symbol | "generic" "(" symbol ")" offset */
static void parse_address(Parser *p, PtxRelocation relocation)
{
    relocation.generic = current(p)->keyword == KEY_GENERIC && next_token(p).kind == '(';
    if (relocation.generic) {
        advance(p);
        parser_expect(p, '(');
        parse_symbol(p, &relocation);
        parser_expect(p, ')');
        relocation.addend = (int64_t)((uint64_t)relocation.addend + parse_offset(p));
    } else {
        parse_symbol(p, &relocation);
    }
    LIST_PUSH(p->relocations, relocation);
}

/* masked = mask "(" (address | constant) ")", after its first bracket. The mask picks one byte. */
static uint64_t parse_masked(Parser *p, Constant mask, uint64_t offset)
{
    unsigned shift = mask.bits ? lowest_bit(mask.bits) : 0;
    if (!is_integer_constant(mask) || shift % 8 || mask.bits >> shift != 0xff)
        parser_fail(p, "a mask must cover exactly one byte, as 0xff00 does");
    uint64_t byte = 0;
    if (looking_at_address(p))
        parse_address(p, (PtxRelocation){.offset = offset, .bytes = 1, .shift = (uint8_t)shift});
    else
        byte = (parse_integer(p) & mask.bits) >> shift;
    parser_expect(p, ')');
    return byte;
}

/* scalar = address | masked | constant */
static void parse_scalar(Parser *p, const PtxVariable *variable, uint64_t offset)
{
    if (looking_at_address(p)) {
        uint32_t bytes = scalar_bytes(variable->type);
        if (bytes != 4 && bytes != 8)
            parser_fail(p, "an address needs a 32-bit or 64-bit type, which '%s' does not have",
                        variable->name);
        parse_address(p, (PtxRelocation){.offset = offset, .bytes = (uint8_t)bytes});
        store(p, variable, offset, 0);
        return;
    }
    Constant value = parse_constant(p);
    store(p, variable, offset, take(p, '(') ? parse_masked(p, value, offset) : converted(p, variable, value));
}

/* values = scalar | "{" [values {"," values}] "}", with a pair of braces for each dimension */
static void parse_values(Parser *p, const PtxVariable *variable, Shape *shape, unsigned level,
                         uint64_t offset)
{
    if (level == shape->count) {
        parse_scalar(p, variable, offset);
        return;
    }
    uint64_t stride = scalar_bytes(variable->type), length = shape->lengths[level], count = 0;
    for (unsigned inner = level + 1; inner < shape->count; inner++)
        stride *= shape->lengths[inner];

    parser_expect(p, '{');
    if (!looking_at(p, '}'))
        do {
            if (length && count == length)
                parser_fail(p, "the initialiser of '%s' has too many values", variable->name);
            parse_values(p, variable, shape, level + 1, offset + stride * count++);
        } while (take(p, ','));
    parser_expect(p, '}');
    if (length == 0)
        shape->lengths[level] = count;
}

/* properties = "{" property {"," property} "}"
 * property   = name "=" (name | constant) */
static void parse_properties(Parser *p, PtxVariable *variable)
{
    p->properties.count = 0;
    parser_expect(p, '{');
    do {
        PtxProperty property = {.name = parser_expect_name(p, "a property's name")->text};
        parser_expect(p, '=');
        if (looking_at(p, TOKEN_NAME))
            property.word = parser_expect_name(p, "a value")->text;
        else
            property.number = parse_integer(p);
        LIST_PUSH(p->properties, property);
    } while (take(p, ','));
    parser_expect(p, '}');
    variable->properties = KEEP_LIST(p, p->properties);
    variable->property_count = (uint32_t)p->properties.count;
}

/* initialiser = properties | values */
void parse_initialiser(Parser *p, PtxVariable *variable, Shape *shape)
{
    if (ptx_types[variable->type].kind == KIND_OPAQUE) {
        parse_properties(p, variable);
        return;
    }
    p->initial.count = p->relocations.count = 0;
    parse_values(p, variable, shape, 0, 0);
    variable->initial = KEEP_LIST(p, p->initial);
    variable->initial_size = p->initial.count;
    variable->relocations = KEEP_LIST(p, p->relocations);
    variable->relocation_count = (uint32_t)p->relocations.count;
}
