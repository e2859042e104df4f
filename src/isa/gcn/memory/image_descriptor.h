/* The descriptors of images and samplers, which the manuals call T# and S#, as ROCm's device library expects
 * them of a kernel's arguments: such an argument is the address of these words. */
#pragma once

#include "base/processor.h"
#include "base/util.h"

enum { IMAGE_DESCRIPTOR_WORDS = 12, SAMPLER_DESCRIPTOR_WORDS = 4, IMAGE_BASE_ALIGNMENT = 256 };

/* By their numbers in a descriptor. */
typedef enum {
    IMAGE_1D_BUFFER = 0,
    IMAGE_1D = 8,
    IMAGE_2D,
    IMAGE_3D,
    IMAGE_CUBE,
    IMAGE_1D_ARRAY,
    IMAGE_2D_ARRAY,
} ImageType;

/* An image in plain memory. A descriptor has no slice pitch: each slice or layer follows the last row of the
 * one before. */
typedef struct {
    ImageType type;
    uint32_t channel_order, channel_type; /* OpenCL's numbers */
    Address base;                         /* a multiple of IMAGE_BASE_ALIGNMENT, unless it is a buffer */
    uint32_t size[3];                     /* at least 1; the layers of any array count as its depth */
    uint64_t row_pitch;                   /* in bytes: whole texels, and no more than the greatest width */
} PlainImage;

/* Fails for a format or a layout that a descriptor cannot hold. */
bool gcn_describe_image(Processor processor, const PlainImage *image, uint32_t words[IMAGE_DESCRIPTOR_WORDS]);

/* `addressing` is OpenCL's number for the mode. */
void gcn_describe_sampler(bool normalized, uint32_t addressing, bool linear,
                          uint32_t words[SAMPLER_DESCRIPTOR_WORDS]);
