/* Buffers against a model on the host, and bad handles and arguments. */
#include "host.h"

enum { SIZE = 4096 };
#define NO_EVENTS 0, NULL, NULL

static size_t below(size_t limit) { return (size_t)rand() % limit; }

static void randomise(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)rand();
}

static void expect_contents(cl_mem buffer, const uint8_t *model, size_t size)
{
    uint8_t contents[SIZE];
    read_buffer(buffer, size, contents);
    EQUAL(memcmp(contents, model, size), 0);
}

typedef struct {
    size_t origin[3], row_pitch, slice_pitch;
} Box;

static Box random_box(const size_t region[3])
{
    Box box = {{below(40), below(3), below(3)}, region[0] + below(9), 0};
    box.slice_pitch = box.row_pitch * (region[1] + below(3));
    return box;
}

static size_t offset_in(Box box, const size_t region[3], size_t index)
{
    size_t x = index % region[0], y = index / region[0] % region[1], z = index / region[0] / region[1];
    return box.origin[0] + x + (box.origin[1] + y) * box.row_pitch + (box.origin[2] + z) * box.slice_pitch;
}

static void copy_box(uint8_t *to, Box to_box, const uint8_t *from, Box from_box, const size_t region[3])
{
    for (size_t i = 0; i < region[0] * region[1] * region[2]; i++)
        to[offset_in(to_box, region, i)] = from[offset_in(from_box, region, i)];
}

static bool boxes_overlap(Box a, Box b, const size_t region[3])
{
    bool taken[SIZE] = {0}, overlap = false;
    for (size_t i = 0; i < region[0] * region[1] * region[2]; i++)
        taken[offset_in(a, region, i)] = true;
    for (size_t i = 0; i < region[0] * region[1] * region[2]; i++)
        overlap |= taken[offset_in(b, region, i)];
    return overlap;
}

static void boxes_and_fills_follow_the_model(void)
{
    uint8_t model[SIZE], host[SIZE], wanted[SIZE];
    randomise(model, SIZE);
    cl_mem buffer = create_buffer(SIZE, model);
    for (int round = 0; round < 300; round++) {
        size_t region[3] = {1 + below(12), 1 + below(5), 1 + below(4)};
        Box a = random_box(region), b = random_box(region);
        randomise(host, SIZE);
        OK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, a.origin, b.origin, region, a.row_pitch,
                                    a.slice_pitch, b.row_pitch, b.slice_pitch, host, NO_EVENTS));
        copy_box(model, a, host, b, region);
        memcpy(wanted, host, SIZE);
        OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, b.origin, a.origin, region, b.row_pitch,
                                   b.slice_pitch, a.row_pitch, a.slice_pitch, host, NO_EVENTS));
        copy_box(wanted, a, model, b, region);
        EQUAL(memcmp(host, wanted, SIZE), 0);

        b.row_pitch = a.row_pitch;
        b.slice_pitch = a.slice_pitch;
        bool overlap = boxes_overlap(a, b, region);
        EQUAL(clEnqueueCopyBufferRect(queue, buffer, buffer, a.origin, b.origin, region, a.row_pitch,
                                      a.slice_pitch, b.row_pitch, b.slice_pitch, NO_EVENTS),
              overlap ? CL_MEM_COPY_OVERLAP : CL_SUCCESS);
        if (!overlap)
            copy_box(model, b, model, a, region);

        size_t step = (size_t)1 << below(8), offset = step * below(16), size = step * below(16);
        OK(clEnqueueFillBuffer(queue, buffer, host, step, offset, size, NO_EVENTS));
        for (size_t i = 0; i < size; i++)
            model[offset + i] = host[i % step];
        memset(host, 0, step);
        expect_contents(buffer, model, SIZE);
    }
}

static void maps_reach_the_contents(cl_mem_flags flags)
{
    static uint8_t host[SIZE], model[SIZE];
    randomise(host, SIZE);
    memcpy(model, host, SIZE);
    cl_mem whole = CREATE(clCreateBuffer, context, flags, SIZE, host);
    cl_mem part =
        CREATE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){256, 512});
    OK(clEnqueueFillBuffer(queue, part, "x", 1, 0, 512, NO_EVENTS));
    memset(model + 256, 'x', 512);
    const cl_map_flags ways[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                 CL_MAP_WRITE_INVALIDATE_REGION};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        uint8_t *mapped = CREATE(clEnqueueMapBuffer, queue, part, CL_TRUE, ways[i], 7, 100, NO_EVENTS);
        EQUAL(mapped == host + 263, flags == CL_MEM_USE_HOST_PTR);
        EQUAL(INFO(cl_uint, clGetMemObjectInfo, part, CL_MEM_MAP_COUNT), 1);
        if (ways[i] != CL_MAP_WRITE_INVALIDATE_REGION)
            EQUAL(memcmp(mapped, model + 263, 100), 0);
        if (ways[i] != CL_MAP_READ) {
            randomise(mapped, 100);
            memcpy(model + 263, mapped, 100);
        }
        OK(clEnqueueUnmapMemObject(queue, part, mapped, NO_EVENTS));
        EQUAL(clEnqueueUnmapMemObject(queue, part, mapped, NO_EVENTS), CL_INVALID_VALUE);
        OK(clEnqueueMigrateMemObjects(queue, 1, &whole, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
        expect_contents(whole, model, SIZE);
    }
    EQUAL(clEnqueueCopyBuffer(queue, whole, part, 250, 0, 7, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    OK(clReleaseMemObject(whole));
    expect_contents(part, model + 256, 512);
    OK(clReleaseMemObject(part));
}

static char destroyed[3];
static void note_destruction(cl_mem memory, void *letter) { destroyed[strlen(destroyed)] = *(char *)letter; }

static void destructors_run_last_first_after_the_commands(void)
{
    cl_mem buffer = create_buffer(SIZE, NULL);
    cl_event gate = CREATE(clCreateUserEvent, context);
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, "a"));
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, "b"));
    OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, SIZE, 1, &gate, NULL));
    OK(clReleaseMemObject(buffer));
    EQUAL(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
    EQUAL(strcmp(destroyed, ""), 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    EQUAL(strcmp(destroyed, "ba"), 0);
}

static void released_memory_is_reused(void)
{
    cl_ulong most = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, most + 1, NULL);
    cl_mem quarters[3];
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < COUNT_OF(quarters); i++)
            quarters[i] = create_buffer(most, NULL);
        REFUSED(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer, context, 0, most, NULL);
        for (size_t i = 0; i < COUNT_OF(quarters); i++)
            OK(clReleaseMemObject(quarters[i]));
    }
}

static void bad_handles_are_refused(void)
{
    char bytes[8];
    cl_mem good = create_buffer(8, NULL), released = create_buffer(8, NULL);
    OK(clReleaseMemObject(released));
    create_buffer(8, NULL);
    void *const bad[] = {NULL, released, platform, device, (void *)0x1234};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        EQUAL(clEnqueueReadBuffer(queue, bad[i], CL_TRUE, 0, 8, bytes, NO_EVENTS), CL_INVALID_MEM_OBJECT);
        EQUAL(clEnqueueReadBuffer(queue, good, CL_TRUE, 0, 8, bytes, 1, (cl_event *)&bad[i], NULL),
              CL_INVALID_EVENT_WAIT_LIST);
        if (i == COUNT_OF(bad) - 1) /* the loader itself reads the first argument */
            break;
        EQUAL(clRetainMemObject(bad[i]), CL_INVALID_MEM_OBJECT);
        EQUAL(clFinish(bad[i]), CL_INVALID_COMMAND_QUEUE);
        EQUAL(clReleaseEvent(bad[i]), CL_INVALID_EVENT);
        EQUAL(clReleaseSampler(bad[i]), CL_INVALID_SAMPLER);
        REFUSED(CL_INVALID_CONTEXT, clCreateBuffer, bad[i], 0, 8, NULL);
    }
    EQUAL(clFlush((cl_command_queue)context), CL_INVALID_COMMAND_QUEUE);

    cl_context other = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    cl_mem foreign = CREATE(clCreateBuffer, other, 0, 8, NULL);
    cl_event foreign_event = CREATE(clCreateUserEvent, other);
    EQUAL(clEnqueueCopyBuffer(queue, foreign, good, 0, 0, 8, NO_EVENTS), CL_INVALID_CONTEXT);
    EQUAL(clEnqueueMarkerWithWaitList(queue, 1, &foreign_event, NULL), CL_INVALID_CONTEXT);
}

static void bad_arguments_are_refused(void)
{
    char bytes[8];
    cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY, 256, NULL);
    size_t zero[3] = {0}, one[3] = {1, 1, 1}, wraps[3] = {0, 0, (size_t)1 << 62};
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 2, bytes, NO_EVENTS), CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 249, 8, bytes, NO_EVENTS), CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 8, (void *)8, NO_EVENTS), CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, wraps, zero, one, 4, 4, 0, 0, bytes, NO_EVENTS),
          CL_INVALID_VALUE);
    EQUAL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 8, bytes, NO_EVENTS), CL_INVALID_OPERATION);
    EQUAL(clEnqueueFillBuffer(queue, buffer, bytes, 3, 0, 6, NO_EVENTS), CL_INVALID_VALUE);
    REFUSED(CL_INVALID_OPERATION, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 8, NO_EVENTS);
    REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 8, (void *)8);
    cl_buffer_create_type region = CL_BUFFER_CREATE_TYPE_REGION;
    REFUSED(CL_MISALIGNED_SUB_BUFFER_OFFSET, clCreateSubBuffer, buffer, 0, region, &(cl_buffer_region){4, 4});
    REFUSED(CL_INVALID_VALUE, clCreateSubBuffer, buffer, 0, region, &(cl_buffer_region){128, 129});
    REFUSED(CL_INVALID_VALUE, clCreateSubBuffer, buffer, CL_MEM_READ_WRITE, region,
            &(cl_buffer_region){0, 4});
}

int main(void)
{
    open_device();
    boxes_and_fills_follow_the_model();
    maps_reach_the_contents(CL_MEM_USE_HOST_PTR);
    maps_reach_the_contents(CL_MEM_COPY_HOST_PTR);
    maps_reach_the_contents(CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    destructors_run_last_first_after_the_commands();
    released_memory_is_reused();
    bad_handles_are_refused();
    bad_arguments_are_refused();
    puts("PASS");
}
