// Every form of mma and mma.sp, against the manual's formulas for fragments. Needs -arch=sm_89, or sm_90 to
// include that architecture's shapes.
#include "numbers.h"

#include <cfenv>

struct Lane {
    uint64_t d[8], a[8], b[8], c[8];
    uint32_t metadata;
};

struct Form {
    std::string text;
    int m, n, k;
    Type d, a, b, c;
    int selector; // negative unless it is sparse
    void (*kernel)(Lane *);

    bool has(const char *part) const { return text.find(part) != std::string::npos; }
    bool by_quad_pairs() const { return k == 4 && a.bits == 16; }
};

struct Place {
    int row, column, product = 0;
};

static Place place_in_a(const Form &form, int lane, int i)
{
    int group = lane >> 2, thread = lane % 4, high = lane < 16 ? 0 : 4, each = std::max(32 / form.a.bits, 1);
    if (form.by_quad_pairs())
        return form.has("k4.row") ? Place{thread + high, i, group % 4} : Place{i + high, thread, group % 4};
    if (form.m == 8)
        return {group, thread * each + i};
    return {group + i / each % 2 * 8, thread * each + i % each + i / (2 * each) * 4 * each};
}

static Place place_in_b(const Form &form, int lane, int i)
{
    int group = lane >> 2, thread = lane % 4, high = lane < 16 ? 0 : 4, each = std::max(32 / form.b.bits, 1);
    if (form.by_quad_pairs())
        return form.has(".row.f") ? Place{thread, i + high, group % 4} : Place{i, thread + high, group % 4};
    return {thread * each + i % each + i / each * 4 * each, group};
}

static Place place_in_c(const Form &form, Type type, int lane, int i)
{
    int group = lane >> 2, thread = lane % 4, high = lane < 16 ? 0 : 4;
    if (!form.by_quad_pairs())
        return {group + (i < 2 ? 0 : 8), thread * 2 + (i & 1)};
    if (type.bits == 16)
        return {thread + high, i, group % 4};
    return {(lane & 1) + (i & 2) + high, (i & 4) + (lane & 2) + (i & 1), group % 4};
}

// The four bits that describe one chunk of a row of a sparse A.
static int chunk_metadata(const Form &form, const std::vector<Lane> &lanes, int row, int chunk, int chunks)
{
    const Lane *group = &lanes[row % 8 * 4];
    if (form.a.bits >= 16)
        return group[form.selector * chunks / 4 + chunk / 4].metadata >> (row / 8 * 16 + chunk % 4 * 4) & 15;
    return group[form.selector * 2 + chunk / 8 * 2 + row / 8].metadata >> chunk % 8 * 4 & 15;
}

static int dense_column(const Form &form, const std::vector<Lane> &lanes, int row, int stored)
{
    if (form.selector < 0)
        return stored;
    int width = form.a.bits == 32 ? 2 : form.a.bits == 4 ? 8 : 4, chunk = stored / (width / 2);
    int metadata = chunk_metadata(form, lanes, row, chunk, form.k / width);
    if (width == 2)
        return chunk * 2 + (metadata == 0b1110);
    if (width == 4)
        return chunk * 4 + (metadata >> stored % 2 * 2 & 3);
    return chunk * 8 + (metadata >> stored % 4 / 2 * 2 & 3) * 2 + stored % 2;
}

static uint32_t random_metadata(const Form &form)
{
    static const uint32_t ordered[] = {0b0100, 0b1110, 0b1000, 0b1001, 0b1100,
                                       0b1101, 0b0001, 0b0111, 0b1011};
    uint32_t metadata = 0, choices = form.a.bits == 32 ? 2 : form.has("ordered") || form.a.bits < 16 ? 6 : 9;
    for (int chunk = 0; chunk < 8; chunk++)
        metadata = metadata << 4 | ordered[random_bits() % choices];
    return metadata;
}

// Zero, a subnormal, the largest exponent with and without a fraction, or anything.
static uint64_t extreme_bits(Type type)
{
    int top = (1 << type.exponent_bits) - 1;
    if (!type.is_float() || random_bits() % 2)
        return random_bits() & type.mask();
    return float_bits(type, random_bits() % 2 ? top : 0, random_bits() % 3 ? 52 : 0);
}

static double accumulate(const Form &form, double a, double b, double sum)
{
    if (form.has(".xor"))
        return sum + (a != b);
    std::fesetround(form.has(".rz")   ? FE_TOWARDZERO
                    : form.has(".rm") ? FE_DOWNWARD
                    : form.has(".rp") ? FE_UPWARD
                                      : FE_TONEAREST);
    volatile double operand = a, result = std::fma(operand, b, sum);
    std::fesetround(FE_TONEAREST);
    return result;
}

// With `extremes`, a row of A has one element that counts, and integer sums start next to their limits.
static void check_form(const Form &form, bool extremes)
{
    static double a[4][16][256], b[4][256][8], c[4][16][8];
    int products = form.by_quad_pairs() ? 4 : 1, stored_k = form.selector < 0 ? form.k : form.k / 2;
    int a_precision = form.d.bits == 64 ? 52 : form.d.bits == 16 ? 0 : 7;
    int b_precision = form.d.bits == 32 ? 2 : a_precision;
    std::vector<Lane> lanes(32);
    for (int lane = 0; lane < 32; lane++) {
        Lane &own = lanes[lane];
        own.metadata = random_metadata(form);
        for (int i = 0; i < products * form.m * stored_k / 32; i++) {
            Place at = place_in_a(form, lane, i);
            uint64_t bits = !extremes        ? tame_bits(form.a, a_precision)
                            : at.column == 1 ? extreme_bits(form.a)
                                             : 0;
            set_element(own.a, form.a, i, bits);
            a[at.product][at.row][at.column] = value_of(form.a, bits);
        }
        for (int i = 0; i < products * form.k * form.n / 32; i++) {
            Place at = place_in_b(form, lane, i);
            uint64_t bits = extremes && form.b.is_float() ? float_bits(form.b, form.b.bias(), 0)
                                                          : tame_bits(form.b, b_precision);
            set_element(own.b, form.b, i, bits);
            b[at.product][at.row][at.column] = value_of(form.b, bits);
        }
        for (int i = 0; i < products * form.m * form.n / 32; i++) {
            Place at = place_in_c(form, form.c, lane, i);
            uint64_t bits = !extremes           ? tame_bits(form.c, a_precision)
                            : form.c.is_float() ? 0
                                                : 0x7ffffff8 + random_bits() % 16;
            set_element(own.c, form.c, i, bits);
            c[at.product][at.row][at.column] = value_of(form.c, bits);
        }
    }
    DeviceArray<Lane> on_device(lanes);
    form.kernel<<<1, 32>>>(on_device);
    lanes = on_device.read();
    for (int lane = 0; lane < 32; lane++) {
        for (int i = 0; i < products * form.m * form.n / 32; i++) {
            auto [row, column, product] = place_in_c(form, form.d, lane, i);
            double sum = c[product][row][column];
            for (int k = 0; k < stored_k; k++)
                sum = accumulate(form, a[product][row][k],
                                 b[product][dense_column(form, lanes, row, k)][column], sum);
            if (form.has(".satfinite"))
                sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
            else if (!form.d.is_float())
                sum = int32_t(int64_t(sum));
            if (!check_value(form.text, lane * 8 + i, value_of(form.d, get_element(lanes[lane].d, form.d, i)),
                             sum))
                return;
        }
    }
}

// clang-format off
#define D2 " {%0,%1}"
#define D4 " {%0,%1,%2,%3}"
#define D8 " {%0,%1,%2,%3,%4,%5,%6,%7}"
#define A1 ",{%8}"
#define A2 ",{%8,%9}"
#define A4 ",{%8,%9,%10,%11}"
#define A8 ",{%8,%9,%10,%11,%12,%13,%14,%15}"
#define B1 ",{%16}"
#define B2 ",{%16,%17}"
#define B4 ",{%16,%17,%18,%19}"
#define C2 ",{%24,%25}"
#define C4 ",{%24,%25,%26,%27}"
#define C8 ",{%24,%25,%26,%27,%28,%29,%30,%31}"
#define EIGHT(kind, x) \
    kind(x[0]), kind(x[1]), kind(x[2]), kind(x[3]), kind(x[4]), kind(x[5]), kind(x[6]), kind(x[7])

template <class Instruction> __global__ void multiply(Lane *lanes) { Instruction::run(lanes[threadIdx.x]); }

static std::vector<Form> forms;

#define JOIN(a, b) a##b
#define NAMED(number) JOIN(Instruction, number)
#define ANY_FORM(Name, Word, kind, text, operands, ...)                                                 \
    struct Name {                                                                                       \
        static __device__ void run(Lane &lane) {                                                        \
            Word *d = (Word *)lane.d, *a = (Word *)lane.a, *b = (Word *)lane.b, *c = (Word *)lane.c;    \
            asm volatile(text operands ";" : EIGHT("+" kind, d)                                         \
                         : EIGHT(kind, a), EIGHT(kind, b), EIGHT(kind, c), "r"(lane.metadata));         \
        }                                                                                               \
        Name() { using namespace types; forms.push_back({text, __VA_ARGS__, multiply<Name>}); }         \
    } JOIN(registered_, Name);
#define FORM(Word, kind, opcode, M, N, K, modifiers, D, A, B, C, suffix, operands, selector)            \
    EXPANDED_FORM(NAMED(__COUNTER__), Word, kind,                                                       \
             opcode ".sync.aligned.m" #M "n" #N "k" #K modifiers "." #D "." #A "." #B "." #C suffix,    \
             operands, M, N, K, D, A, B, C, selector)
#define EXPANDED_FORM(...) ANY_FORM(__VA_ARGS__)

#define DENSE(M, K, modifiers, D, A, B, suffix, operands) \
    FORM(uint32_t, "r", "mma", M, 8, K, ".row.col" modifiers, D, A, B, D, suffix, operands, -1)
#define FLOATS(K, D, A, B, operands) DENSE(16, K, "", D, A, B, "", operands)
#define QUAD_PAIRS(layouts)                                                                   \
    FORM(uint32_t, "r", "mma", 8, 8, 4, layouts, f16, f16, f16, f16, "", D4 A2 B2 C4, -1)     \
    FORM(uint32_t, "r", "mma", 8, 8, 4, layouts, f32, f16, f16, f16, "", D8 A2 B2 C4, -1)     \
    FORM(uint32_t, "r", "mma", 8, 8, 4, layouts, f32, f16, f16, f32, "", D8 A2 B2 C8, -1)
#define DOUBLES(M, K, rounding, operands) \
    FORM(uint64_t, "l", "mma", M, 8, K, ".row.col" rounding, f64, f64, f64, f64, "", operands, -1)
#define INTEGERS(M, K, S, U, operands)                                                        \
    DENSE(M, K, "", s32, S, S, "", operands) DENSE(M, K, ".satfinite", s32, S, U, "", operands) \
    DENSE(M, K, "", s32, U, S, "", operands) DENSE(M, K, ".satfinite", s32, U, U, "", operands)
#define BITS(M, K, operands) \
    DENSE(M, K, "", s32, b1, b1, ".xor.popc", operands) DENSE(M, K, "", s32, b1, b1, ".and.popc", operands)
#define SPARSE_AS(opcode, K, modifiers, D, A, B, operands, selector) \
    FORM(uint32_t, "r", opcode, 16, 8, K, ".row.col" modifiers, D, A, B, D, "", operands ",%32," #selector, selector)
#define SPARSE(K, modifiers, D, A, B, operands, selector, other_selector)  \
    SPARSE_AS("mma.sp", K, "", D, A, B, operands, selector)                \
    SPARSE_AS("mma.sp::ordered_metadata", K, modifiers, D, B, A, operands, other_selector)

QUAD_PAIRS(".row.col") QUAD_PAIRS(".row.row") QUAD_PAIRS(".col.col") QUAD_PAIRS(".col.row")
FLOATS(8, f16, f16, f16, D2 A2 B1 C2)      FLOATS(16, f16, f16, f16, D2 A4 B2 C2)
FLOATS(8, f32, f16, f16, D4 A2 B1 C4)      FLOATS(16, f32, f16, f16, D4 A4 B2 C4)
FLOATS(8, f32, bf16, bf16, D4 A2 B1 C4)    FLOATS(16, f32, bf16, bf16, D4 A4 B2 C4)
FLOATS(4, f32, tf32, tf32, D4 A2 B1 C4)    FLOATS(8, f32, tf32, tf32, D4 A4 B2 C4)
FLOATS(16, f32, e4m3, e4m3, D4 A2 B1 C4)   FLOATS(32, f32, e4m3, e5m2, D4 A4 B2 C4)
FLOATS(16, f32, e5m2, e5m2, D4 A2 B1 C4)   FLOATS(32, f32, e5m2, e4m3, D4 A4 B2 C4)
FLOATS(16, f16, e5m2, e4m3, D2 A2 B1 C2)   FLOATS(32, f16, e4m3, e4m3, D2 A4 B2 C2)
DOUBLES(8, 4, "", D2 A1 B1 C2)             DOUBLES(8, 4, ".rn", D2 A1 B1 C2)
DOUBLES(8, 4, ".rz", D2 A1 B1 C2)          DOUBLES(8, 4, ".rm", D2 A1 B1 C2)   DOUBLES(8, 4, ".rp", D2 A1 B1 C2)
#if __CUDA_ARCH_LIST__ >= 900
DOUBLES(16, 4, "", D4 A2 B1 C4)            DOUBLES(16, 8, ".rz", D4 A4 B2 C4)  DOUBLES(16, 16, "", D4 A8 B4 C4)
#endif
INTEGERS(8, 16, s8, u8, D2 A1 B1 C2)  INTEGERS(16, 16, s8, u8, D4 A2 B1 C4)  INTEGERS(16, 32, s8, u8, D4 A4 B2 C4)
INTEGERS(8, 32, s4, u4, D2 A1 B1 C2)  INTEGERS(16, 32, s4, u4, D4 A2 B1 C4)  INTEGERS(16, 64, s4, u4, D4 A4 B2 C4)
BITS(8, 128, D2 A1 B1 C2)             BITS(16, 128, D4 A2 B1 C4)             BITS(16, 256, D4 A4 B2 C4)
SPARSE(16, "", f16, f16, f16, D2 A2 B2 C2, 0, 1)           SPARSE(32, "", f16, f16, f16, D2 A4 B4 C2, 0, 1)
SPARSE(16, "", f32, f16, f16, D4 A2 B2 C4, 2, 3)           SPARSE(32, "", f32, f16, f16, D4 A4 B4 C4, 1, 0)
SPARSE(16, "", f32, bf16, bf16, D4 A2 B2 C4, 3, 0)         SPARSE(32, "", f32, bf16, bf16, D4 A4 B4 C4, 0, 1)
SPARSE(8, "", f32, tf32, tf32, D4 A2 B2 C4, 1, 2)          SPARSE(16, "", f32, tf32, tf32, D4 A4 B4 C4, 0, 1)
SPARSE(32, ".satfinite", s32, s8, u8, D4 A2 B2 C4, 0, 1)   SPARSE(64, ".satfinite", s32, u8, s8, D4 A4 B4 C4, 0, 0)
SPARSE(64, ".satfinite", s32, s4, u4, D4 A2 B2 C4, 1, 0)   SPARSE(128, ".satfinite", s32, u4, s4, D4 A4 B4 C4, 0, 0)
SPARSE(64, "", f32, e4m3, e5m2, D4 A4 B4 C4, 0, 0)

int main()
// clang-format on
{
    for (const Form &form : forms)
        for (int round = 0; round < 4; round++)
            check_form(form, round > 0);
    return verdict();
}
