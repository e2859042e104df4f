/* Lane loops: written once, built for each vector width, and picked at decode. */
#pragma once

#include "base/error.h"
#include "exec/exec.h"

typedef enum { VECTOR_BASELINE, VECTOR_AVX2, VECTOR_AVX512, VECTOR_WIDTH_COUNT } VectorWidth;

/* The widest that the host has, unless HEDDLE_VECTOR names one. Fails if it names one that the host lacks. */
bool vector_width_choose(VectorWidth *width, Error *error);

typedef struct {
    ExecFn by_width[VECTOR_WIDTH_COUNT];
} LaneLoop;

#if defined(__x86_64__)
#define TARGET_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#define TARGET_AVX512 \
    __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,avx512cd,avx2,fma,bmi,bmi2,popcnt")))
#else
#define TARGET_AVX2
#define TARGET_AVX512
#endif

/* Defines the LaneLoop `name`, whose statement sees `x` and `in`. What it calls should be ALWAYS_INLINE. */
#define VECTOR_LOOP(name, ...)                                                        \
    static void name##_baseline(Exec *x, const Insn *in) { __VA_ARGS__; }             \
    TARGET_AVX2 static void name##_avx2(Exec *x, const Insn *in) { __VA_ARGS__; }     \
    TARGET_AVX512 static void name##_avx512(Exec *x, const Insn *in) { __VA_ARGS__; } \
    static const LaneLoop name = {{name##_baseline, name##_avx2, name##_avx512}}

/* The same for work that is too rare or too branchy to gain from vectors. */
#define SCALAR_LOOP(name, ...)                                          \
    static void name##_scalar(Exec *x, const Insn *in) { __VA_ARGS__; } \
    static const LaneLoop name = {{name##_scalar, name##_scalar, name##_scalar}}

/* Warps are whole chunks, so an inner loop over a chunk has a constant length and vectorises fully. */
enum { CHUNK_LANES = 16 };

/* `chunk_mask & chunk_bit[i]` vectorises on every width, where a shift by `i` does not. */
#define CHUNK_BITS 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768
static const uint32_t chunk_bit[CHUNK_LANES] = {CHUNK_BITS};
