/* Runs vector instructions, as LLVM's assembler encodes them, on one wavefront's registers. */
#pragma once

#include "exec/arith/host_float.h"
#include "isa/gcn/lower.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    RIG_VGPRS = 40,
    RIG_AGPRS = 64,
    KEEP_SUBNORMALS = 0xf0,
    COMPUTE_MODE = KEEP_SUBNORMALS | MODE_DX10_CLAMP | MODE_IEEE
};

typedef struct {
    _Alignas(HOST_CACHE_LINE) uint32_t s[SGPR_COUNT];
    uint32_t v[RIG_VGPRS][WAVE_LANES], a[RIG_AGPRS][WAVE_LANES];
    LaneMask exec;
    uint32_t mode;
} Registers;

typedef struct {
    char text[160];
    uint32_t words[2];
} Line;

/* Lines are gathered first, since starting the assembler takes longer than anything else here. */
typedef struct {
    Processor processor;
    bool lacks_matrix_unit;
    LIST(Line) lines;
} Listing;

void listing_add(Listing *listing, const char *format, ...) PRINTF_LIKE(2, 3);
void listing_assemble(Listing *listing);
void listing_free(Listing *listing);

/* Runs a line at each vector width that the host has, which must all agree. */
void listing_run(const Listing *listing, size_t line, Registers *registers);

/* The same, and it must leave every register as in `expected`. */
void listing_check(const Listing *listing, size_t line, const Registers *before, const Registers *expected);

/* Why the line cannot be lowered; the kind is ERROR_NONE if it can. */
Error listing_refusal(const Listing *listing, size_t line);

uint64_t random_bits(void); /* the same on every run */

/* Edge cases and random numbers. Narrow ones come several to the 64 bits. */
typedef enum { INTEGERS, HALVES, FLOATS, DOUBLES } ValueKind;
uint64_t random_value(ValueKind kind);

/* Fills v[0:1] to v[6:7] with such values, and s[0:7] and VCC too. All lanes are active, or only some. */
void registers_fill(Registers *registers, ValueKind kind, bool all_lanes);

static inline uint64_t pair_of(const uint32_t (*rows)[WAVE_LANES], unsigned lane)
{
    return rows[0][lane] | (uint64_t)rows[1][lane] << 32;
}

static inline void set_pair(uint32_t (*rows)[WAVE_LANES], unsigned lane, uint64_t value)
{
    rows[0][lane] = (uint32_t)value;
    rows[1][lane] = (uint32_t)(value >> 32);
}

static inline uint64_t scalar_pair(const Registers *registers, unsigned number)
{
    return registers->s[number] | (uint64_t)registers->s[number + 1] << 32;
}

static inline void set_scalar_pair(Registers *registers, unsigned number, uint64_t value)
{
    registers->s[number] = (uint32_t)value;
    registers->s[number + 1] = (uint32_t)(value >> 32);
}

/* One lane's v[0:1], v[2:3], v[4:5], v[6:7] and bit of VCC, and the wavefront's s[2:3]. */
typedef struct {
    uint64_t old, a, b, c, scalar;
    unsigned vcc, lane;
} Inputs;

/* Gives row `index` of a table: the instruction, and what it leaves in v0 or v[0:1], with FLAG for the mask
 * that it writes to s[0:1]. Past the last row there is no text. */
typedef Uint128 (*References)(size_t index, Inputs in, const char **text);

#define FLAG(condition) ((Uint128)(bool)(condition) << 64)
#define REFERENCE(line, ...) \
    if (index-- == 0)        \
    return *text = (line), (uint64_t)(__VA_ARGS__)
#define FLAGGED(line, value, condition) \
    if (index-- == 0)                   \
    return *text = (line), (uint64_t)(value) | FLAG(condition)

void check_references(Processor processor, ValueKind kind, References references);
