#include "exec/texture/image.h"

#include <string.h>

static uint32_t size_at_level(uint32_t size, unsigned level) { return (uint32_t)max_u64(size >> level, 1); }
static unsigned faces_of(const ImageShape *shape) { return shape->cube ? CUBE_FACES : 1; }

ImageLevel image_level(const TexelImage *image, unsigned level)
{
    const ImageShape *shape = &image->shape;
    ImageLevel out = {
        .base = image->level_base[level],
        .size = {size_at_level(shape->width, level), size_at_level(shape->height, level),
                 size_at_level(shape->depth, level)},
        .row_pitch = image->row_pitch,
    };
    out.slices = out.size[2] * (uint32_t)max_u64(shape->layers, 1) * faces_of(shape);
    if (!image->row_pitch) {
        uint64_t bytes = texel_bytes(image->format);
        out.tile_shift = shape->height ? (lowest_bit(LINE_BYTES) - lowest_bit(bytes)) / 2 : 0;
        out.row_pitch = round_up(out.size[0] * bytes, LINE_BYTES >> out.tile_shift);
    }
    out.slice_pitch = round_up(out.size[1], bit(out.tile_shift)) * out.row_pitch;
    return out;
}

const Region *image_level_region(const TexelImage *image, const ImageLevel *level, const AddressSpace *memory)
{
    const Region *region = address_space_find(memory, level->base);
    if (!region || region_holds_array(region) != !image->row_pitch)
        return NULL;
    uint64_t bytes = level->slices * level->slice_pitch;
    if (image->row_pitch) /* its last row need not be padded */
        bytes -= level->row_pitch - (uint64_t)level->size[0] * texel_bytes(image->format);
    return bytes <= region->reach - (level->base - region->base) ? region : NULL;
}

void image_keep_levels(TexelImage *image, unsigned first, unsigned count)
{
    ImageShape *shape = &image->shape;
    memmove(image->level_base, image->level_base + first, count * sizeof(Address));
    shape->width = size_at_level(shape->width, first);
    shape->height = shape->height ? size_at_level(shape->height, first) : 0;
    shape->depth = shape->depth ? size_at_level(shape->depth, first) : 0;
    shape->levels = shape->levels ? count : 0;
}

void image_keep_layers(TexelImage *image, unsigned first, unsigned count)
{
    for (unsigned level = 0; level < image_level_count(image); level++)
        image->level_base[level] += image_level(image, level).slice_pitch * first * faces_of(&image->shape);
    image->shape.layers = image->shape.layers ? count : 0;
}
