/* Sampling. A place within a texel, and between two levels, is held to 8 bits as in hardware. All arithmetic
 * is IEEE 754's, so the bits are the same on any host. */
#pragma once

#include "exec/exec.h"
#include "exec/texture/descriptor.h"
#include "exec/texture/texel.h"

/* An image and a sampler, made ready for many lookups. */
typedef struct {
    const TexelImage *image;
    Sampler sampler;    /* with the address modes that apply */
    TexelFormat format; /* as it is read */
    Colour border;
    unsigned level_count; /* of those that are open */
    ImageLevel levels[MAX_LEVELS];
    Address model_offset; /* from a texel's address to its modelled one */
    Texels *texels;       /* gains the texels that are read */
} Texture;

/* Fails if the image's memory has been freed. With `base_only`, lookups must be LEVEL_BASE. */
bool texture_open(Texture *texture, const TexelImage *image, const Sampler *sampler, bool base_only,
                  const AddressSpace *memory, Texels *texels);

typedef enum { LEVEL_BASE, LEVEL_GIVEN, LEVEL_FROM_GRADIENTS } LevelChoice;

typedef struct {
    unsigned dimensions; /* of the coordinates: 3 for a cube map */
    bool cube;
    bool
        compares; /* each texel counts as 1 if `reference` is at most its first channel, and otherwise as 0 */
    LevelChoice level_choice;
    double at[3], level, gradients[2][3];
    int32_t offset[3]; /* in texels */
    uint32_t layer;
    float reference;
} Lookup;

Colour texture_sample(const Texture *texture, const Lookup *lookup);

/* One channel of the four texels that a linear filter would read, anticlockwise from (x, y + 1). */
Colour texture_gather(const Texture *texture, const Lookup *lookup, unsigned channel);

/* The texel at whole coordinates, unfiltered. Outside the image it is zeros. */
Colour texture_fetch(const Texture *texture, const Lookup *lookup);

/* The commonest lookups, for many lanes at once: the first level, with no cube, offsets or comparison. */
typedef struct {
    unsigned dimensions, lanes;
    LaneMask mask;
    bool whole_coordinates;
    const void *at[3];      /* rows of floats, or of integers */
    const uint32_t *layers; /* may be NULL */
    uint32_t *results[4];
} RowLookup;

/* Gives the bits that texture_sample or texture_fetch would. Fails, and does nothing, if it meets a rare
 * case. */
bool texture_sample_rows(const Texture *texture, const RowLookup *lookup);
