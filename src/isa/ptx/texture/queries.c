/* txq, suq and istypep. */
#include "exec/warp.h"
#include "isa/ptx/texture/operands.h"

#define QUERY_WORDS                                                                                          \
    "width|height|depth|channel_data_type|channel_order|array_size|memory_layout|normalized_coords|"         \
    "num_mipmap_levels|num_samples|force_unnormalized_coords|filter_mode|addr_mode_0|addr_mode_1|addr_mode_" \
    "2"

typedef enum {
    QUERY_WIDTH,
    QUERY_HEIGHT,
    QUERY_DEPTH,
    QUERY_DATA_TYPE,
    QUERY_ORDER,
    QUERY_LAYERS,
    QUERY_IS_LINEAR, /* the last of a surface's, and not a texture's */
    QUERY_NORMALIZED,
    QUERY_LEVELS,
    QUERY_SAMPLES,
    QUERY_FORCES_UNNORMALIZED, /* the first of a sampler's */
    QUERY_FILTER,
    QUERY_ADDRESS_MODE,
} Query;

/* Only OpenCL gives these numbers. Each kind's are in order of size. */
static uint32_t data_type_of(TexelFormat format)
{
    static const uint32_t of_one_byte[] = {[CHANNEL_SNORM] = 0x10d0,
                                           [CHANNEL_UNORM] = 0x10d2,
                                           [CHANNEL_SIGNED] = 0x10d7,
                                           [CHANNEL_UNSIGNED] = 0x10da,
                                           [CHANNEL_FLOAT] = 0x10dd - 1};
    return of_one_byte[format.kind] + format.channel_bytes / 2;
}

static uint32_t order_of(TexelFormat format)
{
    enum { ORDER_R = 0x10b0, ORDER_RG = 0x10b2, ORDER_RGBA = 0x10b5 };
    return format.channels == 4 ? ORDER_RGBA : format.channels == 2 ? ORDER_RG : ORDER_R;
}

static uint32_t answer(const Descriptor *descriptor, Query query, uint32_t level)
{
    const TexelImage *image = &descriptor->image;
    const Sampler *sampler = &descriptor->sampler;
    switch (query) {
    case QUERY_WIDTH:
    case QUERY_HEIGHT:
    case QUERY_DEPTH: return level < image_level_count(image) ? image_level(image, level).size[query] : 0;
    case QUERY_DATA_TYPE: return data_type_of(image->format);
    case QUERY_ORDER: return order_of(image->format);
    case QUERY_LAYERS: return image->shape.layers;
    case QUERY_IS_LINEAR: return image->row_pitch != 0;
    case QUERY_NORMALIZED: return sampler->normalized_coordinates;
    case QUERY_LEVELS: return image->shape.levels;
    case QUERY_SAMPLES: return 0;
    case QUERY_FORCES_UNNORMALIZED: return sampler->forces_unnormalized;
    case QUERY_FILTER: return sampler->linear;
    default: return sampler->address_mode[query - QUERY_ADDRESS_MODE];
    }
}

/* The sources are the handle and the level. */
static void run_query(Exec *x, const Insn *in, DescriptorKind kind)
{
    Query query = in->variant;
    x->texels.count = 0;
    x->texels.steps = x->texels.texel_bytes = 1;
    FOR_EACH_LANE(lane, x->mask) {
        const Descriptor *descriptor =
            query >= QUERY_FORCES_UNNORMALIZED
                ? descriptor_find(x->launch->memory, handles_of(x, in->src[0])[lane], DESCRIPTOR_SAMPLER)
                : NULL;
        if (!descriptor)
            descriptor = (query <= QUERY_IS_LINEAR ? lane_bound_descriptor : lane_descriptor)(x, in->src[0],
                                                                                              lane, kind);
        if (!descriptor)
            return;
        words_of(x, in->dst[0])[lane] = answer(descriptor, query, words_of(x, in->src[1])[lane]);
    }
}

static void exec_texture_query(Exec *x, const Insn *in) { run_query(x, in, DESCRIPTOR_TEXTURE); }
static void exec_surface_query(Exec *x, const Insn *in) { run_query(x, in, DESCRIPTOR_SURFACE); }

static void lower_query(Lowering *l, bool of_surface)
{
    bool has_level = !of_surface && take(l, "level");
    int query = take_choice(l, QUERY_WORDS);
    if (query < 0 || (of_surface ? query > QUERY_IS_LINEAR : query == QUERY_IS_LINEAR) ||
        (has_level && query > QUERY_DEPTH) || !take(l, "b32"))
        invalid(l, "there is no such query");
    const PtxOperand *operands = expect_operands(l, 2 + has_level, 2 + has_level);
    const PtxOperand *handle = operands ? expect_items(l, &operands[1], 1, 1) : NULL;
    if (!handle)
        return;
    Value values[3];
    values[0] = destination(l, &operands[0], TYPE_B32);
    values[1] = handle_source(l, handle);
    values[2] = has_level ? source(l, &operands[2], TYPE_S32) : literal(l, WIDTH_NARROW, 0);
    Op *op =
        guarded(l, emit(l, of_surface ? exec_surface_query : exec_texture_query, UNIT_MEMORY, values, 1, 2));
    op->insn.variant = (uint32_t)query;
    op->insn.flags |= INSN_TEXTURE;
    op->invariant = true;
}

void lower_texture_query(Lowering *l) { lower_query(l, false); }
void lower_surface_query(Lowering *l) { lower_query(l, true); }

static void exec_is_reference(Exec *x, const Insn *in)
{
    FOR_EACH_LANE(lane, x->mask)
        words_of(x, in->dst[0])[lane] =
            descriptor_find(x->launch->memory, handles_of(x, in->src[0])[lane], in->variant) != NULL;
}

void lower_is_reference(Lowering *l)
{
    int kind = take_choice(l, "texref|samplerref|surfref"); /* in DescriptorKind's order */
    if (kind < 0)
        invalid(l, "it needs .texref, .samplerref or .surfref");
    const PtxOperand *operands = expect_operands(l, 2, 2);
    if (!operands)
        return;
    Value handle = handle_source(l, &operands[1]), result = destination(l, &operands[0], TYPE_PRED);
    guarded(l, emit(l, exec_is_reference, UNIT_INT, (Value[]){result, handle}, 1, 1))->insn.variant =
        (uint32_t)kind;
}
