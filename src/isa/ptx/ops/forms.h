/* The tables behind ptx_select. To add an instruction, write its loop and give it a row in the table of its
 * family. The first row that fits is taken, so a fast special case goes above the general one. */
#pragma once

#include "exec/arith/lane_loops.h"
#include "exec/arith/soft_float.h"
#include "isa/ptx/ops/select.h"

/* What ptxas makes of a form for sm_80, on its usual path. A longer sequence goes to the unit that runs most
 * of it, and a step through the slow SFU then adds 4 to its depth. An SFU instruction with a single helper
 * counts as one: the SFU sets its pace. */
typedef struct {
    UnitClass unit;
    uint8_t slots, depth;
} Cost;

enum { CARRY_IN = 1, CARRY_OUT = 2 };

typedef struct {
    /* As in the manual: `.a|b` is a choice, and `{.a|b}` an optional one. Only types must be in order. */
    const char *syntax;
    /* The operands' types, with `|` between the elements of one. T is the instruction's first type, S its
     * second, and W is twice as wide as T. */
    const char *operands;
    const LaneLoop *loop;
    Cost cost;
    Cost literal_cost; /* if it has slots: the cost when the last operand is a literal */
    unsigned carry;
} Form;

/* Each ends with an empty row. */
extern const Form ptx_move_forms[], ptx_integer_forms[], ptx_carry_forms[], ptx_logic_forms[],
    ptx_bit_field_forms[], ptx_compare_forms[], ptx_float_forms[], ptx_approximate_forms[],
    ptx_convert_forms[];

/* A row leaves out the fields that it does not need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define RND ".rn|rz|rm|rp"
#define IRND ".rni|rzi|rmi|rpi"
#define INT_16 ".s16|u16"
#define INT_32 ".s32|u32"
#define INT_64 ".s64|u64"
#define ANY_UP_TO_32 ".b32|u32|s32|f32|b16|u16|s16"
#define ANY_64 ".b64|u64|s64|f64"

/* The meanings of Modifiers.mode. A comparison is the set of relations for which it holds, and a test is a
 * set of classes. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
enum { CLASS_NORMAL = 1, CLASS_SUBNORMAL = 2, CLASS_INFINITE = 4, CLASS_NAN = 8 };
enum { HALF_LOW = LESS, HALF_HIGH = GREATER }; /* .lo and .hi are comparisons too */
enum { MODE_CLAMP = 1 };
enum { MODE_SHIFT_AMOUNT = 1 };
enum { PERMUTE_F4E, PERMUTE_B4E, PERMUTE_RC8, PERMUTE_ECL, PERMUTE_ECR, PERMUTE_RC16 };
enum { PACK_SIGNED = 1, PACK_2_BITS = 2, PACK_4_BITS = 4 };

typedef enum { BOOLEAN_NONE, BOOLEAN_AND, BOOLEAN_OR, BOOLEAN_XOR } Boolean;

/* What a loop that serves several forms needs to know. It travels as the instruction's variant. */
typedef union {
    uint32_t variant;
    struct {
        unsigned mode : 4;
        Rounding rounding : 3;
        Boolean boolean : 2;
        unsigned ftz : 1, sat : 1, relu : 1, nan : 1, xorsign : 1, abs : 1;
        PtxType type : 6, source_type : 6;
    };
} Modifiers;

ALWAYS_INLINE Modifiers modifiers(uint32_t variant) { return (Modifiers){variant}; }

ALWAYS_INLINE unsigned type_bits(PtxType type) { return ptx_types[type].bits; }
ALWAYS_INLINE bool type_is_signed(PtxType type) { return ptx_types[type].kind == KIND_SIGNED; }
ALWAYS_INLINE FloatFormat type_format(PtxType type) { return type == TYPE_F64 ? FORMAT_F64 : FORMAT_F32; }

/* Replaces the arbitrary bits above a narrow type. */
ALWAYS_INLINE uint32_t extend_type(uint32_t a, PtxType type)
{
    return extend_32(a, type_bits(type), type_is_signed(type));
}

ALWAYS_INLINE bool apply_boolean(Boolean operation, bool a, bool b)
{
    return operation == BOOLEAN_AND ? a && b : operation == BOOLEAN_OR ? a || b : a != b;
}
