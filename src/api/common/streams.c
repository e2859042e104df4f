/* Streams, which are the device's queues, and host callbacks. */
#include <stdlib.h>

#include "api/common/graphs.h"
#include "api/common/handles.h"

static Handles streams;
static Stream legacy_stream; /* zeroed until first needed */

static void free_stream(void *stream)
{
    capture_leave(stream);
    free(stream);
}

void streams_forget(void)
{
    handles_clear(&streams, free_stream);
    legacy_stream = (Stream){0};
}

int clamp_priority(int priority)
{
    return priority > LEAST_PRIORITY      ? LEAST_PRIORITY
           : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY
                                          : priority;
}

cudaError_t stream_of(cudaStream_t handle, Stream **stream)
{
    static _Thread_local cudaStream_t own_handle;
    if (!handle)
        handle = caller.per_thread_stream ? cudaStreamPerThread : cudaStreamLegacy;
    if (handle == cudaStreamPerThread) {
        if (!handle_find(&streams, own_handle))
            TRY(api_stream_create(&own_handle));
        handle = own_handle;
    }
    if (!legacy_stream.queue)
        legacy_stream = (Stream){.queue = device_default_queue(the_device), .hints = DEFAULT_HINTS};
    *stream = handle == cudaStreamLegacy ? &legacy_stream : handle_find(&streams, handle);
    return *stream ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

cudaError_t queue_of(cudaStream_t handle, Queue **queue)
{
    Stream *stream;
    TRY(stream_of(handle, &stream));
    *queue = stream->queue;
    return check_stream_runs(stream);
}

cudaError_t submit(cudaStream_t handle, const Work *work)
{
    Stream *stream;
    TRY(stream_of(handle, &stream));
    if (is_captured(stream))
        return capture_work(stream, work);
    TRY(check_stream_runs(stream));
    device_submit(the_device, stream->queue, work);
    return cudaSuccess;
}

cudaError_t api_stream_create_with_priority(cudaStream_t *handle, unsigned flags, int priority)
{
    if (!handle || flags & ~cudaStreamNonBlocking)
        return cudaErrorInvalidValue;
    Stream *stream = allocate(1, sizeof *stream);
    stream->queue = device_create_queue(the_device, !(flags & cudaStreamNonBlocking));
    stream->priority = clamp_priority(priority);
    stream->hints = DEFAULT_HINTS;
    *handle = handle_create(&streams, stream);
    return cudaSuccess;
}

cudaError_t api_stream_create_with_flags(cudaStream_t *stream, unsigned flags)
{
    return api_stream_create_with_priority(stream, flags, 0);
}

cudaError_t api_stream_create(cudaStream_t *stream) { return api_stream_create_with_flags(stream, 0); }

cudaError_t api_stream_destroy(cudaStream_t handle)
{
    Stream *stream = handle_find(&streams, handle);
    if (!stream)
        return cudaErrorInvalidResourceHandle;
    handle_destroy(&streams, handle);
    device_destroy_queue(the_device, stream->queue);
    free_stream(stream);
    return cudaSuccess;
}

cudaError_t api_stream_synchronize(cudaStream_t stream)
{
    Queue *queue;
    TRY(queue_of(stream, &queue));
    TRY(check_unsafe_call());
    device_wait_queue(the_device, queue);
    return cudaSuccess;
}

cudaError_t api_stream_query(cudaStream_t stream)
{
    Queue *queue;
    TRY(queue_of(stream, &queue));
    TRY(check_unsafe_call());
    return device_poll_queue(the_device, queue) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t stream_with(const void *fact, cudaStream_t handle, Stream **stream)
{
    return fact ? stream_of(handle, stream) : cudaErrorInvalidValue;
}

cudaError_t api_stream_flags(cudaStream_t handle, unsigned *flags)
{
    Stream *stream;
    TRY(stream_with(flags, handle, &stream));
    bool blocking = stream == &legacy_stream || device_queue_info(stream->queue).blocking;
    *flags = blocking ? cudaStreamDefault : cudaStreamNonBlocking;
    return cudaSuccess;
}

cudaError_t api_stream_priority(cudaStream_t handle, int *priority)
{
    Stream *stream;
    TRY(stream_with(priority, handle, &stream));
    *priority = stream->priority;
    return cudaSuccess;
}

cudaError_t api_stream_id(cudaStream_t handle, unsigned long long *id)
{
    Stream *stream;
    TRY(stream_with(id, handle, &stream));
    *id = device_queue_info(stream->queue).id;
    return cudaSuccess;
}

cudaError_t api_stream_device(cudaStream_t handle, int *ordinal)
{
    Stream *stream;
    TRY(stream_with(ordinal, handle, &stream));
    return api_get_device(ordinal);
}

cudaError_t api_priority_range(int *least, int *greatest)
{
    if (least)
        *least = LEAST_PRIORITY;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return cudaSuccess;
}

static void call_with_status(const HostWork *work, FaultKind fault)
{
    callback_begin();
    ((cudaStreamCallback_t)work->function)(work->context, error_of_fault(fault), work->data);
}

static void call_unless_faulted(const HostWork *work, FaultKind fault)
{
    callback_begin();
    if (!fault)
        ((cudaHostFn_t)work->function)(work->data);
}

cudaError_t api_stream_add_callback(cudaStream_t stream, cudaStreamCallback_t function, void *data,
                                    unsigned flags)
{
    if (!function || flags != 0)
        return cudaErrorInvalidValue;
    Queue *queue;
    TRY(queue_of(stream, &queue));
    device_submit(the_device, queue, &(Work){WORK_HOST, .host = {call_with_status, function, data, stream}});
    return cudaSuccess;
}

cudaError_t describe_host_function(cudaHostFn_t function, void *data, Work *work)
{
    *work = (Work){WORK_HOST, .host = {call_unless_faulted, function, data, NULL}};
    return function ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t api_launch_host_function(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    Work work;
    TRY(describe_host_function(function, data, &work));
    return submit(stream, &work);
}
