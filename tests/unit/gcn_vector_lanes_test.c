/* What GCN's vector instructions do with lanes and registers: DPP, SDWA, single lanes, and indexing. */
#include "support/wave_rig.h"

#include <stdlib.h>
#include <string.h>

static Registers before, expected;

/* DPP */

enum { NOWHERE = -1 };

typedef struct {
    char text[40];
    int from[WAVE_LANES];
} Pattern;

typedef LIST(Pattern) Patterns;

/* The pattern in which the lane at each place of a group of `size` reads the place that `source` gives. */
#define PATTERN(size, source, ...)                                                                     \
    do {                                                                                               \
        Pattern pattern;                                                                               \
        snprintf(pattern.text, sizeof pattern.text, __VA_ARGS__);                                      \
        for (int lane = 0; lane < WAVE_LANES; lane++) {                                                \
            int place __attribute__((unused)) = lane % (size), from = (source);                        \
            pattern.from[lane] = from < 0 || from >= (size) ? NOWHERE : lane / (size) * (size) + from; \
        }                                                                                              \
        LIST_PUSH(patterns, pattern);                                                                  \
    } while (0)

static Patterns every_pattern(void)
{
    Patterns patterns = {0};
    for (int n = 0; n < 256; n++) {
        int quad[] = {n / 64, n / 16 % 4, n / 4 % 4, n % 4};
        PATTERN(4, quad[place], "quad_perm:[%d,%d,%d,%d]", quad[0], quad[1], quad[2], quad[3]);
    }
    for (int n = 1; n < 16; n++) {
        PATTERN(16, place + n, "row_shl:%d", n);
        PATTERN(16, place - n, "row_shr:%d", n);
        PATTERN(16, (place - n) & 15, "row_ror:%d", n);
    }
    for (int n = 0; n < 16; n++)
        PATTERN(16, n, "row_newbcast:%d", n);
    PATTERN(64, place + 1, "wave_shl:1");
    PATTERN(64, place - 1, "wave_shr:1");
    PATTERN(64, (place + 1) & 63, "wave_rol:1");
    PATTERN(64, (place - 1) & 63, "wave_ror:1");
    PATTERN(16, 15 - place, "row_mirror");
    PATTERN(8, 7 - place, "row_half_mirror");
    PATTERN(64, place / 16 * 16 - 1, "row_bcast:15");
    PATTERN(64, place / 32 * 32 - 1, "row_bcast:31");
    return patterns;
}

static void test_dpp(void **state)
{
    static const struct {
        unsigned rows, banks;
        bool bound;
    } forms[] = {{0xf, 0xf, false}, {0xf, 0xf, true}, {0xa, 0x7, false}, {0x7, 0xc, true}};
    Patterns patterns = every_pattern();
    Listing listing = {.processor = GFX90A};
    LIST_EACH(pattern, patterns)
        for (size_t form = 0; form < COUNT_OF(forms); form++)
            listing_add(&listing, "v_sub_u32 v2, v2, v4 %s row_mask:%u bank_mask:%u %s", pattern->text,
                        forms[form].rows, forms[form].banks, forms[form].bound ? "bound_ctrl:1" : "");
    listing_assemble(&listing);
    for (size_t run = 0; run < 2 * listing.lines.count; run++) {
        size_t line = run / 2, form = line % COUNT_OF(forms);
        registers_fill(&before, INTEGERS, run % 2);
        expected = before;
        FOR_EACH_LANE(lane, before.exec) {
            int from = patterns.items[line / COUNT_OF(forms)].from[lane];
            bool found = from != NOWHERE && before.exec & bit(from);
            if (forms[form].rows & bit(lane / 16) && forms[form].banks & bit(lane / 4 % 4) &&
                (found || forms[form].bound))
                expected.v[2][lane] = (found ? before.v[2][from] : 0) - before.v[4][lane];
        }
        listing_check(&listing, line, &before, &expected);
    }
    free(patterns.items);
    listing_free(&listing);
}

/* The steps with which LLVM and rocPRIM scan a wavefront, and the modifiers and widths that DPP can have. */
static void test_dpp_scan(void **state)
{
    Listing listing = {.processor = GFX90A};
    for (unsigned step = 1; step < 16; step *= 2)
        listing_add(&listing, "v_add_u32 v0, v0, v0 row_shr:%u bound_ctrl:1", step);
    listing_add(&listing, "v_add_u32 v0, v0, v0 row_bcast:15 row_mask:0xa");
    listing_add(&listing, "v_add_u32 v0, v0, v0 row_bcast:31 row_mask:0xc");
    listing_add(&listing, "v_add_f32 v1, -v1, |v1| row_mirror");
    listing_add(&listing, "v_floor_f64 v[2:3], v[2:3] row_newbcast:5");
    listing_assemble(&listing);
    registers_fill(&before, INTEGERS, true);
    for (int lane = 0; lane < WAVE_LANES; lane++) {
        before.v[1][lane] = f32_bits((float)(-1 - lane));
        set_pair(&before.v[2], lane, f64_bits(0x1p40 + lane + 0.5));
    }
    expected = before;
    for (size_t line = 0; line < listing.lines.count; line++)
        listing_run(&listing, line, &expected);
    uint32_t sum = 0;
    for (int lane = 0; lane < WAVE_LANES; lane++) {
        int row = lane & ~15;
        assert_int_equal(expected.v[0][lane], sum += before.v[0][lane]);
        assert_int_equal(expected.v[1][lane], f32_bits((float)(2 * row + 17)));
        assert_int_equal(pair_of(&expected.v[2], lane), f64_bits(0x1p40 + row + 5));
    }
    listing_free(&listing);
}

/* SDWA */

static const struct {
    const char *name;
    unsigned first, bytes;
} parts[] = {{"BYTE_0", 0, 1}, {"BYTE_1", 1, 1}, {"BYTE_2", 2, 1}, {"BYTE_3", 3, 1},
             {"WORD_0", 0, 2}, {"WORD_1", 2, 2}, {"DWORD", 0, 4}};

static uint32_t part_of(uint32_t word, unsigned part, bool extend)
{
    uint32_t shifted = word >> 8 * parts[part].first;
    if (parts[part].bytes == 1)
        return extend ? (uint32_t)(int8_t)shifted : (uint8_t)shifted;
    if (parts[part].bytes == 2)
        return extend ? (uint32_t)(int16_t)shifted : (uint16_t)shifted;
    return word;
}

static uint32_t with_part(uint32_t old, unsigned part, SdwaUnused unused, uint32_t value)
{
    uint32_t word = 0;
    for (unsigned byte = 0, end = parts[part].first + parts[part].bytes; byte < 4; byte++) {
        uint32_t bits = 0;
        if (byte >= parts[part].first && byte < end)
            bits = value >> 8 * (byte - parts[part].first);
        else if (unused == UNUSED_PRESERVE)
            bits = old >> 8 * byte;
        else if (unused == UNUSED_SIGN_EXTEND && byte >= end)
            bits = -(word >> (8 * end - 1) & 1);
        word |= (bits & 0xff) << 8 * byte;
    }
    return word;
}

typedef struct {
    unsigned dst, unused, first, second, extends;
} Selection;

static Selection selection(size_t n)
{
    return (Selection){n % 7, n / 7 % 3, n / 21 % 7, n / 147 % 7, n / 1029};
}

static void test_sdwa(void **state)
{
    static const char *const unused[] = {"PAD", "SEXT", "PRESERVE"};
    Listing listing = {.processor = GFX803};
    for (Selection s; s = selection(listing.lines.count), s.extends < 2;)
        listing_add(&listing, "v_xor_b32_sdwa v0, %s dst_sel:%s dst_unused:UNUSED_%s src0_sel:%s src1_sel:%s",
                    s.extends ? "sext(v2), v4" : "v2, sext(v4)", parts[s.dst].name, unused[s.unused],
                    parts[s.first].name, parts[s.second].name);
    listing_assemble(&listing);
    for (size_t line = 0; line < listing.lines.count; line++) {
        Selection s = selection(line);
        registers_fill(&before, INTEGERS, line % 2);
        expected = before;
        FOR_EACH_LANE(lane, before.exec) {
            uint32_t value = part_of(before.v[2][lane], s.first, s.extends) ^
                             part_of(before.v[4][lane], s.second, !s.extends);
            expected.v[0][lane] = with_part(before.v[0][lane], s.dst, s.unused, value);
        }
        listing_check(&listing, line, &before, &expected);
    }
    listing_free(&listing);
}

static void test_sdwa_preserves_the_other_bytes(void **state)
{
    Listing listing = {.processor = GFX900};
    listing_add(&listing, "v_or_b32_sdwa v0, v1, v2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE");
    listing_assemble(&listing);
    before = (Registers){.exec = 1, .v = {{0xaabbccdd}, {0x12}, {0x01}}};
    listing_run(&listing, 0, &before);
    assert_int_equal(before.v[0][0], 0xaa13ccdd);
    listing_free(&listing);
}

static Uint128 sdwa_forms(size_t index, Inputs in, const char **text)
{
    const uint64_t sum = (uint32_t)in.a + (in.b >> 8 & 0xff);
    FLAGGED("v_cmp_lt_i32_sdwa s[0:1], sext(v2), v4 src0_sel:BYTE_1 src1_sel:WORD_1", 0,
            (int8_t)(in.a >> 8) < (uint16_t)(in.b >> 16));
    FLAGGED("v_cmp_gt_i16_sdwa s[0:1], v2, v4 src0_sel:BYTE_3 src1_sel:WORD_1", 0,
            (uint8_t)(in.a >> 24) > (int16_t)(in.b >> 16));
    FLAGGED("v_cmp_gt_u16_sdwa s[0:1], sext(v2), v4 src0_sel:BYTE_0", 0,
            (uint16_t)(int8_t)in.a > (uint16_t)in.b);
    REFERENCE("v_add_u32_sdwa v0, v2, v4 clamp src1_sel:BYTE_1", SMALLER(sum, UINT32_MAX));
    REFERENCE("v_lshlrev_b32_sdwa v0, 3, s2 src1_sel:WORD_1", (in.scalar >> 16 & 0xffff) << 3);
    REFERENCE("v_add_u16_sdwa v0, v2, v4 dst_unused:UNUSED_PAD src0_sel:WORD_1",
              (uint16_t)((in.a >> 16) + in.b));
    REFERENCE("v_add_u16_sdwa v0, v2, v4 dst_sel:WORD_1 dst_unused:UNUSED_PAD", (in.a + in.b) << 16);
    REFERENCE("v_cvt_f32_i32_sdwa v0, sext(v2) src0_sel:WORD_1", f32_bits((int16_t)(in.a >> 16)));
    return 0;
}

static void test_sdwa_forms(void **state) { check_references(GFX900, INTEGERS, sdwa_forms); }

/* Single lanes, EXEC and indexing */

static void test_moves(void **state)
{
    Listing listing = {.processor = GFX90A};
    const char *lines[] = {"v_readlane_b32 s8, v2, s9",
                           "v_readfirstlane_b32 s10, v4",
                           "v_writelane_b32 v6, s2, 63",
                           "v_swap_b32 v0, v1",
                           "v_nop",
                           "v_accvgpr_write_b32 a1, v3",
                           "v_accvgpr_mov_b32 a2, a1",
                           "v_accvgpr_read_b32 v8, a2",
                           "v_cmpx_lt_u32 vcc, v2, v4"};
    for (size_t line = 0; line < COUNT_OF(lines); line++)
        listing_add(&listing, "%s", lines[line]);
    listing_assemble(&listing);
    const LaneMask masks[] = {UINT64_MAX, 0x00f0f0f0f0f0f000, 0};
    for (size_t mask = 0; mask < COUNT_OF(masks); mask++) {
        registers_fill(&before, INTEGERS, true);
        before.exec = masks[mask];
        before.s[9] = WAVE_LANES + 5;
        expected = before;
        expected.s[8] = before.v[2][5];
        expected.s[10] = before.v[4][mask == 1 ? 12 : 0];
        expected.v[6][63] = before.s[2];
        expected.exec = 0;
        FOR_EACH_LANE(lane, before.exec) {
            expected.v[0][lane] = before.v[1][lane];
            expected.v[1][lane] = before.v[0][lane];
            expected.v[8][lane] = expected.a[1][lane] = expected.a[2][lane] = before.v[3][lane];
            expected.exec |= (LaneMask)(before.v[2][lane] < before.v[4][lane]) << lane;
        }
        set_scalar_pair(&expected, SGPR_VCC, expected.exec);
        for (size_t line = 0; line + 1 < COUNT_OF(lines); line++)
            listing_run(&listing, line, &before);
        listing_check(&listing, COUNT_OF(lines) - 1, &before, &expected);
    }
    listing_free(&listing);
}

static void test_indexing(void **state)
{
    static const struct {
        const char *text;
        uint32_t mode, m0;
        int to, from;
    } cases[] = {
        {"v_movrels_b32 v1, v2", 0, 3, 1, 5},
        {"v_movreld_b32 v1, v2", 0, 3, 4, 2},
        {"v_movrelsd_b32 v1, v2", 0, 3, 4, 5},
        {"v_movreld_b32 v1, v2", 0, RIG_VGPRS - 2, RIG_VGPRS - 1, 2},
        {"v_movreld_b32 v1, v2", 0, RIG_VGPRS - 1, NOWHERE, 2},
        {"v_movreld_b32 v1, v2", 0, UINT32_MAX, NOWHERE, 2},
        {"v_movrels_b32 v1, v2", 0, 1 << 24, 1, 0},
        {"v_mov_b32 v1, v2", 0, 0x9003, 1, 2},
        {"v_mov_b32 v1, v2", MODE_GPR_INDEX, 0x1003, 1, 5},
        {"v_mov_b32 v1, v2", MODE_GPR_INDEX, 0x8003, 4, 2},
        {"v_mov_b32 v1, v2", MODE_GPR_INDEX, 0x80ff, NOWHERE, 2},
        {"v_or_b32 v1, 0, v2", MODE_GPR_INDEX, 0x3004, 1, 6},
        {"v_bfi_b32 v1, 0, v2, v3", MODE_GPR_INDEX, 0x4004, 1, 7},
    };
    Listing listing = {.processor = GFX803};
    for (size_t line = 0; line < COUNT_OF(cases); line++)
        listing_add(&listing, "%s", cases[line].text);
    listing_assemble(&listing);
    for (size_t line = 0; line < COUNT_OF(cases); line++) {
        registers_fill(&before, INTEGERS, line % 2);
        before.mode |= cases[line].mode;
        before.s[SGPR_M0] = cases[line].m0;
        expected = before;
        FOR_EACH_LANE(lane, cases[line].to == NOWHERE ? 0 : before.exec)
            expected.v[cases[line].to][lane] = before.v[cases[line].from][lane];
        listing_check(&listing, line, &before, &expected);
    }
    listing_free(&listing);
}

/* Every row of the tables */

static bool lowers(const Opcode *opcode)
{
    Arena arena = {0};
    Error error;
    Config config = {.core_matrix_unit = 1};
    Lowering lowering = {.processor = GFX90A, .config = &config, .arena = &arena, .error = &error};
    bool scalar = opcode->dst == TYPE_MASK || opcode->traits & TRAIT_SCALAR_DST;
    Instruction instruction = {.opcode = opcode,
                               .encoding = opcode->encoding,
                               .dst_count = 1,
                               .dst = {{scalar ? FIELD_SGPR : FIELD_VGPR, 1}}};
    while (instruction.src_count < 3 && opcode->src[instruction.src_count])
        instruction.src[instruction.src_count++] = (Field){.kind = FIELD_VGPR, .words = 1};
    Insn in = {0};
    bool lowered = lower_vector(&lowering, &instruction, &in) && in.exec;
    free(lowering.constants.items);
    arena_free(&arena);
    return lowered;
}

static void test_every_row_has_a_body(void **state)
{
    for (const Opcode *opcode = gcn_opcodes; opcode < gcn_opcodes + OPCODE_COUNT; opcode++)
        if (!strncmp(opcode->name, "v_", 2) &&
            lowers(opcode) != (opcode->id != OP_v_screen_partition_4se_b32))
            fail_msg("%s", opcode->name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_dpp),        cmocka_unit_test(test_dpp_scan),
        cmocka_unit_test(test_sdwa),       cmocka_unit_test(test_sdwa_preserves_the_other_bytes),
        cmocka_unit_test(test_sdwa_forms), cmocka_unit_test(test_moves),
        cmocka_unit_test(test_indexing),   cmocka_unit_test(test_every_row_has_a_body),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
