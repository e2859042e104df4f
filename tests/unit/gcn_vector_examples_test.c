/* Worked examples of the operand forms, modifiers and modes of GCN's floating-point instructions. */
#include "support/wave_rig.h"

#define ONE 0x3f800000u
#define TWO 0x40000000u
#define THREE 0x40400000u
#define MINUS 0x80000000u
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

/* Halves: 1 is 0x3c00, 2 is 0x4000, 3 is 0x4200, 4 is 0x4400, 5 is 0x4500, 7 is 0x4700 and 10 is 0x4900. */
static const struct {
    Processor processor;
    uint32_t mode;
    const char *text;
    uint64_t old, a, b, c, result; /* v[0:1], v[2:3], v[4:5], v[6:7], and v[0:1] afterwards */
} examples[] = {
    /* Accumulators and literals */
    {GFX803, 0, "v_mac_f32 v0, v2, v4", ONE, TWO, THREE, 0, 0x40e00000},
    {GFX803, 0, "v_madmk_f32 v0, v2, 0x41200000, v4", 0, TWO, THREE, 0, 0x41b80000},
    {GFX803, 0, "v_madak_f32 v0, v2, v4, 0x41200000", 0, TWO, THREE, 0, 0x41800000},
    {GFX90A, COMPUTE_MODE, "v_fmac_f32 v0, v2, v4", MINUS | ONE, 0x3f800800, 0x3f800800, 0, 0x3a000400},
    {GFX90A, COMPUTE_MODE, "v_mac_f32 v0, v2, v4", MINUS | ONE, 0x3f800800, 0x3f800800, 0, 0x3a000000},
    {GFX90A, COMPUTE_MODE, "v_fmac_f64 v[0:1], 4.0, v[2:3]", PAIR(0, 0x3ff00000), PAIR(0, TWO), 0, 0,
     PAIR(0, 0x40220000)},
    {GFX90A, COMPUTE_MODE, "v_ceil_f64 v[0:1], 0x40090000", 0, 0, 0, 0, PAIR(0, 0x40100000)},

    /* The other half of a 16-bit result's register */
    {GFX803, COMPUTE_MODE, "v_mac_f16 v0, v2, v4", 0xabcd3c00, 0x4000, 0x4200, 0, 0x4700},
    {GFX900, COMPUTE_MODE, "v_mac_f16 v0, v2, v4", 0xabcd3c00, 0x4000, 0x4200, 0, 0xabcd4700},
    {GFX900, COMPUTE_MODE, "v_madak_f16 v0, v2, v4, 0x4400", 0, 0x4000, 0x4200, 0, 0x4900},
    {GFX900, COMPUTE_MODE, "v_madmk_f16 v0, v2, 0x4200, v4", 0, 0x4000, 0x3c00, 0, 0x4700},
    {GFX803, COMPUTE_MODE, "v_fma_f16 v0, v2, v4, 1.0", 0xabcd0000, 0x4000, 0x4200, 0, 0x4700},
    {GFX900, COMPUTE_MODE, "v_fma_f16 v0, v2, v4, 1.0", 0xabcd0000, 0x4000, 0x4200, 0, 0xabcd4700},
    {GFX900, COMPUTE_MODE, "v_fma_legacy_f16 v0, v2, v4, 1.0", 0xabcd0000, 0x4000, 0x4200, 0, 0x4700},
    {GFX900, COMPUTE_MODE, "v_fma_f16 v0, v2, v4, 1.0 op_sel:[1,0,0,1]", 0xabcd, 0x40000000, 0x4200, 0,
     0x4700abcd},
    {GFX900, COMPUTE_MODE, "v_add_f16 v0, v2, v4", 0xabcd0000, 0x4000, 0x4200, 0, 0x4500},
    {GFX803, COMPUTE_MODE, "v_add_f16_sdwa v0, -v2, v4 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1",
     1, 0x40000000, 0x4200, 0, 0x3c000000},
    {GFX900, COMPUTE_MODE, "v_div_fixup_f16 v0, v2, v4, v6", 0xabcd0000, 0x4000, 0xc000, 0x4400, 0xabcdc000},
    {GFX803, COMPUTE_MODE, "v_div_fixup_f16 v0, v2, v4, v6", 0xabcd0000, 0x4000, 0, 0, 0xfe00},

    /* Packed and mixed */
    {GFX900, COMPUTE_MODE, "v_pk_add_f16 v0, v2, 1.0 op_sel_hi:[1,0]", 0, 0x42004000, 0, 0, 0x44004200},
    {GFX900, COMPUTE_MODE, "v_pk_mul_f16 v0, v0, v0 op_sel:[1,1] op_sel_hi:[0,1] neg_lo:[1,0]", 0x40004500, 0,
     0, 0, 0x4900c400},
    {GFX908, COMPUTE_MODE, "v_pk_fmac_f16 v0, v2, v4", 0x44003c00, 0x42004000, 0x40004200, 0, 0x49004700},
    {GFX90A, COMPUTE_MODE, "v_pk_add_f32 v[0:1], v[0:1], 1.0 op_sel:[1,0] op_sel_hi:[0,0]", PAIR(ONE, TWO), 0,
     0, 0, PAIR(THREE, TWO)},
    {GFX90A, COMPUTE_MODE, "v_pk_mul_f32 v[0:1], v[2:3], v[4:5] op_sel_hi:[0,1] neg_hi:[0,1]", 0, ONE,
     PAIR(TWO, THREE), 0, PAIR(TWO, MINUS | THREE)},
    {GFX90A, COMPUTE_MODE, "v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[0:1]", PAIR(ONE, TWO), PAIR(ONE, ONE),
     PAIR(ONE, ONE), 0, PAIR(TWO, THREE)},
    {GFX900, 0, "v_mad_mix_f32 v0, v2, |v4|, -v6 op_sel:[1,0,0] op_sel_hi:[1,1,0]", 0, 0x40000000, 0xc000,
     ONE, THREE},
    {GFX906, COMPUTE_MODE, "v_fma_mix_f32 v0, v2, v4, v6 op_sel_hi:[0,0,1]", 0, ONE, ONE, 0x4000, THREE},
    {GFX906, COMPUTE_MODE, "v_fma_mixlo_f16 v0, v2, v4, v6", 0xabcd1234, TWO, THREE, ONE, 0xabcd4700},
    {GFX906, COMPUTE_MODE, "v_fma_mixhi_f16 v0, v2, v4, v6", 0xabcd1234, TWO, THREE, ONE, 0x47001234},
    {GFX900, 0, "v_mad_mixlo_f16 v0, v2, v4, v6 clamp", 0xabcd1234, TWO, THREE, ONE, 0xabcd3c00},
    {GFX900, 0, "v_mad_mixhi_f16 v0, v2, v4, v6", 0xabcd1234, TWO, THREE, ONE, 0x47001234},
    {GFX906, COMPUTE_MODE, "v_dot2_f32_f16 v0, v2, v4, v6", 0, 0x42004000, 0x45004400, ONE, 0x41c00000},
    {GFX906, COMPUTE_MODE, "v_dot2_f32_f16 v0, v2, v4, v6 op_sel:[1,0,0] op_sel_hi:[0,1,1] neg_hi:[0,1,0]", 0,
     0x42004000, 0x45004400, ONE, THREE},
    {GFX908, COMPUTE_MODE, "v_dot2c_f32_f16 v0, v2, v4", ONE, 0x42004000, 0x45004400, 0, 0x41c00000},

    /* Output modifiers count only outside IEEE mode and without subnormals. */
    {GFX900, 0, "v_add_f32 v0, v2, v4 mul:2", 0, ONE, TWO, 0, 0x40c00000},
    {GFX900, 0, "v_add_f16 v0, v2, v4 div:2", 0, 0x3c00, 0x4200, 0, 0x4000},
    {GFX900, 0, "v_add_f64 v[0:1], v[2:3], 0 mul:4", 0, PAIR(0, TWO), 0, 0, PAIR(0, 0x40200000)},
    {GFX900, MODE_IEEE, "v_add_f32 v0, v2, v4 mul:2", 0, ONE, TWO, 0, THREE},
    {GFX900, KEEP_SUBNORMALS, "v_add_f32 v0, v2, v4 mul:2", 0, ONE, TWO, 0, THREE},
    {GFX900, MODE_DX10_CLAMP, "v_add_f32 v0, v2, v4 clamp", 0, 0x7fc00001, ONE, 0, 0},
    {GFX900, 0, "v_add_f32 v0, v2, v4 clamp", 0, 0x7fc00001, ONE, 0, 0x7fc00001},
    {GFX900, 0, "v_min_f32 v0, v2, v4", 0, 0x7f800001, TWO, 0, TWO},
    {GFX900, MODE_IEEE, "v_min_f32 v0, v2, v4", 0, 0x7f800001, TWO, 0, 0x7fc00001},
    {GFX900, COMPUTE_MODE | MODE_FP16_OVERFLOW, "v_add_f16 v0, v2, v2", 0, 0xfbff, 0, 0, 0xfbff},
    {GFX900, COMPUTE_MODE | MODE_FP16_OVERFLOW, "v_add_f16 v0, v2, v2", 0, 0x7c00, 0, 0, 0x7c00},

    /* Rounding down, x - x is -0. */
    {GFX900, KEEP_SUBNORMALS | 2, "v_fract_f32 v0, v2", 0, 0, 0, 0, MINUS},

    /* Flushing leaves moves and classes alone. */
    {GFX803, 0, "v_cndmask_b32 v0, -v2, v4, s[0:1]", 0, 1, 0, 0, MINUS | 1},
    {GFX900, 0, "v_max_f32 v0, v2, v2", 0, MINUS | 1, 0, 0, MINUS},

    /* Graphics' arithmetic */
    {GFX900, COMPUTE_MODE, "v_mul_legacy_f32 v0, v2, v4", 1, MINUS, 0x7f800000, 0, 0},
    {GFX900, COMPUTE_MODE, "v_mad_legacy_f32 v0, v2, v4, v6", 0, 0x7fc00000, 0, TWO, TWO},
    {GFX900, COMPUTE_MODE, "v_cubeid_f32 v0, v2, v4, v6", 0, ONE, MINUS | THREE, TWO, THREE},
    {GFX900, COMPUTE_MODE, "v_cubesc_f32 v0, v2, v4, v6", 0, THREE, ONE, TWO, MINUS | TWO},
    {GFX900, COMPUTE_MODE, "v_cubetc_f32 v0, v2, v4, v6", 0, ONE, MINUS | THREE, TWO, MINUS | TWO},
    {GFX900, COMPUTE_MODE, "v_cubema_f32 v0, v2, v4, v6", 0, ONE, TWO, MINUS | THREE, 0xc0c00000},
};

static void test_examples(void **state)
{
    static Registers before, expected;
    for (Processor processor = 0; processor < PROCESSOR_COUNT; processor++) {
        Listing listing = {.processor = processor};
        for (size_t n = 0; n < COUNT_OF(examples); n++)
            listing_add(&listing, "%s", examples[n].processor == processor ? examples[n].text : "v_nop");
        listing_assemble(&listing);
        for (size_t run = 0; run < 2 * COUNT_OF(examples); run++) {
            size_t n = run / 2;
            if (examples[n].processor != processor)
                continue;
            before = (Registers){.exec = run % 2 ? random_bits() : UINT64_MAX, .mode = examples[n].mode};
            for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
                set_pair(&before.v[0], lane, examples[n].old);
                set_pair(&before.v[2], lane, examples[n].a);
                set_pair(&before.v[4], lane, examples[n].b);
                set_pair(&before.v[6], lane, examples[n].c);
            }
            expected = before;
            FOR_EACH_LANE(lane, before.exec)
                set_pair(&expected.v[0], lane, examples[n].result);
            listing_check(&listing, n, &before, &expected);
        }
        listing_free(&listing);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_examples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
