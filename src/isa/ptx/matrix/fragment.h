/* How a warp holds a matrix.
 *
 * Every fragment is made of tiles. A tile has eight lines: rows of A, C and D, or columns of B. Lanes 4i to
 * 4i + 3 hold line i, a quarter each, in order. A quarter of a multiplicand is one register; a quarter of an
 * accumulator is two elements. Only mma.m8n8k4 in half precision is different. */
#pragma once

#include "exec/arith/lane_loops.h"

enum { MATRIX_LANES = 32, TILE_LINES = 8, LINE_LANES = 4, MOST_TILES = 8 };

/* Name, bits, and its family: elements of one family can be multiplied together. */
#define MATRIX_ELEMENTS(X)    \
    X(F16, "f16", 16, F16)    \
    X(BF16, "bf16", 16, BF16) \
    X(TF32, "tf32", 32, TF32) \
    X(E4M3, "e4m3", 8, E4M3)  \
    X(E5M2, "e5m2", 8, E4M3)  \
    X(F64, "f64", 64, F64)    \
    X(S8, "s8", 8, S8)        \
    X(U8, "u8", 8, S8)        \
    X(S4, "s4", 4, S4)        \
    X(U4, "u4", 4, S4)        \
    X(B1, "b1", 1, B1)        \
    X(F32, "f32", 32, F32)    \
    X(S32, "s32", 32, S32)

#define AS_ELEMENT(id, ...) ELEMENT_##id,
typedef enum { MATRIX_ELEMENTS(AS_ELEMENT) ELEMENT_COUNT } Element;

#define AS_ELEMENT_INFO(id, name, bits, family) {name, bits, ELEMENT_##family},
static const struct {
    const char *name;
    unsigned bits;
    Element family;
} matrix_elements[ELEMENT_COUNT] = {MATRIX_ELEMENTS(AS_ELEMENT_INFO)};

ALWAYS_INLINE unsigned element_bits(Element element) { return matrix_elements[element].bits; }

ALWAYS_INLINE unsigned elements_per_register(Element element)
{
    return element_bits(element) < 32 ? 32 >> lowest_bit(element_bits(element)) : 1;
}

/* A product is LEFT * RIGHT + ACCUMULATOR. */
typedef enum { ROLE_LEFT, ROLE_RIGHT, ROLE_ACCUMULATOR } Role;

typedef struct {
    Role role;
    Element element;
    unsigned bands; /* of eight lines */
    unsigned steps; /* tiles along a line */
} Fragment;

ALWAYS_INLINE unsigned tile_count(Fragment fragment) { return fragment.bands * fragment.steps; }

/* The elements that one lane holds of a tile. */
ALWAYS_INLINE unsigned quarter_elements(Fragment fragment)
{
    return fragment.role == ROLE_ACCUMULATOR ? 2 : elements_per_register(fragment.element);
}

ALWAYS_INLINE unsigned tile_registers(Fragment fragment)
{
    return fragment.role == ROLE_ACCUMULATOR && fragment.element != ELEMENT_F16 ? 2 : 1;
}

ALWAYS_INLINE unsigned fragment_registers(Fragment fragment)
{
    return tile_count(fragment) * tile_registers(fragment);
}

/* A tile's place among the registers. They go along the lines, sixteen rows or eight columns at a time. */
ALWAYS_INLINE unsigned tile_index(Fragment fragment, unsigned band, unsigned step)
{
    if (fragment.role == ROLE_RIGHT || fragment.bands == 1)
        return band * fragment.steps + step;
    return (band / 2 * fragment.steps + step) * 2 + band % 2;
}

/* Stops gcc from unrolling a short loop before it has vectorised it. */
#define AS_VECTORS _Pragma("GCC unroll 1")

ALWAYS_INLINE void copy_words(uint32_t *restrict to, const uint32_t *restrict from)
{
    store_chunk_uint32_t(to, from, UINT16_MAX);
    store_chunk_uint32_t(to + CHUNK_LANES, from + CHUNK_LANES, UINT16_MAX);
}

/* Faults, and returns false, unless the whole warp executes. */
bool matrix_warp_is_whole(Exec *x);
