/* Copies and fills that the runtime has in another shape. */
#include "api/common/work.h"
#include "api/cuda/textures.h"

static void *pointer_of(CUmemorytype type, const void *host, CUdeviceptr device)
{
    return type == CU_MEMORYTYPE_HOST    ? (void *)host
           : type == CU_MEMORYTYPE_ARRAY ? NULL
                                         : host_pointer(device);
}

static CopyKind kind_of(CUmemorytype to, CUmemorytype from)
{
    if (to == CU_MEMORYTYPE_UNIFIED || from == CU_MEMORYTYPE_UNIFIED)
        return cudaMemcpyDefault;
    if (from == CU_MEMORYTYPE_HOST)
        return to == CU_MEMORYTYPE_HOST ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
    return to == CU_MEMORYTYPE_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

static bool is_memory_type(CUmemorytype type)
{
    return type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED;
}

/* The runtime counts an array's columns in elements, and the driver in bytes. */
static cudaError_t use_array(CUarray array, cudaArray_t *place, size_t *x, size_t width_bytes, size_t *width)
{
    size_t element_bytes;
    TRY(array_element_bytes(array, &element_bytes));
    if (*x % element_bytes || width_bytes % element_bytes)
        return cudaErrorInvalidValue;
    *place = (cudaArray_t)array;
    *x /= element_bytes;
    *width = width_bytes / element_bytes;
    return cudaSuccess;
}

cudaError_t translate_copy(const CUDA_MEMCPY3D *c, struct cudaMemcpy3DParms *p)
{
    if (!c || !is_memory_type(c->srcMemoryType) || !is_memory_type(c->dstMemoryType) || c->srcLOD ||
        c->dstLOD)
        return cudaErrorInvalidValue;
    *p = (struct cudaMemcpy3DParms){
        .srcPos = {c->srcXInBytes, c->srcY, c->srcZ},
        .srcPtr = {pointer_of(c->srcMemoryType, c->srcHost, c->srcDevice), c->srcPitch, c->srcPitch,
                   c->srcHeight},
        .dstPos = {c->dstXInBytes, c->dstY, c->dstZ},
        .dstPtr = {pointer_of(c->dstMemoryType, c->dstHost, c->dstDevice), c->dstPitch, c->dstPitch,
                   c->dstHeight},
        .extent = {c->WidthInBytes, c->Height, c->Depth},
        .kind = kind_of(c->dstMemoryType, c->srcMemoryType),
    };
    if (c->srcMemoryType == CU_MEMORYTYPE_ARRAY)
        TRY(use_array(c->srcArray, &p->srcArray, &p->srcPos.x, c->WidthInBytes, &p->extent.width));
    if (c->dstMemoryType == CU_MEMORYTYPE_ARRAY)
        TRY(use_array(c->dstArray, &p->dstArray, &p->dstPos.x, c->WidthInBytes, &p->extent.width));
    return cudaSuccess;
}

cudaError_t driver_copy_3d(const CUDA_MEMCPY3D *copy, const cudaStream_t *stream)
{
    struct cudaMemcpy3DParms parameters;
    TRY(translate_copy(copy, &parameters));
    return stream ? api_copy_3d_async(&parameters, *stream) : api_copy_3d(&parameters);
}

cudaError_t driver_copy_2d(const CUDA_MEMCPY2D *c, const cudaStream_t *stream)
{
    if (!c)
        return cudaErrorInvalidValue;
#define SIDE(side)                                                                                       \
    .side##XInBytes = c->side##XInBytes, .side##Y = c->side##Y, .side##MemoryType = c->side##MemoryType, \
    .side##Host = c->side##Host, .side##Device = c->side##Device, .side##Array = c->side##Array,         \
    .side##Pitch = c->side##Pitch
    CUDA_MEMCPY3D copy = {SIDE(src), SIDE(dst), .WidthInBytes = c->WidthInBytes, .Height = c->Height,
                          .Depth = 1};
    return driver_copy_3d(&copy, stream);
}
