/* Channel formats, arrays and mipmapped arrays. */
#include "api/cudart/arrays.h"

/* The normalised kinds come in runs: 1, 2 and 4 channels of 8 bits, and then of 16. */
static struct cudaChannelFormatDesc description_of(TexelFormat format)
{
    static const enum cudaChannelFormatKind kinds[] = {
        [CHANNEL_UNSIGNED] = cudaChannelFormatKindUnsigned,
        [CHANNEL_SIGNED] = cudaChannelFormatKindSigned,
        [CHANNEL_FLOAT] = cudaChannelFormatKindFloat,
        [CHANNEL_UNORM] = cudaChannelFormatKindUnsignedNormalized8X1,
        [CHANNEL_SNORM] = cudaChannelFormatKindSignedNormalized8X1,
    };
    int bits = 8 * format.channel_bytes, channels = format.channels;
    int within_run = format.kind >= CHANNEL_UNORM ? (format.channel_bytes - 1) * 3 + channels / 2 : 0;
    return (struct cudaChannelFormatDesc){bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0,
                                          channels > 2 ? bits : 0, kinds[format.kind] + within_run};
}

cudaError_t format_of(const struct cudaChannelFormatDesc *description, TexelFormat *format)
{
    enum { LAST_KIND = 31 };
    unsigned kind = description->f;
    if (kind == cudaChannelFormatKindNV12 ||
        (kind > cudaChannelFormatKindSignedNormalized16X4 && kind <= LAST_KIND))
        return unsupported("a planar, packed or block-compressed channel format");
    int bits = description->x;
    if (bits != 8 && bits != 16 && bits != 32)
        return cudaErrorInvalidChannelDescriptor;
    *format = (TexelFormat){.channels = description->w   ? 4
                                        : description->y ? 2
                                                         : 1,
                            .channel_bytes = (uint8_t)(bits / 8)};
    for (format->kind = 0; format->kind <= CHANNEL_SNORM; format->kind++) {
        struct cudaChannelFormatDesc candidate = description_of(*format);
        bool exists = format->kind == CHANNEL_FLOAT ? bits > 8 : format_is_integer(*format) || bits < 32;
        if (exists && candidate.f == kind && candidate.y == description->y && candidate.z == description->z &&
            candidate.w == description->w)
            return cudaSuccess;
    }
    return cudaErrorInvalidChannelDescriptor;
}

static cudaError_t find_array(const void *handle, bool mipmapped, const Descriptor **array)
{
    *array = device_descriptor(the_device, (Address)handle, DESCRIPTOR_ARRAY);
    return *array && ((*array)->image.shape.levels > 0) == mipmapped ? cudaSuccess
                                                                     : cudaErrorInvalidResourceHandle;
}

cudaError_t array_of(cudaArray_const_t handle, const Descriptor **array)
{
    return find_array(handle, false, array);
}

cudaError_t mipmapped_array_of(cudaMipmappedArray_const_t handle, const Descriptor **array)
{
    return find_array(handle, true, array);
}

bool is_within_limit(uint64_t size, enum cudaDeviceAttr limit)
{
    int most;
    return api_device_attribute(&most, limit, 0) == cudaSuccess && size >= 1 && size <= (uint64_t)most;
}

enum { SHAPE_FLAGS = cudaArrayLayered | cudaArrayCubemap | cudaArrayTextureGather };

/* An array must fit one row. A dimension without a limit must be 0. Mipmapped limits default to the plain
 * ones. */
#define TEXTURE(name) cudaDevAttrMaxTexture##name
#define SURFACE(name) cudaDevAttrMaxSurface##name
typedef struct {
    unsigned flags;
    enum cudaDeviceAttr plain[3], mipmapped[3], surface[3];
} ArrayLimits;

// clang-format off
static const ArrayLimits array_limits[] = {
    {0, {TEXTURE(1DWidth)}, {TEXTURE(1DMipmappedWidth)}, {SURFACE(1DWidth)}},
    {0, {TEXTURE(2DWidth), TEXTURE(2DHeight)}, {TEXTURE(2DMipmappedWidth), TEXTURE(2DMipmappedHeight)},
        {SURFACE(2DWidth), SURFACE(2DHeight)}},
    {0, {TEXTURE(3DWidth), TEXTURE(3DHeight), TEXTURE(3DDepth)}, {0},
        {SURFACE(3DWidth), SURFACE(3DHeight), SURFACE(3DDepth)}},
    {0, {TEXTURE(3DWidthAlt), TEXTURE(3DHeightAlt), TEXTURE(3DDepthAlt)}, {0},
        {SURFACE(3DWidth), SURFACE(3DHeight), SURFACE(3DDepth)}},
    {cudaArrayTextureGather, {TEXTURE(2DGatherWidth), TEXTURE(2DGatherHeight)}, {0},
        {SURFACE(2DWidth), SURFACE(2DHeight)}},
    {cudaArrayLayered, {TEXTURE(1DLayeredWidth), 0, TEXTURE(1DLayeredLayers)}, {0},
        {SURFACE(1DLayeredWidth), 0, SURFACE(1DLayeredLayers)}},
    {cudaArrayLayered, {TEXTURE(2DLayeredWidth), TEXTURE(2DLayeredHeight), TEXTURE(2DLayeredLayers)}, {0},
        {SURFACE(2DLayeredWidth), SURFACE(2DLayeredHeight), SURFACE(2DLayeredLayers)}},
    {cudaArrayCubemap, {TEXTURE(CubemapWidth), TEXTURE(CubemapWidth), TEXTURE(CubemapLayeredLayers)}, {0},
        {SURFACE(CubemapWidth), SURFACE(CubemapWidth), SURFACE(CubemapLayeredLayers)}},
    {cudaArrayCubemap | cudaArrayLayered,
        {TEXTURE(CubemapLayeredWidth), TEXTURE(CubemapLayeredWidth), TEXTURE(CubemapLayeredLayers)}, {0},
        {SURFACE(CubemapLayeredWidth), SURFACE(CubemapLayeredWidth), SURFACE(CubemapLayeredLayers)}},
};
// clang-format on

static bool fits(struct cudaExtent extent, const enum cudaDeviceAttr limits[3])
{
    size_t sizes[] = {extent.width, extent.height, extent.depth};
    for (size_t axis = 0; axis < COUNT_OF(sizes); axis++)
        if (limits[axis] ? !is_within_limit(sizes[axis], limits[axis]) : sizes[axis] != 0)
            return false;
    return true;
}

static bool is_possible(struct cudaExtent extent, unsigned flags, bool mipmapped)
{
    if (flags & cudaArrayCubemap && (extent.width != extent.height || extent.depth % CUBE_FACES ||
                                     (!(flags & cudaArrayLayered) && extent.depth != CUBE_FACES)))
        return false;
    for (const ArrayLimits *row = array_limits; row < array_limits + COUNT_OF(array_limits); row++)
        if (row->flags == (flags & SHAPE_FLAGS) &&
            fits(extent, mipmapped && row->mipmapped[0] ? row->mipmapped : row->plain) &&
            (!(flags & cudaArraySurfaceLoadStore) || fits(extent, row->surface)))
            return true;
    return false;
}

static cudaError_t create_array(void **handle, const struct cudaChannelFormatDesc *description,
                                struct cudaExtent extent, unsigned levels, unsigned flags)
{
    if (!handle || !description)
        return cudaErrorInvalidValue;
    if (flags & (cudaArraySparse | cudaArrayDeferredMapping))
        return unsupported("a sparse array, or one with deferred mapping");
    TexelFormat format;
    TRY(format_of(description, &format));
    if (flags & ~(SHAPE_FLAGS | cudaArraySurfaceLoadStore) || !is_possible(extent, flags, levels > 0))
        return cudaErrorInvalidValue;
    ImageShape shape = {.width = (uint32_t)extent.width,
                        .height = (uint32_t)extent.height,
                        .levels = levels,
                        .cube = flags & cudaArrayCubemap};
    if (flags & cudaArrayLayered)
        shape.layers = (uint32_t)extent.depth / (shape.cube ? CUBE_FACES : 1);
    else if (!shape.cube)
        shape.depth = (uint32_t)extent.depth;
    *handle = host_pointer(device_create_array(the_device, format, shape, flags));
    return *handle ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t api_allocate_array(cudaArray_t *array, const struct cudaChannelFormatDesc *description,
                               size_t width, size_t height, unsigned flags)
{
    return api_allocate_array_3d(array, description, (struct cudaExtent){width, height, 0}, flags);
}

cudaError_t api_allocate_array_3d(cudaArray_t *array, const struct cudaChannelFormatDesc *description,
                                  struct cudaExtent extent, unsigned flags)
{
    return create_array((void **)array, description, extent, 0, flags);
}

cudaError_t api_allocate_mipmapped_array(cudaMipmappedArray_t *array,
                                         const struct cudaChannelFormatDesc *description,
                                         struct cudaExtent extent, unsigned levels, unsigned flags)
{
    return create_array((void **)array, description, extent, levels ? levels : 1, flags);
}

static cudaError_t free_array(const void *handle, bool mipmapped)
{
    const Descriptor *array;
    if (!handle)
        return cudaSuccess;
    TRY(find_array(handle, mipmapped, &array));
    return device_free_array(the_device, (Address)handle) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t api_free_array(cudaArray_t array) { return free_array(array, false); }
cudaError_t api_free_mipmapped_array(cudaMipmappedArray_t array) { return free_array(array, true); }

cudaError_t api_array_level(cudaArray_t *level, cudaMipmappedArray_const_t handle, unsigned index)
{
    const Descriptor *array;
    TRY(mipmapped_array_of(handle, &array));
    Address found = device_array_level(the_device, (Address)handle, index);
    if (!level || !found)
        return cudaErrorInvalidValue;
    *level = host_pointer(found);
    return cudaSuccess;
}

cudaError_t api_array_info(struct cudaChannelFormatDesc *description, struct cudaExtent *extent,
                           unsigned *flags, cudaArray_t handle)
{
    const Descriptor *array;
    TRY(array_of(handle, &array));
    const ImageShape *shape = &array->image.shape;
    size_t slices = shape->cube ? CUBE_FACES * max_u64(shape->layers, 1) : shape->layers;
    if (description)
        *description = description_of(array->image.format);
    if (extent)
        *extent = (struct cudaExtent){shape->width, shape->height, slices ? slices : shape->depth};
    if (flags)
        *flags = array->flags;
    return cudaSuccess;
}

cudaError_t api_array_channels(struct cudaChannelFormatDesc *description, cudaArray_const_t array)
{
    return description ? api_array_info(description, NULL, NULL, (cudaArray_t)array) : cudaErrorInvalidValue;
}

/* These calls ask about planar, sparse or deferred arrays, and every array is none of those. */

cudaError_t api_array_plane(cudaArray_t *plane, cudaArray_t handle, unsigned index)
{
    return api_array_sparse_properties(plane, handle);
}

cudaError_t api_array_sparse_properties(void *properties, const void *handle)
{
    return device_descriptor(the_device, (Address)handle, DESCRIPTOR_ARRAY) ? cudaErrorInvalidValue
                                                                            : cudaErrorInvalidResourceHandle;
}

cudaError_t api_array_requirements(void *requirements, const void *handle, int ordinal)
{
    TRY(check_device(ordinal));
    return api_array_sparse_properties(requirements, handle);
}
