/* Events. Each names the marker that its latest record put in a queue. */
#include <stdlib.h>

#include "api/common/graphs.h"
#include "api/common/handles.h"

typedef struct {
    DeviceEvent shared; /* with the nodes that name it */
    CapturePoint point; /* if it was last recorded in a capture */
    bool timed;
} Event;

static Handles events;

static void destroy_event(Device *device, Resource *event)
{
    device_release(((DeviceEvent *)event)->marker);
    capture_point_clear(&((Event *)event)->point);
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
    if (!handle || flags & ~EVENT_FLAGS || (flags & cudaEventInterprocess && timed))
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

/* In a capture, an external record or wait becomes a node, and any other only shapes the graph. */
static cudaError_t check_event_call(cudaEvent_t handle, cudaStream_t stream_handle, unsigned flags,
                                    Event **event, Stream **stream)
{
    _Static_assert(cudaEventRecordExternal == cudaEventWaitExternal, "one check serves both");
    if (flags & ~cudaEventRecordExternal)
        return cudaErrorInvalidValue;
    TRY(event_of(handle, event));
    TRY(stream_of(stream_handle, stream));
    return flags && !is_captured(*stream) ? cudaErrorIllegalState : cudaSuccess;
}

static cudaError_t submit_event(WorkKind kind, cudaEvent_t handle, cudaStream_t stream)
{
    Work work;
    TRY(describe_event(kind, handle, &work));
    return submit(stream, &work);
}

cudaError_t api_event_record_with_flags(cudaEvent_t handle, cudaStream_t stream_handle, unsigned flags)
{
    Event *event;
    Stream *stream;
    TRY(check_event_call(handle, stream_handle, flags, &event, &stream));
    if (!flags && is_captured(stream))
        return capture_record(stream, &event->point);
    capture_point_clear(&event->point);
    return submit_event(WORK_RECORD, handle, stream_handle);
}

cudaError_t api_event_record(cudaEvent_t event, cudaStream_t stream)
{
    return api_event_record_with_flags(event, stream, 0);
}

cudaError_t api_stream_wait_event(cudaStream_t stream_handle, cudaEvent_t handle, unsigned flags)
{
    Event *event;
    Stream *stream;
    TRY(check_event_call(handle, stream_handle, flags, &event, &stream));
    if (!flags && !event->point.capture && !event->shared.marker)
        return cudaSuccess;
    if (!flags && (event->point.capture || is_captured(stream)))
        return capture_wait(stream, &event->point);
    return submit_event(WORK_AWAIT, handle, stream_handle);
}

static cudaError_t marker_of(cudaEvent_t handle, Command **marker)
{
    Event *event;
    TRY(event_of(handle, &event));
    TRY(check_event_ran(&event->point));
    *marker = event->shared.marker;
    return check_unsafe_call();
}

cudaError_t api_event_synchronize(cudaEvent_t handle)
{
    Command *marker;
    TRY(marker_of(handle, &marker));
    if (marker)
        device_wait(the_device, marker);
    return cudaSuccess;
}

cudaError_t api_event_query(cudaEvent_t handle)
{
    Command *marker;
    TRY(marker_of(handle, &marker));
    return !marker || device_poll(the_device, marker) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t api_event_elapsed_time(float *milliseconds, cudaEvent_t start_handle, cudaEvent_t end_handle)
{
    if (!milliseconds)
        return cudaErrorInvalidValue;
    Event *start, *end;
    TRY(event_of(start_handle, &start));
    TRY(event_of(end_handle, &end));
    TRY(check_event_ran(&start->point));
    TRY(check_event_ran(&end->point));
    if (!start->shared.marker || !end->shared.marker || !start->timed || !end->timed)
        return cudaErrorInvalidResourceHandle;
    TRY(api_event_query(start_handle));
    TRY(api_event_query(end_handle));
    int64_t cycles =
        (int64_t)(device_completion_time(end->shared.marker) - device_completion_time(start->shared.marker));
    *milliseconds = (float)((double)cycles / (double)(device_config(the_device)->core_clock * 1000));
    return cudaSuccess;
}
