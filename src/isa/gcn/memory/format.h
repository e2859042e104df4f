/* The formats of typed buffers and images, and accesses that convert by them. */
#pragma once

#include "exec/texture/texel.h"
#include "isa/gcn/memory/plan.h"

/* In the order of their numbers. The manuals name a format's highest bits first. */
typedef enum {
    DATA_INVALID,
    DATA_8,
    DATA_16,
    DATA_8_8,
    DATA_32,
    DATA_16_16,
    DATA_10_11_11,
    DATA_11_11_10,
    DATA_10_10_10_2,
    DATA_2_10_10_10,
    DATA_8_8_8_8,
    DATA_32_32,
    DATA_16_16_16_16,
    DATA_32_32_32,
    DATA_32_32_32_32,
    DATA_5_6_5 = 16,
    DATA_1_5_5_5,
    DATA_5_5_5_1,
    DATA_4_4_4_4,
    DATA_FORMAT_COUNT
} DataFormat;

typedef enum {
    NUMBER_UNORM,
    NUMBER_SNORM,
    NUMBER_USCALED, /* an integer that is read as a float */
    NUMBER_SSCALED,
    NUMBER_UINT,
    NUMBER_SINT,
    NUMBER_FLOAT = 7,
    NUMBER_SRGB = 9,
} NumberFormat;

/* Where a component of a result comes from. A descriptor has four of these, of three bits each. */
enum { PICK_ZERO, PICK_ONE, PICK_X = 4, PICK_Y, PICK_Z, PICK_W, PICK_BITS = 3 };
#define PICKS(x, y, z, w) (PICK_##x | PICK_##y << 3 | PICK_##z << 6 | PICK_##w << 9)

typedef struct {
    uint8_t data, number; /* a DataFormat and a NumberFormat */
    uint16_t picks;
} Format;

/* 0 for a format that does not exist or is not supported. */
unsigned format_bytes(Format format);

/* Stops the wavefront at such a format. */
void format_fault(Exec *x, Format format);

/* The picks that give each channel as it is, and 0, 0, 0, 1 for those that are missing. */
uint16_t format_plain_picks(DataFormat data);

/* Whether the sampler of exec/texture knows it, and as what. */
bool format_as_texel(Format format, TexelFormat *texel);

/* From a texel's channels to the components of a result. */
Colour format_pick(Format format, const Colour *channels);

/* How an instruction's registers hold the components that `mask` chooses. */
typedef struct {
    uint8_t mask;
    bool is_half;              /* of 16 bits each */
    uint8_t first;             /* the half of a register that the first is in */
    uint8_t stride;            /* in halves */
    bool is_raw, sign_extends; /* the texel's own bits, whatever its format */
} Components;

Components components_of(Processor processor, unsigned mask, bool is_half, bool is_high);

/* The inner instruction of a converting access. */
typedef struct {
    Insn move;
    Components components;
} Conversion;

/* Puts a result into a lane's registers. */
void conversion_receive(const Conversion *conversion, Format format, uint8_t *registers, unsigned lane,
                        const Colour *result);

/* Loads or stores the lanes in `inside`, whose global addresses are in x->access. The others are out of
 * range. */
void conversion_run(Exec *x, const Conversion *conversion, Format format, LaneMask inside);
