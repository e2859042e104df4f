/* The instructions of all the processors: a row each in tables/, which drives decoding, disassembly and the
 * attributes of the static instruction. Names are gfx9's. */
#pragma once

#include "base/processor.h"
#include "exec/insn.h"

/* An id, and what its fixed bits are in an instruction's first word. The first that matches is meant. */
#define ENCODINGS(X)                   \
    X(SOP1, 0xff800000, 0xbe800000)    \
    X(SOPC, 0xff800000, 0xbf000000)    \
    X(SOPP, 0xff800000, 0xbf800000)    \
    X(SOPK, 0xf0000000, 0xb0000000)    \
    X(SOP2, 0xc0000000, 0x80000000)    \
    X(VOP1, 0xfe000000, 0x7e000000)    \
    X(VOPC, 0xfe000000, 0x7c000000)    \
    X(VOP2, 0x80000000, 0x00000000)    \
    X(VOP3P, 0xff800000, 0xd3800000)   \
    X(VOP3, 0xfc000000, 0xd0000000)    \
    X(SMEM, 0xfc000000, 0xc0000000)    \
    X(DS, 0xfc000000, 0xd8000000)      \
    X(FLAT, 0xfc00c000, 0xdc000000)    \
    X(SCRATCH, 0xfc00c000, 0xdc004000) \
    X(GLOBAL, 0xfc00c000, 0xdc008000)  \
    X(MUBUF, 0xfc000000, 0xe0000000)   \
    X(MTBUF, 0xfc000000, 0xe8000000)   \
    X(MIMG, 0xfc000000, 0xf0000000)

#define AS_ENCODING(id, mask, bits) ENCODING_##id,
typedef enum { ENCODINGS(AS_ENCODING) ENCODING_COUNT } Encoding;

/* A type and its bytes. Plain bits count as unsigned, a PK type is a pair, and a MASK has a bit for each
 * lane. */
// clang-format off
#define OPERAND_TYPES(X) \
    X(NONE, 0) X(I8, 1) X(U8, 1) X(I16, 2) X(U16, 2) X(F16, 2) X(BF16, 2) X(I32, 4) X(U32, 4) X(F32, 4) \
    X(I64, 8) X(U64, 8) X(F64, 8) X(PK_I16, 4) X(PK_F16, 4) X(PK_F32, 8) X(MASK, 8) X(B96, 12) X(B128, 16)
// clang-format on

#define AS_OPERAND_TYPE(id, bytes) TYPE_##id,
typedef enum { OPERAND_TYPES(AS_OPERAND_TYPE) } OperandType;

static inline unsigned type_bytes(OperandType type)
{
#define AS_TYPE_BYTES(id, bytes) bytes,
    static const uint8_t bytes[] = {OPERAND_TYPES(AS_TYPE_BYTES)};
    return bytes[type];
}

static inline unsigned type_words(OperandType type) { return (type_bytes(type) + 3) / 4; }

static inline bool type_is_float(OperandType type)
{
    return type == TYPE_F16 || type == TYPE_F32 || type == TYPE_F64 || type == TYPE_PK_F16 ||
           type == TYPE_PK_F32;
}

/* A comparison is true for the outcomes in its condition. */
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, IF_UNORDERED = 8 };

typedef enum {
    ATOMIC_OP_NONE,
    ATOMIC_OP_SWAP,
    ATOMIC_OP_CMPSWAP, /* the new value comes before the comparand */
    ATOMIC_OP_CMPST,   /* the comparand comes before the new value */
    ATOMIC_OP_ADD,
    ATOMIC_OP_SUB,
    ATOMIC_OP_RSUB,
    ATOMIC_OP_MIN,
    ATOMIC_OP_MAX,
    ATOMIC_OP_AND,
    ATOMIC_OP_OR,
    ATOMIC_OP_XOR,
    ATOMIC_OP_INC,
    ATOMIC_OP_DEC,
    ATOMIC_OP_MSKOR,
    ATOMIC_OP_WRAP,
    ATOMIC_OP_CONDXCHG,
} AtomicOp;

/* What is special about a row. Each family has its own. */
enum {
    /* Scalar and vector arithmetic. */
    TRAIT_READS_DST = 1 << 0,
    TRAIT_CARRY_OUT = 1 << 1, /* has a mask as its second result */
    TRAIT_WRITES_EXEC = 1 << 2,
    TRAIT_SCALAR_DST = 1 << 3,
    TRAIT_LITERAL_1 = 1 << 4, /* the source of that number is always a literal */
    TRAIT_LITERAL_2 = 1 << 5,
    TRAIT_ONE_FORM = 1 << 6, /* a VOP1 or VOP2 row with no VOP3, DPP or SDWA form */
    TRAIT_OP_SEL = 1 << 7,   /* a VOP3 row that can choose halves */
    TRAIT_MIXED = 1 << 8,    /* op_sel_hi says which sources are halves, and neg_hi means `absolute` */
    TRAIT_AGPR_DST = 1 << 9,
    TRAIT_AGPR_SRC = 1 << 10,

    /* Accesses. */
    TRAIT_D16 = 1 << 11,    /* the data are halves of registers */
    TRAIT_HIGH = 1 << 12,   /* the upper ones */
    TRAIT_FORMAT = 1 << 13, /* converts `elements` components by a format */
    TRAIT_BUFFER = 1 << 14, /* SMEM through a descriptor */
    TRAIT_SCRATCH = 1 << 15,
    TRAIT_TWO_OFFSETS = 1 << 16, /* DS at two addresses, whose offsets count elements */
    TRAIT_STRIDE_64 = 1 << 17,   /* or 64 elements */
    TRAIT_SOURCE_2 = 1 << 18,    /* DS whose data are in memory too */
    TRAIT_NO_ADDRESS = 1 << 19,
};

/* The traits of MIMG rows. */
enum {
    IMAGE_MIP = 1 << 0,
    IMAGE_PACKED = 1 << 1,
    IMAGE_SIGNED = 1 << 2,
    IMAGE_SAMPLER = 1 << 3,
    IMAGE_GATHER = 1 << 4,
    IMAGE_OFFSET = 1 << 5,
    IMAGE_BIAS = 1 << 6,
    IMAGE_COMPARE = 1 << 7,
    IMAGE_DERIVATIVES = 1 << 8,
    IMAGE_LOD = 1 << 9,
    IMAGE_LOD_ZERO = 1 << 10,
    IMAGE_CLAMP = 1 << 11,
};

typedef enum {
#define OPCODE(name, ...) OP_##name,
#include "isa/gcn/decode/tables/all.def"
    OPCODE_COUNT
} OpcodeId;

typedef struct {
    const char *name;
    OpcodeId id;
    Encoding encoding;
    uint16_t number;
    uint8_t processors; /* a mask */
    /* OperandTypes, in the assembler's order. Of accesses only DS has them, for its result and its data. */
    uint8_t dst, src[3];
    uint8_t unit, slots; /* a UnitClass, and how many of its ordinary instructions this one is worth */
    uint32_t flags;      /* INSN_* */
    uint32_t traits;
    uint8_t condition;      /* of a comparison */
    uint8_t data, elements; /* the OperandType in memory or in a matrix, and how many an access moves */
    uint8_t atomic;         /* an AtomicOp */
    struct {
        uint8_t size, depth, blocks; /* each block is a product of size x depth and depth x size */
    } matrix;
} Opcode;

extern const Opcode gcn_opcodes[OPCODE_COUNT];

/* NULL if the processor has no such instruction. A VOP1, VOP2 or VOPC row is found in its own encoding only.
 */
const Opcode *opcode_find(Processor processor, Encoding encoding, unsigned number);

/* What that processor's assembler calls it. */
const char *opcode_name(Processor processor, const Opcode *opcode);

const char *processor_name(Processor processor);
