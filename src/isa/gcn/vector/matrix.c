/* MFMA: D = A * B + C for each of an instruction's blocks, in all lanes whatever EXEC says.
 *
 * A lane of A holds a few consecutive elements of one row, and a lane of B the same of one column. Lanes go
 * through the rows or columns first, then the blocks, then the depth. In C and D, consecutive lanes hold a
 * row. Each four registers hold four rows; those go on in the next lanes, and then in the next registers.
 * With double precision, rows go on in the next sixteen lanes instead, and then in the next pair. */
#include "isa/gcn/vector/numbers.h"
#include "isa/gcn/vector/operation.h"
#include "isa/gcn/vector/rows.h"

#include <string.h>

enum { MOST_PER_LANE = 4, MOST_ROWS = 32 };

typedef struct {
    Operand result, operands[MAX_SOURCES];
    bool is_scalar[MAX_SOURCES], is_shuffled[2];
    uint8_t size, blocks, per_lane, type, rows;
    bool flushes;                 /* whatever MODE says */
    uint8_t lanes[2][WAVE_LANES]; /* that stand in for each lane of A and of B */
} Product;

/* Elements by their number within a lane and that lane: integers, or the bits of floats. */
typedef uint32_t Factor[MOST_PER_LANE][WAVE_LANES];

ALWAYS_INLINE uint32_t word_of(const Exec *x, const Product *p, unsigned n, unsigned word, unsigned lane)
{
    const uint32_t *words = scalar_words(x, p->operands[n]);
    return p->is_scalar[n] ? words[p->type == TYPE_F64 ? word % 2 : 0] : words[word * WAVE_LANES + lane];
}

ALWAYS_INLINE void unpack(Factor factor, const Exec *x, const Product *p, unsigned n, bool flush)
{
    unsigned bits = 8 * type_bytes(p->type);
    for (unsigned element = 0; element < p->per_lane; element++) {
        uint32_t *row = factor[element];
        const uint32_t *words =
            (const uint32_t *)scalar_words(x, p->operands[n]) + element * bits / 32 * WAVE_LANES;
        unsigned shift = element * bits % 32;
        if (p->is_shuffled[n])
            for (size_t lane = 0; lane < WAVE_LANES; lane++)
                row[lane] = words[p->lanes[n][lane]] >> shift;
        else
            FOR_ALL(lane)
                row[lane] = words[lane] >> shift;
        float least = !flush ? 0 : p->type == TYPE_F16 ? 0x1p-14f : FLT_MIN;
        if (p->type == TYPE_I8)
            FOR_ALL(lane)
                row[lane] = extend_32(row[lane], 8, true);
        else if (p->type == TYPE_F16)
            FOR_ALL(lane)
                row[lane] = f32_bits(half_to_f32(row[lane]));
        else if (p->type == TYPE_BF16)
            FOR_ALL(lane)
                row[lane] <<= 16;
        if (p->type != TYPE_I8)
            FOR_ALL(lane)
                row[lane] =
                    f32_bits(f32_zero_if(f32_from_bits(row[lane]), fabsf(f32_from_bits(row[lane])) < least));
    }
}

/* Adds to one register of sums, in order of depth. */
ALWAYS_INLINE void accumulate(uint32_t *sums, unsigned number, Factor a, Factor b, const Product *p,
                              unsigned size)
{
    for (unsigned start = 0; start < WAVE_LANES; start += size) {
        unsigned four_rows = number / 4 * (WAVE_LANES / size) + start / size;
        unsigned block = four_rows / (size / 4), row = four_rows % (size / 4) * 4 + number % 4;
        uint32_t *sum = sums + start;
        for (unsigned first = block * size; first < WAVE_LANES; first += p->blocks * size) {
            for (unsigned element = 0; element < p->per_lane; element++) {
                uint32_t left = a[element][first + row];
                const uint32_t *right = &b[element][first];
                if (p->type == TYPE_I8) {
                    INDEPENDENT_LANES for (size_t column = 0; column < size; column++) sum[column] +=
                        left * right[column];
                } else {
                    INDEPENDENT_LANES for (size_t column = 0; column < size; column++) sum[column] = f32_bits(
                        fmaf(f32_from_bits(left), f32_from_bits(right[column]), f32_from_bits(sum[column])));
                }
            }
        }
    }
}

ALWAYS_INLINE void multiply(Exec *x, const Product *p, VectorWidth width)
{
    _Alignas(HOST_CACHE_LINE) Factor a, b;
    _Alignas(HOST_CACHE_LINE) uint32_t sums[MOST_ROWS][WAVE_LANES];
    uint32_t flushed = p->flushes ? UINT32_MAX : p->type == TYPE_F32 ? ~wave_of(x)->mode : 0;
    bool flush_sources = flushed & MODE_KEEP_SUBNORMAL_INPUTS_32,
         flush_results = flushed & MODE_KEEP_SUBNORMAL_RESULTS_32;
    unpack(a, x, p, 0, flush_sources);
    unpack(b, x, p, 1, flush_sources);
    for (unsigned number = 0; number < p->rows; number++) {
        uint32_t *row = sums[number];
        if (p->is_scalar[2]) {
            uint32_t sum = word_of(x, p, 2, 0, 0);
            FOR_ALL(lane)
                row[lane] = sum;
        } else {
            copy_row(row, register_rows(x, p->operands[2].offset) + number * WAVE_LANES, width);
        }
        if (flush_sources)
            FOR_ALL(lane)
                row[lane] = f32_bits(f32_flush(f32_from_bits(row[lane])));
        if (p->size == 32)
            accumulate(row, number, a, b, p, 32);
        else if (p->size == 16)
            accumulate(row, number, a, b, p, 16);
        else
            accumulate(row, number, a, b, p, 4);
        if (p->type != TYPE_I8)
            FOR_ALL(lane) {
                float sum = f32_flush_if(f32_from_bits(row[lane]), flush_results);
                row[lane] = select_bits(all_ones_if(isnan(sum)), F32_INVALID, f32_bits(sum));
            }
    }
    for (unsigned number = 0; number < p->rows; number++)
        copy_row(register_rows(x, p->result.offset) + number * WAVE_LANES, sums[number], width);
}

ALWAYS_INLINE double double_of(const Exec *x, const Product *p, unsigned n, unsigned pair, unsigned lane)
{
    return f64_from_bits(word_of(x, p, n, 2 * pair, lane) | (uint64_t)word_of(x, p, n, 2 * pair + 1, lane)
                                                                << 32);
}

ALWAYS_INLINE void multiply_doubles(Exec *x, const Product *p)
{
    enum { STRIDE = 16 }; /* lanes from one depth to the next, and from one row to the next */
    double a[WAVE_LANES], b[WAVE_LANES];
    uint32_t sums[MOST_ROWS * WAVE_LANES];
    for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
        a[lane] = double_of(x, p, 0, 0, lane);
        b[lane] = double_of(x, p, 1, 0, lane);
    }
    for (unsigned pair = 0; pair < p->rows / 2u; pair++) {
        for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
            unsigned column = lane % STRIDE, row = (column & -p->size) + 4 * pair + lane / STRIDE;
            double sum = double_of(x, p, 2, pair, lane);
            for (unsigned first = 0; first < WAVE_LANES; first += STRIDE)
                sum = fma(a[first + row], b[first + column], sum);
            write_wide(sums + 2 * pair * WAVE_LANES, lane, isnan(sum) ? F64_INVALID : f64_bits(sum));
        }
    }
    memcpy(scalar_words(x, p->result), sums, p->rows * ROW_BYTES);
}

static void product_baseline(Exec *x, const Insn *in) { multiply(x, in->details, VECTOR_BASELINE); }
TARGET_AVX2 static void product_avx2(Exec *x, const Insn *in) { multiply(x, in->details, VECTOR_AVX2); }
TARGET_AVX512 static void product_avx512(Exec *x, const Insn *in) { multiply(x, in->details, VECTOR_AVX512); }
static const LaneLoop product = {{product_baseline, product_avx2, product_avx512}};
VECTOR_LOOP(product_of_doubles, multiply_doubles(x, in->details));

/* The lane of B that `blgp` puts in the place of this one. */
static unsigned lane_of_b(unsigned blgp, unsigned lane)
{
    switch (blgp) {
    case 0: return lane;
    case 1: return lane % 32;
    case 2: return lane % 32 + 32;
    case 3: return (lane + 16) % WAVE_LANES;
    default: return lane % 16 + 16 * (blgp - 4);
    }
}

bool lower_matrix_product(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    const Opcode *opcode = instruction->opcode;
    if (!lowering->config->core_matrix_unit)
        return fail(lowering->error, ERROR_UNSUPPORTED,
                    "%s needs a matrix unit, and %s has none (core.matrix_unit is off)", opcode->name,
                    lowering->config->gpu_name);
    Product *p = arena_allocate(lowering->arena, 1, sizeof *p);
    *p =
        (Product){.result = lower_field(lowering, &instruction->dst[0], 0),
                  .size = opcode->matrix.size,
                  .blocks = opcode->matrix.blocks,
                  .per_lane = opcode->matrix.size * opcode->matrix.depth * opcode->matrix.blocks / WAVE_LANES,
                  .type = opcode->data,
                  .rows = instruction->dst[0].words,
                  .flushes = lowering->processor == GFX90A && type_bytes(opcode->data) == 2};
    for (unsigned n = 0; n < MAX_SOURCES; n++) {
        const Field *field = &instruction->src[n];
        p->operands[n] = lower_field(lowering, field, 0);
        p->is_scalar[n] = field->kind != FIELD_VGPR && field->kind != FIELD_AGPR;
    }

    /* Of each 2^cbsz blocks, all use the A of number `abid`. Double precision has no such choices. */
    unsigned sharing = 1u << instruction->mfma.cbsz;
    if (p->type != TYPE_F64 && sharing > p->blocks)
        return fail(lowering->error, ERROR_INVALID, "%s has too few blocks for cbsz:%u", opcode->name,
                    instruction->mfma.cbsz);
    for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
        p->lanes[0][lane] = select_bits((sharing - 1) * p->size, instruction->mfma.abid * p->size, lane);
        p->lanes[1][lane] = lane_of_b(instruction->mfma.blgp, lane);
    }
    p->is_shuffled[0] = instruction->mfma.cbsz;
    p->is_shuffled[1] = instruction->mfma.blgp;
    in->details = p;
    in->exec = (p->type == TYPE_F64 ? product_of_doubles : product).by_width[lowering->vector_width];
    list_rows(lowering, instruction, in, false);
    return true;
}
