#include "isa/ptx/matrix/forms.h"

#include <stdio.h>
#include <string.h>

/* Every product: its multiplicands' family, and the compute capability that it needs. */
static const struct {
    FormKind kind;
    Element family;
    Shape shape;
    unsigned capability;
} forms[] = {
#define FORM(kind, family, m, n, k, capability)              \
    {                                                        \
        FORM_##kind, ELEMENT_##family, {m, n, k}, capability \
    }
    // clang-format off
    FORM(MMA, F16, 8, 8, 4, 70),       FORM(MMA, F16, 16, 8, 8, 75),      FORM(MMA, F16, 16, 8, 16, 80),
    FORM(MMA, BF16, 16, 8, 8, 80),     FORM(MMA, BF16, 16, 8, 16, 80),
    FORM(MMA, TF32, 16, 8, 4, 80),     FORM(MMA, TF32, 16, 8, 8, 80),
    FORM(MMA, E4M3, 16, 8, 16, 89),    FORM(MMA, E4M3, 16, 8, 32, 89),
    FORM(MMA, F64, 8, 8, 4, 80),
    FORM(MMA, F64, 16, 8, 4, 90),      FORM(MMA, F64, 16, 8, 8, 90),      FORM(MMA, F64, 16, 8, 16, 90),
    FORM(MMA, S8, 8, 8, 16, 75),       FORM(MMA, S8, 16, 8, 16, 80),      FORM(MMA, S8, 16, 8, 32, 80),
    FORM(MMA, S4, 8, 8, 32, 75),       FORM(MMA, S4, 16, 8, 32, 80),      FORM(MMA, S4, 16, 8, 64, 80),
    FORM(MMA, B1, 8, 8, 128, 75),      FORM(MMA, B1, 16, 8, 128, 80),     FORM(MMA, B1, 16, 8, 256, 80),

    FORM(SPARSE, F16, 16, 8, 16, 80),  FORM(SPARSE, F16, 16, 8, 32, 80),
    FORM(SPARSE, BF16, 16, 8, 16, 80), FORM(SPARSE, BF16, 16, 8, 32, 80),
    FORM(SPARSE, TF32, 16, 8, 8, 80),  FORM(SPARSE, TF32, 16, 8, 16, 80),
    FORM(SPARSE, E4M3, 16, 8, 64, 89),
    FORM(SPARSE, S8, 16, 8, 32, 80),   FORM(SPARSE, S8, 16, 8, 64, 80),
    FORM(SPARSE, S4, 16, 8, 64, 80),   FORM(SPARSE, S4, 16, 8, 128, 80),

    FORM(WMMA, F16, 16, 16, 16, 70),   FORM(WMMA, F16, 32, 8, 16, 70),    FORM(WMMA, F16, 8, 32, 16, 70),
    FORM(WMMA, BF16, 16, 16, 16, 80),  FORM(WMMA, BF16, 32, 8, 16, 80),   FORM(WMMA, BF16, 8, 32, 16, 80),
    FORM(WMMA, S8, 16, 16, 16, 72),    FORM(WMMA, S8, 32, 8, 16, 72),     FORM(WMMA, S8, 8, 32, 16, 72),
    FORM(WMMA, TF32, 16, 16, 8, 80),
    FORM(WMMA, F64, 8, 8, 4, 80),
    FORM(WMMA, S4, 8, 8, 32, 75),
    FORM(WMMA, B1, 8, 8, 128, 75),
    // clang-format on
};

bool accumulates(Element multiplicand, Element accumulator)
{
    switch (matrix_elements[multiplicand].family) {
    case ELEMENT_F16:
    case ELEMENT_E4M3: return accumulator == ELEMENT_F16 || accumulator == ELEMENT_F32;
    case ELEMENT_BF16:
    case ELEMENT_TF32: return accumulator == ELEMENT_F32;
    case ELEMENT_F64: return accumulator == ELEMENT_F64;
    default: return accumulator == ELEMENT_S32;
    }
}

void require_matrix_unit(Lowering *l)
{
    const Config *config = l->decoder->config;
    if (!config->core_matrix_unit)
        unsupported(l, "it needs a matrix unit, and %s has none (core.matrix_unit is off)", config->gpu_name);
}

void read_selector(Lowering *l, const PtxOperand *operand, Product *product)
{
    unsigned selectors =
        LINE_LANES * 32 / (tile_count(left_fragment(*product)) * metadata_bits(product->left));
    if (operand->kind != OPERAND_INTEGER || operand->value >= selectors)
        invalid(l, "its sparsity selector must be a constant below %u", selectors);
    product->selector = operand->value & 3;
}

static bool require_form(Lowering *l, FormKind kind, Shape shape, Element element, bool is_accumulator)
{
    require_matrix_unit(l);
    for (size_t index = 0; index < COUNT_OF(forms) && element != ELEMENT_COUNT; index++) {
        bool fits = is_accumulator ? accumulates(forms[index].family, element)
                                   : forms[index].family == matrix_elements[element].family;
        if (fits && forms[index].kind == kind && memcmp(&forms[index].shape, &shape, sizeof shape) == 0) {
            require_capability(l, forms[index].capability);
            return !l->failed;
        }
    }
    unsupported(l, "no product of this shape and type is supported");
    return false;
}

bool require_multiplicand(Lowering *l, FormKind kind, Shape shape, Element element)
{
    return require_form(l, kind, shape, element, false);
}

bool require_accumulator(Lowering *l, Shape shape, Element element)
{
    return require_form(l, FORM_WMMA, shape, element, true);
}

Shape take_shape(Lowering *l)
{
    for (size_t index = 0; index < COUNT_OF(forms); index++) {
        Shape shape = forms[index].shape;
        char name[40];
        snprintf(name, sizeof name, "m%un%uk%u", shape.m, shape.n, shape.k);
        if (take(l, name))
            return shape;
    }
    return (Shape){0};
}

Element take_element(Lowering *l)
{
    for (unsigned index = 0; index < l->modifier_count; index++)
        for (Element element = 0; element < ELEMENT_COUNT; element++)
            if (strcmp(l->modifiers[index], matrix_elements[element].name) == 0)
                return take(l, matrix_elements[element].name) ? element : ELEMENT_COUNT;
    return ELEMENT_COUNT;
}

bool take_is_column_major(Lowering *l)
{
    for (unsigned index = 0; index < l->modifier_count; index++) {
        bool is_column = strcmp(l->modifiers[index], "col") == 0;
        if (is_column || strcmp(l->modifiers[index], "row") == 0)
            return take(l, l->modifiers[index]) && is_column;
    }
    invalid(l, "it needs .row or .col");
    return false;
}

Fragment fragment_of(Shape shape, Role role, Element element)
{
    unsigned rows = is_transposed(shape) ? shape.n : shape.m, columns = shape.m * shape.n / rows;
    Fragment fragment = {role, element, (role == ROLE_RIGHT ? columns : rows) / TILE_LINES, 0};
    fragment.steps =
        (role == ROLE_ACCUMULATOR ? columns : shape.k) / (LINE_LANES * quarter_elements(fragment));
    return fragment;
}

/* Whether the block has made the warp whole, and nothing since can have split it. */
static bool is_converged(const Lowering *l)
{
    for (size_t index = l->ops->count; index-- > l->converged_ops;) {
        const Op *op = &l->ops->items[index];
        if (op->insn.flags & (INSN_ORDERED | INSN_CONVERGENT))
            return op->insn.flags == (INSN_ORDERED | INSN_CONVERGENT) && op->insn.unit == UNIT_NONE;
    }
    return l->converged_ops;
}

/* Nothing moves across the wait, so the matrix instructions after it need no order among themselves, and a
 * load can be scheduled ahead of earlier products. */
void begin_matrix_instruction(Lowering *l)
{
    if (!take(l, "sync"))
        invalid(l, "it needs .sync");
    take(l, "aligned");
    if (!is_converged(l)) {
        emit_convergence(l);
        l->ops->items[l->ops->count - 1].insn.flags |= INSN_ORDERED;
    }
    l->converged_ops = l->ops->count;
}

void lower_wmma(Lowering *l)
{
    enum { LOAD, STORE, MMA };
    int operation = take_choice(l, "load|store|mma");
    if (operation < 0)
        invalid(l, "it needs .load, .store or .mma");
    else if (operation == MMA)
        lower_wmma_product(l);
    else
        lower_wmma_transfer(l, operation == LOAD);
}
