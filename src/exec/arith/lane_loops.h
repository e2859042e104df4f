/* Turns an expression over one lane's operands into a masked, vectorised LaneLoop:
 *
 *     BINARY_LOOP(add_32, uint32_t, uint32_t, uint32_t, a + b);
 *
 * gives the loop's name, the type of the result (uint32_t or uint64_t), the types of the sources `a`, `b`,
 * `c` and `d`, and the expression, which may also read the instruction's `variant`. It is evaluated in idle
 * lanes too, so it must be defined for any bits. A second expression gives a second destination. */
#pragma once

#include "exec/lanes.h"

/* Left to itself, gcc unrolls a chunk's 16 lanes first and then often fails to vectorise them, so it is told
 * to unroll only the few vector steps that remain. A plain copy is the exception: as a loop, it would become
 * a memcpy in narrow pieces. Under a sanitizer, unrolling only slows the build. */
#if defined(__clang__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define VECTORISE_THEN_UNROLL
#define UNROLL_THEN_VECTORISE
#else
#define VECTORISE_THEN_UNROLL _Pragma("GCC unroll 8")
#define UNROLL_THEN_VECTORISE _Pragma("GCC unroll 16")
#endif

/* A blend and a plain store, since the next instruction's load cannot be forwarded from a masked store. */
#define DEFINE_STORE_CHUNK(Word)                                                   \
    ALWAYS_INLINE void store_chunk_##Word(Word *to, const Word *values, Word mask) \
    {                                                                              \
        if (LIKELY(mask == UINT16_MAX)) {                                          \
            UNROLL_THEN_VECTORISE                                                  \
            for (size_t i = 0; i < CHUNK_LANES; i++)                               \
                to[i] = values[i];                                                 \
            return;                                                                \
        }                                                                          \
        static const Word bits[CHUNK_LANES] = {CHUNK_BITS};                        \
        VECTORISE_THEN_UNROLL                                                      \
        for (size_t i = 0; i < CHUNK_LANES; i++)                                   \
            to[i] ^= (to[i] ^ values[i]) & -(Word)((mask & bits[i]) == bits[i]);   \
    }
DEFINE_STORE_CHUNK(uint32_t)
DEFINE_STORE_CHUNK(uint64_t)

/* A chunk is read whole before any of it is written, so a destination may be a source. */
#define MAP_LANES(Result, source_count, read_sources, ...)                    \
    enum { RESULT_COUNT = EXPRESSION_COUNT(__VA_ARGS__) };                    \
    const void *sources[source_count];                                        \
    for (unsigned n = 0; n < (source_count); n++)                             \
        sources[n] = operand_lanes(x, in->src[n]);                            \
    Result *first_out = operand_lanes(x, in->dst[0]);                         \
    Result *second_out = operand_lanes(x, in->dst[RESULT_COUNT - 1]);         \
    const uint32_t variant __attribute__((unused)) = in->variant;             \
    size_t chunk = 0;                                                         \
    LaneMask mask = x->mask;                                                  \
    do {                                                                      \
        Result first[CHUNK_LANES], second[CHUNK_LANES];                       \
        VECTORISE_THEN_UNROLL                                                 \
        for (size_t i = 0; i < CHUNK_LANES; i++) {                            \
            read_sources;                                                     \
            first[i] = FIRST_EXPRESSION(__VA_ARGS__, 0);                      \
            second[i] = SECOND_EXPRESSION(__VA_ARGS__, 0, 0);                 \
        }                                                                     \
        store_chunk_##Result(first_out + chunk, first, (uint16_t)mask);       \
        if (RESULT_COUNT == 2)                                                \
            store_chunk_##Result(second_out + chunk, second, (uint16_t)mask); \
        chunk += CHUNK_LANES;                                                 \
    } while (mask >>= CHUNK_LANES)

#define FIRST_EXPRESSION(first, ...) (first)
#define SECOND_EXPRESSION(first, second, ...) (second)
#define THIRD_EXPRESSION(first, second, third, ...) (third)
#define EXPRESSION_COUNT(...) THIRD_EXPRESSION(__VA_ARGS__, 2, 1, 0)

#define READ_1(A) A a = ((const A *)sources[0])[chunk + i]
#define READ_2(A, B) \
    READ_1(A);       \
    B b = ((const B *)sources[1])[chunk + i]
#define READ_3(A, B, C) \
    READ_2(A, B);       \
    C c = ((const C *)sources[2])[chunk + i]
#define READ_4(A, B, C, D) \
    READ_3(A, B, C);       \
    D d = ((const D *)sources[3])[chunk + i]

#define UNARY_LOOP(name, Result, A, ...) VECTOR_LOOP(name, MAP_LANES(Result, 1, READ_1(A), __VA_ARGS__))
#define BINARY_LOOP(name, Result, A, B, ...) \
    VECTOR_LOOP(name, MAP_LANES(Result, 2, READ_2(A, B), __VA_ARGS__))
#define TERNARY_LOOP(name, Result, A, B, C, ...) \
    VECTOR_LOOP(name, MAP_LANES(Result, 3, READ_3(A, B, C), __VA_ARGS__))
#define QUATERNARY_LOOP(name, Result, A, B, C, D, ...) \
    VECTOR_LOOP(name, MAP_LANES(Result, 4, READ_4(A, B, C, D), __VA_ARGS__))
