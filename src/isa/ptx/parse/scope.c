/* What each name means where. A name points at its innermost declaration, which points at the one that it
 * shadows; closing a scope unhooks that scope's declarations.
 *
 * The registers of a range such as `%r<100>` are declared at their first use, in the range's scope, so an
 * unused one costs nothing. */
#include "isa/ptx/parse/parser.h"

#include <stdio.h>

enum { MAX_INDEX_DIGITS = 10 };

static Binding *bind_name(Parser *p, Name *name, Role role, unsigned depth)
{
    Binding *binding = p->spare_bindings;
    if (binding)
        p->spare_bindings = binding->next_in_scope;
    else
        binding = arena_allocate(&p->scratch, 1, sizeof *binding);
    *binding = (Binding){.name = name,
                         .role = role,
                         .depth = depth,
                         .shadowed = name->bindings[role],
                         .next_in_scope = p->scopes[depth].bindings};
    return name->bindings[role] = p->scopes[depth].bindings = binding;
}

static void drop_innermost_scope(Parser *p)
{
    for (Binding *binding = p->scopes[p->depth--].bindings, *next; binding; binding = next) {
        next = binding->next_in_scope;
        binding->name->bindings[binding->role] = binding->shadowed;
        binding->next_in_scope = p->spare_bindings;
        p->spare_bindings = binding;
    }
}

void scope_open(Parser *p) { p->scopes[++p->depth] = (Scope){.first_label_use = p->label_uses.count}; }

void scope_close(Parser *p)
{
    size_t waiting = p->scopes[p->depth].first_label_use;
    for (size_t i = waiting; i < p->label_uses.count; i++) {
        LabelUse use = p->label_uses.items[i];
        const Binding *label = use.name->bindings[ROLE_LABEL];
        if (!label || label->depth != p->depth) {
            if (p->depth == 1)
                parser_fail_at(p, use.line, "'%s' is not declared", use.name->text);
            p->label_uses.items[waiting++] = use;
        } else if (use.needs_code && label->meaning.kind != OPERAND_LABEL) {
            parser_fail_at(p, use.line, "'%s' does not label an instruction", use.name->text);
        } else {
            *use.operand = label->meaning;
        }
    }
    p->label_uses.count = waiting;
    drop_innermost_scope(p);
}

void scope_abandon_body(Parser *p)
{
    while (p->depth)
        drop_innermost_scope(p);
    p->label_uses.count = p->operands.count = p->nesting = 0;
}

Binding *scope_declare(Parser *p, Name *name, Role role, uint32_t line)
{
    const Binding *earlier = name->bindings[role];
    if ((earlier && earlier->depth == p->depth) || (p->depth == 0 && name->function))
        parser_fail_at(p, line, "'%s' is declared twice in the same scope", name->text);
    return bind_name(p, name, role, p->depth);
}

Name *scope_numbered_name(Parser *p, const Name *prefix, uint32_t number)
{
    enum { BYTES_BESIDES_TEXT = 512 }; /* for the name, its binding, and its variable or operand */
    parser_expand(p, BYTES_BESIDES_TEXT + 2 * prefix->length);
    char digits[MAX_INDEX_DIGITS + 1];
    snprintf(digits, sizeof digits, "%u", number);
    return names_join(&p->names, prefix, digits);
}

static PtxOperand new_register(Parser *p, const Name *name, PtxType type)
{
    LIST_PUSH(p->registers, (PtxRegister){name->text, type});
    return (PtxOperand){OPERAND_REGISTER, .reg = (uint32_t)p->registers.count - 1};
}

/* A vector register is a scalar register for each of its elements. */
static PtxOperand new_registers(Parser *p, const Name *name, PtxType type, uint32_t elements)
{
    static const char *const members[] = {".x", ".y", ".z", ".w", ".4", ".5", ".6", ".7"};
    if (elements == 1)
        return new_register(p, name, type);
    PtxOperand *items = arena_allocate(p->arena, elements, sizeof *items);
    for (uint32_t i = 0; i < elements; i++)
        items[i] = new_register(p, names_join(&p->names, name, members[i]), type);
    return (PtxOperand){OPERAND_VECTOR, .count = elements, .items = items};
}

uint32_t scope_declare_register(Parser *p, Name *name, PtxType type, uint32_t elements, uint32_t line)
{
    uint32_t first = (uint32_t)p->registers.count;
    Binding *binding = scope_declare(p, name, ROLE_STORAGE, line);
    binding->meaning = new_registers(p, name, type, elements);
    return first;
}

/* The innermost range that holds the name. `%r12` may be number 12 of `%r<N>` or number 2 of `%r1<N>`. */
static const Binding *find_range(Parser *p, Name *name)
{
    const Binding *innermost = NULL;
    uint64_t index = 0, weight = 1;
    for (unsigned digits = 1; digits <= MAX_INDEX_DIGITS; digits++, weight *= 10) {
        char digit = name->text[name->length - 1];
        if (!is_decimal_digit(digit))
            break;
        if (!name->stem)
            name->stem = names_intern(&p->names, name->text, name->length - 1);
        name = name->stem;
        index += weight * (uint64_t)(digit - '0');
        if (digit == '0' && digits > 1)
            continue;
        for (const Binding *range = name->bindings[ROLE_RANGE]; range; range = range->shadowed)
            if (index < range->range_size && (!innermost || range->depth > innermost->depth))
                innermost = range;
    }
    return innermost;
}

const PtxOperand *scope_find_storage(Parser *p, Name *name)
{
    Binding *binding = name->bindings[ROLE_STORAGE];
    if (binding && binding->depth == p->depth)
        return &binding->meaning;
    const Binding *range = find_range(p, name);
    if (range && (!binding || range->depth > binding->depth)) {
        binding = bind_name(p, name, ROLE_STORAGE, range->depth);
        binding->meaning = new_registers(p, name, range->type, range->elements);
    }
    return binding ? &binding->meaning : NULL;
}
