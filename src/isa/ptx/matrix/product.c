/* Every multiplicand narrower than a double is widened to one, so that products are exact and one loop adds
 * them all. That holds for integers too. */
#include "isa/ptx/matrix/product.h"

#include "exec/arith/narrow_float.h"
#include "exec/warp.h"
#include "isa/ptx/ops/float_rules.h"

#include <string.h>

enum { TILE_ELEMENTS = TILE_LINES * TILE_LINES, MOST_ACCUMULATOR_TILES = 4, MOST_PLANES = 32 };

/* One element from each lane. A multiplicand's band is its tiles' planes, one after another. */
typedef double Plane[MATRIX_LANES];

bool matrix_warp_is_whole(Exec *x)
{
    if (LIKELY(x->mask == UINT32_MAX))
        return true;
    warp_fault(x, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(x->mask),
               "illegal instruction: a matrix instruction needs all 32 lanes, and %u execute it",
               count_bits(x->mask));
    return false;
}

/* The element in the low bits. */
ALWAYS_INLINE float element_value(Element element, uint32_t bits)
{
    switch (element) {
    case ELEMENT_F16: return narrow_to_f32(bits, FORMAT_F16);
    case ELEMENT_E4M3: return e4m3_to_f32(bits);
    case ELEMENT_E5M2: return narrow_to_f32(bits, FORMAT_E5M2);
    case ELEMENT_BF16: return narrow_to_f32(bits, FORMAT_BF16);
    case ELEMENT_TF32: return f32_from_bits(bits & ~0x1fffU);
    case ELEMENT_S8: return (float)((int32_t)(bits << 24) >> 24);
    case ELEMENT_S4: return (float)((int32_t)(bits << 28) >> 28);
    default: return (float)(int32_t)(bits & low_bits(element_bits(element)));
    }
}

ALWAYS_INLINE void widen_as(Element element, const uint32_t *restrict words, Plane *restrict planes)
{
    for (unsigned plane = 0; plane < elements_per_register(element); plane++)
        for (size_t lane = 0; lane < MATRIX_LANES; lane++)
            planes[plane][lane] = element_value(element, words[lane] >> plane * element_bits(element));
}

#define WIDEN_CASE(id) \
    case ELEMENT_##id: widen_as(ELEMENT_##id, words, planes); break;

/* A plane of the left multiplicand is indexed by line and then quarter, and of the right the other way. */
ALWAYS_INLINE void widen(const Exec *x, const Operand *registers, Fragment fragment, Plane *planes)
{
    for (unsigned band = 0; band < fragment.bands; band++) {
        for (unsigned step = 0; step < fragment.steps; step++, planes += quarter_elements(fragment)) {
            const uint32_t *words = operand_lanes(x, registers[tile_index(fragment, band, step)]);
            _Alignas(HOST_CACHE_LINE) uint32_t by_quarter[MATRIX_LANES];
            if (fragment.role == ROLE_RIGHT) {
                AS_VECTORS
                for (size_t line = 0; line < TILE_LINES; line++)
                    for (size_t quarter = 0; quarter < LINE_LANES; quarter++)
                        by_quarter[quarter * TILE_LINES + line] = words[line * LINE_LANES + quarter];
                words = by_quarter;
            }
            switch (fragment.element) {
                WIDEN_CASE(F16)
                WIDEN_CASE(BF16)
                WIDEN_CASE(TF32)
                WIDEN_CASE(E4M3)
                WIDEN_CASE(E5M2)
                WIDEN_CASE(S8)
                WIDEN_CASE(U8)
                WIDEN_CASE(S4)
            default: widen_as(ELEMENT_U4, words, planes); break;
            }
        }
    }
}

/* A tile's sums are in order of rows, so a lane's two are next to each other. */
ALWAYS_INLINE void add_dense(double *restrict sums, const Plane *left, const Plane *right, unsigned planes)
{
    for (unsigned plane = 0; plane < planes; plane++) {
        const double *a = left[plane], *b = right[plane];
#pragma GCC unroll 8
        for (size_t row = 0; row < TILE_LINES; row++) {
            AS_VECTORS
            for (size_t column = 0; column < TILE_LINES; column++)
                sums[row * TILE_LINES + column] +=
                    (a[4 * row] * b[column] + a[4 * row + 1] * b[TILE_LINES + column]) +
                    (a[4 * row + 2] * b[2 * TILE_LINES + column] +
                     a[4 * row + 3] * b[3 * TILE_LINES + column]);
        }
    }
}

/* Of every four units along k, two are stored, and two bits of metadata say where each belongs. */
static void add_sparse(double *sums, Product p, unsigned band, const Plane *left, const Plane *right,
                       const uint32_t *metadata)
{
    Fragment fragment = left_fragment(p);
    unsigned bits = element_bits(p.left), per_lane = quarter_elements(fragment),
             per_tile = LINE_LANES * per_lane;
    unsigned unit_bits = 256 / metadata_bits(p.left);
    for (unsigned step = 0; step < p.steps; step++) {
        unsigned first =
            (p.selector * tile_count(fragment) + tile_index(fragment, band, step)) * metadata_bits(p.left);
        for (unsigned row = 0; row < TILE_LINES; row++) {
            uint32_t places = metadata[row * LINE_LANES + first / 32] >> first % 32;
            for (unsigned stored = 0; stored < per_tile; stored++) {
                unsigned unit = stored * bits / unit_bits, place = unit / 2 * 4 + (places >> 2 * unit & 3);
                unsigned k = 2 * step * per_tile + (place * unit_bits + stored * bits % unit_bits) / bits;
                double a = left[step * per_lane + stored % per_lane][row * LINE_LANES + stored / per_lane];
                const Plane *b = &right[k / per_tile * per_lane + k % per_lane];
                for (unsigned column = 0; column < TILE_LINES; column++)
                    sums[row * TILE_LINES + column] +=
                        a * (*b)[k % per_tile / per_lane * TILE_LINES + column];
            }
        }
    }
}

/* Adds a tile of C, and rounds to D's type, though not yet to half precision. */
ALWAYS_INLINE void add_accumulator(const Exec *x, Product p, const Operand *c, const double *restrict sums,
                                   uint32_t results[restrict 2][MATRIX_LANES])
{
    const uint32_t *first = operand_lanes(x, c[0]), *second = operand_lanes(x, c[p.c != ELEMENT_F16]);
    if (p.c == ELEMENT_F32) {
        for (size_t lane = 0; lane < MATRIX_LANES; lane++) {
            results[0][lane] = f32_result((float)(sums[2 * lane] + f32_from_bits(first[lane])));
            results[1][lane] = f32_result((float)(sums[2 * lane + 1] + f32_from_bits(second[lane])));
        }
    } else if (p.c == ELEMENT_F16) {
        for (size_t lane = 0; lane < MATRIX_LANES; lane++) {
            results[0][lane] = f32_result((float)(sums[2 * lane] + element_value(ELEMENT_F16, first[lane])));
            results[1][lane] =
                f32_result((float)(sums[2 * lane + 1] + element_value(ELEMENT_F16, first[lane] >> 16)));
        }
    } else if (p.alternative) {
        for (size_t lane = 0; lane < MATRIX_LANES; lane++) {
            results[0][lane] = f64_to_s32(sums[2 * lane] + (int32_t)first[lane]);
            results[1][lane] = f64_to_s32(sums[2 * lane + 1] + (int32_t)second[lane]);
        }
    } else {
        for (size_t lane = 0; lane < MATRIX_LANES; lane++) {
            results[0][lane] = (uint32_t)(int32_t)sums[2 * lane] + first[lane];
            results[1][lane] = (uint32_t)(int32_t)sums[2 * lane + 1] + second[lane];
        }
    }
}

ALWAYS_INLINE uint32_t half_pair(uint32_t low, uint32_t high)
{
    return f32_to_narrow(f32_from_bits(low), FORMAT_F16) | f32_to_narrow(f32_from_bits(high), FORMAT_F16)
                                                               << 16;
}

/* Results wait until every source has been read, since any of them may go to a source's register. */
ALWAYS_INLINE void write_results(Exec *x, const Insn *in, Element element, uint32_t (*results)[MATRIX_LANES])
{
    for (size_t index = 0; index < in->dst_count; index++) {
        uint32_t *restrict row = operand_lanes(x, in->dst[index]);
        if (element == ELEMENT_F16)
            for (size_t lane = 0; lane < MATRIX_LANES; lane++)
                // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): every tile of D has its results
                row[lane] = half_pair(results[2 * index][lane], results[2 * index + 1][lane]);
        else
            copy_words(row, results[index]);
    }
}

ALWAYS_INLINE void multiply_widened(Exec *x, const Insn *in)
{
    Product p = {in->variant};
    Fragment left = left_fragment(p), right = right_fragment(p), c = accumulator_fragment(p, p.c);
    const Operand *right_registers = in->src + tile_count(left),
                  *c_registers = right_registers + tile_count(right);
    _Alignas(HOST_CACHE_LINE) Plane left_planes[MOST_PLANES], right_planes[MOST_PLANES];
    _Alignas(HOST_CACHE_LINE) uint32_t results[2 * MOST_ACCUMULATOR_TILES][MATRIX_LANES];
    widen(x, in->src, left, left_planes);
    widen(x, right_registers, right, right_planes);
    size_t planes = (size_t)p.steps * quarter_elements(left);
    for (unsigned band = 0; band < c.bands; band++) {
        for (unsigned step = 0; step < c.steps; step++) {
            _Alignas(HOST_CACHE_LINE) double sums[TILE_ELEMENTS];
            UNROLL_THEN_VECTORISE
            for (size_t i = 0; i < CHUNK_LANES; i++)
                sums[4 * i] = sums[4 * i + 1] = sums[4 * i + 2] = sums[4 * i + 3] = 0;
            if (p.sparse)
                add_sparse(sums, p, band, left_planes + band * planes, right_planes,
                           operand_lanes(x, in->src[in->src_count - 1]));
            else
                add_dense(sums, left_planes + band * planes, right_planes + step * planes, (unsigned)planes);
            size_t tile = tile_index(c, band, step);
            add_accumulator(x, p, c_registers + tile * tile_registers(c), sums, results + 2 * tile);
        }
    }
    write_results(x, in, p.d, results);
}

/* This and the next have one band of columns. */
static void multiply_bits(Exec *x, const Insn *in)
{
    Product p = {in->variant};
    Fragment left = left_fragment(p);
    const Operand *right_registers = in->src + tile_count(left), *c_registers = right_registers + p.steps;
    _Alignas(HOST_CACHE_LINE) uint32_t results[2 * MOST_ACCUMULATOR_TILES][MATRIX_LANES];
    for (unsigned index = 0; index < in->dst_count; index++) {
        memcpy(results[index], operand_lanes(x, c_registers[index]), sizeof results[index]);
        for (unsigned step = 0; step < p.steps; step++) {
            const uint32_t *a = operand_lanes(x, in->src[tile_index(left, index / 2, step)]);
            const uint32_t *b = operand_lanes(x, right_registers[step]);
            for (unsigned lane = 0; lane < MATRIX_LANES; lane++) {
                unsigned row = lane / LINE_LANES, column = lane % LINE_LANES * 2 + index % 2;
                for (unsigned quarter = 0; quarter < LINE_LANES; quarter++) {
                    uint32_t one = a[row * LINE_LANES + quarter], other = b[column * LINE_LANES + quarter];
                    results[index][lane] += count_bits(p.alternative ? one ^ other : one & other);
                }
            }
        }
    }
    write_results(x, in, ELEMENT_S32, results);
}

static double fma_rounded(double a, double b, double c, Rounding rounding)
{
    SoftFloat product = soft_multiply(soft_unpack(f64_bits(a), FORMAT_F64, false),
                                      soft_unpack(f64_bits(b), FORMAT_F64, false));
    SoftFloat sum = soft_add(product, soft_unpack(f64_bits(c), FORMAT_F64, false), rounding);
    return f64_from_bits(soft_round(sum, FORMAT_F64, rounding, false));
}

/* A chain of fused multiply-adds, in order of k. */
ALWAYS_INLINE void add_doubles(double *restrict sums, const double *a, const double *b, Rounding rounding)
{
    _Alignas(HOST_CACHE_LINE) double by_k[LINE_LANES][TILE_LINES];
    AS_VECTORS
    for (size_t column = 0; column < TILE_LINES; column++)
        for (size_t k = 0; k < LINE_LANES; k++)
            by_k[k][column] = b[column * LINE_LANES + k];
    for (size_t row = 0; row < TILE_LINES; row++, sums += TILE_LINES, a += LINE_LANES) {
        AS_VECTORS
        for (size_t column = 0; column < TILE_LINES; column++)
            for (size_t k = 0; k < LINE_LANES; k++)
                sums[column] = rounding == ROUND_NEAREST
                                   ? fma(a[k], by_k[k][column], sums[column])
                                   : fma_rounded(a[k], by_k[k][column], sums[column], rounding);
    }
}

ALWAYS_INLINE void multiply_doubles(Exec *x, const Insn *in, Rounding rounding)
{
    Product p = {in->variant};
    Fragment left = left_fragment(p);
    const Operand *right_registers = in->src + tile_count(left), *c_registers = right_registers + p.steps;
    _Alignas(HOST_CACHE_LINE) double sums[2][TILE_ELEMENTS];
    for (size_t band = 0; band < left.bands; band++) {
        const double *first = operand_lanes(x, c_registers[2 * band]),
                     *second = operand_lanes(x, c_registers[2 * band + 1]);
        for (size_t lane = 0; lane < MATRIX_LANES; lane++) {
            sums[band][2 * lane] = first[lane];
            sums[band][2 * lane + 1] = second[lane];
        }
        for (unsigned step = 0; step < p.steps; step++)
            add_doubles(sums[band], operand_lanes(x, in->src[tile_index(left, (unsigned)band, step)]),
                        operand_lanes(x, right_registers[step]), rounding);
    }
    for (size_t band = 0; band < left.bands; band++) {
        uint64_t *first = operand_lanes(x, in->dst[2 * band]),
                 *second = operand_lanes(x, in->dst[2 * band + 1]);
#pragma GCC ivdep
        for (size_t lane = 0; lane < MATRIX_LANES; lane++) {
            // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the loop above has made these sums
            first[lane] = f64_result(sums[band][2 * lane], 0);
            second[lane] = f64_result(sums[band][2 * lane + 1], 0);
        }
    }
}

VECTOR_LOOP(widened, if (matrix_warp_is_whole(x)) multiply_widened(x, in));
VECTOR_LOOP(doubles, if (matrix_warp_is_whole(x)) multiply_doubles(x, in, ROUND_NEAREST));
SCALAR_LOOP(directed_doubles,
            if (matrix_warp_is_whole(x)) multiply_doubles(x, in, (Product){in->variant}.rounding));
SCALAR_LOOP(single_bits, if (matrix_warp_is_whole(x)) multiply_bits(x, in));

const LaneLoop *product_loop(Product product)
{
    if (product.left == ELEMENT_F64)
        return product.rounding == ROUND_NEAREST ? &doubles : &directed_doubles;
    return product.left == ELEMENT_B1 ? &single_bits : &widened;
}

/* Quad pair q is lanes 4q to 4q + 3, which have lines 0 to 3, and the same plus 16, which have the rest. */
static unsigned pair_lane(unsigned pair, unsigned line, unsigned in_quad)
{
    return pair * 4 + line / 4 * 16 + in_quad;
}

static double lane_half(const Exec *x, const Operand *registers, unsigned lane, unsigned index)
{
    const uint32_t *words = operand_lanes(x, registers[index / 2]);
    return element_value(ELEMENT_F16, words[lane] >> index % 2 * 16);
}

static double pair_multiplicand(const Exec *x, const Operand *registers, bool crossed, unsigned pair,
                                unsigned line, unsigned k)
{
    return crossed ? lane_half(x, registers, pair_lane(pair, line, k), line % 4)
                   : lane_half(x, registers, pair_lane(pair, line, line % 4), k);
}

typedef struct {
    unsigned lane, index;
} Holder;

static Holder pair_accumulator(Element element, unsigned pair, unsigned row, unsigned column)
{
    if (element == ELEMENT_F16)
        return (Holder){pair_lane(pair, row, row % 4), column};
    return (Holder){pair_lane(pair, row, (row & 1) | (column & 2)), (row & 2) | (column & 5)};
}

void exec_quad_pair_products(Exec *x, const Insn *in)
{
    if (!matrix_warp_is_whole(x))
        return;
    Product p = {in->variant};
    const Operand *a = in->src, *b = a + 2, *c = b + 2;
    _Alignas(HOST_CACHE_LINE) uint32_t results[TILE_LINES][MATRIX_LANES];
    for (unsigned at = 0; at < 4 * TILE_ELEMENTS; at++) {
        unsigned pair = at / TILE_ELEMENTS, row = at / TILE_LINES % TILE_LINES, column = at % TILE_LINES;
        double sum = 0;
        for (unsigned k = 0; k < 4; k++)
            sum += pair_multiplicand(x, a, p.left_crossed, pair, row, k) *
                   pair_multiplicand(x, b, p.right_crossed, pair, column, k);
        Holder from = pair_accumulator(p.c, pair, row, column), to = pair_accumulator(p.d, pair, row, column);
        sum += p.c == ELEMENT_F16 ? lane_half(x, c, from.lane, from.index)
                                  : ((const float *)operand_lanes(x, c[from.index]))[from.lane];
        results[to.index][to.lane] = f32_result((float)sum);
    }
    write_results(x, in, p.d, results);
}
