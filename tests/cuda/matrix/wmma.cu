// wmma in every shape, type, layout and state space, with the fragments of an sm_80 card; and ldmatrix,
// stmatrix and movmatrix. Needs -arch=sm_80, or sm_90 to include stmatrix.
#include "numbers.h"

#include <mma.h>

using namespace nvcuda::wmma;
using experimental::precision::b1, experimental::precision::s4, experimental::precision::u4;

// Lines are this many bytes apart, plus 32 for each matrix after the first.
constexpr int PITCH = 256, LINES = 32;

struct alignas(128) Memory {
    uint8_t matrices[4][LINES * (PITCH + 96)];
};

struct Fragments {
    uint64_t of[3][8];
};

enum { A, B, C, D };
enum { GLOBAL, SHARED, GENERIC_GLOBAL, GENERIC_SHARED };

HOST_DEVICE constexpr int stride_of(int matrix, int bits) { return (PITCH + 32 * matrix) * 8 / bits; }

template <class Stored, int M, int N, int K, class In, class Out, class LayoutA, class LayoutB>
__device__ __forceinline__ void multiply_in(Memory *memory, Fragments *seen, int bits, bool by_columns)
{
    fragment<matrix_a, M, N, K, In, LayoutA> a;
    fragment<matrix_b, M, N, K, In, LayoutB> b;
    fragment<accumulator, M, N, K, Out> c;
    load_matrix_sync(a, (Stored *)memory->matrices[A], stride_of(A, bits));
    load_matrix_sync(b, (Stored *)memory->matrices[B], stride_of(B, bits));
    load_matrix_sync(c, (Out *)memory->matrices[C], stride_of(C, 8 * sizeof(Out)),
                     by_columns ? mem_col_major : mem_row_major);
    *(decltype(a) *)seen->of[A] = a;
    *(decltype(b) *)seen->of[B] = b;
    *(decltype(c) *)seen->of[C] = c;
    if constexpr (std::is_same_v<In, b1>)
        bmma_sync(c, a, b, c);
    else
        mma_sync(c, a, b, c);
    store_matrix_sync((Out *)memory->matrices[D], c, stride_of(D, 8 * sizeof(Out)),
                      by_columns ? mem_row_major : mem_col_major);
}

__device__ __noinline__ void copy(Memory *to, const Memory *from)
{
    __syncwarp();
#pragma unroll 1
    for (unsigned at = threadIdx.x; at < sizeof(Memory) / 16; at += 32)
        ((uint4 *)to)[at] = ((const uint4 *)from)[at];
    __syncwarp();
}

// The accesses to any memory but a kernel's own shared memory are lowered alike, so each form is given only
// one of `global` and `generic` to compile.
template <bool generic, class Stored, int M, int N, int K, class... Rest>
__global__ void multiply(Memory *memory, Fragments *seen, int bits, int space, bool by_columns)
{
    __shared__ Memory shared;
    if (space % 2)
        copy(&shared, memory);
    Memory *other = memory;
    if (generic) {
        other = space == GENERIC_SHARED ? &shared : memory;
        asm volatile("" : "+l"(other));
    }
    if (space == SHARED)
        multiply_in<Stored, M, N, K, Rest...>(&shared, seen + threadIdx.x, bits, by_columns);
    else
        multiply_in<Stored, M, N, K, Rest...>(other, seen + threadIdx.x, bits, by_columns);
    if (space % 2)
        copy(memory, &shared);
}

struct Form {
    std::string name;
    int m, n, k;
    Type in, out;
    bool a_by_columns, b_by_columns, generic;
    void (*kernel)(Memory *, Fragments *, int, int, bool);
};

// The row and column of a lane's element i, as the machine code for sm_80 has them.
static std::pair<int, int> place_in(const Form &form, int matrix, int lane, int i)
{
    int group = lane / 4, thread = lane % 4;
    if (matrix == C && form.n == 32)
        return {thread * 2 + i % 2, group + i / 2 * 8};
    if (matrix == C)
        return form.m == 32 ? std::pair{group + i / 2 * 8, thread * 2 + i % 2}
                            : std::pair{group + i / 2 % 2 * 8, thread * 2 + i % 2 + i / 4 * 8};
    int each = std::max(32 / form.in.bits, 1), lines = matrix == A ? form.m : form.n;
    int word = i % (lines * form.k / 32) / each, line = group, k = thread * each + i % each;
    if (form.k == 4 * each) {
        line += word * 8;
    } else if (lines == 8 || (matrix == B && lines == 16)) {
        line += word / 2 * 8;
        k += word % 2 * form.k / 2;
    } else {
        line += word % 2 * 8 + word / 4 * 16;
        k += word / 2 % 2 * form.k / 2;
    }
    return matrix == A ? std::pair{line, k} : std::pair{k, line};
}

static void check_form(const Form &form, int space, bool c_by_columns)
{
    const Type type[] = {form.in, form.in, form.out, form.out};
    const bool by_columns[] = {form.a_by_columns, form.b_by_columns, c_by_columns, !c_by_columns};
    const int rows[] = {form.m, form.k, form.m}, columns[] = {form.k, form.n, form.n};
    auto index = [&](int matrix, int row, int column) {
        int stride = stride_of(matrix, type[matrix].bits);
        return by_columns[matrix] ? column * stride + row : row * stride + column;
    };
    std::vector<Memory> memory(1);
    auto value = [&](int matrix, int row, int column) {
        return value_of(type[matrix],
                        get_element(memory[0].matrices[matrix], type[matrix], index(matrix, row, column)));
    };
    for (int matrix : {A, B, C})
        for (int at = 0; at < rows[matrix] * columns[matrix]; at++)
            set_element(memory[0].matrices[matrix], type[matrix],
                        index(matrix, at / columns[matrix], at % columns[matrix]),
                        tame_bits(type[matrix], form.out.bits == 16 ? 0 : 5));
    DeviceArray<Memory> on_device(memory);
    DeviceArray<Fragments> seen(32);
    form.kernel<<<1, 32>>>(on_device, seen, form.in.bits, space, c_by_columns);
    memory = on_device.read();

    std::string name = form.name + " in space " + std::to_string(space) + ", matrix ";
    for (int at = 0; at < form.m * form.n; at++) {
        int row = at / form.n, column = at % form.n;
        double sum = value(C, row, column);
        for (int k = 0; k < form.k; k++)
            sum += form.in.bits == 1 ? value(A, row, k) != value(B, k, column)
                                     : value(A, row, k) * value(B, k, column);
        if (!check_value(name + "D", at, value(D, row, column), sum))
            break;
    }
    std::vector<Fragments> fragments = seen.read();
    for (int matrix : {A, B, C}) {
        bool repeats = matrix != C && form.in.exponent_bits == 5;
        for (int at = 0; at < (repeats ? 16 * 32 : rows[matrix] * columns[matrix]); at++) {
            auto [row, column] = place_in(form, matrix, at % 32, at / 32);
            uint64_t bits = get_element(fragments[at % 32].of[matrix], type[matrix], at / 32);
            if (!check_value(name + "ABC"[matrix], at, value_of(type[matrix], bits),
                             value(matrix, row, column)))
                break;
        }
    }
}

#define FORM(generic, M, N, K, Stored, In, Out, in, out, LayoutA, LayoutB) \
    {#M "x" #N "x" #K " " #in " " #out " " #LayoutA " " #LayoutB,          \
     M,                                                                    \
     N,                                                                    \
     K,                                                                    \
     types::in,                                                            \
     types::out,                                                           \
     std::is_same_v<LayoutA, col_major>,                                   \
     std::is_same_v<LayoutB, col_major>,                                   \
     generic,                                                              \
     multiply<generic, Stored, M, N, K, In, Out, LayoutA, LayoutB>},
#define TWO_LAYOUTS(...) \
    FORM(true, __VA_ARGS__, row_major, row_major) FORM(false, __VA_ARGS__, col_major, col_major)
#define OTHER_LAYOUTS(...) \
    FORM(false, __VA_ARGS__, row_major, col_major) FORM(true, __VA_ARGS__, col_major, row_major)
#define SHAPES(LAYOUTS, ...) \
    LAYOUTS(16, 16, 16, __VA_ARGS__) LAYOUTS(32, 8, 16, __VA_ARGS__) LAYOUTS(8, 32, 16, __VA_ARGS__)

// clang-format off
static const Form forms[] = {
    SHAPES(TWO_LAYOUTS, half, half, half, f16, f16)
    SHAPES(OTHER_LAYOUTS, half, half, float, f16, f32)
    SHAPES(TWO_LAYOUTS, __nv_bfloat16, __nv_bfloat16, float, bf16, f32)
    SHAPES(TWO_LAYOUTS, signed char, signed char, int, s8, s32)
    SHAPES(OTHER_LAYOUTS, unsigned char, unsigned char, int, u8, s32)
    TWO_LAYOUTS(16, 16, 8, float, precision::tf32, float, tf32, f32)
    OTHER_LAYOUTS(16, 16, 8, float, precision::tf32, float, tf32, f32)
    TWO_LAYOUTS(8, 8, 4, double, double, double, f64, f64)
    OTHER_LAYOUTS(8, 8, 4, double, double, double, f64, f64)
    FORM(true, 8, 8, 32, void, s4, int, s4, s32, row_major, col_major)
    FORM(false, 8, 8, 32, void, u4, int, u4, s32, row_major, col_major)
    FORM(true, 8, 8, 128, void, b1, int, b1, s32, row_major, col_major)
};
// clang-format on

// Without strides, under a guard, and with C and D of different types: D (8 by 32, by rows) = A * B + C.
__global__ void multiply_packed(const half *a, const half *b, const half *c, float *d, int wanted)
{
#define R4(x) #x "0," #x "1," #x "2," #x "3"
#define R8(x) "{" R4(x) "," #x "4," #x "5," #x "6," #x "7}"
    asm volatile(
        "{ .reg .b32 a<8>, b<8>, c<4>; .reg .f32 d<8>; .reg .pred p; setp.ne.s32 p, %4, 0;"
        "wmma.load.a.sync.aligned.col.m8n32k16.f16 " R8(
            a) ", [%0];"
               "wmma.load.b.sync.aligned.row.m8n32k16.f16 " R8(
                   b) ", [%1];"
                      "wmma.load.c.sync.aligned.col.m8n32k16.f16 {" R4(
                          c) "}, [%2];"
                             "@!p wmma.load.c.sync.aligned.row.m8n32k16.f16 {" R4(
                                 c) "}, [%2];"
                                    "wmma.mma.sync.aligned.col.row.m8n32k16.f32.f16 " R8(d) "," R8(a) "," R8(
                                        b) ", {" R4(c) "};"
                                                       "@p wmma.store.d.sync.aligned.row.m8n32k16.f32 "
                                                       "[%3+32], " R8(d) "; }"
        :
        : "l"(a), "l"(b), "l"(c), "l"(d - 8), "r"(wanted)
        : "memory");
}

static void check_packed()
{
    auto number = [](int at) { return float(scramble(at) % 16); };
    std::vector<half> values(1024);
    for (int at = 0; at < 1024; at++)
        values[at] = number(at);
    DeviceArray<half> in(values);
    DeviceArray<float> d(256);
    multiply_packed<<<1, 32>>>(in, in + 128, in + 640, d, 0);
    CHECK_EACH(d, 0);
    multiply_packed<<<1, 32>>>(in, in + 128, in + 640, d, 1);
    check_each(__LINE__, "packed", d, [&](int at) {
        float sum = number(640 + at % 32 * 8 + at / 32);
        for (int k = 0; k < 16; k++)
            sum += number(k * 8 + at / 32) * number(128 + k * 32 + at % 32);
        return sum;
    });
}

// The rows of the 8 by 8 matrices are scattered over 64 rows of shared memory.
HOST_DEVICE unsigned row_start(unsigned row) { return (row * 27 + 5) % 64 * 8; }

#define MOVE_LINES(shape, registers)                                                                     \
    if (stores)                                                                                          \
        STORE_LINES("stmatrix.sync.aligned.m8n8" shape ".b16 [%4], " registers ";");                     \
    else if (transposes)                                                                                 \
        asm volatile("ldmatrix.sync.aligned.m8n8" shape ".b16 " registers ", [%4];" OPERANDS("l"(row))); \
    else                                                                                                 \
        asm volatile("ldmatrix.sync.aligned.m8n8" shape ".shared.b16 " registers                         \
                     ", [%4];" OPERANDS("r"(offset)));
#define OPERANDS(address) : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w) : address : "memory"
#if __CUDA_ARCH_LIST__ >= 900
#define STORE_LINES(text) asm volatile(text OPERANDS("l"(row)))
constexpr int DIRECTIONS = 2;
#else
#define STORE_LINES(text) __trap()
constexpr int DIRECTIONS = 1;
#endif

__global__ void move_lines(uint16_t *memory, uint4 *registers, int count, bool transposes, bool stores)
{
    __shared__ __align__(16) uint16_t shared[512];
    for (unsigned at = threadIdx.x; at < 512; at += 32)
        shared[at] = memory[at];
    __syncwarp();
    uint4 r = registers[threadIdx.x];
    uint16_t *row = shared + row_start(threadIdx.x);
    unsigned offset = unsigned(__cvta_generic_to_shared(row));
    switch (transposes ? -count : count) {
    case 1: MOVE_LINES(".x1", "{%0}") break;
    case 2: MOVE_LINES(".x2", "{%0,%1}") break;
    case 4: MOVE_LINES(".x4", "{%0,%1,%2,%3}") break;
    case -1: MOVE_LINES(".x1.trans", "{%0}") break;
    case -2: MOVE_LINES(".x2.trans", "{%0,%1}") break;
    case -4: MOVE_LINES(".x4.trans", "{%0,%1,%2,%3}") break;
    }
    __syncwarp();
    registers[threadIdx.x] = r;
    for (unsigned at = threadIdx.x; at < 512; at += 32)
        memory[at] = shared[at];
}

static void check_lines(int count, bool transposes, bool stores)
{
    std::vector<uint16_t> memory(512), registers(256);
    for (int at = 0; at < 768; at++)
        (at < 512 ? memory[at] : registers[at - 512]) = uint16_t(at * 85);
    DeviceArray<uint16_t> got_memory(memory), got_registers(registers);
    move_lines<<<1, 32>>>(got_memory, (uint4 *)(uint16_t *)got_registers, count, transposes, stores);
    for (int at = 0; at < 64 * count; at++) {
        int matrix = at / 64, row = at / 8 % 8, column = at % 8;
        uint16_t &held = registers[(row * 4 + column / 2) * 8 + matrix * 2 + column % 2];
        uint16_t &stored = transposes ? memory[row_start(matrix * 8 + column) + row]
                                      : memory[row_start(matrix * 8 + row) + column];
        (stores ? stored : held) = stores ? held : stored;
    }
    CHECK_EACH(got_memory, memory[i]);
    CHECK_EACH(got_registers, registers[i]);
}

// The lanes get here after different numbers of turns round a loop.
__global__ void transpose(uint32_t *words)
{
    uint32_t word = 0;
#pragma unroll 1
    for (unsigned turn = 0; turn < threadIdx.x; turn++)
        asm volatile("add.u32 %0, %0, 0x20002;" : "+r"(word));
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;"
                 : "=r"(words[threadIdx.x])
                 : "r"(word + 0x10000));
}

int main()
{
    for (const Form &form : forms)
        for (bool by_columns : {false, true})
            for (int space : {form.generic ? GENERIC_GLOBAL + by_columns : GLOBAL, int(SHARED)})
                check_form(form, space, by_columns);
    check_packed();
    for (int stores = 0; stores < DIRECTIONS; stores++)
        for (int count : {1, 2, 4})
            for (bool transposes : {false, true})
                check_lines(count, transposes, stores);
    DeviceArray<uint16_t> transposed(64);
    transpose<<<1, 32>>>((uint32_t *)(uint16_t *)transposed);
    CHECK_EACH(transposed, i % 8 * 8 + i / 8);
    return verdict();
}
