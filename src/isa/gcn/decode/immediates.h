/* Immediates that have fields of their own, and how the assembler spells them. */
#pragma once

#include "isa/gcn/decode/instruction.h"

/* What s_waitcnt waits for. Each count has a greatest value, which waits for nothing. */
typedef struct {
    unsigned vector_memory, exports, shared_and_scalar;
} WaitCounts;

static inline WaitCounts wait_counts(Processor processor, unsigned immediate)
{
    unsigned high = processor == GFX803 ? 0 : immediate >> 14 & 3;
    return (WaitCounts){high << 4 | (immediate & 15), immediate >> 4 & 7, immediate >> 8 & 15};
}

typedef enum {
    HW_REG_MODE = 1,
    HW_REG_STATUS,
    HW_REG_TRAPSTS,
    HW_REG_HW_ID,
    HW_REG_GPR_ALLOC,
    HW_REG_LDS_ALLOC,
    HW_REG_IB_STS,
    HW_REG_SH_MEM_BASES = 15,
} HardwareRegister;

/* The bits that s_getreg and s_setreg name. */
typedef struct {
    unsigned id, first, count;
} HardwareBits;

static inline HardwareBits hardware_bits(unsigned immediate)
{
    return (HardwareBits){immediate & 63, immediate >> 6 & 31, (immediate >> 11 & 31) + 1};
}

enum { MESSAGE_INTERRUPT = 1 };

/* Each writes a space first, or nothing if the assembler leaves that value out. */
void print_scalar_immediate(FILE *out, Processor processor, const Instruction *instruction);
void print_swizzle(FILE *out, unsigned pattern);
void print_buffer_format(FILE *out, unsigned data_format, unsigned number_format);

/* Of a FIELD_SPECIAL, by its number. */
const char *gcn_special_name(unsigned source);
