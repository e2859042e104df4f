/* Copies and fills. Every form comes down to `copy` or `fill` of a three-dimensional box. */
#include "api/common/work.h"

/* Where a call's work goes, and whether the call is the blocking form. */
typedef struct {
    cudaStream_t stream;
    bool blocking;
    Work *description; /* if given, the work goes here and to no stream */
} Order;

static const Order BLOCKING = {.blocking = true};
static Order in_stream(cudaStream_t stream) { return (Order){.stream = stream}; }
static Order into(Work *description) { return (Order){.description = description}; }

static Strided rows_at(const void *base, size_t pitch) { return (Strided){(Address)base, pitch, 0}; }
static bool is_empty(Extent extent) { return !extent.row_bytes || !extent.rows || !extent.slices; }

/* A side that the call says is on the device must be in a region. Any side must lie wholly in one place. */
static cudaError_t check_side(Strided side, Extent extent, bool on_device)
{
    unsigned __int128 span = (unsigned __int128)(extent.slices - 1) * side.slice_pitch +
                             (unsigned __int128)(extent.rows - 1) * side.row_pitch + extent.row_bytes;
    const Region *region = device_region(the_device, side.base);
    bool valid = region ? side.base - region->base + span <= region->size
                        : !on_device && span <= UINT64_MAX && device_is_host_range(side.base, (uint64_t)span);
    return valid ? cudaSuccess : cudaErrorInvalidValue;
}

static bool names_freed_memory(const Node *node, const void *unused)
{
    const TransferWork *transfer = &node->work.transfer;
    if (node->disabled || (node->work.kind != WORK_COPY && node->work.kind != WORK_FILL))
        return false;
    return check_side(transfer->to, transfer->extent, false) != cudaSuccess ||
           (node->work.kind == WORK_COPY &&
            check_side(transfer->from, transfer->extent, false) != cudaSuccess);
}

cudaError_t check_transfers(const Graph *graph)
{
    return device_search_graph(graph, names_freed_memory, NULL) ? cudaErrorInvalidValue : cudaSuccess;
}

static bool is_host(enum cudaMemoryType type)
{
    return type == cudaMemoryTypeHost || type == cudaMemoryTypeUnregistered;
}

/* A node cannot be empty, but a call on a stream can. */
static cudaError_t do_nothing(Order order)
{
    Stream *stream;
    return order.description ? cudaErrorInvalidValue : stream_of(order.stream, &stream);
}

static struct cudaPitchedPtr pitched_of(Strided side, Extent extent)
{
    uint64_t rows = side.slice_pitch && side.row_pitch ? side.slice_pitch / side.row_pitch : extent.rows;
    return (struct cudaPitchedPtr){host_pointer(side.base), side.row_pitch, extent.row_bytes, rows};
}

static cudaError_t copy(Strided to, Strided from, Extent extent, CopyKind kind, Order order)
{
    if ((unsigned)kind > cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    if (is_empty(extent))
        return do_nothing(order);
    CopyKind claim = CHECKS_COPY_KIND ? kind : cudaMemcpyDefault;
    TRY(check_side(to, extent, claim == cudaMemcpyHostToDevice || claim == cudaMemcpyDeviceToDevice));
    TRY(check_side(from, extent, claim == cudaMemcpyDeviceToHost || claim == cudaMemcpyDeviceToDevice));
    Work work = {WORK_COPY, .transfer = {.to = to, .from = from, .extent = extent}};
    notes_of(&work)->copy =
        (struct cudaMemcpy3DParms){.srcPtr = pitched_of(from, extent),
                                   .dstPtr = pitched_of(to, extent),
                                   .extent = {extent.row_bytes, extent.rows, extent.slices},
                                   .kind = kind};
    if (order.description) {
        *order.description = work;
        return cudaSuccess;
    }
    Stream *stream;
    TRY(stream_of(order.stream, &stream));
    if (is_captured(stream) && !order.blocking)
        return submit(order.stream, &work);
    Queue *queue;
    TRY(queue_of(order.stream, &queue));
    /* Even the blocking form returns early within the device, and even the other form waits within the host.
     */
    enum cudaMemoryType to_type = memory_type_of(to.base), from_type = memory_type_of(from.base);
    bool wait = order.blocking ? to_type != cudaMemoryTypeDevice || from_type != cudaMemoryTypeDevice
                               : is_host(to_type) && is_host(from_type);
    device_copy(the_device, queue, to, from, extent, wait);
    return cudaSuccess;
}

static cudaError_t copy_1d(void *to, const void *from, size_t size, CopyKind kind, Order order)
{
    return copy(rows_at(to, size), rows_at(from, size), (Extent){size, 1, 1}, kind, order);
}

cudaError_t api_copy(void *to, const void *from, size_t size, CopyKind kind)
{
    return copy_1d(to, from, size, kind, BLOCKING);
}

cudaError_t api_copy_async(void *to, const void *from, size_t size, CopyKind kind, cudaStream_t stream)
{
    return copy_1d(to, from, size, kind, in_stream(stream));
}

cudaError_t describe_copy_1d(void *to, const void *from, size_t size, CopyKind kind, Work *work)
{
    return copy_1d(to, from, size, kind, into(work));
}

cudaError_t api_copy_peer_async(void *to, int to_device, const void *from, int from_device, size_t size,
                                cudaStream_t stream)
{
    TRY(check_device(to_device));
    TRY(check_device(from_device));
    return api_copy_async(to, from, size, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t api_copy_peer(void *to, int to_device, const void *from, int from_device, size_t size)
{
    return api_copy_peer_async(to, to_device, from, from_device, size, cudaStreamLegacy);
}

static cudaError_t copy_pitched(Strided to, Strided from, Extent extent, CopyKind kind, Order order)
{
    bool several_rows = extent.rows > 1 || extent.slices > 1;
    if (several_rows && (extent.row_bytes > to.row_pitch || extent.row_bytes > from.row_pitch))
        return cudaErrorInvalidPitchValue;
    return copy(to, from, extent, kind, order);
}

cudaError_t api_copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                        size_t height, CopyKind kind)
{
    return copy_pitched(rows_at(to, to_pitch), rows_at(from, from_pitch), (Extent){width, height, 1}, kind,
                        BLOCKING);
}

cudaError_t api_copy_2d_async(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, CopyKind kind, cudaStream_t stream)
{
    return copy_pitched(rows_at(to, to_pitch), rows_at(from, from_pitch), (Extent){width, height, 1}, kind,
                        in_stream(stream));
}

static Extent extent_of(struct cudaExtent extent)
{
    return (Extent){extent.width, extent.height, extent.depth};
}

static Strided box_at(struct cudaPitchedPtr pitched, struct cudaPos corner)
{
    uint64_t slice_pitch = pitched.pitch * pitched.ysize;
    Address base = (Address)pitched.ptr + corner.z * slice_pitch + corner.y * pitched.pitch + corner.x;
    return (Strided){base, pitched.pitch, slice_pitch};
}

static cudaError_t copy_3d(const struct cudaMemcpy3DParms *p, Order order)
{
    if (p && (p->srcArray || p->dstArray))
        return copy_3d_with_arrays(p, order.stream, order.blocking, order.description);
    if (!p || !p->srcPtr.ptr || !p->dstPtr.ptr)
        return cudaErrorInvalidValue;
    if (p->extent.depth > 1 && (p->extent.height > p->srcPtr.ysize || p->extent.height > p->dstPtr.ysize))
        return cudaErrorInvalidPitchValue;
    return copy_pitched(box_at(p->dstPtr, p->dstPos), box_at(p->srcPtr, p->srcPos), extent_of(p->extent),
                        p->kind, order);
}

cudaError_t api_copy_3d(const struct cudaMemcpy3DParms *parameters) { return copy_3d(parameters, BLOCKING); }

cudaError_t api_copy_3d_async(const struct cudaMemcpy3DParms *parameters, cudaStream_t stream)
{
    return copy_3d(parameters, in_stream(stream));
}

cudaError_t describe_copy_3d(const struct cudaMemcpy3DParms *parameters, Work *work)
{
    TRY(copy_3d(parameters, into(work)));
    notes_of(work)->copy = *parameters;
    return cudaSuccess;
}

static cudaError_t part_of_symbol(const void *symbol, size_t size, size_t offset, void **part)
{
    const Variable *variable;
    TRY(registry_variable(symbol, &variable));
    if (offset > variable->size || size > variable->size - offset)
        return cudaErrorInvalidValue;
    *part = host_pointer(variable->address + offset);
    return cudaSuccess;
}

static cudaError_t copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset,
                                  CopyKind kind, Order order)
{
    void *to;
    TRY(part_of_symbol(symbol, size, offset, &to));
    if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost)
        return cudaErrorInvalidMemcpyDirection;
    return copy_1d(to, from, size, kind, order);
}

cudaError_t api_copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset,
                               CopyKind kind)
{
    return copy_to_symbol(symbol, from, size, offset, kind, BLOCKING);
}

cudaError_t api_copy_to_symbol_async(const void *symbol, const void *from, size_t size, size_t offset,
                                     CopyKind kind, cudaStream_t stream)
{
    return copy_to_symbol(symbol, from, size, offset, kind, in_stream(stream));
}

static cudaError_t copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset, CopyKind kind,
                                    Order order)
{
    void *from;
    TRY(part_of_symbol(symbol, size, offset, &from));
    if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice)
        return cudaErrorInvalidMemcpyDirection;
    return copy_1d(to, from, size, kind, order);
}

cudaError_t api_copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset, CopyKind kind)
{
    return copy_from_symbol(to, symbol, size, offset, kind, BLOCKING);
}

cudaError_t api_copy_from_symbol_async(void *to, const void *symbol, size_t size, size_t offset,
                                       CopyKind kind, cudaStream_t stream)
{
    return copy_from_symbol(to, symbol, size, offset, kind, in_stream(stream));
}

cudaError_t describe_copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset,
                                    CopyKind kind, Work *work)
{
    return copy_to_symbol(symbol, from, size, offset, kind, into(work));
}

cudaError_t describe_copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset, CopyKind kind,
                                      Work *work)
{
    return copy_from_symbol(to, symbol, size, offset, kind, into(work));
}

/* Four bytes of an element that has one, two or four. */
static uint32_t pattern_of(uint32_t value, unsigned element_bytes)
{
    uint32_t mask = (uint32_t)low_bits(8 * element_bytes);
    return (value & mask) * (UINT32_MAX / mask);
}

static cudaError_t fill(Strided to, int value, Extent extent, Order order)
{
    if (is_empty(extent))
        return do_nothing(order);
    if ((extent.rows > 1 && extent.row_bytes > to.row_pitch) ||
        (extent.slices > 1 && extent.rows * to.row_pitch > to.slice_pitch))
        return cudaErrorInvalidValue;
    TRY(check_side(to, extent, true));
    Work work = {WORK_FILL,
                 .transfer = {.to = to, .extent = extent, .pattern = pattern_of((uint32_t)value, 1)}};
    notes_of(&work)->fill = (struct cudaMemsetParams){.dst = host_pointer(to.base),
                                                      .pitch = to.row_pitch,
                                                      .value = (uint8_t)value,
                                                      .elementSize = 1,
                                                      .width = extent.row_bytes,
                                                      .height = extent.rows * extent.slices};
    if (order.description) {
        *order.description = work;
        return cudaSuccess;
    }
    if (!order.blocking)
        return submit(order.stream, &work);
    Queue *queue;
    TRY(queue_of(order.stream, &queue));
    device_submit(the_device, queue, &work);
    if (memory_type_of(to.base) != cudaMemoryTypeDevice)
        device_wait_queue(the_device, queue);
    return cudaSuccess;
}

cudaError_t describe_fill(const struct cudaMemsetParams *p, Work *work)
{
    if (!p || p->elementSize > 4 || count_bits(p->elementSize) != 1 || p->width > SIZE_MAX / p->elementSize ||
        ((Address)p->dst | (p->height > 1 ? p->pitch : 0)) % p->elementSize)
        return cudaErrorInvalidValue;
    TRY(fill(rows_at(p->dst, p->pitch), 0, (Extent){p->width * p->elementSize, p->height, 1}, into(work)));
    work->transfer.pattern = pattern_of(p->value, p->elementSize);
    notes_of(work)->fill = *p;
    return cudaSuccess;
}

cudaError_t fill_elements(void *to, size_t pitch, unsigned value, unsigned element_bytes, size_t width,
                          size_t height, const cudaStream_t *stream)
{
    if (width == 0 || height == 0)
        return cudaSuccess;
    Work work;
    struct cudaMemsetParams parameters = {.dst = to,
                                          .pitch = pitch,
                                          .value = value,
                                          .elementSize = element_bytes,
                                          .width = width,
                                          .height = height};
    TRY(describe_fill(&parameters, &work));
    TRY(submit(stream ? *stream : NULL, &work));
    return stream || memory_type_of((Address)to) == cudaMemoryTypeDevice ? cudaSuccess
                                                                         : api_stream_synchronize(NULL);
}

cudaError_t api_fill(void *to, int value, size_t size) { return api_fill_2d(to, size, value, size, 1); }

cudaError_t api_fill_async(void *to, int value, size_t size, cudaStream_t stream)
{
    return api_fill_2d_async(to, size, value, size, 1, stream);
}

cudaError_t api_fill_2d(void *to, size_t pitch, int value, size_t width, size_t height)
{
    return fill(rows_at(to, pitch), value, (Extent){width, height, 1}, BLOCKING);
}

cudaError_t api_fill_2d_async(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    return fill(rows_at(to, pitch), value, (Extent){width, height, 1}, in_stream(stream));
}

cudaError_t api_fill_3d(struct cudaPitchedPtr to, int value, struct cudaExtent extent)
{
    return fill(box_at(to, (struct cudaPos){0}), value, extent_of(extent), BLOCKING);
}

cudaError_t api_fill_3d_async(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                              cudaStream_t stream)
{
    return fill(box_at(to, (struct cudaPos){0}), value, extent_of(extent), in_stream(stream));
}
