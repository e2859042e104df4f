#include "isa/gcn/memory/format.h"
#include "isa/gcn/memory/image_fields.h"

/* After the hardware's words the library wants these. It numbers orders and types as HSA does. */
enum { WORD_CHANNEL_TYPE = 8, WORD_CHANNEL_ORDER, WORD_WIDTH };

typedef struct {
    uint16_t opencl;
    uint8_t hsa, channels;
    uint16_t picks;
    bool is_srgb;
} Order;

typedef struct {
    uint16_t opencl;
    uint8_t hsa, bytes, number;
} ChannelType;

// clang-format off
static const Order orders[] = {
    {0x10b0, 1,  1, PICKS(X, ZERO, ZERO, ONE),  false}, /* R */
    {0x10b1, 0,  1, PICKS(ZERO, ZERO, ZERO, X), false}, /* A */
    {0x10b2, 3,  2, PICKS(X, Y, ZERO, ONE),     false}, /* RG */
    {0x10b3, 5,  2, PICKS(X, ZERO, ZERO, Y),    false}, /* RA */
    {0x10b5, 8,  4, PICKS(X, Y, Z, W),          false}, /* RGBA */
    {0x10b6, 9,  4, PICKS(Z, Y, X, W),          false}, /* BGRA */
    {0x10b7, 10, 4, PICKS(Y, Z, W, X),          false}, /* ARGB */
    {0x10b8, 16, 1, PICKS(X, X, X, X),          false}, /* INTENSITY */
    {0x10b9, 17, 1, PICKS(X, X, X, ONE),        false}, /* LUMINANCE */
    {0x10bd, 18, 1, PICKS(X, ZERO, ZERO, ONE),  false}, /* DEPTH */
    {0x10c1, 14, 4, PICKS(X, Y, Z, W),          true},  /* sRGBA */
    {0x10c2, 15, 4, PICKS(Z, Y, X, W),          true},  /* sBGRA */
};

static const ChannelType channel_types[] = {
    {0x10d0, 0,  1, NUMBER_SNORM}, {0x10d1, 1,  2, NUMBER_SNORM},
    {0x10d2, 2,  1, NUMBER_UNORM}, {0x10d3, 3,  2, NUMBER_UNORM},
    {0x10d7, 8,  1, NUMBER_SINT},  {0x10d8, 9,  2, NUMBER_SINT},  {0x10d9, 10, 4, NUMBER_SINT},
    {0x10da, 11, 1, NUMBER_UINT},  {0x10db, 12, 2, NUMBER_UINT},  {0x10dc, 13, 4, NUMBER_UINT},
    {0x10dd, 14, 2, NUMBER_FLOAT}, {0x10de, 15, 4, NUMBER_FLOAT},
};

/* By half the number of channels, and half the bytes of each. */
static const uint8_t data_formats[3][3] = {
    {DATA_8,       DATA_16,          DATA_32},
    {DATA_8_8,     DATA_16_16,       DATA_32_32},
    {DATA_8_8_8_8, DATA_16_16_16_16, DATA_32_32_32_32},
};
// clang-format on

static bool describe_format(const PlainImage *image, Format *format, uint32_t *words)
{
    const Order *order = orders;
    const ChannelType *type = channel_types;
    while (order->opencl != image->channel_order)
        if (++order == orders + COUNT_OF(orders))
            return false;
    while (type->opencl != image->channel_type)
        if (++type == channel_types + COUNT_OF(channel_types))
            return false;
    *format = (Format){data_formats[order->channels / 2][type->bytes / 2],
                       order->is_srgb ? NUMBER_SRGB : type->number, order->picks};
    words[WORD_CHANNEL_TYPE] = type->hsa;
    words[WORD_CHANNEL_ORDER] = order->hsa;
    return !order->is_srgb ||
           (type->number == NUMBER_UNORM && type->bytes == 1 && image->type != IMAGE_1D_BUFFER);
}

static void describe_buffer(Processor processor, const PlainImage *image, Format format, uint32_t *words)
{
    unsigned bytes = format_bytes(format);
    put_bits(words, buffer_base_low, image->base);
    put_bits(words, buffer_base_high, image->base >> 32);
    put_bits(words, buffer_stride, bytes);
    put_bits(words, buffer_records, (uint64_t)image->size[0] * (processor == GFX803 ? bytes : 1));
    put_bits(words, buffer_picks, format.picks);
    put_bits(words, buffer_number_format, format.number);
    put_bits(words, buffer_data_format, format.data);
}

static bool put_size(uint32_t *words, Bits bits, uint64_t size)
{
    put_bits(words, bits, size - 1);
    return size - 1 < bit(bits.width);
}

bool gcn_describe_image(Processor processor, const PlainImage *image, uint32_t words[IMAGE_DESCRIPTOR_WORDS])
{
    Format format;
    memset(words, 0, IMAGE_DESCRIPTOR_WORDS * sizeof *words);
    if (!describe_format(image, &format, words))
        return false;
    words[WORD_WIDTH] = image->size[0];
    if (image->type == IMAGE_1D_BUFFER) {
        describe_buffer(processor, image, format, words);
        return true;
    }
    put_bits(words, image_base_low, image->base / IMAGE_BASE_ALIGNMENT);
    put_bits(words, image_base_high, image->base / IMAGE_BASE_ALIGNMENT >> 32);
    put_bits(words, image_data_format, format.data);
    put_bits(words, image_number_format, format.number);
    put_bits(words, image_picks, format.picks);
    put_bits(words, image_tiling, linear_tiling(processor));
    put_bits(words, image_type, image->type);
    if (processor == GFX803 && image->type >= IMAGE_CUBE)
        put_size(words, image_last_layer_gfx803, image->size[2]);
    return put_size(words, image_width, image->size[0]) && put_size(words, image_height, image->size[1]) &&
           put_size(words, image_depth, image->size[2]) &&
           put_size(words, image_pitch(processor), image->row_pitch / format_bytes(format)) &&
           image->row_pitch % format_bytes(format) == 0 && image->base % IMAGE_BASE_ALIGNMENT == 0;
}

void gcn_describe_sampler(bool normalized, uint32_t addressing, bool linear,
                          uint32_t words[SAMPLER_DESCRIPTOR_WORDS])
{
    enum { OPENCL_CLAMP_TO_EDGE = 0x1131, OPENCL_REPEAT = 0x1133, OPENCL_MIRRORED_REPEAT };
    Clamp clamp = addressing == OPENCL_CLAMP_TO_EDGE     ? CLAMP_LAST_TEXEL
                  : addressing == OPENCL_REPEAT          ? CLAMP_WRAP
                  : addressing == OPENCL_MIRRORED_REPEAT ? CLAMP_MIRROR
                                                         : CLAMP_BORDER;
    memset(words, 0, SAMPLER_DESCRIPTOR_WORDS * sizeof *words);
    for (unsigned axis = 0; axis < 3; axis++)
        put_bits(words, sampler_clamps[axis], clamp);
    put_bits(words, sampler_comparison, COMPARE_LESS_OR_EQUAL);
    put_bits(words, sampler_unnormalized, !normalized);
    put_bits(words, sampler_max_level, UINT32_MAX);
    put_bits(words, sampler_magnifies_linearly, linear);
    put_bits(words, sampler_minifies_linearly, linear);
}
