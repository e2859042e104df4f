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

static inline uint32_t address_word(const Exec *x, const ImagePlan *plan, unsigned word, unsigned lane)
{
    const uint32_t *rows = operand_lanes(x, plan->plan.address);
    return word < plan->address_words ? rows[word * WAVE_LANES + lane] : 0;
}

void exec_image_sample(Exec *x, const Insn *in);
