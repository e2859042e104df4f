/* The rules that sampling one lane and sampling a row of lanes share. */
#pragma once

#include "exec/texture/sample.h"

enum { WEIGHT_BITS = 8, WEIGHT_ONE = 1 << WEIGHT_BITS };
enum { CANONICAL_NAN = 0x7fffffff };

/* The offset of a texel that is not in the image. Any sum with it is negative. */
#define BORDER (INT64_MIN / 4)

/* The channels that a format lacks are 0, and 1 for alpha. */
ALWAYS_INLINE Colour blank(const Texture *texture)
{
    return (Colour){.bits = {0, 0, 0, format_is_integer(texture->format) ? 1 : f32_bits(1)}};
}

/* The part of a texel's offset that is due to one axis. */
ALWAYS_INLINE int64_t axis_offset(const Texture *texture, const ImageLevel *level, unsigned axis,
                                  uint64_t index)
{
    return (int64_t)(axis == 0   ? tiled_column(index * texel_bytes(texture->format), level->tile_shift)
                     : axis == 1 ? tiled_row(index, level->row_pitch, level->tile_shift)
                                 : index * level->slice_pitch);
}

static inline int64_t modulo(int64_t value, int64_t period)
{
    return value % period + (value % period < 0 ? period : 0);
}

ALWAYS_INLINE int64_t address_texel(const Texture *texture, const ImageLevel *level, unsigned axis,
                                    int64_t index)
{
    int64_t size = level->size[axis];
    if (UNLIKELY(index < 0 || index >= size)) {
        switch (texture->sampler.address_mode[axis]) {
        case ADDRESS_WRAP: index = modulo(index, size); break;
        case ADDRESS_MIRROR:
            index = modulo(index, 2 * size);
            index = index < size ? index : 2 * size - 1 - index;
            break;
        case ADDRESS_CLAMP: index = index < 0 ? 0 : size - 1; break;
        default: return BORDER;
        }
    }
    return axis_offset(texture, level, axis, (uint64_t)index);
}

ALWAYS_INLINE uint32_t result_bits(double value)
{
    return isnan(value) ? CANONICAL_NAN : f32_bits((float)value);
}

/* `filters` is how many times a lane is filtered. */
static inline void count_steps(const Texture *texture, unsigned axes, unsigned filters)
{
    unsigned steps = texture->sampler.linear && axes == 3 ? 2 * filters : filters;
    texture->texels->steps = (unsigned)max_u64(texture->texels->steps, steps);
}
