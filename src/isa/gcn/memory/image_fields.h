/* Where things are in the descriptors of images and samplers. */
#pragma once

#include "isa/gcn/memory/buffer_descriptor.h"
#include "isa/gcn/memory/image_descriptor.h"

/* Sizes and the pitch are stored less one, and the base in units of its alignment. From gfx900 on, the depth
 * of an array is its last layer. */
static const Bits image_base_low = {0, 0, 32}, image_base_high = {1, 0, 8};
static const Bits image_data_format = {1, 20, 6}, image_number_format = {1, 26, 4};
static const Bits image_width = {2, 0, 14}, image_height = {2, 14, 14}, image_depth = {4, 0, 13};
static const Bits image_picks = {3, 0, 12}, image_first_level = {3, 12, 4}, image_last_level = {3, 16, 4};
static const Bits image_tiling = {3, 20, 5}, image_type = {3, 28, 4};
static const Bits image_first_layer = {5, 0, 13}, image_last_layer_gfx803 = {5, 13, 13};

static inline Bits image_pitch(Processor processor) { return (Bits){4, 13, processor == GFX803 ? 14 : 16}; }
static inline unsigned linear_tiling(Processor processor) { return processor == GFX803 ? 8 : 0; }

/* Levels are fixed-point numbers. */
enum { LEVEL_ONE = 256 };
static const Bits sampler_clamps[3] = {{0, 0, 3}, {0, 3, 3}, {0, 6, 3}};
static const Bits sampler_anisotropy = {0, 9, 3}, sampler_comparison = {0, 12, 3};
static const Bits sampler_unnormalized = {0, 15, 1}, sampler_truncates = {0, 27, 1};
static const Bits sampler_min_level = {1, 0, 12}, sampler_max_level = {1, 12, 12},
                  sampler_level_bias = {2, 0, 14};
static const Bits sampler_magnifies_linearly = {2, 20, 1}, sampler_minifies_linearly = {2, 22, 1};
static const Bits sampler_level_filter = {2, 26, 2}, sampler_border = {3, 30, 2};

typedef enum {
    CLAMP_WRAP,
    CLAMP_MIRROR,
    CLAMP_LAST_TEXEL, /* this and the rest are each followed by a form that mirrors once, about zero */
    CLAMP_HALF_BORDER = 4,
    CLAMP_BORDER = 6,
} Clamp;

enum { LEVEL_FILTER_NONE, LEVEL_FILTER_POINT, LEVEL_FILTER_LINEAR };
enum { BORDER_TRANSPARENT, BORDER_BLACK, BORDER_WHITE, BORDER_FROM_TABLE };
enum { COMPARE_LESS_OR_EQUAL = 3 };
