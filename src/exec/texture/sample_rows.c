/* Each step is a loop over the active lanes, packed together, with its choices made outside the loop. */
#include "exec/texture/footprint.h"

typedef struct {
    unsigned count;
    uint8_t lane[MAX_LANES];
    int32_t fraction[3][MAX_LANES];
    int64_t offset[3][2][MAX_LANES]; /* of the lower and the upper texel on each axis */
} Footprints;

/* Fails if a position does not fit in 32 bits. */
static bool find_positions(const Texture *texture, const uint32_t *coordinates, unsigned count, unsigned axis,
                           int32_t *restrict index, int32_t *restrict fraction)
{
    bool linear = texture->sampler.linear;
    float scale = texture->sampler.normalized_coordinates ? (float)texture->levels[0].size[axis] : 1;
    int fit = texture->sampler.address_mode[axis] != ADDRESS_HALF_BORDER && scale < 0x1p22F;
    for (unsigned i = 0; i < count; i++)
        fit &= fabsf(f32_from_bits(coordinates[i]) * scale) < 0x1p22F;
    if (!fit)
        return false;
    double steps = (double)scale * WEIGHT_ONE, rounding = linear ? 0.5 : 0;
    int32_t origin = linear ? WEIGHT_ONE / 2 : 0;
    for (unsigned i = 0; i < count; i++) {
        double exact = f32_from_bits(coordinates[i]) * steps + rounding, cut = (int32_t)exact;
        int32_t place = (int32_t)(cut > exact ? cut - 1 : cut) - origin;
        index[i] = place >> WEIGHT_BITS;
        fraction[i] = place & (WEIGHT_ONE - 1);
    }
    return true;
}

ALWAYS_INLINE bool place_on_axis(const Texture *texture, const RowLookup *lookup, unsigned axis,
                                 unsigned sides, Footprints *restrict footprints)
{
    const ImageLevel *level = &texture->levels[0];
    unsigned count = footprints->count;
    uint32_t packed[MAX_LANES];
    const uint32_t *coordinates = lookup->at[axis];
    if (count < lookup->lanes) {
        for (unsigned i = 0; i < count; i++)
            packed[i] = coordinates[footprints->lane[i]];
        coordinates = packed;
    }
    int32_t found[MAX_LANES];
    const int32_t *index = lookup->whole_coordinates ? (const int32_t *)coordinates : found;
    if (!lookup->whole_coordinates &&
        !find_positions(texture, coordinates, count, axis, found, footprints->fraction[axis]))
        return false;
    for (unsigned side = 0; side < sides; side++) {
        int64_t *restrict offset = footprints->offset[axis][side];
        int outside = 0;
        for (unsigned i = 0; i < count; i++) {
            outside |= (uint32_t)index[i] + side >= level->size[axis];
            offset[i] = axis_offset(texture, level, axis, (uint32_t)index[i] + side);
        }
        if (outside && lookup->whole_coordinates)
            return false;
        for (unsigned i = 0; outside && i < count; i++)
            offset[i] = address_texel(texture, level, axis, (int64_t)index[i] + side);
    }
    return true;
}

/* A corner has a bit for each axis. Lists its texels as read, and gives 0 for those of the border. */
static void find_texels(const Texture *texture, const RowLookup *lookup, const Footprints *footprints,
                        unsigned corner, Address *restrict addresses)
{
    const ImageLevel *level = &texture->levels[0];
    unsigned count = footprints->count, layers = texture->image->shape.layers;
    int64_t offset[MAX_LANES];
    memcpy(offset, footprints->offset[0][corner & 1], count * sizeof *offset);
    for (unsigned axis = 1; axis < lookup->dimensions; axis++)
        for (unsigned i = 0; i < count; i++)
            offset[i] += footprints->offset[axis][corner >> axis & 1][i];
    for (unsigned i = 0; lookup->layers && layers && i < count; i++)
        offset[i] += (int64_t)(min_u64(lookup->layers[footprints->lane[i]], layers - 1) * level->slice_pitch);

    Texels *texels = texture->texels;
    unsigned listed = texels->count;
    Address base = level->base, model_base = base + texture->model_offset;
    for (unsigned i = 0; i < count; i++) {
        addresses[i] = offset[i] < 0 ? 0 : base + (uint64_t)offset[i];
        if (offset[i] >= 0 && listed < COUNT_OF(texels->address))
            texels->address[listed++] = model_base + (uint64_t)offset[i];
    }
    texels->count = listed;
}

ALWAYS_INLINE void read_as(TexelFormat format, uint32_t border, const Address *addresses, unsigned count,
                           unsigned channel, uint32_t *restrict values)
{
    for (unsigned i = 0; i < count; i++)
        values[i] =
            addresses[i]
                ? channel_decode(format, host_pointer(addresses[i] + (Address)channel * format.channel_bytes))
                : border;
}

/* Gives the usual formats loops of their own. */
static void read_channel(const Texture *texture, const Address *addresses, unsigned count, unsigned channel,
                         uint32_t *values)
{
    TexelFormat format = texture->format;
    uint32_t border = texture->border.bits[channel];
    if (format.channel_bytes == 4)
        read_as((TexelFormat){.channel_bytes = 4}, border, addresses, count, channel, values);
    else if (format.channel_bytes == 1 && format.kind == CHANNEL_UNORM)
        read_as((TexelFormat){.kind = CHANNEL_UNORM, .channel_bytes = 1}, border, addresses, count, channel,
                values);
    else
        read_as(format, border, addresses, count, channel, values);
}

static void filter_rows(const Texture *texture, const RowLookup *lookup, const Footprints *footprints,
                        uint32_t results[4][MAX_LANES])
{
    unsigned count = footprints->count, channels = texture->format.channels;
    double sums[4][MAX_LANES];
    for (unsigned channel = 0; channel < channels; channel++)
        memset(sums[channel], 0, count * sizeof(double));
    for (unsigned corner = 0; corner < 1U << lookup->dimensions; corner++) {
        Address addresses[MAX_LANES];
        float weights[MAX_LANES]; /* exact, with at most 24 bits */
        find_texels(texture, lookup, footprints, corner, addresses);
        for (unsigned i = 0; i < count; i++)
            weights[i] = 1;
        for (unsigned axis = 0; axis < lookup->dimensions; axis++) {
            const int32_t *fraction = footprints->fraction[axis];
            for (unsigned i = 0; i < count; i++)
                weights[i] *=
                    (float)(corner >> axis & 1 ? fraction[i] : WEIGHT_ONE - fraction[i]) / WEIGHT_ONE;
        }
        for (unsigned channel = 0; channel < channels; channel++) {
            uint32_t values[MAX_LANES];
            read_channel(texture, addresses, count, channel, values);
            for (unsigned i = 0; i < count; i++)
                sums[channel][i] +=
                    (double)weights[i] * f32_from_bits(values[i] & all_ones_if(weights[i] != 0));
        }
    }
    for (unsigned channel = 0; channel < channels; channel++)
        for (unsigned i = 0; i < count; i++)
            results[channel][i] = result_bits(sums[channel][i]);
}

bool texture_sample_rows(const Texture *texture, const RowLookup *lookup)
{
    if (texture->sampler.srgb || texture->image->shape.cube)
        return false;
    Footprints footprints;
    unsigned count = 0, sides = texture->sampler.linear && !lookup->whole_coordinates ? 2 : 1;
    FOR_EACH_LANE(lane, lookup->mask)
        footprints.lane[count++] = (uint8_t)lane;
    footprints.count = count;
    if (!place_on_axis(texture, lookup, 0, sides, &footprints) ||
        (lookup->dimensions > 1 && !place_on_axis(texture, lookup, 1, sides, &footprints)) ||
        (lookup->dimensions > 2 && !place_on_axis(texture, lookup, 2, sides, &footprints)))
        return false;

    uint32_t results[4][MAX_LANES];
    if (sides == 2) {
        filter_rows(texture, lookup, &footprints, results);
        count_steps(texture, lookup->dimensions, 1);
    } else {
        Address addresses[MAX_LANES];
        find_texels(texture, lookup, &footprints, 0, addresses);
        for (unsigned channel = 0; channel < texture->format.channels; channel++)
            read_channel(texture, addresses, count, channel, results[channel]);
    }
    Colour missing = blank(texture);
    for (unsigned channel = 0; channel < 4; channel++) {
        for (unsigned i = 0; channel >= texture->format.channels && i < count; i++)
            results[channel][i] = missing.bits[channel];
        if (count == lookup->lanes)
            memcpy(lookup->results[channel], results[channel], count * sizeof(uint32_t));
        else
            for (unsigned i = 0; i < count; i++)
                lookup->results[channel][footprints.lane[i]] = results[channel][i];
    }
    return true;
}
