/* Hopper's bulk copies, its asynchronous stores, and changes to tensor maps. */
#include "exec/access.h"
#include "isa/ptx/decode/lower.h"
#include "isa/ptx/matrix/forms.h"
#include "isa/ptx/ops/atomics.h"
#include "isa/ptx/run/bulk.h"
#include "isa/ptx/run/control.h"

#include <stddef.h>
#include <string.h>

enum { HOPPER = 90 };

typedef struct {
    BulkForm form;
    MemoryOp memory;
    Values sources;
} Copy;

static Copy new_copy(Lowering *l, BulkKind kind)
{
    Copy copy = {.form.kind = kind};
    for (unsigned index = 0; index < BULK_REST; index++)
        add_value(l, &copy.sources, literal(l, index == BULK_GLOBAL ? WIDTH_WIDE : WIDTH_NARROW, 0));
    return copy;
}

static void emit_bulk_copy(Lowering *l, const Copy *copy)
{
    if (l->failed)
        return;
    Op *op = guarded(l, emit(l, exec_bulk_copy, UNIT_MEMORY, copy->sources.values, 0, copy->sources.count));
    op->insn.flags |= INSN_BULK | INSN_ORDERED;
    op->insn.memory = copy->memory;
    op->insn.variant = copy->form.variant;
}

/* An address with its offset added. A shared one is narrow, and any other is generic. */
static Value whole_address(Lowering *l, const PtxOperand *operand, Space space)
{
    Width width = space == SPACE_SHARED ? WIDTH_NARROW : WIDTH_WIDE;
    Values base = {0};
    MemoryOp memory = {.space = space};
    add_address(l, &base, operand, &memory);
    if (l->failed)
        return literal(l, width, 0);
    Value address = resize(l, base.values[0], width);
    uint64_t offset =
        (uint64_t)(int64_t)memory.offset + (width == WIDTH_WIDE ? window_base(memory.space) : 0);
    if (!offset)
        return address;
    Value sum = temporary(l, width);
    free_of_charge(l, EMIT_FORM(l, width == WIDTH_WIDE ? "add.s64" : "add.s32", sum, address,
                                literal(l, width, width == WIDTH_WIDE ? offset : (uint32_t)offset)));
    return sum;
}

/* [address], or [map, {coordinates}]. */
static void add_global_side(Lowering *l, Copy *copy, const PtxOperand *operand)
{
    if (!copy->form.axes) {
        copy->sources.values[BULK_GLOBAL] = whole_address(l, operand, SPACE_GLOBAL);
    } else if (operand->kind != OPERAND_ADDRESS || operand->count != 2) {
        invalid(l, "it needs a tensor map and coordinates");
    } else {
        PtxOperand map = *operand;
        map.count = 1;
        copy->sources.values[BULK_GLOBAL] = whole_address(l, &map, SPACE_GENERIC);
        add_sources(l, &copy->sources, &operand->items[1], TYPE_S32, copy->form.axes);
    }
}

static void take_reduction(Lowering *l, Copy *copy, PtxType type)
{
    for (unsigned index = 0; index < COUNT_OF(bulk_operations) && !copy->form.operation; index++)
        copy->form.operation = take(l, bulk_operations[index]) ? index + 1 : 0;
    if (!copy->form.operation) {
        invalid(l, "it names no operation");
    } else if (!copy->form.axes) {
        take(l, "noftz");
        copy->memory.element_bytes = (uint8_t)(ptx_types[type].bits / 8);
        copy->memory.atomic =
            ptx_atomic_operation(bulk_operations[copy->form.operation - 1], type,
                                 copy->form.kind == BULK_STORE ? SPACE_GLOBAL : SPACE_SHARED);
        if (!copy->memory.atomic)
            invalid(l, "this type has no such reduction");
    }
}

/* The destination's state space comes first. */
static BulkKind take_direction(Lowering *l)
{
    bool is_prefetch = take(l, "prefetch");
    unsigned count = 0, globals = 0;
    for (unsigned index = 0; index < l->modifier_count; index++) {
        bool is_global = strcmp(l->modifiers[index], "global") == 0;
        if (is_global || strncmp(l->modifiers[index], "shared", strlen("shared")) == 0)
            globals |= (unsigned)is_global << count++;
    }
    while (take(l, "global|shared|shared::cta|shared::cluster"))
        continue;
    if (is_prefetch ? count != 1 || !globals || !take(l, "L2") : count != 2 || globals == 3)
        invalid(l, "no bulk copy goes between these state spaces");
    BulkKind kind = is_prefetch    ? BULK_PREFETCH
                    : globals == 1 ? BULK_STORE
                    : globals      ? BULK_LOAD
                                   : BULK_FORWARD;
    if (!is_prefetch && !take(l, kind == BULK_STORE ? "bulk_group" : "mbarrier::complete_tx::bytes"))
        invalid(l, "it needs .%s", kind == BULK_STORE ? "bulk_group" : "mbarrier::complete_tx::bytes");
    return kind;
}

static void take_tensor_form(Lowering *l, BulkForm *form)
{
    form->axes = (uint8_t)(take_choice(l, "1d|2d|3d|4d|5d") + 1);
    form->is_im2col =
        !take(l, "tile") && take(l, form->kind == BULK_STORE ? "im2col_no_offs|im2col" : "im2col");
    if (form->axes < (form->is_im2col ? 3 : 1) || form->kind == BULK_FORWARD)
        invalid(l, "no tensor copy has this form");
    if (strstr(l->instruction->mnemonic, "::w") || strstr(l->instruction->mnemonic, "tile::"))
        unsupported(l, "the modes that came after sm_90a are not supported");
}

static void lower_transfer(Lowering *l, bool reduces)
{
    Copy copy = new_copy(l, take_direction(l));
    BulkForm *form = &copy.form;
    Value *values = copy.sources.values;
    if (take(l, "tensor"))
        take_tensor_form(l, form);
    if (reduces && form->kind != BULK_STORE && form->kind != BULK_FORWARD)
        invalid(l, "a reduction's source is in shared memory");
    if (reduces)
        take_reduction(l, &copy, form->axes ? TYPE_NONE : take_type(l));
    form->is_multicast = form->kind == BULK_LOAD && take(l, "multicast::cluster");
    bool signals = form->kind == BULK_LOAD || form->kind == BULK_FORWARD;
    bool has_offsets = form->is_im2col && form->kind != BULK_STORE;
    unsigned count = 1 + (form->kind != BULK_PREFETCH) + !form->axes + signals + has_offsets +
                     form->is_multicast + take(l, "L2::cache_hint");
    const PtxOperand *operand = expect_operands(l, count, count);
    if (!operand)
        return;
    if (signals)
        values[BULK_TO] = whole_address(l, operand++, SPACE_SHARED);
    if (form->kind != BULK_FORWARD)
        add_global_side(l, &copy, operand++);
    if (form->kind == BULK_STORE || form->kind == BULK_FORWARD)
        values[BULK_FROM] = whole_address(l, operand++, SPACE_SHARED);
    if (!form->axes)
        values[BULK_SIZE] = source(l, operand++, TYPE_U32);
    if (signals)
        values[BULK_BARRIER] = whole_address(l, operand++, SPACE_SHARED);
    if (has_offsets)
        add_sources(l, &copy.sources, operand++, TYPE_U16, form->axes - 2U);
    if (form->is_multicast)
        values[BULK_RANKS] = source(l, operand, TYPE_U16);
    emit_bulk_copy(l, &copy);
}

void lower_bulk_copy(Lowering *l)
{
    require_capability(l, HOPPER);
    if (take(l, "commit_group")) {
        expect_operands(l, 0, 0);
        emit_copy_group(l, INSN_BULK | INSN_COMMITS_COPIES, 0);
    } else if (take(l, "wait_group")) {
        lower_group_wait(l, INSN_BULK | (take(l, "read") ? 0 : INSN_DEVICE_SCOPE));
    } else {
        lower_transfer(l, take(l, "reduce"));
    }
}

void lower_send(Lowering *l, bool reduces)
{
    require_capability(l, HOPPER);
    take(l, "weak|relaxed");
    take(l, "cluster");
    take(l, "shared::cluster");
    if (!take(l, "mbarrier::complete_tx::bytes") && take(l, "release"))
        unsupported(l, "the forms that came after sm_90a are not supported");
    Copy copy = new_copy(l, BULK_SEND);
    unsigned elements = reduces ? 1 : 1U << (take_choice(l, "v2|v4") + 1);
    PtxType type = take_type(l);
    unsigned bytes = ptx_types[type].bits / 8;
    copy.memory = (MemoryOp){.element_bytes = (uint8_t)bytes, .elements = (uint8_t)elements};
    if (bytes != 4 && bytes != 8)
        invalid(l, "its elements have 32 or 64 bits");
    if (reduces)
        take_reduction(l, &copy, type);
    const PtxOperand *operands = expect_operands(l, 3, 3);
    if (!operands)
        return;
    copy.sources.values[BULK_TO] = whole_address(l, &operands[0], SPACE_SHARED);
    copy.sources.values[BULK_SIZE] = literal(l, WIDTH_NARROW, (uint64_t)bytes * elements);
    copy.sources.values[BULK_BARRIER] = whole_address(l, &operands[2], SPACE_SHARED);
    add_sources(l, &copy.sources, &operands[1], type, elements);
    emit_bulk_copy(l, &copy);
}

/* Tensor maps. */

#define FIELD(name, member, count)                                                        \
    {                                                                                     \
        name, offsetof(TensorMap, member), sizeof((TensorMap){0}).member / (count), count \
    }
static const struct Field {
    const char *name;
    unsigned offset, bytes, count;
} fields[] = {
    FIELD("global_address", address, 1),
    FIELD("rank", last_axis, 1),
    FIELD("box_dim", box, MAX_TENSOR_RANK),
    FIELD("global_dim", last, MAX_TENSOR_RANK),
    FIELD("global_stride", strides, MAX_TENSOR_RANK - 1),
    FIELD("element_stride", steps, MAX_TENSOR_RANK),
    FIELD("elemtype", type, 1),
    FIELD("interleave_layout", interleave, 1),
    FIELD("swizzle_mode", swizzle, 1),
    FIELD("fill_mode", fills_nan, 1),
};

static Value field_value(Lowering *l, const struct Field *field, const PtxOperand *operand)
{
    enum { STRIDES_IN_BYTES_SINCE = 85 }; /* older assemblers count them in units of 16 */
    Value value = source(l, operand, field->bytes == 8 ? TYPE_B64 : TYPE_B32), result = value;
    if (field->offset == offsetof(TensorMap, last))
        EMIT_FORM(l, "sub.s32", result = temporary(l, WIDTH_NARROW), value, literal(l, WIDTH_NARROW, 1));
    if (field->offset == offsetof(TensorMap, strides) && l->function->unit->version < STRIDES_IN_BYTES_SINCE)
        EMIT_FORM(l, "shl.b64", result = temporary(l, WIDTH_WIDE), value, literal(l, WIDTH_NARROW, 4));
    return result;
}

static void lower_replace(Lowering *l)
{
    const struct Field *field = fields;
    while (field < fields + COUNT_OF(fields) && !take(l, field->name))
        field++;
    if (field == fields + COUNT_OF(fields)) {
        unsupported(l, "it names no field that sm_90a has");
        return;
    }
    if (!take(l, "tile") || !take(l, "b1024") || !take(l, field->bytes == 8 ? "b64" : "b32"))
        invalid(l, "it needs .tile, .b1024 and the field's type");
    unsigned count = 2 + (field->count > 1);
    const PtxOperand *operands = expect_operands(l, count, count);
    if (!operands)
        return;
    uint64_t index = field->count > 1 ? operands[1].value : 0;
    if (field->count > 1 && (operands[1].kind != OPERAND_INTEGER || index >= field->count))
        invalid(l, "its axis is a constant below %u", field->count);
    MemoryOp memory = {.space = take_space(l), .element_bytes = (uint8_t)field->bytes, .elements = 1};
    Values values = {0};
    add_address(l, &values, &operands[0], &memory);
    add_value(l, &values, field_value(l, field, &operands[count - 1]));
    memory.offset = (int32_t)(memory.offset + field->offset + index * field->bytes);
    if (!l->failed)
        guarded(l, emit_access(l, INSN_STORE | INSN_ORDERED, memory, values.values, 0, 2));
}

/* The warp meets, and then each lane copies a word. */
static void lower_publish(Lowering *l)
{
    int scope = take_choice(l, "gpu|sys|cluster|cta");
    if (scope < 0 || !take(l, "global") || !take(l, "shared::cta") || !take(l, "tensormap::generic") ||
        !take(l, "release") || !take(l, "sync") || !take(l, "aligned"))
        invalid(l, "it needs .global.shared::cta.tensormap::generic.release, a scope and .sync.aligned");
    require_32_lanes(l);
    const PtxOperand *operands = expect_operands(l, 3, 3);
    if (operands && (operands[2].kind != OPERAND_INTEGER || operands[2].value != TENSOR_MAP_BYTES))
        invalid(l, "its size is 128");
    if (l->failed)
        return;
    emit_convergence(l);
    Value lane = source(l, &(PtxOperand){OPERAND_SPECIAL, .name = "%laneid"}, TYPE_U32);
    Value four = literal(l, WIDTH_NARROW, 4), word = temporary(l, WIDTH_NARROW);
    Value from = temporary(l, WIDTH_NARROW), to = temporary(l, WIDTH_WIDE);
    EMIT_FORM(l, "mad.lo.u32", from, lane, four, whole_address(l, &operands[1], SPACE_SHARED));
    EMIT_FORM(l, "mad.wide.u32", to, lane, four, whole_address(l, &operands[0], SPACE_GLOBAL));
    MemoryOp memory = {.space = SPACE_SHARED, .element_bytes = 4, .elements = 1};
    guarded(l, emit_access(l, INSN_LOAD | INSN_ORDERED, memory, (Value[]){word, from}, 1, 1));
    memory.space = SPACE_GLOBAL;
    guarded(l,
            emit_access(l, INSN_STORE | INSN_ORDERED | INSN_DEVICE_SCOPE, memory, (Value[]){to, word}, 0, 2));
    emit_convergence(l);
    Op *fence = guarded(l, emit(l, exec_nothing, UNIT_MEMORY, NULL, 0, 0));
    fence->insn.flags |= INSN_FENCE | INSN_ORDERED | (scope == SCOPE_GROUP ? 0 : INSN_DEVICE_SCOPE);
    fence->insn.memory = (MemoryOp){.order = ORDER_RELEASE, .scope = scope};
}

void lower_tensor_map(Lowering *l)
{
    require_capability(l, HOPPER);
    if (take(l, "replace"))
        lower_replace(l);
    else if (take(l, "cp_fenceproxy"))
        lower_publish(l);
    else
        unsupported(l, "this operation on a tensor map is not supported");
}
