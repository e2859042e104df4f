#include "isa/gcn/decode/immediates.h"

static void print_wait_counts(FILE *out, Processor processor, unsigned immediate)
{
    WaitCounts counts = wait_counts(processor, immediate);
    WaitCounts most = wait_counts(processor, UINT16_MAX);
    bool vector = counts.vector_memory != most.vector_memory;
    bool exports = counts.exports != most.exports;
    bool scalar = counts.shared_and_scalar != most.shared_and_scalar;
    bool none = !vector && !exports && !scalar;
    if (vector || none)
        fprintf(out, " vmcnt(%u)", counts.vector_memory);
    if (exports || none)
        fprintf(out, " expcnt(%u)", counts.exports);
    if (scalar || none)
        fprintf(out, " lgkmcnt(%u)", counts.shared_and_scalar);
}

static void print_hardware_bits(FILE *out, Processor processor, HardwareBits bits)
{
    static const char *const names[64] = {[HW_REG_MODE] = "MODE",
                                          "STATUS",
                                          "TRAPSTS",
                                          "HW_ID",
                                          "GPR_ALLOC",
                                          "LDS_ALLOC",
                                          "IB_STS",
                                          [HW_REG_SH_MEM_BASES] = "SH_MEM_BASES",
                                          "TBA_LO",
                                          "TBA_HI",
                                          "TMA_LO",
                                          "TMA_HI"};
    if (names[bits.id] && (processor != GFX803 || bits.id < HW_REG_SH_MEM_BASES))
        fprintf(out, " hwreg(HW_REG_%s", names[bits.id]);
    else
        fprintf(out, " hwreg(%u", bits.id);
    if (bits.first || bits.count != 32)
        fprintf(out, ", %u, %u", bits.first, bits.count);
    fputc(')', out);
}

static void print_message(FILE *out, Processor processor, unsigned immediate)
{
    enum { GEOMETRY = 2, GEOMETRY_DONE, SAVE_WAVE, SYSTEM = 15 };
    static const char *const names[16] = {[MESSAGE_INTERRUPT] = "INTERRUPT",
                                          "GS",
                                          "GS_DONE",
                                          "SAVEWAVE",
                                          "STALL_WAVE_GEN",
                                          "HALT_WAVES",
                                          "ORDERED_PS_DONE",
                                          "EARLY_PRIM_DEALLOC",
                                          "GS_ALLOC_REQ",
                                          "GET_DOORBELL"};
    static const char *const geometry[8] = {"NOP", "CUT", "EMIT", "EMIT_CUT"};
    static const char *const system[8] = {NULL, "ECC_ERR_INTERRUPT", "REG_RD", "HOST_TRAP_ACK", "TTRACE_PC"};
    unsigned id = immediate & 15;
    unsigned operation = immediate >> 4 & 7;
    unsigned stream = immediate >> 8 & 3;
    bool is_geometry = id == GEOMETRY || id == GEOMETRY_DONE;
    if (is_geometry && operation && geometry[operation])
        fprintf(out, " sendmsg(MSG_%s, GS_OP_%s, %u)", names[id], geometry[operation], stream);
    else if (id == GEOMETRY_DONE && !operation && !stream)
        fputs(" sendmsg(MSG_GS_DONE, GS_OP_NOP)", out);
    else if (id == SYSTEM && system[operation] && !stream && (operation != 3 || processor == GFX803))
        fprintf(out, " sendmsg(MSG_SYSMSG, SYSMSG_OP_%s)", system[operation]);
    else if (!is_geometry && names[id] && !operation && !stream && (id <= SAVE_WAVE || processor != GFX803))
        fprintf(out, " sendmsg(MSG_%s)", names[id]);
    else if (immediate == (id | operation << 4 | stream << 8))
        fprintf(out, " sendmsg(%u, %u, %u)", id, operation, stream);
    else
        fprintf(out, " %u", immediate);
}

static void print_index_mode(FILE *out, unsigned mode)
{
    static const char *const names[] = {"SRC0", "SRC1", "SRC2", "DST"};
    if (mode >> COUNT_OF(names)) {
        fprintf(out, " 0x%x", mode);
        return;
    }
    fputs(" gpr_idx(", out);
    FOR_EACH_BIT(index, mode)
        fprintf(out, "%s%s", index == lowest_bit(mode) ? "" : ",", names[index]);
    fputc(')', out);
}

void print_scalar_immediate(FILE *out, Processor processor, const Instruction *instruction)
{
    const Opcode *opcode = instruction->opcode;
    unsigned immediate = (unsigned)instruction->immediate;
    switch (opcode->id) {
    case OP_s_waitcnt: print_wait_counts(out, processor, immediate); break;
    case OP_s_getreg_b32:
    case OP_s_setreg_b32:
    case OP_s_setreg_imm32_b32: print_hardware_bits(out, processor, hardware_bits(immediate)); break;
    case OP_s_sendmsg:
    case OP_s_sendmsghalt: print_message(out, processor, immediate); break;
    case OP_s_set_gpr_idx_on:
    case OP_s_set_gpr_idx_mode: print_index_mode(out, immediate); break;
    case OP_s_endpgm:
    case OP_s_endpgm_saved:
    case OP_s_endpgm_ordered_ps_done:
    case OP_s_wakeup:
    case OP_s_barrier:
    case OP_s_icache_inv:
    case OP_s_ttracedata:
    case OP_s_set_gpr_idx_off:
        if (immediate)
            fprintf(out, " %u", immediate);
        break;
    default: {
        bool decimal = opcode->flags & INSN_BRANCH || (opcode->encoding == ENCODING_SOPP && immediate <= 64);
        fprintf(out, decimal ? " %u" : " 0x%x", immediate);
    }
    }
}

void print_swizzle(FILE *out, unsigned pattern)
{
    if (!pattern)
        return;
    fputs(" offset:", out);
    unsigned keep = pattern & 31;
    unsigned set = pattern >> 5 & 31;
    unsigned flip = pattern >> 10 & 31;
    unsigned group = 32 - keep;
    if (pattern >> 8 == 0x80) {
        fprintf(out, "swizzle(QUAD_PERM,%u,%u,%u,%u)", pattern & 3, pattern >> 2 & 3, pattern >> 4 & 3,
                pattern >> 6 & 3);
    } else if (pattern >> 15) {
        fprintf(out, "%u", pattern);
    } else if (keep == 31 && !set && count_bits(flip) == 1) {
        fprintf(out, "swizzle(SWAP,%u)", flip);
    } else if (keep == 31 && !set && flip && count_bits(flip + 1) == 1) {
        fprintf(out, "swizzle(REVERSE,%u)", flip + 1);
    } else if (group > 1 && count_bits(group) == 1 && set < group && !flip) {
        fprintf(out, "swizzle(BROADCAST,%u,%u)", group, set);
    } else {
        /* Each bit of the lane's number becomes 0 or 1, or is preserved or inverted. */
        fputs("swizzle(BITMASK_PERM,\"", out);
        for (unsigned index = 5; index--;)
            fputc("0pi1"[((set ^ flip) >> index & 1) << 1 | (((keep | set) ^ flip) >> index & 1)], out);
        fputs("\")", out);
    }
}

void print_buffer_format(FILE *out, unsigned data_format, unsigned number_format)
{
    static const char *const data[] = {"INVALID",     "8",          "16",          "8_8",
                                       "32",          "16_16",      "10_11_11",    "11_11_10",
                                       "10_10_10_2",  "2_10_10_10", "8_8_8_8",     "32_32",
                                       "16_16_16_16", "32_32_32",   "32_32_32_32", "RESERVED_15"};
    static const char *const numbers[] = {"UNORM", "SNORM", "USCALED",    "SSCALED",
                                          "UINT",  "SINT",  "RESERVED_6", "FLOAT"};
    bool names_data = data_format != 1;
    if (!names_data && !number_format)
        return;
    fputs(" format:[", out);
    if (names_data)
        fprintf(out, "BUF_DATA_FORMAT_%s%s", data[data_format], number_format ? "," : "");
    if (number_format)
        fprintf(out, "BUF_NUM_FORMAT_%s", numbers[number_format]);
    fputc(']', out);
}
