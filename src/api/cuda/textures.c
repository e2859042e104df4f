/* Texture and surface objects. The two APIs give their modes and kinds of resource the same numbers. */
#include <string.h>
#include <texture_types.h>

#include "api/cuda/textures.h"
#include "api/cudart/arrays.h"

/* Also says what a texel is. */
static cudaError_t translate_resource(const CUDA_RESOURCE_DESC *from, struct cudaResourceDesc *to,
                                      TexelFormat *format)
{
    if (!from || from->flags)
        return cudaErrorInvalidValue;
    *to = (struct cudaResourceDesc){.resType = (enum cudaResourceType)from->resType};
    __auto_type rows = &from->res.pitch2D;
    const Descriptor *array;
    switch (from->resType) {
    case CU_RESOURCE_TYPE_ARRAY:
        to->res.array.array = (cudaArray_t)from->res.array.hArray;
        TRY(array_of(to->res.array.array, &array));
        return ANSWER(format, array->image.format);
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        to->res.mipmap.mipmap = (cudaMipmappedArray_t)from->res.mipmap.hMipmappedArray;
        TRY(mipmapped_array_of(to->res.mipmap.mipmap, &array));
        return ANSWER(format, array->image.format);
    case CU_RESOURCE_TYPE_LINEAR:
        to->res.linear.devPtr = host_pointer(from->res.linear.devPtr);
        to->res.linear.sizeInBytes = from->res.linear.sizeInBytes;
        TRY(translate_channels(from->res.linear.format, from->res.linear.numChannels, &to->res.linear.desc));
        return format_of(&to->res.linear.desc, format);
    case CU_RESOURCE_TYPE_PITCH2D:
        to->res.pitch2D = (__typeof__(to->res.pitch2D)){
            host_pointer(rows->devPtr), {0}, rows->width, rows->height, rows->pitchInBytes};
        TRY(translate_channels(rows->format, rows->numChannels, &to->res.pitch2D.desc));
        return format_of(&to->res.pitch2D.desc, format);
    }
    return cudaErrorInvalidValue;
}

static bool can_be_normalised(TexelFormat format, const struct cudaResourceViewDesc *view)
{
    if (view && view->format != cudaResViewFormatNone)
        return view->format <= cudaResViewFormatSignedShort4;
    return format_is_integer(format) && format.channel_bytes < 4;
}

cudaError_t driver_texture_create(unsigned long long *object, const CUDA_RESOURCE_DESC *resource,
                                  const CUDA_TEXTURE_DESC *t, const struct cudaResourceViewDesc *view)
{
    struct cudaResourceDesc translated;
    TexelFormat format;
    TRY(translate_resource(resource, &translated, &format));
    if (!t || t->flags & ~(CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB |
                           CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION | CU_TRSF_SEAMLESS_CUBEMAP))
        return cudaErrorInvalidValue;
    bool normalised = !(t->flags & CU_TRSF_READ_AS_INTEGER) && can_be_normalised(format, view);
    struct cudaTextureDesc texture = {
        .filterMode = (enum cudaTextureFilterMode)t->filterMode,
        .readMode = normalised ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
        .sRGB = !!(t->flags & CU_TRSF_SRGB),
        .normalizedCoords = !!(t->flags & CU_TRSF_NORMALIZED_COORDINATES),
        .maxAnisotropy = t->maxAnisotropy,
        .mipmapFilterMode = (enum cudaTextureFilterMode)t->mipmapFilterMode,
        .mipmapLevelBias = t->mipmapLevelBias,
        .minMipmapLevelClamp = t->minMipmapLevelClamp,
        .maxMipmapLevelClamp = t->maxMipmapLevelClamp,
        .disableTrilinearOptimization = !!(t->flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
        .seamlessCubemap = !!(t->flags & CU_TRSF_SEAMLESS_CUBEMAP),
    };
    memcpy(texture.addressMode, t->addressMode, sizeof texture.addressMode);
    memcpy(texture.borderColor, t->borderColor, sizeof texture.borderColor);
    return api_texture_create(object, &translated, &texture, view);
}

cudaError_t driver_texture_description(CUDA_TEXTURE_DESC *texture, unsigned long long object)
{
    struct cudaTextureDesc t;
    TRY(api_texture_description(&t, object));
    TexelFormat format = device_descriptor(the_device, object, DESCRIPTOR_TEXTURE)->image.format;
    CUDA_TEXTURE_DESC answer = {
        .filterMode = (CUfilter_mode)t.filterMode,
        .flags = (t.readMode == cudaReadModeElementType && format_is_integer(format) ? CU_TRSF_READ_AS_INTEGER
                                                                                     : 0) |
                 (t.normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) | (t.sRGB ? CU_TRSF_SRGB : 0) |
                 (t.disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
                 (t.seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .maxAnisotropy = t.maxAnisotropy,
        .mipmapFilterMode = (CUfilter_mode)t.mipmapFilterMode,
        .mipmapLevelBias = t.mipmapLevelBias,
        .minMipmapLevelClamp = t.minMipmapLevelClamp,
        .maxMipmapLevelClamp = t.maxMipmapLevelClamp,
    };
    memcpy(answer.addressMode, t.addressMode, sizeof answer.addressMode);
    memcpy(answer.borderColor, t.borderColor, sizeof answer.borderColor);
    return ANSWER(texture, answer);
}

cudaError_t driver_surface_create(unsigned long long *object, const CUDA_RESOURCE_DESC *resource)
{
    struct cudaResourceDesc translated;
    TexelFormat format;
    TRY(translate_resource(resource, &translated, &format));
    return api_surface_create(object, &translated);
}

cudaError_t driver_object_resource(CUDA_RESOURCE_DESC *resource, unsigned long long object, bool is_surface)
{
    caller.version = CUDA_VERSION / 1000; /* for the size of this structure */
    struct cudaResourceDesc from;
    TRY(is_surface ? api_surface_resource(&from, object) : api_texture_resource(&from, object));
    CUDA_RESOURCE_DESC to = {.resType = (CUresourcetype)from.resType};
    /* Every kind starts with a handle or an address, and both kinds of memory go on to the format. */
    to.res.linear.devPtr = (Address)from.res.linear.devPtr;
    if (from.resType == cudaResourceTypeLinear || from.resType == cudaResourceTypePitch2D)
        TRY(untranslate_channels(&from.res.linear.desc, &to.res.linear.format, &to.res.linear.numChannels));
    if (from.resType == cudaResourceTypeLinear)
        to.res.linear.sizeInBytes = from.res.linear.sizeInBytes;
    if (from.resType == cudaResourceTypePitch2D) {
        to.res.pitch2D.width = from.res.pitch2D.width;
        to.res.pitch2D.height = from.res.pitch2D.height;
        to.res.pitch2D.pitchInBytes = from.res.pitch2D.pitchInBytes;
    }
    return ANSWER(resource, to);
}
