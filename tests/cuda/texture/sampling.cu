// Holds every geometry, format, address mode and filter to reference.h. Needs no nvcc flags.
// A card filters with fewer bits than the formulas have. The argument "exact" makes no allowance for that.
#include "../runtime/check.h"
#include "reference.h"

#include <cuda_fp16.h>
#include <numeric>
#include <random>

enum Geometry { LINE, IMAGE, VOLUME, LINES, IMAGES, CUBE, CUBES };
enum Call { PLAIN, LEVEL, GRADIENT };

struct Query {
    float x, y, z, level;
    int layer;
    float4 dx, dy;
};

__device__ float4 look_up(cudaTextureObject_t t, Geometry geometry, Call call, Query q)
{
    float2 dx = {q.dx.x, q.dx.y}, dy = {q.dy.x, q.dy.y};
#define FORMS(name, gradients, ...)                               \
    (call == PLAIN   ? name<float4>(t, __VA_ARGS__)               \
     : call == LEVEL ? name##Lod<float4>(t, __VA_ARGS__, q.level) \
                     : name##Grad<float4>(t, __VA_ARGS__, gradients))
#define BOTH(a, b) a, b
    switch (geometry) {
    case LINE: return FORMS(tex1D, BOTH(dx.x, dy.x), q.x);
    case IMAGE: return FORMS(tex2D, BOTH(dx, dy), q.x, q.y);
    case VOLUME: return FORMS(tex3D, BOTH(q.dx, q.dy), q.x, q.y, q.z);
    case LINES: return FORMS(tex1DLayered, BOTH(dx.x, dy.x), q.x, q.layer);
    case IMAGES: return FORMS(tex2DLayered, BOTH(dx, dy), q.x, q.y, q.layer);
    case CUBE: return FORMS(texCubemap, BOTH(q.dx, q.dy), q.x, q.y, q.z);
    default: return FORMS(texCubemapLayered, BOTH(q.dx, q.dy), q.x, q.y, q.z, q.layer);
    }
}

__global__ void sample(cudaTextureObject_t t, Geometry geometry, Call call, const Query *queries, float4 *out)
{
    out[threadIdx.x] = look_up(t, geometry, call, queries[threadIdx.x]);
}

enum { QUERIES = 90, LAYERS = 3 };
static Query *queries;
static float4 *results;
static bool exact;
static std::mt19937 generator(1);

static int below(int limit) { return int(generator() % limit); }
static double between(double least, double most)
{
    return least + (most - least) * below(1 << 20) / (1 << 20);
}

struct Format {
    cudaChannelFormatKind kind;
    int bits, channels;
    bool srgb;

    bool is_integer() const { return kind != cudaChannelFormatKindFloat; }
    cudaChannelFormatDesc description() const
    {
        return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, kind};
    }

    // Appends a random channel's bytes, and returns its value.
    double invent(std::vector<char> &bytes, int channel) const
    {
        char raw[4];
        double value;
        if (is_integer()) {
            int most = (1 << (bits - (kind == cudaChannelFormatKindSigned))) - 1,
                number = most - below(1 << bits);
            std::memcpy(raw, &number, 4);
            value = std::max(-1.0, double(number) / most);
            if (srgb && channel < 3)
                value = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
        } else {
            float real = std::ldexp(below(2048) - 1024, below(4) ? -10 : -24);
            __half half = __float2half(real);
            std::memcpy(raw, bits == 16 ? (void *)&half : &real, bits / 8);
            value = real;
        }
        bytes.insert(bytes.end(), raw, raw + bits / 8);
        return value;
    }
};

struct Subject {
    Geometry geometry;
    Format format;
    Model model;
    cudaResourceDesc resource;

    bool is_cube() const { return geometry >= CUBE; }
    bool is_layered() const { return geometry == LINES || geometry == IMAGES || geometry == CUBES; }
    int slices() const { return (is_cube() ? 6 : 1) * (is_layered() ? LAYERS : 1); }

    std::vector<char> add_level(int width, int height, int depth)
    {
        std::vector<char> bytes;
        model.levels.push_back({{width, height, depth}, {}});
        for (int i = 0; i < width * height * depth * slices() * format.channels; i++)
            model.levels.back().texels.push_back(format.invent(bytes, i % format.channels));
        return bytes;
    }

    void fill(cudaArray_t array, int width, int height, int depth)
    {
        std::vector<char> bytes = add_level(width, height, depth);
        cudaMemcpy3DParms copy = {};
        copy.srcPtr =
            make_cudaPitchedPtr(bytes.data(), width * format.channels * format.bits / 8, width, height);
        copy.dstArray = array;
        copy.extent = make_cudaExtent(width, height, depth * slices());
        copy.kind = cudaMemcpyHostToDevice;
        OK(cudaMemcpy3D(&copy));
    }
};

static Subject make_subject(Geometry geometry, Format format, int levels = 0)
{
    int dimensions = geometry == VOLUME ? 3 : geometry == LINE || geometry == LINES ? 1 : 2;
    Subject s = {geometry, format, {dimensions, format.channels}};
    int width = levels ? 16 : 21, height = s.is_cube() ? width : dimensions > 1 ? (levels ? 8 : 11) : 0;
    int depth = dimensions == 3 ? (levels ? 4 : 5) : 0;
    cudaExtent extent = make_cudaExtent(width, height, s.slices() > 1 ? s.slices() : depth);
    unsigned flags = (s.is_cube() ? cudaArrayCubemap : 0) | (s.is_layered() ? cudaArrayLayered : 0);
    cudaChannelFormatDesc description = format.description();
    s.resource.resType = levels ? cudaResourceTypeMipmappedArray : cudaResourceTypeArray;
    if (levels)
        OK(cudaMallocMipmappedArray(&s.resource.res.mipmap.mipmap, &description, extent, levels, flags));
    else
        OK(cudaMalloc3DArray(&s.resource.res.array.array, &description, extent, flags));
    for (int level = 0; level < std::max(levels, 1); level++) {
        cudaArray_t array = s.resource.res.array.array;
        if (levels)
            OK(cudaGetMipmappedArrayLevel(&array, s.resource.res.mipmap.mipmap, level));
        s.fill(array, std::max(width >> level, 1), std::max(height >> level, 1), std::max(depth >> level, 1));
    }
    return s;
}

// Keeps clear of the places where a texel or a weight changes, at every level.
static float coordinate(const Subject &s, int axis)
{
    int size = s.model.levels[0].size[axis];
    double texels = below(5 * size) - 2 * size + (4 + below(248) + (below(2) ? 0.3 : 0.7)) / 256;
    texels = below(2) ? texels : texels - size * std::floor(texels / size);
    return float(s.model.texture.normalizedCoords ? texels / size : texels);
}

static Query make_query(const Subject &s)
{
    Query q = {coordinate(s, 0), coordinate(s, 1), coordinate(s, 2)};
    q.layer = s.is_layered() ? below(LAYERS) : 0;
    q.level = below(6) - 1 + (1 + 2 * below(4)) / 8.0f;
    float step = std::exp2(q.level);
    int axis = below(s.model.dimensions);
    if (s.is_cube()) {
        float direction[3], length = float(1 << below(3));
        int major = below(3);
        for (float &part : direction)
            part = length * (2 * (q.x = coordinate(s, 0), q.x - std::floor(q.x)) - 1);
        direction[major] = below(2) ? length : -length;
        q.x = direction[0], q.y = direction[1], q.z = direction[2];
        (&q.dx.x)[(major + 1 + axis) % 3] = 2 * length * step / s.model.levels[0].size[0];
    } else {
        (&q.dx.x)[axis] = step / s.model.levels[0].size[axis];
    }
    q.dy = {q.dx.x / -2, q.dx.y / -2, q.dx.z / -2};
    if (below(2))
        std::swap(q.dx, q.dy);
    return q;
}

static void run(Subject &s, cudaTextureDesc texture, Call call, const cudaResourceViewDesc *view = nullptr)
{
    texture.readMode = s.format.is_integer() ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    texture.sRGB = s.format.srgb;
    texture.disableTrilinearOptimization = 1;
    cudaTextureObject_t object = 0;
    OK(cudaCreateTextureObject(&object, &s.resource, &texture, view));
    sample<<<1, QUERIES>>>(object, s.geometry, call, queries, results);
    OK(cudaDeviceSynchronize());
    OK(cudaDestroyTextureObject(object));
}

static void check(Subject &s, cudaTextureDesc texture, Call call = PLAIN,
                  const cudaResourceViewDesc *view = nullptr)
{
    s.model.texture = texture;
    for (int i = 0; i < QUERIES; i++)
        queries[i] = make_query(s);
    run(s, texture, call, view);
    bool filters =
        texture.filterMode == cudaFilterModeLinear || texture.mipmapFilterMode == cudaFilterModeLinear;
    double tolerance = exact ? 3e-7 : call == GRADIENT ? 0.15 : filters ? 0.02 : s.format.srgb ? 0.004 : 3e-7;
    for (int i = 0; i < QUERIES * s.format.channels; i++) {
        int channel = i / QUERIES;
        const Query &q = queries[i % QUERIES];
        double at[3] = {q.x, q.y, q.z};
        int slice = s.is_cube() ? 6 * q.layer + cube_face(q.x, q.y, q.z, at) : q.layer;
        double wanted = s.model.sample(at, slice, call == PLAIN ? 0 : q.level, channel);
        double got = (&results[i % QUERIES].x)[channel];
        if (!(std::fabs(got - wanted) <= tolerance)) {
            std::printf("geometry %d, call %d, kind %d of %d bits, mode %d, normalised %d, filters %d %d: "
                        "channel %d at "
                        "(%g, %g, %g) level %g is %.8f, wanted %.8f\n",
                        s.geometry, call, s.format.kind, s.format.bits, texture.addressMode[0],
                        texture.normalizedCoords, texture.filterMode, texture.mipmapFilterMode, channel, q.x,
                        q.y, q.z, q.level, got, wanted);
            failures++;
            return;
        }
    }
}

// Each axis has another address mode. On a card, that of an unused axis can matter.
static void check_modes(Subject s)
{
    for (int choice = 0; choice < 16; choice++) {
        cudaTextureDesc texture = {};
        for (int axis = 0; axis < 3; axis++)
            texture.addressMode[axis] = s.is_cube() || (axis >= s.model.dimensions && !exact)
                                            ? cudaAddressModeClamp
                                            : cudaTextureAddressMode((choice + axis) % 4);
        texture.filterMode = cudaTextureFilterMode(choice / 4 % 2);
        texture.normalizedCoords = choice / 8 || s.is_cube();
        for (int channel = 0; channel < 4; channel++)
            texture.borderColor[channel] = s.format.is_integer() ? channel % 2 : 0.25f * (channel + 1);
        check(s, texture);
        if (s.resource.resType == cudaResourceTypeArray)
            check(s, texture, LEVEL); // which the simulator samples lane by lane
    }
}

static const Format FLOAT4 = {cudaChannelFormatKindFloat, 32, 4},
                    FLOAT1 = {cudaChannelFormatKindFloat, 32, 1};

static cudaTextureDesc mipmapping(int filter, int level_filter)
{
    cudaTextureDesc texture = {{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp}};
    texture.normalizedCoords = 1;
    texture.filterMode = cudaTextureFilterMode(filter);
    texture.mipmapFilterMode = cudaTextureFilterMode(level_filter);
    texture.maxMipmapLevelClamp = 99;
    return texture;
}

static void check_levels(Subject s)
{
    for (int choice = 0; choice < 4; choice++) {
        cudaTextureDesc texture = mipmapping(choice % 2, choice / 2);
        check(s, texture, LEVEL);
        if (exact || !s.is_cube())
            check(s, texture, GRADIENT);
        texture.mipmapLevelBias = -0.75f;
        texture.minMipmapLevelClamp = 0.75f;
        texture.maxMipmapLevelClamp = 2.25f;
        check(s, texture, LEVEL);
    }
}

static void check_view()
{
    Subject s = make_subject(IMAGES, FLOAT1, 4);
    cudaResourceViewDesc view = {cudaResViewFormatFloat1, 16, 8, LAYERS, 1, 2, 0, LAYERS - 1};
    s.model.levels = {s.model.levels[1], s.model.levels[2]};
    check(s, mipmapping(1, 1), LEVEL, &view);

    // The last of five layers, seen as the last of three.
    cudaChannelFormatDesc description = FLOAT1.description();
    std::vector<float> texels(16 * 8 * 5);
    std::iota(texels.begin(), texels.end(), 0.0f);
    cudaMemcpy3DParms copy = {nullptr, {}, {texels.data(), 16 * sizeof(float), 16, 8}};
    copy.extent = {16, 8, 5};
    copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMalloc3DArray(&copy.dstArray, &description, copy.extent, cudaArrayLayered));
    OK(cudaMemcpy3D(&copy));
    s.resource = {cudaResourceTypeArray, {{copy.dstArray}}};
    view = {cudaResViewFormatFloat1, 16, 8, 5, 0, 0, 2, 4};
    queries[0] = {9.5f, 5.5f, 0, 0, 2};
    run(s, {}, PLAIN, &view);
    EQUAL(results[0].x, (4 * 8 + 5) * 16 + 9);
}

static void check_pitched()
{
    Subject s = {IMAGE, FLOAT1, {2, 1}};
    std::vector<char> bytes = s.add_level(21, 11, 1);
    auto &pitched = s.resource.res.pitch2D;
    s.resource.resType = cudaResourceTypePitch2D;
    pitched = {nullptr, FLOAT1.description(), 21, 11};
    OK(cudaMallocPitch(&pitched.devPtr, &pitched.pitchInBytes, 84, 11));
    OK(cudaMemcpy2D(pitched.devPtr, pitched.pitchInBytes, bytes.data(), 84, 84, 11, cudaMemcpyHostToDevice));
    check_modes(s);
}

// A seamless cube map is continuous: directions just either side of an edge or a corner agree.
static void check_seams()
{
    Subject s = make_subject(CUBE, FLOAT1);
    for (int i = 0; i < QUERIES; i += 2) {
        int free_axis = i / 2 % 3;
        float direction[3];
        for (int axis = 0; axis < 3; axis++)
            direction[axis] = i / 6 >> axis & 1 ? 1 : -1;
        direction[free_axis] *= i < QUERIES / 2 ? between(0, 0.9) : between(0.96, 0.999);
        for (int side = 0; side < 2; side++) {
            queries[i + side] = {direction[0], direction[1], direction[2]};
            (&queries[i + side].x)[(free_axis + 1 + side) % 3] *= 1.00001f;
        }
    }
    cudaTextureDesc texture = mipmapping(1, 0);
    texture.seamlessCubemap = 1;
    run(s, texture, PLAIN);
    int jumps = 0;
    for (int i = 0; i < QUERIES; i += 2)
        jumps += !(std::fabs(results[i].x - results[i + 1].x) < 0.02) || results[i].x == 0;
    EQUAL(jumps, 0);
}

// A footprint four texels long and one wide is the mean of four texels of the first level.
static void check_anisotropy()
{
    Subject s = make_subject(IMAGE, FLOAT1, 4);
    queries[0] = {6 / 16.0f, 2.5f / 8, 0, 0, 0, {4 / 16.0f, 0}, {0, 1 / 8.0f}};
    cudaTextureDesc texture = mipmapping(1, 1);
    texture.maxAnisotropy = 8;
    run(s, texture, GRADIENT);
    const double *row = &s.model.levels[0].texels[2 * 16];
    TRUE(std::fabs(results[0].x - (row[4] + row[5] + row[6] + row[7]) / 4) < 1e-6);
}

int main(int argc, char **argv)
{
    exact = argc > 1 && std::strcmp(argv[1], "exact") == 0;
    OK(cudaMallocManaged(&queries, QUERIES * sizeof *queries));
    OK(cudaMallocManaged(&results, QUERIES * sizeof *results));
    for (int geometry = LINE; geometry <= CUBES; geometry++) {
        check_modes(make_subject(Geometry(geometry), FLOAT4));
        check_levels(make_subject(Geometry(geometry), FLOAT1, 4));
    }
    for (int channels : {1, 2, 4}) {
        for (int bits : {8, 16}) {
            check_modes(make_subject(IMAGE, {cudaChannelFormatKindUnsigned, bits, channels}));
            check_modes(make_subject(IMAGE, {cudaChannelFormatKindSigned, bits, channels}));
            check_modes(make_subject(IMAGE, {cudaChannelFormatKindFloat, 2 * bits, channels}));
        }
    }
    check_modes(make_subject(IMAGE, {cudaChannelFormatKindUnsigned, 8, 4, true}));
    check_pitched();
    check_view();
    check_seams();
    if (exact)
        check_anisotropy();
    return verdict();
}
