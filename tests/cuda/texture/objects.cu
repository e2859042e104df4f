// Arrays and their copies, surfaces, the rarer instructions, and bad arguments. Needs
// -Wno-deprecated-declarations.
#include "../runtime/check.h"

#include <algorithm>
#include <numeric>

enum { W = 37, H = 13, D = 3 };
static int *out;

static std::vector<int> counting(size_t count, int first = 0)
{
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

template <class T = int>
cudaArray_t make_array(size_t width, size_t height, size_t depth = 0, unsigned flags = 0)
{
    cudaChannelFormatDesc description = cudaCreateChannelDesc<T>();
    cudaArray_t array = nullptr;
    OK(cudaMalloc3DArray(&array, &description, {width, height, depth}, flags));
    return array;
}

template <class T> cudaArray_t make_image(const std::vector<T> &texels, unsigned flags = 0)
{
    cudaArray_t array = make_array<T>(W, H, 0, flags);
    OK(cudaMemcpy2DToArray(array, 0, 0, texels.data(), W * sizeof(T), W * sizeof(T), H,
                           cudaMemcpyHostToDevice));
    return array;
}

template <class T = int> std::vector<T> read_array(cudaArray_t array, size_t height = H, size_t depth = 1)
{
    std::vector<T> texels(W * height * depth);
    cudaMemcpy3DParms copy = {array};
    copy.dstPtr = {texels.data(), W * sizeof(T), W, height};
    copy.extent = {W, height, depth};
    copy.kind = cudaMemcpyDefault;
    OK(cudaMemcpy3D(&copy));
    return texels;
}

static cudaResourceDesc resource_of(cudaArray_t array) { return {cudaResourceTypeArray, {{array}}}; }

static cudaTextureObject_t texture_of(cudaResourceDesc resource, cudaTextureDesc texture = {})
{
    cudaTextureObject_t object = 0;
    OK(cudaCreateTextureObject(&object, &resource, &texture, nullptr));
    return object;
}

static cudaSurfaceObject_t surface_of(cudaArray_t array)
{
    cudaResourceDesc resource = resource_of(array);
    cudaSurfaceObject_t object = 0;
    OK(cudaCreateSurfaceObject(&object, &resource));
    return object;
}

static void expect_out(std::vector<int> wanted, int line)
{
    OK(cudaDeviceSynchronize());
    for (size_t i = 0; i < wanted.size(); i++)
        expect_equal(out[i], wanted[i], "a result", line);
}
#define OUT_IS(...) expect_out({__VA_ARGS__}, __LINE__)

static void check_copies()
{
    std::vector<int> wanted = counting(W * H), other = counting(W * H, 1000), got(W * H);
    cudaArray_t array = make_image(wanted), second = make_image(other);
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));

    std::vector<int> patch = counting(11 * 5, 5000);
    OK(cudaMemcpy2DToArrayAsync(array, 3 * 4, 2, patch.data(), 11 * 4, 10 * 4, 5, cudaMemcpyHostToDevice,
                                stream));
    for (int i = 0; i < 50; i++)
        wanted[(2 + i / 10) * W + 3 + i % 10] = patch[i / 10 * 11 + i % 10];
    patch.assign(patch.size(), -1);
    OK(cudaMemcpy2DArrayToArray(array, 20 * 4, 7, second, 5 * 4, 1, 17 * 4, 6));
    for (int i = 0; i < 17 * 6; i++)
        wanted[(7 + i / 17) * W + 20 + i % 17] = other[(1 + i / 17) * W + 5 + i % 17];
    OK(cudaMemcpy2DFromArray(got.data(), W * 4, array, 0, 0, W * 4, H, cudaMemcpyDeviceToHost));
    TRUE(got == wanted);

    OK(cudaMemcpyToArray(array, 0, 1, other.data(), 100 * 4, cudaMemcpyHostToDevice));
    std::copy(&other[0], &other[100], &wanted[W]);
    OK(cudaMemcpyArrayToArray(array, 0, 6, second, 0, 2, 90 * 4));
    std::copy(&other[2 * W], &other[2 * W + 90], &wanted[6 * W]);
    int *device = device_zeros<int>(W * H);
    OK(cudaMemcpyFromArrayAsync(device, array, 0, 0, W * H * 4, cudaMemcpyDeviceToDevice, stream));
    OK(cudaMemcpyToArrayAsync(second, 0, 0, device, W * H * 4, cudaMemcpyDeviceToDevice, stream));
    OK(cudaMemcpy2DFromArrayAsync(got.data(), W * 4, second, 0, 0, W * 4, H, cudaMemcpyDeviceToHost, stream));
    OK(cudaStreamSynchronize(stream));
    TRUE(got == wanted);
    OK(cudaMemcpyFromArray(got.data(), array, 30 * 4, 4, 60 * 4, cudaMemcpyDeviceToHost));
    TRUE(std::equal(&got[0], &got[60], &wanted[4 * W + 30]));

    cudaArray_t volume = make_array(W, H, D);
    cudaMemcpy3DParms copy = {array,     {1, 2, 0}, {},         volume,
                              {9, 5, 2}, {},        {20, 6, 1}, cudaMemcpyDeviceToDevice};
    OK(cudaMemcpy3DAsync(&copy, stream));
    EQUAL(read_array(volume, H, D)[(2 * H + 10) * W + 28], wanted[7 * W + 20]);
    copy.dstPos.z = D;
    GIVES(cudaErrorInvalidValue, cudaMemcpy3D(&copy));
    GIVES(cudaErrorInvalidValue,
          cudaMemcpy2DToArray(array, 4, 0, got.data(), W * 4, W * 4, H, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidPitchValue,
          cudaMemcpy2DToArray(array, 0, 0, got.data(), 4, 8, 2, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidMemcpyDirection,
          cudaMemcpy2DToArray(array, 0, 0, got.data(), 4, 4, 1, cudaMemcpyDeviceToHost));
    OK(cudaFreeArray(volume));
    OK(cudaFreeArray(nullptr));
}

static void check_descriptions()
{
    cudaChannelFormatDesc description, three = {8, 8, 8, 0, cudaChannelFormatKindUnsigned};
    cudaExtent extent;
    unsigned flags;
    OK(cudaArrayGetInfo(&description, &extent, &flags,
                        make_array<short2>(8, 8, 12, cudaArrayCubemap | cudaArrayLayered)));
    TRUE(extent.width == 8 && extent.depth == 12 && flags == (cudaArrayCubemap | cudaArrayLayered));
    TRUE(description.y == 16 && description.z == 0 && description.f == cudaChannelFormatKindSigned);

    cudaArray_t array;
    GIVES(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&array, &three, 4, 4));
    GIVES(cudaErrorInvalidValue, cudaMallocArray(&array, &description, 1 << 20, 4));
    GIVES(cudaErrorInvalidValue, cudaMalloc3DArray(&array, &description, {4, 0, 4}));
    GIVES(cudaErrorInvalidValue, cudaMalloc3DArray(&array, &description, {4, 5, 6}, cudaArrayCubemap));

    cudaMipmappedArray_t levels;
    OK(cudaMallocMipmappedArray(&levels, &description, {20, 3, 0}, 5));
    OK(cudaGetMipmappedArrayLevel(&array, levels, 2));
    OK(cudaArrayGetInfo(&description, &extent, &flags, array));
    TRUE(extent.width == 5 && extent.height == 1 && extent.depth == 0);
    GIVES(cudaErrorInvalidValue, cudaGetMipmappedArrayLevel(&array, levels, 5));
    OK(cudaFreeMipmappedArray(levels));

    cudaResourceDesc resource = resource_of(array = make_array(4, 4));
    cudaTextureDesc texture = {{cudaAddressModeBorder}};
    cudaTextureObject_t object = texture_of(resource, texture);
    resource = {};
    texture = {};
    OK(cudaGetTextureObjectResourceDesc(&resource, object));
    OK(cudaGetTextureObjectTextureDesc(&texture, object));
    TRUE(resource.res.array.array == array && texture.addressMode[0] == cudaAddressModeBorder);
    OK(cudaDestroyTextureObject(object));
    texture.filterMode = cudaFilterModeLinear;
    GIVES(cudaErrorInvalidFilterSetting, cudaCreateTextureObject(&object, &resource, &texture, nullptr));
    texture.readMode = cudaReadModeNormalizedFloat;
    GIVES(cudaErrorInvalidFilterSetting, cudaCreateTextureObject(&object, &resource, &texture, nullptr));
    texture.filterMode = cudaFilterModePoint;
    GIVES(cudaErrorInvalidNormSetting, cudaCreateTextureObject(&object, &resource, &texture, nullptr));
}

__global__ void fetch(cudaTextureObject_t even, cudaTextureObject_t odd, int *out)
{
    out[threadIdx.x] = tex1Dfetch<int>(threadIdx.x % 2 ? odd : even, int(threadIdx.x) * 20 - 20);
}

__global__ void rarer_lookups(cudaTextureObject_t integers, cudaTextureObject_t reals, int *out)
{
    int4 four = tex2Dgather<int4>(integers, 8.25f, 3.75f);
    *(int4 *)out = four;
    asm("{.reg .pred p; tex.2d.v4.s32.f32 {%0, %1, %2, %3}|p, [%5, {%6, %6}], {%7, %8}; selp.s32 %4, 1, 0, "
        "p;}"
        : "=r"(out[4]), "=r"(four.y), "=r"(four.z), "=r"(four.w), "=r"(out[5])
        : "l"(integers), "f"(5.5f), "r"(-2), "r"(3));
    asm("tex.2d.v4.s32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
        : "=r"(out[6]), "=r"(four.y), "=r"(four.z), "=r"(four.w)
        : "l"(integers), "r"(9), "r"(4));
    asm("txq.width.b32 %0, [%1];" : "=r"(out[7]) : "l"(integers));
    asm("txq.level.height.b32 %0, [%1], %2;" : "=r"(out[8]) : "l"(integers), "r"(0));
    asm("tex.2d.v2.f16x2.f32 {%0, %1}, [%2, {%3, %3}];"
        : "=r"(out[9]), "=r"(out[10])
        : "l"(reals), "f"(0.5f));
    short halves[4];
    asm("tex.2d.v4.f16.f32 {%0, %1, %2, %3}, [%4, {%5, %5}];"
        : "=h"(halves[0]), "=h"(halves[1]), "=h"(halves[2]), "=h"(halves[3])
        : "l"(reals), "f"(0.5f));
    out[11] = halves[2];
}

static void check_lookups()
{
    std::vector<signed char> bytes(512 + 64);
    std::iota(bytes.begin(), bytes.end(), 0);
    signed char *device = device_zeros<signed char>(bytes.size());
    OK(cudaMemcpy(device, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
    cudaResourceDesc whole = {cudaResourceTypeLinear}, part = whole;
    whole.res.linear = {device, cudaCreateChannelDesc<signed char>(), 200};
    part.res.linear = {device + 512, cudaCreateChannelDesc<unsigned short>(), 2};
    fetch<<<1, 13>>>(texture_of(whole), texture_of(part), out);
    OUT_IS(0, 0x100, 20, 0, 60, 0, 100, 0, 140 - 256, 0, 180 - 256, 0, 0);

    cudaTextureObject_t integers =
        texture_of(resource_of(make_image(counting(W * H), cudaArrayTextureGather)));
    cudaTextureObject_t reals =
        texture_of(resource_of(make_image(std::vector<float4>(W * H, {1, -2, 0.5f, 3}))));
    rarer_lookups<<<1, 1>>>(integers, reals, out);
    OUT_IS(4 * W + 7, 4 * W + 8, 3 * W + 8, 3 * W + 7, 8 * W + 3, 1, 4 * W + 9, W, H, int(0xc0003c00),
           0x42003800, 0x3800);
}

// Writes each texel, and reads it back doubled. The threads beyond the width do nothing.
__global__ void number_texels(cudaSurfaceObject_t s, int geometry)
{
    int x = threadIdx.x * 4, y = blockIdx.x, z = blockIdx.y, n = (z * gridDim.x + y) * W + threadIdx.x;
#define TWICE(shape, ...)                                                                                \
    surf##shape##write(n, s, __VA_ARGS__, cudaBoundaryModeZero);                                         \
    surf##shape##write(2 * surf##shape##read<int>(s, __VA_ARGS__, cudaBoundaryModeZero), s, __VA_ARGS__, \
                       cudaBoundaryModeZero);                                                            \
    break
    switch (geometry) {
    case 0: TWICE(1D, x);
    case 1: TWICE(2D, x, y);
    case 2: TWICE(3D, x, y, z);
    case 3: TWICE(1DLayered, x, z);
    default: TWICE(2DLayered, x, y, z);
    }
}

__global__ void surface_edges(cudaSurfaceObject_t s, int *out)
{
    out[0] = surf2Dread<int>(s, 4 * W, 2, cudaBoundaryModeClamp);
    out[1] = surf2Dread<int>(s, -4, H + 5, cudaBoundaryModeClamp);
    out[2] = surf2Dread<int>(s, 4, -1, cudaBoundaryModeZero);
    out[3] = surf2Dread<int>(s, 4 * 9, 5, cudaBoundaryModeTrap);
    asm("suq.width.b32 %0, [%1];" : "=r"(out[4]) : "l"(s));
    // The guard is false, so the place does not trap and the register keeps its value.
    asm volatile(
        "{.reg .pred p; setp.eq.s32 p, %2, 0; mov.b32 %0, 77; @p suld.b.2d.b32.trap {%0}, [%1, {%2, %2}];}"
        : "=&r"(out[5])
        : "l"(s), "r"(out[0] * 400));
}

__global__ void reduce(cudaSurfaceObject_t s)
{
    int n = threadIdx.x;
    asm volatile("sured.b.add.2d.s32.trap [%0, {%1, %2}], %3;" ::"l"(s), "r"(4 * 9), "r"(5), "r"(n));
    asm volatile("sured.b.min.2d.s32.clamp [%0, {%1, %2}], %3;" ::"l"(s), "r"(-4), "r"(1), "r"(-n));
    asm volatile("sured.p.max.2d.b32.zero [%0, {%1, %2}], %3;" ::"l"(s), "r"(2), "r"(0), "r"(n - 10));
    asm volatile("sured.b.or.2d.b32.trap [%0, {%1, %1}], %2;" ::"l"(s), "r"(0), "r"(1 << n % 8));
}

__global__ void store_formatted(cudaSurfaceObject_t s, int4 colour)
{
    asm volatile("sust.p.2d.v4.b32.trap [%0, {%1, %2}], {%3, %4, %5, %6};" ::"l"(s), "r"(9), "r"(5),
                 "r"(colour.x), "r"(colour.y), "r"(colour.z), "r"(colour.w));
}

template <class T> static T after_formatted_store(int4 colour)
{
    cudaArray_t array = make_array<T>(W, H, 0, cudaArraySurfaceLoadStore);
    store_formatted<<<1, 1>>>(surface_of(array), colour);
    return read_array<T>(array)[5 * W + 9];
}

static void check_surfaces()
{
    for (int geometry = 0; geometry < 5; geometry++) {
        unsigned height = geometry % 3 ? H : 0, depth = geometry > 1 ? D : 0;
        cudaArray_t array =
            make_array(W, height, depth, cudaArraySurfaceLoadStore | (geometry > 2 ? cudaArrayLayered : 0));
        dim3 grid(height ? height : 1, depth ? depth : 1);
        number_texels<<<grid, 64>>>(surface_of(array), geometry);
        std::vector<int> wanted = counting(W * grid.x * grid.y);
        for (int &value : wanted)
            value *= 2;
        TRUE(read_array(array, grid.x, grid.y) == wanted);
    }
    std::vector<int> wanted = counting(W * H);
    cudaArray_t array = make_image(wanted, cudaArraySurfaceLoadStore);
    surface_edges<<<1, 1>>>(surface_of(array), out);
    OUT_IS(3 * W - 1, (H - 1) * W, 0, 5 * W + 9, W, 77);
    reduce<<<2, 40>>>(surface_of(array));
    wanted[5 * W + 9] += 39 * 40, wanted[W] = -39, wanted[2] = 29, wanted[0] = 255;
    TRUE(read_array(array) == wanted);

    EQUAL(after_formatted_store<unsigned char>({200, 1, 2, 3}), 200);
    EQUAL(after_formatted_store<short2>({7, -300, 2, 3}).y, -300);
    EQUAL(after_formatted_store<int4>({7, 8, 9, -70000}).w, -70000);
}

// Each launch copies what the host's memory holds by then.
static void check_graphs()
{
    int *texels;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphNode_t upload, onward;
    cudaGraphExec_t exec;
    cudaArray_t first = make_array(W, H), second = make_array(W, H);
    OK(cudaMallocHost(&texels, W * H * sizeof(int)));
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMemcpy2DToArrayAsync(first, 0, 0, texels, W * sizeof(int), W * sizeof(int), H, cudaMemcpyDefault,
                                stream));
    OK(cudaStreamEndCapture(stream, &graph));
    size_t count = 1;
    cudaMemcpy3DParms copy = {};
    OK(cudaGraphGetNodes(graph, &upload, &count));
    OK(cudaGraphMemcpyNodeGetParams(upload, &copy));
    TRUE(copy.dstArray == first && copy.srcPtr.ptr == texels && copy.extent.width == W);
    copy = {first, {}, {}, second, {}, {}, {W, H, 1}, cudaMemcpyDeviceToDevice};
    OK(cudaGraphAddMemcpyNode(&onward, graph, &upload, 1, &copy));
    OK(cudaGraphInstantiate(&exec, graph, 0));
    for (int start : {5, 900}) {
        std::iota(texels, texels + W * H, start);
        OK(cudaGraphLaunch(exec, stream));
        TRUE(read_array(second) == counting(W * H, start));
    }
}

int main()
{
    OK(cudaMallocManaged(&out, 64 * sizeof(int)));
    check_copies();
    check_graphs();
    check_descriptions();
    check_lookups();
    check_surfaces();
    return verdict();
}
