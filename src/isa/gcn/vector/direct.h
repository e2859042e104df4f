/* Execute functions for the commonest instructions, with the body's loop built in so that rows stay in the
 * host's registers. They know scalars, signs and masks. On meeting anything else, such as a NaN or a
 * subnormal to flush, they have written nothing yet and leave the instruction to the stages of run.c. */
#pragma once

#include "isa/gcn/vector/operation.h"
#include "isa/gcn/vector/rows.h"

/* Copies one row of a source. The choices are made on vector variables, which unlike arrays a compiler keeps
 * in registers across a branch. */
#define DEFINE_READ_ROW(suffix, target, bytes)                                                             \
    target static inline void read_row_##suffix(uint32_t *to, const Exec *x, const Operation *op,          \
                                                unsigned n, size_t word, bool has_sign)                    \
    {                                                                                                      \
        typedef uint32_t Piece __attribute__((vector_size(bytes)));                                        \
        enum { PIECES = ROW_BYTES / (bytes) };                                                             \
        const Source *source = &op->sources[n];                                                            \
        Piece pieces[PIECES];                                                                              \
        if (source->stages & STAGE_SPREAD) {                                                               \
            uint32_t scalar = ((const uint32_t *)(x->pools[source->pool] + source->offset))[word];         \
            EACH_PIECE pieces[piece] = (Piece){0} + scalar;                                                \
        } else {                                                                                           \
            const Piece *row = (const Piece *)(x->pools[POOL_REGISTERS] + source->offset) + word * PIECES; \
            EACH_PIECE pieces[piece] = row[piece];                                                         \
        }                                                                                                  \
        if (has_sign && UNLIKELY(source->stages & STAGE_SIGNS))                                            \
            EACH_PIECE pieces[piece] = (pieces[piece] & op->modifiers[n].keep) ^ op->modifiers[n].flip;    \
        EACH_PIECE((Piece *)to)[word * PIECES + piece] = pieces[piece];                                    \
    }
#define EACH_PIECE _Pragma("GCC unroll 8") for (size_t piece = 0; piece < PIECES; piece++)

DEFINE_READ_ROW(avx2, TARGET_AVX2, 32)
DEFINE_READ_ROW(avx512, TARGET_AVX512, 64)

typedef struct {
    OperandType result, sources[MAX_SOURCES];
    bool writes_mask;
} Signature;

ALWAYS_INLINE bool is_wide(OperandType type)
{
    return type == TYPE_U64 || type == TYPE_I64 || type == TYPE_F64;
}

ALWAYS_INLINE void read_source(uint32_t *to, uint32_t *flags, const Exec *x, const Operation *op, unsigned n,
                               OperandType type, VectorWidth width)
{
    if (type == TYPE_MASK) {
        mask_to_row(flags, read_lane_mask(x, op->mask_in), width);
    } else if (type != TYPE_NONE) {
        (width == VECTOR_AVX512 ? read_row_avx512 : read_row_avx2)(to, x, op, n, 0, !is_wide(type));
        if (is_wide(type))
            (width == VECTOR_AVX512 ? read_row_avx512 : read_row_avx2)(to, x, op, n, 1, true);
    }
}

ALWAYS_INLINE LaneMask subnormals_of(const uint32_t *row, OperandType type, VectorWidth width)
{
    return type == TYPE_F32 ? row_subnormals(row, width) : 0;
}

/* Under a sanitizer, a copy for each body would take minutes to build. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define BUILT_IN static __attribute__((noinline, noclone))
#else
#define BUILT_IN ALWAYS_INLINE
#endif

BUILT_IN void run_directly(Exec *x, const Insn *in, RowLoop loop, Signature is, VectorWidth width)
{
    const Operation *op = in->details;
    uint32_t mode = wave_of(x)->mode, unusual = (mode ^ USUAL_MODE) & op->heeded_mode;
    if (UNLIKELY(unusual & ~(MODE_KEEP_SUBNORMAL_INPUTS_32 | MODE_KEEP_SUBNORMAL_RESULTS_32))) {
        op->staged(x, in);
        return;
    }
    _Alignas(HOST_CACHE_LINE) uint32_t a[2 * WAVE_LANES], b[2 * WAVE_LANES], c[2 * WAVE_LANES],
        result[2 * WAVE_LANES], flags[WAVE_LANES];
    read_source(a, flags, x, op, 0, is.sources[0], width);
    read_source(b, flags, x, op, 1, is.sources[1], width);
    read_source(c, flags, x, op, 2, is.sources[2], width);
    loop(result, a, b, c, flags, mode);

    LaneMask mask = x->mask, doubtful = 0;
    if (is.result == TYPE_F32 || is.result == TYPE_F64)
        doubtful = suspected_nans(result, 1 + is_wide(is.result), width);
    if (unusual)
        doubtful |= subnormals_of(a, is.sources[0], width) | subnormals_of(b, is.sources[1], width) |
                    subnormals_of(c, is.sources[2], width) | subnormals_of(result, is.result, width);
    if (UNLIKELY(doubtful & mask)) {
        op->staged(x, in);
        return;
    }

    uint32_t *destination = register_rows(x, op->offset);
    if (is.writes_mask)
        write_lane_mask(x, op, row_signs(flags, width), mask);
    if (is.result != TYPE_MASK)
        store_row(destination, result, mask, width);
    if (is_wide(is.result))
        store_row(destination + WAVE_LANES, result + WAVE_LANES, mask, width);
}

#define TYPES_OF_4(Result, A, B, C, ...) \
    TYPE_##Result, { TYPE_##A, TYPE_##B, TYPE_##C }
#define TYPES_OF(...) TYPES_OF_4(__VA_ARGS__, NONE, NONE, NONE)

#define DIRECT_FUNCTION(name, suffix, target, width, types, writes_mask)                        \
    target __attribute__((flatten)) static void name##_direct_##suffix(Exec *x, const Insn *in) \
    {                                                                                           \
        run_directly(x, in, name##_##suffix, (Signature){TYPES_OF types, writes_mask}, width);  \
    }

/* A ROW_LOOP with such functions. Its floats must be all of single or all of double precision. */
#define DIRECT_ROW_LOOP(name, types, writes_mask, ...)                              \
    ROW_FUNCTIONS(name, __VA_ARGS__)                                                \
    DIRECT_FUNCTION(name, avx2, TARGET_AVX2, VECTOR_AVX2, types, writes_mask)       \
    DIRECT_FUNCTION(name, avx512, TARGET_AVX512, VECTOR_AVX512, types, writes_mask) \
    static const Loops name = {{name##_baseline, name##_avx2, name##_avx512},       \
                               {NULL, name##_direct_avx2, name##_direct_avx512}}
