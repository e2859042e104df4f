/* Every MFMA instruction against a plain product of matrices, laid out by the formulas of AMD's manual. */
#include "support/wave_rig.h"

#include <stdlib.h>
#include <string.h>

/* As an instruction's name gives it. */
typedef struct {
    int size, depth, blocks, bits, result_bits;
    char kind; /* 'f', 'b' or 'i' */
    int cbsz, abid, blgp;
    bool adds_one; /* C is a constant */
} Form;

static Form form_of(const char *name)
{
    char *at;
    Form form = {.size = (int)strtol(strchr(name, 'x') + 1, &at, 10),
                 .result_bits = strstr(name, "f64") ? 64 : 32};
    form.depth = (int)strtol(at + 1, &at, 10);
    form.kind = *at;
    form.bits = (int)strtol(strpbrk(at, "1368"), NULL, 10);
    int per_lane =
        strstr(name, "_1k") || (form.kind == 'f' && form.bits == 16) ? 4 : LARGER(32 / form.bits, 1);
    form.blocks = per_lane * WAVE_LANES / (form.size * form.depth);
    return form;
}

static int per_lane(Form f) { return f.size * f.depth * f.blocks / WAVE_LANES; }
static int result_rows(Form f) { return f.size * f.size * f.blocks / WAVE_LANES * f.result_bits / 32; }

/* Of a small integer, which every type holds exactly. */
static uint64_t encode(int value, char kind, int bits)
{
    if (kind == 'i')
        return (uint64_t)value & low_bits(bits);
    if (bits == 64)
        return f64_bits(value);
    uint32_t single = f32_bits((float)value);
    if (bits == 32 || kind == 'b' || !value)
        return single >> (32 - bits);
    return (single >> 16 & 0x8000) | ((single >> 13 & 0x3ffff) - ((127 - 15) << 10));
}

static void put(uint32_t (*rows)[WAVE_LANES], int item, int lane, int bits, uint64_t value)
{
    if (bits == 64)
        set_pair(&rows[2 * item], lane, value);
    else
        rows[item * bits / 32][lane] |= (uint32_t)value << item * bits % 32;
}

static void put_result(uint32_t (*rows)[WAVE_LANES], Form f, int block, int i, int j, int value)
{
    int height = f.bits == 64 ? 1 : 4, blocks_across = (int)divide_up(WAVE_LANES, f.size * f.size / height);
    int groups_across = WAVE_LANES / blocks_across / f.size, groups = f.size / (height * groups_across);
    int item = i % height + height * (i / (height * groups_across) + groups * (block / blocks_across));
    int lane = j + f.size * (i / height % groups_across + groups_across * (block % blocks_across));
    if (f.bits == 64 && f.size == 4)
        item = 0, lane = 16 * i + 4 * block + j;
    put(rows, item, lane, f.result_bits, encode(value, f.kind == 'i' ? 'i' : 'f', f.result_bits));
}

static int lane_of(Form f, int block, int line, int k)
{
    return line + f.size * (block + f.blocks * (k / per_lane(f)));
}
static int small(void) { return (int)(random_bits() % 255) - 127; }

static void check_form(const Listing *listing, size_t line, Form f)
{
    static const int quarters_of_b[8][4] = {{0, 1, 2, 3}, {0, 1, 0, 1}, {2, 3, 2, 3}, {1, 2, 3, 0},
                                            {0, 0, 0, 0}, {1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3}};
    static Registers before, expected;
    int a[4][WAVE_LANES] = {0}, b[4][WAVE_LANES] = {0};
    before = (Registers){.exec = random_bits() | 1, .mode = COMPUTE_MODE};
    for (int item = 0; item < per_lane(f); item++) {
        for (int lane = 0; lane < WAVE_LANES; lane++) {
            put(&before.v[0], item, lane, f.bits, encode(a[item][lane] = small(), f.kind, f.bits));
            put(&before.v[2], item, lane, f.bits, encode(b[item][lane] = small(), f.kind, f.bits));
        }
    }
    expected = before;
    for (int n = 0; n < f.blocks * f.size * f.size; n++) {
        int block = n / f.size / f.size, i = n / f.size % f.size, j = n % f.size,
            sum = f.adds_one ? 1 : small();
        put_result(&before.a[32], f, block, i, j, sum);
        put_result(&expected.a[32], f, block, i, j, sum);
        for (int k = 0; k < f.depth; k++) {
            int from_a = lane_of(f, (block >> f.cbsz << f.cbsz) + f.abid, i, k),
                from_b = lane_of(f, block, j, k);
            sum += a[k % per_lane(f)][from_a] *
                   b[k % per_lane(f)][16 * quarters_of_b[f.blgp][from_b / 16] + from_b % 16];
        }
        put_result(&expected.a[0], f, block, i, j, sum);
    }
    listing_check(listing, line, &before, &expected);
}

static void add_form(Listing *listing, const char *name, Form f)
{
    bool pairs = per_lane(f) * f.bits == 64;
    char addend[32];
    snprintf(addend, sizeof addend, "a[32:%d]", 31 + result_rows(f));
    listing_add(listing, "%s a[0:%d], %s, %s cbsz:%d abid:%d blgp:%d", name, result_rows(f) - 1,
                pairs ? "v[0:1], v[2:3]" : "v0, v2",
                !f.adds_one     ? addend
                : f.kind == 'i' ? "1"
                                : "1.0",
                f.cbsz, f.abid, f.blgp);
}

static void check_every_shape(Processor processor, size_t shapes)
{
    enum { VARIANTS = 10 };
    Listing listing = {.processor = processor};
    LIST(Form) forms = {0};
    for (const Opcode *opcode = gcn_opcodes; opcode < gcn_opcodes + OPCODE_COUNT; opcode++) {
        if (!strstr(opcode->name, "mfma") || !(opcode->processors & bit(processor)))
            continue;
        for (int variant = 0; variant < VARIANTS; variant++) {
            Form f = form_of(opcode->name);
            f.adds_one = variant == 8 && processor == GFX90A;
            if (f.bits != 64 && variant < 8) {
                f.blgp = variant;
                f.cbsz = variant % (int)(highest_bit(f.blocks) + 1);
                f.abid = (int)(random_bits() & low_bits(f.cbsz));
            }
            add_form(&listing, opcode->name, f);
            LIST_PUSH(forms, f);
        }
    }
    assert_int_equal(forms.count, shapes * VARIANTS);
    listing_assemble(&listing);
    for (size_t line = 0; line < forms.count; line++)
        check_form(&listing, line, forms.items[line]);
    free(forms.items);
    listing_free(&listing);
}

static void test_gfx908(void **state) { check_every_shape(GFX908, 20); }
static void test_gfx90a(void **state) { check_every_shape(GFX90A, 27); }

/* The MI200 flushes the subnormals of 16-bit factors, and the MI100 does not. */
static void test_subnormal_halves(void **state)
{
    static Registers registers;
    for (Processor processor = GFX908; processor <= GFX90A; processor++) {
        Listing listing = {.processor = processor};
        listing_add(&listing, "v_mfma_f32_4x4x4f16 a[0:3], v[0:1], v[2:3], a[0:3]");
        listing_assemble(&listing);
        registers = (Registers){.exec = UINT64_MAX, .mode = COMPUTE_MODE, .v = {{0x0001}, {0}, {0x3c00}}};
        listing_run(&listing, 0, &registers);
        assert_int_equal(registers.a[0][0], processor == GFX908 ? f32_bits(0x1p-24f) : 0);
        listing_free(&listing);
    }
}

static void test_refusals(void **state)
{
    Listing listing = {.processor = GFX90A};
    listing_add(&listing, "v_mfma_f32_16x16x4f32 v[4:7], v0, v1, v[4:7]");
    listing_add(&listing, "v_mfma_f32_16x16x4f32 v[4:7], v0, v1, v[4:7] cbsz:3");
    listing_assemble(&listing);
    assert_int_equal(listing_refusal(&listing, 0).kind, ERROR_NONE);
    assert_int_equal(listing_refusal(&listing, 1).kind, ERROR_INVALID);
    listing.lacks_matrix_unit = true;
    Error error = listing_refusal(&listing, 0);
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
    assert_non_null(strstr(error.message, "v_mfma_f32_16x16x4f32 needs a matrix unit"));
    listing_free(&listing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gfx908),
        cmocka_unit_test(test_gfx90a),
        cmocka_unit_test(test_subnormal_halves),
        cmocka_unit_test(test_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
