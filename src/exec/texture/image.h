/* Texels in device memory: their format, and where each one is.
 *
 * An array is tiled: a cache line holds a block of texels that is as near to square as their size allows.
 * Plain memory, and an array with one dimension, is the case of tiles that are one row high. */
#pragma once

#include "base/config.h"
#include "exec/address_space.h"

typedef enum {
    CHANNEL_UNSIGNED,
    CHANNEL_SIGNED,
    CHANNEL_FLOAT, /* of 2 or 4 bytes */
    CHANNEL_UNORM, /* an integer of 1 or 2 bytes that stands for a number in [0, 1] */
    CHANNEL_SNORM, /* likewise, in [-1, 1] */
} ChannelKind;

typedef struct {
    uint8_t kind;                    /* a ChannelKind */
    uint8_t channels, channel_bytes; /* each is 1, 2 or 4 */
} TexelFormat;

enum { MAX_LEVELS = 18, CUBE_FACES = 6 };

typedef struct {
    uint32_t width, height, depth; /* in texels; 0 for a dimension that it lacks */
    uint32_t layers;               /* 0 unless it is layered; a layer of a cube map is six faces */
    uint32_t levels;               /* 0 unless it is mipmapped */
    bool cube;
} ImageShape;

typedef struct {
    TexelFormat format;
    ImageShape shape;
    uint64_t row_pitch; /* of plain memory; 0 for an array */
    Address level_base[MAX_LEVELS];
} TexelImage;

/* One level of an image. Its slices are its depth, or its layers' faces. */
typedef struct {
    Address base;
    uint32_t size[3]; /* at least 1 */
    uint32_t slices;
    uint64_t row_pitch, slice_pitch;
    unsigned tile_shift; /* log2 of a tile's rows */
} ImageLevel;

/* The flags of a region that holds a level of an array: the mark, and above it the level's `tile_shift`. */
enum { REGION_HOLDS_ARRAY = 1 << 8, REGION_TILE_SHIFT = 9 };

static inline bool region_holds_array(const Region *region)
{
    return region && region->kind == REGION_MODULE && region->flags & REGION_HOLDS_ARRAY;
}

static inline unsigned texel_bytes(TexelFormat format) { return format.channels * format.channel_bytes; }
static inline bool format_is_integer(TexelFormat format) { return format.kind <= CHANNEL_SIGNED; }
static inline unsigned image_level_count(const TexelImage *image)
{
    return (unsigned)max_u64(image->shape.levels, 1);
}

/* A byte's offset in its slice is the sum of these two. */
ALWAYS_INLINE uint64_t tiled_column(uint64_t byte, unsigned tile_shift)
{
    uint64_t within = byte & ((LINE_BYTES >> tile_shift) - 1);
    return ((byte - within) << tile_shift) + within;
}

ALWAYS_INLINE uint64_t tiled_row(uint64_t row, uint64_t row_pitch, unsigned tile_shift)
{
    uint64_t within = row & (bit(tile_shift) - 1);
    return (row - within) * row_pitch + within * (LINE_BYTES >> tile_shift);
}

ImageLevel image_level(const TexelImage *image, unsigned level);

/* The region that holds the whole level, or NULL if that has been freed. */
const Region *image_level_region(const TexelImage *image, const ImageLevel *level,
                                 const AddressSpace *memory);

/* Narrow an array to some of its levels or layers, which must exist. */
void image_keep_levels(TexelImage *image, unsigned first, unsigned count);
void image_keep_layers(TexelImage *image, unsigned first, unsigned count);
