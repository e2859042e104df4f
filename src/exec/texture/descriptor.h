/* What a texture, sampler, surface or array is. It lies in device memory, and its handle is its address. */
#pragma once

#include "exec/texture/image.h"

typedef enum {
    ADDRESS_WRAP,        /* with normalised coordinates; otherwise it clamps */
    ADDRESS_MIRROR,      /* likewise */
    ADDRESS_HALF_BORDER, /* clamps the coordinate, so that a filter at the edge takes half of the border */
    ADDRESS_CLAMP,
    ADDRESS_BORDER,
} AddressMode;

typedef struct {
    uint8_t address_mode[3]; /* AddressModes */
    bool linear, linear_between_levels;
    bool normalized_coordinates;
    bool forces_unnormalized; /* of a separate sampler, which otherwise leaves that to the texture */
    bool normalized_reads;    /* integers of 1 or 2 bytes are read as CHANNEL_UNORM or CHANNEL_SNORM */
    bool srgb, seamless;
    uint8_t max_anisotropy;
    float level_bias, min_level, max_level;
    uint32_t border[4]; /* the bits of a result */
} Sampler;

typedef enum { DESCRIPTOR_TEXTURE, DESCRIPTOR_SAMPLER, DESCRIPTOR_SURFACE, DESCRIPTOR_ARRAY } DescriptorKind;

typedef struct {
    DescriptorKind kind;
    unsigned flags;   /* the API's own */
    TexelImage image; /* zeros in a sampler, and in a named reference that is not bound */
    Sampler sampler;
} Descriptor;

/* The seal tells a descriptor from any other bytes, and from one that a kernel has overwritten. */
typedef struct {
    Descriptor descriptor;
    uint64_t seal;
} StoredDescriptor;

/* `handle` must have room for a StoredDescriptor. */
void descriptor_store(Address handle, const Descriptor *descriptor);

/* NULL unless `handle` is that of a live descriptor of this kind. */
const Descriptor *descriptor_find(const AddressSpace *memory, Address handle, DescriptorKind kind);
