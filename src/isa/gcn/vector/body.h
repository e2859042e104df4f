/* What a vector instruction means: a loop over whole rows, which knows nothing of EXEC, scalars or modifiers.
 * The rows of the .def files beside this are
 *
 *     BODY(instruction, (result, sources...), rules, expression of a, b and c [, its bit of the mask result])
 *     CLAMPED(instruction, (result, sources...), the expression to use with `clamp` [, its bit of the mask])
 *     LIKE(instruction, another whose body and rules it has, further rules)
 *
 * Operands of 16 bits reach a body as 32-bit integers or floats, and a packed instruction runs its element's
 * body twice. An expression may also read `lane` and `mode`. It is evaluated in idle lanes too, so it must be
 * defined for any bits. */
#pragma once

#include "exec/arith/host_float.h"
#include "exec/lanes.h"
#include "isa/gcn/decode/opcodes.h"
#include "isa/gcn/wave.h"

/* `flags` has all ones or zero for each lane: the mask that the instruction reads, then the one it writes. */
#define ROW_LOOP_PARAMETERS                                                                                  \
    uint32_t *result, const uint32_t *first, const uint32_t *second, const uint32_t *third, uint32_t *flags, \
        uint32_t mode
typedef void (*RowLoop)(ROW_LOOP_PARAMETERS);

typedef struct {
    RowLoop by_width[VECTOR_WIDTH_COUNT];
    ExecFn direct[VECTOR_WIDTH_COUNT]; /* of a few: see direct.h */
} Loops;

enum {
    ROUNDED = 1 << 0,          /* as MODE says; the rest are exact or round in one way */
    FLUSHES = 1 << 1,          /* the body flushes single-precision subnormals, whatever MODE says */
    READS_SUBNORMALS = 1 << 2, /* whatever MODE says */
    OWN_NANS = 1 << 3,     /* otherwise a NaN result is the first NaN source, made quiet, or the default */
    HALF_BITS = 1 << 4,    /* half-precision sources come as their bits */
    KEEPS_HALF = 1 << 5,   /* from gfx9 on, the other half of a 16-bit result's register is not zeroed */
    TO_HIGH_HALF = 1 << 6, /* the result goes there */
    READS_VCC = 1 << 7,
    INDEXED_SOURCE = 1 << 8, /* M0 is added to the register's number */
    INDEXED_RESULT = 1 << 9,
};

typedef struct {
    const Loops *loop, *clamped;
    const Opcode *like;
    uint32_t rules;
} Body;

extern const Body gcn_integer_bodies[OPCODE_COUNT], gcn_float_bodies[OPCODE_COUNT],
    gcn_division_bodies[OPCODE_COUNT];

/* The loop of a comparison, and whether the instruction's mask is the inverse of the loop's. */
Body comparison_body(const Opcode *opcode, bool *inverted);

/* Rows are the same or apart, so lanes never depend on each other. */
#if defined(__clang__)
#define INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif
#define FOR_ALL(lane) INDEPENDENT_LANES for (size_t lane = 0; lane < WAVE_LANES; lane++)

/* The statement also sees `width`. */
#define ROW_FUNCTION(name, target, its_width, ...)                   \
    target static void name(ROW_LOOP_PARAMETERS)                     \
    {                                                                \
        const VectorWidth width __attribute__((unused)) = its_width; \
        __VA_ARGS__;                                                 \
    }
#define ROW_FUNCTIONS(name, ...)                                     \
    ROW_FUNCTION(name##_baseline, , VECTOR_BASELINE, __VA_ARGS__)    \
    ROW_FUNCTION(name##_avx2, TARGET_AVX2, VECTOR_AVX2, __VA_ARGS__) \
    ROW_FUNCTION(name##_avx512, TARGET_AVX512, VECTOR_AVX512, __VA_ARGS__)
#define ROW_LOOP(name, ...)          \
    ROW_FUNCTIONS(name, __VA_ARGS__) \
    static const Loops name = {.by_width = {name##_baseline, name##_avx2, name##_avx512}}

/* The same for work that is too rare or too branchy to gain from vectors. */
#define RARE_ROW_LOOP(name, ...)                                    \
    static void name##_scalar(ROW_LOOP_PARAMETERS) { __VA_ARGS__; } \
    static const Loops name = {.by_width = {name##_scalar, name##_scalar, name##_scalar}}

ALWAYS_INLINE uint64_t read_wide(const uint32_t *rows, size_t lane)
{
    return rows[lane] | (uint64_t)rows[WAVE_LANES + lane] << 32;
}

ALWAYS_INLINE void write_wide(uint32_t *rows, size_t lane, uint64_t value)
{
    rows[lane] = (uint32_t)value;
    rows[WAVE_LANES + lane] = (uint32_t)(value >> 32);
}

#define READ_NONE(name, rows)
#define READ_MASK(name, rows) uint32_t name = flags[lane] & 1
#define READ_U32(name, rows) uint32_t name = (rows)[lane]
#define READ_I32(name, rows) int32_t name = (int32_t)(rows)[lane]
#define READ_F32(name, rows) float name = f32_from_bits((rows)[lane])
#define READ_U64(name, rows) uint64_t name = read_wide(rows, lane)
#define READ_I64(name, rows) int64_t name = (int64_t)read_wide(rows, lane)
#define READ_F64(name, rows) double name = f64_from_bits(read_wide(rows, lane))

#define WRITE_MASK(value) flags[lane] = all_ones_if(value)
#define WRITE_U32(value) result[lane] = (uint32_t)(value)
#define WRITE_I32 WRITE_U32
#define WRITE_F32(value) result[lane] = f32_bits(value)
#define WRITE_U64(value) write_wide(result, lane, (uint64_t)(value))
#define WRITE_I64 WRITE_U64
#define WRITE_F64(value) write_wide(result, lane, f64_bits(value))

#define READ_SOURCES(...) READ_SOURCES_OF_4(__VA_ARGS__, NONE, NONE, NONE)
#define READ_SOURCES_OF_4(Result, A, B, C, ...) \
    READ_##A(a, first);                         \
    READ_##B(b, second);                        \
    READ_##C(c, third)
#define WRITE_RESULT(Result, ...) WRITE_##Result
#define THIRD_OF(one, two, three, ...) three
#define WRITE_ONE(types, value) WRITE_RESULT types(value)
#define WRITE_TWO(types, value, flag) WRITE_RESULT types(value), WRITE_MASK(flag)

#define MAP_ROWS(types, ...)                                                \
    FOR_ALL(lane) {                                                         \
        READ_SOURCES types;                                                 \
        THIRD_OF(__VA_ARGS__, WRITE_TWO, WRITE_ONE, 0)(types, __VA_ARGS__); \
    }
