/* Stream capture: work becomes nodes, and events between streams become edges. */
#include <pthread.h>
#include <stdlib.h>

#include "api/common/graphs.h"

typedef enum cudaStreamCaptureMode CaptureMode;

typedef struct Capture Capture;
struct Capture {
    Capture *next;
    uint64_t id;
    cudaGraph_t graph;
    bool owns_graph, invalidated;
    CaptureMode mode;
    pthread_t thread;
    LIST(Stream *) streams; /* the first began it */
    CapturePoint abandoned; /* where destroyed streams stood */
};

static Capture *captures; /* those under way */
static _Thread_local CaptureMode thread_mode;

static Capture *capture_at(const CapturePoint *point)
{
    Capture *capture = captures;
    while (capture && capture->id != point->capture)
        capture = capture->next;
    return capture;
}

static cudaError_t invalidate(Capture *capture, cudaError_t error)
{
    capture->invalidated = true;
    return error;
}

static cudaError_t valid_capture_of(const Stream *stream, Capture **capture)
{
    *capture = capture_at(&stream->point);
    if (!*capture)
        return cudaErrorIllegalState;
    return (*capture)->invalidated ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

/* Points. */

void capture_point_clear(CapturePoint *point)
{
    free(point->nodes.items);
    free(point->edges.items);
    *point = (CapturePoint){0};
}

static bool stands_after(const CapturePoint *point, cudaGraphNode_t node)
{
    LIST_EACH(other, point->nodes)
        if (*other == node)
            return true;
    return false;
}

static void add_to_point(CapturePoint *point, Place place)
{
    for (size_t i = 0; i < place.count; i++) {
        if (!stands_after(point, place.before[i])) {
            LIST_PUSH(point->nodes, place.before[i]);
            LIST_PUSH(point->edges, place.edges ? place.edges[i] : (cudaGraphEdgeData){0});
        }
    }
}

/* `place` may be part of the point itself. */
static void move_point(CapturePoint *point, const Capture *capture, Place place)
{
    CapturePoint moved = {.capture = capture->id};
    add_to_point(&moved, place);
    capture_point_clear(point);
    *point = moved;
}

static Place place_at(const Capture *capture, const CapturePoint *point)
{
    return (Place){capture->graph, point->nodes.items, point->edges.items, point->nodes.count};
}

/* What is forbidden. */

static bool is_legacy(const Stream *stream) { return stream->queue == device_default_queue(the_device); }

/* Whether the legacy stream would have to wait for it. */
static bool has_blocking_stream(const Capture *capture)
{
    LIST_EACH(stream, capture->streams)
        if (device_queue_info((*stream)->queue).blocking)
            return true;
    return false;
}

static bool forbids_unsafe_calls(const Capture *capture)
{
    if (thread_mode == cudaStreamCaptureModeRelaxed || capture->mode == cudaStreamCaptureModeRelaxed)
        return false;
    return pthread_equal(capture->thread, pthread_self()) ||
           (thread_mode == cudaStreamCaptureModeGlobal && capture->mode == cudaStreamCaptureModeGlobal);
}

static bool is_any(const Capture *capture) { return true; }

static cudaError_t refuse_if(bool (*objects)(const Capture *capture), cudaError_t error)
{
    cudaError_t result = cudaSuccess;
    for (Capture *capture = captures; capture; capture = capture->next)
        if (objects(capture))
            result = invalidate(capture, error);
    return result;
}

cudaError_t check_unsafe_call(void)
{
    return refuse_if(forbids_unsafe_calls, cudaErrorStreamCaptureUnsupported);
}
cudaError_t check_no_capture(void) { return refuse_if(is_any, cudaErrorStreamCaptureUnsupported); }

cudaError_t check_stream_runs(const Stream *stream)
{
    Capture *capture = capture_at(&stream->point);
    if (capture)
        return invalidate(capture, cudaErrorStreamCaptureUnsupported);
    return is_legacy(stream) ? refuse_if(has_blocking_stream, cudaErrorStreamCaptureImplicit) : cudaSuccess;
}

cudaError_t check_event_ran(const CapturePoint *point)
{
    Capture *capture = capture_at(point);
    if (capture)
        return invalidate(capture, cudaErrorCapturedEvent);
    return point->capture ? cudaErrorInvalidValue : cudaSuccess;
}

cudaError_t api_exchange_capture_mode(CaptureMode *mode)
{
    if (!mode || (unsigned)*mode > cudaStreamCaptureModeRelaxed)
        return cudaErrorInvalidValue;
    CaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return cudaSuccess;
}

/* Work in a stream that is being captured. */

static cudaError_t move_past(Stream *stream, Capture *capture, cudaError_t error, const cudaGraphNode_t *node)
{
    if (error)
        return invalidate(capture, error);
    move_point(&stream->point, capture, (Place){.before = node, .count = 1});
    return cudaSuccess;
}

cudaError_t capture_work(Stream *stream, const Work *work)
{
    Capture *capture;
    cudaGraphNode_t node;
    TRY(valid_capture_of(stream, &capture));
    return move_past(stream, capture, add_node(place_at(capture, &stream->point), work, &node), &node);
}

cudaError_t capture_allocation(Stream *stream, size_t size, void **pointer)
{
    Capture *capture;
    cudaGraphNode_t node;
    TRY(valid_capture_of(stream, &capture));
    return move_past(stream, capture, add_allocation(place_at(capture, &stream->point), size, &node, pointer),
                     &node);
}

cudaError_t capture_free(Stream *stream, void *pointer)
{
    Capture *capture;
    cudaGraphNode_t node;
    TRY(valid_capture_of(stream, &capture));
    TRY(add_free(place_at(capture, &stream->point), pointer, &node));
    return move_past(stream, capture, cudaSuccess, &node);
}

cudaError_t capture_record(Stream *stream, CapturePoint *point)
{
    Capture *capture;
    TRY(valid_capture_of(stream, &capture));
    move_point(point, capture, place_at(capture, &stream->point));
    return cudaSuccess;
}

static void join(Capture *capture, Stream *stream)
{
    LIST_PUSH(capture->streams, stream);
    stream->point.capture = capture->id;
}

cudaError_t capture_wait(Stream *stream, const CapturePoint *point)
{
    Capture *own = capture_at(&stream->point), *capture = capture_at(point);
    if (!capture)
        return own && !point->capture ? invalidate(own, cudaErrorStreamCaptureIsolation)
                                      : cudaErrorInvalidValue;
    if (own && own != capture)
        return invalidate(own, invalidate(capture, cudaErrorStreamCaptureMerge));
    if (is_legacy(stream))
        return invalidate(capture, cudaErrorStreamCaptureImplicit);
    if (capture->invalidated)
        return cudaErrorStreamCaptureInvalidated;
    if (!own)
        join(capture, stream);
    add_to_point(&stream->point, place_at(capture, point));
    return cudaSuccess;
}

cudaError_t api_update_capture(cudaStream_t handle, cudaGraphNode_t *before, const cudaGraphEdgeData *edges,
                               size_t count, unsigned flags)
{
    Stream *stream;
    Capture *capture;
    Graph *graph;
    TRY(stream_of(handle, &stream));
    TRY(valid_capture_of(stream, &capture));
    Place place = {capture->graph, before, edges, count};
    TRY(check_place(place, &graph));
    if (flags == cudaStreamSetCaptureDependencies)
        move_point(&stream->point, capture, place);
    else if (flags == cudaStreamAddCaptureDependencies)
        add_to_point(&stream->point, place);
    else
        return cudaErrorInvalidValue;
    return cudaSuccess;
}

cudaError_t api_update_capture_12(cudaStream_t stream, cudaGraphNode_t *before, size_t count, unsigned flags)
{
    return api_update_capture(stream, before, NULL, count, flags);
}

/* Beginning and ending. */

static cudaError_t begin(cudaStream_t handle, Place place, CaptureMode mode)
{
    static uint64_t begun;
    Stream *stream;
    TRY(stream_of(handle, &stream));
    if ((unsigned)mode > cudaStreamCaptureModeRelaxed)
        return cudaErrorInvalidValue;
    if (is_legacy(stream))
        return cudaErrorStreamCaptureUnsupported;
    if (is_captured(stream))
        return cudaErrorIllegalState;
    Capture *capture = allocate(1, sizeof *capture);
    *capture = (Capture){
        .next = captures,
        .id = ++begun,
        .graph = place.graph ? place.graph : handle_of_graph(device_create_graph()),
        .owns_graph = !place.graph,
        .mode = mode,
        .thread = pthread_self(),
    };
    captures = capture;
    join(capture, stream);
    add_to_point(&stream->point, place);
    return cudaSuccess;
}

cudaError_t api_begin_capture(cudaStream_t stream, CaptureMode mode)
{
    return begin(stream, (Place){0}, mode);
}

cudaError_t api_begin_capture_to_graph(cudaStream_t stream, cudaGraph_t handle, const cudaGraphNode_t *before,
                                       const cudaGraphEdgeData *edges, size_t count, CaptureMode mode)
{
    Place place = {handle, before, edges, count};
    Graph *graph;
    TRY(check_place(place, &graph));
    return begin(stream, place, mode);
}

static void end(Capture *capture, bool keep_graph)
{
    if (capture->owns_graph && !keep_graph)
        api_graph_destroy(capture->graph);
    LIST_EACH(stream, capture->streams)
        capture_point_clear(&(*stream)->point);
    Capture **link = &captures;
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    capture_point_clear(&capture->abandoned);
    free(capture->streams.items);
    free(capture);
}

void capture_leave(Stream *stream)
{
    Capture *capture = capture_at(&stream->point);
    if (!capture)
        return;
    if (stream == capture->streams.items[0]) {
        end(capture, false);
        return;
    }
    add_to_point(&capture->abandoned, place_at(capture, &stream->point));
    capture_point_clear(&stream->point);
    size_t kept = 0;
    LIST_EACH(other, capture->streams)
        if (*other != stream)
            capture->streams.items[kept++] = *other;
    capture->streams.count = kept;
}

static bool is_joined(const Capture *capture, const CapturePoint *point)
{
    LIST_EACH(handle, point->nodes) {
        Node *node;
        if (node_of(*handle, &node) == cudaSuccess &&
            !is_before_place(node, place_at(capture, &capture->streams.items[0]->point)))
            return false;
    }
    return true;
}

static cudaError_t outcome_of(const Capture *capture)
{
    if (capture->mode != cudaStreamCaptureModeRelaxed && !pthread_equal(capture->thread, pthread_self()))
        return cudaErrorStreamCaptureWrongThread;
    if (capture->invalidated)
        return cudaErrorStreamCaptureInvalidated;
    LIST_EACH(stream, capture->streams)
        if (!is_joined(capture, &(*stream)->point))
            return cudaErrorStreamCaptureUnjoined;
    return is_joined(capture, &capture->abandoned) ? cudaSuccess : cudaErrorStreamCaptureUnjoined;
}

cudaError_t api_end_capture(cudaStream_t handle, cudaGraph_t *graph)
{
    Stream *stream;
    TRY(stream_of(handle, &stream));
    Capture *capture = capture_at(&stream->point);
    if (!capture)
        return cudaErrorIllegalState;
    if (stream != capture->streams.items[0])
        return invalidate(capture, cudaErrorStreamCaptureUnmatched);
    cudaError_t error = outcome_of(capture);
    if (graph)
        *graph = error ? NULL : capture->graph;
    end(capture, graph && !error);
    return error;
}

/* Questions. */

static cudaError_t describe_point(const CapturePoint *point, const cudaGraphNode_t **before,
                                  const cudaGraphEdgeData **edges, size_t *count)
{
    if (before)
        *before = point->nodes.items;
    if (edges)
        *edges = point->edges.items;
    if (count)
        *count = point->nodes.count;
    LIST_EACH(edge, point->edges)
        if (before && !edges && (edge->from_port || edge->to_port || edge->type))
            return cudaErrorLossyQuery;
    return cudaSuccess;
}

cudaError_t api_capture_info(cudaStream_t handle, enum cudaStreamCaptureStatus *status,
                             unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **before,
                             const cudaGraphEdgeData **edges, size_t *count)
{
    Stream *stream;
    TRY(stream_of(handle, &stream));
    if (!status)
        return cudaErrorInvalidValue;
    for (const Capture *other = captures; other && is_legacy(stream); other = other->next)
        if (has_blocking_stream(other))
            return cudaErrorStreamCaptureImplicit;
    const Capture *capture = capture_at(&stream->point);
    if (!capture || capture->invalidated) {
        *status = capture ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusNone;
        return cudaSuccess;
    }
    *status = cudaStreamCaptureStatusActive;
    if (id)
        *id = capture->id;
    if (graph)
        *graph = capture->graph;
    return describe_point(&stream->point, before, edges, count);
}

cudaError_t api_capture_info_12(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **before,
                                size_t *count)
{
    return api_capture_info(stream, status, id, graph, before, NULL, count);
}

cudaError_t api_capture_id(cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id)
{
    return api_capture_info(stream, status, id, NULL, NULL, NULL, NULL);
}

cudaError_t api_stream_is_capturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    return api_capture_id(stream, status, NULL);
}
