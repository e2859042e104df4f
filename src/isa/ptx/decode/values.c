/* Turns operands as written into values, and makes ops of values. */
#include "isa/ptx/decode/lower.h"
#include "isa/ptx/run/special.h"

#include <stdlib.h>
#include <string.h>

static uint32_t *constant_slot(const Decoder *decoder, const Constant *wanted)
{
    uint32_t mask = decoder->constant_table_size - 1;
    for (uint32_t slot = (uint32_t)((wanted->value + wanted->kind) * 0x9e3779b97f4a7c15 >> 40);; slot++) {
        uint32_t *entry = &decoder->constant_table[slot & mask];
        const Constant *held = *entry ? &decoder->constants.items[*entry - 1] : NULL;
        if (!held ||
            (held->value == wanted->value && held->kind == wanted->kind && held->bytes == wanted->bytes &&
             held->wide == wanted->wide && held->sign_extend == wanted->sign_extend))
            return entry;
    }
}

Value decoder_constant(Decoder *decoder, Constant constant)
{
    if (2 * decoder->constants.count >= decoder->constant_table_size) {
        decoder->constant_table_size = (uint32_t)max_u64(4 * (uint64_t)decoder->constant_table_size, 64);
        decoder->constant_table =
            arena_allocate(&decoder->scratch, decoder->constant_table_size, sizeof(uint32_t));
        for (uint32_t index = 0; index < decoder->constants.count; index++)
            *constant_slot(decoder, &decoder->constants.items[index]) = index + 1;
    }
    uint32_t *entry = constant_slot(decoder, &constant);
    if (!*entry) {
        LIST_PUSH(decoder->constants, constant);
        *entry = (uint32_t)decoder->constants.count;
    }
    return (Value){VALUE_CONSTANT, constant.wide ? WIDTH_WIDE : WIDTH_NARROW, *entry - 1};
}

Value literal(Lowering *l, Width width, uint64_t value)
{
    value = width == WIDTH_WIDE ? value : width == WIDTH_NARROW ? (uint32_t)value : value != 0;
    return decoder_constant(l->decoder, (Constant){.value = value, .wide = width == WIDTH_WIDE});
}

Value new_register(Lowering *l, Width width)
{
    if (++l->decoder->register_count > MAX_KERNEL_REGISTERS)
        unsupported(l, "the kernel needs more than %d virtual registers", MAX_KERNEL_REGISTERS);
    LIST_PUSH(l->routine->registers, (Register){.width = width});
    return (Value){VALUE_REGISTER, width, (uint32_t)l->routine->registers.count - 1};
}

Value temporary(Lowering *l, Width width)
{
    Value value = new_register(l, width);
    l->routine->registers.items[value.index].temporary = true;
    return value;
}

Value fixed(Lowering *l, uint32_t index)
{
    if (index >= FIXED_WORDS)
        l->decoder->fixed_words = (uint32_t)max_u64(l->decoder->fixed_words, index - FIXED_WORDS + 1);
    l->decoder->uses_fixed_rows = true;
    l->decoder->uses_stack |= index == FIXED_STACK_POINTER;
    return (Value){VALUE_FIXED, index == FIXED_STACK_POINTER ? WIDTH_WIDE : WIDTH_NARROW, index};
}

Value written_register(const Lowering *l, uint32_t reg)
{
    return (Value){VALUE_REGISTER, width_of(l->function->registers[reg].type), l->register_of[reg]};
}

Op *emit(Lowering *l, ExecFn exec, UnitClass unit, const Value *values, unsigned dst_count,
         unsigned src_count)
{
    if (++l->decoder->op_count > MAX_KERNEL_INSTRUCTIONS)
        unsupported(l, "the kernel decodes to more than %d instructions", MAX_KERNEL_INSTRUCTIONS);
    bool costs = unit != UNIT_NONE;
    Op op = {
        .insn = {.exec = exec,
                 .dst_count = dst_count,
                 .src_count = src_count,
                 .unit = unit,
                 .slots = costs,
                 .depth = costs},
        .values = arena_allocate(&l->decoder->scratch, dst_count + src_count + 1, sizeof(Value)),
        .origin = l->origin,
    };
    for (unsigned index = 0; index < dst_count + src_count; index++)
        op.values[index] = values[index];
    LIST_PUSH(*l->ops, op);
    return &l->ops->items[l->ops->count - 1];
}

Op *emit_selection(Lowering *l, const PtxSelection *selection, const Value *values, unsigned dst_count,
                   unsigned count)
{
    Op *op = emit(l, loop_function(l, selection->loop), selection->cost.unit, values, dst_count,
                  count - dst_count);
    op->is_arithmetic = true;
    op->insn.variant = selection->variant;
    set_cost(op, selection->cost);
    return op;
}

static Op *emit_known_form(Lowering *l, const PtxForm *form, const Value *values, unsigned count)
{
    PtxSelection selection;
    Error error;
    if (!ptx_select(form, &selection, &error))
        abort(); /* the decoder asks only for forms that exist */
    Op *op = emit_selection(l, &selection, values, form->operands[0].elements, count);
    op->idiom = idiom_of(form->mnemonic);
    return op;
}

Op *emit_form(Lowering *l, const char *mnemonic, const Value *values, unsigned count)
{
    PtxForm form = {.mnemonic = mnemonic, .operand_count = count};
    for (unsigned index = 0; index < count; index++)
        form.operands[index].elements = 1;
    return emit_known_form(l, &form, values, count);
}

Op *emit_copy(Lowering *l, Value to, Value from)
{
    Op *op = EMIT_FORM(l, to.width == WIDTH_WIDE ? "mov.b64" : "mov.b32", to, from);
    op->kind = OP_COPY;
    return op;
}

Value emit_pack(Lowering *l, Value low, Value high)
{
    static const PtxForm form = {"mov.b64", 2, {{.elements = 1}, {.elements = 2}}};
    Value wide = temporary(l, WIDTH_WIDE);
    emit_known_form(l, &form, (Value[]){wide, low, high}, 3);
    return wide;
}

void emit_unpack(Lowering *l, Value low, Value high, Value wide)
{
    static const PtxForm form = {"mov.b64", 2, {{.elements = 2}, {.elements = 1}}};
    emit_known_form(l, &form, (Value[]){low, high, wide}, 3);
}

Op *guarded(Lowering *l, Op *op)
{
    if (!l->instruction || !l->instruction->guarded)
        return op;
    Value guard = op->values[op_value_count(op)] = written_register(l, l->instruction->guard);
    if (guard.width != WIDTH_PREDICATE)
        invalid(l, "its guard is not a predicate");
    op->insn.flags |= INSN_GUARDED | (l->instruction->guard_negated ? INSN_GUARD_NEGATED : 0);
    return op;
}

Op *free_of_charge(const Lowering *l, Op *op)
{
    if (l->decoder->config->assembler_fold)
        make_free(op);
    return op;
}

Value resize(Lowering *l, Value value, Width width)
{
    if (value.width == width)
        return value;
    Value resized = temporary(l, width);
    free_of_charge(l, EMIT_FORM(l, width == WIDTH_WIDE ? "cvt.u64.u32" : "cvt.u32.u64", resized, value));
    return resized;
}

static Value special_source(Lowering *l, const char *name, Width width)
{
    enum { SPECIAL_DELAY = 16 }; /* an estimate: all but the clocks are read from outside the sub-core */
    Special special;
    if (!special_find(name, &special)) {
        unsupported(l, "%s is not declared, nor a special register that is supported", name);
        return literal(l, width, 0);
    }
    if (special.needs_system_shared)
        l->decoder->system_shared_bytes = SYSTEM_SHARED_BYTES;
    if (special.needs_32_lanes)
        require_32_lanes(l);
    if (special.is_predicate != (width == WIDTH_PREDICATE)) {
        invalid(l, "%s has the wrong type", name);
        return literal(l, width, 0);
    }
    if (!special.loop)
        return decoder_constant(
            l->decoder,
            (Constant){.value = special.number, .kind = CONSTANT_SPECIAL, .wide = width == WIDTH_WIDE});
    Value value = temporary(l, special.wide ? WIDTH_WIDE : WIDTH_NARROW);
    Op *op = emit(l, loop_function(l, special.loop), UNIT_INT, &value, 1, 0);
    op->insn.variant = special.number;
    op->is_arithmetic = true;
    op->insn.flags = special.changes ? INSN_ORDERED : 0;
    op->insn.delay = special.changes ? 0 : SPECIAL_DELAY;
    op->idiom = special.by_lane ? IDIOM_LANE_ID : IDIOM_GROUP_ID;
    return resize(l, value, width);
}

typedef union {
    uint64_t bits;
    double f64;
    float f32;
} FloatBits;

static uint64_t float_literal_bits(Lowering *l, const PtxOperand *operand, PtxType type)
{
    FloatBits in = {operand->value}, out = {0};
    if (ptx_types[type].bits == (operand->kind == OPERAND_F32 ? 32 : 64))
        return operand->value;
    if (ptx_types[type].bits == 32)
        out.f32 = (float)in.f64;
    else if (ptx_types[type].bits == 64)
        out.f64 = in.f32;
    else
        invalid(l, "a floating-point constant cannot be a .%s", ptx_types[type].name);
    return out.bits;
}

static uint64_t integer_literal_bits(const PtxOperand *operand, PtxType type)
{
    FloatBits out = {0};
    if (type == TYPE_F32)
        out.f32 = (float)(int64_t)operand->value;
    else if (type == TYPE_F64)
        out.f64 = (double)(int64_t)operand->value;
    else
        out.bits = operand->value;
    return out.bits;
}

/* A register may be wider than the type that an instruction uses it as, but not narrower. */
static bool register_holds(Lowering *l, const PtxOperand *operand, PtxType type)
{
    const PtxRegister *reg = &l->function->registers[operand->reg];
    bool holds = (reg->type == TYPE_PRED) == (type == TYPE_PRED) &&
                 max_u64(ptx_types[reg->type].bits, 32) >= ptx_types[type].bits;
    if (!holds)
        invalid(l, "%s is a .%s register, where a .%s is needed", reg->name, ptx_types[reg->type].name,
                ptx_types[type].name);
    return holds;
}

static Value register_source(Lowering *l, const PtxOperand *operand, PtxType type)
{
    Width width = width_of(type);
    if (!register_holds(l, operand, type))
        return literal(l, width, 0);
    Value value = resize(l, written_register(l, operand->reg), width);
    bool inverted = width == WIDTH_PREDICATE && operand->negated;
    if (!inverted && !operand->value)
        return value;
    Value changed = temporary(l, width);
    if (inverted)
        free_of_charge(l, EMIT_FORM(l, "not.pred", changed, value));
    else
        EMIT_FORM(l, width == WIDTH_WIDE ? "add.s64" : "add.s32", changed, value,
                  literal(l, width, operand->value));
    return changed;
}

Value source(Lowering *l, const PtxOperand *operand, PtxType type)
{
    Width width = width_of(type);
    switch (operand->kind) {
    case OPERAND_REGISTER: return register_source(l, operand, type);
    case OPERAND_SPECIAL: return special_source(l, operand->name, width);
    case OPERAND_INTEGER: return literal(l, width, integer_literal_bits(operand, type));
    case OPERAND_F32:
    case OPERAND_F64: return literal(l, width, float_literal_bits(l, operand, type));
    case OPERAND_VARIABLE: return variable_address(l, operand->variable->definition, operand->value, width);
    case OPERAND_FUNCTION: return literal(l, width, function_address(operand->function->definition->number));
    case OPERAND_SINK: return literal(l, width, 0);
    default: invalid(l, "an operand is not a register or a constant"); return literal(l, width, 0);
    }
}

Value destination(Lowering *l, const PtxOperand *operand, PtxType type)
{
    Width width = width_of(type);
    if (operand->kind != OPERAND_REGISTER && operand->kind != OPERAND_SINK)
        invalid(l, "its result does not go to a register");
    if (operand->kind != OPERAND_REGISTER || !register_holds(l, operand, type))
        return (Value){VALUE_SINK, width, 0};
    Value value = written_register(l, operand->reg);
    if (value.width == width)
        return value;
    Value narrow = temporary(l, width);
    LIST_PUSH(l->widenings, (Widening){value, narrow, ptx_types[type].kind == KIND_SIGNED});
    return narrow;
}

void finish_widenings(Lowering *l)
{
    LIST_EACH(widening, l->widenings) {
        Op *op =
            EMIT_FORM(l, widening->is_signed ? "cvt.s64.s32" : "cvt.u64.u32", widening->to, widening->from);
        guarded(l, widening->is_signed ? op : free_of_charge(l, op));
    }
    l->widenings.count = 0;
}

void add_value(Lowering *l, Values *values, Value value)
{
    if (values->count == MAX_OP_VALUES)
        invalid(l, "it has too many operands");
    else
        values->values[values->count++] = value;
}

static void add_elements(Lowering *l, Values *values, const PtxOperand *operand, PtxType type, unsigned count,
                         Value (*convert)(Lowering *, const PtxOperand *, PtxType))
{
    if (element_count(operand) != count)
        invalid(l, "an operand has %u elements, where %u are needed", element_count(operand), count);
    for (unsigned index = 0; index < count && !l->failed; index++) {
        Value value = convert(l, element_of(operand, index), type);
        add_value(l, values, value);
        if (type != TYPE_B128)
            continue;
        value.index += value.kind == VALUE_REGISTER;
        add_value(l, values, value.kind == VALUE_CONSTANT ? literal(l, WIDTH_WIDE, 0) : value);
    }
}

void add_sources(Lowering *l, Values *values, const PtxOperand *operand, PtxType type, unsigned count)
{
    add_elements(l, values, operand, type, count, source);
}

void add_destinations(Lowering *l, Values *values, const PtxOperand *operand, PtxType type, unsigned count)
{
    add_elements(l, values, operand, type, count, destination);
}
