// Runs PTX's exact arithmetic instructions on edge values and seeded inputs, to compare a simulator with a
// card. Build it with -arch=compute_90.
//
//     forms             a hash of each form's results
//     forms MNEMONIC    every input and result of that instruction
//     forms --dump      the same for all of them
#include "form_list.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

// The first cases pair every two edge values; the rest are drawn.
constexpr int EDGES = 24, CASES = 1024, OPERANDS = 4;
constexpr char KINDS[] = "hrlfdnkpebxy";
constexpr int KIND_COUNT = sizeof KINDS - 1;

struct Case {
    uint64_t sources[KIND_COUNT][OPERANDS];
};

struct alignas(16) Result {
    uint64_t value, second;
};

// clang-format off
// A shape is the PTX before the instruction, its destination, and the PTX that leaves a Result in l and second.
#define SET_CARRY "selp.b32 s, 1, 0, p3; add.cc.u32 s, s, 0xffffffff;"
#define GET_CARRY "addc.u32 s, 0, 0; cvt.u64.u32 second, s;"
#define SHAPE_H "", "h", "cvt.u64.u16 l, h;"
#define SHAPE_R "", "r", "cvt.u64.u32 l, r;"
#define SHAPE_L "", "l", ""
#define SHAPE_P "", "p", "selp.b64 l, 1, 0, p;"
#define SHAPE_PAIR "", "p|q", "selp.b64 l, 1, 0, p; selp.b64 second, 1, 0, q;"
#define SHAPE_HALVES "", "{h, g}", "cvt.u64.u16 l, h; cvt.u64.u16 second, g;"
#define SHAPE_WORDS "", "{r, s}", "cvt.u64.u32 l, r; cvt.u64.u32 second, s;"
#define SHAPE_BYTE_1 "", "r.b1", "cvt.u64.u32 l, r;"
#define SHAPE_HALF_1 "", "r.h1", "cvt.u64.u32 l, r;"
#define SHAPE_BYTES_31 "", "r.b31", "cvt.u64.u32 l, r;"
#define SHAPE_R_CARRY SET_CARRY, "r", GET_CARRY "cvt.u64.u32 l, r;"
#define SHAPE_L_CARRY SET_CARRY, "l", GET_CARRY
#define SHAPE_R_MEMORY "st.global.b32 [%0], r0;", "r, [%0]", "ld.volatile.global.u32 l, [%0];"
#define SHAPE_F_MEMORY "st.global.b32 [%0], f0;", "r, [%0]", "ld.volatile.global.u32 l, [%0];"
#define SHAPE_D_MEMORY "st.global.b64 [%0], d0;", "l, [%0]", "ld.volatile.global.u64 l, [%0];"
#define SHAPE_E_MEMORY "st.global.b16 [%0], e0;", "h, [%0]", "ld.volatile.global.u16 l, [%0];"
#define SHAPE_B_MEMORY "st.global.b16 [%0], b0;", "h, [%0]", "ld.volatile.global.u16 l, [%0];"
#define SHAPE_X_MEMORY "st.global.b32 [%0], x0;", "r, [%0]", "ld.volatile.global.u32 l, [%0];"
#define SHAPE_Y_MEMORY "st.global.b32 [%0], y0;", "r, [%0]", "ld.volatile.global.u32 l, [%0];"
#define WITH_SHAPE(use, ...) use(__VA_ARGS__)

// The offsets follow KINDS.
#define LOAD_SOURCES(n) \
    ".reg .b16 h" #n "; .reg .b32 r" #n ", f" #n ", n" #n ", k" #n ", bit" #n "; .reg .b64 l" #n ", d" #n ";" \
    ".reg .pred p" #n ";" \
    "ld.global.b16 h" #n ", [%0]; ld.global.b32 r" #n ", [%0+32]; ld.global.b64 l" #n ", [%0+64];" \
    "ld.global.b32 f" #n ", [%0+96]; ld.global.b64 d" #n ", [%0+128]; ld.global.b32 n" #n ", [%0+160];" \
    "ld.global.b32 k" #n ", [%0+192]; ld.global.b32 bit" #n ", [%0+224]; setp.ne.b32 p" #n ", bit" #n ", 0;" \
    ".reg .b16 e" #n ", b" #n "; .reg .b32 x" #n ", y" #n ";" \
    "ld.global.b16 e" #n ", [%0+256]; ld.global.b16 b" #n ", [%0+288];" \
    "ld.global.b32 x" #n ", [%0+320]; ld.global.b32 y" #n ", [%0+352];" \
    :: "l"(__cvta_generic_to_global(&cases[index].sources[0][n]))

#define RUN(before, destination, after, mnemonic, sources) \
    asm volatile("{ .reg .b16 h, g; .reg .b32 r, s; .reg .b64 l, second; .reg .pred p, q; mov.b64 second, 0;" \
                 before mnemonic " " destination ", " sources ";" after "st.global.v2.b64 [%0], {l, second}; }" \
                 :: "l"(result)); \
    result += CASES * sizeof(Result);
#define FORM(shape, mnemonic, sources) WITH_SHAPE(RUN, SHAPE_##shape, mnemonic, sources)
#define AS_KERNEL(family) \
    __global__ void run_##family(const Case *cases, Result *results) \
    { \
        int index = blockIdx.x * blockDim.x + threadIdx.x; \
        size_t result = __cvta_generic_to_global(results + index); \
        asm volatile(LOAD_SOURCES(0)); \
        asm volatile(LOAD_SOURCES(1)); \
        asm volatile(LOAD_SOURCES(2)); \
        asm volatile(LOAD_SOURCES(3)); \
        family \
    }
FAMILIES(AS_KERNEL)
#undef FORM
// clang-format on

struct Form {
    const char *mnemonic, *operands;
    const char *reads; // the PTX that names its sources
};

struct Family {
    void (*kernel)(const Case *, Result *);
    std::vector<Form> forms;
};

#define DESCRIBE(before, destination, after, mnemonic, sources) \
    {mnemonic, destination ", " sources, before sources},
#define FORM(shape, mnemonic, sources) WITH_SHAPE(DESCRIBE, SHAPE_##shape, mnemonic, sources)
#define AS_FAMILY(family) {run_##family, {family}},
static const Family families[] = {FAMILIES(AS_FAMILY)};

// SplitMix64
static uint64_t mix(uint64_t z)
{
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static uint64_t draw()
{
    static uint64_t state;
    return mix(state += 0x9e3779b97f4a7c15);
}

static uint64_t ones(int count) { return count < 64 ? (1ull << count) - 1 : ~0ull; }

// Each of these gives edge value number `edge`, or a drawn value if there is no such edge.

static uint64_t make_integer(int bits, int edge)
{
    uint64_t top = 1ull << (bits - 1), half = 1ull << bits / 2;
    // clang-format off
    const uint64_t edges[EDGES] = {
        0, 1, 2, 3, 7, ~0ull, ~1ull, ~6ull,
        top, top + 1, top - 1, top - 2, top / 2, half, half - 1, 0 - half,
        0x7f, 0x80, 0xff, 0x8000, 0x800000, 0x1000003, 0x5555555555555555, 0x89abcdef89abcdef,
    };
    // clang-format on
    if (edge < EDGES)
        return edges[edge] & ones(bits);
    uint64_t value = draw(), choice = draw();
    if (choice & 1)
        value &= ones((choice >> 8) % bits + 1);
    return (choice & 2 ? ~value : value) & ones(bits);
}

static uint64_t make_float(int exponent_bits, int fraction_bits, int edge)
{
    uint64_t unit = 1ull << fraction_bits, bias = ones(exponent_bits - 1);
    uint64_t sign = unit << exponent_bits, infinity = sign - unit, one = bias * unit;
    // clang-format off
    const uint64_t edges[EDGES] = {
        0, sign, 1, sign | (unit - 1), unit, sign | unit, unit + 1, 2 * unit - 1,
        one, sign | one, one - 1, one + 1, one - unit,
        one + unit, one + unit + unit / 4, sign | (one + unit / 2), one - (fraction_bits + 1) * unit,
        infinity - 1, sign | (infinity - 1), infinity, sign | infinity,
        infinity | unit / 2 | unit / 8 | 0x123 % unit, sign | infinity | unit / 4 | 0x456 % unit, infinity | 1,
    };
    // clang-format on
    if (edge < EDGES)
        return edges[edge];
    // Where integer types end, and where single precision does.
    const int binades[] = {7, 8, 15, 16, 23, 31, 32, 52, 63, 64, -126, -127, 127};
    uint64_t fraction = draw() & (unit - 1), choice = draw(), detail = draw(),
             negative = choice >> 63 ? sign : 0;
    switch (choice % 6) {
    case 0: return negative | (detail % ones(exponent_bits)) * unit | fraction;
    case 1: return negative | (detail % 3) * unit | fraction;
    case 2: return negative | (((bias + binades[detail % 13]) * unit + fraction % 5 - 2) & (sign - 1));
    case 3: return negative | (bias - 2 + detail % 8) * unit | (fraction & ~ones(fraction_bits - 5));
    case 4: return negative | (bias - 4 + detail % 72) * unit % sign | fraction;
    default: return negative | (bias - 2 + detail % 4) * unit | fraction;
    }
}

static uint64_t make_pair(int exponent_bits, int fraction_bits, int edge)
{
    uint64_t high = make_float(exponent_bits, fraction_bits, draw() % (4 * EDGES));
    return high << 16 | make_float(exponent_bits, fraction_bits, edge);
}

static uint64_t make_count(int edge)
{
    // clang-format off
    const uint64_t edges[EDGES] = {
        0, 1, 2, 7, 8, 15, 16, 17, 24, 31, 32, 33, 40, 63, 64, 65, 127, 255,
        256, 257, 0x10008, 0x7fffffff, 0x80000000, 0xffffffff,
    };
    // clang-format on
    return edge < EDGES ? edges[edge] : draw() % 70;
}

static uint64_t make_source(char kind, int edge)
{
    switch (kind) {
    case 'h': return make_integer(16, edge);
    case 'r': return make_integer(32, edge);
    case 'l': return make_integer(64, edge);
    case 'f': return make_float(8, 23, edge);
    case 'd': return make_float(11, 52, edge);
    case 'e': return make_float(5, 10, edge);
    case 'b': return make_float(8, 7, edge);
    case 'x': return make_pair(5, 10, edge);
    case 'y': return make_pair(8, 7, edge);
    case 'n': return make_count(edge);
    case 'k': return make_count(edge) % 32;
    default: return draw() & 1;
    }
}

// Which of two NaNs is passed on depends on the order in which the assembler happens to put the operands.
static void keep_one_nan(uint64_t (&doubles)[OPERANDS])
{
    uint64_t nan = 0;
    for (uint64_t &value : doubles)
        if (value << 1 > 0x7ffull << 53)
            value = nan = nan ? nan : value;
}

static int kind_index(char kind) { return int(strchr(KINDS, kind) - KINDS); }

static Case make_case(int index)
{
    int edges[OPERANDS] = {index % EDGES, index / EDGES};
    for (int n = 2; n < OPERANDS; n++)
        edges[n] = draw() % (2 * EDGES);
    for (int n = 0; n < OPERANDS && index >= EDGES * EDGES; n++)
        edges[n] = EDGES;
    Case made;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (int n = 0; n < OPERANDS; n++)
            made.sources[kind][n] = make_source(KINDS[kind], edges[n]);
    keep_one_nan(made.sources[kind_index('d')]);
    return made;
}

static void print_hash(const Form &form, const Result *results)
{
    uint64_t hash = 1;
    for (int i = 0; i < CASES; i++)
        hash = mix(mix(hash + results[i].value) + results[i].second);
    printf("%016llx %s %s\n", (unsigned long long)hash, form.mnemonic, form.operands);
}

static void print_cases(const Form &form, const Case *cases, const Result *results)
{
    for (int i = 0; i < CASES; i++) {
        printf("%s", form.mnemonic);
        for (const char *name = form.reads; name[0] && name[1]; name++) {
            bool starts_word = name == form.reads || strchr(" ;{!-", name[-1]);
            if (starts_word && strchr(KINDS, name[0]) && name[1] >= '0' && name[1] < '0' + OPERANDS)
                printf(" %.2s=%llx", name,
                       (unsigned long long)cases[i].sources[kind_index(name[0])][name[1] - '0']);
        }
        printf(" -> %llx %llx\n", (unsigned long long)results[i].value,
               (unsigned long long)results[i].second);
    }
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "forms: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

static std::vector<Result> run(const Family &family, const Case *device_cases)
{
    std::vector<Result> results(family.forms.size() * CASES);
    Result *device_results;
    check(cudaMalloc(&device_results, results.size() * sizeof(Result)));
    family.kernel<<<CASES / 128, 128>>>(device_cases, device_results);
    check(cudaGetLastError());
    check(
        cudaMemcpy(results.data(), device_results, results.size() * sizeof(Result), cudaMemcpyDeviceToHost));
    check(cudaFree(device_results));
    return results;
}

int main(int argc, char **argv)
{
    std::vector<Case> cases;
    for (int i = 0; i < CASES; i++)
        cases.push_back(make_case(i));
    Case *device_cases;
    check(cudaMalloc(&device_cases, CASES * sizeof(Case)));
    check(cudaMemcpy(device_cases, cases.data(), CASES * sizeof(Case), cudaMemcpyHostToDevice));

    bool found = argc == 1;
    for (const Family &family : families) {
        std::vector<Result> results = run(family, device_cases);
        for (size_t n = 0; n < family.forms.size(); n++) {
            const Form &form = family.forms[n];
            if (argc == 1) {
                print_hash(form, &results[n * CASES]);
            } else if (strcmp(argv[1], "--dump") == 0 || strcmp(argv[1], form.mnemonic) == 0) {
                print_cases(form, cases.data(), &results[n * CASES]);
                found = true;
            }
        }
    }
    if (!found)
        fprintf(stderr, "forms: no form is named %s\n", argv[1]);
    return !found;
}
