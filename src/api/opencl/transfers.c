/* Copies, fills and maps of boxes, which buffers and images share. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/opencl/calls.h"
#include "api/opencl/memory.h"

#define HOST_CANNOT_READ (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_CANNOT_WRITE (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)

uint64_t box_span(Strided box, Extent extent)
{
    uint64_t rows, slices, span;
    bool overflows = __builtin_mul_overflow(extent.rows - 1, box.row_pitch, &rows) ||
                     __builtin_mul_overflow(extent.slices - 1, box.slice_pitch, &slices) ||
                     __builtin_add_overflow(rows, slices, &span) ||
                     __builtin_add_overflow(span, extent.row_bytes, &span);
    return overflows ? UINT64_MAX : span;
}

Address box_row(Strided box, Extent extent, uint64_t row)
{
    return box.base + row / extent.rows * box.slice_pitch + row % extent.rows * box.row_pitch;
}

/* The rows of a box are in order of address, so this is a merge. */
static bool boxes_overlap(Strided a, Strided b, Extent extent)
{
    if (a.base + box_span(a, extent) <= b.base || b.base + box_span(b, extent) <= a.base)
        return false;
    for (uint64_t i = 0, j = 0, rows = extent.rows * extent.slices; i < rows && j < rows;) {
        Address in_a = box_row(a, extent, i), in_b = box_row(b, extent, j);
        if (in_a + extent.row_bytes <= in_b)
            i++;
        else if (in_b + extent.row_bytes <= in_a)
            j++;
        else
            return true;
    }
    return false;
}

static cl_int submit_copy(const Request *request, Side to, Side from, Extent extent)
{
    Work work = {.kind = WORK_COPY, .transfer = {.to = to.box, .from = from.box, .extent = extent}};
    return request_submit(request, &work, (void *[]){to.memory, from.memory}, 2);
}

static cl_int submit_nothing(const Request *request, cl_mem memory)
{
    return request_submit(request, &(Work){.kind = WORK_NOTHING}, (void *[]){memory}, 1);
}

cl_int transfer_copy(const Request *request, Side to, Side from, Extent extent)
{
    if (to.memory && from.memory)
        return boxes_overlap(to.box, from.box, extent) ? CL_MEM_COPY_OVERLAP
                                                       : submit_copy(request, to, from, extent);
    Strided host = to.memory ? from.box : to.box;
    if (!device_is_host_range(host.base, box_span(host, extent)))
        return CL_INVALID_VALUE;
    if (to.memory ? to.memory->flags & HOST_CANNOT_WRITE : from.memory->flags & HOST_CANNOT_READ)
        return CL_INVALID_OPERATION;
    return submit_copy(request, to, from, extent);
}

cl_int transfer_fill(const Request *request, Side to, Extent extent, const void *pattern,
                     size_t pattern_bytes)
{
    Work work = {.kind = WORK_FILL,
                 .transfer = {.to = to.box, .extent = extent, .long_pattern_bytes = pattern_bytes}};
    memcpy(work.transfer.long_pattern, pattern, pattern_bytes);
    return request_submit(request, &work, (void *[]){to.memory}, 1);
}

static cl_int make_map_memory(cl_mem memory)
{
    if (memory->host.base)
        return CL_SUCCESS;
    if (posix_memalign(&memory->map_memory, (size_t)getpagesize(), memory->size))
        return CL_MAP_FAILURE;
    memory->host.base = (Address)memory->map_memory;
    return CL_SUCCESS;
}

cl_int transfer_map(const Request *request, cl_mem memory, cl_map_flags flags, const size_t origin[3],
                    Extent extent, void **result)
{
    bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    if (!discards && flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE))
        return CL_INVALID_VALUE;
    if ((flags & CL_MAP_READ && memory->flags & HOST_CANNOT_READ) ||
        ((discards || flags & CL_MAP_WRITE) && memory->flags & HOST_CANNOT_WRITE))
        return CL_INVALID_OPERATION;
    TRY(make_map_memory(memory));
    Side host = {NULL, strided_at(memory->host, origin)},
         contents = {memory, strided_at(memory->device, origin)};
    object_hold(memory);
    cl_int error = discards ? submit_nothing(request, memory) : submit_copy(request, host, contents, extent);
    if (!error) {
        *result = host_pointer(host.box.base);
        LIST_PUSH(memory->mappings,
                  (Mapping){host.box, contents.box, extent, .writes = flags != CL_MAP_READ});
    }
    object_drop(memory);
    return error;
}

cl_int api_enqueue_unmap_mem_object(cl_command_queue queue, cl_mem memory, void *pointer, cl_uint count,
                                    const cl_event *events, cl_event *event)
{
    Request request = {queue, CL_COMMAND_UNMAP_MEM_OBJECT, count, events, event, false};
    TRY(request_check(&request));
    TRY(memory_check(&request, memory));
    LIST_EACH(found, memory->mappings) {
        if (found->host.base != (Address)pointer)
            continue;
        Mapping mapping = *found;
        *found = memory->mappings.items[--memory->mappings.count];
        if (!mapping.writes)
            return submit_nothing(&request, memory);
        return submit_copy(&request, (Side){memory, mapping.device}, (Side){NULL, mapping.host},
                           mapping.extent);
    }
    return CL_INVALID_VALUE;
}

/* The contents never leave the one device. */
cl_int api_enqueue_migrate_mem_objects(cl_command_queue queue, cl_uint object_count, const cl_mem *objects,
                                       cl_mem_migration_flags flags, cl_uint count, const cl_event *events,
                                       cl_event *event)
{
    Request request = {queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, count, events, event, false};
    TRY(request_check(&request));
    cl_mem_migration_flags known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    if (object_count == 0 || !objects || flags & ~known)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < object_count; i++)
        TRY(memory_check(&request, objects[i]));
    return submit_nothing(&request, NULL);
}
