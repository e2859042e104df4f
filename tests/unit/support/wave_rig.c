#include "support/wave_rig.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void listing_add(Listing *listing, const char *format, ...)
{
    Line line = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    LIST_PUSH(listing->lines, line);
}

void listing_assemble(Listing *listing)
{
#define AS_NAME(id, name, ...) #name,
    static const char *const names[] = {PROCESSORS(AS_NAME)};
    char path[] = "/tmp/heddle-listing-XXXXXX", text[512];
    FILE *source = fdopen(mkstemp(path), "w");
    assert_non_null(source);
    LIST_EACH(line, listing->lines)
        fprintf(source, "%s\n", line->text);
    fclose(source);

    snprintf(text, sizeof text, "llvm-mc-19 -triple=amdgcn-amd-amdhsa -mcpu=%s -show-encoding %s",
             names[listing->processor], path);
    FILE *output = popen(text, "r");
    assert_non_null(output);
    size_t count = 0;
    while (fgets(text, sizeof text, output)) {
        char *at = strstr(text, "encoding: [");
        if (!at || count++ >= listing->lines.count)
            continue;
        at = strchr(at, '[');
        for (unsigned byte = 0; *at != ']' && byte < 8; byte++)
            listing->lines.items[count - 1].words[byte / 4] |= (uint32_t)strtoul(at + 1, &at, 16)
                                                               << byte % 4 * 8;
    }
    int status = pclose(output);
    unlink(path);
    assert_int_equal(status, 0);
    assert_int_equal(count, listing->lines.count);
}

void listing_free(Listing *listing) { free(listing->lines.items); }

/* Only lowers the line if there are no registers. */
static Error run_at_width(const Listing *listing, size_t line, VectorWidth width, Registers *registers)
{
    Arena arena = {0};
    Error error = {0};
    Config config = {.core_matrix_unit = !listing->lacks_matrix_unit};
    Lowering lowering = {.processor = listing->processor,
                         .config = &config,
                         .vector_width = width,
                         .arena = &arena,
                         .error = &error,
                         .vgprs = RIG_VGPRS,
                         .agprs = RIG_AGPRS};
    Instruction instruction;
    Insn in = {0};
    if (gcn_decode(listing->processor, listing->lines.items[line].words, 2, &instruction, &error) &&
        lower_instruction(&lowering, &instruction, &in) && registers) {
        static Exec x;
        x.warp = arena_allocate(&arena, 1, sizeof(Warp) + sizeof(Wave));
        x.mask = x.warp->active = registers->exec;
        x.pools[POOL_REGISTERS] = (uint8_t *)registers;
        x.pools[POOL_CONSTANTS] = (uint8_t *)lowering.constants.items;
        x.pools[POOL_WARP] = (uint8_t *)x.warp;
        wave_of(&x)->mode = registers->mode;
        if (x.mask || in.flags & INSN_UNMASKED)
            in.exec(&x, &in);
        registers->exec = x.warp->active;
    }
    free(lowering.constants.items);
    arena_free(&arena);
    return error;
}

Error listing_refusal(const Listing *listing, size_t line)
{
    return run_at_width(listing, line, VECTOR_BASELINE, NULL);
}

static void compare(const char *text, const Registers *before, const Registers *got,
                    const Registers *expected)
{
    if (!memcmp(got, expected, offsetof(Registers, mode)))
        return;
    for (unsigned row = 0; row < RIG_VGPRS + RIG_AGPRS; row++) {
        bool agpr = row >= RIG_VGPRS;
        const uint32_t *is = agpr ? got->a[row - RIG_VGPRS] : got->v[row];
        const uint32_t *should = agpr ? expected->a[row - RIG_VGPRS] : expected->v[row];
        for (unsigned lane = 0; lane < WAVE_LANES; lane++)
            if (is[lane] != should[lane])
                fail_msg("%s in mode %#x: lane %u of row %u is %#x, not %#x, from %#lx, %#lx and %#lx", text,
                         before->mode, lane, row, is[lane], should[lane], pair_of(&before->v[2], lane),
                         pair_of(&before->v[4], lane), pair_of(&before->v[6], lane));
    }
    for (unsigned number = 0; number < SGPR_COUNT; number++)
        if (got->s[number] != expected->s[number])
            fail_msg("%s: s%u is %#x, not %#x", text, number, got->s[number], expected->s[number]);
    fail_msg("%s: EXEC is %#lx, not %#lx", text, got->exec, expected->exec);
}

void listing_run(const Listing *listing, size_t line, Registers *registers)
{
    static Registers before, other;
    const char *text = listing->lines.items[line].text;
    VectorWidth widest;
    Error error;
    assert_true(vector_width_choose(&widest, &error));
    before = *registers;
    error = run_at_width(listing, line, widest, registers);
    if (error.kind)
        fail_msg("%s: %s", text, error.message);
    for (VectorWidth width = 0; width < widest; width++) {
        other = before;
        run_at_width(listing, line, width, &other);
        compare(text, &before, &other, registers);
    }
}

void listing_check(const Listing *listing, size_t line, const Registers *before, const Registers *expected)
{
    static Registers got;
    got = *before;
    listing_run(listing, line, &got);
    compare(listing->lines.items[line].text, before, &got, expected);
}

uint64_t random_bits(void)
{
    static uint64_t state = 0x2545f4914f6cdd1d;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

static uint64_t random_float(FloatFormat format)
{
    uint64_t top = low_bits(format.exponent_bits), all = low_bits(format.fraction_bits), bias = top / 2;
    uint64_t near_one = bias - 3 + random_bits() % 8, whole = bias + random_bits() % SMALLER(bias, 34);
    uint64_t exponents[] = {
        0, 1, top - 1, top, near_one, near_one, near_one, whole, random_bits() & top, random_bits() & top};
    uint64_t fractions[] = {0,
                            0,
                            1,
                            all,
                            all / 2 + 1,
                            random_bits() << random_bits() % format.fraction_bits,
                            random_bits(),
                            random_bits()};
    uint64_t exponent = exponents[random_bits() % COUNT_OF(exponents)],
             fraction = fractions[random_bits() % COUNT_OF(fractions)];
    return ((random_bits() & 1) << format.exponent_bits | exponent) << format.fraction_bits |
           (fraction & all);
}

static uint32_t random_integer(void)
{
    static const uint32_t edges[] = {0,          1,          2,         31,         32,         63,
                                     0xff,       0x7fff,     0x8000,    0xffff,     0x800000,   0xffffff,
                                     0x7fff7fff, 0x80008000, INT32_MAX, 0x80000000, UINT32_MAX, UINT32_MAX};
    switch (random_bits() % 5) {
    case 0:
    case 1: return edges[random_bits() % COUNT_OF(edges)];
    case 2: return (uint32_t)random_bits() & 0x0f0f0f0f;
    default: return (uint32_t)random_bits();
    }
}

uint64_t random_value(ValueKind kind)
{
    if (kind == DOUBLES)
        return random_float(FORMAT_F64);
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += kind == HALVES ? 16 : 32)
        value |=
            (kind == INTEGERS ? random_integer() : random_float(kind == HALVES ? FORMAT_F16 : FORMAT_F32))
            << shift;
    return value;
}

void registers_fill(Registers *registers, ValueKind kind, bool all_lanes)
{
    *registers = (Registers){.exec = all_lanes ? UINT64_MAX : random_bits(), .mode = COMPUTE_MODE};
    for (unsigned number = 0; number < 8; number += 2) {
        set_scalar_pair(registers, number, random_value(kind));
        for (unsigned lane = 0; lane < WAVE_LANES; lane++)
            set_pair(&registers->v[number], lane, random_value(kind));
    }
    set_scalar_pair(registers, SGPR_VCC, random_bits());
}

static void check_reference(const Listing *listing, size_t index, References references,
                            const Registers *before)
{
    static Registers expected;
    const char *text = listing->lines.items[index].text;
    expected = *before;
    LaneMask flags = 0;
    FOR_EACH_LANE(lane, before->exec) {
        Inputs in = {pair_of(&before->v[0], lane),
                     pair_of(&before->v[2], lane),
                     pair_of(&before->v[4], lane),
                     pair_of(&before->v[6], lane),
                     scalar_pair(before, 2),
                     scalar_pair(before, SGPR_VCC) >> lane & 1,
                     (unsigned)lane};
        Uint128 result = references(index, in, &text);
        flags |= (LaneMask)(result >> 64) << lane;
        if (strstr(text, " v[0:1],"))
            set_pair(&expected.v[0], lane, (uint64_t)result);
        else if (strstr(text, " v0,"))
            expected.v[0][lane] = (uint32_t)result;
    }
    if (strstr(text, " s[0:1],"))
        set_scalar_pair(&expected, 0, flags);
    listing_check(listing, index, before, &expected);
}

void check_references(Processor processor, ValueKind kind, References references)
{
    enum { ROUNDS = 24 };
    static Registers before;
    Listing listing = {.processor = processor};
    for (const char *text = NULL; references(listing.lines.count, (Inputs){0}, &text), text; text = NULL)
        listing_add(&listing, "%s", text);
    listing_assemble(&listing);
    for (unsigned round = 0; round < ROUNDS; round++) {
        registers_fill(&before, kind, round % 3);
        before.exec = round ? before.exec : 0;
        for (size_t index = 0; index < listing.lines.count; index++)
            check_reference(&listing, index, references, &before);
    }
    listing_free(&listing);
}
