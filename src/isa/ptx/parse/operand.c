/* An instruction's operands, and the lists of targets that indirect branches and calls name. */
#include "isa/ptx/parse/parser.h"

#include <string.h>

static PtxOperand parse_operand(Parser *p);

static void push(Parser *p, PtxOperand operand) { LIST_PUSH(p->operands, operand); }

/* Moves the operands from `first` on off the stack, to be the items of a new one. */
static PtxOperand gather(Parser *p, PtxOperandKind kind, size_t first)
{
    size_t count = p->operands.count - first;
    p->operands.count = first;
    PtxOperand group = {kind, .count = (uint32_t)count};
    if (count)
        group.items = arena_copy(p->arena, p->operands.items + first, count, sizeof group);
    return group;
}

/* Pushes a placeholder, which is filled in when the label's scope closes. */
static void push_label_use(Parser *p, Name *name, uint32_t line)
{
    LIST_PUSH(p->label_uses, (LabelUse){name, line, .position = p->operands.count});
    push(p, (PtxOperand){.kind = OPERAND_LABEL});
}

/* Gathers the whole stack, and tells the label uses from `first_use` on where their operands now are. */
static PtxOperand gather_with_labels(Parser *p, size_t first_use)
{
    PtxOperand list = gather(p, OPERAND_LIST, 0);
    for (size_t i = first_use; i < p->label_uses.count; i++) {
        LabelUse *use = &p->label_uses.items[i];
        use->operand = (PtxOperand *)&list.items[use->position];
    }
    return list;
}

static bool is_symbol(Token token) { return token.kind == TOKEN_NAME && token.keyword != KEY_WARP_SZ; }

/* member = ".x" | ".y" | ".z" | ".w" | ".r" | ".g" | ".b" | ".a" */
static PtxOperand parse_member(Parser *p, PtxOperand vector)
{
    static const char letters[] = "xyzwrgba";
    const Name *member = current(p)->name;
    const char *letter = member->length == 2 ? strchr(letters, member->text[1]) : NULL;
    if (!letter || (letter - letters) % 4 >= vector.count)
        parser_fail(p, "a vector of %u elements has no member '%s'", vector.count, member->text);
    advance(p);
    return vector.items[(letter - letters) % 4];
}

/* register = name [member] [selector] offset, after its name */
static PtxOperand parse_register(Parser *p, PtxOperand operand)
{
    if (operand.kind == OPERAND_VECTOR) {
        if (!looking_at(p, TOKEN_DIRECTIVE))
            return operand;
        operand = parse_member(p, operand);
    }
    if (looking_at(p, TOKEN_DIRECTIVE)) {
        operand.selector = current(p)->name->text + 1;
        advance(p);
    }
    operand.value = parse_offset(p);
    return operand;
}

/* variable = name ["[" constant "]"] offset, after its name. An index counts elements, an offset bytes. */
static PtxOperand parse_variable(Parser *p, PtxOperand operand)
{
    const PtxVariable *variable = operand.variable;
    if (take(p, '[')) {
        if (is_symbol(*current(p)))
            parser_fail(p, "indexing '%s' by a register is not supported; compute the address first",
                        variable->name);
        operand.value = parse_integer(p) * scalar_bytes(variable->type) * variable->elements;
        parser_expect(p, ']');
    }
    operand.value += parse_offset(p);
    return operand;
}

static bool is_special_vector(const Name *name)
{
    static const char *const vectors[] = {"%tid",        "%ntid",        "%ctaid",         "%nctaid",
                                          "%clusterid",  "%nclusterid",  "%cluster_ctaid", "%cluster_nctaid",
                                          "%group_size", "%global_size", "%global_offset"};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        if (strcmp(name->text, vectors[i]) == 0)
            return true;
    return false;
}

/* special = name [member], after its name. The fourth element of a vector is always zero. */
static PtxOperand parse_special(Parser *p, const Name *name)
{
    static const char *const axes[] = {".x", ".y", ".z"};
    if (!is_special_vector(name))
        return (PtxOperand){OPERAND_SPECIAL, .name = name->text};
    PtxOperand items[4] = {[3] = {.kind = OPERAND_INTEGER}};
    for (size_t i = 0; i < COUNT_OF(axes); i++)
        items[i] = (PtxOperand){OPERAND_SPECIAL, .name = names_join(&p->names, name, axes[i])->text};
    PtxOperand vector = {OPERAND_VECTOR, .count = COUNT_OF(items), .items = items};
    if (looking_at(p, TOKEN_DIRECTIVE))
        return parse_member(p, vector);
    vector.items = arena_copy(p->arena, items, vector.count, sizeof *items);
    return vector;
}

/* named = register | variable | function | special | "_" */
static PtxOperand parse_named(Parser *p)
{
    uint32_t line = current(p)->line;
    Name *name = parser_expect_name(p, "an operand");
    const PtxOperand *storage = scope_find_storage(p, name);
    if (storage)
        return storage->kind == OPERAND_VARIABLE ? parse_variable(p, *storage) : parse_register(p, *storage);
    if (name->function)
        return (PtxOperand){OPERAND_FUNCTION, .function = name->function};
    if (name->keyword == KEY_SINK)
        return (PtxOperand){.kind = OPERAND_SINK};
    if (name->text[0] != '%')
        parser_fail_at(p, line, "'%s' is not declared", name->text);
    return parse_special(p, name);
}

/* negated = ("!" | "-") register */
static PtxOperand parse_negated(Parser *p)
{
    uint32_t line = current(p)->line;
    advance(p);
    const char *name = current(p)->name->text;
    PtxOperand operand = parse_named(p);
    if (operand.kind != OPERAND_REGISTER)
        parser_fail_at(p, line, "'%s' cannot be negated: it is not a declared register", name);
    operand.negated = true;
    return operand;
}

/* items = operand {"," operand}, between a pair of brackets */
static PtxOperand parse_items(Parser *p, PtxOperandKind kind, char closing)
{
    size_t first = p->operands.count;
    parser_nest(p);
    advance(p);
    if (kind != OPERAND_LIST || !looking_at(p, closing))
        do
            push(p, parse_operand(p));
        while (take(p, ','));
    parser_expect(p, closing);
    parser_unnest(p);
    return gather(p, kind, first);
}

/* address = "[" items "]" [".unified"] */
static PtxOperand parse_address(Parser *p)
{
    uint32_t line = current(p)->line;
    PtxOperand address = parse_items(p, OPERAND_ADDRESS, ']');
    PtxOperand *base = (PtxOperand *)&address.items[0];
    if (base->kind == OPERAND_SPECIAL)
        parser_fail_at(p, line, "'%s' is not a declared register", base->name);
    if (base->kind == OPERAND_VARIABLE ||
        (base->kind == OPERAND_REGISTER && !base->negated && !base->selector)) {
        address.value = base->value;
        base->value = 0;
    } else if (base->kind != OPERAND_INTEGER) {
        parser_fail_at(p, line, "an address must start with a register, a variable or an integer");
    }
    take_keyword(p, KEY_UNIFIED);
    return address;
}

/* immediate = constant */
static PtxOperand parse_immediate(Parser *p)
{
    Constant value = parse_constant(p);
    if (is_integer_constant(value))
        return (PtxOperand){OPERAND_INTEGER, .value = value.bits};
    return (PtxOperand){value.kind == CONSTANT_F32 ? OPERAND_F32 : OPERAND_F64, .value = value.bits};
}

/* single = named | negated | address | "{" items "}" | immediate */
static PtxOperand parse_single(Parser *p)
{
    if (is_symbol(*current(p)))
        return parse_named(p);
    if (looking_at(p, '['))
        return parse_address(p);
    if (looking_at(p, '{'))
        return parse_items(p, OPERAND_VECTOR, '}');
    if ((looking_at(p, '!') || looking_at(p, '-')) && is_symbol(next_token(p)))
        return parse_negated(p);
    return parse_immediate(p);
}

/* operand = single ["|" single] */
static PtxOperand parse_operand(Parser *p)
{
    PtxOperand operand = parse_single(p);
    if (!take(p, '|'))
        return operand;
    size_t first = p->operands.count;
    push(p, operand);
    push(p, parse_single(p));
    return gather(p, OPERAND_PAIR, first);
}

static bool has_opcode(const PtxInstruction *instruction, const char *opcode)
{
    size_t length = strlen(opcode);
    const char *mnemonic = instruction->mnemonic;
    return strncmp(mnemonic, opcode, length) == 0 && (mnemonic[length] == '.' || !mnemonic[length]);
}

/* A name that means nothing else may be a label further down. */
static bool looking_at_label_use(Parser *p)
{
    Name *name = current(p)->name;
    if (!is_symbol(*current(p)) || name->keyword == KEY_SINK || name->function)
        return false;
    if (name->text[0] == '%' && !name->bindings[ROLE_LABEL])
        return false;
    return !scope_find_storage(p, name) && (next_token(p).kind == ',' || next_token(p).kind == ';');
}

/* operands = [argument {"," argument}]
 * argument = label | "(" [items] ")" | operand
 *
 * The grammar is ambiguous without the opcode in two places: only in a call is `(1)` a list, and only in a
 * branch does a label win over a variable of the same name. */
void parse_operands(Parser *p, PtxInstruction *instruction)
{
    size_t first_use = p->label_uses.count;
    bool is_call = has_opcode(instruction, "call"), is_branch = has_opcode(instruction, "bra");
    if (!looking_at(p, ';'))
        do {
            /* With line information, LLVM may put one of its labels in the middle of a call. */
            while (is_call && looking_at(p, TOKEN_NAME) && next_token(p).kind == ':') {
                advance(p);
                advance(p);
            }
            uint32_t line = current(p)->line;
            if (is_branch || looking_at_label_use(p))
                push_label_use(p, parser_expect_name(p, "a label"), line);
            else if (is_call && looking_at(p, '('))
                push(p, parse_items(p, OPERAND_LIST, ')'));
            else
                push(p, parse_operand(p));
        } while (take(p, ','));
    PtxOperand list = gather_with_labels(p, first_use);
    instruction->operands = list.items;
    instruction->operand_count = list.count;
}

/* branch-targets = target {"," target}
 * target         = name ["<" count ">"] */
PtxOperand parse_branch_targets(Parser *p)
{
    size_t first_use = p->label_uses.count;
    do {
        uint32_t line = current(p)->line;
        Name *name = parser_expect_name(p, "a label");
        if (!take(p, '<')) {
            push_label_use(p, name, line);
            continue;
        }
        uint32_t count = parser_expect_count(p, "the number of labels");
        for (uint32_t i = 0; i < count; i++)
            push_label_use(p, scope_numbered_name(p, name, i), line);
        parser_expect(p, '>');
    } while (take(p, ','));
    for (size_t i = first_use; i < p->label_uses.count; i++)
        p->label_uses.items[i].needs_code = true;
    return gather_with_labels(p, first_use);
}

/* call-targets = function {"," function} */
PtxOperand parse_call_targets(Parser *p)
{
    do
        push(p, (PtxOperand){OPERAND_FUNCTION, .function = parse_function_name(p)});
    while (take(p, ','));
    return gather(p, OPERAND_LIST, 0);
}
