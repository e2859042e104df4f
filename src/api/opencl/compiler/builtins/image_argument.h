/* What an image and a sampler are to a PTX kernel. The driver includes this too.
 *
 * A sampler is its CLK_* bits. An image is the address of a row of descriptors, a texture for every sampler
 * and then a surface. The low bits of the address hold its format, so a lookup needs no load. */
#pragma once

enum { SAMPLER_NORMALIZED = 1, SAMPLER_ADDRESSING = 0xe, SAMPLER_NEAREST = 0x10, SAMPLER_LINEAR = 0x20 };

/* A texture's slot is its sampler's first two fields, plus FIRST_LINEAR_SLOT for a linear filter. */
enum { FIRST_LINEAR_SLOT = 10, SURFACE_SLOT = 2 * FIRST_LINEAR_SLOT, IMAGE_SLOTS, IMAGE_SLOT_BYTES = 256 };

/* The channel order counts from CL_R, and the channel type from CL_SNORM_INT8. */
enum { IMAGE_ORDER_BITS = 0xf, IMAGE_TYPE_BITS = 0xf0, IMAGE_TYPE_SHIFT = 4 };
