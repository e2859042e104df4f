/* Streams, which are the device's queues, and host callbacks. */
#include <stdlib.h>

#include "api/cudart/handles.h"
#include "api/cudart/runtime.h"

static Handles streams;

void streams_forget(void) { handles_clear(&streams, NULL); }

int clamp_priority(int priority)
{
    return priority > 0 ? 0 : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority;
}

cudaError_t queue_of(cudaStream_t stream, Queue **queue)
{
    static _Thread_local cudaStream_t own_stream;
    if (!stream)
        stream = caller.per_thread_stream ? cudaStreamPerThread : cudaStreamLegacy;
    if (stream == cudaStreamPerThread) {
        if (!handle_find(&streams, own_stream))
            TRY(api_stream_create(&own_stream));
        stream = own_stream;
    }
    *queue = stream == cudaStreamLegacy ? device_default_queue(the_device) : handle_find(&streams, stream);
    return *queue ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

cudaError_t api_stream_create_with_priority(cudaStream_t *stream, unsigned flags, int priority)
{
    if (!stream || flags & ~cudaStreamNonBlocking)
        return cudaErrorInvalidValue;
    Queue *queue =
        device_create_queue(the_device, clamp_priority(priority), !(flags & cudaStreamNonBlocking));
    *stream = handle_create(&streams, queue);
    return cudaSuccess;
}

cudaError_t api_stream_create_with_flags(cudaStream_t *stream, unsigned flags)
{
    return api_stream_create_with_priority(stream, flags, 0);
}

cudaError_t api_stream_create(cudaStream_t *stream) { return api_stream_create_with_flags(stream, 0); }

cudaError_t api_stream_destroy(cudaStream_t stream)
{
    Queue *queue = handle_find(&streams, stream);
    if (!queue)
        return cudaErrorInvalidResourceHandle;
    handle_destroy(&streams, stream);
    device_destroy_queue(the_device, queue);
    return cudaSuccess;
}

cudaError_t api_stream_synchronize(cudaStream_t stream)
{
    Queue *queue;
    TRY(queue_of(stream, &queue));
    device_wait_queue(the_device, queue);
    return cudaSuccess;
}

cudaError_t api_stream_query(cudaStream_t stream)
{
    Queue *queue;
    TRY(queue_of(stream, &queue));
    return device_poll_queue(the_device, queue) ? cudaSuccess : cudaErrorNotReady;
}

/* Checks the arguments of a call that writes one fact about a stream to `answer`. */
static cudaError_t describe(cudaStream_t stream, const void *answer, QueueInfo *info)
{
    if (!answer)
        return cudaErrorInvalidValue;
    Queue *queue;
    TRY(queue_of(stream, &queue));
    *info = device_queue_info(queue);
    return cudaSuccess;
}

cudaError_t api_stream_flags(cudaStream_t stream, unsigned *flags)
{
    QueueInfo info;
    TRY(describe(stream, flags, &info));
    *flags = info.blocking || info.id == 0 ? cudaStreamDefault : cudaStreamNonBlocking;
    return cudaSuccess;
}

cudaError_t api_stream_priority(cudaStream_t stream, int *priority)
{
    QueueInfo info;
    TRY(describe(stream, priority, &info));
    *priority = info.priority;
    return cudaSuccess;
}

cudaError_t api_stream_id(cudaStream_t stream, unsigned long long *id)
{
    QueueInfo info;
    TRY(describe(stream, id, &info));
    *id = info.id;
    return cudaSuccess;
}

cudaError_t api_stream_device(cudaStream_t stream, int *ordinal)
{
    QueueInfo info;
    TRY(describe(stream, ordinal, &info));
    return api_get_device(ordinal);
}

/* No capture can have begun, since cudaStreamBeginCapture is refused. */
cudaError_t api_stream_is_capturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    QueueInfo info;
    TRY(describe(stream, status, &info));
    *status = cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t api_priority_range(int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return cudaSuccess;
}

/* Has one of the two functions. Only the first kind hears of a fault; the second is then skipped. */
typedef struct {
    cudaStreamCallback_t with_status;
    cudaHostFn_t plain;
    cudaStream_t stream;
    void *data;
} Callback;

static void run_callback(void *argument, FaultKind fault)
{
    Callback callback = *(Callback *)argument;
    free(argument);
    callback_begin();
    if (callback.with_status)
        callback.with_status(callback.stream, error_of_fault(fault), callback.data);
    else if (!fault)
        callback.plain(callback.data);
    callback_end();
}

static cudaError_t enqueue_callback(Callback callback)
{
    if (!callback.with_status && !callback.plain)
        return cudaErrorInvalidValue;
    Queue *queue;
    TRY(queue_of(callback.stream, &queue));
    Callback *kept = allocate(1, sizeof *kept);
    *kept = callback;
    device_call_host(the_device, queue, run_callback, kept);
    return cudaSuccess;
}

cudaError_t api_stream_add_callback(cudaStream_t stream, cudaStreamCallback_t function, void *data,
                                    unsigned flags)
{
    if (flags != 0)
        return cudaErrorInvalidValue;
    return enqueue_callback((Callback){.with_status = function, .stream = stream, .data = data});
}

cudaError_t api_launch_host_function(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    return enqueue_callback((Callback){.plain = function, .stream = stream, .data = data});
}
