/* What the image instructions share. */
#pragma once

#include "isa/gcn/memory/format.h"
#include "isa/gcn/memory/image_fields.h"

enum {
    MAX_ADDRESS_WORDS = 14
}; /* an offset, a bias, a reference, six derivatives, three coordinates, a level, a limit */

typedef struct {
    Plan plan; /* its scalar operand is the sampler */
    Conversion conversion;
    Processor processor;
    uint32_t traits;
    unsigned address_words;                   /* as many as the kernel has registers for */
    bool has_narrow_address;                  /* of 16-bit parts, two to a word */
    uint8_t channel;                          /* that a gather reads */
    bool is_short, is_array, is_unnormalized; /* a short descriptor has only its first four words */
} ImagePlan;

/* What a descriptor shows of an image. */
typedef struct {
    Format format;
    ImageType type;
    unsigned dimensions;
    bool has_layer;    /* whether an address has one after its coordinates */
    TexelImage texels; /* whose format is right only in its size */
} ImageView;

/* Faults, and returns false, for a descriptor that cannot be used. */
bool image_view_open(Exec *x, const ImagePlan *plan, ImageView *view);

static inline uint32_t address_part(const Exec *x, const ImagePlan *plan, unsigned part, unsigned lane)
{
    const uint32_t *rows = operand_lanes(x, plan->plan.address);
    unsigned word = plan->has_narrow_address ? part / 2 : part;
    uint32_t bits = word < plan->address_words ? rows[word * WAVE_LANES + lane] : 0;
    return plan->has_narrow_address ? bits_of(bits, part % 2 * 16, 16) : bits;
}

void exec_image_sample(Exec *x, const Insn *in);
