/* What the decoders of the instruction families share. */
#pragma once

#include "isa/gcn/decode/instruction.h"

/* The codes of a source operand, beside the registers that wave.h names. */
enum {
    CODE_ZERO = 128,
    CODE_MINUS_ONE = 193,
    CODE_LAST_INTEGER = 208,
    CODE_POPS_EXITING_WAVE_ID = 239,
    CODE_FIRST_FLOAT = 240,
    CODE_LAST_FLOAT = 248,
    CODE_SDWA = 249,
    CODE_DPP = 250,
    CODE_LDS_DIRECT = 254,
    CODE_LITERAL = 255,
    CODE_VGPR = 256,
};

typedef struct {
    Processor processor;
    uint64_t bits;       /* the first two words */
    const char *mistake; /* what is wrong with them */
    Instruction *out;
} Decoder;

static inline unsigned take(const Decoder *decoder, unsigned first, unsigned count)
{
    return (unsigned)(decoder->bits >> first & low_bits(count));
}

static inline int32_t sign_extended(unsigned value, unsigned bits)
{
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

static inline void add_dst(Decoder *decoder, Field field)
{
    decoder->out->dst[decoder->out->dst_count++] = field;
}
static inline void add_src(Decoder *decoder, Field field)
{
    decoder->out->src[decoder->out->src_count++] = field;
}

/* Fills in the instruction's encoding and opcode, and the size that it has without a literal. */
bool choose_opcode(Decoder *decoder, Encoding encoding, unsigned number, unsigned bytes);

Field scalar_field(Decoder *decoder, unsigned number, unsigned words);
Field vector_field(Decoder *decoder, bool accumulation, unsigned number, unsigned words);
Field source_field(Decoder *decoder, unsigned code, OperandType type);

void decode_vector(Decoder *decoder, Encoding encoding);
void decode_access(Decoder *decoder, Encoding encoding);
