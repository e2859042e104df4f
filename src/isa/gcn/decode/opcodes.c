#include "isa/gcn/decode/opcodes.h"

/* The sets of processors that rows name. */
enum {
    ON_ALL = (1 << PROCESSOR_COUNT) - 1,
    ON_803 = 1 << GFX803,
    ON_900 = 1 << GFX900,
    ON_90A = 1 << GFX90A,
    ON_900_UP = ON_ALL & ~ON_803,
    ON_906_UP = ON_900_UP & ~ON_900,
    ON_908_UP = 1 << GFX908 | ON_90A,
    ON_TO_908 = ON_ALL & ~ON_90A,
    ON_900_TO_908 = ON_900_UP & ON_TO_908,
};

const Opcode gcn_opcodes[OPCODE_COUNT] = {
#define OPCODE(name, encoding, number, on, ...) \
    {#name, OP_##name, ENCODING_##encoding, number, ON_##on, __VA_ARGS__},
#include "isa/gcn/decode/tables/all.def"
};

/* No encoding's numbers span more than this. */
enum { NUMBERS = 256 };

/* One more than the id that a number has from some processor on. */
static const uint16_t introduced[ENCODING_COUNT][NUMBERS][PROCESSOR_COUNT] = {
#define OPCODE(name, encoding, number, on, ...) \
    [ENCODING_##encoding][(number) % NUMBERS][__builtin_ctz(ON_##on)] = OP_##name + 1,
#include "isa/gcn/decode/tables/all.def"
    /* It gave its place in VOP2 to v_fmac_f64. */
    [ENCODING_VOP3][673 % NUMBERS][GFX90A] = OP_v_mul_legacy_f32 + 1,
};

const Opcode *opcode_find(Processor processor, Encoding encoding, unsigned number)
{
    for (int since = (int)processor; since >= 0; since--) {
        unsigned entry = introduced[encoding][number % NUMBERS][since];
        if (!entry)
            continue;
        const Opcode *opcode = &gcn_opcodes[entry - 1];
        bool same = opcode->number == number || (opcode->encoding != encoding && number == 673);
        return same && opcode->processors & bit(processor) ? opcode : NULL;
    }
    return NULL;
}

const char *opcode_name(Processor processor, const Opcode *opcode)
{
    if (processor != GFX803)
        return opcode->name;
    switch (opcode->id) {
    case OP_v_add_co_u32: return "v_add_u32";
    case OP_v_sub_co_u32: return "v_sub_u32";
    case OP_v_subrev_co_u32: return "v_subrev_u32";
    case OP_v_addc_co_u32: return "v_addc_u32";
    case OP_v_subb_co_u32: return "v_subb_u32";
    case OP_v_subbrev_co_u32: return "v_subbrev_u32";
    case OP_v_mad_legacy_f16: return "v_mad_f16";
    case OP_v_mad_legacy_u16: return "v_mad_u16";
    case OP_v_mad_legacy_i16: return "v_mad_i16";
    case OP_v_fma_legacy_f16: return "v_fma_f16";
    case OP_v_div_fixup_legacy_f16: return "v_div_fixup_f16";
    default: return opcode->name;
    }
}

const char *processor_name(Processor processor)
{
#define AS_NAME(id, name, machine) #name,
    static const char *const names[] = {PROCESSORS(AS_NAME)};
    return names[processor];
}
