/* Command queues. In an in-order queue every command is a barrier for the next. */
#include "api/opencl/calls.h"
#include "api/opencl/events.h"

static void destroy_queue(Object *object) { device_release(((cl_command_queue)object)->past_barrier); }

cl_int api_create_command_queue(cl_context context, cl_device_id device,
                                cl_command_queue_properties properties, cl_command_queue *result)
{
    TRY(object_check(context, OBJECT_CONTEXT));
    TRY(check_device(device));
    if (properties & ~(cl_command_queue_properties)QUEUE_PROPERTIES)
        return CL_INVALID_VALUE;
    cl_command_queue queue = *result = object_create(OBJECT_QUEUE, sizeof *queue, context, destroy_queue);
    queue->properties = properties;
    queue->id = device_create_queue_id(the_device);
    return CL_SUCCESS;
}

/* This is OpenCL 2.0's, but today's headers steer every program to it. */
cl_int api_create_command_queue_with_properties(cl_context context, cl_device_id device,
                                                const cl_queue_properties *list, cl_command_queue *result)
{
    bool has_flags = list && list[0] == CL_QUEUE_PROPERTIES;
    if (list && list[has_flags ? 2 : 0])
        return CL_INVALID_VALUE;
    if (has_flags && list[1] & CL_QUEUE_ON_DEVICE)
        return CL_INVALID_QUEUE_PROPERTIES;
    return api_create_command_queue(context, device, has_flags ? list[1] : 0, result);
}

cl_int api_get_command_queue_info(cl_command_queue queue, cl_command_queue_info name, Answer answer)
{
    TRY(object_check(queue, OBJECT_QUEUE));
    switch (name) {
    case CL_QUEUE_CONTEXT: return ANSWER(answer, cl_context, queue->object.context);
    case CL_QUEUE_DEVICE: return ANSWER(answer, cl_device_id, &the_device_id);
    case CL_QUEUE_REFERENCE_COUNT: return ANSWER(answer, cl_uint, queue->object.references);
    case CL_QUEUE_PROPERTIES: return ANSWER(answer, cl_command_queue_properties, queue->properties);
    default: return CL_INVALID_VALUE;
    }
}

cl_int api_set_command_queue_property(cl_command_queue queue, cl_command_queue_properties properties,
                                      cl_bool enable, cl_command_queue_properties *old)
{
    TRY(object_check(queue, OBJECT_QUEUE));
    if (properties & ~(cl_command_queue_properties)QUEUE_PROPERTIES)
        return CL_INVALID_VALUE;
    if (old)
        *old = queue->properties;
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        TRY(api_enqueue_barrier(queue));
    queue->properties = enable ? queue->properties | properties : queue->properties & ~properties;
    return CL_SUCCESS;
}

cl_int request_check(const Request *request)
{
    TRY(object_check(request->queue, OBJECT_QUEUE));
    if ((request->wait_count == 0) != (request->wait_list == NULL))
        return CL_INVALID_EVENT_WAIT_LIST;
    cl_int error = events_check(request->wait_count, request->wait_list, request_context(request));
    return error == CL_INVALID_EVENT ? CL_INVALID_EVENT_WAIT_LIST : error;
}

static void order_in_queue(cl_event event)
{
    cl_command_queue queue = event->queue;
    bool in_order = !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    bool is_barrier = event->type == CL_COMMAND_BARRIER;
    if (!in_order && event->wait_count == 0 && (is_barrier || event->type == CL_COMMAND_MARKER)) {
        for (cl_event earlier = queue->first; earlier; earlier = earlier->later)
            LIST_PUSH(event->after, earlier);
    } else if (queue->barrier) {
        LIST_PUSH(event->after, queue->barrier);
    }
    if (in_order || is_barrier)
        queue->barrier = event;
    event->number = ++queue->enqueued;
    event->earlier = queue->last;
    *(queue->last ? &queue->last->later : &queue->first) = event;
    queue->last = object_hold(event);
}

void queue_remove(cl_event event)
{
    cl_command_queue queue = event->queue;
    *(event->earlier ? &event->earlier->later : &queue->first) = event->later;
    *(event->later ? &event->later->earlier : &queue->last) = event->earlier;
    if (queue->barrier == event) {
        queue->barrier = NULL;
        device_release(queue->past_barrier);
        queue->past_barrier = device_retain(event->command);
    }
    object_drop(event);
}

cl_int request_submit(const Request *request, const Work *work, void *const *used, size_t used_count)
{
    cl_event event = event_create(request_context(request), request->type);
    event->queue = object_hold(request->queue);
    for (size_t i = 0; i < used_count; i++)
        LIST_PUSH(event->used, object_hold(used[i]));
    event->wait_count = request->wait_count;
    for (cl_uint i = 0; i < request->wait_count; i++)
        LIST_PUSH(event->after, request->wait_list[i]);
    order_in_queue(event);
    event_submit_when_free(event, work);
    cl_int status = CL_SUCCESS;
    if (request->blocking)
        status = event_wait(event);
    else
        device_make_room(the_device);
    if (request->event && !status)
        *request->event = event;
    else
        object_release(event, OBJECT_EVENT);
    return status;
}

static cl_int enqueue_nothing(const Request *request)
{
    TRY(request_check(request));
    return request_submit(request, &(Work){.kind = WORK_NOTHING}, NULL, 0);
}

cl_int api_enqueue_marker_with_wait_list(cl_command_queue queue, cl_uint count, const cl_event *events,
                                         cl_event *event)
{
    return enqueue_nothing(&(Request){queue, CL_COMMAND_MARKER, count, events, event, false});
}

cl_int api_enqueue_barrier_with_wait_list(cl_command_queue queue, cl_uint count, const cl_event *events,
                                          cl_event *event)
{
    return enqueue_nothing(&(Request){queue, CL_COMMAND_BARRIER, count, events, event, false});
}

cl_int api_enqueue_marker(cl_command_queue queue, cl_event *event)
{
    TRY(object_check(queue, OBJECT_QUEUE));
    return event ? api_enqueue_marker_with_wait_list(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int api_enqueue_barrier(cl_command_queue queue)
{
    return api_enqueue_barrier_with_wait_list(queue, 0, NULL, NULL);
}

cl_int api_enqueue_wait_for_events(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    TRY(object_check(queue, OBJECT_QUEUE));
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    TRY(events_check(count, events, queue->object.context));
    return api_enqueue_barrier_with_wait_list(queue, count, events, NULL);
}

/* The device does not claim CL_EXEC_NATIVE_KERNEL, for which this is the error. */
cl_int api_enqueue_native_kernel(cl_command_queue queue, NativeKernel function, void *arguments, size_t size,
                                 cl_uint buffer_count, const cl_mem *buffers, const void **places,
                                 cl_uint count, const cl_event *events, cl_event *event)
{
    TRY(object_check(queue, OBJECT_QUEUE));
    return CL_INVALID_OPERATION;
}

/* The commands of a queue up to some number. */
typedef struct {
    cl_command_queue queue;
    uint64_t count;
} Prefix;

static bool is_finished(Device *device, const void *subject)
{
    const Prefix *prefix = subject;
    return !prefix->queue->first || prefix->queue->first->number > prefix->count;
}

cl_int api_finish(cl_command_queue queue)
{
    TRY(object_check(queue, OBJECT_QUEUE));
    wait_until(is_finished, &(Prefix){object_hold(queue), queue->enqueued});
    object_drop(queue);
    return device_fault(the_device) ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

static bool has_served_callbacks(Device *device, const void *subject)
{
    const struct _cl_command_queue *queue = subject;
    for (cl_event event = queue->first; event && event->number <= queue->flushed; event = event->later)
        if (event->command && event->callbacks.count > 0)
            return false;
    return true;
}

void queue_serve_callbacks(cl_command_queue queue)
{
    if (in_callback())
        return;
    device_run_until(the_device, has_served_callbacks, object_hold(queue));
    object_drop(queue);
}

cl_int api_flush(cl_command_queue queue)
{
    TRY(object_check(queue, OBJECT_QUEUE));
    queue->flushed = queue->enqueued;
    queue_serve_callbacks(queue);
    return CL_SUCCESS;
}

cl_int api_retain_command_queue(cl_command_queue queue) { return object_retain(queue, OBJECT_QUEUE); }

/* After the last release the program cannot wait for the queue, so it runs as far as it can. */
cl_int api_release_command_queue(cl_command_queue queue)
{
    TRY(object_check(queue, OBJECT_QUEUE));
    if (queue->object.references == 1 && !in_callback())
        device_run_until(the_device, is_finished, &(Prefix){queue, queue->enqueued});
    return object_release(queue, OBJECT_QUEUE);
}
