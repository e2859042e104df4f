#include "exec/texture/sample.h"

#include "exec/texture/cube.h"
#include "exec/texture/footprint.h"

#include <math.h>

/* A NaN counts as 0. */
ALWAYS_INLINE double clamp(double value, double least, double most)
{
    value = isnan(value) ? 0 : value;
    return value < least ? least : value > most ? most : value;
}

ALWAYS_INLINE int64_t round_down(double value)
{
    value = LIKELY(fabs(value) < 0x1p60) ? value : clamp(value, -0x1p60, 0x1p60);
    int64_t whole = (int64_t)value;
    return whole - ((double)whole > value);
}

static void settle_reads(Texture *texture)
{
    Sampler *sampler = &texture->sampler;
    TexelFormat *format = &texture->format;
    if (sampler->normalized_reads && format_is_integer(*format) && format->channel_bytes < 4)
        format->kind = format->kind == CHANNEL_SIGNED ? CHANNEL_SNORM : CHANNEL_UNORM;
    sampler->srgb &= format->kind == CHANNEL_UNORM && format->channel_bytes == 1;
    sampler->linear &= !format_is_integer(*format);
    sampler->linear_between_levels &= !format_is_integer(*format);
    memcpy(texture->border.bits, sampler->border, sizeof sampler->border);
    if (format->kind == CHANNEL_UNORM || format->kind == CHANNEL_SNORM)
        for (unsigned channel = 0; channel < format->channels; channel++)
            texture->border.real[channel] =
                (float)clamp(texture->border.real[channel], format->kind == CHANNEL_SNORM ? -1 : 0, 1);
}

static void settle_addressing(Sampler *sampler, const ImageShape *shape)
{
    sampler->normalized_coordinates |= shape->cube || shape->levels > 1;
    sampler->seamless &= shape->cube;
    for (unsigned axis = 0; axis < 3; axis++)
        if (sampler->seamless ||
            (!sampler->normalized_coordinates && sampler->address_mode[axis] <= ADDRESS_MIRROR))
            sampler->address_mode[axis] = ADDRESS_CLAMP;
}

bool texture_open(Texture *texture, const TexelImage *image, const Sampler *sampler, bool base_only,
                  const AddressSpace *memory, Texels *texels)
{
    texture->image = image;
    texture->sampler = *sampler;
    texture->format = image->format;
    texture->texels = texels;
    texture->level_count = base_only ? 1 : image_level_count(image);
    settle_reads(texture);
    settle_addressing(&texture->sampler, &image->shape);
    for (unsigned level = 0; level < texture->level_count; level++) {
        texture->levels[level] = image_level(image, level);
        const Region *region = image_level_region(image, &texture->levels[level], memory);
        if (!region)
            return false;
        texture->model_offset = region->model_base - region->base;
    }
    texels->texel_bytes = texel_bytes(image->format);
    return true;
}

/* Reading texels. */

ALWAYS_INLINE void read_texel(const Texture *texture, const Lookup *lookup, Address slice, int64_t offset,
                              Colour *colour)
{
    Texels *texels = texture->texels;
    if (UNLIKELY(offset < 0)) {
        memcpy(colour, &texture->border, texture->format.channels * sizeof(float));
    } else {
        Address address = slice + (uint64_t)offset;
        if (texels->count < COUNT_OF(texels->address))
            texels->address[texels->count++] = address + texture->model_offset;
        texel_decode(texture->format, texture->sampler.srgb, host_pointer(address), colour);
    }
    if (UNLIKELY(lookup->compares))
        colour->real[0] = lookup->reference <= colour->real[0] ? 1 : 0;
}

/* Where a layer's face starts. The layer is clamped, and an image that is not a cube map has only one face.
 */
ALWAYS_INLINE Address slice_base(const Texture *texture, const ImageLevel *level, const Lookup *lookup,
                                 unsigned face)
{
    const ImageShape *shape = &texture->image->shape;
    uint64_t layer = shape->layers ? min_u64(lookup->layer, shape->layers - 1) : 0;
    return level->base + (shape->cube ? layer * CUBE_FACES + face : layer) * level->slice_pitch;
}

/* Addressing. */

/* A coordinate in texels, as a fixed-point number. For a linear filter it counts from the first texel's
 * centre. */
ALWAYS_INLINE int64_t position(const Texture *texture, const ImageLevel *level, const Lookup *lookup,
                               const double *at, unsigned axis, bool linear)
{
    double size = level->size[axis];
    double texels =
        (texture->sampler.normalized_coordinates ? at[axis] * size : at[axis]) + lookup->offset[axis];
    if (UNLIKELY(texture->sampler.address_mode[axis] == ADDRESS_HALF_BORDER))
        texels = clamp(texels, 0, linear ? size : size - 1);
    return linear ? round_down(texels * WEIGHT_ONE + 0.5) - WEIGHT_ONE / 2 : round_down(texels * WEIGHT_ONE);
}

/* Filtering. The texels of a footprint are numbered with a bit for each axis. */

static void read_across_seams(const Texture *texture, const ImageLevel *level, const Lookup *lookup,
                              unsigned face, const int64_t first[2], Colour *footprint)
{
    Colour *missing = NULL, sum = {0};
    for (unsigned corner = 0; corner < 4; corner++) {
        int64_t texel[2] = {first[0] + corner % 2, first[1] + corner / 2};
        unsigned outside = ((uint64_t)texel[0] >= level->size[0]) + ((uint64_t)texel[1] >= level->size[0]);
        if (outside == 2) {
            missing = &footprint[corner];
            continue;
        }
        unsigned its_face = outside ? cube_cross_edge(face, level->size[0], texel) : face;
        read_texel(texture, lookup, slice_base(texture, level, lookup, its_face),
                   address_texel(texture, level, 0, texel[0]) + address_texel(texture, level, 1, texel[1]),
                   &footprint[corner]);
        for (unsigned channel = 0; channel < texture->format.channels; channel++)
            sum.real[channel] += footprint[corner].real[channel];
    }
    /* Only three texels meet at a cube's corner. */
    for (unsigned channel = 0; missing && channel < texture->format.channels; channel++)
        missing->real[channel] = sum.real[channel] / 3;
}

ALWAYS_INLINE void read_footprint(const Texture *texture, const ImageLevel *level, const Lookup *lookup,
                                  const double *at, unsigned face, unsigned axes, Colour *footprint,
                                  unsigned *fractions)
{
    int64_t first[3] = {0}, offsets[3][2] = {{0}};
#pragma GCC unroll 3
    for (unsigned axis = 0; axis < axes; axis++) {
        int64_t place = position(texture, level, lookup, at, axis, true);
        first[axis] = place >> WEIGHT_BITS;
        fractions[axis] = place & (WEIGHT_ONE - 1);
        offsets[axis][0] = address_texel(texture, level, axis, first[axis]);
        offsets[axis][1] = address_texel(texture, level, axis, first[axis] + 1);
    }
    if (axes == 2 && UNLIKELY(lookup->cube && texture->sampler.seamless)) {
        read_across_seams(texture, level, lookup, face, first, footprint);
        return;
    }
    Address slice = slice_base(texture, level, lookup, face);
#pragma GCC unroll 4
    for (unsigned corner = 0; corner < 1U << axes; corner++)
        read_texel(texture, lookup, slice,
                   offsets[0][corner & 1] + offsets[1][corner >> 1 & 1] + offsets[2][corner >> 2],
                   &footprint[corner]);
}

ALWAYS_INLINE Colour filter(const Texture *texture, const ImageLevel *level, const Lookup *lookup,
                            const double *at, unsigned face, unsigned axes)
{
    Colour result = blank(texture);
    if (!texture->sampler.linear) {
        int64_t offset = 0;
#pragma GCC unroll 3
        for (unsigned axis = 0; axis < axes; axis++)
            offset += address_texel(texture, level, axis,
                                    position(texture, level, lookup, at, axis, false) >> WEIGHT_BITS);
        read_texel(texture, lookup, slice_base(texture, level, lookup, face), offset, &result);
        return result;
    }
    Colour footprint[8];
    unsigned fractions[3];
    read_footprint(texture, level, lookup, at, face, axes, footprint, fractions);
    for (unsigned channel = 0; channel < texture->format.channels; channel++) {
        double sum = 0;
#pragma GCC unroll 8
        for (unsigned corner = 0; corner < 1U << axes; corner++) {
            unsigned weight = 1;
            for (unsigned axis = 0; axis < axes; axis++)
                weight *= corner >> axis & 1 ? fractions[axis] : WEIGHT_ONE - fractions[axis];
            if (weight) /* an infinite neighbour that has no weight leaves no NaN */
                sum += (double)weight * footprint[corner].real[channel];
        }
        result.bits[channel] = result_bits(sum / (double)bit(WEIGHT_BITS * axes));
    }
    return result;
}

static unsigned axes_of(const Lookup *lookup) { return lookup->cube ? 2 : lookup->dimensions; }

static Colour sample_level(const Texture *texture, unsigned level, const Lookup *lookup, const double *at,
                           unsigned face)
{
    switch (axes_of(lookup)) {
    case 1: return filter(texture, &texture->levels[level], lookup, at, face, 1);
    case 2: return filter(texture, &texture->levels[level], lookup, at, face, 2);
    default: return filter(texture, &texture->levels[level], lookup, at, face, 3);
    }
}

/* Choosing levels. */

/* Found a bit at a time, since libm's last bit differs between hosts. */
static double log2_for_level(double value)
{
    if (!(value > 0) || isinf(value))
        return value > 0 ? INFINITY : -INFINITY;
    int exponent;
    double fraction = 2 * frexp(value, &exponent), result = exponent - 1;
    for (unsigned place = 1; place <= WEIGHT_BITS + 4; place++) {
        fraction *= fraction;
        if (fraction >= 2) {
            fraction /= 2;
            result += 1 / (double)bit(place);
        }
    }
    return result;
}

/* An anisotropic filter averages several probes along the longer side of a pixel's footprint. */
typedef struct {
    double level;
    unsigned count;
    double span[3];
} Probes;

static Probes probes_from_gradients(const Texture *texture, const Lookup *lookup)
{
    double sides[2][3], lengths[2];
    memcpy(sides, lookup->gradients, sizeof sides);
    for (unsigned side = 0; side < 2; side++) {
        if (lookup->cube)
            cube_project_change(lookup->at, lookup->gradients[side], sides[side]);
        double square = 0;
        for (unsigned axis = 0; axis < axes_of(lookup); axis++) {
            double texels = sides[side][axis] *
                            (texture->sampler.normalized_coordinates ? texture->levels[0].size[axis] : 1);
            square += texels * texels;
        }
        lengths[side] = sqrt(square);
    }
    unsigned longer = lengths[1] > lengths[0];
    Probes probes = {.count = 1};
    if (texture->sampler.linear && texture->sampler.max_anisotropy > 1 && axes_of(lookup) == 2)
        probes.count = (unsigned)clamp(ceil(lengths[longer] / fmax(lengths[!longer], 1)), 1,
                                       texture->sampler.max_anisotropy);
    probes.level = log2_for_level(lengths[longer] / probes.count);
    memcpy(probes.span, sides[longer], sizeof probes.span);
    return probes;
}

/* The level as a fixed-point number, which is whole unless the sampler filters between levels. */
static unsigned settle_level(const Texture *texture, double level)
{
    const Sampler *sampler = &texture->sampler;
    level = clamp(clamp(level + sampler->level_bias, sampler->min_level, sampler->max_level), 0,
                  texture->level_count - 1);
    return (unsigned)(sampler->linear_between_levels ? round_down(level * WEIGHT_ONE + 0.5)
                                                     : round_down(level + 0.5) * WEIGHT_ONE);
}

static Colour sample_levels(const Texture *texture, const Lookup *lookup, const double *at, unsigned face)
{
    Probes probes = lookup->level_choice == LEVEL_GIVEN ? (Probes){.level = lookup->level, .count = 1}
                                                        : probes_from_gradients(texture, lookup);
    unsigned place = settle_level(texture, probes.level), level = place / WEIGHT_ONE,
             fraction = place % WEIGHT_ONE;
    unsigned levels = fraction ? 2 : 1;
    count_steps(texture, axes_of(lookup), levels * probes.count);
    if (levels * probes.count == 1)
        return sample_level(texture, level, lookup, at, face);
    double sum[4] = {0};
    for (unsigned probe = 0; probe < probes.count; probe++) {
        double moved[3] = {at[0], at[1], at[2]};
        for (unsigned axis = 0; axis < 2 && probes.count > 1; axis++) {
            moved[axis] += probes.span[axis] * ((probe + 0.5) / probes.count - 0.5);
            moved[axis] = lookup->cube ? clamp(moved[axis], 0, 1) : moved[axis];
        }
        for (unsigned upper = 0; upper < levels; upper++) {
            Colour colour = sample_level(texture, level + upper, lookup, moved, face);
            for (unsigned channel = 0; channel < 4; channel++)
                sum[channel] += (double)(upper ? fraction : WEIGHT_ONE - fraction) * colour.real[channel];
        }
    }
    Colour result;
    for (unsigned channel = 0; channel < 4; channel++)
        result.bits[channel] = result_bits(sum[channel] / (WEIGHT_ONE * probes.count));
    return result;
}

/* Gives the coordinates within a face, and returns the face. */
ALWAYS_INLINE unsigned place_of(const Lookup *lookup, double at[3])
{
    for (unsigned axis = 0; axis < 3; axis++)
        at[axis] = lookup->at[axis];
    return lookup->cube ? cube_project(lookup->at, at) : 0;
}

Colour texture_sample(const Texture *texture, const Lookup *lookup)
{
    double at[3];
    unsigned face = place_of(lookup, at);
    if (lookup->level_choice != LEVEL_BASE)
        return sample_levels(texture, lookup, at, face);
    count_steps(texture, axes_of(lookup), 1);
    return sample_level(texture, 0, lookup, at, face);
}

Colour texture_gather(const Texture *texture, const Lookup *lookup, unsigned channel)
{
    double at[3];
    unsigned face = place_of(lookup, at), fractions[2];
    Colour footprint[4] = {blank(texture), blank(texture), blank(texture), blank(texture)};
    read_footprint(texture, &texture->levels[0], lookup, at, face, 2, footprint, fractions);
    channel = lookup->compares ? 0 : channel;
    return (Colour){.bits = {footprint[2].bits[channel], footprint[3].bits[channel],
                             footprint[1].bits[channel], footprint[0].bits[channel]}};
}

Colour texture_fetch(const Texture *texture, const Lookup *lookup)
{
    if (lookup->level < 0 || lookup->level >= texture->level_count)
        return (Colour){0};
    const ImageLevel *level = &texture->levels[(unsigned)lookup->level];
    int64_t offset = 0;
    for (unsigned axis = 0; axis < lookup->dimensions; axis++) {
        int64_t index = (int64_t)lookup->at[axis] + lookup->offset[axis];
        if (index < 0 || index >= level->size[axis])
            return (Colour){0};
        offset += axis_offset(texture, level, axis, (uint64_t)index);
    }
    Colour result = blank(texture);
    read_texel(texture, lookup, slice_base(texture, level, lookup, 0), offset, &result);
    return result;
}
