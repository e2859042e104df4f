/* MIMG with a sampler: turns the descriptors and each lane's address into a lookup of exec/texture. */
#include "exec/texture/footprint.h"
#include "isa/gcn/memory/image.h"

typedef struct {
    const ImagePlan *plan;
    ImageView view;
    Sampler sampler;
    Texture texture;
    bool mirrors_once[3];
    bool rounds;                                     /* a point sample's place, before it picks a texel */
    uint32_t address[MAX_ADDRESS_WORDS][WAVE_LANES]; /* a copy, since results may overwrite it */
} Sampling;

static int32_t signed_bits(uint32_t value, unsigned width)
{
    return (int32_t)(value << (32 - width)) >> (32 - width);
}

static void read_border(const uint32_t *words, Format format, bool is_integer, Sampler *sampler)
{
    unsigned border = get_bits(words, sampler_border),
             alpha = bits_of(format.picks, 3 * PICK_BITS, PICK_BITS);
    for (unsigned channel = 0; channel < 4; channel++)
        if (border == BORDER_WHITE || (border == BORDER_BLACK && alpha == PICK_X + channel))
            sampler->border[channel] = is_integer ? 1 : F32_ONE;
}

static void read_sampler(const uint32_t *words, Sampling *sampling)
{
    static const uint8_t modes[] = {[CLAMP_WRAP] = ADDRESS_WRAP,
                                    [CLAMP_MIRROR] = ADDRESS_MIRROR,
                                    [CLAMP_LAST_TEXEL] = ADDRESS_CLAMP,
                                    [CLAMP_HALF_BORDER] = ADDRESS_HALF_BORDER,
                                    [CLAMP_BORDER] = ADDRESS_BORDER};
    Sampler *sampler = &sampling->sampler;
    *sampler = (Sampler){
        .linear = get_bits(words, sampler_magnifies_linearly),
        .linear_between_levels = get_bits(words, sampler_level_filter) == LEVEL_FILTER_LINEAR,
        .normalized_coordinates = !get_bits(words, sampler_unnormalized) && !sampling->plan->is_unnormalized,
        .srgb = sampling->view.format.number == NUMBER_SRGB,
        .max_anisotropy = (uint8_t)bit(get_bits(words, sampler_anisotropy)),
        .level_bias =
            (float)signed_bits(get_bits(words, sampler_level_bias), sampler_level_bias.width) / LEVEL_ONE,
        .min_level = (float)get_bits(words, sampler_min_level) / LEVEL_ONE,
        .max_level = (float)get_bits(words, sampler_max_level) / LEVEL_ONE,
    };
    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned clamp = get_bits(words, sampler_clamps[axis]);
        sampling->mirrors_once[axis] = clamp > CLAMP_MIRROR && clamp % 2;
        sampler->address_mode[axis] = modes[clamp - sampling->mirrors_once[axis]];
    }
    read_border(words, sampling->view.format, format_is_integer(sampling->view.texels.format), sampler);
    sampling->rounds = !get_bits(words, sampler_truncates);
    if (get_bits(words, sampler_level_filter) == LEVEL_FILTER_NONE || !sampler->normalized_coordinates)
        sampling->view.texels.shape.levels = 1;
}

static bool open_sampling(Exec *x, Sampling *sampling)
{
    const ImagePlan *plan = sampling->plan;
    const uint32_t *words = scalar_words(x, plan->plan.scalar);
    ImageView *view = &sampling->view;
    if (!image_view_open(x, plan, view))
        return false;
    if (!format_as_texel(view->format, &view->texels.format)) {
        format_fault(x, view->format);
        return false;
    }
    if (get_bits(words, sampler_border) == BORDER_FROM_TABLE ||
        (plan->traits & IMAGE_COMPARE && get_bits(words, sampler_comparison) != COMPARE_LESS_OR_EQUAL)) {
        warp_fault(
            x, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(x->mask),
            "a sampler's border from a table, or comparison other than less-or-equal, is not supported");
        return false;
    }
    read_sampler(words, sampling);
    if (!texture_open(&sampling->texture, &view->texels, &sampling->sampler, false, x->launch->memory,
                      &x->texels)) {
        warp_fault(x, FAULT_ILLEGAL_ADDRESS, lowest_bit(x->mask),
                   "illegal address: the image at 0x%llx is in no allocation",
                   (unsigned long long)view->texels.level_base[0]);
        return false;
    }
    memcpy(sampling->address, operand_lanes(x, plan->plan.address),
           min_u64(plan->address_words, MAX_ADDRESS_WORDS) * ROW_BYTES);
    return true;
}

/* Reads a lane's address a word at a time, or half of one. */
typedef struct {
    const Sampling *sampling;
    unsigned lane, word, half;
} Cursor;

static uint32_t word_of(const Cursor *cursor, unsigned lane)
{
    return cursor->word < cursor->sampling->plan->address_words
               ? cursor->sampling->address[cursor->word][lane]
               : 0;
}

static uint32_t next_word(Cursor *cursor)
{
    uint32_t word = word_of(cursor, cursor->lane);
    cursor->word++;
    return word;
}

static float float_of(const Cursor *cursor, unsigned lane)
{
    uint32_t word = word_of(cursor, lane);
    return cursor->sampling->plan->has_narrow_address
               ? narrow_to_f32(bits_of(word, 16 * cursor->half, 16), FORMAT_F16)
               : f32_from_bits(word);
}

static float next_float(Cursor *cursor)
{
    float value = float_of(cursor, cursor->lane);
    cursor->half ^= cursor->sampling->plan->has_narrow_address;
    cursor->word += !cursor->half;
    return value;
}

/* The bias, and the derivatives along each side, share no word with what follows. */
static void end_word(Cursor *cursor)
{
    cursor->word += cursor->half;
    cursor->half = 0;
}

/* Four lanes are a square of pixels, and their differences stand in for derivatives that are not given. */
static void take_coordinates(Cursor *cursor, Lookup *lookup)
{
    const Sampling *sampling = cursor->sampling;
    const Texture *texture = &sampling->texture;
    bool is_point = !texture->sampler.linear && !(sampling->plan->traits & IMAGE_GATHER);
    for (unsigned axis = 0; axis < lookup->dimensions; axis++) {
        for (unsigned side = 0; side < 2 && !(sampling->plan->traits & IMAGE_DERIVATIVES); side++)
            lookup->gradients[side][axis] =
                float_of(cursor, cursor->lane | 1U << side) - float_of(cursor, cursor->lane & ~(1U << side));
        /* A cube's face runs from 1 to 2. */
        double at = (double)next_float(cursor) - (sampling->view.type == IMAGE_CUBE);
        double texel = texture->sampler.normalized_coordinates ? 1.0 / texture->levels[0].size[axis] : 1;
        lookup->at[axis] = (sampling->mirrors_once[axis] ? fabs(at) : at) +
                           (is_point && sampling->rounds ? texel / WEIGHT_ONE / 2 : 0);
    }
    if (!sampling->view.has_layer)
        return;
    /* Each layer of an array of cubes takes eight numbers. */
    uint32_t layer = texel_saturate(next_float(cursor), 0, UINT16_MAX);
    lookup->layer = sampling->view.type == IMAGE_CUBE ? layer / 8 * CUBE_FACES + layer % 8 : layer;
}

static Lookup take_lookup(Sampling *sampling, unsigned lane)
{
    uint32_t traits = sampling->plan->traits;
    Sampler *sampler = &sampling->texture.sampler;
    Cursor cursor = {.sampling = sampling, .lane = lane};
    Lookup lookup = {.dimensions = sampling->view.dimensions, .compares = traits & IMAGE_COMPARE};
    if (traits & IMAGE_OFFSET) {
        uint32_t offsets = next_word(&cursor);
        for (unsigned axis = 0; axis < lookup.dimensions; axis++)
            lookup.offset[axis] = signed_bits(offsets >> 8 * axis, 6);
    }
    if (traits & IMAGE_BIAS)
        sampler->level_bias = sampling->sampler.level_bias + next_float(&cursor);
    end_word(&cursor);
    if (traits & IMAGE_COMPARE)
        lookup.reference = f32_from_bits(next_word(&cursor));
    for (unsigned side = 0; side < 2 && traits & IMAGE_DERIVATIVES; side++) {
        for (unsigned axis = 0; axis < lookup.dimensions; axis++)
            lookup.gradients[side][axis] = next_float(&cursor);
        end_word(&cursor);
    }
    take_coordinates(&cursor, &lookup);
    if (traits & IMAGE_LOD)
        lookup.level = next_float(&cursor);
    if (traits & IMAGE_CLAMP)
        sampler->min_level = f32_maximum(sampling->sampler.min_level, next_float(&cursor));
    lookup.level_choice = sampling->texture.level_count == 1      ? LEVEL_BASE
                          : traits & (IMAGE_LOD | IMAGE_LOD_ZERO) ? LEVEL_GIVEN
                                                                  : LEVEL_FROM_GRADIENTS;
    return lookup;
}

static Colour gather(const Sampling *sampling, const Lookup *lookup)
{
    Format format = sampling->view.format;
    unsigned pick = bits_of(format.picks, PICK_BITS * sampling->plan->channel, PICK_BITS);
    if (pick >= PICK_X)
        return texture_gather(&sampling->texture, lookup, pick - PICK_X);
    uint32_t constant = format_pick(format, &(Colour){0}).bits[sampling->plan->channel];
    return (Colour){.bits = {constant, constant, constant, constant}};
}

void exec_image_sample(Exec *x, const Insn *in)
{
    Sampling sampling;
    const ImagePlan *plan = sampling.plan = in->memory.details;
    x->texels.count = x->texels.steps = x->texels.texel_bytes = 0;
    if (!open_sampling(x, &sampling))
        return;
    if (plan->traits & IMAGE_GATHER && (sampling.view.dimensions != 2 || sampling.texture.level_count > 1)) {
        warp_fault(x, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(x->mask),
                   "a gather needs an image of two dimensions and one level");
        return;
    }
    FOR_EACH_LANE(lane, x->mask) {
        Lookup lookup = take_lookup(&sampling, lane);
        Colour result;
        if (plan->traits & IMAGE_GATHER) {
            result = gather(&sampling, &lookup);
        } else {
            Colour channels = texture_sample(&sampling.texture, &lookup);
            result = format_pick(sampling.view.format, &channels);
        }
        conversion_receive(&plan->conversion, sampling.view.format, x->pools[POOL_REGISTERS], lane, &result);
    }
}
