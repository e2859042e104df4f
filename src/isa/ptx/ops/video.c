/* The video instructions, as the manual's pseudocode has them. Their selectors do not fit beside the usual
 * Modifiers, so they lay out their variants themselves. */
#include "isa/ptx/ops/lane.h"

#include <string.h>

/* A comparison is its set of relations, and the other operations follow those. */
typedef unsigned Operation;
enum {
    VIDEO_ADD = UNORDERED,
    VIDEO_SUB,
    VIDEO_AVRG,
    VIDEO_ABSDIFF,
    VIDEO_MIN,
    VIDEO_MAX,
    VIDEO_SHL,
    VIDEO_SHR,
};

/* For scalars and for elements, which have different ranges. */
#define OPERATE(operation, a, b)                                          \
    ((operation) == VIDEO_ADD       ? (a) + (b)                           \
     : (operation) == VIDEO_SUB     ? (a) - (b)                           \
     : (operation) == VIDEO_AVRG    ? ((a) + (b) + ((a) + (b) >= 0)) >> 1 \
     : (operation) == VIDEO_ABSDIFF ? LARGER((a) - (b), (b) - (a))        \
     : (operation) == VIDEO_MIN     ? SMALLER(a, b)                       \
     : (operation) == VIDEO_MAX     ? LARGER(a, b)                        \
                                    : (INTEGER_RELATION(a, b) & (operation)) != 0)

/* What the mnemonic says. No suffix of a video instruction begins with another. */

static bool has_suffix(const PtxForm *form, const char *suffix) { return strstr(form->mnemonic, suffix); }

/* Counts from the last type, since a comparison names none for its result, which is unsigned. */
static bool type_from_last_is_signed(const PtxForm *form, unsigned position)
{
    for (const char *at = form->mnemonic + strlen(form->mnemonic); at > form->mnemonic; at--)
        if (strncmp(at, "32", 2) == 0 && position-- == 0)
            return at[-1] == 's';
    return false;
}

static bool any_negated(const PtxForm *form)
{
    bool negated = false;
    for (unsigned n = 0; n < form->operand_count; n++)
        negated |= form->operands[n].negated;
    return negated;
}

/* Scalar instructions */

enum { PART_WORD, PART_B0, PART_H0 = PART_B0 + 4, PART_COUNT = PART_H0 + 2 };
static const char *const part_names[PART_COUNT] = {"", "b0", "b1", "b2", "b3", "h0", "h1"};

static unsigned part_bits(unsigned part) { return part == PART_WORD ? 32 : part < PART_H0 ? 8 : 16; }
static unsigned part_offset(unsigned part)
{
    return part == PART_WORD ? 0 : part < PART_H0 ? 8 * (part - PART_B0) : 16 * (part - PART_H0);
}

typedef union {
    struct {
        unsigned d_part : 3, a_part : 3, b_part : 3, d_signed : 1, a_signed : 1, b_signed : 1, sat : 1,
            wrap : 1;
        unsigned operation : 4, secondary : 4; /* an Operation; the second is 0 if there is none */
        unsigned plus_one : 1, negate_product : 1, negate_c : 1, scale : 4;
    };
    uint32_t variant;
} ScalarForm;

static int64_t part_value(const Lane *lane, unsigned n, unsigned part, bool is_signed)
{
    return (int64_t)extend_64(source_as(lane, n, TYPE_U32) >> part_offset(part), part_bits(part), is_signed);
}

/* The result has 34 bits. */
static int64_t first_stage(ScalarForm form, int64_t a, int64_t b)
{
    Operation operation = form.operation;
    int64_t shift = form.wrap ? b & 31 : SMALLER(b, 32);
    if (operation == VIDEO_SHL)
        return (int64_t)extend_64((uint64_t)a << shift, 34, true);
    return operation == VIDEO_SHR ? a >> shift : OPERATE(operation, a, b);
}

LANE_BY_LANE(scalar)
{
    ScalarForm form = {.variant = lane->with.variant};
    int64_t result = first_stage(form, part_value(lane, 0, form.a_part, form.a_signed),
                                 part_value(lane, 1, form.b_part, form.b_signed));
    result = form.sat ? (int64_t)saturate_integer(result, part_bits(form.d_part), form.d_signed)
                      : (int64_t)extend_64(result, 33, true);
    if (form.secondary) {
        int64_t c = part_value(lane, 2, PART_WORD, form.d_signed);
        result = OPERATE(form.secondary, result, c);
    } else if (form.d_part != PART_WORD) {
        unsigned offset = part_offset(form.d_part);
        result = select_bits(low_bits_32(part_bits(form.d_part)) << offset, (uint32_t)result << offset,
                             source_as(lane, 2, TYPE_U32));
    }
    set_destination(lane, 0, TYPE_U32, result);
}

LANE_BY_LANE(multiply_add)
{
    ScalarForm form = {.variant = lane->with.variant};
    bool is_signed = form.a_signed || form.b_signed || form.negate_product || form.negate_c;
    Int128 product = (Int128)part_value(lane, 0, form.a_part, form.a_signed) *
                     part_value(lane, 1, form.b_part, form.b_signed);
    int64_t c = part_value(lane, 2, PART_WORD, is_signed);
    Int128 result =
        ((form.negate_product ? -product : product) + (form.negate_c ? -c : c) + form.plus_one) >> form.scale;
    set_destination(lane, 0, TYPE_U32, form.sat ? saturate_integer(result, 32, is_signed) : result);
}

/* PART_COUNT if the operand has some other selector. */
static unsigned part_selected(const PtxForm *form, unsigned n)
{
    const char *selector = n < form->operand_count ? form->operands[n].selector : NULL;
    unsigned part = PART_WORD;
    while (selector && part < PART_COUNT && strcmp(selector, part_names[part]) != 0)
        part++;
    return part;
}

static ScalarForm describe_scalar(const PtxForm *form, Operation operation)
{
    return (ScalarForm){
        .d_part = part_selected(form, 0),
        .a_part = part_selected(form, 1),
        .b_part = part_selected(form, 2),
        .d_signed = type_from_last_is_signed(form, 2),
        .a_signed = type_from_last_is_signed(form, 1),
        .b_signed = type_from_last_is_signed(form, 0),
        .sat = has_suffix(form, ".sat"),
        .wrap = has_suffix(form, ".wrap"),
        .operation = operation,
        .secondary = has_suffix(form, ".add")   ? VIDEO_ADD
                     : has_suffix(form, ".min") ? VIDEO_MIN
                     : has_suffix(form, ".max") ? VIDEO_MAX
                                                : 0,
        .plus_one = has_suffix(form, ".po"),
        .negate_product = form->operands[1].negated != form->operands[2].negated,
        .negate_c = form->operand_count > 3 && form->operands[3].negated,
        .scale = has_suffix(form, ".shr7")    ? 7
                 : has_suffix(form, ".shr15") ? 15
                                              : 0,
    };
}

static bool parts_exist(const PtxForm *form)
{
    return part_selected(form, 0) < PART_COUNT && part_selected(form, 1) < PART_COUNT &&
           part_selected(form, 2) < PART_COUNT && part_selected(form, 3) == PART_WORD;
}

/* The fourth operand is for a secondary operation or for a merge, but not both. */
static bool encode_scalar(const PtxForm *form, Operation operation, uint32_t *variant)
{
    ScalarForm described = describe_scalar(form, operation);
    *variant = described.variant;
    unsigned uses_of_c = (described.secondary != 0) + (described.d_part != PART_WORD);
    return parts_exist(form) && !any_negated(form) && form->operand_count == 3 + uses_of_c;
}

static bool encode_vset(const PtxForm *form, uint32_t *variant)
{
    return encode_scalar(form, modifiers(*variant).mode, variant);
}

static bool encode_vmad(const PtxForm *form, uint32_t *variant)
{
    ScalarForm described = describe_scalar(form, 0);
    *variant = described.variant;
    return parts_exist(form) && described.d_part == PART_WORD && !form->operands[0].negated &&
           !(described.negate_product && described.negate_c) && !(described.plus_one && any_negated(form));
}

#define SCALAR_OPERATIONS(X) \
    X(vadd, VIDEO_ADD)       \
    X(vsub, VIDEO_SUB)       \
    X(vabsdiff, VIDEO_ABSDIFF) X(vmin, VIDEO_MIN) X(vmax, VIDEO_MAX) X(vshl, VIDEO_SHL) X(vshr, VIDEO_SHR)
#define AS_ENCODER(opcode, operation)                                   \
    static bool encode_##opcode(const PtxForm *form, uint32_t *variant) \
    {                                                                   \
        return encode_scalar(form, operation, variant);                 \
    }
SCALAR_OPERATIONS(AS_ENCODER)

/* SIMD instructions */

/* Where a variant keeps each thing. A selector is 3 bits for each element, and counts through a and then b.
 */
enum { A_SELECTOR = 0, B_SELECTOR = 12, MASK = 24, A_SIGNED = 28, B_SIGNED = 29, ENDING = 30 };
enum { END_MERGE, END_ADD, END_SATURATE_UNSIGNED, END_SATURATE_SIGNED };

ALWAYS_INLINE int32_t element(uint32_t a, uint32_t b, uint32_t selector, unsigned bits, bool is_signed)
{
    uint32_t offset = (selector & 7) * bits;
    return (int32_t)extend_32(select_bits(-(offset >> 5), b, a) >> (offset & 31), bits, is_signed);
}

/* `d` once it has the result for element `n`. */
ALWAYS_INLINE uint32_t with_element(uint32_t d, uint32_t a, uint32_t b, unsigned n, unsigned bits,
                                    Operation operation, uint32_t variant)
{
    int32_t first = element(a, b, variant >> (A_SELECTOR + 3 * n), bits, variant >> A_SIGNED & 1);
    int32_t second = element(a, b, variant >> (B_SELECTOR + 3 * n), bits, variant >> B_SIGNED & 1);
    int32_t result = OPERATE(operation, first, second);

    uint32_t ending = variant >> ENDING, chosen = -(variant >> (MASK + n) & 1);
    int32_t least = (int32_t)(all_ones_if(ending == END_SATURATE_SIGNED) << (bits - 1));
    int32_t saturated = SMALLER(LARGER(result, least), least + (int32_t)low_bits_32(bits));
    uint32_t kept = select_bits(-(ending >> 1), saturated, result);
    uint32_t merged = select_bits(chosen & low_bits_32(bits) << n * bits, kept << n * bits, d);
    return select_bits(all_ones_if(ending == END_ADD), d + (kept & chosen), merged);
}

ALWAYS_INLINE uint32_t simd(uint32_t a, uint32_t b, uint32_t c, unsigned count, Operation operation,
                            uint32_t variant)
{
    c = with_element(c, a, b, 0, 32 / count, operation, variant);
    c = with_element(c, a, b, 1, 32 / count, operation, variant);
    if (count == 2)
        return c;
    return with_element(with_element(c, a, b, 2, 8, operation, variant), a, b, 3, 8, operation, variant);
}

/* The one that cards still have an instruction for, and so the one that programs use. */
TERNARY_LOOP(vabsdiff4_vectorised, uint32_t, uint32_t, uint32_t, uint32_t,
             simd(a, b, c, 4, VIDEO_ABSDIFF, variant));

static void run_simd(const Exec *x, const Insn *in, unsigned count, Operation operation)
{
    const uint32_t *a = operand_lanes(x, in->src[0]), *b = operand_lanes(x, in->src[1]),
                   *c = operand_lanes(x, in->src[2]);
    uint32_t *d = operand_lanes(x, in->dst[0]);
    FOR_EACH_LANE(lane, x->mask)
        d[lane] = simd(a[lane], b[lane], c[lane], count, operation, in->variant);
}

/* The variant has no room for the operation, so each has its loops. */
#define SIMD_LOOPS(name, operation)                      \
    SCALAR_LOOP(name##2, run_simd(x, in, 2, operation)); \
    SCALAR_LOOP(name##4, run_simd(x, in, 4, operation))

SIMD_LOOPS(vadd, VIDEO_ADD);
SIMD_LOOPS(vsub, VIDEO_SUB);
SIMD_LOOPS(vavrg, VIDEO_AVRG);
SIMD_LOOPS(vabsdiff, VIDEO_ABSDIFF);
SIMD_LOOPS(vmin, VIDEO_MIN);
SIMD_LOOPS(vmax, VIDEO_MAX);
SIMD_LOOPS(eq, EQUAL);
SIMD_LOOPS(ne, LESS | GREATER);
SIMD_LOOPS(lt, LESS);
SIMD_LOOPS(le, LESS | EQUAL);
SIMD_LOOPS(gt, GREATER);
SIMD_LOOPS(ge, GREATER | EQUAL);

static bool read_selector(const char *text, unsigned count, uint32_t *selector)
{
    if (text[0] != (count == 2 ? 'h' : 'b') || strlen(text) != count + 1)
        return false;
    for (const char *digit = text + 1; *digit; digit++) {
        if ((unsigned)(*digit - '0') >= 2 * count)
            return false;
        *selector = *selector << 3 | (*digit - '0');
    }
    return true;
}

/* A mask names its elements from the highest down. */
static bool read_mask(const char *text, unsigned count, uint32_t *mask)
{
    unsigned limit = count;
    for (const char *digit = text + 1; *digit; digit++) {
        if ((unsigned)(*digit - '0') >= limit)
            return false;
        limit = *digit - '0';
        *mask |= 1u << limit;
    }
    return text[0] == (count == 2 ? 'h' : 'b') && *mask;
}

static const char *selector_or(const PtxForm *form, unsigned n, const char *usual)
{
    return form->operands[n].selector ? form->operands[n].selector : usual;
}

static bool encode_simd(const PtxForm *form, unsigned count, uint32_t *variant)
{
    const char *all_of_a = count == 2 ? "h10" : "b3210", *all_of_b = count == 2 ? "h32" : "b7654";
    uint32_t mask = 0, a = 0, b = 0;
    bool valid = read_mask(selector_or(form, 0, all_of_a), count, &mask) &&
                 read_selector(selector_or(form, 1, all_of_a), count, &a) &&
                 read_selector(selector_or(form, 2, all_of_b), count, &b);
    uint32_t ending = has_suffix(form, ".add")            ? END_ADD
                      : !has_suffix(form, ".sat")         ? END_MERGE
                      : type_from_last_is_signed(form, 2) ? END_SATURATE_SIGNED
                                                          : END_SATURATE_UNSIGNED;
    *variant = a << A_SELECTOR | b << B_SELECTOR | mask << MASK |
               type_from_last_is_signed(form, 1) << A_SIGNED | type_from_last_is_signed(form, 0) << B_SIGNED |
               ending << ENDING;
    return valid && !form->operands[3].selector && !any_negated(form);
}

static bool encode_2(const PtxForm *form, uint32_t *variant) { return encode_simd(form, 2, variant); }
static bool encode_4(const PtxForm *form, uint32_t *variant) { return encode_simd(form, 4, variant); }

#define TYPES INT_32 INT_32 INT_32
#define THREE "b32, b32, b32"
#define FOUR "b32, b32, b32, b32"

// clang-format off
#define SCALAR_FORMS(opcode, suffixes, slots, depth)                                                          \
    {#opcode suffixes, THREE, &scalar, {UNIT_INT, slots, depth}, .encode = encode_##opcode},                  \
    {#opcode suffixes "{.add|min|max}", FOUR, &scalar, {UNIT_INT, (slots) + 1, (depth) + 1}, .encode = encode_##opcode}

#define SATURATING_FORMS(opcode, suffixes, slots, depth) \
    SCALAR_FORMS(opcode, suffixes, slots, depth), SCALAR_FORMS(opcode, suffixes ".sat", (slots) + 8, (depth) + 4)

#define SIMD_FORM(syntax, name, count, slots) \
    {syntax, FOUR, &name##count, {UNIT_INT, slots, 2 + (slots) / 5}, .encode = encode_##count}

/* The slots that it takes to merge, to saturate and to add. */
#define SIMD_FORMS(opcode, count, merging, saturating, adding)            \
    SIMD_FORM(#opcode #count TYPES, opcode, count, merging),              \
    SIMD_FORM(#opcode #count TYPES ".sat", opcode, count, saturating),    \
    SIMD_FORM(#opcode #count TYPES ".add", opcode, count, adding)

#define COMPARISON_FORMS(name)                                        \
    SIMD_FORM("vset2" INT_32 INT_32 "." #name "{.add}", name, 2, 15), \
    SIMD_FORM("vset4" INT_32 INT_32 "." #name "{.add}", name, 4, 27)
// clang-format on

const Form ptx_video_forms[] = {
    SATURATING_FORMS(vadd, TYPES, 3, 2),
    SATURATING_FORMS(vsub, TYPES, 3, 2),
    SATURATING_FORMS(vabsdiff, TYPES, 6, 5),
    SATURATING_FORMS(vmin, TYPES, 5, 4),
    SATURATING_FORMS(vmax, TYPES, 5, 4),
    SATURATING_FORMS(vshl, INT_32 INT_32 ".u32.clamp|wrap", 5, 4),
    SATURATING_FORMS(vshr, INT_32 INT_32 ".u32.clamp|wrap", 5, 4),
    SCALAR_FORMS(vset, INT_32 INT_32 ".eq|ne|lt|le|gt|ge", 8, 7),
    {"vmad" TYPES "{.po}{.shr7|shr15}", FOUR, &multiply_add, {UNIT_INT, 4, 3}, .encode = encode_vmad},
    {"vmad" TYPES "{.po}.sat{.shr7|shr15}", FOUR, &multiply_add, {UNIT_INT, 10, 6}, .encode = encode_vmad},

    {"vabsdiff4" TYPES "{.add}", FOUR, &vabsdiff4_vectorised, {UNIT_INT, 1, 1}, .encode = encode_4},
    SIMD_FORM("vabsdiff4" TYPES ".sat", vabsdiff, 4, 35),
    SIMD_FORMS(vabsdiff, 2, 13, 18, 10),
    SIMD_FORMS(vadd, 2, 4, 14, 8),
    SIMD_FORMS(vadd, 4, 5, 27, 3),
    SIMD_FORMS(vsub, 2, 4, 14, 8),
    SIMD_FORMS(vsub, 4, 5, 27, 3),
    SIMD_FORMS(vavrg, 2, 4, 20, 13),
    SIMD_FORMS(vavrg, 4, 31, 39, 26),
    SIMD_FORMS(vmin, 2, 7, 15, 9),
    SIMD_FORMS(vmin, 4, 19, 27, 16),
    SIMD_FORMS(vmax, 2, 7, 15, 9),
    SIMD_FORMS(vmax, 4, 19, 27, 16),
    COMPARISON_FORMS(eq),
    COMPARISON_FORMS(ne),
    COMPARISON_FORMS(lt),
    COMPARISON_FORMS(le),
    COMPARISON_FORMS(gt),
    COMPARISON_FORMS(ge),
    {0},
};
