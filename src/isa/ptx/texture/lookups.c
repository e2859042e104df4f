/* tex and tld4. The sources are the texture, the sampler, the layer, the coordinates, the level or the
 * gradients, the offsets and the depth to compare with, each only if the form has it. */
#include "exec/texture/sample.h"
#include "exec/warp.h"
#include "isa/ptx/texture/operands.h"

typedef union {
    uint32_t variant;
    struct {
        unsigned dimensions : 2, layered : 1, cube : 1;
        unsigned has_sampler : 1, whole_coordinates : 1, level_choice : 2, has_offsets : 1, compares : 1;
        unsigned gathers : 1, channel : 2;
        unsigned halves : 2; /* in each result: 0 for 32-bit ones */
        unsigned has_residency : 1;
    };
} LookupForm;

ALWAYS_INLINE float real_of(const Exec *x, Operand operand, unsigned lane)
{
    return ((const float *)operand_lanes(x, operand))[lane];
}

ALWAYS_INLINE double coordinate_of(const Exec *x, LookupForm form, Operand operand, unsigned lane)
{
    return form.whole_coordinates ? (double)(int32_t)words_of(x, operand)[lane] : real_of(x, operand, lane);
}

ALWAYS_INLINE void read_lookup(const Exec *x, const Operand *next, LookupForm form, unsigned lane,
                               Lookup *lookup)
{
    if (form.layered)
        lookup->layer = words_of(x, *next++)[lane];
    for (unsigned axis = 0; axis < form.dimensions; axis++)
        lookup->at[axis] = coordinate_of(x, form, *next++, lane);
    if (form.level_choice == LEVEL_GIVEN)
        lookup->level = coordinate_of(x, form, *next++, lane);
    for (unsigned side = 0; form.level_choice == LEVEL_FROM_GRADIENTS && side < 2; side++)
        for (unsigned axis = 0; axis < form.dimensions; axis++)
            lookup->gradients[side][axis] = real_of(x, *next++, lane);
    for (unsigned axis = 0; form.has_offsets && axis < form.dimensions; axis++)
        lookup->offset[axis] = (int32_t)words_of(x, *next++)[lane];
    if (form.compares)
        lookup->reference = real_of(x, *next, lane);
}

ALWAYS_INLINE void write_result(const Exec *x, const Insn *in, LookupForm form, unsigned lane, Colour colour)
{
    for (unsigned channel = 0; form.halves && channel < 4; channel++)
        colour.bits[channel] = f32_to_narrow(colour.real[channel], FORMAT_F16);
    if (form.halves == 2) {
        words_of(x, in->dst[0])[lane] = colour.bits[0] | colour.bits[1] << 16;
        words_of(x, in->dst[1])[lane] = colour.bits[2] | colour.bits[3] << 16;
    } else {
        for (unsigned channel = 0; channel < 4; channel++)
            words_of(x, in->dst[channel])[lane] = colour.bits[channel];
    }
    if (form.has_residency) /* no array is sparse */
        words_of(x, in->dst[in->dst_count - 1])[lane] = true;
}

static bool open_texture(Exec *x, const Insn *in, LookupForm form, unsigned lane, Texture *texture)
{
    const Descriptor *descriptor = lane_bound_descriptor(x, in->src[0], lane, DESCRIPTOR_TEXTURE);
    if (!descriptor)
        return false;
    Sampler sampler = descriptor->sampler;
    if (form.has_sampler) {
        const Descriptor *separate = lane_descriptor(x, in->src[1], lane, DESCRIPTOR_SAMPLER);
        if (!separate)
            return false;
        sampler.linear = separate->sampler.linear;
        sampler.normalized_coordinates &= !separate->sampler.forces_unnormalized;
        memcpy(sampler.address_mode, separate->sampler.address_mode, sizeof sampler.address_mode);
    }
    if (texture_open(texture, &descriptor->image, &sampler, form.level_choice == LEVEL_BASE,
                     x->launch->memory, &x->texels))
        return true;
    fault_freed_image(x, in->src[0], lane, DESCRIPTOR_TEXTURE);
    return false;
}

static bool look_up_rows(const Exec *x, const Insn *in, LookupForm form, const Texture *texture,
                         LaneMask lanes)
{
    if (form.cube || form.level_choice != LEVEL_BASE || form.has_offsets || form.compares || form.gathers ||
        form.halves || form.has_residency)
        return false;
    const Operand *next = in->src + 1 + form.has_sampler;
    RowLookup rows = {.dimensions = form.dimensions,
                      .lanes = x->lanes,
                      .mask = lanes,
                      .whole_coordinates = form.whole_coordinates,
                      .layers = form.layered ? words_of(x, *next++) : NULL};
    for (unsigned axis = 0; axis < form.dimensions; axis++)
        rows.at[axis] = words_of(x, *next++);
    for (unsigned channel = 0; channel < 4; channel++)
        rows.results[channel] = words_of(x, in->dst[channel]);
    return texture_sample_rows(texture, &rows);
}

static void exec_lookup(Exec *x, const Insn *in)
{
    LookupForm form = {in->variant};
    Lookup lookup = {.dimensions = form.dimensions,
                     .cube = form.cube,
                     .compares = form.compares,
                     .level_choice = (LevelChoice)form.level_choice};
    x->texels.count = 0;
    x->texels.steps = x->texels.texel_bytes = 1;
    for (LaneMask left = x->mask, lanes; left; left &= ~lanes) {
        lanes = lanes_sharing_handle(x, in->src[0], left);
        if (form.has_sampler)
            lanes = lanes_sharing_handle(x, in->src[1], lanes);
        Texture texture;
        if (!open_texture(x, in, form, lowest_bit(lanes), &texture))
            return;
        if (look_up_rows(x, in, form, &texture, lanes))
            continue;
        FOR_EACH_LANE(lane, lanes) {
            read_lookup(x, in->src + 1 + form.has_sampler, form, lane, &lookup);
            write_result(x, in, form, lane,
                         form.gathers             ? texture_gather(&texture, &lookup, form.channel)
                         : form.whole_coordinates ? texture_fetch(&texture, &lookup)
                                                  : texture_sample(&texture, &lookup));
        }
    }
}

static void add_results(Lowering *l, Values *values, const PtxOperand *operand, PtxType type,
                        LookupForm *form)
{
    if (type != TYPE_U32 && type != TYPE_S32 && type != TYPE_F32 && type != TYPE_F16 && type != TYPE_F16X2)
        invalid(l, "its result cannot be a .%s", ptx_types[type].name);
    form->halves = type == TYPE_F16X2 ? 2 : type == TYPE_F16;
    form->has_residency = operand->kind == OPERAND_PAIR;
    if (!take(l, type == TYPE_F16X2 ? "v2" : "v4"))
        invalid(l, "its result must have four channels");
    add_destinations(l, values, form->has_residency ? &operand->items[0] : operand, type,
                     type == TYPE_F16X2 ? 2 : 4);
    if (form->has_residency)
        add_destinations(l, values, &operand->items[1], TYPE_PRED, 1);
}

/* The operands after the address. */
static void add_options(Lowering *l, Values *values, const PtxOperand *next, const PtxOperand *end,
                        LookupForm *form)
{
    if (form->level_choice == LEVEL_GIVEN)
        add_sources(l, values, next++, form->whole_coordinates ? TYPE_S32 : TYPE_F32, 1);
    for (unsigned side = 0; form->level_choice == LEVEL_FROM_GRADIENTS && side < 2; side++)
        add_part(l, values, next++, TYPE_F32, 0, form->dimensions);
    form->has_offsets = next < end && next->kind == OPERAND_VECTOR;
    if (form->has_offsets)
        add_part(l, values, next++, TYPE_S32, 0, form->dimensions);
    form->compares = next < end;
    if (form->compares)
        add_sources(l, values, next++, TYPE_F32, 1);
    if (next < end)
        invalid(l, "it has too many operands");
}

static void check_form(Lowering *l, LookupForm form, PtxType coordinate_type)
{
    bool needs_reals = form.cube || form.gathers || form.compares;
    if (coordinate_type != TYPE_F32 && (needs_reals || !form.whole_coordinates))
        invalid(l, "its coordinates cannot be .%s", ptx_types[coordinate_type].name);
    if (form.whole_coordinates && form.level_choice == LEVEL_FROM_GRADIENTS)
        unsupported(l, "gradients are not supported with integer coordinates");
    if ((form.cube && form.has_offsets) || (!form.cube && form.dimensions == 3 && form.compares) ||
        (form.gathers && !form.cube && form.dimensions != 2))
        invalid(l, "it cannot have this geometry");
}

static void lower_lookup(Lowering *l, LookupForm form)
{
    Geometry geometry = take_geometry(l);
    PtxType result_type = take_type(l), coordinate_type = take_type(l);
    unsigned least = 2 + (form.level_choice == LEVEL_FROM_GRADIENTS ? 2 : form.level_choice == LEVEL_GIVEN);
    const PtxOperand *operands = expect_operands(l, least, least + 2);
    const PtxOperand *items = operands ? expect_items(l, &operands[1], 2, 3) : NULL;
    if (!items)
        return;
    form.dimensions = geometry.dimensions;
    form.layered = geometry.layered;
    form.cube = geometry.cube;
    form.has_sampler = operands[1].count == 3;
    form.whole_coordinates = coordinate_type == TYPE_S32;

    Values values = {0};
    add_results(l, &values, &operands[0], result_type, &form);
    unsigned dst_count = values.count;
    add_value(l, &values, handle_source(l, items++));
    if (form.has_sampler)
        add_value(l, &values, handle_source(l, items++));
    add_coordinates(l, &values, items, geometry, form.whole_coordinates ? TYPE_S32 : TYPE_F32);
    add_options(l, &values, operands + 2, operands + l->instruction->operand_count, &form);
    check_form(l, form, coordinate_type);
    if (l->failed)
        return;
    Op *op =
        guarded(l, emit(l, exec_lookup, UNIT_MEMORY, values.values, dst_count, values.count - dst_count));
    op->insn.variant = form.variant;
    op->insn.flags |= INSN_TEXTURE;
    op->invariant = true;
}

void lower_texture(Lowering *l)
{
    LookupForm form = {0};
    int choice = take_choice(l, "base|level|grad");
    form.level_choice = choice < 0 ? LEVEL_BASE : choice;
    lower_lookup(l, form);
}

void lower_gather(Lowering *l)
{
    LookupForm form = {0};
    int channel = take_choice(l, "r|g|b|a");
    if (channel < 0)
        invalid(l, "it needs a channel, such as .r");
    form.gathers = true;
    form.channel = channel;
    lower_lookup(l, form);
}
