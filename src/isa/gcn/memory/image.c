/* MIMG without a sampler: loads, stores and atomics at whole coordinates, and the query. Outside the image a
 * load gives zeros and a store does nothing.
 *
 * Images are linear. A mipmap's levels follow each other, each with all its slices and the first one's pitch.
 */
#include "isa/gcn/memory/image.h"

static void describe_texels(const uint32_t *words, Processor processor, ImageView *view)
{
    TexelImage *image = &view->texels;
    bool is_layered = view->type >= IMAGE_CUBE;
    uint32_t depth = get_bits(words, image_depth) + 1, width = get_bits(words, image_width) + 1;
    uint32_t last_layer = processor == GFX803 ? get_bits(words, image_last_layer_gfx803) : depth - 1;
    uint32_t last_level = get_bits(words, image_last_level);
    image->format = (TexelFormat){CHANNEL_UNSIGNED, (uint8_t)format_bytes(view->format), 1};
    image->shape = (ImageShape){
        .width = width,
        .height = view->dimensions > 1 ? get_bits(words, image_height) + 1 : 0,
        .depth = view->dimensions > 2 ? depth : 0,
        .layers = is_layered ? depth : 0,
        .levels = last_level + 1,
    };
    image->row_pitch =
        max_u64(get_bits(words, image_pitch(processor)) + 1, width) * texel_bytes(image->format);
    Address base = ((Address)get_bits(words, image_base_high) << 32 | get_bits(words, image_base_low)) *
                   IMAGE_BASE_ALIGNMENT;
    for (unsigned index = 0; index <= last_level; index++) {
        image->level_base[index] = base;
        ImageLevel level = image_level(image, index);
        base += level.slices * level.slice_pitch;
    }
    uint32_t first_level = (uint32_t)min_u64(get_bits(words, image_first_level), last_level);
    uint32_t first_layer = (uint32_t)min_u64(get_bits(words, image_first_layer), last_layer);
    image_keep_levels(image, first_level, last_level + 1 - first_level);
    if (is_layered)
        image_keep_layers(image, first_layer, last_layer + 1 - first_layer);
}

bool image_view_open(Exec *x, const ImagePlan *plan, ImageView *view)
{
    uint32_t words[8] = {0};
    memcpy(words, scalar_words(x, plan->plan.base), plan->is_short ? sizeof words / 2 : sizeof words);
    view->type = get_bits(words, image_type);
    view->format = (Format){get_bits(words, image_data_format), get_bits(words, image_number_format),
                            get_bits(words, image_picks)};
    unsigned tiling = get_bits(words, image_tiling);
    if (view->type < IMAGE_1D || view->type > IMAGE_2D_ARRAY || tiling != linear_tiling(plan->processor)) {
        warp_fault(
            x, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(x->mask),
            "an image descriptor has type %u and tiling %u, which is not a linear image with one sample",
            view->type, tiling);
        return false;
    }
    if (!format_bytes(view->format)) {
        format_fault(x, view->format);
        return false;
    }
    view->dimensions = view->type == IMAGE_3D                                   ? 3
                       : view->type == IMAGE_1D || view->type == IMAGE_1D_ARRAY ? 1
                                                                                : 2;
    view->has_layer = view->type >= IMAGE_CUBE && plan->is_array;
    describe_texels(words, plan->processor, view);
    return true;
}

/* Leaves the texels' addresses in x->access, and returns the lanes that are inside the image. */
static LaneMask place_lanes(Exec *x, const ImagePlan *plan, const ImageView *view)
{
    const TexelImage *image = &view->texels;
    unsigned coordinates = view->dimensions + view->has_layer;
    ImageLevel level = image_level(image, 0);
    LaneMask inside = 0;
    FOR_EACH_LANE(lane, x->mask) {
        if (plan->traits & IMAGE_MIP) {
            uint32_t index = address_part(x, plan, coordinates, lane);
            if (index >= image->shape.levels)
                continue;
            level = image_level(image, index);
        }
        uint64_t column = address_part(x, plan, 0, lane);
        uint64_t row = view->dimensions > 1 ? address_part(x, plan, 1, lane) : 0;
        uint64_t slice =
            view->dimensions > 2 || view->has_layer ? address_part(x, plan, coordinates - 1, lane) : 0;
        inside |= (LaneMask)(column < level.size[0] && row < level.size[1] && slice < level.slices) << lane;
        x->access.address[lane] = level.base + slice * level.slice_pitch + row * level.row_pitch +
                                  column * texel_bytes(image->format);
    }
    return inside;
}

static void exec_access(Exec *x, const Insn *in)
{
    const ImagePlan *plan = in->memory.details;
    ImageView view;
    if (!image_view_open(x, plan, &view))
        return;
    LaneMask inside = place_lanes(x, plan, &view);
    if (in->flags & INSN_ATOMIC)
        move_inside(x, &plan->plan.move, inside);
    else
        conversion_run(x, &plan->conversion, view.format, inside);
}

static void exec_query(Exec *x, const Insn *in)
{
    const ImagePlan *plan = in->memory.details;
    ImageView view;
    x->texels.count = x->texels.steps = x->texels.texel_bytes = 0;
    if (!image_view_open(x, plan, &view))
        return;
    const ImageShape *shape = &view.texels.shape;
    FOR_EACH_LANE(lane, x->mask) {
        uint32_t index = address_part(x, plan, 0, lane);
        Colour result = {.bits = {0, 0, 0, shape->levels}};
        if (index < shape->levels) {
            ImageLevel level = image_level(&view.texels, index);
            memcpy(result.bits, level.size, sizeof level.size);
            if (shape->layers)
                result.bits[view.dimensions] = shape->layers;
        }
        conversion_receive(&plan->conversion, (Format){.number = NUMBER_UINT}, x->pools[POOL_REGISTERS], lane,
                           &result);
    }
}

/* The mask says how wide an atomic is. */
static bool plan_atomic(Lowering *lowering, const Instruction *instruction, ImagePlan *plan, Insn *in)
{
    Opcode opcode = *instruction->opcode;
    Instruction sized = *instruction;
    unsigned operands = opcode.atomic == ATOMIC_OP_CMPSWAP ? 2 : 1, words = sized.src[0].words / operands;
    if (words < 1 || words > 2 || instruction->image.d16 ||
        instruction->image.dmask != low_bits(words * operands))
        return fail(lowering->error, ERROR_INVALID, "its mask does not suit an atomic");
    if (words == 2)
        opcode.data = opcode.data == TYPE_I32 ? TYPE_I64 : TYPE_U64;
    sized.opcode = &opcode;
    sized.dst[0].words = (uint8_t)words;
    plan_move(lowering, &sized, &sized.src[0], SPACE_GLOBAL, &plan->plan.move);
    in->memory.elements = (uint8_t)words;
    return true;
}

bool lower_image_access(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    const Opcode *opcode = instruction->opcode;
    if (opcode->id == OP_image_gather4h || opcode->id == OP_image_get_lod)
        return fail(lowering->error, ERROR_UNSUPPORTED, "this image instruction is not supported");
    const Field *data = in->flags & (INSN_STORE | INSN_ATOMIC) ? &instruction->src[0] : NULL;
    const Field *address = &instruction->src[data ? 1 : 0];
    bool samples = opcode->traits & IMAGE_SAMPLER;
    if (address[1].kind != FIELD_SGPR || (samples && address[2].kind != FIELD_SGPR))
        return fail(lowering->error, ERROR_INVALID, "its descriptors are not in scalar registers");

    ImagePlan *plan = plan_create(lowering, instruction, in, sizeof *plan);
    unsigned mask = instruction->image.dmask ? instruction->image.dmask : 1;
    plan->processor = lowering->processor;
    plan->traits = opcode->traits;
    plan->address_words = lowering->vgprs - address->number;
    plan->channel = (uint8_t)lowest_bit(mask);
    plan->is_short = instruction->image.r128;
    plan->has_narrow_address = instruction->image.a16;
    plan->is_array = instruction->image.da;
    plan->is_unnormalized = instruction->image.unorm;
    plan->plan.address = lower_field(lowering, address, 0);
    plan->plan.base = lower_field(lowering, address + 1, 0);
    if (samples)
        plan->plan.scalar = lower_field(lowering, address + 2, 0);
    in->exec = samples ? exec_image_sample : opcode->id == OP_image_get_resinfo ? exec_query : exec_access;
    if (in->flags & INSN_ATOMIC)
        return plan_atomic(lowering, instruction, plan, in);
    plan->conversion.components = components_of(
        lowering->processor, opcode->traits & IMAGE_GATHER ? 0xf : mask, instruction->image.d16, false);
    plan->conversion.components.is_raw = opcode->traits & IMAGE_PACKED;
    plan->conversion.components.sign_extends = opcode->traits & IMAGE_SIGNED;
    plan_move(lowering, instruction, data, SPACE_GLOBAL, &plan->conversion.move);
    return true;
}
