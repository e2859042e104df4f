/* Copies to, from and between arrays. Every form comes down to `copy_box`. */
#include "api/common/work.h"
#include "api/cudart/arrays.h"

/* A corner of a box in an array, with `x` in bytes, or a box of plain memory. */
typedef struct {
    bool is_array;
    cudaArray_const_t array;
    uint64_t x, y, z;
    Strided memory;
} Side;

typedef struct {
    CopyKind kind;
    cudaStream_t stream;
    bool blocking;
    Work *description; /* if given, the work goes here and to no stream */
} Order;

static Order waiting(CopyKind kind) { return (Order){.kind = kind, .blocking = true}; }
static Order in_stream(CopyKind kind, cudaStream_t stream) { return (Order){.kind = kind, .stream = stream}; }

static Side in_array(cudaArray_const_t array, size_t x, size_t y)
{
    return (Side){.is_array = true, .array = array, .x = x, .y = y};
}
static Side in_memory(const void *base, size_t pitch)
{
    return (Side){.memory = {.base = (Address)base, .row_pitch = pitch}};
}

static cudaError_t check_memory(Strided side, Extent extent, bool on_device)
{
    if ((extent.rows > 1 || extent.slices > 1) && extent.row_bytes > side.row_pitch)
        return cudaErrorInvalidPitchValue;
    unsigned __int128 span = (unsigned __int128)(extent.slices - 1) * side.slice_pitch +
                             (unsigned __int128)(extent.rows - 1) * side.row_pitch + extent.row_bytes;
    const Region *region = device_region(the_device, side.base);
    bool valid = region ? !region_holds_array(region) && side.base - region->base + span <= region->size
                        : !on_device && span <= UINT64_MAX && device_is_host_range(side.base, (uint64_t)span);
    return valid ? cudaSuccess : cudaErrorInvalidValue;
}

/* `on_device` is what the copy's direction says of this side. */
static cudaError_t box_of(Side side, Extent extent, CopyKind kind, bool on_device, Strided *box)
{
    if (!side.is_array) {
        *box = side.memory;
        return check_memory(side.memory, extent, on_device);
    }
    if (!on_device && kind != cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    const Descriptor *array;
    TRY(array_of(side.array, &array));
    return device_array_box(&array->image, side.x, side.y, side.z, extent, box) ? cudaSuccess
                                                                                : cudaErrorInvalidValue;
}

static bool is_device_side(Side side)
{
    return side.is_array || memory_type_of(side.memory.base) == cudaMemoryTypeDevice;
}

/* Writes a side as cudaMemcpy3D takes it, which counts an array's columns in elements. */
static cudaError_t note_side(Side side, Extent extent, cudaArray_t *handle, struct cudaPos *corner,
                             struct cudaPitchedPtr *pitched, size_t *width)
{
    if (!side.is_array) {
        *pitched = (struct cudaPitchedPtr){
            host_pointer(side.memory.base), side.memory.row_pitch, extent.row_bytes,
            side.memory.slice_pitch ? side.memory.slice_pitch / side.memory.row_pitch : extent.rows};
        return cudaSuccess;
    }
    const Descriptor *array;
    TRY(array_of(side.array, &array));
    uint64_t bytes = texel_bytes(array->image.format);
    *handle = (cudaArray_t)side.array;
    *corner = (struct cudaPos){side.x / bytes, side.y, side.z};
    *width = extent.row_bytes / bytes;
    return cudaSuccess;
}

static cudaError_t keep_for_graph(Side to, Side from, TransferWork transfer, Order order)
{
    Work work = {WORK_COPY, .transfer = transfer};
    Extent extent = transfer.extent;
    struct cudaMemcpy3DParms *p = &notes_of(&work)->copy;
    *p = (struct cudaMemcpy3DParms){.extent = {0, extent.rows, extent.slices}, .kind = order.kind};
    TRY(note_side(to, extent, &p->dstArray, &p->dstPos, &p->dstPtr, &p->extent.width));
    TRY(note_side(from, extent, &p->srcArray, &p->srcPos, &p->srcPtr, &p->extent.width));
    if (!order.description)
        return submit(order.stream, &work);
    *order.description = work;
    return cudaSuccess;
}

static cudaError_t copy_box(Side to, Side from, Extent extent, Order order)
{
    CopyKind kind = order.kind;
    if ((unsigned)kind > cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    Stream *stream;
    TRY(stream_of(order.stream, &stream));
    if (!extent.row_bytes || !extent.rows || !extent.slices)
        return order.description ? cudaErrorInvalidValue : cudaSuccess;
    Strided to_box, from_box;
    TRY(box_of(to, extent, kind, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice,
               &to_box));
    TRY(box_of(from, extent, kind, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice,
               &from_box));
    if (order.description || (is_captured(stream) && !order.blocking))
        return keep_for_graph(to, from, (TransferWork){.to = to_box, .from = from_box, .extent = extent},
                              order);
    Queue *queue;
    TRY(queue_of(order.stream, &queue));
    device_copy_tiled(the_device, queue, to_box, from_box, extent,
                      order.blocking && !(is_device_side(to) && is_device_side(from)));
    return cudaSuccess;
}

/* Three dimensions. */

static cudaError_t side_3d(cudaArray_const_t handle, struct cudaPitchedPtr pitched, struct cudaPos corner,
                           struct cudaExtent extent, Side *side, uint64_t *element_bytes)
{
    if (!handle == !pitched.ptr)
        return cudaErrorInvalidValue;
    if (!handle) {
        uint64_t slice_pitch = pitched.pitch * pitched.ysize;
        Address base = (Address)pitched.ptr + corner.z * slice_pitch + corner.y * pitched.pitch + corner.x;
        *side = (Side){.memory = {base, pitched.pitch, slice_pitch}};
        return extent.depth > 1 && extent.height > pitched.ysize ? cudaErrorInvalidPitchValue : cudaSuccess;
    }
    const Descriptor *array;
    TRY(array_of(handle, &array));
    uint64_t bytes = texel_bytes(array->image.format);
    if ((*element_bytes && *element_bytes != bytes) || corner.x > UINT32_MAX || extent.width > UINT32_MAX)
        return cudaErrorInvalidValue;
    *element_bytes = bytes;
    *side = (Side){.is_array = true, .array = handle, .x = corner.x * bytes, .y = corner.y, .z = corner.z};
    return cudaSuccess;
}

cudaError_t copy_3d_with_arrays(const struct cudaMemcpy3DParms *parameters, cudaStream_t stream,
                                bool blocking, Work *description)
{
    struct cudaExtent extent = parameters->extent;
    Side to, from;
    uint64_t element_bytes = 0;
    TRY(side_3d(parameters->dstArray, parameters->dstPtr, parameters->dstPos, extent, &to, &element_bytes));
    TRY(side_3d(parameters->srcArray, parameters->srcPtr, parameters->srcPos, extent, &from, &element_bytes));
    return copy_box(to, from, (Extent){extent.width * element_bytes, extent.height, extent.depth},
                    (Order){parameters->kind, stream, blocking, description});
}

/* Two dimensions. */

cudaError_t api_copy_2d_to_array(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                 size_t width, size_t height, CopyKind kind)
{
    return copy_box(in_array(to, x, y), in_memory(from, pitch), (Extent){width, height, 1}, waiting(kind));
}

cudaError_t api_copy_2d_to_array_async(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                       size_t width, size_t height, CopyKind kind, cudaStream_t stream)
{
    return copy_box(in_array(to, x, y), in_memory(from, pitch), (Extent){width, height, 1},
                    in_stream(kind, stream));
}

cudaError_t api_copy_2d_from_array(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                   size_t width, size_t height, CopyKind kind)
{
    return copy_box(in_memory(to, pitch), in_array(from, x, y), (Extent){width, height, 1}, waiting(kind));
}

cudaError_t api_copy_2d_from_array_async(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                         size_t width, size_t height, CopyKind kind, cudaStream_t stream)
{
    return copy_box(in_memory(to, pitch), in_array(from, x, y), (Extent){width, height, 1},
                    in_stream(kind, stream));
}

cudaError_t api_copy_2d_between_arrays(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                       size_t from_x, size_t from_y, size_t width, size_t height,
                                       CopyKind kind)
{
    return copy_box(in_array(to, to_x, to_y), in_array(from, from_x, from_y), (Extent){width, height, 1},
                    waiting(kind));
}

/* The deprecated forms, whose bytes run on from the end of an array's row to the start of the next. */

/* Checks that `count` bytes follow the side's corner. Plain memory has rows of any length. */
static cudaError_t row_length(Side side, uint64_t count, uint64_t *length)
{
    *length = UINT64_MAX;
    if (!side.is_array)
        return check_memory(side.memory, (Extent){count, 1, 1}, false);
    const Descriptor *array;
    TRY(array_of(side.array, &array));
    uint64_t rows = max_u64(array->image.shape.height, 1);
    *length = (uint64_t)array->image.shape.width * texel_bytes(array->image.format);
    return side.x < *length && side.y < rows && count <= (rows - side.y) * *length - side.x
               ? cudaSuccess
               : cudaErrorInvalidValue;
}

static bool starts_row_of(Side side, uint64_t length, uint64_t bytes)
{
    return !side.is_array || (side.x == 0 && length == bytes);
}

static void advance(Side *side, uint64_t length, uint64_t bytes)
{
    if (side->is_array) {
        side->y += (side->x + bytes) / length;
        side->x = (side->x + bytes) % length;
    } else {
        side->memory.base += bytes;
    }
}

static cudaError_t copy_run(Side to, Side from, uint64_t count, Order order)
{
    if (count == 0)
        return copy_box(to, from, (Extent){0}, order);
    uint64_t to_length, from_length;
    TRY(row_length(to, count, &to_length));
    TRY(row_length(from, count, &from_length));
    while (count > 0) {
        uint64_t bytes = min_u64(count, min_u64(to_length - to.x, from_length - from.x));
        uint64_t rows = starts_row_of(to, to_length, bytes) && starts_row_of(from, from_length, bytes)
                            ? count / bytes
                            : 1;
        to.memory.row_pitch = from.memory.row_pitch = bytes;
        TRY(copy_box(to, from, (Extent){bytes, rows, 1}, order));
        advance(&to, to_length, bytes * rows);
        advance(&from, from_length, bytes * rows);
        count -= bytes * rows;
    }
    return cudaSuccess;
}

cudaError_t api_copy_to_array(cudaArray_t to, size_t x, size_t y, const void *from, size_t count,
                              CopyKind kind)
{
    return copy_run(in_array(to, x, y), in_memory(from, 0), count, waiting(kind));
}

cudaError_t api_copy_to_array_async(cudaArray_t to, size_t x, size_t y, const void *from, size_t count,
                                    CopyKind kind, cudaStream_t stream)
{
    return copy_run(in_array(to, x, y), in_memory(from, 0), count, in_stream(kind, stream));
}

cudaError_t api_copy_from_array(void *to, cudaArray_const_t from, size_t x, size_t y, size_t count,
                                CopyKind kind)
{
    return copy_run(in_memory(to, 0), in_array(from, x, y), count, waiting(kind));
}

cudaError_t api_copy_from_array_async(void *to, cudaArray_const_t from, size_t x, size_t y, size_t count,
                                      CopyKind kind, cudaStream_t stream)
{
    return copy_run(in_memory(to, 0), in_array(from, x, y), count, in_stream(kind, stream));
}

cudaError_t api_copy_between_arrays(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                    size_t from_x, size_t from_y, size_t count, CopyKind kind)
{
    return copy_run(in_array(to, to_x, to_y), in_array(from, from_x, from_y), count, waiting(kind));
}

static cudaError_t copy_3d_peer(const struct cudaMemcpy3DPeerParms *p, const cudaStream_t *stream)
{
    if (!p)
        return cudaErrorInvalidValue;
    TRY(check_device(p->srcDevice));
    TRY(check_device(p->dstDevice));
    struct cudaMemcpy3DParms copy = {p->srcArray, p->srcPos, p->srcPtr, p->dstArray,
                                     p->dstPos,   p->dstPtr, p->extent, cudaMemcpyDeviceToDevice};
    return stream ? api_copy_3d_async(&copy, *stream) : api_copy_3d(&copy);
}

cudaError_t api_copy_3d_peer(const struct cudaMemcpy3DPeerParms *parameters)
{
    return copy_3d_peer(parameters, NULL);
}

cudaError_t api_copy_3d_peer_async(const struct cudaMemcpy3DPeerParms *parameters, cudaStream_t stream)
{
    return copy_3d_peer(parameters, &stream);
}
