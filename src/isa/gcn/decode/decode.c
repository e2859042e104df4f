/* Finds an instruction's encoding, and takes operands and scalar instructions apart. */
#include "isa/gcn/decode/decoder.h"
#include "isa/gcn/wave.h"

bool choose_opcode(Decoder *decoder, Encoding encoding, unsigned number, unsigned bytes)
{
    decoder->out->encoding = encoding;
    decoder->out->bytes = bytes;
    decoder->out->opcode = opcode_find(decoder->processor, encoding, number);
    return decoder->out->opcode;
}

Field scalar_field(Decoder *decoder, unsigned number, unsigned words)
{
    unsigned end = number >= SGPR_EXEC ? SGPR_COUNT : SGPR_SCC_WORD;
    if (number + words > end)
        decoder->mistake = "it names a scalar register that does not exist";
    else if (number % min_u64(words, 4))
        decoder->mistake = "its scalar registers are not aligned";
    return (Field){.kind = FIELD_SGPR, .number = (uint16_t)number, .words = (uint8_t)words};
}

Field vector_field(Decoder *decoder, bool accumulation, unsigned number, unsigned words)
{
    if (number + words > 256)
        decoder->mistake = "it names a vector register that does not exist";
    return (Field){
        .kind = accumulation ? FIELD_AGPR : FIELD_VGPR, .number = (uint16_t)number, .words = (uint8_t)words};
}

/* 0.5, 1, 2 and 4 with both signs, and 1 / 2 pi. An integer operand of up to 32 bits gets single precision.
 */
static uint64_t inline_float(unsigned index, OperandType type)
{
    bool half = type == TYPE_F16 || type == TYPE_PK_F16;
    bool wide = type_bytes(type) == 8 && type != TYPE_PK_F32;
    if (index == CODE_LAST_FLOAT - CODE_FIRST_FLOAT)
        return half ? 0x3118 : wide ? 0x3fc45f306dc9c882 : 0x3e22f983;
    uint64_t sign = index & 1;
    uint64_t doublings = index / 2;
    if (half)
        return sign << 15 | (14 + doublings) << 10;
    return wide ? sign << 63 | (1022 + doublings) << 52 : sign << 31 | (126 + doublings) << 23;
}

/* A literal follows an instruction of one word. */
static uint64_t literal(Decoder *decoder, OperandType type)
{
    Instruction *out = decoder->out;
    if (out->encoding > ENCODING_VOP2 || out->is_sdwa)
        decoder->mistake = "its encoding has no room for a literal";
    out->bytes = 8;
    uint64_t word = take(decoder, 32, 32);
    return type == TYPE_F64 ? word << 32 : type == TYPE_I64 ? (uint64_t)(int32_t)word : word;
}

Field source_field(Decoder *decoder, unsigned code, OperandType type)
{
    unsigned words = type_words(type);
    if (code >= CODE_VGPR)
        return vector_field(decoder, false, code - CODE_VGPR, words);
    if (code < SGPR_COUNT)
        return scalar_field(decoder, code, words);
    Field field = {.kind = FIELD_CONSTANT, .number = (uint16_t)code, .words = (uint8_t)words};
    if (code <= CODE_LAST_INTEGER) {
        int64_t value = code < CODE_MINUS_ONE ? code - CODE_ZERO : CODE_MINUS_ONE - 1 - (int64_t)code;
        field.value = (uint64_t)value & low_bits(32 * words);
    } else if (code >= CODE_FIRST_FLOAT && code <= CODE_LAST_FLOAT) {
        field.value = inline_float(code - CODE_FIRST_FLOAT, type);
    } else if (code == CODE_LITERAL) {
        field.value = literal(decoder, type);
    } else {
        field.kind = FIELD_SPECIAL;
        bool since_gfx9 = code >= SOURCE_SHARED_BASE && code <= CODE_POPS_EXITING_WAVE_ID;
        if (code == CODE_LDS_DIRECT)
            decoder->mistake = "its source lds_direct is for graphics";
        else if (since_gfx9 ? decoder->processor == GFX803 : code < SOURCE_VCCZ || code > SOURCE_SCC)
            decoder->mistake = "it names a source that a compute kernel does not have";
    }
    return field;
}

static void decode_scalar(Decoder *decoder, Encoding encoding)
{
    static const struct {
        uint8_t first, count;
    } numbers[] = {[ENCODING_SOP1] = {8, 8},
                   [ENCODING_SOPC] = {16, 7},
                   [ENCODING_SOPP] = {16, 7},
                   [ENCODING_SOPK] = {23, 5},
                   [ENCODING_SOP2] = {23, 7}};
    if (!choose_opcode(decoder, encoding, take(decoder, numbers[encoding].first, numbers[encoding].count), 4))
        return;
    Instruction *out = decoder->out;
    const Opcode *opcode = out->opcode;
    if (opcode->dst)
        add_dst(decoder, scalar_field(decoder, take(decoder, 16, 7), type_words(opcode->dst)));
    if (encoding == ENCODING_SOPK || encoding == ENCODING_SOPP) {
        out->immediate = (int32_t)take(decoder, 0, 16);
        if (opcode->id == OP_s_setreg_imm32_b32)
            add_src(decoder, source_field(decoder, CODE_LITERAL, TYPE_U32));
        else if (opcode->src[0])
            add_src(decoder, scalar_field(decoder, take(decoder, 16, 7), type_words(opcode->src[0])));
        return;
    }
    for (unsigned i = 0; i < 2 && opcode->src[i]; i++)
        add_src(decoder, source_field(decoder, take(decoder, 8 * i, 8), opcode->src[i]));
    if (opcode->id == OP_s_set_gpr_idx_on)
        out->immediate = (int32_t)take(decoder, 8, 8);
}

static Encoding encoding_of(uint32_t word)
{
#define AS_TEST(id, mask, bits)    \
    if ((word & (mask)) == (bits)) \
        return ENCODING_##id;
    ENCODINGS(AS_TEST)
    return ENCODING_COUNT;
}

static const char *graphics_name(uint32_t word)
{
    unsigned vop3_number = word >> 16 & 0x3ff;
    if (word >> 26 == 0x35 || (word >> 26 == 0x34 && vop3_number >= 0x270 && vop3_number < 0x278))
        return "v_interp";
    return word >> 26 == 0x31 ? "exp" : NULL;
}

bool gcn_decode(Processor processor, const uint32_t *words, size_t count, Instruction *instruction,
                Error *error)
{
    *instruction = (Instruction){.bytes = 4};
    if (!count)
        return fail(error, ERROR_INVALID, "the code ends where an instruction should be");
    Decoder decoder = {.processor = processor,
                       .bits = words[0] | (count > 1 ? (uint64_t)words[1] << 32 : 0),
                       .out = instruction};
    Encoding encoding = encoding_of(words[0]);
    if (encoding <= ENCODING_SOP2)
        decode_scalar(&decoder, encoding);
    else if (encoding <= ENCODING_VOP3)
        decode_vector(&decoder, encoding);
    else if (encoding < ENCODING_COUNT)
        decode_access(&decoder, encoding);

    if (graphics_name(words[0]))
        return fail(error, ERROR_UNSUPPORTED, "%s is an instruction for graphics", graphics_name(words[0]));
    if (!instruction->opcode)
        return fail(error, ERROR_INVALID, "0x%08x is not an instruction of %s", words[0],
                    processor_name(processor));
    if (instruction->bytes > 4 * count)
        decoder.mistake = "the code ends in the middle of it";
    if (decoder.mistake)
        return fail(error, ERROR_INVALID, "0x%08x is a malformed %s: %s", words[0],
                    opcode_name(processor, instruction->opcode), decoder.mistake);
    return true;
}
