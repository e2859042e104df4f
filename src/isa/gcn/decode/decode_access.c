/* Takes scalar, shared, flat, buffer and image accesses apart. */
#include "isa/gcn/decode/decoder.h"

enum { NO_SCALAR_ADDRESS = 0x7f };

static const Field off = {.kind = FIELD_NONE};

/* Only gfx803 gives each half a register of its own. */
static unsigned component_words(const Decoder *decoder, unsigned components, bool halves)
{
    return halves && decoder->processor != GFX803 ? (components + 1) / 2 : components;
}

static unsigned data_words(const Decoder *decoder)
{
    const Opcode *opcode = decoder->out->opcode;
    if (opcode->traits & TRAIT_FORMAT)
        return component_words(decoder, opcode->elements, opcode->traits & TRAIT_D16);
    return type_words(opcode->data) * (opcode->atomic == ATOMIC_OP_CMPSWAP ? 2 : opcode->elements);
}

/* Where one field is both what is written to memory and what comes back. */
static void add_data(Decoder *decoder, Field data)
{
    const Opcode *opcode = decoder->out->opcode;
    if (!(opcode->flags & (INSN_STORE | INSN_ATOMIC))) {
        add_dst(decoder, data);
        return;
    }
    add_src(decoder, data);
    if (opcode->atomic && decoder->out->glc) {
        if (opcode->atomic == ATOMIC_OP_CMPSWAP)
            data.words = (uint8_t)((data.words + 1) / 2);
        add_dst(decoder, data);
    }
}

/* On gfx90a that bit puts the data in accumulation registers. */
static bool accumulates(const Decoder *decoder, unsigned at)
{
    return decoder->processor == GFX90A && take(decoder, at, 1);
}

static void decode_smem(Decoder *decoder)
{
    Instruction *out = decoder->out;
    const Opcode *opcode = out->opcode;
    bool gfx9 = decoder->processor != GFX803;
    bool buffer = opcode->traits & TRAIT_BUFFER;
    out->glc = take(decoder, 16, 1);
    if (opcode->elements)
        add_data(decoder, scalar_field(decoder, take(decoder, 6, 7), data_words(decoder)));
    if (opcode->id == OP_s_atc_probe || opcode->id == OP_s_atc_probe_buffer)
        out->probe_mode = (uint8_t)take(decoder, 6, 7);
    if (opcode->traits & TRAIT_NO_ADDRESS)
        return;
    add_src(decoder, scalar_field(decoder, 2 * take(decoder, 0, 6), buffer ? 4 : 2));
    out->has_immediate = take(decoder, 17, 1);
    if (out->has_immediate)
        out->immediate = gfx9 ? sign_extended(take(decoder, 32, 21), 21) : (int32_t)take(decoder, 32, 20);
    if (gfx9 && take(decoder, 14, 1))
        add_src(decoder, scalar_field(decoder, take(decoder, 57, 7), 1));
    else
        add_src(decoder, out->has_immediate ? off : scalar_field(decoder, take(decoder, 32, 7), 1));
}

static void decode_ds(Decoder *decoder)
{
    Instruction *out = decoder->out;
    const Opcode *opcode = out->opcode;
    bool accumulation = accumulates(decoder, 25);
    /* The instructions that synchronise wavefronts have their operand where others have an address. */
    unsigned data_at = opcode->flags ? 40 : 32;
    out->immediate = (int32_t)take(decoder, 0, 16);
    out->gds = take(decoder, 16, 1);
    if (opcode->dst)
        add_dst(decoder, vector_field(decoder, accumulation, take(decoder, 56, 8), type_words(opcode->dst)));
    if (!(opcode->traits & TRAIT_NO_ADDRESS))
        add_src(decoder, vector_field(decoder, false, take(decoder, 32, 8), 1));
    for (unsigned i = 0; i < 2 && opcode->src[i]; i++)
        add_src(decoder, vector_field(decoder, accumulation, take(decoder, data_at + 8 * i, 8),
                                      type_words(opcode->src[i])));
}

static void decode_flat(Decoder *decoder)
{
    Instruction *out = decoder->out;
    const Opcode *opcode = out->opcode;
    bool flat = out->encoding == ENCODING_FLAT;
    bool scratch = out->encoding == ENCODING_SCRATCH;
    bool accumulation = accumulates(decoder, 55);
    unsigned base = flat ? NO_SCALAR_ADDRESS : take(decoder, 48, 7);
    bool has_base = base != NO_SCALAR_ADDRESS;
    if (decoder->processor != GFX803) {
        out->immediate = flat ? (int32_t)take(decoder, 0, 12) : sign_extended(take(decoder, 0, 13), 13);
        out->lds = take(decoder, 13, 1);
    }
    out->glc = take(decoder, 16, 1);
    out->slc = take(decoder, 17, 1);
    if (opcode->flags & INSN_LOAD && !out->lds)
        add_dst(decoder, vector_field(decoder, accumulation, take(decoder, 56, 8), data_words(decoder)));
    else if (opcode->atomic && out->glc)
        add_dst(decoder, vector_field(decoder, accumulation, take(decoder, 56, 8), type_words(opcode->data)));
    add_src(decoder, scratch && has_base
                         ? off
                         : vector_field(decoder, false, take(decoder, 32, 8), scratch || has_base ? 1 : 2));
    if (!(opcode->flags & INSN_LOAD))
        add_src(decoder, vector_field(decoder, accumulation, take(decoder, 40, 8), data_words(decoder)));
    if (!flat)
        add_src(decoder, has_base ? scalar_field(decoder, base, scratch ? 1 : 2) : off);
}

static void decode_buffer(Decoder *decoder)
{
    Instruction *out = decoder->out;
    const Opcode *opcode = out->opcode;
    if (!opcode->elements)
        return;
    out->immediate = (int32_t)take(decoder, 0, 12);
    out->offen = take(decoder, 12, 1);
    out->idxen = take(decoder, 13, 1);
    out->glc = take(decoder, 14, 1);
    out->tfe = decoder->processor != GFX90A && take(decoder, 55, 1);
    if (out->encoding == ENCODING_MTBUF) {
        out->data_format = (uint8_t)take(decoder, 19, 4);
        out->number_format = (uint8_t)take(decoder, 23, 3);
        out->slc = take(decoder, 54, 1);
    } else {
        out->lds = take(decoder, 16, 1);
        out->slc = take(decoder, 17, 1);
    }
    if (!(opcode->traits & TRAIT_NO_ADDRESS)) {
        if (!(out->lds && opcode->flags & INSN_LOAD))
            add_data(decoder, vector_field(decoder, accumulates(decoder, 55), take(decoder, 40, 8),
                                           data_words(decoder) + out->tfe));
        unsigned words = (unsigned)out->offen + out->idxen;
        add_src(decoder, words ? vector_field(decoder, false, take(decoder, 32, 8), words) : off);
    }
    add_src(decoder, scalar_field(decoder, 4 * take(decoder, 48, 5), 4));
    add_src(decoder, source_field(decoder, take(decoder, 56, 8), TYPE_U32));
}

static void decode_image(Decoder *decoder)
{
    Instruction *out = decoder->out;
    uint32_t traits = out->opcode->traits;
    out->image.dmask = (uint8_t)take(decoder, 8, 4);
    out->image.unorm = take(decoder, 12, 1);
    out->glc = take(decoder, 13, 1);
    out->image.da = take(decoder, 14, 1);
    out->image.r128 = decoder->processor == GFX803 && take(decoder, 15, 1);
    out->image.a16 = decoder->processor != GFX803 && take(decoder, 15, 1);
    out->tfe = decoder->processor != GFX90A && take(decoder, 16, 1);
    out->image.lwe = take(decoder, 17, 1);
    out->slc = take(decoder, 25, 1);
    out->image.d16 = take(decoder, 63, 1);
    unsigned components = traits & IMAGE_GATHER ? 4 : (unsigned)max_u64(count_bits(out->image.dmask), 1);
    unsigned words = component_words(decoder, components, out->image.d16) + out->tfe;
    add_data(decoder, vector_field(decoder, accumulates(decoder, 16), take(decoder, 40, 8), words));
    /* The descriptor decides how many coordinates there are, so this is the least. */
    unsigned before = count_bits(traits & (IMAGE_OFFSET | IMAGE_BIAS | IMAGE_COMPARE | IMAGE_DERIVATIVES));
    add_src(decoder, vector_field(decoder, false, take(decoder, 32, 8), before + 1));
    add_src(decoder, scalar_field(decoder, 4 * take(decoder, 48, 5), 8));
    if (traits & IMAGE_SAMPLER)
        add_src(decoder, scalar_field(decoder, 4 * take(decoder, 53, 5), 4));
}

void decode_access(Decoder *decoder, Encoding encoding)
{
    unsigned number = encoding == ENCODING_SMEM    ? take(decoder, 18, 8)
                      : encoding == ENCODING_DS    ? take(decoder, 17, 8)
                      : encoding == ENCODING_MTBUF ? take(decoder, 15, 4)
                                                   : take(decoder, 18, 7);
    if (!choose_opcode(decoder, encoding, number, 8))
        return;
    switch (encoding) {
    case ENCODING_SMEM: decode_smem(decoder); break;
    case ENCODING_DS: decode_ds(decoder); break;
    case ENCODING_MUBUF:
    case ENCODING_MTBUF: decode_buffer(decoder); break;
    case ENCODING_MIMG: decode_image(decoder); break;
    default: decode_flat(decoder); break;
    }
}
