/* Takes vector arithmetic apart, in its short, long, packed, DPP and SDWA forms. */
#include "isa/gcn/decode/decoder.h"
#include "isa/gcn/wave.h"

/* Where the rows of the short encodings are among the numbers of VOP3. */
enum { FIRST_VOP2 = 0x100, FIRST_VOP1 = 0x140, FIRST_VOP3 = 0x1c0 };

static Field mask_field(Decoder *decoder, unsigned number) { return scalar_field(decoder, number, 2); }

static void add_result(Decoder *decoder, unsigned number)
{
    const Opcode *opcode = decoder->out->opcode;
    unsigned words = type_words(opcode->dst);
    if (opcode->dst == TYPE_MASK || opcode->traits & TRAIT_SCALAR_DST)
        add_dst(decoder, scalar_field(decoder, number, words));
    else if (opcode->dst)
        add_dst(decoder, vector_field(decoder, opcode->traits & TRAIT_AGPR_DST, number, words));
}

static void make_accumulation(Decoder *decoder, Field *field)
{
    if (field->kind != FIELD_VGPR)
        decoder->mistake = "its source must be an accumulation register";
    field->kind = FIELD_AGPR;
}

/* A few instructions take only one kind of source. */
static void check_sources(Decoder *decoder)
{
    Instruction *out = decoder->out;
    const Opcode *opcode = out->opcode;
    if (opcode->traits & TRAIT_AGPR_SRC)
        make_accumulation(decoder, &out->src[0]);
    bool needs_vgpr = opcode->traits & TRAIT_SCALAR_DST || opcode->id == OP_v_swap_b32 ||
                      opcode->id == OP_v_movrels_b32 || opcode->id == OP_v_movrelsd_b32;
    if (needs_vgpr && out->src[0].kind != FIELD_VGPR)
        decoder->mistake = "its source must be a vector register";
    for (unsigned i = 0; i < out->src_count; i++) {
        bool scalar = opcode->src[i] == TYPE_MASK || opcode->id == OP_v_writelane_b32 ||
                      (opcode->id == OP_v_readlane_b32 && i == 1);
        if (scalar && out->src[i].kind == FIELD_VGPR)
            decoder->mistake = "a mask or a lane's number cannot be in a vector register";
    }
}

static void decode_sdwa(Decoder *decoder)
{
    Instruction *out = decoder->out;
    bool compares = out->encoding == ENCODING_VOPC;
    bool gfx9 = decoder->processor != GFX803;
    out->sdwa.dst = compares ? SELECT_DWORD : (uint8_t)take(decoder, 40, 3);
    out->sdwa.unused = compares ? UNUSED_PAD : (uint8_t)take(decoder, 43, 2);
    out->clamp = !(compares && gfx9) && take(decoder, 45, 1);
    out->omod = !compares && gfx9 ? (uint8_t)take(decoder, 46, 2) : 0;
    if (compares && gfx9 && take(decoder, 47, 1))
        out->dst[0] = mask_field(decoder, take(decoder, 40, 7));
    out->sdwa.src[0] = out->sdwa.src[1] = SELECT_DWORD;
    for (unsigned i = 0; i < 2 && i < out->src_count; i++) {
        unsigned at = 48 + 8 * i;
        if (gfx9 && take(decoder, at + 7, 1))
            out->src[i] = source_field(decoder, out->src[i].number, out->opcode->src[i]);
        out->sdwa.src[i] = (uint8_t)take(decoder, at, 3);
        out->src[i].sign_extend = take(decoder, at + 3, 1);
        out->src[i].negate = take(decoder, at + 4, 1);
        out->src[i].absolute = take(decoder, at + 5, 1);
    }
    if (out->sdwa.dst > SELECT_DWORD || out->sdwa.src[0] > SELECT_DWORD || out->sdwa.src[1] > SELECT_DWORD ||
        out->sdwa.unused > UNUSED_PRESERVE)
        decoder->mistake = "it selects no known part of a register";
}

static bool is_dpp_control(Processor processor, unsigned control)
{
    if (control < DPP_WAVE_SHL)
        return control < DPP_ROW_SHL || control % 16;
    if (control < DPP_ROW_MIRROR)
        return control % 4 == 0;
    return control <= DPP_ROW_BCAST_31 || (processor == GFX90A && control / 16 == DPP_ROW_NEWBCAST / 16);
}

static void decode_dpp(Decoder *decoder)
{
    Instruction *out = decoder->out;
    out->dpp.control = (uint16_t)take(decoder, 40, 9);
    out->dpp.bound_ctrl = take(decoder, 51, 1);
    out->dpp.bank_mask = (uint8_t)take(decoder, 56, 4);
    out->dpp.row_mask = (uint8_t)take(decoder, 60, 4);
    for (unsigned i = 0; i < 2 && i < out->src_count; i++) {
        out->src[i].negate = take(decoder, 52 + 2 * i, 1);
        out->src[i].absolute = take(decoder, 53 + 2 * i, 1);
    }
    if (!is_dpp_control(decoder->processor, out->dpp.control))
        decoder->mistake = "it has no known DPP pattern";
}

static bool has_wide_operand(const Opcode *opcode)
{
    return (opcode->dst != TYPE_MASK && type_words(opcode->dst) > 1) || type_words(opcode->src[0]) > 1;
}

static void decode_short(Decoder *decoder, Encoding encoding)
{
    unsigned number = encoding == ENCODING_VOP2 ? take(decoder, 25, 6)
                                                : take(decoder, encoding == ENCODING_VOP1 ? 9 : 17, 8);
    unsigned first = take(decoder, 0, 9);
    bool extended = first == CODE_SDWA || first == CODE_DPP;
    if (!choose_opcode(decoder, encoding, number, extended ? 8 : 4))
        return;
    Instruction *out = decoder->out;
    const Opcode *opcode = out->opcode;
    out->is_sdwa = first == CODE_SDWA;
    out->is_dpp = first == CODE_DPP;
    add_result(decoder, encoding == ENCODING_VOPC ? SGPR_VCC : take(decoder, 17, 8));
    if (opcode->traits & TRAIT_CARRY_OUT)
        add_dst(decoder, mask_field(decoder, SGPR_VCC));

    unsigned codes[] = {extended ? CODE_VGPR + take(decoder, 32, 8) : first, CODE_VGPR + take(decoder, 9, 8),
                        SGPR_VCC};
    if (opcode->traits & TRAIT_LITERAL_1) {
        codes[2] = codes[1];
        codes[1] = CODE_LITERAL;
    } else if (opcode->traits & TRAIT_LITERAL_2) {
        codes[2] = CODE_LITERAL;
    }
    for (unsigned i = 0; i < 3 && opcode->src[i]; i++)
        add_src(decoder, source_field(decoder, codes[i], opcode->src[i]));

    if (out->is_sdwa)
        decode_sdwa(decoder);
    if (out->is_dpp)
        decode_dpp(decoder);
    bool too_wide = has_wide_operand(opcode) && (out->is_sdwa || decoder->processor != GFX90A);
    if (extended && (opcode->traits & TRAIT_ONE_FORM || too_wide))
        decoder->mistake = "it has no DPP or SDWA form";
}

static unsigned long_source(const Decoder *decoder, unsigned index)
{
    return take(decoder, 32 + 9 * index, 9);
}

static void decode_long(Decoder *decoder)
{
    unsigned number = take(decoder, 16, 10);
    bool found = number >= FIRST_VOP3   ? choose_opcode(decoder, ENCODING_VOP3, number, 8)
                 : number >= FIRST_VOP1 ? choose_opcode(decoder, ENCODING_VOP1, number - FIRST_VOP1, 8)
                 : number >= FIRST_VOP2 ? choose_opcode(decoder, ENCODING_VOP2, number - FIRST_VOP2, 8)
                                        : choose_opcode(decoder, ENCODING_VOPC, number, 8);
    if (!found)
        return;
    Instruction *out = decoder->out;
    const Opcode *opcode = out->opcode;
    bool carries = opcode->traits & TRAIT_CARRY_OUT;
    out->encoding = ENCODING_VOP3;
    add_result(decoder, take(decoder, 0, 8));
    if (carries)
        add_dst(decoder, mask_field(decoder, take(decoder, 8, 7)));
    for (unsigned i = 0; i < 3 && opcode->src[i]; i++) {
        add_src(decoder, source_field(decoder, long_source(decoder, i), opcode->src[i]));
        out->src[i].absolute = !carries && take(decoder, 8 + i, 1);
        out->src[i].negate = take(decoder, 61 + i, 1);
    }
    out->op_sel = opcode->traits & TRAIT_OP_SEL ? (uint8_t)take(decoder, 11, 4) : 0;
    out->clamp = take(decoder, 15, 1);
    out->omod = (uint8_t)take(decoder, 59, 2);
    if (opcode->traits & TRAIT_ONE_FORM)
        decoder->mistake = "it has no VOP3 form";
}

static void decode_matrix(Decoder *decoder)
{
    Instruction *out = decoder->out;
    const Opcode *opcode = out->opcode;
    unsigned size = opcode->matrix.size;
    unsigned words = size * size * opcode->matrix.blocks / WAVE_LANES * type_words(opcode->dst);
    bool accumulation = decoder->processor == GFX908 || take(decoder, 15, 1);
    add_dst(decoder, vector_field(decoder, accumulation, take(decoder, 0, 8), words));
    for (unsigned i = 0; i < 2; i++) {
        if (long_source(decoder, i) < CODE_VGPR)
            decoder->mistake = "its factors must be in vector registers";
        add_src(decoder, vector_field(decoder, take(decoder, 59 + i, 1), long_source(decoder, i) % CODE_VGPR,
                                      type_words(opcode->src[i])));
    }
    unsigned addend = long_source(decoder, 2);
    add_src(decoder, addend >= CODE_VGPR ? vector_field(decoder, accumulation, addend - CODE_VGPR, words)
                                         : source_field(decoder, addend, opcode->src[2]));
    if (out->src[2].kind == FIELD_SGPR)
        decoder->mistake = "its addend cannot be a scalar register";
    out->mfma.cbsz = (uint8_t)take(decoder, 8, 3);
    out->mfma.abid = (uint8_t)take(decoder, 11, 4);
    out->mfma.blgp = (uint8_t)take(decoder, 61, 3);
}

static void decode_packed(Decoder *decoder)
{
    if (!choose_opcode(decoder, ENCODING_VOP3P, take(decoder, 16, 7), 8))
        return;
    Instruction *out = decoder->out;
    const Opcode *opcode = out->opcode;
    if (opcode->matrix.size) {
        decode_matrix(decoder);
        return;
    }
    bool mixed = opcode->traits & TRAIT_MIXED;
    add_result(decoder, take(decoder, 0, 8));
    out->op_sel = (uint8_t)take(decoder, 11, 3);
    out->op_sel_hi = (uint8_t)(take(decoder, 59, 2) | take(decoder, 14, 1) << 2);
    out->negate_hi = mixed ? 0 : (uint8_t)take(decoder, 8, 3);
    out->clamp = take(decoder, 15, 1);
    for (unsigned i = 0; i < 3 && opcode->src[i]; i++) {
        OperandType type = opcode->src[i];
        if (mixed && !(out->op_sel_hi & bit(i)))
            type = TYPE_F32;
        else if (opcode->id == OP_v_pk_mov_b32)
            type = TYPE_PK_F32;
        add_src(decoder, source_field(decoder, long_source(decoder, i), type));
        out->src[i].negate = take(decoder, 61 + i, 1);
        out->src[i].absolute = mixed && take(decoder, 8 + i, 1);
    }
}

void decode_vector(Decoder *decoder, Encoding encoding)
{
    if (encoding == ENCODING_VOP3P)
        decode_packed(decoder);
    else if (encoding == ENCODING_VOP3)
        decode_long(decoder);
    else
        decode_short(decoder, encoding);
    if (decoder->out->opcode)
        check_sources(decoder);
}
