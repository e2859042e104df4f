/* Every format, type of image and sampler, against the specification's formulas on the host. */
#include <math.h>

#include "host.h"

#define NO_EVENTS 0, NULL, NULL

/* Kernels pass colours as bits. `kind` is 0 for floats, 1 for signed and 2 for unsigned integers. */
static const char source[] =
    "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
    "#define READ(...) (kind == 0 ? as_uint4(read_imagef(__VA_ARGS__)) : kind == 1 ? "
    "as_uint4(read_imagei(__VA_ARGS__)) : read_imageui(__VA_ARGS__))\n"
    "#define WRITE(image, at, c) if (kind == 0) write_imagef(image, at, as_float4(c)); else if (kind == 1) "
    "write_imagei(image, at, as_int4(c)); else write_imageui(image, at, c)\n"
    "#define ID (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)\n"
    "#define INDEX (ID.z * get_global_size(1) + ID.y) * get_global_size(0) + ID.x\n"
    "#define ACCESS(name, part, height, depth) "
    "kernel void load_##name(read_only name##_t image, global uint4 *out, int kind, global int4 *size) {"
    "    out[INDEX] = READ(image, ID.part);"
    "    size[0] = (int4)(get_image_width(image), height, depth, 0);"
    "    size[1].xy = (int2)(get_image_channel_order(image), get_image_channel_data_type(image));"
    "}"
    "kernel void store_##name(write_only name##_t image, global uint4 *in, int kind) {"
    "    WRITE(image, ID.part, in[INDEX]);"
    "}\n"
    "#define BOTH(name, part, height, depth) ACCESS(name, part, height, depth) "
    "kernel void sample_##name(read_only name##_t image, global float4 *at, sampler_t sampler) {"
    "    at[ID.x] = read_imagef(image, sampler, at[ID.x].part);"
    "}\n"
    "ACCESS(image1d_buffer, x, 1, 1)"
    "BOTH(image1d, x, 1, 1)"
    "BOTH(image1d_array, xy, get_image_array_size(image), 1)"
    "BOTH(image2d, xy, get_image_dim(image).y, 1)"
    "BOTH(image2d_array, xyzw, get_image_height(image), get_image_array_size(image))"
    "BOTH(image3d, xyzw, get_image_dim(image).y, get_image_depth(image))"
    "constant sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;"
    "kernel void beyond(read_only image2d_t image, global uint4 *out, int kind) {"
    "    out[0] = READ(image, border, (int2)(-1, 0));"
    "    out[1] = READ(image, border, (int2)(3, 2));" /* AMD's compiler gives these 16-bit coordinates */
    "    out[2] = READ(image, (int2)(4, 1));"
    "}";

typedef struct {
    const char *name;
    cl_mem_object_type type;
    size_t region[3];
    int dimensions; /* that are filtered; the layers follow them */
    bool layered;
} Shape;

static const Shape shapes[] = {
    {"image2d", CL_MEM_OBJECT_IMAGE2D, {7, 5, 1}, 2, false},
    {"image1d", CL_MEM_OBJECT_IMAGE1D, {7, 1, 1}, 1, false},
    {"image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY, {7, 3, 1}, 1, true},
    {"image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, {7, 5, 3}, 2, true},
    {"image3d", CL_MEM_OBJECT_IMAGE3D, {7, 5, 3}, 3, false},
    {"image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, {7, 1, 1}, 1, false},
};

enum { MAX_TEXELS = 7 * 5 * 3 };

typedef union {
    float real[4];
    uint32_t bits[4];
} Colour;

static cl_program program;
static const size_t corner[3];

static size_t texels_of(const Shape *shape) { return shape->region[0] * shape->region[1] * shape->region[2]; }

static cl_mem create_image(const Shape *shape, cl_image_format format)
{
    cl_image_desc description = {shape->type, shape->region[0], shape->region[1], shape->region[2],
                                 .image_array_size = shape->layered ? shape->region[shape->dimensions] : 0};
    if (shape->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        description.buffer = create_buffer(sizeof(Colour) * shape->region[0], NULL);
    return CREATE(clCreateImage, context, 0, &format, &description, NULL);
}

static cl_kernel prepare(const char *verb, const char *noun, cl_mem image, cl_mem buffer)
{
    char name[64];
    snprintf(name, sizeof name, "%s%s", verb, noun);
    cl_kernel kernel = CREATE(clCreateKernel, program, name);
    SET_ARGUMENT(kernel, 0, image);
    SET_ARGUMENT(kernel, 1, buffer);
    return kernel;
}

/* Where each of red, green, blue and alpha is in a texel; '0' and '1' are constants. */
static const char *channels_of(cl_channel_order order)
{
    switch (order) {
    case CL_R: return "a001";
    case CL_A: return "000a";
    case CL_RG: return "ab01";
    case CL_RA: return "a00b";
    case CL_BGRA: return "cbad";
    case CL_ARGB: return "bcda";
    case CL_INTENSITY: return "aaaa";
    case CL_LUMINANCE: return "aaa1";
    default: return "abcd";
    }
}

static cl_int kind_of(cl_channel_type type)
{
    return type >= CL_SIGNED_INT8 && type <= CL_SIGNED_INT32       ? 1
           : type >= CL_UNSIGNED_INT8 && type <= CL_UNSIGNED_INT32 ? 2
                                                                   : 0;
}

/* Appends a random channel that converts to a colour and back, and gives it as the colour's bits. */
static uint32_t add_channel(cl_channel_type type, uint8_t **end)
{
    int32_t raw = (int32_t)((uint32_t)rand() << 16 ^ (uint32_t)rand());
    Colour value;
    size_t bytes = 1;
    switch (type) {
    case CL_SNORM_INT8: value.real[0] = (float)(int8_t)(raw |= 1) / 127; break;
    case CL_UNORM_INT8: value.real[0] = (float)(uint8_t)raw / 255; break;
    case CL_SIGNED_INT8: value.bits[0] = (uint32_t)(int8_t)raw; break;
    case CL_UNSIGNED_INT8: value.bits[0] = (uint8_t)raw; break;
    case CL_SNORM_INT16: bytes = 2, value.real[0] = (float)(int16_t)(raw |= 1) / 32767; break;
    case CL_UNORM_INT16: bytes = 2, value.real[0] = (float)(uint16_t)raw / 65535; break;
    case CL_SIGNED_INT16: bytes = 2, value.bits[0] = (uint32_t)(int16_t)raw; break;
    case CL_UNSIGNED_INT16: bytes = 2, value.bits[0] = (uint16_t)raw; break;
    case CL_HALF_FLOAT:
        bytes = 2, raw = 0x3c00 | (raw & 0x3ff), value.real[0] = 1 + (float)(raw & 0x3ff) / 1024;
        break;
    case CL_FLOAT: raw = (raw & ~0x40000000) | 0x3c000000; /* fall through */
    default: bytes = 4, value.bits[0] = (uint32_t)raw;
    }
    memcpy(*end, &raw, bytes);
    *end += bytes;
    return value.bits[0];
}

static Colour arrange(cl_image_format format, const uint32_t *stored)
{
    Colour colour;
    for (int i = 0; i < 4; i++) {
        char place = channels_of(format.image_channel_order)[i];
        colour.bits[i] = place == '0'                              ? 0
                         : place != '1'                            ? stored[place - 'a']
                         : kind_of(format.image_channel_data_type) ? 1
                                                                   : 0x3f800000;
    }
    return colour;
}

/* Returns the bytes that they take. */
static size_t random_texels(cl_image_format format, size_t count, uint8_t *bytes, Colour *colours)
{
    uint8_t *end = bytes;
    for (size_t i = 0; i < count; i++) {
        uint32_t stored[4] = {0};
        for (int channel = 0; strchr(channels_of(format.image_channel_order), 'a' + channel); channel++)
            stored[channel] = add_channel(format.image_channel_data_type, &end);
        colours[i] = arrange(format, stored);
    }
    return (size_t)(end - bytes);
}

static void expect_image(cl_mem image, const Shape *shape, const uint8_t *bytes, size_t size)
{
    uint8_t contents[sizeof(Colour) * MAX_TEXELS];
    OK(clEnqueueReadImage(queue, image, CL_TRUE, corner, shape->region, 0, 0, contents, NO_EVENTS));
    EQUAL(memcmp(contents, bytes, size), 0);
}

static void texels_convert_both_ways(const Shape *shape, cl_image_format format)
{
    uint8_t bytes[sizeof(Colour) * MAX_TEXELS];
    Colour colours[MAX_TEXELS], got[MAX_TEXELS];
    size_t count = texels_of(shape), size = random_texels(format, count, bytes, colours);
    cl_int kind = kind_of(format.image_channel_data_type), facts[8];
    cl_mem image = create_image(shape, format), buffer = create_buffer(sizeof colours, colours),
           answers = create_buffer(sizeof facts, NULL);
    cl_kernel store = prepare("store_", shape->name, image, buffer),
              load = prepare("load_", shape->name, image, buffer);
    SET_ARGUMENT(store, 2, kind);
    OK(clEnqueueNDRangeKernel(queue, store, 3, NULL, shape->region, NULL, NO_EVENTS));
    expect_image(image, shape, bytes, size);

    random_texels(format, count, bytes, colours);
    OK(clEnqueueWriteImage(queue, image, CL_FALSE, corner, shape->region, 0, 0, bytes, NO_EVENTS));
    SET_ARGUMENT(load, 2, kind);
    SET_ARGUMENT(load, 3, answers);
    OK(clEnqueueNDRangeKernel(queue, load, 3, NULL, shape->region, NULL, NO_EVENTS));
    read_buffer(buffer, sizeof got, got);
    for (size_t i = 0; i < 4 * count; i++)
        EQUAL(got[i / 4].bits[i % 4], colours[i / 4].bits[i % 4]);
    read_buffer(answers, sizeof facts, facts);
    for (int axis = 0; axis < 3; axis++)
        EQUAL(facts[axis], shape->region[axis]);
    EQUAL(facts[4], format.image_channel_order);
    EQUAL(facts[5], format.image_channel_data_type);

    if (shape->type == CL_MEM_OBJECT_IMAGE2D) {
        cl_kernel beyond = prepare("beyond", "", image, buffer);
        SET_ARGUMENT(beyond, 2, kind);
        OK(clEnqueueTask(queue, beyond, NO_EVENTS));
        read_buffer(buffer, sizeof got, got);
        EQUAL(memcmp(got[1].bits, colours[2 * 7 + 3].bits, sizeof *got), 0);
        EQUAL(memcmp(got[2].bits, colours[7 + 4].bits, sizeof *got), 0);
        for (int i = 0; i < 4; i++)
            EQUAL(got->bits[i], arrange(format, (uint32_t[4]){0}).bits[i]);
    }

    OK(clEnqueueFillImage(queue, image, colours, corner, shape->region, NO_EVENTS));
    for (size_t i = size / count; i < size; i++)
        bytes[i] = bytes[i - size / count];
    expect_image(image, shape, bytes, size);
    OK(clReleaseMemObject(image));
}

/* -1 for the border. */
static int address(int index, int size, cl_addressing_mode mode)
{
    int folded = (index % (2 * size) + 2 * size) % (2 * size);
    switch (mode) {
    case CL_ADDRESS_CLAMP: return index < 0 || index >= size ? -1 : index;
    case CL_ADDRESS_REPEAT: return folded % size;
    case CL_ADDRESS_MIRRORED_REPEAT: return folded < size ? folded : 2 * size - 1 - folded;
    default: return index < 0 ? 0 : index < size ? index : size - 1;
    }
}

/* `at` is in texels. */
static double sample(const Shape *shape, const Colour *texels, const float *at, cl_addressing_mode mode,
                     bool linear, int channel)
{
    double sum = 0;
    for (int upper = 0; upper < (linear ? 1 << shape->dimensions : 1); upper++) {
        int index[3] = {0};
        double weight = 1;
        for (int axis = 0; axis < shape->dimensions; axis++) {
            double place = at[axis] - (linear ? 0.5 : 0), fraction = place - floor(place);
            index[axis] = address((int)floor(place) + (upper >> axis & 1), (int)shape->region[axis], mode);
            weight *= index[axis] < 0 ? 0 : !linear ? 1 : upper >> axis & 1 ? fraction : 1 - fraction;
        }
        int last = shape->dimensions;
        if (shape->layered)
            index[last] = address((int)rintf(at[last]), (int)shape->region[last], CL_ADDRESS_CLAMP_TO_EDGE);
        if (weight != 0)
            sum +=
                weight *
                texels[(index[2] * shape->region[1] + index[1]) * shape->region[0] + index[0]].real[channel];
    }
    return sum;
}

static void samples_follow_the_formulas(const Shape *shape, bool normalized, cl_addressing_mode mode,
                                        bool linear)
{
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    uint8_t bytes[4 * MAX_TEXELS];
    Colour texels[MAX_TEXELS], places[64], at[COUNT_OF(places)];
    random_texels(format, texels_of(shape), bytes, texels);
    size_t count = COUNT_OF(places);
    for (size_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            float size = (float)shape->region[axis], reach = i % 2 ? 2 * size : 0;
            places[i].real[axis] = (float)(rand() % (int)(8 * (size + 2 * reach))) / 8 - reach +
                                   (axis < shape->dimensions ? 0.0625F : 0);
            at[i].real[axis] = places[i].real[axis] / (normalized && axis < shape->dimensions ? size : 1);
        }
    }
    cl_mem image = create_image(shape, format), buffer = create_buffer(sizeof at, at);
    OK(clEnqueueWriteImage(queue, image, CL_FALSE, corner, shape->region, 0, 0, bytes, NO_EVENTS));
    cl_sampler sampler =
        CREATE(clCreateSampler, context, normalized, mode, linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
    cl_kernel kernel = prepare("sample_", shape->name, image, buffer);
    SET_ARGUMENT(kernel, 2, sampler);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, NO_EVENTS));
    OK(clReleaseSampler(sampler));
    OK(clReleaseMemObject(image));
    read_buffer(buffer, sizeof at, at);
    for (size_t i = 0; i < 4 * count; i++)
        CHECK(fabs(at[i / 4].real[i % 4] - sample(shape, texels, places[i / 4].real, mode, linear, i % 4)) <
              1e-5);
}

static void boxes_move_between_images_buffers_and_maps(void)
{
    const cl_image_format format = {CL_R, CL_UNSIGNED_INT8};
    uint8_t host[3][6][10], packed[2][2][3];
    for (size_t i = 0; i < sizeof host; i++)
        ((uint8_t *)host)[i] = (uint8_t)i;
    cl_mem volume = CREATE(clCreateImage3D, context, CL_MEM_USE_HOST_PTR, &format, 7, 5, 3, 10, 60, host);
    cl_mem layers = create_image(&shapes[2], format), buffer = create_buffer(sizeof packed, NULL);
    const size_t from[3] = {2, 3, 1}, box[3] = {3, 2, 2}, plane[3] = {3, 2, 1}, inside[3] = {4, 1, 0};
    OK(clEnqueueCopyImageToBuffer(queue, volume, buffer, from, box, 0, NO_EVENTS));
    read_buffer(buffer, sizeof packed, packed);
    for (int i = 0; i < 12; i++)
        EQUAL(packed[i / 6][i / 3 % 2][i % 3], host[1 + i / 6][3 + i / 3 % 2][2 + i % 3]);

    OK(clEnqueueCopyBufferToImage(queue, buffer, layers, 6, inside, plane, NO_EVENTS));
    OK(clEnqueueCopyImage(queue, layers, volume, inside, inside, plane, NO_EVENTS));
    size_t row_pitch, slice_pitch;
    uint8_t *mapped = CREATE(clEnqueueMapImage, queue, volume, CL_TRUE, CL_MAP_READ, inside, plane,
                             &row_pitch, &slice_pitch, NO_EVENTS);
    CHECK(mapped == &host[0][1][4] && row_pitch == 10 && slice_pitch == 60);
    for (int i = 0; i < 6; i++)
        EQUAL(host[0][1 + i / 3][4 + i % 3], packed[1][i / 3][i % 3]);
    mapped = CREATE(clEnqueueMapImage, queue, layers, CL_TRUE, CL_MAP_READ, inside, plane, &row_pitch,
                    &slice_pitch, NO_EVENTS);
    EQUAL(mapped[slice_pitch + 2], packed[1][1][2]);

    EQUAL(clEnqueueCopyImage(queue, volume, volume, from, from, box, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    EQUAL(clEnqueueCopyImage(queue, volume, layers, from, corner, box, NO_EVENTS), CL_INVALID_VALUE);
    cl_mem other = create_image(&shapes[0], (cl_image_format){CL_A, CL_UNSIGNED_INT8});
    EQUAL(clEnqueueCopyImage(queue, volume, other, from, corner, plane, NO_EVENTS), CL_IMAGE_FORMAT_MISMATCH);
    EQUAL(clEnqueueReadBuffer(queue, volume, CL_TRUE, 0, 1, packed, NO_EVENTS), CL_INVALID_MEM_OBJECT);
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage2D, context, 0, &format, 1 << 20, 1, 0, NULL);
    REFUSED(CL_IMAGE_FORMAT_NOT_SUPPORTED, clCreateImage2D, context, 0,
            &(cl_image_format){CL_RGB, CL_UNORM_SHORT_565}, 1, 1, 0, NULL);
    REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage2D, context, 0,
            &(cl_image_format){CL_BGRA, CL_FLOAT}, 1, 1, 0, NULL);
}

int main(void)
{
    open_device();
    program = build_program(source, "");
    cl_image_format formats[128];
    cl_uint count;
    OK(clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE2D, COUNT_OF(formats), formats, &count));
    EQUAL(count, 80);
    for (size_t s = 0; s < COUNT_OF(shapes); s++) {
        const Shape *shape = &shapes[s];
        bool is_buffer = shape->type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
        for (cl_uint i = 0; i < count; i += s == 0 || is_buffer ? 1 : 7)
            texels_convert_both_ways(shape, formats[i]);
        for (cl_addressing_mode mode = CL_ADDRESS_CLAMP_TO_EDGE;
             !is_buffer && mode <= CL_ADDRESS_MIRRORED_REPEAT; mode++)
            for (int normalized = mode >= CL_ADDRESS_REPEAT; normalized < 2; normalized++)
                for (int linear = 0; linear < 2; linear++)
                    samples_follow_the_formulas(shape, normalized, mode, linear);
    }
    boxes_move_between_images_buffers_and_maps();
    puts("PASS");
}
