#include "isa/gcn/memory/format.h"

#include "exec/journal.h"
#include "exec/locate.h"
#include "exec/store_log.h"

enum { CHANNELS = 4, MAX_TEXEL_BYTES = 16, SMALL_EXPONENT_BITS = 5 };

/* From the lowest bits up. */
static const uint8_t channel_bits[DATA_FORMAT_COUNT][CHANNELS] = {
    [DATA_8] = {8},
    [DATA_16] = {16},
    [DATA_8_8] = {8, 8},
    [DATA_32] = {32},
    [DATA_16_16] = {16, 16},
    [DATA_10_11_11] = {11, 11, 10},
    [DATA_11_11_10] = {10, 11, 11},
    [DATA_10_10_10_2] = {2, 10, 10, 10},
    [DATA_2_10_10_10] = {10, 10, 10, 2},
    [DATA_8_8_8_8] = {8, 8, 8, 8},
    [DATA_32_32] = {32, 32},
    [DATA_16_16_16_16] = {16, 16, 16, 16},
    [DATA_32_32_32] = {32, 32, 32},
    [DATA_32_32_32_32] = {32, 32, 32, 32},
    [DATA_5_6_5] = {5, 6, 5},
    [DATA_1_5_5_5] = {5, 5, 5, 1},
    [DATA_5_5_5_1] = {1, 5, 5, 5},
    [DATA_4_4_4_4] = {4, 4, 4, 4},
};

static unsigned channel_count(DataFormat data)
{
    return (unsigned)strnlen((const char *)channel_bits[data], CHANNELS);
}
static bool is_integer(Format format) { return format.number == NUMBER_UINT || format.number == NUMBER_SINT; }
static bool is_signed(Format format) { return format.number <= NUMBER_SINT && format.number % 2; }

unsigned format_bytes(Format format)
{
    if (format.data >= DATA_FORMAT_COUNT)
        return 0;
    const uint8_t *bits = channel_bits[format.data];
    bool exists = format.number == NUMBER_FLOAT  ? bits[0] >= 16 || bits[1] == 11
                  : format.number == NUMBER_SRGB ? bits[0] == 8
                                                 : format.number <= NUMBER_SINT;
    return exists ? (bits[0] + bits[1] + bits[2] + bits[3]) / 8 : 0;
}

void format_fault(Exec *x, Format format)
{
    warp_fault(x, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(x->mask),
               "data format %u with number format %u is not supported", format.data, format.number);
}

uint16_t format_plain_picks(DataFormat data)
{
    static const uint16_t by_count[] = {0, PICKS(X, ZERO, ZERO, ONE), PICKS(X, Y, ZERO, ONE),
                                        PICKS(X, Y, Z, ONE), PICKS(X, Y, Z, W)};
    return by_count[channel_count(data)];
}

bool format_as_texel(Format format, TexelFormat *texel)
{
    static const uint8_t kinds[] = {
        [NUMBER_UNORM] = CHANNEL_UNORM, [NUMBER_SNORM] = CHANNEL_SNORM, [NUMBER_UINT] = CHANNEL_UNSIGNED,
        [NUMBER_SINT] = CHANNEL_SIGNED, [NUMBER_FLOAT] = CHANNEL_FLOAT, [NUMBER_SRGB] = CHANNEL_UNORM};
    if (!format_bytes(format) || format.number == NUMBER_USCALED || format.number == NUMBER_SSCALED)
        return false;
    unsigned bits = channel_bits[format.data][0];
    *texel = (TexelFormat){kinds[format.number], (uint8_t)channel_count(format.data), (uint8_t)(bits / 8)};
    return bits % 8 == 0 && texel->channels != 3 && (bits < 32 || format.number > NUMBER_SSCALED);
}

/* Channels. The floats of 10 and 11 bits have a half's exponent and no sign. */

static FloatFormat float_format(unsigned bits)
{
    return bits == 16 ? FORMAT_F16
                      : (FloatFormat){.exponent_bits = SMALL_EXPONENT_BITS,
                                      .fraction_bits = bits - SMALL_EXPONENT_BITS};
}

static double most_of(Format format, unsigned bits) { return (double)low_bits(bits - is_signed(format)); }

static uint32_t decode_channel(Format format, unsigned channel, uint32_t raw)
{
    unsigned bits = channel_bits[format.data][channel];
    int64_t sign = is_signed(format) ? (int64_t)bit(bits - 1) : 0, whole = (raw ^ sign) - sign;
    switch (format.number) {
    case NUMBER_UINT:
    case NUMBER_SINT: return (uint32_t)whole;
    case NUMBER_USCALED:
    case NUMBER_SSCALED: return f32_bits((float)whole);
    case NUMBER_FLOAT: return bits == 32 ? raw : f32_bits(narrow_to_f32(raw, float_format(bits)));
    default:
        if (format.number == NUMBER_SRGB && channel < 3)
            return f32_bits(srgb_to_linear[raw]);
        return f32_bits(sign && whole == -sign ? -1 : (float)whole / (float)most_of(format, bits));
    }
}

static uint32_t nearest_srgb(float value)
{
    uint32_t code = 0;
    while (code < UINT8_MAX && 2 * value > srgb_to_linear[code] + srgb_to_linear[code + 1])
        code++;
    return code;
}

/* What the channel cannot hold saturates. */
static uint32_t encode_channel(Format format, unsigned channel, uint32_t value)
{
    unsigned bits = channel_bits[format.data][channel];
    double most = most_of(format, bits), least = is_signed(format) ? -most - 1 : 0;
    float real = f32_from_bits(value);
    switch (format.number) {
    case NUMBER_UINT: return texel_saturate(value, least, most);
    case NUMBER_SINT: return texel_saturate((int32_t)value, least, most);
    case NUMBER_USCALED:
    case NUMBER_SSCALED: return texel_saturate(real, least, most);
    case NUMBER_FLOAT:
        return bits == 32 ? value : f32_to_narrow(bits < 16 && real <= 0 ? 0 : real, float_format(bits));
    default:
        if (format.number == NUMBER_SRGB && channel < 3)
            return nearest_srgb(real);
        return texel_saturate(real * most, is_signed(format) ? -most : 0, most);
    }
}

/* Texels. No channel crosses a word. */

static unsigned pick_of(Format format, unsigned component)
{
    return bits_of(format.picks, PICK_BITS * component, PICK_BITS);
}

Colour format_pick(Format format, const Colour *channels)
{
    Colour result;
    for (unsigned component = 0; component < CHANNELS; component++) {
        unsigned pick = pick_of(format, component);
        result.bits[component] = pick >= PICK_X       ? channels->bits[pick - PICK_X]
                                 : pick != PICK_ONE   ? 0
                                 : is_integer(format) ? 1
                                                      : F32_ONE;
    }
    return result;
}

static Colour decode(const Components *components, Format format, const void *texel)
{
    Colour raw = {0}, channels = {.bits = {0, 0, 0, is_integer(format) ? 1 : F32_ONE}};
    unsigned bytes = format_bytes(format);
    memcpy(&raw, texel, bytes);
    if (components->is_raw) {
        raw.bits[0] = (uint32_t)read_element(&raw, (unsigned)min_u64(bytes, 4), components->sign_extends);
        return raw;
    }
    const uint8_t *bits = channel_bits[format.data];
    for (unsigned channel = 0, at = 0; channel < CHANNELS && bits[channel]; at += bits[channel++])
        channels.bits[channel] =
            decode_channel(format, channel, bits_of(raw.bits[at / 32], at % 32, bits[channel]));
    return format_pick(format, &channels);
}

/* A channel takes the first component that a load would give it to. */
static Colour encode(Format format, const Colour *colour)
{
    Colour raw = {0}, channels = {0};
    for (unsigned component = CHANNELS; component--;)
        if (pick_of(format, component) >= PICK_X)
            channels.bits[pick_of(format, component) - PICK_X] = colour->bits[component];
    const uint8_t *bits = channel_bits[format.data];
    for (unsigned channel = 0, at = 0; channel < CHANNELS && bits[channel]; at += bits[channel++])
        raw.bits[at / 32] |=
            bits_of(encode_channel(format, channel, channels.bits[channel]), 0, bits[channel]) << at % 32;
    return raw;
}

/* Registers. */

Components components_of(Processor processor, unsigned mask, bool is_half, bool is_high)
{
    return (Components){.mask = (uint8_t)mask,
                        .is_half = is_half,
                        .first = is_high,
                        .stride = is_half && processor != GFX803 ? 1 : 2};
}

static uint8_t *place_of(const Operand *rows, uint8_t *registers, size_t lane, size_t half)
{
    return registers + rows[half / 2].offset + lane * 4 + half % 2 * 2;
}

void conversion_receive(const Conversion *conversion, Format format, uint8_t *registers, unsigned lane,
                        const Colour *result)
{
    const Components *components = &conversion->components;
    unsigned half = components->first;
    FOR_EACH_BIT(component, components->mask) {
        uint32_t value = result->bits[component];
        if (components->is_half)
            value = is_integer(format) ? (uint16_t)value : f32_to_narrow(result->real[component], FORMAT_F16);
        write_element(place_of(conversion->move.dst, registers, lane, half), 2 * components->stride, value);
        half += components->stride;
    }
}

static Colour provide(Exec *x, const Conversion *conversion, Format format, unsigned lane)
{
    const Components *components = &conversion->components;
    Colour colour = {0};
    unsigned half = components->first;
    FOR_EACH_BIT(component, components->mask) {
        const uint8_t *place = place_of(conversion->move.src + 1, x->pools[POOL_REGISTERS], lane, half);
        uint32_t value =
            (uint32_t)read_element(place, components->is_half ? 2 : 4, format.number == NUMBER_SINT);
        colour.bits[component] =
            components->is_half && !is_integer(format) ? f32_bits(narrow_to_f32(value, FORMAT_F16)) : value;
        half += components->stride;
    }
    return components->is_raw ? colour : encode(format, &colour);
}

/* Accesses. A deferred one keeps its format, and then a store's texel. */

static void convert_later(const Deferred *work)
{
    const Conversion *conversion = (const Conversion *)work->insn;
    Format format;
    memcpy(&format, work->provided, sizeof format);
    if (conversion->move.flags & INSN_STORE) {
        memcpy(host_pointer(work->address), work->provided + sizeof format, format_bytes(format));
        return;
    }
    Colour result = decode(&conversion->components, format, host_pointer(work->address));
    conversion_receive(conversion, format, work->registers, work->lane, &result);
}

static void convert_lane(Exec *x, const Conversion *conversion, Format format, unsigned lane, Address address)
{
    unsigned size = x->access.bytes;
    uint8_t *registers = x->pools[POOL_REGISTERS];
    Colour texel = {0};
    bool is_done = true;
    if (conversion->move.flags & INSN_STORE) {
        texel = provide(x, conversion, format, lane);
        if (x->launch->journal)
            journal_keep(x->launch->journal, address, size);
        if (x->log)
            is_done = store_log_try_write(x->log, address, &texel, size);
        else
            memcpy(host_pointer(address), &texel, size);
    } else {
        is_done = !x->log || store_log_read(x->log, address, (uint8_t *)&texel, size);
        Colour result = decode(&conversion->components, format, x->log ? &texel : host_pointer(address));
        conversion_receive(conversion, format, registers, lane, &result);
    }
    if (is_done)
        return;
    Deferred work = {convert_later, x->now, &conversion->move, registers, address, lane, {{0}}};
    memcpy(work.provided, &format, sizeof format);
    memcpy(work.provided + sizeof format, &texel, MAX_TEXEL_BYTES);
    store_log_defer(x->log, &work, size);
    x->access.deferred = true;
}

void conversion_run(Exec *x, const Conversion *conversion, Format format, LaneMask inside)
{
    Access *access = &x->access;
    uint32_t kind = conversion->move.flags & INSN_ACCESS;
    Location at = {0};
    access_begin_scattered(access, (unsigned)max_u64(format_bytes(format), 1));
    /* Out of range the channels are zeros, but a component that is always 1 stays so. */
    Colour outside = conversion->components.is_raw ? (Colour){0} : format_pick(format, &(Colour){0});
    FOR_EACH_LANE(lane, kind == INSN_LOAD ? x->mask & ~inside : 0)
        conversion_receive(conversion, format, x->pools[POOL_REGISTERS], lane, &outside);
    FOR_EACH_LANE(lane, inside) {
        if (!locate_aligned(x, lane, SPACE_GLOBAL, access->address[lane], access->bytes, 1, kind, &at))
            return;
        convert_lane(x, conversion, format, lane, at.address);
        touch_lane(x, kind, SPACE_GLOBAL, lane, at.address, access->bytes);
        access->lanes[SPACE_GLOBAL] |= bit(lane);
        access->address[lane] = modelled_address(&at);
    }
}
