/* Events. Each names the marker that its latest record put in a queue. */
#include <stdlib.h>

#include "api/cudart/handles.h"
#include "api/cudart/runtime.h"

typedef struct {
    Command *marker; /* NULL until recorded, and the event then counts as complete */
    bool timed;
} Event;

static Handles events;

static void free_event(void *event)
{
    device_release(((Event *)event)->marker);
    free(event);
}

void events_forget(void) { handles_clear(&events, free_event); }

static cudaError_t event_of(cudaEvent_t handle, Event **event)
{
    *event = handle_find(&events, handle);
    return *event ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

cudaError_t api_event_create_with_flags(cudaEvent_t *handle, unsigned flags)
{
    bool timed = !(flags & cudaEventDisableTiming);
    if (!handle || flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess) ||
        (flags & cudaEventInterprocess && timed))
        return cudaErrorInvalidValue;
    Event *event = allocate(1, sizeof *event);
    event->timed = timed;
    *handle = handle_create(&events, event);
    return cudaSuccess;
}

cudaError_t api_event_create(cudaEvent_t *handle) { return api_event_create_with_flags(handle, 0); }

cudaError_t api_event_destroy(cudaEvent_t handle)
{
    Event *event;
    TRY(event_of(handle, &event));
    handle_destroy(&events, handle);
    free_event(event);
    return cudaSuccess;
}

cudaError_t api_event_record(cudaEvent_t handle, cudaStream_t stream)
{
    Event *event;
    Queue *queue;
    TRY(event_of(handle, &event));
    TRY(queue_of(stream, &queue));
    Command *marker = device_mark(the_device, queue);
    device_release(event->marker);
    event->marker = marker;
    return cudaSuccess;
}

cudaError_t api_event_record_with_flags(cudaEvent_t handle, cudaStream_t stream, unsigned flags)
{
    if (flags == cudaEventRecordExternal)
        return cudaErrorIllegalState; /* it is for a stream that is being captured */
    return flags == 0 ? api_event_record(handle, stream) : cudaErrorInvalidValue;
}

cudaError_t api_event_synchronize(cudaEvent_t handle)
{
    Event *event;
    TRY(event_of(handle, &event));
    if (event->marker)
        device_wait(the_device, event->marker);
    return cudaSuccess;
}

cudaError_t api_event_query(cudaEvent_t handle)
{
    Event *event;
    TRY(event_of(handle, &event));
    return !event->marker || device_poll(the_device, event->marker) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t api_event_elapsed_time(float *milliseconds, cudaEvent_t start_handle, cudaEvent_t end_handle)
{
    if (!milliseconds)
        return cudaErrorInvalidValue;
    Event *start, *end;
    TRY(event_of(start_handle, &start));
    TRY(event_of(end_handle, &end));
    if (!start->marker || !end->marker || !start->timed || !end->timed)
        return cudaErrorInvalidResourceHandle;
    TRY(api_event_query(start_handle));
    TRY(api_event_query(end_handle));
    int64_t cycles = (int64_t)(device_completion_time(end->marker) - device_completion_time(start->marker));
    *milliseconds = (float)((double)cycles / (double)(device_config(the_device)->core_clock * 1000));
    return cudaSuccess;
}

cudaError_t api_stream_wait_event(cudaStream_t stream, cudaEvent_t handle, unsigned flags)
{
    if (flags != 0)
        return flags == cudaEventWaitExternal ? cudaErrorIllegalState : cudaErrorInvalidValue;
    Event *event;
    Queue *queue;
    TRY(event_of(handle, &event));
    TRY(queue_of(stream, &queue));
    if (event->marker)
        device_queue_await(the_device, queue, event->marker);
    return cudaSuccess;
}
