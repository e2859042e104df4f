/* The commands on images. */
#include <string.h>

#include "api/opencl/calls.h"
#include "api/opencl/memory.h"

typedef struct {
    Side side;
    size_t origin[3]; /* x is in bytes, and z counts the layers of any array */
    Extent extent;
} ImageBox;

static cl_int take_box(const Request *request, cl_mem image, const size_t *origin, const size_t *region,
                       ImageBox *box)
{
    TRY(request_check(request));
    TRY(memory_check(request, image));
    if (!is_image(image))
        return CL_INVALID_MEM_OBJECT;
    if (!origin || !region)
        return CL_INVALID_VALUE;
    bool y_is_layer = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    size_t size[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned given = y_is_layer && axis > 0 ? 3 - axis : axis;
        box->origin[axis] = origin[given];
        size[axis] = region[given];
        if (size[axis] == 0 || !range_fits(box->origin[axis], size[axis], image->image.size[axis]))
            return CL_INVALID_VALUE;
    }
    box->origin[0] *= texel_bytes(image->image.texel);
    box->extent = (Extent){size[0] * texel_bytes(image->image.texel), size[1], size[2]};
    box->side = (Side){image, strided_at(image->device, box->origin)};
    return CL_SUCCESS;
}

static cl_int read_or_write(const Request *request, cl_mem image, const size_t *origin, const size_t *region,
                            size_t row_pitch, size_t slice_pitch, const void *pointer)
{
    ImageBox box;
    TRY(take_box(request, image, origin, region, &box));
    Side host = {.box.base = (Address)pointer};
    if (!image_host_pitches(image->type, box.extent, row_pitch, slice_pitch, &host.box))
        return CL_INVALID_VALUE;
    bool reads = request->type == CL_COMMAND_READ_IMAGE;
    return transfer_copy(request, reads ? host : box.side, reads ? box.side : host, box.extent);
}

cl_int api_enqueue_read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                              const size_t *region, size_t row_pitch, size_t slice_pitch, void *pointer,
                              cl_uint count, const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_READ_IMAGE, count, events, event, blocking};
    return read_or_write(&request, image, origin, region, row_pitch, slice_pitch, pointer);
}

cl_int api_enqueue_write_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                               const size_t *region, size_t row_pitch, size_t slice_pitch,
                               const void *pointer, cl_uint count, const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_WRITE_IMAGE, count, events, event, blocking};
    return read_or_write(&request, image, origin, region, row_pitch, slice_pitch, pointer);
}

/* The rows of a 1D array are its slices. Taking them for rows lets it be copied to and from other images. */
static void count_layers_as_rows(ImageBox *box)
{
    if (box->side.memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        box->extent = (Extent){box->extent.row_bytes, box->extent.slices, 1};
}

cl_int api_enqueue_copy_image(cl_command_queue queue, cl_mem source, cl_mem target,
                              const size_t *source_origin, const size_t *target_origin, const size_t *region,
                              cl_uint count, const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_COPY_IMAGE, count, events, event, false};
    ImageBox from, to;
    TRY(take_box(&request, source, source_origin, region, &from));
    TRY(take_box(&request, target, target_origin, region, &to));
    if (memcmp(&source->image.format, &target->image.format, sizeof(cl_image_format)) != 0)
        return CL_IMAGE_FORMAT_MISMATCH;
    count_layers_as_rows(&from);
    return transfer_copy(&request, to.side, from.side, from.extent);
}

static cl_int copy_with_buffer(const Request *request, cl_mem image, cl_mem buffer, const size_t *origin,
                               const size_t *region, size_t offset)
{
    ImageBox box;
    Side packed;
    TRY(take_box(request, image, origin, region, &box));
    TRY(side_of_buffer(request, buffer, (size_t[3]){offset}, box.extent, 0, 0, &packed));
    if (image->parent == buffer)
        return CL_INVALID_MEM_OBJECT;
    bool reads = request->type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
    return transfer_copy(request, reads ? packed : box.side, reads ? box.side : packed, box.extent);
}

cl_int api_enqueue_copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                        const size_t *origin, const size_t *region, size_t offset,
                                        cl_uint count, const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, count, events, event, false};
    return copy_with_buffer(&request, image, buffer, origin, region, offset);
}

cl_int api_enqueue_copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                        const size_t *origin, const size_t *region, cl_uint count,
                                        const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, count, events, event, false};
    return copy_with_buffer(&request, image, buffer, origin, region, offset);
}

cl_int api_enqueue_fill_image(cl_command_queue queue, cl_mem image, const void *colour, const size_t *origin,
                              const size_t *region, cl_uint count, const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_FILL_IMAGE, count, events, event, false};
    ImageBox box;
    TRY(take_box(&request, image, origin, region, &box));
    if (!colour)
        return CL_INVALID_VALUE;
    uint8_t texel[sizeof(cl_float4)];
    image_pack_colour(&image->image, colour, texel);
    return transfer_fill(&request, box.side, box.extent, texel, texel_bytes(image->image.texel));
}

cl_int api_enqueue_map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                             const size_t *origin, const size_t *region, size_t *row_pitch,
                             size_t *slice_pitch, cl_uint count, const cl_event *events, cl_event *event,
                             void **result)
{
    Request request = {queue, CL_COMMAND_MAP_IMAGE, count, events, event, blocking};
    ImageBox box;
    TRY(take_box(&request, image, origin, region, &box));
    if (!row_pitch || (!slice_pitch && image_has_slices(image->type)))
        return CL_INVALID_VALUE;
    *row_pitch = image->host.row_pitch;
    if (slice_pitch)
        *slice_pitch = image_has_slices(image->type) ? image->host.slice_pitch : 0;
    return transfer_map(&request, image, flags, box.origin, box.extent, result);
}
