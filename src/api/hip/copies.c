/* Copies and fills that the shared runtime has in another shape. */
#include "api/common/work.h"

hipError_t own_copy(void *to, const void *from, size_t size)
{
    return api_copy(to, from, size, hipMemcpyDefault);
}

hipError_t own_copy_async(void *to, const void *from, size_t size, hipStream_t stream)
{
    return api_copy_async(to, from, size, hipMemcpyDefault, stream);
}

hipError_t own_copy_and_wait(void *to, const void *from, size_t size, hipMemcpyKind kind, hipStream_t stream)
{
    TRY(api_copy_async(to, from, size, kind, stream));
    return api_stream_synchronize(stream);
}

hipError_t copy_3d_with_arrays(const hipMemcpy3DParms *parameters, hipStream_t stream, bool blocking,
                               Work *description)
{
    return unsupported("a copy to or from an array");
}

/* The source or the destination of a hip_Memcpy2D or a HIP_MEMCPY3D. */
#define SIDE(c, side, z, height)                                                                            \
    .side##Array = (c)->side##MemoryType == hipMemoryTypeArray ? (c)->side##Array : NULL,                   \
    .side##Pos = {(c)->side##XInBytes, (c)->side##Y, z},                                                    \
    .side##Ptr = {(c)->side##MemoryType == hipMemoryTypeHost ? (void *)(c)->side##Host : (c)->side##Device, \
                  (c)->side##Pitch, (c)->side##Pitch, height}

static hipMemcpy3DParms box_of_2d(const hip_Memcpy2D *c)
{
    return (hipMemcpy3DParms){SIDE(c, src, 0, 0), SIDE(c, dst, 0, 0),
                              .extent = {c->WidthInBytes, c->Height, 1}, .kind = hipMemcpyDefault};
}

static hipMemcpy3DParms box_of_3d(const HIP_MEMCPY3D *c)
{
    return (hipMemcpy3DParms){SIDE(c, src, c->srcZ, c->srcHeight), SIDE(c, dst, c->dstZ, c->dstHeight),
                              .extent = {c->WidthInBytes, c->Height, c->Depth}, .kind = hipMemcpyDefault};
}

static hipError_t copy_box(hipMemcpy3DParms box, const hipStream_t *stream)
{
    return stream ? api_copy_3d_async(&box, *stream) : api_copy_3d(&box);
}

hipError_t own_copy_2d(const hip_Memcpy2D *copy)
{
    return copy ? copy_box(box_of_2d(copy), NULL) : hipErrorInvalidValue;
}
hipError_t own_copy_3d(const HIP_MEMCPY3D *copy)
{
    return copy ? copy_box(box_of_3d(copy), NULL) : hipErrorInvalidValue;
}

hipError_t own_copy_2d_async(const hip_Memcpy2D *copy, hipStream_t stream)
{
    return copy ? copy_box(box_of_2d(copy), &stream) : hipErrorInvalidValue;
}

hipError_t own_copy_3d_async(const HIP_MEMCPY3D *copy, hipStream_t stream)
{
    return copy ? copy_box(box_of_3d(copy), &stream) : hipErrorInvalidValue;
}

hipError_t own_fill_16(void *to, unsigned short value, size_t count)
{
    return fill_elements(to, 0, value, sizeof value, count, 1, NULL);
}

hipError_t own_fill_16_async(void *to, unsigned short value, size_t count, hipStream_t stream)
{
    return fill_elements(to, 0, value, sizeof value, count, 1, &stream);
}

hipError_t own_fill_32(void *to, unsigned value, size_t count)
{
    return fill_elements(to, 0, value, sizeof value, count, 1, NULL);
}

hipError_t own_fill_32_async(void *to, unsigned value, size_t count, hipStream_t stream)
{
    return fill_elements(to, 0, value, sizeof value, count, 1, &stream);
}

hipError_t own_write_32(hipStream_t stream, void *to, uint32_t value)
{
    return own_fill_32_async(to, value, 1, stream);
}

/* The source is the program's own kind of memory, so it is staged before the call returns. */
hipError_t own_write_64(hipStream_t stream, void *to, uint64_t value)
{
    Queue *queue;
    Work work;
    TRY(queue_of(stream, &queue));
    TRY(describe_fill(&(hipMemsetParams){.dst = to, .elementSize = 1, .width = sizeof value, .height = 1},
                      &work));
    device_copy(the_device, queue, work.transfer.to, (Strided){.base = (Address)&value}, work.transfer.extent,
                false);
    return hipSuccess;
}
