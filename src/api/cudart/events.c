/* Events. Each names the marker that its latest record put in a queue. */
#include <stdlib.h>

#include "api/cudart/handles.h"
#include "api/cudart/work.h"

typedef struct {
    DeviceEvent shared; /* with the nodes that name it */
    bool timed;
} Event;

static Handles events;

static void destroy_event(Device *device, Resource *event)
{
    device_release(((DeviceEvent *)event)->marker);
    free(event);
}

static void release_event(void *event) { resource_release(the_device, event, 1); }
void events_forget(void) { handles_clear(&events, release_event); }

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
    event->shared.resource = (Resource){1, destroy_event};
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
    release_event(event);
    return cudaSuccess;
}

cudaError_t describe_event(WorkKind kind, cudaEvent_t handle, Work *work)
{
    Event *event;
    TRY(event_of(handle, &event));
    *work = (Work){kind, .resource = &event->shared.resource};
    notes_of(work)->event = handle;
    return cudaSuccess;
}

cudaError_t api_event_record(cudaEvent_t handle, cudaStream_t stream)
{
    Work work;
    TRY(describe_event(WORK_RECORD, handle, &work));
    return submit(stream, &work);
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
    if (event->shared.marker)
        device_wait(the_device, event->shared.marker);
    return cudaSuccess;
}

cudaError_t api_event_query(cudaEvent_t handle)
{
    Event *event;
    TRY(event_of(handle, &event));
    return !event->shared.marker || device_poll(the_device, event->shared.marker) ? cudaSuccess
                                                                                  : cudaErrorNotReady;
}

cudaError_t api_event_elapsed_time(float *milliseconds, cudaEvent_t start_handle, cudaEvent_t end_handle)
{
    if (!milliseconds)
        return cudaErrorInvalidValue;
    Event *start, *end;
    TRY(event_of(start_handle, &start));
    TRY(event_of(end_handle, &end));
    if (!start->shared.marker || !end->shared.marker || !start->timed || !end->timed)
        return cudaErrorInvalidResourceHandle;
    TRY(api_event_query(start_handle));
    TRY(api_event_query(end_handle));
    int64_t cycles =
        (int64_t)(device_completion_time(end->shared.marker) - device_completion_time(start->shared.marker));
    *milliseconds = (float)((double)cycles / (double)(device_config(the_device)->core_clock * 1000));
    return cudaSuccess;
}

cudaError_t api_stream_wait_event(cudaStream_t stream, cudaEvent_t handle, unsigned flags)
{
    if (flags != 0)
        return flags == cudaEventWaitExternal ? cudaErrorIllegalState : cudaErrorInvalidValue;
    Work work;
    TRY(describe_event(WORK_AWAIT, handle, &work));
    return submit(stream, &work);
}
