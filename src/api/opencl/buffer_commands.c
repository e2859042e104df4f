/* The commands on buffers. A range is a box of one row. */
#include "api/opencl/calls.h"
#include "api/opencl/memory.h"

static cl_int place_box(Address base, uint64_t size, const size_t origin[3], Extent extent, size_t row_pitch,
                        size_t slice_pitch, Strided *box)
{
    if (!origin || extent.row_bytes == 0 || extent.rows == 0 || extent.slices == 0)
        return CL_INVALID_VALUE;
    Strided whole = {base, row_pitch ? row_pitch : extent.row_bytes, slice_pitch};
    uint64_t tight;
    if (whole.row_pitch < extent.row_bytes || __builtin_mul_overflow(whole.row_pitch, extent.rows, &tight))
        return CL_INVALID_VALUE;
    if (slice_pitch == 0)
        whole.slice_pitch = tight;
    if (whole.slice_pitch < tight || origin[1] == SIZE_MAX || origin[2] == SIZE_MAX)
        return CL_INVALID_VALUE;
    uint64_t start = box_span(whole, (Extent){origin[0], origin[1] + 1, origin[2] + 1});
    *box = strided_at(whole, origin);
    return range_fits(start, box_span(whole, extent), size) ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int side_of_buffer(const Request *request, cl_mem buffer, const size_t origin[3], Extent extent,
                      size_t row_pitch, size_t slice_pitch, Side *side)
{
    TRY(memory_check(request, buffer));
    if (is_image(buffer))
        return CL_INVALID_MEM_OBJECT;
    side->memory = buffer;
    return place_box(buffer->device.base, buffer->size, origin, extent, row_pitch, slice_pitch, &side->box);
}

static cl_int side_of_host(const void *host, const size_t origin[3], Extent extent, size_t row_pitch,
                           size_t slice_pitch, Side *side)
{
    side->memory = NULL;
    return host ? place_box((Address)host, INT64_MAX, origin, extent, row_pitch, slice_pitch, &side->box)
                : CL_INVALID_VALUE;
}

static cl_int side_of_range(const Request *request, cl_mem buffer, size_t offset, size_t size, Side *side)
{
    return side_of_buffer(request, buffer, (size_t[3]){offset}, (Extent){size, 1, 1}, 0, 0, side);
}

static Extent extent_of(const size_t region[3])
{
    return region ? (Extent){region[0], region[1], region[2]} : (Extent){0};
}

static cl_int read_or_write_range(const Request *request, cl_mem buffer, size_t offset, size_t size,
                                  const void *pointer)
{
    TRY(request_check(request));
    Side contents, host = {.box.base = (Address)pointer};
    TRY(side_of_range(request, buffer, offset, size, &contents));
    bool reads = request->type == CL_COMMAND_READ_BUFFER;
    return transfer_copy(request, reads ? host : contents, reads ? contents : host, (Extent){size, 1, 1});
}

cl_int api_enqueue_read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                               size_t size, void *pointer, cl_uint count, const cl_event *events,
                               cl_event *event)
{
    Request request = {queue, CL_COMMAND_READ_BUFFER, count, events, event, blocking};
    return read_or_write_range(&request, buffer, offset, size, pointer);
}

cl_int api_enqueue_write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                size_t size, const void *pointer, cl_uint count, const cl_event *events,
                                cl_event *event)
{
    Request request = {queue, CL_COMMAND_WRITE_BUFFER, count, events, event, blocking};
    return read_or_write_range(&request, buffer, offset, size, pointer);
}

cl_int api_enqueue_copy_buffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t source_offset,
                               size_t target_offset, size_t size, cl_uint count, const cl_event *events,
                               cl_event *event)
{
    Request request = {queue, CL_COMMAND_COPY_BUFFER, count, events, event, false};
    TRY(request_check(&request));
    Side from, to;
    TRY(side_of_range(&request, source, source_offset, size, &from));
    TRY(side_of_range(&request, target, target_offset, size, &to));
    return transfer_copy(&request, to, from, (Extent){size, 1, 1});
}

cl_int api_enqueue_read_buffer_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    const size_t *origin, const size_t *host_origin, const size_t *region,
                                    size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                                    size_t host_slice_pitch, void *pointer, cl_uint count,
                                    const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_READ_BUFFER_RECT, count, events, event, blocking};
    TRY(request_check(&request));
    Side from, to;
    TRY(side_of_buffer(&request, buffer, origin, extent_of(region), row_pitch, slice_pitch, &from));
    TRY(side_of_host(pointer, host_origin, extent_of(region), host_row_pitch, host_slice_pitch, &to));
    return transfer_copy(&request, to, from, extent_of(region));
}

cl_int api_enqueue_write_buffer_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                     const size_t *origin, const size_t *host_origin, const size_t *region,
                                     size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                                     size_t host_slice_pitch, const void *pointer, cl_uint count,
                                     const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_WRITE_BUFFER_RECT, count, events, event, blocking};
    TRY(request_check(&request));
    Side from, to;
    TRY(side_of_buffer(&request, buffer, origin, extent_of(region), row_pitch, slice_pitch, &to));
    TRY(side_of_host(pointer, host_origin, extent_of(region), host_row_pitch, host_slice_pitch, &from));
    return transfer_copy(&request, to, from, extent_of(region));
}

cl_int api_enqueue_copy_buffer_rect(cl_command_queue queue, cl_mem source, cl_mem target,
                                    const size_t *source_origin, const size_t *target_origin,
                                    const size_t *region, size_t source_row_pitch, size_t source_slice_pitch,
                                    size_t target_row_pitch, size_t target_slice_pitch, cl_uint count,
                                    const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_COPY_BUFFER_RECT, count, events, event, false};
    TRY(request_check(&request));
    Side from, to;
    Extent extent = extent_of(region);
    TRY(side_of_buffer(&request, source, source_origin, extent, source_row_pitch, source_slice_pitch, &from));
    TRY(side_of_buffer(&request, target, target_origin, extent, target_row_pitch, target_slice_pitch, &to));
    if (source == target && from.box.row_pitch != to.box.row_pitch &&
        from.box.slice_pitch != to.box.slice_pitch)
        return CL_INVALID_VALUE;
    return transfer_copy(&request, to, from, extent);
}

cl_int api_enqueue_fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                               size_t pattern_bytes, size_t offset, size_t size, cl_uint count,
                               const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_FILL_BUFFER, count, events, event, false};
    TRY(request_check(&request));
    TRY(memory_check(&request, buffer));
    if (is_image(buffer))
        return CL_INVALID_MEM_OBJECT;
    if (!pattern || count_bits(pattern_bytes) != 1 || pattern_bytes > MAX_PATTERN_BYTES ||
        (offset | size) % pattern_bytes || !range_fits(offset, size, buffer->size))
        return CL_INVALID_VALUE;
    Side to = {buffer, {.base = buffer->device.base + offset}};
    return transfer_fill(&request, to, (Extent){size, 1, 1}, pattern, pattern_bytes);
}

cl_int api_enqueue_map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                              size_t offset, size_t size, cl_uint count, const cl_event *events,
                              cl_event *event, void **result)
{
    Request request = {queue, CL_COMMAND_MAP_BUFFER, count, events, event, blocking};
    TRY(request_check(&request));
    TRY(side_of_range(&request, buffer, offset, size, &(Side){0}));
    return transfer_map(&request, buffer, flags, (size_t[3]){offset}, (Extent){size, 1, 1}, result);
}
